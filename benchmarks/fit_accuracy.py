"""Fits of people whose truth is known: python benchmarks/fit_accuracy.py

Ten studies of 40 × 240 trials from `softmax`, with costs from N(0.1, 0.06²) and τ = 0.03. The ideal
is a grid posterior that knows that population and τ. The rivals get short chains. Then the quick
test of `power` meets NUTS on the same simulated studies.
"""

from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit, softmax

from whodecides.advice import MODELS, simulate
from whodecides.inference.comparison import compare
from whodecides.inference.fitting import fit_model
from whodecides.inference.problem import prepare
from whodecides.planning.power import Plan
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.fitting import (
    ASKING_MODELS,
    FitSettings,
    PowerSettings,
    ShortSamplerSettings,
)
from whodecides.streams import stream

MEAN, SD, TAU, STUDIES = 0.1, 0.06, 0.03, 60


def ideal_costs(table: pd.DataFrame) -> Any:
    problem = prepare(table, MODELS["softmax"], None, AdviceSettings(), 1)
    grid, sign = MEAN + SD * np.linspace(-5, 5, 401), 2 * problem.history.choice[:, None] - 1
    by_trial = log_expit(sign * (problem.cues.reshape(-1, 1) - grid) / TAU)
    by_person = by_trial.reshape(-1, 240, len(grid)).sum(axis=1)
    return softmax(by_person - ((grid - MEAN) / SD) ** 2 / 2, axis=1) @ grid


def study(seed: int) -> dict[str, Any]:
    costs = stream(seed, "costs").normal(MEAN, SD, 40)
    table, fits = simulate("softmax", seed=seed, cost=costs, temperature=TAU), {}
    for name in ASKING_MODELS:
        sampler = {"engine": "fast"} if name == "softmax" else ShortSamplerSettings().model_dump()
        settings = FitSettings().changed(sampler=sampler, predictive_runs=20)
        fits[name] = fit_model(table, name, seed=seed, settings=settings)
    ranking = compare({name: fit.beliefs for name, fit in fits.items()})
    found = fits["softmax"].parameters.query("parameter == 'cost'")
    truth = costs[found["participant"].astype(int) - 1]
    return {
        "best": ranking["model"][0],
        "clearly": ranking["worse"][1:].all(),
        "lead": -ranking["difference"][1],
        "correlation": np.corrcoef(truth, found["mean"])[0, 1],
        "ideal": np.corrcoef(truth, ideal_costs(table))[0, 1],
        "coverage": ((found["low"] < truth) & (truth < found["high"])).mean(),
        **fits["softmax"].diagnostics[["rhat", "divergences", "trusted"]].iloc[0],
    }


def print_power_check(pool: ProcessPoolExecutor) -> None:
    found = {}
    for test in ("cost", "nuts"):
        settings = PowerSettings().changed(test=test, participants=[20], trials=[60])
        plan = Plan(settings, AdviceSettings(), 1, seed=1)
        found[test] = pd.concat(pool.map(plan.run, range(1, STUDIES + 1)), ignore_index=True)
    for column in ("p_value", "null_p_value"):
        quick, nuts = (found[test][column] < 0.05 for test in found)
        print(
            f"{column} under 0.05 in {STUDIES} studies: {quick.sum()} by the quick test, "
            f"{nuts.sum()} by NUTS. They agree on {(quick == nuts).sum()}"
        )


if __name__ == "__main__":
    with ProcessPoolExecutor() as workers:
        studies = pd.DataFrame(workers.map(study, range(1, 11)), index=range(1, 11))
        print(studies.round(3).to_string())
        print("Medians:", studies[["correlation", "ideal"]].median().round(3).to_dict())
        print(f"Pooled coverage: {studies['coverage'].mean():.3f}", flush=True)
        print_power_check(workers)
