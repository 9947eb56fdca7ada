"""How sure a label such as "not very confident" is, so that ratings in words can be ordered."""

import re
from collections.abc import Sequence

import numpy as np

_SURE = r"(?:sure|certain|confident|sicher)"
_DEGREES = {
    r"completely|absolutely|totally|extremely|entirely|at all|völlig|absolut": 4.0,
    r"very|highly|sehr": 3.0,
    r"quite|fairly|pretty|rather|ziemlich|eher": 1.5,
    r"moderately": 1.2,
    r"somewhat|etwas": 1.0,
    r"slightly|a little|a bit": 0.5,
}


def sureness(label: str) -> float | None:
    """Above 0 for sure and below for unsure. Only the order means anything."""
    text = re.sub(r"[\s_]+", " ", label.casefold())
    degree = next((n for words, n in _DEGREES.items() if re.search(rf"\b({words})\b", text)), 2.0)
    if re.search(r"\bguess|\bgeraten|\bno confidence", text):
        return -5.0
    if re.search(r"\b(neither|neutral|medium|moderate)\b", text):
        return 0.0
    if re.search(rf"\b(not|nicht) (very|so|too|quite|sehr) {_SURE}", text):
        return -0.7
    if re.search(rf"\bun{_SURE}|\b(not|nicht)\b.*(\b{_SURE}|at all)|\blow(est)?\b", text):
        return -degree
    return degree if re.search(rf"\b{_SURE}|\bhigh(est)?\b", text) else None


def by_sureness(labels: Sequence[str]) -> list[str] | None:
    """From least to most sure, if the words leave no doubt."""
    scores = {label: sureness(label) for label in labels}
    known = {label: score for label, score in scores.items() if score is not None}
    stems = {match[0] for x in labels if (match := re.search(rf"{_SURE}|high|low", x.casefold()))}
    if len(set(known.values())) < len(labels) or len(stems) > 1:  # is "certain" above "very sure"?
        return None
    return sorted(known, key=known.__getitem__)


def direction(labels: Sequence[str]) -> int:
    """1 if the labels grow surer, −1 if less sure, and 0 if their words do not tell."""
    scores = [score for label in labels if (score := sureness(label)) is not None]
    return int(np.sign(scores[-1] - scores[0])) if scores else 0
