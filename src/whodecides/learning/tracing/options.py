"""Values among people's choices that are no option: a missed trial, a code, or a slip."""

import difflib
import re

import pandas as pd

from whodecides.tables.flaws import MISSING_CODES, SURE_CODES
from whodecides.tables.spelling import is_missing, is_number

_NO_CHOICE = re.compile(
    r"[-–—.?]+|time[d ]?.?out|too.?(slow|late)|miss(ed|ing)?|no.?(resp(onse)?|answer|key)",
    re.IGNORECASE,
)
MOST_OPTIONS = 200
_FEW_OPTIONS = 10
"""Among more, as where people choose an amount, some are bound to be rare."""
_RARE, _LESS_COMMON = 0.1, 0.25


def means_no_choice(value: object) -> bool:
    """Such as `None`, `timeout` or −999."""
    text = str(value)
    if is_number(text):
        return float(text) in SURE_CODES and float(text) < 0
    return is_missing(text) or _NO_CHOICE.fullmatch(text) is not None


def _is_misspelt(option: str, other: str) -> bool:
    """Deck A and deck B differ in their numbering, which is no slip."""
    stems = [re.sub(r"\d+|[\W_]\w$|(?<=[a-z])[A-Z]$", "", text) for text in (option, other)]
    alike = difflib.SequenceMatcher(None, option.casefold(), other.casefold()).ratio() >= 0.8
    return alike and stems[0] != stems[1]


def _is_in_a_series(option: str, others: list[str]) -> bool:
    """As 4 is beside 1, 2 and 3, or deck D beside A, B and C. A rare 0 may be MATLAB's miss."""
    ends = sorted(ord(text[-1]) for text in [option, *others])
    same_stem = len({text[:-1] for text in [option, *others]}) == 1
    return same_stem and ends[-1] - ends[0] == len(others) and option != "0"


def _is_a_code(option: str, others: list[str]) -> bool:
    if not all(map(is_number, [option, *others])):
        return (
            is_number(option) and float(option) in MISSING_CODES and not any(map(is_number, others))
        )
    numbers, value = sorted(map(float, others)), float(option)
    far = max(numbers[0] - value, value - numbers[-1]) > numbers[-1] - numbers[0]
    return value in MISSING_CODES and far


def stray_options(choices: pd.Series, outcomes: pd.Series) -> list[str]:
    """The values that are too unlike the others to be put on offer to everyone unasked."""
    counts, paid = choices.value_counts(), outcomes.notna().groupby(choices).any()
    if not 3 <= len(counts) <= MOST_OPTIONS:
        return []
    found = []
    for option, count in counts.items():
        others = counts.drop(option)
        names, usual = others.index.tolist(), others[others >= count].median()
        slip = any(_is_misspelt(option, x) for x in others.index[count < _LESS_COMMON * others])
        rare = len(counts) <= _FEW_OPTIONS and count < _RARE * usual
        unpaid = not paid[option] and paid[names].all() and count < _LESS_COMMON * usual
        odd = (rare or unpaid) and not _is_in_a_series(option, names)
        if slip or odd or _is_a_code(option, names):
            found.append(option)
    return found
