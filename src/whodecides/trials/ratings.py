"""Ratings on a common scale, which an odd one cannot stretch."""

import pandas as pd

from whodecides.tables.codes import odd_values
from whodecides.tables.spelling import to_numbers, without_labels


def unit_scale(ratings: pd.Series) -> pd.Series:
    """Put ratings on a scale from 0, the lowest given, to 1, the highest.

    Args:
        ratings: A trial table's `confidence`, `advice_confidence` or `final_confidence`.

    Returns:
        Floats. Labels are evenly spaced, and ratings that never vary are 0.5. An empty rating is
        NaN, and so is one that is far off the others' scale, such as −99.
    """
    labels = isinstance(ratings.dtype, pd.CategoricalDtype)
    if labels and not pd.api.types.is_numeric_dtype(ratings.cat.categories):
        ranks = to_numbers(without_labels(ratings.astype(str).fillna("")))
        known = ratings.notna() & ~ranks.isin(odd_values(ranks))
        numbers = ratings.cat.codes.astype(float).where(known)
    else:
        numbers = ratings.astype(float)
        numbers = numbers.mask(numbers.isin(odd_values(numbers)))
    width = numbers.max() - numbers.min()
    return (numbers - numbers.min()) / width if width > 0 else numbers * 0 + 0.5
