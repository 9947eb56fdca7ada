"""Common scales: for ratings, and for estimates and their truth."""

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.flaws import odd_values
from whodecides.tables.spelling import to_numbers, without_labels
from whodecides.trials.names import CORRECTNESS_OF

_TOPS = (1, 10, 100)
_ENDS = ({0, 1}, {1, 2}, {-1, 1}, {0, 10}, {0, 100})
"""The ways to write that something did or did not come about."""
_FEWEST = 5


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


def _top(numbers: pd.Series) -> float:
    return next((top for top in _TOPS if numbers.max() <= top), np.inf)


def _span(numbers: pd.Series) -> str:
    return f"from {numbers.min():g} to {numbers.max():g}"


def _refuse_mixed(columns: dict[str, pd.Series], name: str, other: str) -> None:
    raise InputError(
        f"`{name}` runs {_span(columns[name])} and `{other}` {_span(columns[other])}, so they seem "
        "to be on different scales. Put them on one. In a column map, `percent_above: 0` divides "
        "a column by 100."
    )


def _factor_for_events(truth: pd.Series, answers: dict[str, pd.Series], source: str) -> float:
    telling = {name: _top(each) for name, each in answers.items() if each.nunique() >= _FEWEST}
    if len(set(telling.values())) > 1:
        _refuse_mixed(answers, *(pick(telling, key=telling.__getitem__) for pick in (min, max)))
    given, low, high = pd.concat(answers.values()), truth.min(), truth.max()
    top = _top(given)
    if truth.isin([0, 1]).all():
        # A scale from 1 to 7 or from 1 to 10 does not show where its ends are.
        clear = {1: True, 10: given.min() < 1 and given.max() > 9, 100: given.max() > 50}
        if given.min() >= 0 and clear.get(int(min(top, 1000))):
            return top
        if low == high:
            return 1
    elif low <= given.min() and given.max() <= high and top == _top(truth):
        return 1
    ends = f"{low:g}: {given.min():g}, {high:g}: {given.max():g}"
    raise InputError(
        f"`truth` is {low:g} or {high:g}, and the answers run {_span(given)}, so their errors "
        "cannot be told. Give the truth as the ends of their scale in a column map, as in "
        f"`truth: {{from: {source}, values: {{{ends}}}}}`."
    )


def truth_factor(table: pd.DataFrame, source: str = "truth") -> float:
    """What puts the truth on the answers' scale. Refuses scales that differ in an unknown way."""
    columns = {n: table[n].astype(float).dropna() for n in ("truth", *CORRECTNESS_OF) if n in table}
    if (truth := columns.pop("truth", pd.Series())).empty:
        return 1
    answers = {name: x[~x.isin(odd_values(x))] for name, x in columns.items() if len(x)}
    if answers and (truth.isin([0, 1]).all() or set(truth.unique()) in _ENDS):
        return _factor_for_events(truth, answers, source)
    every = {name: x for name, x in (answers | {"truth": truth}).items() if len(x) >= _FEWEST}
    shares = [name for name, x in every.items() if x.between(0, 1).all() and x.nunique() > 2]
    larger = [name for name, x in every.items() if x.median() > 2 and x.max() <= 100]
    if shares and larger:
        _refuse_mixed(every, shares[0], larger[0])
    return 1
