"""From settings and keyword arguments to the checked values that a model plays with."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whodecides.advice.arrays import Values
from whodecides.advice.models.asking import AskingModel
from whodecides.errors import InputError
from whodecides.settings.advice import AdviceSettings

_BOUNDS = {"linear": (-np.inf, np.inf), "log": (0, np.inf), "logit": (0, 1)}


def default_values(model: type[AskingModel], settings: AdviceSettings) -> dict[str, Any]:
    """The settings, and the typical value of each parameter that is not among them."""
    return {name: p.typical for name, p in model.parameters.items()} | settings.model_dump()


def values_of(values: Values, people: Any) -> dict[str, Any]:
    """The values of some of the people, by a slice or an array of indices."""
    return {k: v[people] if isinstance(v, np.ndarray) else v for k, v in values.items()}


def _numbers(name: str, given: Any, people: int) -> Any:
    try:
        numbers = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: should be a number, or one for each person.") from None
    if numbers.shape not in ((), (people,)):
        raise InputError(f"{name}: has {numbers.size} values for {people} participants.")
    if not np.isfinite(numbers).all():
        raise InputError(f"{name}: should be finite.")
    return numbers if numbers.ndim else float(numbers)


def resolve(
    model: type[AskingModel], settings: AdviceSettings, changes: Mapping[str, Any]
) -> tuple[AdviceSettings, dict[str, Any]]:
    """Apply `changes`: settings, parameters of the model, or either by person."""
    known = AdviceSettings.model_fields
    traits = {name for name, field in known.items() if field.annotation is float}
    own = {name for name in changes if name in model.parameters and name not in known}
    varied = {name for name in changes if name in traits and np.ndim(changes[name])}
    settings = settings.changed(**{k: v for k, v in changes.items() if k not in own | varied})
    if "max_coherence" in varied:
        raise InputError("max_coherence: belongs to the task, so give one value for everyone.")
    values = default_values(model, settings)
    values |= {name: _numbers(name, changes[name], settings.participants) for name in own | varied}
    for name in own:
        low, high = _BOUNDS[model.parameters[name].scale]
        if np.any(values[name] <= low) or np.any(values[name] > high):
            raise InputError(f"{name}: should be above {low} and at most {high}.")
    # The limits are intervals, so the people at the extremes stand for the rest.
    suspects = [values[name] for name in sorted(varied)]
    if varied & {"medium_confidence", "high_confidence"}:
        suspects.append(values["high_confidence"] - values["medium_confidence"])
    for person in {int(pick(row)) for row in suspects for pick in (np.argmin, np.argmax)}:
        settings.changed(**{name: float(values[name][person]) for name in varied})
    return settings, values
