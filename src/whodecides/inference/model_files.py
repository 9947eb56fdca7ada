"""Models by name, or from a Python file of the user's."""

import runpy
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from whodecides.advice.models import FITTED_MODELS, Model, find_model
from whodecides.advice.models.asking import AskingModel
from whodecides.advice.models.parameters import Parameter
from whodecides.advice.models.use import AdviceUse
from whodecides.advice.simulating import simulate
from whodecides.errors import InputError
from whodecides.settings.fitting import is_model_file, model_name

_MODULE = "whodecides_own_model"


@contextmanager
def blaming(entry: str) -> Iterator[None]:
    """Turn a failure inside a user's model file into a short error with its line."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == entry]
        if isinstance(error, SyntaxError):
            lines = [error.lineno]
        if not lines:
            raise
        raise InputError(f"{entry}, line {lines[-1]}: {type(error).__name__}: {error}") from None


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
    if any(p.uncertainty <= 0 or p.spread < 0 or not _in_range(p) for p in parameters.values()):
        return "needs each `typical` inside its scale's range, and positive prior SDs"
    if sum(p.shapes_beliefs for p in parameters.values()) > 1:
        return "may have one parameter with `shapes_beliefs` at most"
    if not set(model.needs) <= {"outcomes", "sureness"}:
        return "may list only 'outcomes' and 'sureness' in `needs`, which is a tuple"
    if model.weights is AskingModel.weights:
        return "needs a static method `weights(values)`"
    if model.respond is not AskingModel.respond or model.probability is not AskingModel.probability:
        return "must leave `respond` and `probability` as they are: a fit would not use them"
    return None


def _from_file(entry: str) -> Model:
    if not Path(entry).is_file():
        raise InputError(f"{entry} does not exist. Check the path of your model.")
    with blaming(entry):
        defined = runpy.run_path(entry, run_name=_MODULE).values()
    classes = {c for c in defined if isinstance(c, type) and c.__module__ == _MODULE}
    models = [c for c in classes if issubclass(c, AskingModel)]
    if len(models) != 1:
        raise InputError(f"{entry} must define one subclass of AskingModel, not {len(models)}.")
    models[0].name = model_name(entry)
    return models[0]


def _try_out(model: Model, entry: str) -> None:
    try:
        with blaming(entry):
            simulate(model, participants=3, trials=5)
    except InputError:
        raise
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{entry}: `weights` must give an intercept and then one weight for each of `cues`, "
            f"and each cue must be an array by person ({error})."
        ) from None


def load_model(entry: str | Model) -> Model:
    """A built-in model by its name, a user's by its .py file, or a class as it is."""
    if isinstance(entry, str) and not is_model_file(entry):
        return find_model(entry, FITTED_MODELS | {AdviceUse.name: AdviceUse})
    model = _from_file(entry) if isinstance(entry, str) else entry
    if flaw := _flaw(model):
        raise InputError(f"{entry if isinstance(entry, str) else model.name}: the model {flaw}.")
    if isinstance(entry, str):
        _try_out(model, entry)
    return model
