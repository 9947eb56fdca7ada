"""What a table tells of how sure people were, and of the percept that no experimenter sees."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from whodecides.advice.arrays import Floats, Values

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
    if isinstance(column.dtype, pd.CategoricalDtype):
        numeric = pd.api.types.is_numeric_dtype(column.cat.categories)
        return column.astype(float) if numeric else column.cat.codes.where(column.notna())
    return {"confidence": column, "coherence": column.abs(), "difficulty": -column}[source]


def sureness_of(table: pd.DataFrame, source: str | None) -> Floats:
    """From −1 to +1: confidence by its scale, an item's ease by its rank, and 0 where unknown."""
    if source is None:
        return np.zeros(len(table))
    column = _rising_with_sureness(table, source)
    if source == "confidence":
        scaled = 2 * (column - column.min()) / (column.max() - column.min()) - 1
        return scaled.fillna(0).to_numpy(dtype=float)
    return np.add(*_shares_below(column)) - 1


def percepts_of(table: pd.DataFrame, source: str | None, nodes: int, values: Values) -> Floats:
    """[node, trial]: equally likely sizes of the paper's observer's percept.

    A confidence level that holds the trials from 20 % to 50 % stands for that stretch of the
    observer's percepts. Without confidence, an item's rank in ease stands for its coherence.
    """
    noise, top = values["perceptual_noise"], values["max_coherence"]
    sizes = np.linspace(0, top + 6 * noise, _GRID_POINTS)
    coherences = top * (np.arange(_EASE_STEPS)[:, None] + 0.5) / _EASE_STEPS
    below = ndtr((sizes - coherences) / noise) - ndtr((-sizes - coherences) / noise)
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
