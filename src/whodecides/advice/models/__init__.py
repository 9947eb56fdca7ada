"""The models by name."""

from typing import Any

from whodecides.advice.models.asking import AskingModel
from whodecides.advice.models.bandits import BANDITS, Difficulty, Softmax
from whodecides.advice.models.rivals import Confidence, Constant, Delta, Ibl, Stay
from whodecides.errors import InputError

Model = type[AskingModel]
FITTED_MODELS: dict[str, Model] = {
    model.name: model for model in (Softmax, Difficulty, Constant, Confidence, Stay, Delta, Ibl)
}
"""All but `basic`, under which a single unexpected choice has no likelihood."""
MODELS = BANDITS | FITTED_MODELS


def find_model(model: str | Model, among: dict[str, Model] = MODELS) -> Model:
    if not isinstance(model, str):
        return model
    if model not in among:
        raise InputError(f"There is no model `{model}` here. Choose from {', '.join(among)}.")
    return among[model]


def __getattr__(name: str) -> Any:
    """`simulate` was first offered from here."""
    if name != "simulate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return __import__("whodecides.advice", fromlist=[name]).simulate
