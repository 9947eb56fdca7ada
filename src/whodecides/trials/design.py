"""What a trial table says of its study: forced trials, the order of play, the kind of answer."""

import pandas as pd


def _marked(table: pd.DataFrame, marker: str) -> set[object]:
    return set(table[marker].unique()) if marker in table else set()


def has(table: pd.DataFrame, name: str) -> bool:
    """Whether the table has a column with its standard meaning, which format 1 denies to five."""
    ordinary = " ".join(map(str, _marked(table, "ordinary_columns"))).split()
    return name in table and name not in ordinary


def forced(table: pd.DataFrame) -> pd.Series:
    """Whether the person had no say in seeing advice, on each trial."""
    return table["forced"] == 1 if has(table, "forced") else pd.Series(False, index=table.index)


def order_is_known(table: pd.DataFrame) -> bool:
    """If it is not, `trial` only tells rows apart, and nothing may depend on earlier trials."""
    return 0 not in _marked(table, "order_known")


def has_estimates(table: pd.DataFrame) -> bool:
    """Whether answers are quantities, which are near or far, and not right or wrong."""
    return "estimates" in _marked(table, "answer_kind")
