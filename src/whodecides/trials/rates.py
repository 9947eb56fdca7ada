"""A share of trials, with an interval that treats participants as the sample."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit


def clustered_interval(events: NDArray, trials: NDArray) -> tuple[float, float]:
    """The 95 % interval of sum(events) / sum(trials), given each participant's counts.

    This is Korn and Graubard's interval: Clopper-Pearson at the number of independent trials that
    would give the variance seen between participants. Unlike a bootstrap, it needs no seed and
    does not shrink to a point when nobody asks.
    """
    people, total = len(trials), trials.sum()
    if people < 2:
        return np.nan, np.nan
    rate = events.sum() / total
    if rate in (0, 1):
        size = float(people)  # there is no variance to go by, so count each person once
    else:
        variance = people / (people - 1) * np.sum((events - rate * trials) ** 2) / total**2
        few_people = (stdtrit(total - 1, 0.975) / stdtrit(people - 1, 0.975)) ** 2
        size = min(total, rate * (1 - rate) / variance * few_people) if variance else total
    hits, misses = size * rate, size * (1 - rate)
    low = betaincinv(hits, misses + 1, 0.025) if hits else 0.0
    high = betaincinv(hits + 1, misses, 0.975) if misses else 1.0
    return float(low), float(high)


def rate_of(event: pd.Series, participant: pd.Series) -> dict[str, float]:
    """`event` is 1 or 0 on the trials that count, and NaN on the others."""
    counts = event.dropna().groupby(participant).agg(["sum", "count"])
    events, trials = counts["sum"].to_numpy(), counts["count"].to_numpy()
    low, high = clustered_interval(events, trials)
    return {
        "events": int(events.sum()),
        "trials": int(trials.sum()),
        "participants": len(counts),
        "rate": events.sum() / trials.sum() if len(counts) else np.nan,
        "low": low,
        "high": high,
    }
