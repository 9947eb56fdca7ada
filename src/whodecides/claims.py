"""A paper's claim, our measurement of it, and the verdict."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Verdict = Literal["reproduced", "not reproduced", "not testable"]
RESAMPLES = 10_000


@dataclass(frozen=True)
class Estimate:
    """A value with its 95 % interval. What cannot be estimated is NaN."""

    measured: float = np.nan
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True)
class Claim:
    study: str
    claim: str
    paper: str
    """What the paper reports."""
    measured: float
    low: float
    high: float
    verdict: Verdict
    rule: str
    """What is measured, and what it takes to count as reproduced."""
    note: str = ""
    borderline: bool = False
    """Whether the interval spans the rule's bar, so that the verdict could have gone otherwise."""


def judge(
    study: str,
    claim: str,
    *,
    paper: str,
    estimate: Estimate,
    holds: Callable[[Estimate], bool] | None,
    rule: str,
    note: str = "",
    bars: Iterable[float] = (0,),
) -> Claim:
    """Apply the rule `holds`, whose thresholds are `bars`.

    Without a rule, or without an interval, a claim is not testable.
    """
    verdict: Verdict = "not testable"
    spanned = []
    if holds and np.isfinite([estimate.measured, estimate.low, estimate.high]).all():
        verdict = "reproduced" if holds(estimate) else "not reproduced"
        if spanned := [bar for bar in bars if estimate.low <= bar <= estimate.high]:
            note = f"Borderline: the interval spans the bar of {spanned[0]:.3g}. {note}".strip()
    elif holds:
        note = f"Too few observations for an interval. {note}".strip()
    measured, low, high = astuple(estimate)
    return Claim(study, claim, paper, measured, low, high, verdict, rule, note, bool(spanned))


def above_zero(estimate: Estimate) -> bool:
    return estimate.low > 0


def bootstrap(
    units: ArrayLike,
    rng: np.random.Generator,
    statistic: Callable[[NDArray[Any]], Any] = np.mean,
    resamples: int = RESAMPLES,
) -> Estimate:
    """`statistic` of the units along the first axis, with a percentile interval over units."""
    values = np.asarray(units, dtype=float)
    count = len(values)
    if count < 2:
        return Estimate(float(statistic(values))) if count else Estimate()
    draws = [statistic(values[rng.integers(count, size=count)]) for _ in range(resamples)]
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return Estimate(float(statistic(values)), float(low), float(high))


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, claims), columns=[field.name for field in fields(Claim)])
