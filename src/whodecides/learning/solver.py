"""Exact results for a tabular task, and simulated games under a fixed policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whodecides._support.checks import checked_seed, require, shown, whole_number
from whodecides._support.compiled import hot_kernel
from whodecides._support.errors import InputError
from whodecides._support.streams import stream_key
from whodecides.learning.protocol import draw_start, draw_step, record_decision, record_game
from whodecides.learning.randomness import Counter, new_counter, pick_by_chance
from whodecides.learning.task import Games, TabularTask, as_numbers, require_task

_NEGLIGIBLE = 1e-30  # a chance of being in a state that no printed digit can show


@dataclass(frozen=True)
class Expectation:
    """What one game brings on average, worked out exactly.

    Attributes:
        reward: The expected total reward (the return, undiscounted).
        success_rate: The chance that the game ends before time runs out.
        visits: The expected number of decisions, by [state, action].
    """

    reward: float
    success_rate: float
    visits: NDArray[np.float64]

    @property
    def length(self) -> float:
        """The expected number of steps."""
        return float(self.visits.sum())


@dataclass(frozen=True)
class Solution:
    """The optimal policy of a task.

    Attributes:
        schedule: The best action by [steps taken, state]. It can change as time runs out.
        action_values: The optimal Q-values by [state, action], with all the steps still to go.
        expectation: What a game brings under that schedule.
    """

    schedule: NDArray[np.int16]
    action_values: NDArray[np.float64]
    expectation: Expectation


@hot_kernel
def _backward(task: TabularTask, values: Any, action_values: Any, schedule: Any) -> None:
    for step in range(task.max_steps - 1, -1, -1):
        for pair in range(len(action_values)):
            total = 0.0
            for entry in range(task.offsets[pair], task.offsets[pair + 1]):
                later = 0.0 if task.ends[entry] else values[task.next_state[entry]]
                total += task.probability[entry] * (task.reward[entry] + later)
            action_values[pair] = total
        for state in range(task.states):
            first, best = state * task.actions, 0
            for action in range(1, task.actions):
                if action_values[first + action] > action_values[first + best]:
                    best = action
            schedule[step, state], values[state] = best, action_values[first + best]


@hot_kernel
def _forward(
    task: TabularTask, policy: Any, schedule: Any, here: Any, after: Any, visits: Any
) -> tuple[float, float]:
    """Carry the chance of each state forward, under `schedule` if it has rows, else `policy`."""
    reward = success = 0.0
    for step in range(task.max_steps):
        for state in range(task.states):
            chance, here[state] = here[state], 0.0
            for action in range(task.actions if chance > _NEGLIGIBLE else 0):
                share = (
                    1.0 * (schedule[step, state] == action)
                    if len(schedule)
                    else policy[state, action]
                )
                visits[state, action] += chance * share
                pair = state * task.actions + action
                for entry in range(task.offsets[pair], task.offsets[pair + 1]):
                    flow = chance * share * task.probability[entry]
                    reward += flow * task.reward[entry]
                    if task.ends[entry]:
                        success += flow
                    else:
                        after[task.next_state[entry]] += flow
        here, after = after, here
    for state in range(task.states):
        reward += here[state] * task.timeout_reward
    return reward, success


def _expect(task: TabularTask, policy: NDArray[Any], schedule: NDArray[Any]) -> Expectation:
    visits, here = np.zeros((task.states, task.actions)), task.start_distribution()
    reward, success = _forward(task, policy, schedule, here, np.zeros_like(here), visits)
    return Expectation(reward, min(success, 1.0), visits)


def checked_policy(task: TabularTask, policy: Any, name: str = "`policy`") -> NDArray[np.float64]:
    """`policy` as probabilities by [state, action]. Messages call it `name`."""
    require_task(task)
    table, shape = as_numbers(policy), (task.states, task.actions)
    if table.shape != shape:
        given = f"has the shape {table.shape}" if table.size > 1 else f"is {shown(policy)}"
        hint = ""
        if hasattr(policy, "policy"):
            hint = " Give its `policy()`."
        elif table.shape == shape[:1]:
            hint = f" For one action in each state, give np.eye({task.actions})[actions]."
        elif table.shape == shape[::-1]:
            hint = " Transpose it."
        raise InputError(
            f"{name} must hold a probability for each of the task's {task.states} states and "
            f"{task.actions} actions, in the shape {shape}, but {given}.{hint}"
        )
    valid = (table.min(axis=1) >= 0) & (abs(table.sum(axis=1) - 1) <= 1e-6)
    require(
        valid,
        f"Each state's row of {name} must hold probabilities that sum to 1. "
        f"Row {valid.argmin()} does not.",
    )
    return table


def _policy_or_schedule(task: TabularTask, given: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """Both tables, as the kernels take them. The one that was not given has no rows."""
    require_task(task)
    table = given.schedule if isinstance(given, Solution) else given
    if isinstance(table, np.ndarray) and table.dtype.kind in "iu" and table.ndim == 2:
        as_solved = table.dtype == np.int16 and table.shape == (task.max_steps, task.states)
        unlike_a_policy = table.shape[1] == task.states != task.actions
        transposed = len(table) == task.actions != task.max_steps and table.dtype != np.int16
        if table is not given or as_solved or (unlike_a_policy and not transposed):
            require(
                table.shape == (task.max_steps, task.states)
                and 0 <= table.min() <= table.max() < task.actions,
                f"This schedule, of the shape {table.shape}, is for another task. It must hold an "
                f"action below {task.actions} for each of {task.max_steps} steps and "
                f"{task.states} states.",
            )
            return np.empty((0, 0)), np.array(table, np.int16, order="C")
    return checked_policy(task, given), np.empty((0, 0), np.int16)


def uniform_among(chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The policy that picks among each row's chosen actions, or among all where there is none."""
    chosen = chosen | ~chosen.any(axis=1, keepdims=True)
    return chosen / chosen.sum(axis=1, keepdims=True)


