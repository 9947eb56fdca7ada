"""How simulated people fare with each adviser."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats
from whodecides.papers.advice.summaries import by_person
from whodecides.trials.rates import clustered_interval, mean_interval


def _share(events: Floats) -> tuple[float, float, float]:
    """`events` is [person, occasion]."""
    occasions = np.full(len(events), events.shape[1])
    return float(events.mean()), *clustered_interval(events.sum(axis=1), occasions)


def _mean(values: Floats) -> tuple[float, float, float]:
    return float(values.mean()), *mean_interval(values, np.ones(len(values)))


def _measures(table: pd.DataFrame, cost: float) -> dict[str, tuple[float, float, float]]:
    names = ("asked", "own_correct", "advice_correct", "final_correct")
    asked, own, ai, team = (by_person(table, name) for name in names)
    return {
        "own_accuracy": _share(own),
        "ai_accuracy": _share(ai),
        "team_accuracy": _share(team),
        "ask_rate": _share(asked),
        "gives_up": _share(1 - asked[:, asked.shape[1] // 2 :].max(axis=1, keepdims=True)),
        "gain": _mean((team - own - cost * asked).sum(axis=1)),
        "gain_if_always_asked": _mean((ai - own - cost).sum(axis=1)),
    }


def compare_advisers(tables: Iterable[tuple[str, pd.DataFrame]], cost: float) -> pd.DataFrame:
    """Each measure under each adviser, with a 95 % interval over participants."""
    rows = [
        (adviser, measure, *estimate)
        for adviser, table in tables
        for measure, estimate in _measures(table, cost).items()
    ]
    return pd.DataFrame(rows, columns=["adviser", "measure", "value", "low", "high"])
