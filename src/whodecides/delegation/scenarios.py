"""The study's tables, split by scenario: the agents' error rates."""

import re

import pandas as pd

Rates = tuple[float, ...]


def rate_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if re.fullmatch(r"p\d", name)]


def by_scenario(table: pd.DataFrame) -> dict[Rates, pd.DataFrame]:
    return {
        tuple(map(float, k)): rows for k, rows in table.groupby(rate_columns(table), sort=False)
    }


def scenario_label(rates: Rates) -> str:
    return f"({', '.join(f'{rate:g}' for rate in rates)})"
