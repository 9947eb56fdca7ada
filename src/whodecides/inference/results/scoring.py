"""How well models predict responses that they were not shown, and which does best.

ArviZ takes the trials one by one, which lasts longer than the sampling. A test holds the two equal.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax, stdtrit

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.errors import InputError
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.results.posterior import Posterior
from whodecides.trials.design import KEY

_CERTAIN = 1e-6
"""A response whose log-likelihood varies less than this over the draws has no tail to smooth."""
_DRAWS, _FEWEST_DRAWS, MOST_KEPT = 1000, 400, 1e8
"""So many draws score the trials, or fewer if that would make over `MOST_KEPT` numbers."""
_TRIALS_AT_ONCE = 100
SMALLEST_LEAD = 4
"""Under this, an elpd difference's error is itself unreliable (Sivula et al. 2020)."""


def _generalised_pareto(excess: Floats) -> tuple[Floats, Floats]:
    """Shape k and scale for each sorted row (Zhang and Stephens 2009), with k drawn towards ½."""
    count = excess.shape[1]
    points = 30 + int(np.sqrt(count))
    quartile = excess[:, [int(count / 4 + 0.5) - 1]]
    grid = (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile) + 1 / excess[:, -1:]
    shapes = np.log1p(-grid[:, :, None] * excess[:, None]).mean(axis=2)
    weights = softmax(count * (np.log(-grid / shapes) - shapes - 1), axis=1)
    slope = (weights * grid).sum(axis=1, keepdims=True)
    shape = np.log1p(-slope * excess).mean(axis=1, keepdims=True)
    return (count * shape + 5) / (count + 10), -shape / slope


def leave_out(log_likelihood: Floats, efficiency: float) -> tuple[Floats, Floats, Floats]:
    """Each trial's score with and without it in the fit, and its Pareto k, from [trial, draw].

    `efficiency` is the effective share of the draws.
    """
    draws = log_likelihood.shape[1]
    tail = int(np.ceil(min(draws / 5, 3 * np.sqrt(draws / efficiency))))
    falling = np.sort(log_likelihood, axis=1)[:, ::-1].astype(float)
    highest, lowest = falling[:, :1], falling[:, -1:]
    lppd = highest[:, 0] + np.log(np.exp(falling - highest).mean(axis=1))
    raw = np.exp(np.maximum(lowest - falling[:, -tail - 1 :], -700))
    cutoff, levels = raw[:, :1], (np.arange(tail) + 0.5) / tail
    with np.errstate(all="ignore"):
        shape, scale = _generalised_pareto(raw[:, 1:] - cutoff)
        smoothed = np.minimum(cutoff + scale * np.expm1(-shape * np.log1p(-levels)) / shape, 1)
    certain = falling[:, draws // 2] - lowest[:, 0] <= _CERTAIN
    smoothed = np.where(certain[:, None] | ~np.isfinite(smoothed), raw[:, 1:], smoothed)
    total = np.exp(lowest - falling[:, :-tail]).sum(axis=1) + smoothed.sum(axis=1)
    weighted = draws - tail + (smoothed / raw[:, 1:]).sum(axis=1)
    pareto_k = np.where(certain, 0, np.nan_to_num(shape[:, 0], nan=np.inf, posinf=np.inf))
    return lppd, lowest[:, 0] + np.log(weighted / total), pareto_k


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


def pareto_limit(draws: int) -> float:
    """The highest k at which so many draws give a reliable score (Vehtari et al. 2024)."""
    return min(1 - 1 / math.log10(draws), 0.7)


def held_out(posterior: Posterior, rows: Flags) -> pd.DataFrame:
    """The log of each response's predicted chance, for trials that the fit has not seen."""
    found = pointwise(posterior, posterior.problem.likelihood_of(rows))
    scores = _by_trial(posterior, found, 1)
    return scores[["participant", "trial"]].assign(elpd=scores["lppd"])


def earlier_trials(table: pd.DataFrame) -> pd.Series:
    """How many of the same person's trials came before each."""
    return table.groupby("participant")["trial"].rank(method="first").astype(int) - 1


def early_trials(table: pd.DataFrame, share: float) -> pd.Series:
    """Each person's first `share` of trials, rounded up."""
    return earlier_trials(table) < share * table.groupby("participant")["trial"].transform("size")


def _clustered_error(scores: pd.DataFrame, cluster: pd.Index) -> pd.Series:
    """The standard error of each column's sum."""
    residuals = (scores - scores.mean()).groupby(cluster).sum()
    return np.sqrt(len(residuals) * residuals.var())


def _side_by_side(scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """A column of elpd for each model, best first."""
    elpd = pd.DataFrame({name: table.set_index(KEY)["elpd"] for name, table in scores.items()})
    if elpd.isna().any(axis=None):
        raise InputError("The models were not scored on the same trials. Fit them to one table.")
    return elpd[elpd.sum().sort_values(ascending=False, kind="stable").index]


def behind(comparison: pd.DataFrame) -> pd.Series:
    """Whether the interval of the difference from the best lies below 0, with a lead of 4."""
    return (comparison["difference_high"] < 0) & (comparison["difference"] <= -SMALLEST_LEAD)


def compare(scores: Mapping[str, pd.DataFrame], untrusted: Collection[str] = ()) -> pd.DataFrame:
    """Best first, from each model's `participant`, `trial` and `elpd`, as in `Fit.beliefs`.

    A model is `worse` if it is `behind` and its fit is trusted: one that failed its checks may
    not have found its best. With one participant, trials stand in for participants.
    """
    elpd = _side_by_side(scores)
    people = elpd.index.get_level_values("participant")
    cluster = people if people.nunique() > 1 else pd.RangeIndex(len(elpd))
    gaps = elpd.sub(elpd.iloc[:, 0], axis=0)
    error = _clustered_error(gaps, cluster)
    reach = stdtrit(cluster.nunique() - 1, 0.975) * error
    table = pd.DataFrame(
        {
            "elpd": elpd.sum(),
            "se": _clustered_error(elpd, cluster),
            "difference": gaps.sum(),
            "difference_se": error,
            "difference_low": gaps.sum() - reach,
            "difference_high": gaps.sum() + reach,
        }
    )
    table["worse"] = behind(table) & ~table.index.isin(untrusted)
    return table.assign(trials=len(elpd)).rename_axis("model").reset_index()


def best_for_each_person(
    scores: Mapping[str, pd.DataFrame], untrusted: Collection[str] = ()
) -> pd.DataFrame:
    """Each person's best model, its `lead` over the next, and the `rivals` that are not behind it.

    Within a person, trials are the sample. An `untrusted` fit is never ruled out.
    """
    elpd, rows = _side_by_side(scores), []
    for person, own in elpd.groupby("participant", sort=False):
        values = own.to_numpy()
        order, count = np.argsort(-values.sum(axis=0), kind="stable"), len(values)
        gaps = values[:, order[:1]] - values[:, order[1:]]
        lead, error = gaps.sum(axis=0), np.full(len(order) - 1, np.inf)
        if count > 1:
            error = np.sqrt(count * gaps.var(axis=0, ddof=1))
        clear = (lead >= SMALLEST_LEAD) & (lead > stdtrit(max(count - 1, 1), 0.975) * error)
        names = elpd.columns[order]
        clear &= ~names[1:].isin(untrusted)
        rows.append((person, count, names[0], lead[0], error[0], ", ".join(names[1:][~clear])))
    return pd.DataFrame(rows, columns=["participant", "trials", "best", "lead", "se", "rivals"])
