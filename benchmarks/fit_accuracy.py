"""Fits of people whose truth is known: python benchmarks/fit_accuracy.py

Ten studies of 40 × 240 trials from `softmax`, with costs from N(0.1, 0.06²) and τ = 0.03. The ideal
is a grid posterior that knows that population and τ. The rivals get short chains. Then the quick
test of `power` meets NUTS on the same simulated studies.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_expit, softmax

import whodecides as wd
from whodecides._support.processes import in_parallel, usable_cores
from whodecides._support.streams import stream
from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.models import FITTED_MODELS
from whodecides.inference.results.scoring import compare, leave_one_out, pointwise
from whodecides.inference.sampling.nuts import Sampler
from whodecides.inference.sampling.target import Target
from whodecides.inference.settings import ShortSamplerSettings

MEAN, SD, TAU, STUDIES = 0.1, 0.06, 0.03, 60
RIVALS = ("difficulty", "constant", "confidence", "stay", "delta", "ibl")
"""Not `prior` and `sticky`, which contain the true model."""


def ideal_costs(beliefs: pd.DataFrame) -> Any:
    margin = (beliefs["ai_bound"] - beliefs["own_bound"]).to_numpy()[:, None]
    grid, sign = MEAN + SD * np.linspace(-5, 5, 401), 2 * beliefs[["choice"]].to_numpy() - 1
    by_person = log_expit(sign * (margin - grid) / TAU).reshape(-1, 240, len(grid)).sum(axis=1)
    return softmax(by_person - ((grid - MEAN) / SD) ** 2 / 2, axis=1) @ grid


def study(seed: int) -> dict[str, Any]:
    costs = stream(seed, "costs").normal(MEAN, SD, 40)
    fit = wd.fit(
        wd.simulate("softmax", seed=seed, cost=costs, temperature=TAU),
        "softmax",
        seed=seed,
        cores=1,
    )
    scores = {"softmax": fit.beliefs}
    for name in RIVALS:
        problem = problem_of(fit.problem.table, FITTED_MODELS[name], nodes=16)
        posterior = Sampler(Target(problem), ShortSamplerSettings()).sample(seed)
        scores[name] = leave_one_out(posterior, pointwise(posterior, problem.likelihood))
    ranking, found = compare(scores), fit.parameters.query("parameter == 'cost'")
    truth = costs[found["participant"].astype(int) - 1]
    return {
        "best": ranking["model"][0],
        "clearly": ranking["worse"][1:].all(),
        "lead": -ranking["difference"][1],
        "correlation": np.corrcoef(truth, found["mean"])[0, 1],
        "ideal": np.corrcoef(truth, ideal_costs(fit.beliefs))[0, 1],
        "coverage": ((found["low"] < truth) & (truth < found["high"])).mean(),
        **fit.diagnostics[["rhat", "divergences", "trusted"]].iloc[0],
    }


def print_power_check() -> None:
    found = {}
    for test in ("cost", "nuts"):
        found[test] = wd.power(test=test, participants=[20], trials=[60], studies=STUDIES).studies
    for column in ("p_value", "null_p_value"):
        quick, nuts = (found[test][column] < 0.05 for test in found)
        print(
            f"{column} under 0.05 in {STUDIES} studies: {quick.sum()} by the quick test, "
            f"{nuts.sum()} by NUTS. They agree on {(quick == nuts).sum()}"
        )


if __name__ == "__main__":
    studies = pd.DataFrame(dict(in_parallel(study, range(1, 11), usable_cores()))).T.infer_objects()
    print(studies.sort_index().round(3).to_string())
    print("Medians:", studies[["correlation", "ideal"]].median().round(3).to_dict())
    print(f"Pooled coverage: {studies['coverage'].mean():.3f}", flush=True)
    print_power_check()
