"""How well a posterior predicts each response."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.psis import leave_out

_DRAWS, _FEWEST_DRAWS, MOST_KEPT = 1000, 400, 1e8
"""So many draws score the trials, or fewer if that would make over `MOST_KEPT` numbers."""
_TRIALS_AT_ONCE = 100


@dataclass(frozen=True)
class Pointwise:
    likelihood: Likelihood
    draws: Whole
    """Which of each chain's draws were used."""
    log_likelihood: Floats
    """[draw of all chains, distinct trial]"""
    mean: Floats
    """The expected response on each distinct trial."""


def pointwise(posterior: Posterior, likelihood: Likelihood) -> Pointwise:
    chains, length, size = posterior.draws.shape
    wanted = np.clip(MOST_KEPT // len(likelihood.rows), _FEWEST_DRAWS, _DRAWS)
    kept = np.unique(np.linspace(0, length - 1, max(int(wanted) // chains, 2)).astype(int))
    draws, distinct = (
        posterior.draws[:, kept].reshape(-1, size),
        likelihood.distinct_of_row.max() + 1,
    )
    scores, total = np.empty((len(draws), distinct), np.float32), np.zeros(distinct)
    for draw, inputs in enumerate(posterior.inputs(likelihood, draws)):
        scores[draw], mean = likelihood.pointwise(inputs)
        total += mean
    return Pointwise(likelihood, kept, scores, total / len(draws))


def _by_trial(posterior: Posterior, found: Pointwise, efficiency: float) -> pd.DataFrame:
    starts = range(0, len(found.mean), _TRIALS_AT_ONCE)
    parts = (found.log_likelihood[:, first : first + _TRIALS_AT_ONCE].T for first in starts)
    lppd, elpd, pareto_k = np.hstack(
        [leave_out(np.ascontiguousarray(part), efficiency) for part in parts]
    )
    columns = {"probability": found.mean, "elpd": elpd, "lppd": lppd, "pareto_k": pareto_k}
    trials = posterior.problem.table.loc[found.likelihood.rows, ["participant", "trial"]]
    return trials.assign(**{k: v[found.likelihood.distinct_of_row] for k, v in columns.items()})


def leave_one_out(posterior: Posterior, found: Pointwise) -> pd.DataFrame:
    """PSIS-LOO for each scored trial, and `lppd`, its score when it is not left out."""
    thinning = posterior.draws.shape[1] / len(found.draws)
    return _by_trial(posterior, found, min(posterior.convergence["efficiency"] * thinning, 1))


def held_out(posterior: Posterior, rows: Flags) -> pd.DataFrame:
    """The log of each response's predicted chance, for trials that the fit has not seen."""
    found = pointwise(posterior, posterior.problem.likelihood_of(rows))
    scores = _by_trial(posterior, found, 1)
    return scores[["participant", "trial"]].assign(elpd=scores["lppd"])


def early_trials(table: pd.DataFrame, share: float) -> pd.Series:
    """Each person's first `share` of trials, rounded up. `table` is in order of play."""
    people = table.groupby("participant")
    return people.cumcount() < share * people["trial"].transform("size")
