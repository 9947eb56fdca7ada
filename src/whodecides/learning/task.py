"""A tabular task: all that a learner or the solver knows about a problem."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whodecides._support.checks import is_number, number_within, require, shown, whole_number
from whodecides._support.errors import InputError
from whodecides.learning.settings import LARGEST_OUTCOME

MOST_STEPS = 100_000
MOST_GAMES = 900_000_000  # whose results fill 16 GB


class TabularTask(NamedTuple):
    """A Markov decision process with a step limit, as sparse transitions.

    Build one with `tabular_task`, `repeated_choice` or `from_gymnasium`. The results of action a
    in state s are entries `offsets[i]:offsets[i + 1]` of the arrays, where i = s × actions + a.

    Attributes:
        states: The number of states.
        actions: The number of actions, which every state offers.
        offsets: Where the entries of each state and action begin.
        probability: Each entry's transition probability.
        cumulative: Its running sum within a state and action.
        next_state: The state that each entry leads to.
        reward: Each entry's reward.
        ends: Whether the entry ends the game (the episode).
        start_states: The states in which a game can begin.
        start_cumulative: The running sum of their probabilities.
        max_steps: The step limit of a game.
        timeout_reward: Added to the last step of a game that reaches `max_steps` without ending.
    """

    states: int
    actions: int
    offsets: NDArray[np.int64]
    probability: NDArray[np.float64]
    cumulative: NDArray[np.float64]
    next_state: NDArray[np.int64]
    reward: NDArray[np.float64]
    ends: NDArray[np.bool_]
    start_states: NDArray[np.int64]
    start_cumulative: NDArray[np.float64]
    max_steps: int
    timeout_reward: float

    def pairs(self) -> NDArray[np.int64]:
        """Each entry's s × actions + a."""
        return np.repeat(np.arange(self.states * self.actions), np.diff(self.offsets))

    def start_distribution(self) -> NDArray[np.float64]:
        """The probability that a game begins in each state."""
        distribution = np.zeros(self.states)
        distribution[self.start_states] = np.diff(self.start_cumulative, prepend=0)
        return distribution


@dataclass(frozen=True)
class Games:
    """What happened in each game (episode). With many agents, the first four are [agent, game].

    Attributes:
        lengths: The number of steps.
        rewards: The total reward.
        ended: False where time ran out.
        first_actions: The first action. In a repeated choice, it is the option taken.
        visits: Decisions by [state, action], summed over games and agents.
    """

    lengths: NDArray[np.int32]
    rewards: NDArray[np.float64]
    ended: NDArray[np.bool_]
    first_actions: NDArray[np.int32]
    visits: NDArray[np.int64]

    @classmethod
    def blank(cls, task: TabularTask, *shape: int) -> "Games":
        """Zeros for so many games of `task`, in the given `shape`."""
        require(math.prod(shape) <= MOST_GAMES, f"One call plays at most {MOST_GAMES:,} games.")
        return cls(
            np.zeros(shape, np.int32),
            np.zeros(shape),
            np.zeros(shape, np.bool_),
            np.zeros(shape, np.int32),
            np.zeros((task.states, task.actions), np.int64),
        )

    def flat(self) -> tuple[NDArray[Any], ...]:
        """Views for compiled code to fill."""
        arrays = self.lengths, self.rewards, self.ended, self.first_actions, self.visits
        return tuple(array.reshape(-1) for array in arrays)


def as_numbers(values: Any) -> NDArray[np.float64]:
    """A float copy, which is empty if `values` are ragged or are not numbers."""
    try:
        return np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError):
        return np.empty(0)


def _is_index(values: NDArray[Any]) -> Any:
    return (values >= 0) & (values < 2**31) & (values == np.floor(values))


def _cumulative_by_pair(probability: NDArray[Any], offsets: NDArray[Any]) -> NDArray[Any]:
    cumulative, first, sizes = probability.copy(), offsets[:-1], np.diff(offsets)
    for position in range(1, sizes.max()):
        first, sizes = first[sizes > position], sizes[sizes > position]
        cumulative[first + position] += cumulative[first + position - 1]
    return cumulative


def _start_chances(start: int | ArrayLike, states: int) -> NDArray[np.float64]:
    if is_number(start):
        state: Any = start
        known = state in range(states)
        require(known, f"The start state {shown(start)} is not in 0 to {states - 1}.")
        return (np.arange(states) == start).astype(float)
    chances = as_numbers(start)
    valid = chances.shape == (states,) and chances.min() >= 0 and abs(chances.sum() - 1) < 1e-6
    require(valid, f"`start` must be a state, or {states} probabilities that sum to 1.")
    return chances / chances.sum()


