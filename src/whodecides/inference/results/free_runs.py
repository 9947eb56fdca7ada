"""The fitted people play their own trials again, making their own choices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides.advice.models.course import walk
from whodecides.inference.history import by_row
from whodecides.inference.problem import Problem

_SURENESS_BINS, _PRIOR_TRIALS = 4, 2
_TRIALS_AT_ONCE = 1_000_000


def kinds_of_trial(problem: Problem) -> Whole:
    """Trials of one kind have similar sureness, and the same adviser and condition."""
    table, stretch = problem.table, np.floor((problem.history.sureness + 1) / 2 * _SURENESS_BINS)
    keys = [table[name] for name in ("adviser", problem.by) if name in table]
    return table.groupby([stretch, *keys], dropna=False, observed=True).ngroup().to_numpy()


def _outcomes(problem: Problem, correct: Floats, runs: int, rng: np.random.Generator) -> Floats:
    """Run after run: the real outcome where known, and else a draw from trials of its kind."""
    seen = pd.Series(correct)
    alike, overall = seen.groupby(kinds_of_trial(problem)), (seen.sum() + 0.5) / (seen.count() + 1)
    right = alike.transform("sum") + _PRIOR_TRIALS * overall
    chance = (right / (alike.transform("count") + _PRIOR_TRIALS)).to_numpy()
    filled = np.where(np.isnan(correct), rng.random((runs, len(correct))) < chance, correct)
    return np.where(problem.history.feedback, filled, np.nan).ravel()


@dataclass(frozen=True)
class Runs:
    """Arrays by [run, row]."""

    choice: Floats
    advice_correct: Floats


def _some_runs(
    problem: Problem,
    draws: Floats,
    rng: np.random.Generator,
    change: Callable[[dict[str, Any]], dict[str, Any]],
    revealer: Callable[[int], Any],
) -> Runs:
    real, runs = problem.history, len(draws)
    history, asking = real.repeated(runs), problem.response.name == "asking"
    size = len(history.row)
    node = rng.integers(len(real.percept), size=size)
    history = replace(history, percept=history.percept[node, np.arange(size)][None])
    if asking:
        own, advice = (
            _outcomes(problem, c, runs, rng) for c in (real.own_correct, real.advice_correct)
        )
        history = replace(history, own_correct=own, advice_correct=advice)
    hands_over = bool(asking and real.asked.any() and np.isnan(real.own_correct[real.asked]).all())
    values = dict(problem.values)
    for name, parameter in problem.parameters.items():
        offset, matrix = problem.layout.matrix(name)
        values[name] = parameter.to_natural(offset + draws @ matrix.T)[
            :, problem.cell_of_row
        ].ravel()
    values, luck, batches = change(values), rng.random(size), list(history.batches())

    def play(rows: Whole) -> Floats:
        course = replace(history.course(rows, values), asking_replaces_answer=hands_over)
        mind, own_luck = course.mind(problem.model, values), luck[rows]
        return walk(
            mind, course, lambda now, t: mind.draw(t, own_luck[now]), revealer(rows.shape[1])
        )

    with np.errstate(over="ignore"):  # people drawn from a prior can be extreme
        choice = by_row(batches, [play(rows) for rows, _ in batches])
    return Runs(choice.reshape(runs, -1), history.advice_correct.reshape(runs, -1))


def free_runs(
    problem: Problem,
    draws: Floats,
    rng: np.random.Generator,
    change: Callable[[dict[str, Any]], dict[str, Any]] = dict,
    revealer: Callable[[int], Any] = lambda people: None,
) -> Iterator[Runs]:
    """One run for each of [draw, entry], a few at a time.

    `change` may alter the people's values, and `revealer` gives the `reveal` of `walk` for so many.
    """
    parts = -(-len(draws) * len(problem.table) // _TRIALS_AT_ONCE)
    for some in np.array_split(draws, min(len(draws), parts)):
        yield _some_runs(problem, some, rng, change, revealer)
