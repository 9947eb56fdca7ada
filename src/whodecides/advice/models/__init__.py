"""The registry of models: by response, then by name."""

from collections.abc import Mapping

from whodecides._support.errors import InputError
from whodecides.advice.models.asking import AskingModel, Model
from whodecides.advice.models.bandits import BANDITS, Difficulty, Prior, Softmax, Sticky
from whodecides.advice.models.following import AdviceUse, Bayes, Consensus, StayWithAdvice, Trust
from whodecides.advice.models.rivals import Confidence, Constant, Delta, Ibl, Stay

_BUILT_IN: dict[str, tuple[Model, ...]] = {
    "asking": (Softmax, Difficulty, Constant, Confidence, Stay, Delta, Ibl, Prior, Sticky),
    "switching": (Constant, Confidence, StayWithAdvice, AdviceUse, Trust, Consensus, Bayes),
    "agreement": (Constant, Confidence, StayWithAdvice, Trust),
    "weight": (Constant, Confidence),
    "accuracy": (Constant,),
}


def predicting(model: Model, response: str) -> Model:
    """The same account, applied to another response."""
    if model.response == response:
        return model
    attributes = {"response": response, "__module__": model.__module__, "__doc__": model.__doc__}
    return type(model.__name__, (model,), attributes)


REGISTRY = {
    response: {model.name: predicting(model, response) for model in models}
    for response, models in _BUILT_IN.items()
}
FITTED_MODELS = REGISTRY["asking"]
"""All but `basic`, under which a single unexpected choice has no likelihood."""
MODELS = BANDITS | FITTED_MODELS
"""The built-in models of asking, by name."""


def models_of(response: str) -> dict[str, Model]:
    if response not in REGISTRY:
        raise InputError(f"predict: there is no `{response}`. Choose from {', '.join(REGISTRY)}.")
    return REGISTRY[response]


def find_model(model: str | Model, among: Mapping[str, Model] = MODELS) -> Model:
    if isinstance(model, type) and issubclass(model, AskingModel):
        return model
    if not isinstance(model, str):
        raise InputError(f"A model is a name or a subclass of AskingModel, not {model!r}.")
    if model not in among:
        other = [response for response, models in REGISTRY.items() if model in models]
        hint = f" It is a model of {other[0]}: set `predict` to that." if other else ""
        raise InputError(f"there is no model `{model}` here. Choose from {', '.join(among)}.{hint}")
    return among[model]
