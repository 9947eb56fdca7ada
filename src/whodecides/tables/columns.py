"""From cleaned text to typed columns. What has no certain meaning is refused with its row."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from whodecides.tables.cells import Cells
from whodecides.tables.declared import MOST_LEVELS, Declared
from whodecides.tables.flaws import PLACES, flawed, out_of_range, range_problem
from whodecides.tables.labels import one_spelling
from whodecides.tables.spelling import (
    RANK,
    YES_NO,
    comparables,
    is_code,
    is_missing,
    is_number,
    listed,
    per_value,
    quoted,
    to_numbers,
)

_SURE = r"(?:sure|certain|confident|sicher)"
_DEGREES = {
    r"completely|absolutely|totally|extremely|entirely|at all|völlig|absolut": 4.0,
    r"very|highly|sehr": 3.0,
    r"quite|fairly|pretty|rather|ziemlich|eher": 1.5,
    r"moderately": 1.2,
    r"somewhat|etwas": 1.0,
    r"slightly|a little|a bit": 0.5,
}
_BINARY = {"1": 1.0, "y": 1.0, "t": 1.0, "0": 0.0, "n": 0.0, "f": 0.0}
_CORRECTNESS = {"correct": 1.0, "incorrect": 0.0, "wrong": 0.0}
BINARY_WORDS = _BINARY | _CORRECTNESS
_MOST_FLAWS = 50
_CONFIDENCE = ("very low", "low", "medium", "med", "mid", "moderate", "high", "very high")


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


def binary_in(cells: Cells, name: str, column: pd.Series) -> pd.Series:
    """0, 1, or NaN where the cell is empty."""
    meaning = comparables(column)
    numbers = meaning.map(_BINARY | (_CORRECTNESS if name.endswith("_correct") else {})).astype(
        float
    )

    def problem(row: int) -> str:
        seen = sorted(set(meaning) - {""})
        recoding = ", or recode it with `values` in a column map" * cells.mapped
        if seen in (["1", "2"], ["2"]) and cells.mapped:
            return (
                f"`{name}` is coded 1/2, and either could mean yes. Say which in a column map, "
                f"as in `{name}: {{from: ..., values: {{1: 1, 2: 0}}}}`."
            )
        return (
            f"`{name}` is {quoted(column[row])}, not 0/1, yes/no or true/false (it holds "
            f"{listed(seen, 6)}). Correct the cell{recoding}."
        )

    cells.refuse(numbers.isna() & (column != ""), problem)
    return numbers


def numbers_in(cells: Cells, name: str, column: pd.Series) -> pd.Series:
    """NaN where the cell is empty."""
    numbers = to_numbers(column)

    def problem(row: int) -> str:
        if not cells.mapped:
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
    cells.refuse(out_of_range(numbers), lambda row: range_problem(name, numbers[row]))
    return numbers


def whole_if_possible(numbers: pd.Series) -> pd.Series:
    whole = ((numbers % 1 == 0) & (numbers.abs() < 1e15)).all()
    return numbers.astype("int64") if whole else numbers


def by_its_labels(cells: Cells, key: str, column: pd.Series) -> pd.Series:
    """1 and 0 where SPSS's labels say yes and no, whichever codes they have."""
    declared = cells.declared.get(key)
    if not declared or not (meant := declared.yes_and_no()):
        return column
    said = ", ".join(f"{code} = {label}" for code, label in declared.labels.items())
    if any(code != flag for code, flag in meant.items()):
        undeclared = np.array([file not in cells.declaring for file in cells.files])
        cells.refuse(
            column.isin(meant) & undeclared[cells.file_index[column.index]],
            f"{quoted(cells.headers[key])} has no labels here, and in another file {said}. "
            "Write yes and no in this file.",
        )
        cells.notes.append(f"{quoted(cells.headers[key])} is read by its labels: {said}.")
    return column.mask(column.isin(meant), column.map(meant))


