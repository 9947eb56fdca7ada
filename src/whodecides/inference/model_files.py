"""Models by name, or from a Python file of the user's."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from whodecides._support.errors import InputError
from whodecides._support.plugins import is_reference, load_class
from whodecides.inference.model import CognitiveModel, ModelClass, Parameter
from whodecides.inference.settings import model_name

_STUDY = "whodecides.advice.models:CATALOGUE"
"""Looked up when a name is asked for, as a plug-in is: the engine imports no study."""
Entry = str | ModelClass


class Catalogue(NamedTuple):
    """A study's models."""

    base: ModelClass
    """What users subclass. A model that keeps its response may be applied to any other."""
    models: Mapping[str, Mapping[str, ModelClass]]
    """By response, and then by name."""
    beside: Mapping[str, Mapping[str, ModelClass]]
    """Likewise: models of something else, which are fitted beside a response's and not compared."""


def _catalogue() -> Catalogue:
    return resolve_name(_STUDY)


def models_of(response: str) -> dict[str, Any]:
    """The built-in models that a fit of this response takes, by name."""
    _, models, beside = _catalogue()
    if response not in models:
        raise InputError(f"predict: there is no `{response}`. Choose from {', '.join(models)}.")
    return {**models[response], **beside.get(response, {})}


def find_model(model: Entry, among: Mapping[str, ModelClass]) -> Any:
    """The class itself, or the one of that name."""
    base, registry, _ = _catalogue()
    if isinstance(model, type) and issubclass(model, base):
        return model
    if not isinstance(model, str):
        raise InputError(f"A model is a name or a subclass of {base.__name__}, not {model!r}.")
    if model not in among:
        other = [response for response, models in registry.items() if model in models]
        hint = f" It is a model of {other[0]}: set `predict` to that." if other else ""
        raise InputError(f"there is no model `{model}` here. Choose from {', '.join(among)}.{hint}")
    return among[model]


def _in_range(parameter: Parameter) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.isfinite(parameter.centre))


def flaw_in_parameters(model: Any) -> str | None:
    """What is wrong with those of a user's model, to follow "the model"."""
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
    return None


def _flaw(model: ModelClass) -> str | None:
    if flaw := flaw_in_parameters(model):
        return flaw
    if model.response not in _catalogue().models:
        return f"needs its `response` to be one of {', '.join(_catalogue().models)}"
    if model.weights is CognitiveModel.weights:
        return "needs a static method `weights(values)`"
    for method in ("respond", "probability", "log_odds", "draw"):
        if getattr(model, method) is not getattr(CognitiveModel, method):
            return f"must leave `{method}` as it is: a fit would not use it"
    return model.flaw()


def load_model(entry: Entry, predict: str | None = None) -> Any:
    """Find a model that can be fitted, and check it.

    Args:
        entry: A built-in model's name, `file.py`, `file.py:Class`, or a subclass of `AskingModel`.
        predict: The response. By default that of the class, or the first with a model of the name.

    Returns:
        The class.
    """
    base, registry, _ = _catalogue()
    if isinstance(entry, str) and not is_reference(entry):
        homes = (response for response, models in registry.items() if entry in models)
        return find_model(entry, models_of(predict or next(homes, base.response)))
    if isinstance(entry, str):
        model = load_class(entry, base)
        model.name = model_name(entry)
    else:
        model = find_model(entry, {})
        if "name" not in vars(model) and not model.__module__.startswith("whodecides."):
            model.name = getattr(model, "name", model.__name__)
    source = entry if isinstance(entry, str) else model.name
    if predict and model.response != predict and model.response in registry:
        if models_of(predict) and model.response != base.response:
            raise InputError(f"{source} is a model of {model.response}, not of {predict}.")
        model = model.predicting(predict)
    if flaw := _flaw(model):
        raise InputError(f"{source}: the model {flaw}.")
    return model


def responses_of(entries: Sequence[Entry]) -> list[str]:
    """Those that all these models can predict. A model of one's own can, unless it names one."""
    base, registry, _ = _catalogue()

    def can(entry: Entry, response: str) -> bool:
        if isinstance(entry, str) and not is_reference(entry):
            return entry in (models_of(response) if len(entries) > 1 else registry[response])
        model = loaded[entry]
        return model.response == response or (model.response == base.response and not model.needs)

    loaded = {entry: load_model(entry) for entry in entries}
    return [response for response in registry if all(can(entry, response) for entry in entries)]
