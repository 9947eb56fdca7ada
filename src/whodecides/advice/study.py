"""The paper's simulations: its three models, and `basic` once more at no cost."""

from collections.abc import Iterable

import pandas as pd

from whodecides.advice.models.bandits import BANDITS
from whodecides.advice.models.values import default_values
from whodecides.advice.simulation import Group, simulate_groups, simulated_groups
from whodecides.progress import Advance, unwatched
from whodecides.settings.advice import SIMULATION_KEYS, AdviceSettings


def study_table(
    name: str,
    groups: Iterable[Group],
    settings: AdviceSettings,
    seed: int,
    advance: Advance = unwatched,
) -> pd.DataFrame:
    if name == "basic_no_cost":
        name, settings = "basic", settings.changed(cost=0)
    model = BANDITS[name]
    return simulate_groups(model, groups, default_values(model, settings), seed, advance)


def study_tables(settings: AdviceSettings, seed: int) -> dict[str, pd.DataFrame]:
    """All that the claims need, from one set of simulated sessions."""
    groups = list(simulated_groups(settings, seed))
    return {name: study_table(name, groups, settings, seed) for name in SIMULATION_KEYS}
