"""Simulated people who differ, for studies whose truth is known."""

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
from whodecides.settings.fitting import PeopleSettings


@dataclass(frozen=True)
class Cohort:
    """Parameters that are independent, and normal on their own scales."""

    model: Model
    typical: dict[str, float]
    """In natural units, shared parameters included."""
    sd: dict[str, float]
    """On its scale, for each parameter that is a person's own."""

    def people(self, standard: Floats) -> dict[str, Any]:
        """Each parameter, for people who lie so many SDs from typical: [person, parameter]."""
        values: dict[str, Any] = dict(self.typical)
        for (name, sd), column in zip(self.sd.items(), standard.T, strict=True):
            parameter = self.model.fitted_parameters()[name]
            values[name] = parameter.to_natural(parameter.to_scale(values[name]) + sd * column)
        return values

    def standard_draws(self, rng: np.random.Generator, people: int) -> Floats:
        return rng.standard_normal((people, len(self.sd)))


def configured_cohort(model: Model, advice: AdviceSettings, people: PeopleSettings) -> Cohort:
    parameters, values = model.fitted_parameters(), default_values(model, advice) | people.typical
    sd = {
        name: people.cost_sd if name == "cost" else people.spread * parameter.spread
        for name, parameter in parameters.items()
        if parameter.spread
    }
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


def fitted_cohort(model: Model, posterior: xr.Dataset, rng: np.random.Generator) -> Cohort:
    """One draw of a fit's population. Its SDs include that between a person's conditions."""
    draw = posterior.isel({axis: rng.integers(posterior.sizes[axis]) for axis in ("chain", "draw")})
    parameters = model.fitted_parameters()
    sd = {
        name: float(np.hypot(draw[f"{name}_sd_between"], draw.get(f"{name}_sd_within", 0)))
        for name, parameter in parameters.items()
        if parameter.spread
    }
    return Cohort(model, {name: float(draw[f"{name}_typical"]) for name in parameters}, sd)


def sessions_of(
    model: Model, people: dict[str, Any], advice: AdviceSettings, seed: int
) -> pd.DataFrame:
    """The trial table of `advice.participants` people with these parameters."""
    values = default_values(model, advice) | people | {"ability_method": "quadrature"}
    return simulate_groups(model, simulated_groups(advice, seed), values, seed)
