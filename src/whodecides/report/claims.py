"""A paper's verdicts, as sentences and as tables."""

import re
from typing import Any

import numpy as np
import pandas as pd

from whodecides.report.page import Block, paragraph, table

_IN_WORDS = {
    r"in E-J": "where all agents err",
    r"in E-(\d)": r"where only agent \1 errs",
    r" at \(": ", at error rates (",
    r"where only agent (\d) errs(.*), where no agent errs": r"in agent \1's error cells\2",
}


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
    return f"{claim.measured:z.{digits}f}" + interval * bool(np.isfinite(claim.low))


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