def tabular_task(
    transitions: ArrayLike, *, start: int | ArrayLike = 0, max_steps: int, timeout_reward: float = 0
) -> TabularTask:
    """A task from a table of its transitions.

    Args:
        transitions: Rows of (state, action, probability, next state, reward, ends the game).
            States and actions count from 0, and each state offers every action. A state that is
            only ever entered as a game ends needs no rows.
        start: The state in which a game begins, or a probability for each state.
        max_steps: The step limit of a game.
        timeout_reward: Added to the last step of a game that reaches the limit without ending.

    Returns:
        The task, for any learner and for the exact solver.
    """
    rows = as_numbers(transitions)
    require(
        rows.ndim == 2 and rows.shape[1] == 6 and rows[:, 2].any(),
        "Give transitions as rows of six numbers: "
        "state, action, probability, next state, reward, ends.",
    )
    require(_is_index(rows[:, [0, 1, 3]]), "States and actions must be whole numbers from 0.")
    require(rows[:, 2] >= 0, "Probabilities must be 0 or more.")
    require(abs(rows[:, 4]) <= LARGEST_OUTCOME, f"Rewards must be within ±{LARGEST_OUTCOME:g}.")
    require(np.isin(rows[:, 5], (0, 1)), "The sixth number of a row, `ends`, must be 0 or 1.")
    max_steps = whole_number("max_steps", max_steps, 1, MOST_STEPS)
    number_within("timeout_reward", timeout_reward, -LARGEST_OUTCOME, LARGEST_OUTCOME)

    states, actions = int(rows[:, [0, 3]].max()) + 1, int(rows[:, 1].max()) + 1
    require(states * actions <= 10**7, "The limit is 10 million pairs of state and action.")
    chances = _start_chances(start, states)
    rows = rows[rows[:, 2] > 0]
    in_play = np.concatenate([rows[:, 0], rows[rows[:, 5] == 0, 3], np.flatnonzero(chances)])
    if len(final := np.setdiff1d(np.arange(states), in_play)):
        state, action = (grid.ravel() for grid in np.meshgrid(final, np.arange(actions)))
        one = np.ones(len(state))
        rows = np.vstack([rows, np.column_stack([state, action, one, state, 0 * one, one])])

    pair = (rows[:, 0] * actions + rows[:, 1]).astype(np.int64)
    totals = np.bincount(pair, rows[:, 2], states * actions)
    if (wrong := np.flatnonzero(abs(totals - 1) > 1e-6)).size:
        raise InputError(
            f"The probabilities of state {wrong[0] // actions}, action {wrong[0] % actions} "
            f"sum to {totals[wrong[0]]:g}. Make them sum to 1."
        )
    order = np.argsort(pair, kind="stable")
    rows, probability = rows[order], (rows[:, 2] / totals[pair])[order]
    offsets = np.concatenate([[0], np.cumsum(np.bincount(pair))])
    return TabularTask(
        states,
        actions,
        offsets,
        probability,
        _cumulative_by_pair(probability, offsets),
        rows[:, 3].astype(np.int64),
        rows[:, 4].copy(),
        rows[:, 5] != 0,
        np.flatnonzero(chances).copy(),
        np.cumsum(chances[chances > 0]),
        int(max_steps),
        float(timeout_reward),
    )


def repeated_choice(options: Sequence[Iterable[tuple[float, float]]]) -> TabularTask:
    """A bandit task: each game is one choice among gambles.

    Args:
        options: For each option, a list of (probability, payoff).

    Returns:
        A task of one state, whose actions are the options in their order.
    """
    example = "such as [[(1, 3)], [(0.8, 4), (0.2, 0)]]"
    listed = list(options) if isinstance(options, Iterable) else []
    require(len(listed), f"`options` must hold a list of (probability, payoff) each, {example}.")
    rows = []
    for option, results in enumerate(listed):
        name = f"`options[{option}]`"
        gamble = as_numbers(list(results) if isinstance(results, Iterable) else None)
        require(
            gamble.ndim == 2 and gamble.shape[1] == 2,
            f"{name} must be a list of one or more (probability, payoff), such as [(1, 3)].",
        )
        total = gamble[:, 0].sum()
        require(gamble[:, 0] >= 0, f"The probabilities of {name} must be 0 or more.")
        require(
            abs(total - 1) <= 1e-6,
            f"The probabilities of {name} sum to {total:g}. Make them sum to 1.",
        )
        require(
            abs(gamble[:, 1]) <= LARGEST_OUTCOME,
            f"The payoffs of {name} must be numbers within ±{LARGEST_OUTCOME:g}.",
        )
        rows += [(0, option, chance, 0, payoff, True) for chance, payoff in gamble]
    return tabular_task(rows, max_steps=1)


def require_task(task: Any) -> None:
    require(
        isinstance(task, TabularTask),
        f"`task` must come from tabular_task, repeated_choice or from_gymnasium, "
        f"but is {shown(task)}.",
    )
    whole_number("max_steps", task.max_steps, 1, MOST_STEPS)  # `_replace` checks nothing


def require_shape(task: TabularTask, shape: tuple[int, ...]) -> None:
    """Compiled code does not check its indices, so a learner must fit its task."""
    require_task(task)
    require(
        shape == (task.states, task.actions),
        f"The task has {task.states} states and {task.actions} actions, not {shape}.",
    )
