"""The delegation paper's manager on real cases: it sees only how the agent that it picked did."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides._support.streams import stream_key
from whodecides.delegation.cases.learning import Lesson
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.settings import IBLSettings
from whodecides.learning.task import TabularTask, tabular_task

CHECKS = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000)
MANAGERS_A_FOLD, _DRAWS, _OUTCOMES = 4, 100, 10


def states_of(table: Floats) -> Whole:
    """Tenths of one feature, or fifths of each of two."""
    state, parts = np.zeros(len(table), np.int64), 10 if table.shape[1] == 1 else 5
    for column in table.T:
        cuts = np.unique(column)
        if len(cuts) > parts:
            cuts = np.quantile(column, np.arange(1, parts) / parts)
        state = state * parts + np.searchsorted(cuts, column)
    return np.unique(state, return_inverse=True)[1]


def _task(state: Whole, states: int, outcomes: Floats, weights: Floats) -> TabularTask:
    """A game is one case, drawn at random. Where an agent has none, it gets the worst outcome."""
    tables = []
    for agent, (outcome, weight) in enumerate(zip(outcomes.T, weights.T, strict=True)):
        rows = pd.DataFrame({"state": state, "reward": outcome, "weight": weight})[weight > 0]
        if rows["reward"].nunique() > _OUTCOMES:
            tenth = pd.qcut(rows["reward"], _OUTCOMES, labels=False, duplicates="drop")
            rows["reward"] = rows.groupby(["state", tenth])["reward"].transform("mean")
        lacking = np.setdiff1d(np.arange(states), rows["state"])
        gaps = pd.DataFrame({"state": lacking, "reward": np.nanmin(outcomes), "weight": 1.0})
        rows = pd.concat([rows, gaps]).groupby(["state", "reward"], as_index=False).sum()
        rows["weight"] /= rows.groupby("state")["weight"].transform("sum")
        columns = rows["state"], agent, rows["weight"], rows["state"], rows["reward"], 1
        tables.append(np.column_stack(np.broadcast_arrays(*columns)))
    start = np.bincount(state, minlength=states) / len(state)
    return tabular_task(np.vstack(tables), start=start, max_steps=1)


def learning_curve(
    lesson: Lesson, outcomes: Floats, weights: Floats, fold: Whole, features: Sequence[int]
) -> pd.DataFrame:
    """Managers learn on the other folds, and what they would then choose is scored on this one.

    Args:
        lesson: All the cases.
        outcomes: By [case, agent], as observed and net of costs.
        weights: The same shape. They make an agent's own cases stand for all.
        fold: Each case's.
        features: The one or two that make up the manager's state.

    Returns:
        After so many `cases`, the managers' `mean_reward`, and the `low` and `high` that four in
        five of them lie between.
    """
    state = states_of(lesson.table[:, features])
    states, folds = int(state.max()) + 1, np.unique(fold)
    settings = IBLSettings(default_utility=float(np.nanmax(outcomes)))
    values = np.zeros((len(folds), MANAGERS_A_FOLD, len(CHECKS)))
    for number, own in zip(folds, values, strict=True):
        held = fold == number
        task = _task(state[~held], states, outcomes[~held], weights[~held])
        sums = np.array([np.bincount(state[held], r, states) for r in lesson.rewards[held].T]).T
        for manager, curve in enumerate(own):
            learner = IBLLearner(task, settings, stream_key(lesson.seed, "ibl", number), manager)
            for check, games in enumerate(np.diff(CHECKS, prepend=0)):
                learner.train(task, int(games))
                curve[check] = (learner.policy(_DRAWS) * sums).sum() / held.sum()
    mean = np.average(values.mean(axis=1), axis=0, weights=np.bincount(fold)[folds])
    # Each fold has luck of its own, which is no difference between managers.
    apart = (values - values.mean(axis=1, keepdims=True)).reshape(-1, len(CHECKS))
    low, high = mean + np.quantile(apart, [0.1, 0.9], axis=0) / np.sqrt(1 - 1 / MANAGERS_A_FOLD)
    return pd.DataFrame({"cases": CHECKS, "mean_reward": mean, "low": low, "high": high})
