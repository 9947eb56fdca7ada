"""Simulated people who differ, for studies whose truth is known."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from whodecides.advice.arrays import Floats
from whodecides.advice.models import Model
from whodecides.advice.models.values import default_values
from whodecides.advice.simulation import simulate_groups, simulated_groups
from whodecides.errors import InputError
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.planning import PeopleSettings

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


@dataclass(frozen=True)
class Cohort:
    """Parameters that are independent, and normal on their own scales."""

    model: Model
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


def checked_cohort(model: Model, values: Mapping[str, Any], sd: dict[str, float]) -> Cohort:
    parameters = model.fitted_parameters()
    for name, parameter in parameters.items():
        with np.errstate(all="ignore"):
            scaled = parameter.to_scale(values[name])
        if np.isnan(scaled) or (np.isinf(scaled) and (name != "lapse" or name in sd)):
            allowed = "above 0" if parameter.scale == "log" else "between 0 and 1"
            raise InputError(f"people.typical: `{name}` should be {allowed}, not {values[name]}.")
    return Cohort(model, {name: values[name] for name in parameters}, sd)


def refuse_unknown_parameters(people: PeopleSettings, models: list[Model]) -> None:
    known = dict.fromkeys(name for model in models for name in model.fitted_parameters())
    if unknown := [name for name in people.typical if name not in known]:
        raise InputError(f"people.typical: no parameter `{unknown[0]}`. Known: {', '.join(known)}.")


def fitted_cohort(model: Model, draw: xr.Dataset, people: PeopleSettings, file: str) -> Cohort:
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
    model: Model,
    people: dict[str, Any],
    advice: AdviceSettings,
    seed: int,
    columns: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The trial table of `advice.participants` people with these parameters."""
    values = default_values(model, advice) | people | {"ability_method": "quadrature"}
    return simulate_groups(model, simulated_groups(advice, seed), values, seed, columns=columns)
