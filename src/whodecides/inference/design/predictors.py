"""A formula's variables as columns of the trial table, and its terms as columns of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.linalg import helmert

from whodecides._support.arrays import Flags, Floats
from whodecides._support.errors import InputError
from whodecides.inference.design.formulas import Term, Variable, term_key
from whodecides.tables import refuse_flawed
from whodecides.trials.design import column_named, listed, quoted

MOST_LEVELS = 30
Coding = Literal["own", "standard", "centred", "scaled"]
"""`own` is treatment coding in the predictor's units. `standard` has no units, origin or reference
level: two levels, or values two SDs apart, differ by 1. `centred` keeps the reference level, and
`scaled` the origin too."""


def is_empty(column: pd.Series) -> pd.Series:
    return column.isna() | column.isin([np.inf, -np.inf] if is_numeric_dtype(column) else [""])


def complete_column(table: pd.DataFrame, name: str, needed: Flags) -> pd.Series:
    """A column that must be filled on the `needed` rows. A Categorical stays one, and a factor."""
    column = table[column_named(table, name)]
    empty = is_empty(column)
    if (gaps := table[empty.to_numpy() & needed]).size:
        row, people = gaps.iloc[0], gaps["participant"].nunique()
        raise InputError(
            f"{quoted(name)} is empty on trial {row['trial']} of participant "
            f"{quoted(row['participant'])} ({len(gaps):,} trials of {people:,} participants in "
            "all). Fill it in, or leave such rows out with `keep` in a column map."
        )
    return column.mask(empty)


def labels_of(column: pd.Series) -> pd.Series:
    """As ordered text, with 2.0 written as 2."""
    levels = column.astype("category").cat.remove_unused_categories()
    return levels.cat.rename_categories(
        [f"{v:.15g}" if isinstance(v, float) else str(v) for v in levels.cat.categories]
    )


@dataclass(frozen=True)
class Predictor:
    label: str
    column: str
    values: Floats
    """By row: the number, or the level's index. NaN where it is not needed and unknown."""
    levels: tuple[str, ...] = ()
    """Of a factor."""
    reference: int = 0
    mean: float = 0
    sd: float = 1
    shown: tuple[float, ...] = ()
    """The values of a number at which its effect is shown."""

    @property
    def settings(self) -> dict[str, float]:
        """By label: each level of a factor, or a number's `shown` values."""
        if self.levels:
            return {level: index for index, level in enumerate(self.levels)}
        return {
            f"{value:.{3 + int(np.log10(1 + abs(value) / self.sd))}g}": value
            for value in self.shown
        }

    def coded(self, values: Floats, coding: Coding, every_level: bool) -> Floats:
        """[row, column]. NaN stands for the average: over levels alike, or the mean."""
        if not self.levels:
            numbers = np.where(np.isnan(values), self.mean, values)[:, None]
            if coding == "scaled":
                return numbers / np.hypot(self.mean, self.sd)
            return numbers if coding == "own" else (numbers - self.mean) / (2 * self.sd)
        count = len(self.levels)
        share = np.where(np.isnan(values)[:, None], 1 / count, values[:, None] == np.arange(count))
        if coding == "standard":
            contrasts = share @ helmert(count).T / np.sqrt(2)
            return np.column_stack([np.ones(len(share)), contrasts]) if every_level else contrasts
        if every_level:
            return share
        return np.delete(share - (coding == "centred") / count, self.reference, axis=1)

    def names(self, every_level: bool) -> list[str]:
        kept = [n for i, n in enumerate(self.levels) if every_level or i != self.reference]
        return [f"{self.label}[{level}]" for level in kept] or [self.label]


def level_named(label: str, levels: Sequence[str], level: str) -> int:
    """Its place among a factor's levels. 2.0 is 2."""
    for spelling in (level, f"{pd.to_numeric(level, errors='coerce'):.15g}"):
        if spelling in levels:
            return levels.index(spelling)
    raise InputError(
        f"{quoted(label)} has no level {quoted(level)} on the trials that are fitted. "
        f"Choose from {listed(levels)}."
    )


