"""The columns of the trial table, and what they say of its study."""

import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.spelling import CONDITION_NAME
from whodecides.tables.spelling import counted as counted
from whodecides.tables.spelling import listed as listed
from whodecides.tables.spelling import name_key as name_key
from whodecides.tables.spelling import quoted as quoted
from whodecides.tables.spelling import tidy_name as tidy_name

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
UNSEEN = {"advice": "unseen_advice", "advice_correct": "unseen_advice_correct"}
"""Where the advice is kept on trials without an AI. No model learns from these columns."""
_FEWEST_PEOPLE, _FEWEST_TRIALS = 3, 4
_BEYOND_CHANCE = 0.001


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


def _marked(table: pd.DataFrame, marker: str) -> set[object]:
    return set(table[marker].unique()) if marker in table else set()


def has(table: pd.DataFrame, name: str) -> bool:
    """Whether the table has a column with its standard meaning, which format 1 denies to five."""
    ordinary = " ".join(map(str, _marked(table, "ordinary_columns"))).split()
    return name in table and name not in ordinary


def forced(table: pd.DataFrame) -> pd.Series:
    """Whether the person had no say in seeing advice, on each trial."""
    return table["forced"] == 1 if has(table, "forced") else pd.Series(False, index=table.index)


def in_two_groups(table: pd.DataFrame) -> bool:
    """Whether some people always saw advice, the rest never did, and nothing says who chose."""
    if has(table, "forced"):
        return False
    people = table["asked"].groupby(table["participant"]).agg(["mean", "size"])
    never, always = (int((people["mean"] == share).sum()) for share in (0, 1))
    many = min(never, always) >= _FEWEST_PEOPLE and people["size"].median() >= _FEWEST_TRIALS
    return many and never + always == len(people)


def _in_conditions_without_advice(table: pd.DataFrame) -> pd.Series:
    """Those in which nobody saw any, though most people in the others did."""
    found = pd.Series(False, index=table.index)
    for name in (name for name in table if CONDITION_NAME.search(name_key(str(name)))):
        saw = table["asked"].groupby([table[name], table["participant"]], observed=True).max()
        levels = saw.groupby(level=0, observed=True).agg(["sum", "size"])
        none, rest = levels[levels["sum"] == 0], levels[levels["sum"] > 0]
        if len(none) and len(rest):
            abstaining = 1 - rest["sum"].sum() / (rest["size"].sum() + 1)
            found |= table[name].isin(none.index[abstaining ** none["size"] < _BEYOND_CHANCE])
    return found


def without_ai(table: pd.DataFrame) -> pd.Series:
    """Whether there was no AI to be had on each trial, as in a control group."""
    unaided = table["asked"] == 0
    if has(table, "forced"):
        return unaided & forced(table)
    return unaided if in_two_groups(table) else _in_conditions_without_advice(table)


def order_is_known(table: pd.DataFrame) -> bool:
    """If it is not, `trial` only tells rows apart, and nothing may depend on earlier trials."""
    return 0 not in _marked(table, "order_known")


def has_estimates(table: pd.DataFrame) -> bool:
    """Whether answers are quantities, which are near or far, and not right or wrong."""
    return "estimates" in _marked(table, "answer_kind")
