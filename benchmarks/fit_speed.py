"""Whole `fit` commands on two cores, at default settings: python benchmarks/fit_speed.py

--release PYTHON adds the last release as installed there, and --pearson CSV all models on that
study. --lu FOLDER adds the crossed model of Lu and Yin (2021), from predictions.csv and survey.csv,
and --bambi PYTHON its fit by bambi and nutpie. Each peer needs an environment of its own. --only
picks rows by the start of their names.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from workloads import machine

import whodecides as wd
from whodecides._support.streams import stream
from whodecides.trials import write_trials

PEARSON_MAP = Path(__file__).parents[1] / "resources/column_maps/pearson2019.yaml"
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
    for size in (30, 300):
        rng, (person, trial) = stream(1, "items"), np.indices((size, 60)).reshape(2, -1)
        item = rng.permuted(np.tile(np.arange(max(size, 60)) % size, (size, 1)), axis=1)[
            :, :60
        ].ravel()
        log_odds = -0.5 + rng.normal(0, 1, size)[person] + rng.normal(0, 0.7, size)[item]
        asked = rng.logistic(size=len(item)) < log_odds
        rows = pd.DataFrame(
            {"participant": person, "trial": trial + 1, "item": item, "asked": asked}
        )
        rows.to_csv(folder / f"items{size}.csv", index=False)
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


def run_command(folder: Path, command: list[str], cache: str) -> tuple[dict[str, Any], str]:
    """What it cost, and what it printed."""
    started, caches = time.monotonic(), {"WHODECIDES_CACHE": str(folder / f"cache {cache}")}
    with (folder / "log").open("w+") as log:
        process = subprocess.Popen(
            command, cwd=folder, env=os.environ | caches, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        log.seek(0)
        if status:
            raise SystemExit(log.read())
        found = {"s": time.monotonic() - started, "cpu_s": usage.ru_utime + usage.ru_stime}
        return found | {"MB": usage.ru_maxrss / 1000}, log.read()


def measure(folder: Path, command: list[str], cache: str) -> dict[str, Any]:
    found, printed = run_command(folder, command, cache)
    if "--out" not in command:
        return found | {"ess": float(printed.split()[-1])}
    checks = pd.read_csv(folder / command[-1] / "diagnostics.csv")
    estimate = re.findall(r"Estimated time: about ([^,.]*)", printed)
    print(f"    estimated: {estimate[0]}" if estimate else "")
    found["restarted"] = checks["restarted"].sum() if "restarted" in checks else np.nan
    return found | {"ess": checks["ess_bulk"].min(), "trusted": checks["trusted"].mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--release", "--bambi", "--lu", "--pearson", "--only"):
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
    small, items = (
        ["8.csv", "--models", "constant"],
        ["--models", "constant", "--formula", "bias ~ (1 | item)"],
    )
    pearson = [
        str(Path(given.pearson or "").resolve()),
        "--columns",
        str(PEARSON_MAP),
        "--by",
        "group",
    ]
    runs = {
        "constant, 8 × 30, first fit": (ours, small),
        "constant, 8 × 30, by the last release, first fit": (given.release, small),
        **{
            f"constant, 8 × 30, {n}{who}": (python, small)
            for n in (1, 2, 3)
            for who, python in (("", ours), (" by the last release", given.release))
        },
        "softmax": (ours, softmax),
        "prior, consistent people": (ours, ["40.csv", "--models", "prior"]),
        "prior, sceptical people": (ours, ["sceptics.csv", "--models", "prior"]),
        "items, 30": (ours, ["items30.csv", *items]),
        "items, 300": (ours, ["items300.csv", *items]),
        "pearson": (given.pearson and ours, pearson),
        "pearson by the last release": (given.pearson and given.release, pearson),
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
                print(f"{name:50}", *(f"{k} {v:.1f} " for k, v in found.items()), flush=True)


if __name__ == "__main__":
    main()
