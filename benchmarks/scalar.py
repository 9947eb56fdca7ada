"""The same IBL model as a plain scalar numba loop: float64, libm's log and exp, d = 0.5.

It spares itself what any careful author would: square roots stand for powers, and an option with
one instance is not activated.
"""

from typing import Any

import numba
import numpy as np

from whodecides.learning import Games, IBLSettings, TabularTask

_MOST_INSTANCES = 400  # of one option; the benchmark's tasks have at most 152 outcomes


@numba.njit(error_model="numpy")
def _blend(outcomes: Any, uses: Any, times: Any, count: int, now: int, noise: float) -> float:
    """`times` holds each instance's first use, then its k newest."""
    if count == 1:
        return float(outcomes[0])
    k, weights, weighted = times.shape[1] - 1, 0.0, 0.0
    for i in range(count):
        strength = 0.0
        for rank in range(1, min(uses[i], k) + 1):
            strength += 1 / np.sqrt(now - times[i, rank])
        if uses[i] > k:
            strength += (
                2 * (uses[i] - k) / (np.sqrt(now - times[i, 0]) + np.sqrt(now - times[i, k]))
            )
        activation = np.log(strength) + np.random.logistic(0.0, noise)  # noqa: NPY002
        weight = np.exp(activation / (noise * np.sqrt(2)))
        weights, weighted = weights + weight, weighted + weight * outcomes[i]
    return weighted / weights


@numba.njit
def _store(outcomes: Any, uses: Any, times: Any, count: int, outcome: float, time: int) -> int:
    i = 0
    while i < count and outcomes[i] != outcome:
        i += 1
    if i == count:
        outcomes[i], uses[i], times[i, 0] = outcome, 0, time
    for rank in range(times.shape[1] - 1, 1, -1):
        times[i, rank] = times[i, rank - 1]
    times[i, 1], uses[i] = time, uses[i] + 1
    return max(count, i + 1)


@numba.njit
def _train(
    task: Any, k: int, noise: float, default: float, seed: int, lengths: Any, firsts: Any
) -> None:
    np.random.seed(seed)  # noqa: NPY002
    shape = task.states * task.actions, _MOST_INSTANCES
    outcomes, uses = np.zeros(shape), np.zeros(shape, np.int64)
    times, counts = np.zeros((*shape, k + 1), np.int64), np.zeros(shape[0], np.int64)
    path = np.zeros(task.max_steps, np.int64)
    for agent in range(len(lengths)):
        now = 0
        for o in range(shape[0]):
            counts[o] = _store(outcomes[o], uses[o], times[o], 0, default, 0)
        for game in range(lengths.shape[1]):
            state, steps, total, ended = task.start_states[0], 0, 0.0, False
            while not ended and steps < task.max_steps:
                now, top, tied, best = now + 1, -np.inf, 0, 0
                for o in range(state * task.actions, (state + 1) * task.actions):
                    value = _blend(outcomes[o], uses[o], times[o], counts[o], now, noise)
                    tied = 1 if value > top else tied + (value == top)
                    if value > top or (value == top and np.random.random() * tied < 1):  # noqa: NPY002
                        top, best = value, o
                entry, draw = task.offsets[best], np.random.random()  # noqa: NPY002
                while entry < task.offsets[best + 1] - 1 and draw >= task.cumulative[entry]:
                    entry += 1
                path[steps], steps = best, steps + 1
                state, ended = task.next_state[entry], task.ends[entry]
                total += task.reward[entry]
            total += 0 if ended else task.timeout_reward
            for step in range(steps):
                o, time = path[step], now - steps + 1 + step
                counts[o] = _store(outcomes[o], uses[o], times[o], counts[o], total, time)
            lengths[agent, game], firsts[agent, game] = steps, path[0] % task.actions


def train_scalar(
    task: TabularTask, agents: int, games: int, settings: IBLSettings, seed: int
) -> Games:
    log = Games.blank(task, agents, games)
    _train(
        task,
        settings.k or 1,
        settings.noise,
        settings.default_utility or 0,
        seed,
        log.lengths,
        log.first_actions,
    )
    return log
