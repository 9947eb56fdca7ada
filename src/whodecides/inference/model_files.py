"""Models by name, or from a Python file of the user's."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from whodecides._support.errors import InputError
from whodecides._support.plugins import blaming, is_reference, load_class
from whodecides.advice.models import FITTED_MODELS, REGISTRY, find_model, models_of, predicting
from whodecides.advice.models.asking import AskingModel, Model, Need
from whodecides.advice.models.course import Course, run_freely
from whodecides.advice.models.following import AdviceUse
from whodecides.advice.models.parameters import Parameter
from whodecides.advice.models.values import default_values
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.settings import model_name


def _in_range(parameter: Parameter) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.isfinite(parameter.centre))


def _flaw(model: Model) -> str | None:
    parameters = getattr(model, "parameters", None)
    if not isinstance(parameters, dict) or not all(
        str(name).isidentifier() and isinstance(p, Parameter) for name, p in parameters.items()
    ):
        return "needs `parameters`, a dict such as {'bias': Parameter(0)}"
    if not any(p.spread > 0 for p in parameters.values()):
        return "needs a parameter that differs between people, with a `spread` above 0"
    if any(p.scale not in ("linear", "log", "logit") for p in parameters.values()):
        return "needs each `scale` to be 'linear', 'log' or 'logit'"
    if any(p.uncertainty <= 0 or p.spread < 0 or not _in_range(p) for p in parameters.values()):
        return "needs each `typical` inside its scale's range, and positive prior SDs"
    if not set(model.needs) <= set(get_args(Need)):
        return f"may list only {', '.join(map(repr, get_args(Need)))} in `needs`, which is a tuple"
    if model.response not in REGISTRY:
        return f"needs its `response` to be one of {', '.join(REGISTRY)}"
    if model.weights is AskingModel.weights:
        return "needs a static method `weights(values)`"
    for method in ("respond", "probability", "log_odds", "draw"):
        if getattr(model, method) is not getattr(AskingModel, method):
            return f"must leave `{method}` as it is: a fit would not use it"
    return None


class _ReadsColumns(BaseException):
    """Such a model can only be tried on trials that have them."""


def _try_out(model: Model, source: str) -> None:
    def column(name: str) -> None:
        raise _ReadsColumns

    right = (np.arange(15).reshape(5, 3) % 2).astype(float)
    course = Course(0.1 + right[:, None], right, right, 1 - right, agreed=right, column=column)
    try:
        with blaming():
            run_freely(course.mind(model, default_values(model, AdviceSettings())), course, right)
    except _ReadsColumns:
        return
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{source}: `weights` must give an intercept and then one weight for each of `cues`, "
            f"and each cue must be an array by person ({error})."
        ) from None


def load_model(entry: str | Model, predict: str | None = None) -> Model:
    """Find a model that can be fitted, and check it.

    Args:
        entry: A built-in model's name, `file.py`, `file.py:Class`, or a subclass of `AskingModel`.
        predict: The response. By default that of the class, or the first with a model of the name.

    Returns:
        The class.
    """
    if isinstance(entry, str) and not is_reference(entry):
        if entry == AdviceUse.name and predict in (None, "asking"):
            return AdviceUse
        homes = (models for models in REGISTRY.values() if entry in models)
        return find_model(entry, models_of(predict) if predict else next(homes, FITTED_MODELS))
    if isinstance(entry, str):
        model = load_class(entry, AskingModel)
        model.name = model_name(entry)
    else:
        model = find_model(entry)
        if "name" not in vars(model) and not model.__module__.startswith("whodecides."):
            model.name = getattr(model, "name", model.__name__)
    source = entry if isinstance(entry, str) else model.name
    if flaw := _flaw(model):
        raise InputError(f"{source}: the model {flaw}.")
    if predict and model.response != predict:
        if models_of(predict) and model.response != "asking":
            raise InputError(f"{source} is a model of {model.response}, not of {predict}.")
        model = predicting(model, predict)
    _try_out(model, source)
    return model


def responses_of(entries: Sequence[str | Model]) -> list[str]:
    """Those that all these models can predict. A model of one's own can, unless it names one."""

    def can(entry: str | Model, response: str) -> bool:
        if isinstance(entry, str) and not is_reference(entry):
            beside = entry == AdviceUse.name and response == "asking" and len(entries) > 1
            return beside or entry in REGISTRY[response]
        model = loaded[entry]
        return model.response == response or (model.response == "asking" and not model.needs)

    loaded = {entry: load_model(entry) for entry in entries}
    return [response for response in REGISTRY if all(can(entry, response) for entry in entries)]