def greedy(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return uniform_among(values == values.max(axis=1, keepdims=True))


def evaluate(task: TabularTask, policy: ArrayLike | Solution) -> Expectation:
    """Exact policy evaluation.

    Args:
        task: The task to play.
        policy: The probability of each action in each state, as [state, action]. What `solve`
            returns serves too, as does its `schedule`.

    Returns:
        The expected reward, length and visits of one game.
    """
    return _expect(task, *_policy_or_schedule(task, policy))


def solve(task: TabularTask) -> Solution:
    """Maximise the expected total reward, by backward induction over the steps.

    Args:
        task: The task to solve.

    Returns:
        The optimal actions, their values, and what a game then brings.
    """
    require_task(task)
    if task.actions > np.iinfo(np.int16).max:
        raise InputError("The exact solver takes at most 32,767 actions.")
    action_values = np.empty((task.states, task.actions))
    schedule = np.empty((task.max_steps, task.states), np.int16)
    _backward(task, np.full(task.states, task.timeout_reward), action_values.reshape(-1), schedule)
    return Solution(schedule, action_values, _expect(task, np.empty((0, 0)), schedule))


@hot_kernel
def _play(task: TabularTask, cumulative: Any, schedule: Any, counter: Counter, log: Any) -> None:
    for game in range(len(log[0])):
        state, steps, total, ended, over = draw_start(task, counter), 0, 0.0, False, False
        while not over:
            first = state * task.actions
            if len(schedule):
                pair = first + schedule[steps, state]
            else:
                pair = pick_by_chance(cumulative, first, first + task.actions, counter)
            record_decision(log, game, steps, pair, pair - first)
            steps += 1
            state, reward, ended, over = draw_step(task, pair, steps, counter)
            total += reward
        record_game(log, game, steps, total, ended)


def play(task: TabularTask, policy: ArrayLike | Solution, games: int, seed: int = 0) -> Games:
    """Simulate games under a fixed policy.

    Args:
        task: The task to play.
        policy: As for `evaluate`.
        games: The number of games (episodes).
        seed: Fixes all randomness.

    Returns:
        Each game's length and reward.
    """
    table, schedule = _policy_or_schedule(task, policy)
    log = Games.blank(task, whole_number("games", games))
    counter = new_counter(stream_key(checked_seed(seed), "play"))
    _play(task, table.cumsum(axis=1).reshape(-1), schedule, counter, log.flat())
    return log
