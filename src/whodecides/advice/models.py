"""The asking models by name, and simulating any of them."""

from typing import Any

import pandas as pd

from whodecides.advice.adviser import Adviser, advise
from whodecides.advice.asking import AskingModel
from whodecides.advice.bandits import BANDITS, Difficulty, Softmax
from whodecides.advice.replay import replayed_groups
from whodecides.advice.rivals import Confidence, Constant, Delta, Ibl, Stay
from whodecides.advice.simulation import simulate_groups, simulated_groups
from whodecides.advice.values import resolve
from whodecides.errors import InputError
from whodecides.settings.advice import AdviceSettings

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


def simulate(
    model: str | Model,
    *,
    seed: int = 1,
    settings: AdviceSettings | None = None,
    replay: pd.DataFrame | None = None,
    advised_by: Adviser = advise,
    **changes: Any,
) -> pd.DataFrame:
    """A trial table of simulated people, such as `simulate("softmax", participants=40, cost=0.2)`.

    `changes` are settings of the advice study or parameters of the model. A trait of people, such
    as `cost` or `perceptual_noise`, may be an array with one value for each participant. `replay`
    is a trial table whose participants, coherences and outcomes take the place of simulated ones.
    `advised_by` is an AI in place of the paper's coin, such as `motion_energy_adviser(2)`.
    """
    chosen = find_model(model)
    if replay is not None:
        changes["participants"] = max(replay["participant"].nunique(), 1)
    settings, values = resolve(chosen, settings or AdviceSettings(), changes)
    if replay is None:
        groups = simulated_groups(settings, seed, adviser=advised_by)
    else:
        groups = replayed_groups(replay, settings, seed, advised_by)
    return simulate_groups(chosen, groups, values, seed)
