"""Which models a trial table allows, and why not the others."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from whodecides.advice.models import FITTED_MODELS, Model
from whodecides.advice.models.use import AdviceUse
from whodecides.trials.metrics import METRICS
from whodecides.trials.names import OUTCOMES

_MOST_UNEVEN_GAPS = 0.2


def known(table: pd.DataFrame, name: str) -> pd.Series:
    return table[name].notna() if name in table else pd.Series(False, index=table.index)


def shown(table: pd.DataFrame) -> pd.Series:
    """Whether each trial's outcome was shown."""
    return table["feedback"] == 1 if "feedback" in table else pd.Series(True, index=table.index)


def _gives_choice_away(table: pd.DataFrame, name: str) -> bool:
    """A rating that is missing just where someone asked would predict asking perfectly."""
    present = known(table, name).groupby(table["asked"]).mean()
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


def switches(table: pd.DataFrame) -> pd.Series:
    """1 where advice that disagreed was taken and 0 where it was not. NaN on all other trials."""
    absent = {name: np.nan for name in OUTCOMES if name not in table}
    return METRICS["switching to the AI"].event(table.assign(**absent))


def _lacks_outcomes(table: pd.DataFrame) -> str | None:
    asked, seen = table["asked"] == 1, shown(table)
    if not seen.any():
        return "it learns from feedback, and no outcome was shown"
    if asked.any() and not (asked & seen & known(table, "advice_correct")).any():
        return "it learns from whether the advice was right, and no trial shows that"
    if not asked.all() and not (seen & known(table, "own_correct")).any():
        return "it learns from whether one's own answer was right, and no trial shows that"
    return None


def _lacks_sureness(table: pd.DataFrame) -> str | None:
    if sureness_source(table):
        return None
    return (
        "it needs `confidence`, `coherence` or `difficulty`, varying and recorded whether people "
        "asked or not"
    )


def applicable_models(
    table: pd.DataFrame, models: Mapping[str, Model] = FITTED_MODELS
) -> dict[str, str | None]:
    """For each asking model and `advice_use`: None if the table allows it, else why not."""
    lacks = {"outcomes": _lacks_outcomes(table), "sureness": _lacks_sureness(table)}
    reasons = {
        name: next((lacks[need] for need in model.needs if lacks[need]), None)
        for name, model in models.items()
    }
    if (table["asked"] == 1).all() and table["participant"].nunique() > 1:
        reasons = dict.fromkeys(models, "advice came on every trial, so there is no asking to fit")
    no_switches = "it needs trials with a first answer, advice that disagrees, and a final answer"
    return reasons | {AdviceUse.name: None if switches(table).notna().any() else no_switches}