def _labelled_rating(cells: Cells, name: str, column: pd.Series, declared: Declared) -> pd.Series:
    """SPSS's codes may run from sure to unsure, which only the labels tell."""
    labels = list(declared.labels.values())
    if not (way := direction(labels)):
        cells.warn(
            f"`{name}` is taken to run from {quoted(labels[0])}, the least sure, to "
            f"{quoted(labels[-1])}. In a column map, `reverse` turns it round, and `levels` or "
            "`values` state the order."
        )
    elif way < 0:
        cells.notes.append(f"`{name}` is read by its labels, so {quoted(labels[0])} is highest.")
    if declared.factor:
        in_order = dict(list(declared.labels.items())[:: way or 1])
        return replace(declared, labels=in_order, ordered=True).levels(column)
    ends = to_numbers(pd.Series(list(declared.labels)))
    numbers = numbers_in(cells, name, column)
    turned = (ends.min() + ends.max() - numbers).astype("str").fillna("")
    return confidence_in(cells, name, turned if way < 0 else column)


def confidence_in(
    cells: Cells, name: str, column: pd.Series, declared: Declared | None = None
) -> pd.Series:
    """Ordered levels: numbers, words from low to high, or labels that begin with their rank."""
    if declared:
        stated = list(declared.labels.values())
        numbered = all(map(is_number, stated))
        if declared.coded and not numbered:
            return _labelled_rating(cells, name, column, declared)
        if declared.ordered and not (numbered and states_its_order(stated)):
            return declared.levels(column)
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
        if not values.isin(levels).all():
            levels = by_sureness(values.unique().tolist()) or levels
        unknown = ~values.isin(levels)
        words = unknown & to_numbers(filled).isna()
        _refuse_unordered(cells, name, filled, words if words.any() else unknown)
        if len(middles := [level for level in levels if level in _CONFIDENCE[2:6]]) > 1:
            _refuse_unordered(cells, name, filled, values == middles[1])
    return values.astype(pd.CategoricalDtype(levels, ordered=True)).reindex(column.index)


def states_its_order(levels: list[str]) -> bool:
    """Whether `confidence_in` would put these labels in this order from their text alone."""
    if all(is_number(level) or RANK.match(level) for level in levels):
        ranks = [float(match[0] if (match := RANK.match(x)) else x) for x in levels]
        return ranks == sorted(set(ranks))
    return levels == [level for level in _CONFIDENCE if level in levels]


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


def predictor_in(
    cells: Cells, name: str, column: pd.Series, declared: Declared | None = None
) -> pd.Series:
    """A column of no fixed meaning: numbers, or the levels of a condition."""
    if declared and declared.factor:
        return declared.levels(column)
    labels = [label for label in column.unique().tolist() if label]
    if labels and all(label.lower() in ("yes", "no") for label in labels):
        alike = len({label.lower() for label in labels}) == len(labels)
        alike = alike and len({label[0].isupper() for label in labels}) == 1
        return (column if alike else column.str.lower()).where(column != "")
    if is_numeric_dtype(typed := natural_type(column)) or len(labels) > 2 * MOST_LEVELS:
        return typed
    if any(map(is_missing, labels)) and any(map(is_number, labels)):  # None, 70 and 90
        words = sorted(label for label in labels if not is_number(label))
        levels = [*words, *sorted(filter(is_number, labels), key=float)]
        return Declared.of_levels(levels, ordered=False).levels(column)
    return one_spelling(cells, name, column).where(column != "")


def remember_flaws(cells: Cells, table: pd.DataFrame) -> None:
    """Note where the files have what `refuse_flawed` may name. The index leads back to them."""
    places = {}
    for name in table.columns.drop("participant", errors="ignore"):
        if len(odd := table[name][flawed(table[name])].drop_duplicates()[:_MOST_FLAWS]):
            places[name] = {str(value): cells.place(row) for row, value in odd.items()}
    if places:
        table.attrs[PLACES] = places
