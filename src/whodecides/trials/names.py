"""The columns of the trial table, and how a header is matched to a name."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from whodecides.errors import InputError

KEY = ["participant", "trial"]
REQUIRED = ("participant", "trial", "asked")
CORRECTNESS_OF = {"initial": "own_correct", "advice": "advice_correct", "final": "final_correct"}
OUTCOMES = tuple(CORRECTNESS_OF.values())
ANSWERS = ("truth", *CORRECTNESS_OF)
ALWAYS = (*REQUIRED, *OUTCOMES, "feedback")
FORMAT_1 = (*ALWAYS, *ANSWERS, "confidence", "coherence", "difficulty", "episode")
SINCE_FORMAT_2 = ("forced", "item", "adviser", "advice_confidence", "final_confidence")
STANDARD = (*FORMAT_1, *SINCE_FORMAT_2)
RATING_OF = {"initial": "confidence", "advice": "advice_confidence", "final": "final_confidence"}
RATINGS = tuple(RATING_OF.values())
MARKERS = ("order_known", "answer_kind", "ordinary_columns")
"""Columns with one value, by which a table says how it is to be taken. `design` reads them."""


def name_key(header: str) -> str:
    """What is left of a header without its case and spacing."""
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "", unicodedata.normalize("NFC", header)).casefold()


def tidy_name(header: str) -> str:
    return "_".join(unicodedata.normalize("NFC", header).lower().split())


def quoted(text: object) -> str:
    """A user's text for a message: short, with control characters made visible."""
    text = str(text)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listed(texts: Iterable[object], most: int = 12) -> str:
    items = list(texts)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(quoted(item) for item in items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def column_named(table: pd.DataFrame, name: str) -> str:
    """Find a column whatever its case and spacing.

    Args:
        table: A trial table.
        name: The column as a user names it, such as `Trial Type` for `trial_type`.

    Returns:
        The table's own spelling.
    """
    if name in table.columns:
        return name
    for column in table.columns:
        if name_key(str(column)) == name_key(str(name)):
            return str(column)
    raise InputError(
        f"The trials have no column {quoted(name)}. Choose from {listed(table.columns, 40)}."
    )
