"""A paper's claim, our measurement of it, and the verdict as it is reported."""

import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, dataclass, fields
from inspect import signature
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from whodecides.report.page import Block, paragraph, table

Verdict = Literal["reproduced", "not reproduced", "not testable"]
RESAMPLES = 10_000
_VALUES_AT_ONCE = 2_000_000
_IN_WORDS = {
    r"in E-J": "where all agents err",
    r"in E-(\d)": r"where only agent \1 errs",
    r" at \(": ", at error rates (",
    r"where only agent (\d) errs(.*), where no agent errs": r"in agent \1's error cells\2",
}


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
    statistic: Callable[..., Any] = np.mean,
    resamples: int = RESAMPLES,
) -> Estimate:
    """`statistic` of the units along the first axis, with a percentile interval over units."""
    values = np.asarray(units, dtype=float)
    count = len(values)
    if count < 2:
        return Estimate(float(statistic(values))) if count else Estimate()
    # Many resamples at once where the statistic allows it: the claims are rerun a thousand times.
    at_once = values.ndim == 1 and "axis" in signature(statistic).parameters
    batch, draws = max(1, _VALUES_AT_ONCE // max(values.size, 1)), list[float]()
    for done in range(0, resamples, batch):
        drawn = values[rng.integers(count, size=(min(batch, resamples - done), count))]
        draws.extend(statistic(drawn, axis=1) if at_once else map(statistic, drawn))
    low, high = np.nanquantile(draws, [0.025, 0.975])
    return Estimate(float(statistic(values)), float(low), float(high))


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, claims), columns=[field.name for field in fields(Claim)])


def in_words(claim: str) -> str:
    """Without the paper's names for kinds of cell."""
    for short, words in _IN_WORDS.items():
        claim = re.sub(short, words, claim)
    return claim


def marked_verdicts(claims: pd.DataFrame) -> pd.Series:
    return claims["verdict"].mask(claims["borderline"].astype(bool), lambda v: v + ", borderline")


def with_interval(claim: Any) -> str:
    """To the digits that the interval's width supports."""
    if np.isnan(claim.measured):
        return ""
    digits = 3 if claim.high - claim.low < 0.05 else 2
    interval = f" ({claim.low:z.{digits}f} to {claim.high:z.{digits}f})"
    return f"{claim.measured:z.{digits}f}{interval if np.isfinite(claim.low) else ''}"


def tally(claims: pd.DataFrame) -> str:
    tested = claims[claims["verdict"] != "not testable"]
    held, close = (tested["verdict"] == "reproduced").sum(), int(tested["borderline"].sum())
    sentence = f"We reproduce {held} of the {claims['study'].iloc[0]} paper's {len(tested)} "
    sentence += "testable claims."
    if close:
        sentence += f" {close} of these verdicts {'is' if close == 1 else 'are'} borderline."
    if others := len(claims) - len(tested):
        sentence += f" Another {others} {'is' if others == 1 else 'are'} not testable."
    return sentence


def failure(claim: Any) -> str:
    verdict = "Not reproduced, though borderline" if claim.borderline else "Not reproduced"
    return (
        f"{verdict}: “{in_words(claim.claim)}”. We measure {with_interval(claim)}, with its 95 % "
        "interval."
    )


def failures(claims: pd.DataFrame) -> list[str]:
    return [failure(claim) for claim in claims[claims["verdict"] == "not reproduced"].itertuples()]


def claims_blocks(claims: pd.DataFrame, resampled: str = "grids") -> list[Block]:
    named = claims["claim"].map(in_words)
    verdicts = {
        "claim": named,
        "verdict": marked_verdicts(claims),
        "the paper": claims["paper"],
        "we measure": [with_interval(claim) for claim in claims.itertuples()],
    }
    rules = claims[["rule", "note"]].assign(claim=named)[["claim", "rule", "note"]]
    return [
        paragraph(
            "Each claim has a rule, which says what we measure and the bar that it must clear. The "
            f"range in brackets is a 95 % interval: it shows how far other {resampled} could move "
            "the measure. A verdict is borderline if that range spans its bar. A claim is not "
            "testable if it only restates an input, or has too few observations."
        ),
        table(pd.DataFrame(verdicts), "The verdicts."),
        table(rules, "The rule behind each verdict.", folded=True, prose=("rule", "note")),
    ]
