"""What a table tells of how sure people were, and of the percept that no experimenter sees."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.special import ndtr

from whodecides._support.arrays import Floats, Values
from whodecides.trials.scales import unit_scale

_GRID_POINTS = 2001
_EASE_STEPS = 100


def _shares_below(column: pd.Series) -> tuple[Floats, Floats]:
    """The share of trials below each trial's value, and up to it. An empty cell spans them all."""
    count = column.count()
    below = (column.rank(method="min") - 1) / count
    up_to = column.rank(method="max") / count
    return below.fillna(0).to_numpy(), up_to.fillna(1).to_numpy()


def _rising_with_sureness(table: pd.DataFrame, source: str) -> pd.Series:
    column = table[source]
    if source.endswith("confidence"):
        return unit_scale(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        numeric = pd.api.types.is_numeric_dtype(column.cat.categories)
        column = column.astype(float) if numeric else column.cat.codes.where(column.notna())
    return column.abs() if source == "coherence" else -column


def sureness_of(table: pd.DataFrame, source: str | None) -> Floats:
    """From −1 to +1: confidence by its scale, an item's ease by its rank, and 0 where unknown."""
    if source is None:
        return np.zeros(len(table))
    column = _rising_with_sureness(table, source)
    if source.endswith("confidence"):
        return (2 * column - 1).fillna(0).to_numpy(dtype=float)
    return np.add(*_shares_below(column)) - 1


@cache
def _percept_sizes(noise: float, top: float) -> tuple[Floats, Floats]:
    """A grid of sizes, and at each step of ease the share of percepts below each."""
    sizes = np.linspace(0, top + 6 * noise, _GRID_POINTS)
    coherences = top * (np.arange(_EASE_STEPS)[:, None] + 0.5) / _EASE_STEPS
    return sizes, ndtr((sizes - coherences) / noise) - ndtr((-sizes - coherences) / noise)


def percepts_of(table: pd.DataFrame, source: str | None, nodes: int, values: Values) -> Floats:
    """[node, trial]: equally likely sizes of the paper's observer's percept.

    A confidence level that holds the trials from 20 % to 50 % stands for that stretch of the
    observer's percepts. Without confidence, an item's rank in ease stands for its coherence.
    """
    sizes, below = _percept_sizes(values["perceptual_noise"], values["max_coherence"])
    levels = (np.arange(nodes) + 0.5) / nodes
    low, high = np.zeros(len(table)), np.ones(len(table))
    if source is not None:
        low, high = _shares_below(_rising_with_sureness(table, source))
    percepts = np.interp(low + levels[:, None] * (high - low), below.mean(axis=0), sizes)
    if source in (None, "confidence"):
        return percepts
    by_ease = np.array([np.interp(levels, shares, sizes) for shares in below]).T
    steps = ((low + high) / 2 * _EASE_STEPS).astype(int)
    return np.where(table[source].notna(), by_ease[:, steps], percepts)