def _factor(label: str, column: pd.Series, needed: Flags, reference: str | None) -> Predictor:
    labels = labels_of(column.where(column.isin(column[needed].unique())))
    levels = tuple(labels.cat.categories)
    if len(levels) > MOST_LEVELS:
        raise InputError(
            f"{quoted(label)} has {len(levels):,} levels, and a factor may have {MOST_LEVELS}. "
            f"To use it, write (1 | {label})."
        )
    codes = labels.cat.codes.where(labels.notna()).to_numpy(dtype=float)
    first = 0 if reference is None else level_named(label, levels, reference)
    return Predictor(label, str(column.name), codes, levels, first)


def predictor_of(table: pd.DataFrame, variable: Variable, needed: Flags) -> Predictor:
    refuse_flawed(table, column_named(table, variable.column), variable.transform == "factor")
    column, label = complete_column(table, variable.column, needed), variable.label
    if column[needed].nunique() < 2:
        raise InputError(
            f"{quoted(variable.column)} has one value on all the trials that are fitted, so it can "
            "have no effect. Leave it out of the formula."
        )
    coded = isinstance(column.dtype, pd.CategoricalDtype) and is_numeric_dtype(
        column.cat.categories
    )
    if coded and variable.transform not in (None, "factor"):
        column = column.astype(float)
    numeric = is_numeric_dtype(column) and not is_bool_dtype(column)
    if variable.transform == "factor" or not (numeric or variable.transform):
        return _factor(label, column, needed, variable.reference)
    if not numeric or (variable.transform == "log" and (column <= 0).any()):
        kind = "numbers above 0" if variable.transform == "log" else "numbers"
        raise InputError(f"{label} needs {kind} in {quoted(variable.column)}. Use it as it is.")
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if variable.transform == "log":
        values = np.log(values)
    elif variable.transform:
        values = values - values[needed].mean()
        values = values / (values[needed].std(ddof=1) if variable.transform == "scale" else 1)
    used = values[needed]
    shown = np.unique(used)
    if len(shown) > 4:
        shown = np.quantile(used, [0.1, 0.5, 0.9], method="nearest")
        shown = np.unique(shown if shown[0] < shown[-1] else [used.min(), used.max()])
    return Predictor(
        label, str(column.name), values, mean=used.mean(), sd=used.std(), shown=tuple(shown)
    )


@dataclass(frozen=True)
class Block:
    """One term's columns."""

    predictors: tuple[Predictor, ...]
    every_level: tuple[bool, ...]
    """For each factor: whether it keeps its reference level, for want of a lower term."""

    @property
    def label(self) -> str:
        return ":".join(each.label for each in self.predictors) or "Intercept"

    @property
    def names(self) -> list[str]:
        parts = (each.names(full) for each, full in zip(*vars(self).values(), strict=True))
        return [":".join(names) or "Intercept" for names in product(*parts)]

    def columns(self, values: Mapping[str, Any], rows: int, coding: Coding = "own") -> Floats:
        """`values` are by predictor's label, and one that is absent is at its average."""
        parts = [
            each.coded(np.broadcast_to(values.get(each.label, np.nan), rows), coding, full)
            for each, full in zip(self.predictors, self.every_level, strict=True)
        ]
        return reduce(
            lambda a, b: (a[:, :, None] * b[:, None]).reshape(rows, -1), parts, np.ones((rows, 1))
        )


def blocks_of(terms: Sequence[Term], predictors: Mapping[str, Predictor]) -> list[Block]:
    """R's rule: a factor drops its reference level if the term without it is in the formula."""
    present, blocks = set(map(term_key, terms)), []
    for term in terms:
        own = tuple(predictors[variable.key] for variable in term)
        blocks.append(Block(own, tuple(term_key(term) - {v.key} not in present for v in term)))
        if len(term) == 1 and own[0].levels:
            present.add(frozenset())  # its levels add up to an intercept
    return blocks
