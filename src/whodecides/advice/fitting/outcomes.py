"""What else `--predict` takes: any column, or one of our metrics of error and reliance."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from whodecides._support.errors import InputError
from whodecides.advice.models.asking import AdviceModel
from whodecides.advice.models.responses import AFTER_ADVICE, RESPONSES
from whodecides.advice.models.rivals import Constant
from whodecides.inference.design.formulas import parse_formula
from whodecides.inference.families import response_of
from whodecides.inference.settings import Question
from whodecides.tables import refuse_flawed
from whodecides.tables.spelling import name_key
from whodecides.trials import responses
from whodecides.trials.design import column_named, has_estimates, listed, quoted
from whodecides.trials.metrics import metrics_for

_FEWEST_REPEATS = 3


class _Derived(NamedTuple):
    values: pd.Series
    meaning: str
    caution: str = ""


def _error(table: pd.DataFrame) -> _Derived:
    if has_estimates(table):
        return _Derived(responses.error(table), "the final estimate's distance from the truth")
    return _Derived(1 - responses.accuracy(table), "whether the final answer was wrong")


def _deviation(table: pd.DataFrame) -> _Derived:
    if has_estimates(table):
        distance = responses.numbers(table, "final") - responses.seen(table, "advice")
        return _Derived(distance.abs(), "the final estimate's distance from the advice")
    return _Derived(1 - responses.agreement(table), "whether the final answer was not the advice")


def _reliance(table: pd.DataFrame, over: bool) -> _Derived:
    metrics, caution = metrics_for(table), RESPONSES["agreement"].caution
    own = metrics["over-reliance" if over else "under-reliance"]
    if (values := own.event(table)).notna().any():
        act = "took" if over else "passed over"
        return _Derived(values, f"whether the person {act} the advice, on {own.denominator}")
    caution = f"No trial shows a right or wrong first answer against the advice. {caution}"
    if over:
        stand_in = metrics.get("siding with wrong advice", metrics["agreement with wrong advice"])
        meaning = f"whether the final answer went with the advice, on {stand_in.denominator}"
        return _Derived(stand_in.event(table), meaning, caution)
    stand_in = metrics["agreement with right advice"]
    meaning = f"whether the final answer was not the advice, on {stand_in.denominator}"
    return _Derived(1 - stand_in.event(table), meaning, caution)


DERIVED: dict[str, Callable[[pd.DataFrame], _Derived]] = {
    "error": _error,
    "over_reliance": lambda table: _reliance(table, over=True),
    "under_reliance": lambda table: _reliance(table, over=False),
    "deviation": _deviation,
}


def _is_steady(values: pd.Series, keys: list[pd.Series]) -> bool:
    return bool(values.groupby(keys, observed=True, dropna=False).nunique().max() == 1)


def _units(table: pd.DataFrame, values: pd.Series, question: Question) -> list[str] | None:
    """The columns by which the outcome has one value, if it is only repeated over trials."""
    named = [each.column for text in question.formulas for each in parse_formula(text).variables]
    columns = dict.fromkeys(column_named(table, n) for n in [*named, *filter(None, [question.by])])
    table, values = table[values.notna()], values.dropna()
    person = table["participant"]
    changing = [name for name in columns if not _is_steady(table[name], [person])]
    if _is_steady(values, [person]):
        if changing:
            raise InputError(
                f"{quoted(values.name)} has one value for each person, so {quoted(changing[0])}, "
                "which changes within people, cannot predict it. Leave it out of the formula."
            )
        return ["participant"]
    keys = [person, *(table[name] for name in changing)]
    repeats = len(values) / values.groupby(keys, observed=True, dropna=False).ngroups
    is_repeated = repeats >= _FEWEST_REPEATS and values.nunique() > 2 and _is_steady(values, keys)
    return ["participant", *changing] if is_repeated else None


def outcome_model(table: pd.DataFrame, question: Question, name: str) -> AdviceModel:
    """The model `constant` for an outcome. A column comes before a metric of the same name."""
    spellings = name_key(name), name_key(f"person_{name}")  # as a table of people may be renamed
    own = [column for key in spellings for column in table if name_key(str(column)) == key][:1]
    family, why, notes, caution = question.family, "you chose that", [], ""
    if own:
        refuse_flawed(table, own[0], False)
        values, consequences = table[own[0]], tuple(own)
    elif name in DERIVED:
        values, meaning, caution = DERIVED[name](table)
        if values.isna().all():
            raise InputError(f"No trial shows `{name}`, which is {meaning}.")
        notes, consequences = [f"`{name}` is {meaning}."], AFTER_ADVICE
        if not family and values.nunique() > 2:
            family, why = "normal", "it is a distance"
    else:
        raise InputError(
            f"predict: there is no {quoted(name)}. Choose from "
            f"{', '.join([*RESPONSES, *DERIVED])}, or a column: {listed(table.columns, 30)}."
        )
    units = _units(table, values.rename(name), question) if own and values.nunique() > 1 else None
    if units:
        values = values.mask(
            table.loc[values.notna(), units].duplicated().reindex(table.index, fill_value=True)
        )
        notes.append(f"There is one value for each {' and '.join(units)}, and it counts once.")
    fields = {"note": " ".join(notes), "caution": caution, "consequences": consequences}
    response, bias = response_of(name, values, family, why, **fields)
    attributes = {
        "response": name,
        "parameters": {"bias": replace(bias, spread=0) if units == ["participant"] else bias},
        "predicted": staticmethod(lambda: response),
        "has_items": not units,
        "__module__": Constant.__module__,
        "__doc__": Constant.__doc__,
    }
    return type(Constant.__name__, (Constant,), attributes)
