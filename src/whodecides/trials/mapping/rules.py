"""Applying a column map's rules and conditions to cells. Everything here is still text."""

import numpy as np
import pandas as pd

from whodecides.trials.files.cells import Cells
from whodecides.trials.files.spelling import (
    comparable,
    comparables,
    is_missing,
    per_value,
    plain,
    to_numbers,
)
from whodecides.trials.mapping.column_map import Condition, Rule
from whodecides.trials.names import name_key, quoted


def _typed_by_user(text: str) -> str:
    return "" if is_missing(text) or text == "~" else text


def _holds_text(column: pd.Series, part: str) -> pd.Series:
    return per_value(column, lambda texts: (part.casefold() in t.casefold() for t in texts)).astype(
        bool
    )


class Mapper:
    """Reads columns by rule. The `id_column` is matched letter for letter, so 7 is never 007."""

    def __init__(self, cells: Cells, id_column: str | None) -> None:
        self.cells = cells
        self.id_key = name_key(id_column) if id_column else None

    def _is_id(self, name: str | None) -> bool:
        return name is not None and name_key(name) == self.id_key

    def _column(self, name: str, rows: pd.Index) -> pd.Series:
        raw = self.cells.raw(name).loc[rows]
        return per_value(raw, plain) if self._is_id(name) else self.cells.clean(raw)

    def _among(self, name: str, column: pd.Series, texts: list[str]) -> pd.Series:
        if self._is_id(name):
            return column.isin(texts)
        return comparables(column).isin([comparable(_typed_by_user(text)) for text in texts])

    def holds(self, condition: Condition, rows: pd.Index) -> pd.Series:
        holds = pd.Series(True, index=rows)
        for name, test in condition.items():
            column = self._column(name, rows)
            if test.is_ is not None:
                holds &= self._among(name, column, test.is_)
            if test.not_ is not None:
                holds &= ~self._among(name, column, test.not_)
            if test.contains is not None:
                holds &= _holds_text(column, test.contains)
            if test.above is not None:
                holds &= self._numbers(name, column[holds]).reindex(rows) > test.above
            if test.below is not None:
                holds &= self._numbers(name, column[holds]).reindex(rows) < test.below
        return holds

    def _numbers(self, name: str, column: pd.Series) -> pd.Series:
        numbers = to_numbers(column)
        self.cells.refuse(
            numbers.isna() & (column != ""),
            lambda row: (
                f"the column map needs a number in {quoted(name)}, which has "
                f"{quoted(column[row])}. Correct the cell, or leave the row out with `keep`."
            ),
        )
        return numbers

    def _origin(self, rule: Rule, rows: pd.Index) -> pd.Series:
        if rule.source:
            return self._column(rule.source, rows)
        if rule.constant is not None:
            return pd.Series(_typed_by_user(rule.constant), index=rows, dtype="str")
        if rule.file_name:
            stems = np.array([file.stem for file in self.cells.files], dtype=object)
            return pd.Series(stems[self.cells.file_index[rows]], index=rows, dtype="str")
        return pd.Series(rows, index=rows).astype("str")

    def _recoded(self, rule: Rule, column: pd.Series, codes: dict[str, str]) -> pd.Series:
        if self._is_id(rule.source) or not rule.source:
            return column.map(codes).astype("str").fillna(column)
        by_meaning = {comparable(old): _typed_by_user(new) for old, new in codes.items()}
        # The cell as it was typed comes first, so that a map can give None or NA a meaning.
        typed = per_value(self.cells.raw(rule.source).loc[column.index], plain)
        for spelling in (column, typed):
            column = comparables(spelling).map(by_meaning).astype("str").fillna(column)
        return column

    def _reversed(self, name: str, column: pd.Series, ends: tuple[float, float]) -> pd.Series:
        numbers, (low, high) = self._numbers(name, column), sorted(ends)
        self.cells.refuse(
            (numbers < low) | (numbers > high),
            lambda row: (
                f"{quoted(name)} is {column[row]}, outside the scale from {low:g} to "
                f"{high:g} that `reverse` names. Correct the cell or the ends."
            ),
        )
        return per_value(
            column, lambda texts: (t and f"{round(low + high - float(t), 12):.15g}" for t in texts)
        )

    def apply(self, rule: Rule, rows: pd.Index) -> pd.Series:
        """NaN on rows where the rule's `where` does not hold, and "" for an empty cell."""
        column = self._origin(rule, rows[self.holds(rule.where, rows)])
        if rule.values:
            column = self._recoded(rule, column, rule.values)
        if rule.contains:
            found = _holds_text(column, rule.contains).astype(int).astype("str")
            column = found.where(column != "", "")
        if rule.levels:
            # The rank goes into the label, so that the order survives in a CSV file.
            ranked = {level: f"{rank}: {level}" for rank, level in enumerate(rule.levels, start=1)}
            column = self._recoded(rule, column, ranked)
            self.cells.refuse(
                ~column.isin([*ranked.values(), ""]),
                lambda row: f"{quoted(column[row])} is not among the map's `levels`. Add it there.",
            )
        if rule.reverse:
            column = self._reversed(rule.source or "the value", column, rule.reverse)
        return column.astype("str").reindex(rows)


def describe_rule(rule: Rule, cells: Cells) -> str:
    """The rule in words, for `check`."""
    if rule.source:
        parts = [quoted(cells.headers[name_key(rule.source)])]
    elif rule.constant is not None:
        parts = [f"always {quoted(rule.constant)}"]
    else:
        parts = ["the file's name" if rule.file_name else "the order of the rows"]
    steps = {
        "recoded": rule.values,
        f"1 if it contains {quoted(rule.contains)}": rule.contains,
        "in the map's order of levels": rule.levels,
        "reversed": rule.reverse,
        f"only where the test on {', '.join(map(quoted, rule.where))} holds": rule.where,
        f"otherwise {quoted(rule.otherwise)}": rule.otherwise is not None,
        f"a new trial at each match in {', '.join(map(quoted, rule.starts_at))}": rule.starts_at,
    }
    return ", ".join(parts + [words for words, used in steps.items() if used])
