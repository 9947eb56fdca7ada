"""Checking a DataFrame that claims to be a trial table."""

import warnings

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from whodecides.errors import InputError
from whodecides.trials.design import has
from whodecides.trials.mapping.estimates import look_like_estimates
from whodecides.trials.names import (
    ALWAYS,
    ANSWERS,
    KEY,
    MARKERS,
    OUTCOMES,
    RATINGS,
    REQUIRED,
    STANDARD,
    listed,
    quoted,
)
from whodecides.trials.reading import read_trials


def _refuse_other_things(table: object) -> None:
    if not isinstance(table, pd.DataFrame):
        hint = "Pass its `.table`." if hasattr(table, "table") else "Use `read_trials(...).table`."
        raise InputError(f"Trials come as a DataFrame, not as this {type(table).__name__}. {hint}")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()]
        raise InputError(f"The trials have two columns called {quoted(twice[0])}. Rename one.")
    if absent := [name for name in REQUIRED if name not in table]:
        raise InputError(
            f"The trials need the column `{absent[0]}`, and have {listed(table.columns, 30)}. "
            "`read_trials(frame, columns={...})` maps other names."
        )
    if table.empty:
        raise InputError("The table holds no trials.")


def _is_binary(column: pd.Series, complete: bool) -> bool:
    values = column if complete else column.dropna()
    return is_numeric_dtype(column) and bool(values.isin([0, 1]).all())


def _is_finite(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not np.isinf(column.astype(float)).any()


def _is_typed(table: pd.DataFrame) -> bool:
    """Whether the standard columns are all as the reader would leave them."""
    if not set(ALWAYS) <= set(table) or table["participant"].isna().any():
        return False
    flags = [name for name in ("asked", "feedback", "forced", *OUTCOMES) if has(table, name)]
    ratings = [table[name] for name in RATINGS if has(table, name)]
    answers = table[[name for name in ANSWERS if name in table]]
    quantities = [name for name in ("coherence", "difficulty") if name in table]
    if "answer_kind" in table and (table["answer_kind"] == "estimates").any():
        quantities += list(answers)
    elif "answer_kind" not in table and answers.shape[1]:
        numeric = answers.select_dtypes("number").astype(float)
        if numeric.shape == answers.shape and look_like_estimates(numeric):
            return False
    return (
        _is_finite(table["trial"])
        and bool((table["trial"].astype(float) % 1 == 0).all())
        and all(_is_binary(table[name], name not in OUTCOMES) for name in flags)
        and all(_is_finite(table[name]) for name in quantities)
        and all(_is_finite(each) or getattr(each.dtype, "ordered", False) for each in ratings)
        and ("episode" not in table or bool(table["episode"].notna().all()))
        and not table.astype({"participant": str}).duplicated(KEY).any()
    )


def _through_the_reader(table: pd.DataFrame) -> pd.DataFrame:
    """The standard columns get the reader's checks and types. The others stay as they are."""
    standard = [name for name in (*STANDARD, *MARKERS) if has(table, name)]
    given = table[standard].assign(row=np.arange(len(table)))
    ordered = [name for name in standard if getattr(table[name].dtype, "ordered", False)]
    ordered = [name for name in ordered if name in RATINGS]  # their order is not in their text
    reading = read_trials(given.drop(columns=ordered), {})
    if reading.left_out:
        (reason, _), rows = next(iter(reading.left_out.items()))
        raise InputError(
            f"Row {rows[0]} of the trials, counted from 1, is no whole trial: {reason}. "
            "Drop such rows, or let `read_trials` leave them out."
        )
    for doubt in reading.warnings:
        warnings.warn(doubt, stacklevel=4)
    rest = table.drop(columns=[name for name in standard if name not in ordered])
    rest = rest.iloc[reading.table["row"]].reset_index(drop=True)
    return pd.concat([reading.table.drop(columns=["row", *rest], errors="ignore"), rest], axis=1)


def as_trials(table: pd.DataFrame) -> pd.DataFrame:
    """Check a trial table, and put it in the order of play.

    Args:
        table: One row for each trial, with at least `participant`, `trial` and `asked`.

    Returns:
        A table sorted by participant (as text) and trial, with its rows counted from 0. It has
        `feedback` and the three columns of correctness, derived as `read_trials` would derive
        them. Columns without a standard name are untouched.

    Raises:
        InputError: If a value has no certain meaning, such as `asked` coded 1 and 2.
    """
    _refuse_other_things(table)
    table = table.reset_index(drop=True)
    if not _is_typed(table):
        return _through_the_reader(table)
    types: dict[str, object] = {"participant": str, "trial": "int64", "asked": "int64"}
    for name in (*OUTCOMES, "feedback"):
        if is_bool_dtype(table[name]) or not isinstance(table[name].dtype, np.dtype):
            types[name] = float if name in OUTCOMES else "int64"
    return table.astype(types).sort_values(KEY, ignore_index=True)
