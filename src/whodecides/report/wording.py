"""Numbers and names in sentences."""

import math
from collections.abc import Iterable

import pandas as pd


def and_list(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def joined(names: Iterable[str]) -> str:
    return and_list(f"`{name}`" for name in names)


def rounded(row: pd.Series, column: str = "median") -> str:
    """To about a tenth of the interval's width, and finer if that would hide an end's sign."""
    low, high = row["low"], row["high"]
    decimals = max(-math.floor(math.log10((high - low) / 8)), 0) if high > low else 2
    if (low > 0 or high < 0) and round(nearest := min(abs(low), abs(high)), decimals) == 0:
        decimals = min(-math.floor(math.log10(nearest)), decimals + 3)
    return f"{row[column]:z.{decimals}f}"


def interval(row: pd.Series) -> str:
    return f"{rounded(row)} ({rounded(row, 'low')} to {rounded(row, 'high')})"


def direction(row: pd.Series) -> int:
    """+1 or −1 where the 95 % interval leaves out 0, and else 0."""
    return int(row["low"] > 0) - int(row["high"] < 0)


def yes_no(column: pd.Series) -> pd.Series:
    return column.astype(bool).map({True: "yes", False: "no"})
