"""Applying a column map's rules and conditions to cells. Everything here is still text."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whodecides.tables.cells import Cells
from whodecides.tables.declared import Declared
from whodecides.tables.ids import joined_id
from whodecides.tables.records import value_in
from whodecides.tables.spelling import (
    comparable,
    comparables,
    is_missing,
    per_value,
    plain,
    to_numbers,
    without_labels,
)
from whodecides.trials.design import name_key, quoted
from whodecides.trials.mapping.column_map import Condition, Cut, Rule


def _typed_by_user(text: str) -> str:
    return "" if is_missing(text) or text == "~" else text


def _ranked(rule: Rule) -> dict[str, str]:
    """The rank goes into the label, so that the order survives in a CSV file."""
    return {level: f"{rank}: {level}" for rank, level in enumerate(rule.levels, start=1)}


def stated(rule: Rule, text: str | None) -> str:
    """What the text of a rule's `empty` or `otherwise` stands for."""
    return _ranked(rule).get(text or "", _typed_by_user(text or ""))


def with_empty(rule: Rule, column: pd.Series) -> pd.Series:
    """The rule's value for an empty cell, put in."""
    if rule.empty is None:
        return column
    return column.mask(column == "", stated(rule, rule.empty))


def _computed(column: pd.Series, formula: Callable[[float], float]) -> pd.Series:
    return per_value(
        column, lambda texts: (t and f"{round(formula(float(t)), 12):.15g}" for t in texts)
    )


def _holds_text(column: pd.Series, part: str) -> pd.Series:
    return per_value(column, lambda texts: (part.casefold() in t.casefold() for t in texts)).astype(
        bool
    )


def declared_for(cells: Cells, rule: Rule) -> Declared | None:
    """What the file says of the rule's column, unless the rule gives it other values."""
    if not rule.source or rule.changes_values():
        return None
    return cells.declared.get(name_key(rule.source))


