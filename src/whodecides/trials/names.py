"""The columns of the trial table."""

import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.names import counted as counted
from whodecides.tables.names import listed as listed
from whodecides.tables.names import name_key as name_key
from whodecides.tables.names import quoted as quoted
from whodecides.tables.names import tidy_name as tidy_name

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
