"""Whole `fit` commands on two cores, at default settings: python benchmarks/fit_speed.py

--release PYTHON adds version 0.1.0 as installed there. --lu FOLDER adds the crossed model of
Lu and Yin (2021), from predictions.csv and survey.csv, and --bambi PYTHON its fit by bambi and
nutpie. Each peer needs an environment of its own. --only picks rows by the start of their names.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from workloads import machine

import whodecides as wd
from whodecides._support.streams import stream
from whodecides.trials import write_trials

CROSSED = "a * g + trust + (1 | item)"
BAMBI = f"""
import arviz, bambi, pandas
data = pandas.read_csv("lu.csv")
model = bambi.Model("asked ~ {CROSSED} + (1 | participant)", data, family="bernoulli")
trace = model.fit(chains=4, cores=2, inference_method="nutpie", random_seed=1, progressbar=False)
print(min(float(each.min()) for each in arviz.ess(trace).data_vars.values()))
"""


def write_studies(folder: Path, lu: Path | None) -> None:
    for people in (40, 400):
        costs = stream(1, "costs").normal(0.1, 0.06, people)
        table = wd.simulate("softmax", participants=people, cost=costs, temperature=0.03)
        write_trials(folder / f"{people}.csv", table)
    sceptics = wd.simulate(
        "prior", cost=costs[:40], temperature=0.1, prior_mean=0.45, prior_weight=6
    )
    write_trials(folder / "sceptics.csv", sceptics)
    write_trials(folder / "8.csv", wd.simulate("constant", participants=8, trials=30))
    if lu:
        rows = pd.read_csv(lu / "predictions.csv").merge(pd.read_csv(lu / "survey.csv"))
        rows = rows.query("selfPrediction != prediction")
        columns = {
            "participant": "workerId",
            "trial": "taskId",
            "item": "globalId",
            "trust": "surveyTrust",
        }
        columns |= {
            "asked": "finalPrediction == prediction",
            "a": "acc == 80",
            "g": "idpAgreement == 80",
        }
        table = pd.DataFrame({name: rows.eval(text).astype(int) for name, text in columns.items()})
        table.to_csv(folder / "lu.csv", index=False)


def measure(folder: Path, command: list[str], cache: str) -> dict[str, Any]:
    started, caches = time.monotonic(), {"WHODECIDES_CACHE": str(folder / cache)}
    with (folder / "log").open("w+") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | caches, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        if status:
            raise SystemExit(log.read())
        found = {"s": time.monotonic() - started, "cpu_s": usage.ru_utime + usage.ru_stime}
        found["MB"] = usage.ru_maxrss / 1000
        if "--out" not in command:
            return found | {"ess": float(log.read().split()[-1])}
    checks = pd.read_csv(folder / command[-1] / "diagnostics.csv").iloc[0]
    return found | {"ess": checks["ess_bulk"], "trusted": checks["trusted"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--release", "--bambi", "--lu", "--only"):
        parser.add_argument(option)
    given = parser.parse_args()
    crossed = [
        "lu.csv",
        "--models",
        "constant",
        "--as-written",
        "--formula",
        f"bias ~ {CROSSED}",
        "--fix",
        "lapse=0",
    ]
    softmax, ours, bambi = (
        ["40.csv", "--models", "softmax"],
        sys.executable,
        given.lu and given.bambi,
    )
    runs = {
        "softmax, first fit": (ours, softmax),
        "softmax": (ours, softmax),
        "softmax by the last release, first fit": (given.release, softmax),
        "softmax by the last release": (given.release, softmax),
        "constant, 8 × 30": (ours, ["8.csv", "--models", "constant"]),
        "prior": (ours, ["sceptics.csv", "--models", "prior"]),
        "400 × 240": (ours, ["400.csv", "--models", "softmax"]),
        "crossed": (given.lu and ours, crossed),
        "crossed by bambi, first fit": (bambi, []),
        "crossed by bambi": (bambi, []),
    }
    print(machine())
    with tempfile.TemporaryDirectory() as place:
        write_studies(Path(place), given.lu and Path(given.lu))
        for number, (name, (python, arguments)) in enumerate(runs.items()):
            if python and name.startswith(tuple((given.only or "").split(";"))):
                fit = ["-m", "whodecides", "fit", *arguments, "--cores", "2", "--out", str(number)]
                command = [python, *(fit if arguments else ["-c", BAMBI])]
                found = measure(Path(place), command, "ours" if python == ours else "theirs")
                found["ess_per_s"] = found["ess"] / found["s"]
                print(f"{name:30}", *(f"{k} {v:.1f} " for k, v in found.items()), flush=True)


if __name__ == "__main__":
    main()
