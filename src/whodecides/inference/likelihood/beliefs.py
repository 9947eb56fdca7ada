"""A model's beliefs on the observed trials as expressions: recorded, or else tabulated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain, product
from typing import Any

import numpy as np

from whodecides._support.arrays import Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides.inference.likelihood import graph
from whodecides.inference.likelihood.graph import Node, node
from whodecides.inference.likelihood.symbols import (
    Symbol,
    Untraceable,
    as_symbol,
    interpolate,
    node_of,
    noting,
    parameter,
    spline_table,
)
from whodecides.inference.model import (
    CognitiveModel,
    History,
    ModelClass,
    Parameter,
    by_row,
    retrace,
)

Path = tuple[Any, ...]
_DEEPEST = 5
_FILLER = 0.5
KNOTS, _KNOTS_PER_SD = 41, 4
_MOST_PARAMETERS, MOST_ENTRIES = 2, 4e8
_TRIALS_AT_ONCE = 500_000
HOW_TO_WRITE = (
    "Write `start`, `cues` and `learn` with arithmetic and `np.where` on arrays by person, with no "
    "indexing and no `if` on them"
)


@dataclass
class Columns:
    """The data that expressions refer to, each by row of the table."""

    arrays: list[Floats] = field(default_factory=list)
    gaps: dict[Node, Node] = field(default_factory=dict)
    _known: dict[bytes, Node] = field(default_factory=dict)

    def add(self, values: Any) -> Node:
        values = np.asarray(values, dtype=float)
        if (values == values[0]).all():
            return graph.constant(values[0])
        if (key := values.tobytes()) not in self._known:
            self._known[key] = column = node("data", value=len(self.arrays))
            self.arrays.append(np.where(missing := np.isnan(values), _FILLER, values))
            self.gaps[column] = self.add(missing)
        return self._known[key]


@dataclass(frozen=True)
class Beliefs:
    """State is what depends on parameters and lasts from one trial to the next."""

    columns: Columns
    cues: list[list[Node]]
    """[node of the percept, or option][cue]"""
    start: list[Node] = field(default_factory=list)
    update: list[Node] = field(default_factory=list)
    tabulated: bool = False

    @property
    def shaped_by(self) -> list[str]:
        return graph.inputs_of([*self.start, *self.update, *chain(*self.cues)], "parameter")

    def by_option(self, options: int) -> "Beliefs":
        """From one list of all the options' cues."""
        each = len(self.cues[0]) // options
        cues = [self.cues[0][n * each : (n + 1) * each] for n in range(options)]
        return replace(self, cues=cues) if options > 1 else self

    def fixing(self, scaled: Mapping[str, float]) -> "Beliefs":
        known = {node("parameter", value=name): graph.constant(v) for name, v in scaled.items()}
        start, update, *cues = (
            graph.substitute(nodes, known) for nodes in (self.start, self.update, *self.cues)
        )
        return replace(self, cues=cues, start=start, update=update)


def _parts(holder: Any) -> Any:
    return holder if isinstance(holder, list | dict) else getattr(holder, "__dict__", {})


def _symbolic_paths(holder: Any, path: Path = ()) -> Iterator[Path]:
    parts = _parts(holder)
    for key, part in enumerate(parts) if isinstance(parts, list) else parts.items():
        if as_symbol(part) is not None:
            yield (*path, key)
        elif key != "values" and len(path) < _DEEPEST and not callable(part):
            yield from _symbolic_paths(part, (*path, key))


def _slot(learner: Any, path: Path) -> Any:
    return _parts(reduce(lambda holder, key: _parts(holder)[key], path[:-1], learner))


class _MoreState(Exception):
    """An attribute turned out to depend on parameters, so the recording must begin again."""


def _state(learner: Any, paths: list[Path]) -> list[Node]:
    if new := [path for path in _symbolic_paths(learner) if path not in paths]:
        paths += new
        raise _MoreState
    slots = [(_slot(learner, path), path[-1]) for path in paths]
    return [node_of(s.get(key, 0) if isinstance(s, dict) else s[key]) for s, key in slots]


def _record_batch(
    model: ModelClass, history: History, values: Values, paths: list[Path], rows: Whole
) -> tuple[list[tuple[Node, ...]], list[Floats]]:
    """The start, cues and update, which every trial must share, and their data.

    Each array of data is [node, trial, session].
    """
    met: list[Floats] = []
    data: list[list[Floats]] = []
    cues, updates = set[tuple[Node, ...]](), set[tuple[Node, ...]]()
    sequence = history.sequence(rows)

    def end_trial() -> None:
        updates.add(tuple(_state(learner, paths)))
        data.append(met.copy())
        del met[at_start:]
        if len(cues) > 1 or len(updates) > 1:
            raise Untraceable

    def begin_trial(now: int, trial: Any) -> None:
        if now:
            end_trial()
        for index, path in enumerate(paths):
            _slot(learner, path)[path[-1]] = Symbol(node("state", value=index))
        cues.add(tuple(map(node_of, learner.cues(trial))))

    with noting(met):
        learner = sequence.learner(model, values)
        start, at_start = tuple(_state(learner, paths)), len(met)
        history.follow(learner, sequence, rows, begin_trial)
        end_trial()
    arrays = []
    for over_trials in zip(*data, strict=True):
        nodes = max(len(array) if array.ndim == 2 else 1 for array in over_trials)
        arrays.append(np.empty((nodes, *rows.shape)))
        for now, array in enumerate(over_trials):
            arrays[-1][:, now] = array
    return [start, *cues, *updates], arrays


def _with_columns(
    expressions: Sequence[Sequence[Node]], arrays: list[Floats], nodes: int
) -> Beliefs:
    start, cues, update = expressions
    if any(len(arrays[index]) > 1 for index in graph.inputs_of([*start, *update], "data")):
        raise Untraceable
    columns = Columns()
    added = [[columns.add(row) for row in array] for array in arrays]

    def at(percept: int, outputs: Sequence[Node]) -> list[Node]:
        data = {node("data", value=i): each[percept % len(each)] for i, each in enumerate(added)}
        return graph.without_nan(graph.substitute(outputs, data), columns.gaps)

    nodes = nodes if any(len(array) > 1 for array in arrays) else 1
    return Beliefs(columns, [at(n, cues) for n in range(nodes)], at(0, start), at(0, update))


def record(model: ModelClass, history: History, values: Values) -> Beliefs:
    """Run the model through the history, with symbols among its `values`."""
    paths: list[Path] = []
    batches = list(history.batches())
    for _ in range(100):
        try:
            found = [_record_batch(model, history, values, paths, rows) for rows, _ in batches]
        except _MoreState:
            continue
        if any(expressions != found[0][0] for expressions, _ in found):
            break
        arrays = [by_row(batches, parts) for parts in zip(*(a for _, a in found), strict=True)]
        return _with_columns(found[0][0], arrays, history.nodes)
    raise Untraceable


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
    if len(shaping) > _MOST_PARAMETERS or entries > MOST_ENTRIES:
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
