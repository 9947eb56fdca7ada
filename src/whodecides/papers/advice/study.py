"""The paper's simulations: its three models, and `basic` once more at no cost."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from whodecides._support.files import PathLike, unguard_formulas
from whodecides._support.progress import Advance, unwatched
from whodecides.advice.models.bandits import BANDITS
from whodecides.advice.settings import SIMULATION_KEYS, AdviceSettings
from whodecides.advice.simulation import Group, simulate_groups, simulated_groups
from whodecides.advice.task.observer import CONFIDENCE_LEVELS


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
    return simulate_groups(model, groups, model.default_values(settings), seed, advance)


def study_tables(settings: AdviceSettings, seed: int) -> dict[str, pd.DataFrame]:
    """All that the claims need, from one set of simulated sessions."""
    groups = list(simulated_groups(settings, seed))
    return {name: study_table(name, groups, settings, seed) for name in SIMULATION_KEYS}


def read_simulated(paths: Iterable[PathLike]) -> dict[str, pd.DataFrame]:
    """By model, with only the columns that figures and claims use, since tables can be large."""
    numbers = ("trial", "asked", "own_correct", "advice_correct", "final_correct", "feedback")
    kinds = dict.fromkeys(numbers, "int32") | {
        "participant": "category",
        "confidence": pd.CategoricalDtype(CONFIDENCE_LEVELS, ordered=True),
    }
    return {
        Path(path).stem: unguard_formulas(
            pd.read_csv(path, usecols=list(kinds), dtype=kinds, na_filter=False)
        )
        for path in paths
    }
