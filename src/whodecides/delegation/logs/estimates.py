"""The agents' policies, and the task where it is unknown, from weighted episodes.

Weights of 0 and 1 choose a part of the logs. Exponential weights give a draw of the Bayesian
bootstrap, which keeps the steps of one episode together.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.special import betaincinv

from whodecides.delegation.logs.episodes import Episodes
from whodecides.learning.task import TabularTask, tabular_task

Floats = NDArray[np.float64]
_PRIOR = 0.1
"""The weight, in steps, of what all agents together did in a state. It fills an agent's gaps."""
_TRACE = 1e-9


@dataclass(frozen=True)
class Estimate:
    task: TabularTask
    """For `evaluate` only: its cumulative probabilities are not kept up."""
    policies: Floats
    """By [agent, state, action]."""
    steps: Floats
    """How many each agent took in each state."""
    tries: Floats
    """By [state, action], behind the task's transitions. Infinite where the task is known."""


def _estimated_task(episodes: Episodes) -> tuple[TabularTask, NDArray[np.int64]]:
    """From all the logs, with each step's entry. An action that nobody took ends the game."""
    steps, shape = episodes.steps, (len(episodes.states), len(episodes.actions))
    groups = steps.groupby(["state", "action", "next_state", "ends"])
    rows = groups["reward"].agg(count="size", reward="mean").reset_index()
    rows["probability"] = rows["count"] / rows.groupby(["state", "action"])["count"].transform(
        "sum"
    )
    tried = np.zeros(shape, bool)
    tried[rows["state"], rows["action"]] = True
    state, action = np.nonzero(~tried)
    untried = np.column_stack(np.broadcast_arrays(state, action, 1, state, 0, 1))
    columns = ["state", "action", "probability", "next_state", "reward", "ends"]
    table = np.vstack([rows[columns].to_numpy(float), untried])
    starts = np.bincount(steps.groupby("episode")["state"].first(), minlength=shape[0])
    task = tabular_task(table, start=starts / starts.sum(), max_steps=episodes.max_steps)
    entry = task.offsets[rows["state"] * shape[1] + rows["action"]]
    entry += rows.groupby(["state", "action"]).cumcount().to_numpy()
    return task, entry[groups.ngroup()]


def _with_intervals(rows: pd.DataFrame, total: pd.Series) -> pd.DataFrame:
    """Jeffreys' intervals."""
    count, rest = rows["count"], total - rows["count"]
    low, high = (betaincinv(count + 0.5, rest + 0.5, tail) for tail in (0.025, 0.975))
    ends = {"low": low.where(count > 0, 0), "high": high.where(rest > 0, 1)}
    return rows.assign(probability=count / total, **ends)


class Evidence:
    def __init__(self, episodes: Episodes, known: TabularTask | None) -> None:
        self.episodes, self.is_known, steps = episodes, known is not None, episodes.steps
        self.count = int(steps["episode"].max()) + 1
        self._shape = len(episodes.agents), len(episodes.states), len(episodes.actions)
        cell = np.ravel_multi_index((steps["agent"], steps["state"], steps["action"]), self._shape)
        self._choices = self._by_episode(cell, int(np.prod(self._shape)))
        if known is None:
            self.task, entry = _estimated_task(episodes)
            self._results = self._by_episode(entry, len(self.task.reward))
            self._rewards = self._by_episode(entry, len(self.task.reward), steps["reward"])
            first = steps.groupby("episode")["state"].first()
            self._start_of = np.searchsorted(self.task.start_states, first)
            noise = (steps["reward"] - self.task.reward[entry]) ** 2
            sizes = np.maximum(self._results.sum(axis=1) - 1, 1)
            self.reward_variance = np.bincount(entry, noise, len(sizes)) / sizes
        else:
            self.task = known._replace(max_steps=episodes.max_steps)
            self.reward_variance = np.zeros(len(known.reward))
        self.pairs = self.task.pairs()
        pooled = self._choices.sum(axis=1).reshape(self._shape).sum(axis=0)
        pooled[~pooled.any(axis=1)] = 1
        self._pooled = pooled / pooled.sum(axis=1, keepdims=True)

    def _by_episode(self, cell: Any, cells: int, values: Any = None) -> Any:
        episode = self.episodes.steps["episode"]
        values = np.ones(len(episode)) if values is None else values
        return coo_array((values, (cell, episode)), shape=(cells, self.count)).tocsr()

    def estimate(self, weights: Floats, rng: np.random.Generator | None = None) -> Estimate:
        """With `rng` the prior's share is drawn too, so that a gap in the logs widens intervals."""

        def with_prior(counts: Floats, prior: Floats) -> Floats:
            weight = np.broadcast_to(_PRIOR * prior, counts.shape)
            return np.asarray(counts + (rng.gamma(weight) if rng else weight) + _TRACE * prior)

        counts = (self._choices @ weights).reshape(self._shape)
        mass = with_prior(counts, self._pooled)
        policies, task = mass / mass.sum(axis=2, keepdims=True), self.task
        if self.is_known:
            return Estimate(task, policies, counts.sum(axis=2), np.full(self._shape[1:], np.inf))
        results = self._results @ weights
        mass = with_prior(results, task.probability)
        starts = np.bincount(self._start_of, weights, len(task.start_states))
        task = task._replace(
            probability=mass / np.bincount(self.pairs, mass)[self.pairs],
            reward=(self._rewards @ weights + _TRACE * task.reward) / (results + _TRACE),
            start_cumulative=np.cumsum(starts / starts.sum()),
        )
        return Estimate(task, policies, counts.sum(axis=2), counts.sum(axis=0))

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        names = self.episodes
        lists = {"agent": names.agents, "action": names.actions}
        lists |= dict.fromkeys(("state", "next_state"), names.states)
        return rows.assign(**{c: np.array(of)[rows[c]] for c, of in lists.items() if c in rows})

    def policy_table(self) -> pd.DataFrame:
        """Every action, in each state where the agent has acted."""
        counts = self._choices.sum(axis=1).reshape(self._shape)
        total = np.broadcast_to(counts.sum(axis=2, keepdims=True), self._shape)
        where = np.nonzero(total)
        rows = pd.DataFrame(dict(zip(("agent", "state", "action"), where, strict=True)))
        rows["count"] = counts[where].astype(int)
        return self._named(_with_intervals(rows, pd.Series(total[where])))

    def transition_table(self) -> pd.DataFrame:
        groups = self.episodes.steps.groupby(["state", "action", "next_state", "ends"])["reward"]
        rows = groups.agg(reward="mean", reward_se="sem", count="size").reset_index()
        total = rows.groupby(["state", "action"])["count"].transform("sum")
        return self._named(_with_intervals(rows.astype({"ends": int}), total))
