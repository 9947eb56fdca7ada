"""Simulation-based calibration (Talts et al. 2018): python benchmarks/rank_calibration.py [MODEL]

People are drawn from the documented priors, and play by code that shares nothing with the models.
If a fit samples its posterior, the rank of each true value among its draws is uniform.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit

from whodecides._support.streams import stream, stream_key
from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.models import REGISTRY
from whodecides.inference.fitting import sample
from whodecides.inference.results.posterior import thinned
from whodecides.inference.settings import Question, SamplerSettings
from whodecides.trials import as_trials

STUDIES, PEOPLE, TRIALS, DRAWS, BINS = 200, 8, 30, 99, 10
SAMPLER = SamplerSettings(chains=2, tune=250, draws=297, second_try=1)
BANDIT = {"cost": (0.1, 0.5, 0.4), "temperature": (np.log(0.1), 1.5, 0.4)}
PRIORS: Any = {
    "constant": {"bias": (-0.5, 2, 1.5)},
    "softmax": BANDIT,
    "prior": BANDIT | {"prior_mean": (0, 1, 0.5), "prior_weight": (np.log(2), 1.5, 0.5)},
}
"""The typical value's mean and SD, and the mean of the SD between people, all on its scale."""


def play(own: dict[str, np.ndarray], lapse: float, rng: np.random.Generator) -> pd.DataFrame:
    ai, self, rows = np.full((2, PEOPLE), 0.1), np.tile([[7.0], [4.0]], PEOPLE), []
    if "prior_mean" in own:
        ai = expit(np.array([[1], [-1]]) * own["prior_mean"]) * np.exp(own["prior_weight"])
    for trial in range(1, TRIALS + 1):
        if "bias" in own:
            chance = expit(own["bias"])
        else:
            gap = stats.beta.ppf(0.9, *ai) - stats.beta.ppf(0.9, *self) - own["cost"]
            chance = lapse / 2 + (1 - lapse) * expit(gap / np.exp(own["temperature"]))
        asked, right, advised = rng.random((3, PEOPLE)) < [chance, [0.65] * PEOPLE, [0.8] * PEOPLE]
        ai, self = ai + asked * np.array([advised, ~advised]), self + np.array([right, ~right])
        columns = {"asked": asked * 1, "own_correct": right * 1, "trial": trial}
        columns |= {"advice_correct": np.where(asked, advised, np.nan)}
        rows.append(pd.DataFrame(columns | {"participant": list(map(str, range(PEOPLE)))}))
    return as_trials(pd.concat(rows))


def ranks_in(model: str, study: int) -> dict[str, int]:
    rng, truth, own = stream(1, "ranks", model, study), dict[str, float](), {}
    for name, (centre, doubt, spread) in PRIORS[model].items():
        typical, sd = rng.normal(centre, doubt), rng.gamma(2, spread / 2)
        own[name] = rng.normal(typical, sd, PEOPLE)
        truth |= {name: typical, f"SD of {name}": sd, f"one's {name}": own[name][0]}
    question = Question(fixed={"lapse": 0})
    if model != "constant":  # a prior keeps the lapse in the fit, whatever the trials show
        truth["lapse"] = rng.normal(logit(0.01), 1.5)
        question = Question(priors=[f"lapse ~ normal({logit(0.01)}, 1.5)"])
    table = play(own, expit(truth.get("lapse", -np.inf)), rng)
    problem = problem_of(table, REGISTRY["asking"][model], question)
    posterior = sample(problem, SAMPLER, stream_key(1, "ranks", model, study))
    draws = {name: posterior.typical(name) for name in problem.parameters}
    for name, group in problem.layout.groups:
        draws |= {
            f"SD of {name}": posterior.sd(group),
            f"one's {name}": posterior.personal[name][..., 0],
        }
    return {name: int((thinned(d.ravel(), DRAWS) < truth[name]).sum()) for name, d in draws.items()}


def main(models: list[str]) -> None:
    for model in models or PRIORS:
        ranks = pd.DataFrame(ranks_in(model, study) for study in range(STUDIES))
        for name, own in ranks.items():
            counts = np.bincount(own.dropna().astype(int) * BINS // (DRAWS + 1), minlength=BINS)
            print(
                f"{model}, {name}: {counts}, p = {stats.chisquare(counts).pvalue:.3f}", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
