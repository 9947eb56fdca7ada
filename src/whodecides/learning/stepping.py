"""Playing a tabular task inside compiled loops."""

from typing import Any

from whodecides._support.compiled import inlined
from whodecides.learning.randomness import Counter, pick_by_chance
from whodecides.learning.task import TabularTask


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
