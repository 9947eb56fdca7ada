"""What a person did on each trial, as numbers that can be described and modelled.

Each function gives a float for every row of a trial table, and NaN where the trial offers no such
response.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.flaws import odd_values
from whodecides.tables.spelling import comparable, to_numbers, without_labels
from whodecides.trials.design import CORRECTNESS_OF, UNSEEN, forced, has_estimates, without_ai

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


def _nothing(table: pd.DataFrame) -> pd.Series:
    return pd.Series(np.nan, index=table.index)


def numbers(table: pd.DataFrame, name: str) -> pd.Series:
    """A column as floats, which are all NaN if the table lacks it."""
    return table[name].astype(float) if name in table else _nothing(table)


def seen(table: pd.DataFrame, name: str) -> pd.Series:
    """A column about the advice, on the trials where the person saw it."""
    return numbers(table, name).where(table["asked"] == 1)


def _numbered(answers: pd.Series, meanings: dict[str, int]) -> np.ndarray:
    """The same number for answers that say the same, such as Left and left, and NaN for none."""
    codes, values = pd.factorize(answers)
    found = [meanings.setdefault(comparable(str(value)), len(meanings)) for value in values]
    return np.array([*found, np.nan])[codes]


def _options(table: pd.DataFrame) -> int:
    names = [name for name in ("truth", "initial", "final") if name in table]
    kinds = ({comparable(str(x)) for x in table[name].dropna().unique()[:100]} for name in names)
    return max(map(len, kinds), default=0)


def _same_answer(table: pd.DataFrame, one: str, other: str) -> pd.Series:
    if not {one, other} <= set(table):
        return _nothing(table)
    meanings: dict[str, int] = {}
    first, second = (_numbered(table[name], meanings) for name in (one, other))
    return pd.Series(np.where(np.isnan(first + second), np.nan, first == second), index=table.index)


def _agrees_with_advice(table: pd.DataFrame, answer: str) -> pd.Series:
    agrees = _same_answer(table, answer, "advice")
    if _options(table) <= 2:
        apart = (numbers(table, CORRECTNESS_OF[answer]) - numbers(table, "advice_correct")).abs()
        agrees = agrees.fillna(1 - apart)
    return _nothing(table) if has_estimates(table) else agrees.where(table["asked"] == 1)


def asking(table: pd.DataFrame) -> pd.Series:
    """Whether the person asked, on the trials where they had the choice."""
    return table["asked"].astype(float).mask(forced(table))


def switching(table: pd.DataFrame) -> pd.Series:
    """Whether the final answer is the advice, on the trials where it disagreed with the first.

    This goes by the answers where all three are known. Correctness alone misses a disagreement
    between two wrong answers.
    """
    if has_estimates(table):
        return _nothing(table)
    own, final = numbers(table, "own_correct"), numbers(table, "final_correct")
    advice = seen(table, "advice_correct")
    alike, taken = (_same_answer(table, name, "advice") for name in ("initial", "final"))
    by_outcome = taken.fillna((final == advice).astype(float))
    by_outcome = by_outcome.where(((own - advice).abs() == 1) & final.notna())
    known = alike.notna() & taken.notna() & (table["asked"] == 1)
    return by_outcome.mask(known, taken.where(alike == 0))


def agreed(table: pd.DataFrame) -> pd.Series:
    """Whether the advice that was seen is the first answer. It is judged as `agreement` is."""
    return _agrees_with_advice(table, "initial")


def agreement(table: pd.DataFrame) -> pd.Series:
    """Whether the final answer is the advice, on the trials where advice was seen.

    Without the answers, two wrong ones are taken to be the same, unless the table shows that there
    were more than two options. Agreement is not reliance: the person may have thought so anyway.
    """
    return _agrees_with_advice(table, "final")


def weight(table: pd.DataFrame) -> pd.Series:
    """The weight of advice, (final − initial) / (advice − initial), where those two differ.

    It is 0 for keeping one's estimate and 1 for adopting the advice, and is not clipped.
    """
    if not has_estimates(table):
        return _nothing(table)
    initial = numbers(table, "initial")
    distance = seen(table, "advice") - initial
    return (numbers(table, "final") - initial) / distance.where(distance != 0) + 0.0  # no −0


def accuracy(table: pd.DataFrame) -> pd.Series:
    """Whether the final answer was right."""
    return numbers(table, "final_correct")


def scaled_truth(table: pd.DataFrame) -> pd.Series:
    """The truth on the scale of the estimates: 0 or 10, say, where they rate a 0 or a 1."""
    if not has_estimates(table):
        return _nothing(table)
    return numbers(table, "truth") * truth_factor(table)


def error(table: pd.DataFrame) -> pd.Series:
    """How far the final estimate is from the truth. Without advice, the first is the final."""
    if not has_estimates(table):
        return _nothing(table)
    final = numbers(table, "final").fillna(numbers(table, "initial").where(table["asked"] == 0))
    return (final - scaled_truth(table)).abs()


def as_if_advised(table: pd.DataFrame) -> pd.DataFrame:
    """The table in which the trials without an AI, and no others, had the advice that it gave."""
    apart = without_ai(table)
    table = table.assign(**{name: table[x] for name, x in UNSEEN.items() if x in table})
    table = table.assign(asked=apart.astype("int64"))
    if "initial" in table:
        final = table.get("final", table["initial"]).astype(object)
        table["final"] = final.where(final.notna(), table["initial"].astype(object))
    if not has_estimates(table):
        right = _same_answer(table, "advice", "truth")
        table["advice_correct"] = numbers(table, "advice_correct").fillna(right)
    return table


RESPONSES: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "asking": asking,
    "weight": weight,
    "switching": switching,
    "agreement": agreement,
    "accuracy": accuracy,
}
"""In the order in which a table's default is sought."""


