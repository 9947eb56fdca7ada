"""Exact results for a tabular task, and simulated games under a fixed policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whodecides.compiled import hot_kernel
from whodecides.errors import InputError
from whodecides.learning.randomness import Counter, new_counter, pick_by_chance
from whodecides.learning.stepping import draw_start, draw_step, record_decision, record_game
from whodecides.learning.task import Games, TabularTask, require_shape
from whodecides.streams import stream_key

_NEGLIGIBLE = 1e-30  # a chance of being in a state that no printed digit can show


@dataclass(frozen=True)
class Expectation:
    """What one game brings on average."""

    reward: float
    success_rate: float
    """The chance that the game ends before time runs out."""
    visits: NDArray[np.float64]
    """Decisions by state and action."""

    @property
    def length(self) -> float:
        return float(self.visits.sum())


@dataclass(frozen=True)
class Solution:
    schedule: NDArray[np.int16]
    """The best action by steps taken and state. It can change as time runs out."""
    action_values: NDArray[np.float64]
    """By state and action, with all the steps still to go."""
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


def checked_policy(task: TabularTask, policy: ArrayLike) -> NDArray[np.float64]:
    table = np.array(policy, dtype=float, order="C")
    require_shape(task, table.shape)
    if not (table.min() >= 0 and abs(table.sum(axis=1) - 1).max() <= 1e-6):
        raise InputError("Each state's row of a policy must hold probabilities that sum to 1.")
    return table


def uniform_among(chosen: NDArray[np.bool_]) -> NDArray[np.float64]:
    """The policy that picks among each row's chosen actions, or among all where there is none."""
    chosen = chosen | ~chosen.any(axis=1, keepdims=True)
    return chosen / chosen.sum(axis=1, keepdims=True)


def greedy(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return uniform_among(values == values.max(axis=1, keepdims=True))


def evaluate(task: TabularTask, policy: ArrayLike) -> Expectation:
    """`policy` holds the chance of each action in each state."""
    return _expect(task, checked_policy(task, policy), np.empty((0, 0), np.int16))


def solve(task: TabularTask) -> Solution:
    """Maximise the expected total reward, by backward induction over the steps."""
    if task.actions > np.iinfo(np.int16).max:
        raise InputError("The exact solver takes at most 32,767 actions.")
    action_values = np.empty((task.states, task.actions))
    schedule = np.empty((task.max_steps, task.states), np.int16)
    _backward(task, np.full(task.states, task.timeout_reward), action_values.reshape(-1), schedule)
    return Solution(schedule, action_values, _expect(task, np.empty((0, 0)), schedule))


@hot_kernel
def _play(task: TabularTask, cumulative: Any, counter: Counter, log: Any) -> None:
    for game in range(len(log[0])):
        state, steps, total, ended, over = draw_start(task, counter), 0, 0.0, False, False
        while not over:
            first = state * task.actions
            pair = pick_by_chance(cumulative, first, first + task.actions, counter)
            record_decision(log, game, steps, pair, pair - first)
            steps += 1
            state, reward, ended, over = draw_step(task, pair, steps, counter)
            total += reward
        record_game(log, game, steps, total, ended)


def play(task: TabularTask, policy: ArrayLike, games: int, seed: int = 0) -> Games:
    """Simulate games under a fixed policy."""
    log, cumulative = Games.blank(task, games), checked_policy(task, policy).cumsum(axis=1)
    _play(task, cumulative.reshape(-1), new_counter(stream_key(seed, "play")), log.flat())
    return log
