"""Cues that cannot be recorded as expressions are tabulated over the parameters that shape them."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from whodecides._support.arrays import Floats, Values
from whodecides._support.errors import InputError
from whodecides.inference.history import History, retrace
from whodecides.inference.likelihood.recording import Beliefs, Columns
from whodecides.inference.likelihood.splines import interpolate, spline_table
from whodecides.inference.likelihood.symbols import Symbol, node_of, parameter
from whodecides.inference.model import CognitiveModel, ModelClass, Parameter

KNOTS, _KNOTS_PER_SD = 41, 4
_MOST_PARAMETERS, _MOST_ENTRIES = 2, 4e8
_TRIALS_AT_ONCE = 500_000
HOW_TO_WRITE = (
    "Write `start`, `cues` and `learn` with arithmetic and `np.where` on arrays by person, with no "
    "indexing and no `if` on them"
)


def _cues(model: ModelClass, history: History, values: Values, **points: Floats) -> Floats:
    """[cue, node, row, point], where each parameter named has a value for each point."""
    size, rows = max(map(len, points.values()), default=1), len(history.session)
    parts = []

    def read(learner: CognitiveModel, trial: Any) -> Floats:
        shape = history.nodes, learner.people
        cues = [np.broadcast_to(cue, shape) for cue in learner.cues(trial)]
        return np.reshape(cues, (len(cues), *shape))

    for some in np.array_split(np.arange(size), min(size, -(-size * rows // _TRIALS_AT_ONCE))):
        by_point = {name: np.repeat(each[some], rows) for name, each in points.items()}
        found = retrace(model, history.repeated(len(some)), {**values, **by_point}, read)
        parts.append(found.reshape(*found.shape[:2], len(some), rows))
    return np.concatenate(parts, axis=2).swapaxes(2, 3)


def tabulate(
    model: ModelClass, history: History, values: Values, free: Mapping[str, Parameter]
) -> Beliefs:
    """The knots span five prior SDs on each side of each parameter's centre."""
    values = {**values, **{name: p.typical for name, p in free.items()}}
    shaping = {}
    for name, each in free.items():
        tried = each.to_natural(each.centre + np.array([0, -0.61, 0.53]) * each.uncertainty)
        cues = np.nan_to_num(_cues(model, history, values, **{name: tried}))
        if np.ptp(cues, axis=-1).any():
            shaping[name] = float(np.hypot(each.uncertainty, each.spread)) / _KNOTS_PER_SD
    entries = np.prod(cues.shape[:3]) * KNOTS ** len(shaping)
    if len(shaping) > _MOST_PARAMETERS or entries > _MOST_ENTRIES:
        raise InputError(
            f"The beliefs of `{model.name}` depend on {', '.join(f'`{n}`' for n in shaping)} in a "
            f"way that a fit of this size cannot follow. {HOW_TO_WRITE}, or fix one of them."
        )
    firsts = {name: free[name].centre - step * (KNOTS - 1) / 2 for name, step in shaping.items()}
    grid = np.array(list(product(range(KNOTS), repeat=len(shaping)))).T
    points = {
        name: free[name].to_natural(firsts[name] + shaping[name] * knots)
        for name, knots in zip(shaping, grid, strict=True)
    }
    cues, columns = _cues(model, history, values, **points), Columns()
    positions = [(parameter(name) - firsts[name]) * (1 / step) for name, step in shaping.items()]

    def spline(table: Floats) -> Symbol:
        if not np.ptp(table := np.nan_to_num(table), axis=1).any():
            return Symbol(columns.add(table[:, 0]))
        row = Symbol(columns.add(np.arange(len(table))))
        return interpolate(spline_table(table.reshape(-1, *[KNOTS] * len(shaping))), row, positions)

    by_node = [[node_of(spline(cue)) for cue in node] for node in cues.swapaxes(0, 1)]
    return Beliefs(columns, by_node, tabulated=True)