def _why_no_asking(table: pd.DataFrame) -> str | None:
    choices = asking(table).dropna()
    if choices.empty:
        return "every trial was forced, so nobody had the choice to ask"
    if choices.all():
        why = "advice came on every trial" if table["asked"].all() else "people always asked"
        return f"{why}, so there is no asking to explain"
    return None if choices.any() else "nobody ever asked"


def why_no_agreement(table: pd.DataFrame) -> str | None:
    """Where correctness is known, and yet does not tell whether two answers are the same."""
    if _options(table) > 2 and not {"advice", "final"} <= set(table):
        return "there are more than two options, so it needs the columns `advice` and `final`"
    return None


def why_absent(name: str, table: pd.DataFrame) -> str | None:
    """Why one of `RESPONSES` cannot be modelled, if it cannot."""
    if name == "asking":
        return _why_no_asking(table)
    if RESPONSES[name](table).notna().any():
        return None
    estimates = has_estimates(table)
    if name == "weight" and not estimates:
        return "the answers are not estimates"
    if name != "weight" and estimates:
        return "the answers are estimates, which are near or far and not right or wrong"
    if name != "accuracy" and not (table["asked"] == 1).any():
        return "no advice was seen"
    if name == "agreement" and (why := why_no_agreement(table)):
        return why
    return {
        "weight": "it needs trials with a first estimate, advice that differs, and a final one",
        "switching": "it needs trials with a first answer, advice that disagrees, and a final one",
        "agreement": "it needs trials with advice and a final answer",
        "accuracy": "it is not known whether any final answer was right",
    }[name]


def allowed_responses(table: pd.DataFrame) -> dict[str, str | None]:
    """Say which responses a trial table holds.

    Args:
        table: A trial table.

    Returns:
        For each name in `RESPONSES`: None if it can be modelled, and otherwise why not.
    """
    return {name: why_absent(name, table) for name in RESPONSES}


def default_response(table: pd.DataFrame) -> str | None:
    """Choose the response that a design measured most directly.

    Args:
        table: A trial table.

    Returns:
        The first allowed of `asking`, `weight`, `switching`, `agreement` and `accuracy`, or None.
    """
    return next((name for name, why in allowed_responses(table).items() if not why), None)
