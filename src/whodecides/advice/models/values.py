"""From settings and keyword arguments to the checked values that a model plays with."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whodecides._support.arrays import Values
from whodecides._support.errors import InputError
from whodecides.advice.models.asking import AskingModel
from whodecides.advice.settings import AdviceSettings

_BOUNDS = {"linear": (-np.inf, np.inf), "log": (0, np.inf), "logit": (0, 1)}


def values_of(values: Values, people: Any) -> dict[str, Any]:
    """The values of some of the people, by a slice or an array of indices."""
    return {k: v[people] if isinstance(v, np.ndarray) else v for k, v in values.items()}


def _numbers(name: str, given: Any, shapes: list[tuple[int, ...]]) -> Any:
    try:
        numbers = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: should be a number, or one for each person.") from None
    if numbers.shape not in shapes:
        by_trial = f", or {shapes[-1]} by participant and trial" * (len(shapes) > 2)
        raise InputError(
            f"{name}: has {numbers.size} values for {shapes[1][0]} participants. "
            f"Give one, or one for each{by_trial}."
        )
    if not np.isfinite(numbers).all():
        raise InputError(f"{name}: should be finite.")
    return numbers if numbers.ndim else float(numbers)


def resolve(
    model: type[AskingModel], settings: AdviceSettings, changes: Mapping[str, Any]
) -> tuple[AdviceSettings, dict[str, Any]]:
    """Apply `changes`: settings, parameters of the model, or either by person.

    A parameter may also be [person, trial].
    """
    parameters = model.fitted_parameters()
    known = AdviceSettings.model_fields
    traits = {name for name, field in known.items() if field.annotation is float}
    own = {name for name in changes if name in parameters and name not in known}
    varied = {name for name in changes if name in traits and np.ndim(changes[name])}
    settings = settings.changed(**{k: v for k, v in changes.items() if k not in own | varied})
    if "max_coherence" in varied:
        raise InputError("max_coherence: belongs to the task, so give one value for everyone.")
    values = model.default_values(settings)
    shapes = [(), (settings.participants,), (settings.participants, settings.trials)]
    for name in own | varied:
        values[name] = _numbers(name, changes[name], shapes if name in parameters else shapes[:2])
    for name in own:
        low, high = _BOUNDS[parameters[name].scale]
        if np.any(values[name] <= low) or np.any(values[name] > high):
            raise InputError(f"{name}: should be above {low} and at most {high}.")
    # The limits are intervals, so the people at the extremes stand for the rest.
    for name in [name for name in varied if np.ndim(values[name]) == 2]:
        varied.remove(name)
        for extreme in (values[name].min(), values[name].max()):
            settings.changed(**{name: float(extreme)})
    suspects = [values[name] for name in sorted(varied)]
    if varied & {"medium_confidence", "high_confidence"}:
        suspects.append(values["high_confidence"] - values["medium_confidence"])
    for person in {int(pick(row)) for row in suspects for pick in (np.argmin, np.argmax)}:
        settings.changed(**{name: float(values[name][person]) for name in varied})
    return settings, values
