"""The compiled loop in which an IBL agent plays games of a tabular task."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import require
from whodecides._support.compiled import hot_kernel, inlined
from whodecides.learning.ibl.matching import Matching
from whodecides.learning.ibl.memory import (
    CLOCK,
    EVALUATED,
    Memory,
    Offer,
    add_use,
    follow_clock,
    has_room,
    new_offer,
    start_afresh,
)
from whodecides.learning.ibl.retrieval import decide_in_state
from whodecides.learning.protocol import draw_start, draw_step, record_decision, record_game
from whodecides.learning.settings import IBLSettings
from whodecides.learning.task import TabularTask

_WORK_PER_CALL = 30_000_000  # instances: a fraction of a second between chances to stop


class Playbook(NamedTuple):
    """How to play, and working space for it."""

    learns: bool
    immediate: bool
    discount: float
    games_each: int
    """A new agent starts after every so many games. 0 for one agent that plays on."""
    default_utility: float
    key: int
    path: NDArray[np.int64]
    offer: Offer
    matching: Matching | None


def starting_utility(settings: IBLSettings) -> float:
    require(
        settings.default_utility is not None,
        "On a tabular task, `default_utility` must be a number: each action starts with it.",
    )
    return float(settings.default_utility or 0)


def new_playbook(
    task: TabularTask,
    settings: IBLSettings,
    matching: Matching | None = None,
    *,
    learns: bool,
    games_each: int = 0,
    key: int = 0,
) -> Playbook:
    return Playbook(
        learns,
        settings.feedback == "immediate",
        float(settings.discount) if settings.feedback == "discounted" else 1.0,
        games_each,
        starting_utility(settings),
        key,
        np.empty(task.max_steps, np.int64),
        new_offer(task.actions),
        matching and matching.for_one_thread(),
    )


@inlined
def _credit(memory: Memory, playbook: Playbook, steps: int, outcome: float) -> None:
    """Store the last `steps` decisions, each at its own time."""
    for step in range(steps):
        left = steps - 1 - step
        share = outcome if playbook.discount == 1.0 else outcome * playbook.discount**left
        add_use(memory, playbook.path[step], share, memory.tally[CLOCK] - left)


@inlined
def _play_game(task: TabularTask, memory: Memory, playbook: Playbook, log: Any, game: int) -> None:
    follow_clock(memory)
    state = draw_start(task, memory.counter)
    steps, waiting, total, ended, over = 0, 0, 0.0, False, False
    while not over:
        memory.tally[CLOCK] += 1
        for action in range(task.actions):
            playbook.offer.options[action] = state * task.actions + action
        action = decide_in_state(memory, playbook.offer, playbook.matching, False)
        pair = playbook.path[waiting] = state * task.actions + action
        record_decision(log, game, steps, pair, action)
        steps, waiting = steps + 1, waiting + 1
        state, reward, ended, over = draw_step(task, pair, steps, memory.counter)
        total += reward
        if playbook.learns and (playbook.immediate or over):
            _credit(memory, playbook, waiting, reward if playbook.immediate else total)
            waiting = 0
    record_game(log, game, steps, total, ended)


@hot_kernel
def play_some(
    task: TabularTask, memory: Memory, playbook: Playbook, log: Any, game: int, end: int
) -> int:
    """Play from `game` towards `end`, and return the next game to play.

    Stops early when memory must grow, and now and then so that Python can notice Ctrl-C.
    """
    work, next_agent = 0, -1
    if playbook.games_each:
        next_agent = -(-game // playbook.games_each) * playbook.games_each
    while game < end and work < _WORK_PER_CALL and has_room(memory, task.max_steps):
        if game == next_agent:
            number, next_agent = game // playbook.games_each, game + playbook.games_each
            start_afresh(
                memory, task.states * task.actions, playbook.default_utility, playbook.key, number
            )
            work += 20 * task.states * task.actions
        work -= memory.tally[EVALUATED]
        _play_game(task, memory, playbook, log, game)
        work += memory.tally[EVALUATED] + log[0][game] * 50
        game += 1
    return game
