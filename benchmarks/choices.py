"""Does `trace` hold up? python benchmarks/choices.py PART [ARGUMENT ...]

null [FIRST LAST]: groups of 60 with equal decay, and lapses of 0.05 and 0.6.
pyibl: two groups of PyIBL's own agents, with decays of 0.3 and 0.8.
models: each model's people, fitted by all four.
table CSV: the tabulated likelihood against direct tracing, between its knots.
scaling: ten times the people, and ten times the trials.
speed CSV PYTHON: the default command, against that of the release which is installed there.
stan CSV PYTHON: the delta rule on the Iowa data, against CmdStanPy as installed there,
    and against quadrature.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from choice_studies import by_pyibl, study
from delta_by_quadrature import exact_means
from fit_speed import run_command

import whodecides as wd
from whodecides._support.streams import stream
from whodecides.choices.models import NAMES
from whodecides.choices.settings import TraceSettings
from whodecides.choices.tracing import analysis_of
from whodecides.inference.results.convergence import convergence
from whodecides.inference.settings import FitSettings
from whodecides.learning.tracing.scores import replays

SHORT = {
    "sampler": {"chains": 2, "tune": 250, "draws": 500, "second_try": 1},
    "predictive_runs": 50,
}
PLAIN: Any = {"recovery": False, "cores": 1}
STAN = """
import json, os, cmdstanpy
model = cmdstanpy.CmdStanModel(stan_file="delta.stan")
started = os.times()
fit = model.sample("iowa.json", chains=1, seed=1, adapt_delta=0.95, show_progress=False)
seconds = os.times().children_user - started.children_user
draws = {name: fit.stan_variable(name).tolist() for name in ("mu", "sigma", "A", "tau")}
json.dump(draws | {"seconds": seconds}, open("draws.json", "w"))
"""


def _decay(table: pd.DataFrame, **options: Any) -> pd.Series:
    found = wd.trace(table, models="ibl", formulas="decay ~ group", **PLAIN, **options).contrasts
    return found[found["quantity"] == "decay"].iloc[0]


def null(first: str = "1", last: str = "50") -> None:
    for number in range(int(first), int(last) + 1):
        table = study("ibl", 120, 100, stream(1, "null", number), lapse=np.repeat([0.05, 0.6], 60))
        row = _decay(table, settings=SHORT, seed=number)
        print(
            number, *row[["median", "low", "high"]].astype(float).round(2), row["clear"], flush=True
        )


def pyibl() -> None:
    row = _decay(by_pyibl([0.3] * 60 + [0.8] * 60, 100, seed=1))
    print(f"The true difference in log decay is {np.log(0.8 / 0.3):.2f}.\n{row}")


def models() -> None:
    for name in NAMES:
        found = wd.trace(study(name, 40, 100, stream(1, "models", name)), **PLAIN).comparison
        print(
            name,
            found[["model", "difference", "difference_se", "worse", "trusted"]],
            sep="\n",
            flush=True,
        )


def table(file: str) -> None:
    """Each person gets a setting of their own. Two seeds of direct tracing show its own error."""
    data = pd.read_csv(file).pipe(
        lambda rows: rows[rows["participant"].isin(rows["participant"].unique()[:40])]
    )
    analysis = analysis_of(data, TraceSettings(), FitSettings(), 0, 1, False, ["ibl"])
    problem, traced, rng = analysis.problem("ibl"), analysis.task.traced, stream(1, "between")
    logs = {
        "decay": rng.uniform(np.log(0.05), np.log(4), 40),
        "noise": rng.uniform(np.log(0.1), np.log(2), 40),
    }
    held = {"lapse": np.full(40, -40), "stickiness": np.zeros(40)}
    ours = np.exp(problem.likelihood.by_row(logs | held)[0])

    def direct(seed: int, draws: int) -> Any:
        chances = []
        for n in range(40):
            model = traced.alone(n).at(**{name: np.exp(own[n]) for name, own in logs.items()})
            [(*_, found)] = replays(
                replace(model, seed=seed, draws=draws), lambda _, r: r.probability, False
            )
            chances.append(found.ravel())
        return np.concatenate(chances)[problem.scored]

    exact = direct(1, 50_000)
    for name, chances in {
        "the table": ours,
        "direct tracing, 1,000 draws": direct(2, 1000),
    }.items():
        gaps = chances - exact
        print(f"{name}: off by {gaps.std():.4f} (SD), and {np.abs(gaps).max():.3f} at most")


def scaling() -> None:
    seconds = {}
    for size in ((4, 20), (20, 60), (200, 60), (20, 600)):  # the first compiles
        data, started = study("ibl", *size, stream(1, "scaling")), time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            wd.trace(data, cores=1).save(folder)
        seconds[size] = time.process_time() - started
        print(
            size,
            f"{seconds[size]:.0f} CPU s, {seconds[size] / seconds.get((20, 60), np.nan):.1f} times",
            flush=True,
        )


def speed(file: str, release: str) -> None:
    with tempfile.TemporaryDirectory() as place:
        study("constant", 12, 20, stream(1, "compiling")).to_csv(
            Path(place, "small.csv"), index=False
        )
        for number, python in enumerate((release, sys.executable)):
            for data in ("small.csv", str(Path(file).resolve())):
                command = [python, "-m", "whodecides", "trace", data, "--out", str(number)]
                found, printed = run_command(Path(place), command, str(number))
            print(python, found, printed, sep="\n", flush=True)


def stan(file: str, python: str) -> None:
    """Both have our default priors, and no stickiness."""
    data = pd.read_csv(file)
    wide = data.assign(choice=pd.factorize(data["choice"], sort=True)[0] + 1).pivot(
        index="participant", columns="trial"
    )
    scaled = (wide["outcome"] - data["outcome"].mean()) / data["outcome"].std(ddof=0)
    given = {"N": len(wide), "T": scaled.shape[1], "choice": wide["choice"].to_numpy().tolist()}
    with tempfile.TemporaryDirectory() as place:
        Path(place, "iowa.json").write_text(
            json.dumps(given | {"outcome": scaled.to_numpy().tolist()})
        )
        Path(place, "delta.stan").write_text(Path(__file__).with_name("delta.stan").read_text())
        subprocess.run([python, "-c", STAN], cwd=place, check=True)
        draws = json.loads(Path(place, "draws.json").read_text())
    seconds = {"Stan": draws.pop("seconds")}
    theirs = np.hstack(list(draws.values()))[None]
    wd.trace(data[:300], models="delta", settings=SHORT, **PLAIN)  # compiling counts for neither
    started = time.process_time()
    fit = wd.trace(data, models="delta", fixed={"stickiness": 0}, **PLAIN)
    seconds["ours"], own = time.process_time() - started, fit["delta"].tree["posterior"]
    names = ("learning_rate", "sensitivity")
    parts = [f"{n}_{what}" for what in ("coefficients", "sd_between") for n in names]
    ours = np.dstack([own[name] for name in (*parts, *names)])
    for each in (theirs, ours):  # a mean of tau itself would rest on a few huge draws
        each[..., -len(wide) :] = np.log(each[..., -len(wide) :])
    exact = exact_means(wide["choice"].to_numpy(int) - 1, scaled.to_numpy(), ours[0, :, :4])
    _compare({"Stan": theirs, "ours": ours}, seconds, exact)


def _compare(draws: dict[str, Any], seconds: dict[str, float], exact: tuple[Any, Any]) -> None:
    """The first four quantities are the population's."""
    means = {"exact": exact}
    for name, each in draws.items():
        ess = convergence(each)[1]
        means[name] = each.mean(axis=(0, 1)), each.var(axis=(0, 1)) / ess
        print(
            f"{name}: {seconds[name]:.0f} CPU s. The population's ESS is {ess[:4].round()}; of "
            f"all, the median is {np.median(ess):.0f} and the lowest {ess.min():.0f}"
        )
    for first, second in combinations(means, 2):
        gaps = (means[first][0] - means[second][0]) / np.sqrt(means[first][1] + means[second][1])
        print(
            f"{first} less {second}, in Monte Carlo errors: population {gaps[:4].round(1)}, RMS of "
            f"all {np.sqrt((gaps**2).mean()):.2f}, and {(abs(gaps) > 3).sum()} of them over 3"
        )


if __name__ == "__main__":
    PARTS: list[Any] = [null, pyibl, models, table, scaling, speed, stan]
    {part.__name__: part for part in PARTS}[sys.argv[1]](*sys.argv[2:])
