"""The attributes of situations and of options, and how alike their values are."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.checks import require
from whodecides._support.errors import InputError
from whodecides.choices.offers import columns_by_option, values_by_option
from whodecides.learning.ibl.similarities import (
    bounded_linear_similarity,
    bounded_quadratic_similarity,
)
from whodecides.tables import UserTable, read_matrix, refuse_flawed
from whodecides.tables.cells import ROW_NAMES
from whodecides.tables.spelling import is_number, name_key

_SCALES = {"linear": bounded_linear_similarity, "quadratic": bounded_quadratic_similarity}


def similarity_files(how: Mapping[str, str]) -> dict[str, Path]:
    return {name: Path(way) for name, way in how.items() if way not in (*_SCALES, "equal")}


def matrices_in(file: Path) -> dict[str, Any]:
    """By name within the file, which is empty if the file holds just one."""
    require(
        file.is_file(),
        f"--similarity takes linear, quadratic, equal or a file, and there is no file {file}.",
    )
    try:
        if file.suffix.lower() not in (".npy", ".npz"):
            return {"": read_matrix(file)}
        stored = np.load(file, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return {"": stored}
        with stored:
            return dict(stored)
    except InputError as error:
        raise InputError(f"{file} is not a matrix of similarities. {error}") from None
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{file} is not a matrix of similarities. Give a NumPy file, or a CSV of numbers whose "
            "first row and first column hold the attribute's values."
        ) from None


def labels_in(matrices: Mapping[str, Any]) -> list[str]:
    """The values that a file of similarities names, if it does."""
    return matrices[""].index.tolist() if isinstance(matrices.get(""), pd.DataFrame) else []


@dataclass
class Attributes:
    """Brings a user's columns into the `table` of trials, or into the `offers` of their options."""

    data: UserTable
    names: Mapping[str, str]
    """The user's, by role."""
    table: pd.DataFrame
    offers: pd.DataFrame
    measures: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    in_words: dict[str, str] = field(default_factory=dict)
    """How each that matches in part is compared."""

    def _role(self, name: str) -> str | None:
        own = (role for role, typed in self.names.items() if name_key(typed) == name_key(name))
        return next((role for role in own if role in self.table), None)

    def values(
        self, name: str, labels: list[str], as_numbers: bool = False
    ) -> tuple[pd.DataFrame, pd.Series]:
        """The table to which a column belongs, and its values."""
        data = self.data
        if not data.has(name) and (columns := columns_by_option(data, name, self.offers)):
            values = values_by_option(data, columns, self.offers, as_numbers)
            gaps = values.isna().groupby(self.offers["row"]).any()
            data.refuse(gaps, f"an option on offer has no `{name}`. Fill it in.")
            return self.offers, values
        if as_numbers:
            return self.table, data.numbers(name)
        if labels or data.column(name) == ROW_NAMES:
            return self.table, data.labels(name, labels, amounts=True).replace("", None)
        refuse_flawed(data.table, data.column(name), as_factor=True)
        return self.table, data.table[data.column(name)].astype(object).infer_objects()

    def _free(self, name: str) -> str:
        taken = (*self.names, "trial", "row", "place", "option", "number", "kind", "payoff")
        return f"{name} (attribute)" if name in taken else name

    def exact(self, name: str) -> str:
        """Bring in a column, and return its name here."""
        if role := self._role(name):
            return role
        home, values = self.values(name, [])
        home[self._free(name)] = values
        return self._free(name)

    def _options_as(self, labels: list[str]) -> pd.Series:
        """The options become numbers, or a matrix's `labels`. Returns those on offer."""
        typed = self.table["choice"]
        if labels:
            spelt = self.data.labels(self.names["choice"], labels, amounts=True)
            meant: dict[Any, Any] = dict(zip(typed, spelt, strict=True))
        else:
            given = [*typed.dropna().unique(), *self.offers["option"].unique()]
            require(all(map(is_number, given)), "The options must be numbers to be compared so.")
            meant = {option: float(option) for option in given}
        self.table["choice"] = typed.map(meant).where(typed.notna())
        self.offers["option"] = [meant.get(option, option) for option in self.offers["option"]]
        return self.offers["option"]

    def partial(
        self, name: str, way: str, matrices: Mapping[str, Any], weight: float | None
    ) -> None:
        """Bring in a column that matches in part, in a `way` or by a file's `matrices`."""
        labels, role, home = labels_in(matrices), self._role(name), self.table
        if role == "choice":
            values = self.offers["option"] if way == "equal" else self._options_as(labels)
        elif role and not labels and way == "equal":
            values = self.table[role]
        else:
            home, values = self.values(
                name, labels, as_numbers=way in _SCALES or bool(role and not labels)
            )
        if way in _SCALES:
            low, high = values.min(), values.max()
            require(low < high, f"`{name}` does not vary, so it has no scale.")
            matrices, way = {"": _SCALES[way](low, high)}, f"{way} on {low:g} to {high:g}"
        for key, measure in (matrices or {"": True}).items():
            column = (
                f"{name}: {key}" if key else role if role == "choice" else self._free(role or name)
            )
            if column != "choice":
                (self.offers if role == "choice" else home)[column] = values
            self.measures[column], self.weights[column] = measure, 1.0 if weight is None else weight
            self.in_words[column] = way if weight is None else f"{way}, weight {weight:g}"

    def move_to_options(self, named: list[str]) -> None:
        """Columns that describe the option chosen, and together say which, are the options'."""
        made = self.table.dropna(subset="choice")
        own = [n for n in named if n in made and n != "choice" and made[n].nunique() > 1]
        own = [n for n in own if made.groupby("choice")[n].nunique().max() == 1]
        of_option = made.groupby("choice")[own].first()
        if own and not of_option.duplicated().any():
            lacking = set(self.offers["option"]) - set(of_option.dropna().index)
            require(
                not lacking,
                f"`{own[0]}` describes the chosen option, and is not known for "
                f"{min(map(str, lacking), default='')!r}. Give a column of it for each option.",
            )
            for name in own:
                self.offers[name] = self.offers["option"].map(of_option[name])
