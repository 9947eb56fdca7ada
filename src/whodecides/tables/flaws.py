"""Cells that spoil a column of numbers: codes for no answer, such as −99, and stray text."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from whodecides._support.errors import InputError
from whodecides.tables.spelling import AMBIGUOUS_NUMBER, NUMBER, quoted

MISSING_CODES = (-9999, -999, -99, -98, -88, -77, -66, -9, -1, 9, 77, 88, 98, 99, 998, 999, 9999)
SURE_CODES = (-9999, -999, -99, 999, 9999)
"""Those that stand out in any column, and not only among ratings."""
_RARE = 0.02


def _is_code(value: float, share: float, rest: np.ndarray) -> bool:
    """`rest` is sorted, and lies on one side of the value."""
    if value not in MISSING_CODES or len(rest) < 2 or share >= 0.5:
        return False
    if value < 0 <= rest[0]:
        both_ways = rest[-1] == -value or (value == -1 and rest[0] == 0 and rest[-1] < 4)
        return not both_ways  # as a scale from −1 to 1 runs
    return bool(max(rest[0] - value, value - rest[-1]) >= rest[-1] - rest[0])


def missing_codes(numbers: pd.Series) -> list[float]:
    """Values off the scale that surveys use for no answer, such as −99 and 999."""
    if numbers.min() not in MISSING_CODES and numbers.max() not in MISSING_CODES:
        return []
    shares = numbers.value_counts(normalize=True).sort_index()
    values, found = shares.index.to_numpy(float), []
    # Two codes, such as 98 and 99, would each pass the other off as part of the scale.
    for low, high in sorted(np.ndindex(3, 3), key=sum, reverse=True):
        if 0 < low + high < len(values):
            rest = values[low : len(values) - high]
            ends = [*values[:low], *values[len(values) - high :]]
            if all(_is_code(value, shares[ends].sum(), rest) for value in ends):
                found = [float(value) for value in ends]
                break
    return found


def odd_values(numbers: pd.Series) -> list[float]:
    """Codes for missing, and rare values far off the scale that the others share."""
    odd = missing_codes(numbers)
    counts = numbers[~numbers.isin(odd)].value_counts().sort_index()
    allowed = max(1, _RARE * counts.sum()) if counts.sum() >= 8 else 0
    while len(counts) > 2:
        gaps = np.diff(counts.index.to_numpy(float))
        widest = int(gaps.argmax())
        far, rest = sorted([counts.iloc[: widest + 1], counts.iloc[widest + 1 :]], key=np.sum)
        steps = np.diff(rest.index.to_numpy(float))
        least = max(3 * steps.max(), steps.sum() / 2) if len(steps) else np.inf
        if far.sum() > allowed or gaps[widest] <= least:
            break
        odd, counts, allowed = [*odd, *map(float, far.index)], rest, allowed - far.sum()
    return sorted(odd)


PLACES = "places of odd cells"
"""The key in a DataFrame's `attrs`: by column, where the file has each cell that may be refused."""
LARGEST = 1e30
"""Squares and products of larger numbers, and of their inverses, overflow."""
SPREADSHEET_ERROR = r"#[A-Z/0]+[!?]|Err:\d+"
_NO_VALUE = rf"[+-]?(?:[iI]nf(?:inity)?|INF|∞)|{SPREADSHEET_ERROR}"
_ENOUGH_FOR_A_SCALE, _STRAY_SHARE = 3, 0.15


def out_of_range(numbers: pd.Series) -> pd.Series:
    """A tiny number among ordinary ones is as good as 0, and is no trouble."""
    size = numbers.abs()
    return (size > LARGEST) | ((size > 0) & (size.max() < 1 / LARGEST))


def range_problem(name: str, value: float) -> str:
    if np.isinf(value):
        return f"{quoted(name)} is {value}, not a number. Correct the cell, or leave it empty."
    return (
        f"{quoted(name)} is {value:g}, too {'large' if abs(value) > 1 else 'small'} to calculate "
        "with. Correct the cell, or give the column in other units."
    )


def flawed(column: pd.Series, as_factor: bool = False) -> pd.Series:
    """The cells for which a typed column cannot be used as it stands."""
    nothing = pd.Series(False, index=column.index)
    if isinstance(column.dtype, pd.CategoricalDtype) or is_bool_dtype(column):
        return nothing
    if is_numeric_dtype(column):
        numbers = column.astype(float)
        return np.isinf(numbers) if as_factor else out_of_range(numbers)
    counts = column.astype("str").value_counts().drop("", errors="ignore")
    failed = counts.index[counts.index.str.fullmatch(_NO_VALUE)]
    if len(failed) or as_factor:
        return column.astype("str").isin(failed)
    words = counts[~counts.index.str.fullmatch(NUMBER.pattern)]
    share, numbers_seen = words.sum() / max(counts.sum(), 1), len(counts) - len(words)
    # 70, 90 and "control" are three conditions.
    stray = share < _STRAY_SHARE or (share < 0.5 and numbers_seen >= _ENOUGH_FOR_A_SCALE)
    unclear = all(map(AMBIGUOUS_NUMBER.fullmatch, words.index))
    return column.astype(str).isin(words.index) if stray or unclear else nothing


def refuse_flawed(table: pd.DataFrame, name: str, as_factor: bool = False) -> None:
    """Refuse a column of numbers that holds a word, `inf`, `#REF!` or an extreme number.

    Args:
        table: A table from the reader, which knows where the cell is in its file, or any other.
        name: The column, in the table's spelling.
        as_factor: Whether the user has asked for levels, among which words may stand.

    Raises:
        InputError: Naming the first such cell.
    """
    if not (bad := flawed(table[name], as_factor)).any():
        return
    row = table.iloc[int(np.argmax(bad))]
    value = table[name].iloc[int(np.argmax(bad))]
    place = table.attrs.get(PLACES, {}).get(name, {}).get(str(value))
    if place is None and {"participant", "trial"} <= set(table):
        place = f"Trial {row['trial']} of participant {quoted(row['participant'])}"
    if is_numeric_dtype(table[name]):
        problem = range_problem(name, float(value))
    elif re.fullmatch(_NO_VALUE, str(value)):
        problem = f"{quoted(name)} is {quoted(value)}, which is no value. Correct the cell."
    elif AMBIGUOUS_NUMBER.fullmatch(str(value)):
        problem = (
            f"{quoted(name)} is {value}, where the comma could mark decimals or thousands. "
            "Write the numbers with a decimal point and no commas."
        )
    else:
        problem = (
            f"{quoted(name)} is {quoted(value)}, among numbers. Correct the cell. If the column "
            f"holds categories, write C({name}) in a formula."
        )
    raise InputError(f"{place or f'Row {row.name}'}: {problem}")