class Mapper:
    """Reads columns by rule. The `id_column` is matched letter for letter, so 7 is never 007."""

    def __init__(self, cells: Cells, id_column: str | None, id_key: str | None = None) -> None:
        self.cells = cells
        self.id = (name_key(id_column) if id_column else None, id_key)
        self._pseudonyms = {real: name for name, real in cells.real_ids.items()}

    def _is_id(self, name: str | None, key: str | None = None) -> bool:
        return name is not None and (name_key(name), key) == self.id

    def _as_stored(self, name: str | None, text: str) -> str:
        """A map may name a cell by its label in SPSS, and a pseudonym by the real id."""
        key = name_key(name or "")
        if key == "participant" and text in self._pseudonyms:
            return self._pseudonyms[text]
        return self.cells.declared[key].code_of(text) if key in self.cells.declared else text

    def _as_known(self, name: str | None, column: pd.Series) -> pd.Series:
        """With the real ids. Only for tests whose result shows none."""
        if name_key(name or "") != "participant" or not self.cells.real_ids:
            return column
        return column.map(self.cells.real_ids).astype("str").fillna(column)

    def _column(self, name: str, rows: pd.Index) -> pd.Series:
        return self._cleaned(name, self.cells.raw(name).loc[rows])

    def _cleaned(self, name: str, raw: pd.Series, key: str | None = None) -> pd.Series:
        self.cells.refuse_uncalculated(raw)
        return per_value(raw, plain) if self._is_id(name, key) else self.cells.clean(raw)

    def typed(self, rule: Rule, rows: pd.Index) -> pd.Series:
        """The rule's cells as they were typed, or what they hold at its `key`."""
        raw, key = self.cells.raw(str(rule.source)).loc[rows], rule.key
        if key is None:
            return raw
        self.cells.refuse_uncalculated(raw)
        found = per_value(raw, lambda cells: (value_in(cell, key) for cell in cells))
        self.cells.refuse(
            found.isna(),
            f"{quoted(rule.source)} is not valid JSON, so its key {quoted(key)} cannot be read. "
            "Correct the cell, or leave the row out with `where`.",
        )
        return found.astype("str")

    def _among(self, name: str, column: pd.Series, texts: list[str]) -> pd.Series:
        texts = [self._as_stored(name, text) for text in texts]
        if self._is_id(name):
            return column.isin(texts)
        levels = declared.labels if (declared := self.cells.declared.get(name_key(name))) else ()
        meant = (text if text in levels else _typed_by_user(text) for text in texts)
        return comparables(column).isin(list(map(comparable, meant)))

    def holds(self, condition: Condition, rows: pd.Index) -> pd.Series:
        holds = pd.Series(True, index=rows)
        for name, test in condition.items():
            column = self._column(name, rows)
            if test.is_ is not None:
                holds &= self._among(name, column, test.is_)
            if test.not_ is not None:
                holds &= ~self._among(name, column, test.not_)
            if test.contains is not None:
                holds &= _holds_text(self._as_known(name, column), test.contains)
            if test.above is not None:
                holds &= self._ranks(name, column[holds]).reindex(rows) > test.above
            if test.below is not None:
                holds &= self._ranks(name, column[holds]).reindex(rows) < test.below
        return holds

    def _ranks(self, name: str, column: pd.Series) -> pd.Series:
        known = self._as_known(name, column)
        return self._numbers(name, known.where(to_numbers(known).notna(), column))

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
            typed = self.typed(rule, rows)
            if rule.key and len(rows) and (typed == "").all():
                self.cells.refuse(
                    typed == "",
                    f"no cell of {quoted(rule.source)} holds the key {quoted(rule.key)}. "
                    "Correct `key` in the column map: its case counts.",
                )
            return self._cleaned(rule.source, typed, rule.key)
        if rule.parts:
            parts = (Mapper(self.cells, x.source, x.key).apply(x, rows) for x in rule.parts)
            return joined_id(self.cells, [part.fillna("") for part in parts])
        if rule.constant is not None:
            return pd.Series(_typed_by_user(rule.constant), index=rows, dtype="str")
        if rule.file_name:
            return pd.Series(self.cells.file_names()[rows], index=rows, dtype="str")
        if rule.json_array:
            names = pd.Series(self.cells.file_names()[rows], index=rows, dtype="str")
            return names + "-" + pd.Series(self.cells.array[rows], index=rows).astype("str")
        return pd.Series(rows, index=rows).astype("str")

    def _recoded(
        self, rule: Rule, column: pd.Series, codes: dict[str, str], as_typed: bool = True
    ) -> pd.Series:
        codes = {self._as_stored(rule.source, old): new for old, new in codes.items()}
        if self._is_id(rule.source, rule.key) or not rule.source:
            return column.map(codes).astype("str").fillna(column)
        by_meaning = {comparable(old): _typed_by_user(new) for old, new in codes.items()}
        # The cell as it was typed comes first, so that a map can give None or NA a meaning.
        typed = per_value(self.typed(rule, column.index), plain)
        for spelling in (column, typed) if as_typed else (column,):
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
        return _computed(column, lambda number: low + high - number)

    def _cut(self, name: str, column: pd.Series, cut: Cut) -> pd.Series:
        side = np.sign(self._numbers(name, column) - cut.at)
        if cut.equal is None:
            self.cells.refuse(
                side == 0,
                f"{quoted(name)} is exactly {cut.at:g}, where the column map cuts it. Say what "
                f"that gives, as in `cut: {{at: {cut.at:g}, equal: NA}}` to leave it empty.",
            )
        sides = {-1: cut.below, 0: cut.equal or "", 1: cut.above}
        return side.map({s: _typed_by_user(t) for s, t in sides.items()}).astype("str").fillna("")

    def _calculated(self, rule: Rule, column: pd.Series) -> pd.Series:
        name, midpoint = rule.source or "the value", rule.fold
        if rule.percent_above is not None:
            signed = self.typed(rule, column.index).str.contains("%", regex=False)
            plain_number = (self._numbers(name, column) > rule.percent_above) & ~signed
            column = column.mask(plain_number, _computed(column, lambda number: number / 100))
        if rule.reverse:
            column = self._reversed(name, column, rule.reverse)
        if midpoint is not None:
            self._numbers(name, column := without_labels(column))
            column = _computed(column, lambda number: abs(number - midpoint))
        return self._cut(name, column, rule.cut) if rule.cut else column

    def carried(self, name: str, rule: Rule, owner: pd.Series) -> pd.Series:
        """On each row, the only value among the rows of the same `owner`."""
        column = self.apply(rule, owner.index)
        filled = column[column.fillna("") != ""]
        meaning = filled if name == "participant" else comparables(filled)
        first = meaning.groupby(owner).transform("first")
        self.cells.refuse(
            meaning != first,
            lambda row: (
                f"`{name}` is {quoted(filled[row])} here and {quoted(first[row])} above, so there "
                "is no only value to `carry`. Correct it, or pick the row with `where`."
            ),
        )
        carried = owner.map(filled.groupby(owner).first()).astype("str")
        return carried.fillna(owner.map(column.groupby(owner).first()).astype("str"))

    def apply(self, rule: Rule, rows: pd.Index) -> pd.Series:
        """NaN on rows where the rule's `where` does not hold, and "" for an empty cell.

        `carry`, `empty` and `otherwise` are about more than one row, and are not applied here.
        """
        column = self._origin(rule, rows[self.holds(rule.where, rows)] if rule.where else rows)
        if rule.values:
            column = self._recoded(rule, column, rule.values)
        if rule.contains:
            found = (
                _holds_text(self._as_known(rule.source, column), rule.contains)
                .astype(int)
                .astype("str")
            )
            column = found.where(column != "", "")
        if rule.levels:
            ranked = _ranked(rule)
            column = self._recoded(rule, column, ranked, as_typed=not rule.values)
            self.cells.refuse(
                ~column.isin([*ranked.values(), ""]),
                lambda row: f"{quoted(column[row])} is not among the map's `levels`. Add it there.",
            )
        return self._calculated(rule, column).astype("str").reindex(rows)


