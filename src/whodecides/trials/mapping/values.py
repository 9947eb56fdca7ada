"""From cleaned text to typed columns. What has no certain meaning is refused with its row."""

import re

import pandas as pd

from whodecides.trials.files.cells import Cells
from whodecides.trials.files.spelling import (
    RANK,
    YES_NO,
    comparables,
    is_code,
    is_number,
    per_value,
    to_numbers,
)
from whodecides.trials.names import OUTCOMES, listed, quoted

_BINARY = {"1": 1.0, "y": 1.0, "t": 1.0, "0": 0.0, "n": 0.0, "f": 0.0}
_CORRECTNESS = {"correct": 1.0, "incorrect": 0.0, "wrong": 0.0}
BINARY_WORDS = _BINARY | _CORRECTNESS
_CONFIDENCE = ("very low", "low", "medium", "med", "mid", "moderate", "high", "very high")


def binary_in(cells: Cells, name: str, column: pd.Series) -> pd.Series:
    """0, 1, or NaN where the cell is empty."""
    meaning = comparables(column)
    numbers = meaning.map(_BINARY | (_CORRECTNESS if name in OUTCOMES else {})).astype(float)

    def problem(row: int) -> str:
        seen = sorted(set(meaning) - {""})
        if seen in (["1", "2"], ["2"]):
            return (
                f"`{name}` is coded 1/2, and either could mean yes. Say which in a column map, "
                f"as in `{name}: {{from: ..., values: {{1: 1, 2: 0}}}}`."
            )
        return (
            f"`{name}` is {quoted(column[row])}, not 0/1, yes/no or true/false (it holds "
            f"{listed(seen, 6)}). Correct the cell, or recode it with `values` in a column map."
        )

    cells.refuse(numbers.isna() & (column != ""), problem)
    return numbers


def numbers_in(cells: Cells, name: str, column: pd.Series, mapped: bool = True) -> pd.Series:
    """NaN where the cell is empty. Remedies name a column map only where one can be `mapped`."""
    numbers = to_numbers(column)

    def problem(row: int) -> str:
        if not mapped:
            return f"`{name}` is {quoted(column[row])}, not certainly a number. Correct the cell."
        if re.fullmatch(r"[+-]?[0-9]{1,3},[0-9]{3}", column[row]):
            return (
                f"`{name}` is {column[row]}, where the comma could mark decimals or thousands. "
                'Write `decimal: ","` or `decimal: "."` in a column map.'
            )
        return (
            f"`{name}` is {quoted(column[row])}, not a number. Correct the cell, or in a column "
            "map recode it with `values` or `levels`, or leave the row out with `keep`."
        )

    cells.refuse(numbers.isna() & (column != ""), problem)
    return numbers


def whole_if_possible(numbers: pd.Series) -> pd.Series:
    whole = ((numbers % 1 == 0) & (numbers.abs() < 1e15)).all()
    return numbers.astype("int64") if whole else numbers


def confidence_in(cells: Cells, name: str, column: pd.Series) -> pd.Series:
    """Ordered levels: numbers, words from low to high, or labels that begin with their rank."""
    filled = column[column != ""]
    labels = filled.unique().tolist()
    if all(is_number(label.replace(",", ".")) for label in labels):
        values = whole_if_possible(numbers_in(cells, name, filled))
        levels = sorted(values.unique())
    elif all(is_number(label) or RANK.match(label) for label in labels):
        values = filled  # a Likert scale often names only its ends
        ranks = {x: float(m[0] if (m := RANK.match(x)) else x) for x in labels}
        levels = sorted(labels, key=lambda label: (ranks[label], label))
        tied = filled.map(ranks).isin(_repeated(list(ranks.values())))
        _refuse_unordered(cells, name, filled, tied)
    else:
        values = per_value(filled, lambda xs: (re.sub(r"[\s_]+", " ", x.lower()) for x in xs))
        levels = [level for level in _CONFIDENCE if (values == level).any()]
        unknown = ~values.isin(levels)
        words = unknown & to_numbers(filled).isna()
        _refuse_unordered(cells, name, filled, words if words.any() else unknown)
        if len(middles := [level for level in levels if level.startswith("m")]) > 1:
            _refuse_unordered(cells, name, filled, values == middles[1])
    return values.astype(pd.CategoricalDtype(levels, ordered=True)).reindex(column.index)


def _repeated(ranks: list[float]) -> pd.Series:
    return (series := pd.Series(ranks))[series.duplicated()]


def _refuse_unordered(cells: Cells, name: str, column: pd.Series, bad: pd.Series) -> None:
    cells.refuse(
        bad,
        lambda row: (
            f"the place of {quoted(column[row])} among the levels of `{name}` "
            f"({listed(column.unique(), 8)}) is not known. Correct the cell, or list them "
            f"in a column map: `{name}: {{from: ..., levels: [lowest, ..., highest]}}`. "
            "A code for no answer is no level: add `values: {CODE: NA}` for it."
        ),
    )


def natural_type(column: pd.Series) -> pd.Series:
    """Numbers if every cell is one, 0/1 for yes and no, and otherwise the text as it is."""
    labels = [label for label in column.unique().tolist() if label]
    if all(label.lower() in YES_NO or label in ("0", "1") for label in labels):
        return whole_if_possible(to_numbers(comparables(column)))
    if all(is_number(label) and not is_code(label) for label in labels):
        numbers = to_numbers(column)
        if (numbers.notna() | (column == "")).all():
            return whole_if_possible(numbers)
    return column.where(column != "")
