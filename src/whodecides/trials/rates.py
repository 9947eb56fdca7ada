"""Shares, means and medians of trials, with intervals that treat participants as the sample."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri, stdtrit


def _limit(events: NDArray, trials: NDArray, newcomer: float, tail: float) -> float:
    """A quantile of the pooled rate under Dirichlet weights, with one more person added."""
    trials = np.append(trials, trials.mean())
    events = np.append(events, newcomer * trials[-1])
    rate, people = events.sum() / trials.sum(), len(trials)
    if rate in (0, 1):
        return float(rate)
    variance = np.sum((events - rate * trials) ** 2) / trials.sum() ** 2 * people / (people + 1)
    size = rate * (1 - rate) / variance - 1  # of the Beta distribution with these moments
    return float(betaincinv(size * rate, size * (1 - rate), tail)) if size > 0 else newcomer


def clustered_interval(events: NDArray, trials: NDArray) -> tuple[float, float]:
    """The 95 % interval of sum(events) / sum(trials), given each participant's counts.

    This is Gaffke's bound on a mean between 0 and 1, through a Beta distribution. The upper limit
    allows for one more person who always does it, and the lower for one who never does. So it
    holds where a rate rests on a few people whom a sample can miss, which no interval from the
    sample's own variance does. With one trial a person it is Clopper and Pearson's.
    """
    if len(trials) < 2:
        return np.nan, np.nan
    rate = events.sum() / trials.sum()
    low, high = _limit(events, trials, 0, 0.025), _limit(events, trials, 1, 0.975)
    return min(low, rate), max(high, rate)


def wilson_interval(successes: Any, total: Any) -> tuple[Any, Any]:
    """The 95 % score interval of a share of independent events, for numbers or arrays."""
    z = ndtri(0.975)
    centre = (successes + z**2 / 2) / (total + z**2)
    reach = z * np.sqrt(successes * (total - successes) / total + z**2 / 4) / (total + z**2)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def mean_interval(sums: NDArray, trials: NDArray) -> tuple[float, float]:
    """The 95 % interval of sum(sums) / sum(trials), by a jackknife over participants.

    There is none where people do not differ, as it would claim certainty.
    """
    people, mean = len(trials), sums.sum() / trials.sum()
    if people < 2:
        return np.nan, np.nan
    without = (sums.sum() - sums) / (trials.sum() - trials)
    error = np.sqrt((people - 1) / people * np.sum((without - mean) ** 2))
    if error <= 1e-12 * max(abs(mean), 1e-3):
        return np.nan, np.nan
    effective = trials.sum() ** 2 / np.sum(trials**2)  # fewer, where a few supply most trials
    half = stdtrit(max(effective - 1, 1), 0.975) * error
    return float(mean - half), float(mean + half)


def summary(kind: str, values: NDArray, person: NDArray) -> dict[str, float]:
    """The `share`, `mean` or `median` of some trials. `person` numbers each one's participant."""
    _, person, trials = np.unique(person, return_inverse=True, return_counts=True)
    sums, value = np.bincount(person, values), values.mean()
    if kind == "median":
        # Woodruff's interval: that of the share below the median, read off the quantiles.
        value = np.median(values)
        below = np.bincount(person, (1 + np.sign(value - values)) / 2)
        shares = np.array(clustered_interval(below, trials)) - below.sum() / len(values) + 0.5
        low, high = np.quantile(values, shares.clip(0, 1)) if len(trials) > 1 else shares
    else:
        low, high = (clustered_interval if kind == "share" else mean_interval)(sums, trials)
    return {
        "events": sums.sum() if kind == "share" else np.nan,
        "trials": len(values),
        "participants": len(trials),
        "rate": value if kind == "share" else np.nan,
        "low": low,
        "high": high,
        "value": value,
    }
