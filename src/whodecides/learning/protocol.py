"""What every learner of tabular tasks offers, and playing a game from Python or compiled code."""

import json
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import require
from whodecides._support.compiled import inlined
from whodecides._support.progress import Advance
from whodecides.learning.randomness import Counter, pick_by_chance
from whodecides.learning.task import Games, TabularTask

State = dict[str, NDArray[Any]]
"""All that a learner needs to carry on exactly where it stopped."""


class Learner(Protocol):
    def train(self, task: TabularTask, games: int, advance: Advance = ...) -> Games: ...
    def policy(self) -> NDArray[np.float64]: ...
    def state(self) -> State: ...
    def restore(self, state: State) -> None: ...


def saved_array(saved: State, name: str, kinds: str, shape: tuple[int, ...] | None) -> NDArray[Any]:
    """One array of a saved state, of one of NumPy's `kinds`. Without a `shape` it is a list."""
    require_saved(isinstance(saved, Mapping) and name in saved, f"it has no `{name}`")
    array = np.asarray(saved[name])
    fits = array.ndim == 1 if shape is None else array.shape == shape
    require_saved(fits and array.dtype.kind in kinds, f"`{name}` has the wrong shape or type")
    return array


def require_saved(condition: Any, fault: str) -> None:
    require(condition, f"This is not the saved state of such a learner: {fault}.")


def copy_into(own: State, saved: State) -> None:
    """All of the arrays or, if one does not fit, none."""
    found = [saved_array(saved, name, to.dtype.kind, to.shape) for name, to in own.items()]
    for array, values in zip(own.values(), found, strict=True):
        array[...] = values


def generator_state(rng: np.random.Generator) -> NDArray[np.str_]:
    return np.array(json.dumps(rng.bit_generator.state))


def restore_generator(rng: np.random.Generator, state: NDArray[np.str_]) -> None:
    rng.bit_generator.state = json.loads(str(state))


@dataclass
class Game:
    """One game as its player saw it."""

    states: list[int] = field(default_factory=list)
    """Where each decision was made."""
    actions: list[int] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)
    ended: bool = False
    """False if time ran out."""
    final_state: int = 0

    def record(self, log: Games, number: int) -> None:
        log.lengths[number], log.rewards[number] = len(self.actions), sum(self.rewards)
        log.ended[number], log.first_actions[number] = self.ended, self.actions[0]
        for pair in zip(self.states, self.actions, strict=True):
            log.visits[pair] += 1


def draw_action(chances: NDArray[np.float64], rng: np.random.Generator) -> int:
    return bisect_right(list(accumulate(chances.tolist())), rng.random(), hi=len(chances) - 1)


class Runner:
    def __init__(self, task: TabularTask, rng: np.random.Generator) -> None:
        self.task, self.rng, self.state, self.steps = task, rng, 0, 0
        self._offsets, self._cumulative = task.offsets.tolist(), task.cumulative.tolist()
        columns = task.next_state.tolist(), task.reward.tolist(), task.ends.tolist()
        self._results = list(zip(*columns, strict=True))
        self._starts = task.start_cumulative.tolist()[:-1]

    def reset(self) -> int:
        start = bisect_right(self._starts, self.rng.random())
        self.state, self.steps = int(self.task.start_states[start]), 0
        return self.state

    def step(self, action: int) -> tuple[int, float, bool, bool]:
        """The next state, the reward, whether the game ended, and whether time ran out."""
        pair = self.state * self.task.actions + action
        first, last = self._offsets[pair], self._offsets[pair + 1] - 1
        entry = bisect_right(self._cumulative, self.rng.random(), first, last)
        self.state, reward, ended = self._results[entry]
        self.steps += 1
        timed_out = not ended and self.steps >= self.task.max_steps
        reward += self.task.timeout_reward if timed_out else 0.0
        return self.state, reward, ended, timed_out

    def play(
        self, choose: Callable[[int], int], after_step: Callable[[Game], None] | None = None
    ) -> Game:
        game, state, timed_out = Game(), self.reset(), False
        while not (game.ended or timed_out):
            game.states.append(state)
            game.actions.append(choose(state))
            state, reward, game.ended, timed_out = self.step(game.actions[-1])
            game.rewards.append(reward)
            if after_step:
                after_step(game)
        game.final_state = state
        return game


@inlined
def draw_start(task: TabularTask, counter: Counter) -> int:
    count = len(task.start_states)
    index = pick_by_chance(task.start_cumulative, 0, count, counter) if count > 1 else 0
    return task.start_states[index]


@inlined
def draw_step(
    task: TabularTask, pair: int, steps: int, counter: Counter
) -> tuple[int, float, bool, bool]:
    """Take the game's `steps`-th step: next state, reward, whether it ended, whether it is over."""
    entry = pick_by_chance(task.cumulative, task.offsets[pair], task.offsets[pair + 1], counter)
    ended, last = task.ends[entry], steps == task.max_steps
    reward = task.reward[entry] + (task.timeout_reward if last and not ended else 0.0)
    return task.next_state[entry], reward, ended, ended or last


@inlined
def record_game(log: Any, game: int, length: int, total: float, ended: bool) -> None:
    """`log` is `Games.flat()`."""
    log[0][game], log[1][game], log[2][game] = length, total, ended


@inlined
def record_decision(log: Any, game: int, steps_before: int, pair: int, action: int) -> None:
    log[4][pair] += 1
    if steps_before == 0:
        log[3][game] = action
