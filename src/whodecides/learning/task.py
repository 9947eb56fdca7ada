"""A tabular task: all that a learner or the solver knows about a problem."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whodecides.errors import InputError
from whodecides.settings.learning import LARGEST_OUTCOME

MOST_STEPS = 100_000


class TabularTask(NamedTuple):
    """Sparse transitions. Build one with `tabular_task`, `repeated_choice` or `from_gymnasium`.

    The results of action a in state s are entries `offsets[i]:offsets[i + 1]` of the arrays that
    follow, where i = s × actions + a.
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
    """Added to the last step of a game that reaches `max_steps` without ending."""

    def pairs(self) -> NDArray[np.int64]:
        """Each entry's s × actions + a."""
        return np.repeat(np.arange(self.states * self.actions), np.diff(self.offsets))

    def start_distribution(self) -> NDArray[np.float64]:
        distribution = np.zeros(self.states)
        distribution[self.start_states] = np.diff(self.start_cumulative, prepend=0)
        return distribution


@dataclass(frozen=True)
class Games:
    """What happened in each game. With many agents, the per-game arrays have a row for each."""

    lengths: NDArray[np.int32]
    rewards: NDArray[np.float64]
    """Each game's total."""
    ended: NDArray[np.bool_]
    """False where time ran out."""
    first_actions: NDArray[np.int32]
    """In a repeated choice, the option taken."""
    visits: NDArray[np.int64]
    """Decisions by state and action, summed over games and agents."""

    @classmethod
    def blank(cls, task: TabularTask, *shape: int) -> "Games":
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


def _require(condition: Any, message: str) -> None:
    if not np.all(condition):
        raise InputError(message)


def _is_index(values: NDArray[Any]) -> Any:
    return (values >= 0) & (values < 2**31) & (values == np.floor(values))


def _cumulative_by_pair(probability: NDArray[Any], offsets: NDArray[Any]) -> NDArray[Any]:
    cumulative, first, sizes = probability.copy(), offsets[:-1], np.diff(offsets)
    for position in range(1, sizes.max()):
        first, sizes = first[sizes > position], sizes[sizes > position]
        cumulative[first + position] += cumulative[first + position - 1]
    return cumulative


def _start_chances(start: int | ArrayLike, states: int) -> NDArray[np.float64]:
    if isinstance(start, int | np.integer):
        _require(0 <= start < states, f"The start state {start} is not in 0 to {states - 1}.")
        return (np.arange(states) == start).astype(float)
    chances = np.asarray(start, dtype=float)
    valid = chances.shape == (states,) and chances.min() >= 0 and abs(chances.sum() - 1) < 1e-6
    _require(valid, f"`start` must be a state, or {states} probabilities that sum to 1.")
    return chances / chances.sum()


def tabular_task(
    transitions: ArrayLike, *, start: int | ArrayLike = 0, max_steps: int, timeout_reward: float = 0
) -> TabularTask:
    """A task from rows of (state, action, probability, next state, reward, ends the game).

    States and actions count from 0, and each state offers every action. `start` is a state or a
    probability for each. A state that is only ever entered as a game ends needs no rows.
    """
    try:
        rows = np.asarray(transitions, dtype=float)
    except (TypeError, ValueError):
        rows = np.empty(0)
    _require(
        rows.ndim == 2 and rows.shape[1] == 6 and rows[:, 2].any(),
        "Give transitions as rows of six numbers: "
        "state, action, probability, next state, reward, ends.",
    )
    _require(_is_index(rows[:, [0, 1, 3]]), "States and actions must be whole numbers from 0.")
    _require(rows[:, 2] >= 0, "Probabilities must be 0 or more.")
    rewards = np.append(rows[:, 4], timeout_reward)
    _require(abs(rewards) <= LARGEST_OUTCOME, f"Rewards must be within ±{LARGEST_OUTCOME:g}.")
    _require(1 <= max_steps <= MOST_STEPS, f"`max_steps` must be 1 to {MOST_STEPS:,}.")

    states, actions = int(rows[:, [0, 3]].max()) + 1, int(rows[:, 1].max()) + 1
    _require(states * actions <= 10**7, "The limit is 10 million pairs of state and action.")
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
    """One choice a game. Each option is a list of (probability, payoff)."""
    rows = [
        (0, option, probability, 0, payoff, True)
        for option, results in enumerate(options)
        for probability, payoff in results
    ]
    return tabular_task(rows, max_steps=1)


def from_gymnasium(environment: Any, max_steps: int | None = None) -> TabularTask:
    """The task of an environment with a transition table `P`, such as FrozenLake or Taxi.

    `max_steps` defaults to the environment's time limit.
    """
    core = environment.unwrapped
    _require(
        hasattr(core, "P") and hasattr(core, "initial_state_distrib"),
        f"{type(core).__name__} has no transition table (`P` and `initial_state_distrib`). "
        "Step an `Agent` through it instead.",
    )
    _require(
        not getattr(core, "fickle_passenger", False),
        "Taxi's table leaves out its fickle passenger. Step an `Agent` through it instead.",
    )
    if max_steps is None:
        max_steps = getattr(environment.spec, "max_episode_steps", None)
    if max_steps is None:
        raise InputError(f"{type(core).__name__} has no time limit. Give `max_steps`.")
    rows = [
        (state, action, *result)
        for state, by_action in core.P.items()
        for action, results in by_action.items()
        for result in results
    ]
    return tabular_task(rows, start=core.initial_state_distrib, max_steps=max_steps)


def require_shape(task: TabularTask, shape: tuple[int, ...]) -> None:
    """Compiled code does not check its indices, so a learner or policy must fit its task."""
    _require(
        shape == (task.states, task.actions),
        f"The task has {task.states} states and {task.actions} actions, not {shape}.",
    )
