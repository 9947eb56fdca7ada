"""Simulating any model, in one call."""

from typing import Any

import pandas as pd

from whodecides.advice.models import Model, find_model
from whodecides.advice.models.values import resolve
from whodecides.advice.replay import replayed_groups
from whodecides.advice.simulation import simulate_groups, simulated_groups
from whodecides.advice.task.adviser import Adviser, advise
from whodecides.settings.advice import AdviceSettings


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