def describe_rule(rule: Rule, cells: Cells) -> str:
    """The rule in words, for `check`."""
    if rule.source:
        parts = [quoted(cells.headers[name_key(rule.source)])]
    elif rule.parts:
        parts = [" joined with ".join(describe_rule(part, cells) for part in rule.parts)]
    elif rule.constant is not None:
        parts = [f"always {quoted(rule.constant)}"]
    elif rule.json_array:
        parts = ["the file's name and the number of the JSON array"]
    else:
        parts = ["the file's name" if rule.file_name else "the order of the rows"]
    steps = {
        f"its key {quoted(rule.key)}": rule.key,
        "recoded": rule.values,
        f"1 if it contains {quoted(rule.contains)}": rule.contains,
        "in the map's order of levels": rule.levels,
        f"percentages above {rule.percent_above or 0:g}": rule.percent_above is not None,
        "reversed": rule.reverse,
        f"the distance from {rule.fold or 0:g}": rule.fold is not None,
        f"cut at {rule.cut.at if rule.cut else 0:g}": rule.cut,
        f"{quoted(rule.empty)} where empty": rule.empty is not None,
        "the only value, carried to all trials": rule.carry,
        f"only where the test on {', '.join(map(quoted, rule.where))} holds": rule.where,
        f"otherwise {quoted(rule.otherwise)}": rule.otherwise is not None,
        f"a new trial at each match in {', '.join(map(quoted, rule.starts_at))}": rule.starts_at,
    }
    return ", ".join(parts + [words for words, used in steps.items() if used])
