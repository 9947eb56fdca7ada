"""The people whom recovery and power assume by default: those of our fits to real studies.

benchmarks/real_people.py makes the table. It has the posterior mean and SD of each parameter's
typical value, on its scale, and of the logarithm of its SD between people.
"""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides.advice.models import REGISTRY, Model
from whodecides.inference.design.linear import PERSON, GroupEffect
from whodecides.planning.cohorts import Cohort, checked_cohort
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.planning import PeopleSettings

TABLE = Path(__file__).with_name("real_people.csv")
_SLOPES, _ITEMS, _ITEM_SLOPES = 0.5, 0.55, 0.3
"""SDs as shares of that between people's intercepts, as in Schulz et al. (2020) for people's slopes
and in Lu and Yin (2021) for items."""


@cache
def _fits_of(response: str, model: str) -> dict[str, pd.DataFrame]:
    rows = pd.read_csv(TABLE)
    rows = rows[(rows["response"] == response) & (rows["model"] == model)]
    return {str(study): own.set_index("parameter") for study, own in rows.groupby("study")}


def real_studies(model: Model) -> dict[str, pd.DataFrame]:
    """The fits of this model by study, each by parameter. A user's own model has none."""
    built_in = REGISTRY[model.response].get(model.name) is model
    return _fits_of(model.response, model.name) if built_in else {}


def usual_cohort(
    model: Model, advice: AdviceSettings, people: PeopleSettings, rng: np.random.Generator
) -> Cohort:
    """One real study's population, drawn with its doubt, or else what the model's priors expect.

    Whatever the user has set, in `people` or in `advice`, overrules that.
    """
    parameters, studies = model.fitted_parameters(), list(real_studies(model).values())
    typical = {name: each.typical for name, each in parameters.items()}
    sd = {name: each.spread for name, each in parameters.items() if each.spread}
    if studies:
        fit = studies[rng.integers(len(studies))]
        typical |= {"lapse": 0.0} if "lapse" in typical else {}
        for name, row in fit.to_dict("index").items():
            scaled = rng.normal(row["typical"], row["typical_se"])
            typical[str(name)] = float(parameters[str(name)].to_natural(scaled))
            if name in sd:
                sd[str(name)] = float(rng.lognormal(row["log_sd"], row["log_sd_se"]))
    usual = AdviceSettings().model_dump()
    typical |= {n: v for n, v in advice.model_dump().items() if n in typical and v != usual[n]}
    if people.spread is not None:
        sd |= {name: people.spread * parameters[name].spread for name in sd if name != "cost"}
    if people.cost_sd is not None and "cost" in sd:
        sd["cost"] = people.cost_sd
    return checked_cohort(model, typical | people.typical, sd)


def usual_sd(group: GroupEffect, between_people: float) -> float:
    """Of a slope or of items, in the predictor's units."""
    by_person, is_slope = group.group.split(":")[0] == PERSON, bool(group.block.predictors)
    if is_slope or ":" in group.group:
        share = (_SLOPES if by_person else _ITEM_SLOPES) / (1 if is_slope else np.sqrt(2))
    else:
        share = 1 if by_person else _ITEMS
    return float(share * between_people * group.unit)
