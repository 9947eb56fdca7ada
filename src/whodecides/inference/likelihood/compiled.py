"""A model's likelihood of some trials, laid out for its machine code."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides.inference.likelihood.beliefs import Beliefs
from whodecides.inference.likelihood.graph import in_order, inputs_of, node
from whodecides.inference.likelihood.machine_code import Function, Program, compile_program
from whodecides.inference.likelihood.symbols import Symbol, Untraceable, node_of
from whodecides.inference.likelihood.vectors import DOUBLE, LANES, SINGLE, Precision
from whodecides.inference.model import History, ModelClass, distinct_rows

_GATHERING = 15
"""Reading four numbers of a table for each lane takes as long as so many operations."""


def _log_odds(model: ModelClass, beliefs: Beliefs, values: Values) -> list[Symbol]:
    try:
        intercept, *slopes = (Symbol(node_of(weight)) for weight in model.weights(values))
    except (Untraceable, TypeError):
        raise InputError(
            f"The `weights` of `{model.name}` must be a list of numbers, worked out from `values` "
            "by arithmetic, `np.exp` and `np.log` alone."
        ) from None
    return [
        sum((slope * Symbol(cue) for slope, cue in zip(slopes, cues, strict=True)), intercept)
        for cues in beliefs.cues
    ]


def _in_lanes(run: Whole) -> tuple[Whole, Whole, Flags]:
    """For items sorted by run: each block's first step, [step, lane] of items, and which are real.

    Runs of like length share a block. A lane that has ended repeats its last item.
    """
    firsts: Whole = np.flatnonzero(np.diff(run, prepend=-1))
    lengths = np.diff(firsts, append=len(run))
    order = np.argsort(-lengths, kind="stable")
    spare = -len(order) % LANES
    firsts = np.pad(firsts[order], (0, spare), mode="edge").reshape(-1, LANES)
    lengths = np.pad(lengths[order], (0, spare)).reshape(-1, LANES)
    starts = np.append(0, np.cumsum(lengths[:, 0]))
    block = np.repeat(np.arange(len(lengths)), lengths[:, 0])
    count = (np.arange(starts[-1]) - starts[block])[:, None]
    items = firsts[block] + np.minimum(count, np.maximum(lengths[block] - 1, 0))
    return starts, items, count < lengths[block]


def _abreast(run: Whole) -> tuple[Whole, Whole, Flags]:
    """As `_in_lanes`, but each run is a block, whose items fill one step after another."""
    lengths = np.bincount(run)
    ends, steps = np.cumsum(lengths), -(-lengths // LANES)
    starts, block = np.append(0, np.cumsum(steps)), np.repeat(np.arange(len(steps)), steps)
    firsts = (ends - lengths)[block] + LANES * (np.arange(starts[-1]) - starts[block])
    items, end = firsts[:, None] + np.arange(LANES), ends[block, None]
    return starts, np.minimum(items, end - 1), items < end


class Likelihood:
    """A likelihood whose parameters come by covariate pattern: rows that share all values.

    Args:
        model: Gives the weights and the response.
        beliefs: Its cues.
        history: The trials.
        values: What is fixed, and a symbol for each parameter that is not.
        scored: The rows that count.
        pattern_of_row: Numbered from 0.
        changing: Parameters whose values may change within a session.
    """

    def __init__(
        self,
        model: ModelClass,
        beliefs: Beliefs,
        history: History,
        values: Values,
        scored: Flags,
        pattern_of_row: Whole,
        changing: frozenset[str] = frozenset(),
    ) -> None:
        response, columns = model.predicted(), beliefs.columns
        seen = [Symbol(columns.add(s)) for s in response.statistics(np.nan_to_num(history.choice))]
        log_odds = _log_odds(model, beliefs, values)
        outputs = (
            node_of(response.log_likelihood(log_odds, seen, values)),
            node_of(response.expected(log_odds, seen, values)),
        )
        everything = [*outputs, *beliefs.start, *beliefs.update]
        used = inputs_of(everything, "data")
        data = np.reshape([columns.arrays[index] for index in used], (len(used), len(scored)))
        self.rows: Whole = np.flatnonzero(scored)
        # A table by trial is read several times as fast where the lanes are rows side by side.
        breaks = (np.diff(self.rows) > 1) | (np.diff(pattern_of_row[self.rows]) != 0)
        by_trial = any(each.op == "corner" and each.value.is_by_trial for each in in_order(outputs))
        fills_lanes = len(self.rows) >= LANES * (1 + int(breaks.sum()))
        abreast = by_trial and fills_lanes and not beliefs.start
        if beliefs.start:
            rows: Whole = np.arange(len(scored))
            run, weight = history.session, scored.astype(float)
            item_of_row: Whole = self.rows
        elif abreast:
            rows, item_of_row, changing = self.rows, np.arange(len(self.rows)), frozenset()
            run, weight = np.append(0, np.cumsum(breaks)), np.ones(len(rows))
        else:  # trials that the model cannot tell apart are worked out once
            first, item_of_row = distinct_rows([pattern_of_row[self.rows], *data[:, self.rows]])
            rows, changing = self.rows[first], frozenset()
            run, weight = pattern_of_row[rows], np.bincount(item_of_row).astype(float)
        self.starts, items, real = (_abreast if abreast else _in_lanes)(run)
        self.data = np.ascontiguousarray(
            np.concatenate([data[:, rows[items]], [weight[items] * real]]).swapaxes(0, 1)
        )
        place = np.empty(len(rows), dtype=int)
        place[items[real]] = np.flatnonzero(real)
        places, self.distinct_of_row = np.unique(place[item_of_row], return_inverse=True)
        self._places = places + LANES * (places // LANES + np.arange(2)[:, None])
        self.names = sorted(inputs_of(everything, "parameter"), key=changing.__contains__)
        steady = [name for name in self.names if name not in changing]
        self.program = Program(
            *outputs,
            repeats := node("data", value=-1),
            tuple(beliefs.start),
            tuple(beliefs.update),
            (*(node("data", value=index) for index in used), repeats),
            tuple(node("parameter", value=name) for name in steady),
            tuple(node("parameter", value=name) for name in self.names[len(steady) :]),
            by_trial,
            abreast,
        )
        patterns = pattern_of_row[rows[items]]
        self.row_of_run = rows[items[self.starts[:-1]]].ravel()
        """For each lane of each block."""
        numbers = np.arange(len(self.names))[:, None] * (pattern_of_row.max() + 1)
        by_block = patterns[self.starts[:-1], None] + numbers[: len(steady)]
        self.slots = np.append(by_block, patterns[:, None] + numbers[len(steady) :])
        """For each input, its place in the flattened [parameter of `names`, pattern]."""
        self.tape_size = int(np.diff(self.starts).max()) * LANES * len(beliefs.start)

    @property
    def operations(self) -> int:
        """Roughly, those of one pass through the trials."""
        program = self.program
        varying, each_trial = {*program.data, *program.changing}, 0
        for each in in_order([program.log_likelihood, *program.update]):
            if each.op == "state" or not varying.isdisjoint(each.args):
                varying.add(each)
                each_trial += _GATHERING if each.op == "four" and not program.abreast else 1
        return self.data[:, 0].size * each_trial + len(self.slots) * (5 if program.abreast else 40)

    @cached_property
    def _single_data(self) -> Any:
        with np.errstate(over="ignore"):  # such data fail `Target.precision_at`
            return self.data.astype(np.float32)

    def data_in(self, precision: Precision) -> Any:
        return self._single_data if precision is SINGLE else self.data

    def gradient_code(self, precision: Precision) -> Function:
        return compile_program(self.program, "gradient", precision)

    def _run(self, code: Function, data: Any, inputs: Floats, results: Floats) -> float:
        arrays = self.starts, data, np.ascontiguousarray(inputs), results, np.empty(self.tape_size)
        return float(code.call(len(self.starts) - 1, *(array.ctypes.data for array in arrays)))

    def inputs(self, scaled: Mapping[str, Floats]) -> Floats:
        return np.ravel([scaled[name] for name in self.names]).astype(float)[self.slots]

    def with_gradient(self, inputs: Floats, precision: Precision = DOUBLE) -> tuple[float, Floats]:
        slopes, code = np.empty(len(self.slots)), self.gradient_code(precision)
        return self._run(code, self.data_in(precision), inputs, slopes), slopes

    def pointwise(self, inputs: Floats) -> Floats:
        """The log-likelihood and the mean response of each distinct trial.

        `distinct_of_row` leads from `rows` to them.
        """
        results = np.empty((len(self.data), 2, LANES))
        self._run(compile_program(self.program, "pointwise"), self.data, inputs, results)
        return results.take(self._places)

    def by_row(self, scaled: Mapping[str, Floats]) -> Floats:
        """As `pointwise`, for each of `rows`, from each parameter's value in each pattern."""
        return self.pointwise(self.inputs(scaled))[:, self.distinct_of_row]
