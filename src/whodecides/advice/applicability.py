"""Which models a trial table allows, and why not the others."""

from collections.abc import Mapping

import pandas as pd
from pandas.api.types import is_numeric_dtype

from whodecides.advice.models import BESIDE_ASKING, FITTED_MODELS, REGISTRY
from whodecides.advice.models.asking import AdviceModel
from whodecides.trials import as_trials
from whodecides.trials.design import forced, has, order_is_known
from whodecides.trials.responses import agreed

_MOST_UNEVEN_GAPS = 0.2


def shown(table: pd.DataFrame) -> pd.Series:
    """Whether each trial's outcome was shown."""
    return table["feedback"] == 1


def _gives_choice_away(table: pd.DataFrame, name: str) -> bool:
    """A rating that is missing just where someone asked would predict asking perfectly."""
    free = table[~forced(table)]
    present = free[name].notna().groupby(free["asked"]).mean()
    return bool(present.max() - present.min() > _MOST_UNEVEN_GAPS)


def sureness_source(table: pd.DataFrame, before_asking: bool = True) -> str | None:
    """The column that says best how sure people were, if any does."""
    for name in ("confidence", "coherence", "difficulty"):
        column = table.get(name)
        if column is None or not (column.dtype == "category" or is_numeric_dtype(column)):
            continue
        varies = (column.abs() if name == "coherence" else column).nunique() > 1
        if varies and not (before_asking and _gives_choice_away(table, name)):
            return name
    return None


def _lacks(table: pd.DataFrame, need: str, response: str) -> str | None:
    asked, seen = table["asked"] == 1, shown(table)
    if need in ("outcomes", "advice outcomes"):
        if not seen.any():
            return "it learns from feedback, and no outcome was shown"
        if asked.any() and table["advice_correct"][asked & seen].isna().all():
            return "it learns from whether the advice was right, and no trial shows that"
    if need == "outcomes" and not asked.all() and table["own_correct"][seen].isna().all():
        return "it learns from whether one's own answer was right, and no trial shows that"
    if need == "sureness" and not sureness_source(table, response == "asking"):
        return (
            "it needs `confidence`, `coherence` or `difficulty`, varying and recorded whether "
            "people asked or not"
        )
    if need == "agreement" and agreed(table)[asked].nunique() < 2:
        return "it learns from whether the advice agreed with the first answer, which never varies"
    if need == "both confidences" and not all(
        name in table and has(table, name) and table[name].nunique() > 1
        for name in ("confidence", "advice_confidence")
    ):
        return "it needs `confidence` and `advice_confidence`, both varying"
    return None


def why_not(table: pd.DataFrame, model: AdviceModel, *, named: bool = False) -> str | None:
    """Why the model cannot be fitted to a checked trial table, if it cannot.

    Where nobody asked, the data still bound a cost, so a model that was `named` is allowed.
    """
    free = table.loc[~forced(table), "asked"]
    bounded = len(free) > 0 and (not free.any() or table["participant"].nunique() == 1)
    if not (named and model.response == "asking" and bounded) and (
        reason := model.predicted().why_not(table)
    ):
        return reason
    if model.learns() and not order_is_known(table):
        return "it learns from trial to trial, and the order of the trials is unknown"
    return next(filter(None, (_lacks(table, need, model.response) for need in model.needs)), None)


def applicable_models(
    table: pd.DataFrame, models: Mapping[str, AdviceModel] = FITTED_MODELS
) -> dict[str, str | None]:
    """Say which models a table allows.

    Args:
        table: A trial table.
        models: The models to judge, by name. By default, those of asking.

    Returns:
        For each of them, and for `advice_use`: None if it can be fitted, or else why not.
    """
    table = as_trials(table)
    return {name: why_not(table, m) for name, m in {**models, **BESIDE_ASKING}.items()}


def models_of_following(table: pd.DataFrame) -> dict[str, list[str]]:
    """The models that can be fitted, for each response but asking that has any."""
    found = {
        response: [name for name, model in models.items() if not why_not(table, model)]
        for response, models in REGISTRY.items()
    }
    return {response: names for response, names in found.items() if names and response != "asking"}
