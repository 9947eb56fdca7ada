"""Simulated people who differ: by default like those of our fits to real studies.

benchmarks/real_people.py makes the table. It has the posterior mean and SD of each parameter's
typical value, on its scale, and of the logarithm of its SD between people.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides.advice.models import REGISTRY, AdviceModel
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulation import simulate_groups, simulated_groups
from whodecides.inference.design.linear import PERSON, GroupEffect
from whodecides.planning.settings import PeopleSettings

FIRST_BUILT_IN = (
    "softmax",
    "difficulty",
    "constant",
    "confidence",
    "stay",
    "delta",
    "ibl",
    "advice_use",
)
"""A posterior of format 1 does not say whether its model was built in. These were."""
TABLE = Path(__file__).with_name("real_people.csv")
_SLOPES, _ITEMS, _ITEM_SLOPES = 0.5, 0.55, 0.3
"""SDs as shares of that between people's intercepts, as in Schulz et al. (2020) for people's slopes
and in Lu and Yin (2021) for items."""


@dataclass(frozen=True)
class Cohort:
    """Parameters that are independent, and normal on their own scales."""

    model: AdviceModel
    typical: dict[str, float]
    """In natural units, shared parameters included."""
    sd: dict[str, float]
    """On its scale, for each parameter that is a person's own."""

    def scaled(self, name: str) -> float:
        return float(self.model.fitted_parameters()[name].to_scale(self.typical[name]))

    def people(self, standard: Floats, shift: Mapping[str, float] | None = None) -> dict[str, Any]:
        """Each parameter, for people who lie so many SDs from typical: [person, parameter]."""
        values: dict[str, Any] = dict(self.typical)
        for (name, sd), column in zip(self.sd.items(), standard.T, strict=True):
            scaled = self.scaled(name) + sd * column + (shift or {}).get(name, 0)
            values[name] = self.model.fitted_parameters()[name].to_natural(scaled)
        return values

    def standard_draws(self, rng: np.random.Generator, people: int) -> Floats:
        return rng.standard_normal((people, len(self.sd)))


def checked_cohort(model: AdviceModel, values: Mapping[str, Any], sd: dict[str, float]) -> Cohort:
    parameters = model.fitted_parameters()
    for name, parameter in parameters.items():
        with np.errstate(all="ignore"):
            scaled = parameter.to_scale(values[name])
        if np.isnan(scaled) or (np.isinf(scaled) and (name != "lapse" or name in sd)):
            allowed = "above 0" if parameter.scale == "log" else "between 0 and 1"
            raise InputError(f"people.typical: `{name}` should be {allowed}, not {values[name]}.")
    return Cohort(model, {name: values[name] for name in parameters}, sd)


def refuse_unknown_parameters(people: PeopleSettings, models: list[AdviceModel]) -> None:
    known = dict.fromkeys(name for model in models for name in model.fitted_parameters())
    if unknown := [name for name in people.typical if name not in known]:
        raise InputError(f"people.typical: no parameter `{unknown[0]}`. Known: {', '.join(known)}.")


def fitted_cohort(
    model: AdviceModel, draw: xr.Dataset, people: PeopleSettings, file: str
) -> Cohort:
    """From one draw of a fit. Its SDs include that between a person's conditions.

    `people.typical` overrules it. A parameter that it fixed or left out stays at that value.
    """
    held, parameters = (
        json.loads(draw.attrs["made_with"]).get("held", {}),
        model.fitted_parameters(),
    )
    if any(f"{name}_typical" not in draw and name not in held for name in parameters):
        raise InputError(f"{file} lacks some of the model's parameters. Fit again.")
    personal = [name for name, each in parameters.items() if each.spread and name not in held]
    if any(f"{name}_sd_between" not in draw for name in personal):
        raise InputError(f"{file} has one person, so it cannot say how people differ.")
    sd = {
        n: float(np.hypot(draw[f"{n}_sd_between"], draw.get(f"{n}_sd_within", 0))) for n in personal
    }
    typical = {n: held[n] if n in held else float(draw[f"{n}_typical"]) for n in parameters}
    return checked_cohort(model, typical | people.typical, sd)


def sessions_of(
    model: AdviceModel,
    people: dict[str, Any],
    advice: AdviceSettings,
    seed: int,
    columns: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The trial table of `advice.participants` people with these parameters."""
    values = model.default_values(advice) | people | {"ability_method": "quadrature"}
    return simulate_groups(model, simulated_groups(advice, seed), values, seed, columns=columns)


@cache
def _fits_of(response: str, model: str) -> dict[str, pd.DataFrame]:
    rows = pd.read_csv(TABLE)
    rows = rows[(rows["response"] == response) & (rows["model"] == model)]
    return {str(study): own.set_index("parameter") for study, own in rows.groupby("study")}


def real_studies(model: AdviceModel) -> dict[str, pd.DataFrame]:
    """The fits of this model by study, each by parameter. A user's own model has none."""
    built_in = REGISTRY[model.response].get(model.name) is model
    return _fits_of(model.response, model.name) if built_in else {}


def usual_cohort(
    model: AdviceModel, advice: AdviceSettings, people: PeopleSettings, rng: np.random.Generator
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
