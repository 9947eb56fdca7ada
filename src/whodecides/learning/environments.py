"""A Gymnasium environment as a tabular task, with what its wrappers do to it."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from whodecides._support.checks import require, shown
from whodecides._support.errors import InputError
from whodecides._support.streams import stream
from whodecides.learning.task import TabularTask, tabular_task

Row = tuple[int, int, float, int, float, bool]
_INSTEAD = "Step an `Agent` through it instead."
_WATCHERS = (
    "AddWhiteNoise",
    "Autoreset",
    "HumanRendering",
    "ObstructView",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
)
"""Gymnasium's wrappers that leave each game as it is."""
_CHECKED_STEPS = 2000


def from_gymnasium(environment: Any, max_steps: int | None = None) -> TabularTask:
    """The task of an environment with a transition table `P`, such as FrozenLake or Taxi.

    Time limits, and wrappers that map rewards or actions, become part of the task. Wrappers that
    only watch are passed over, and any other is refused by name. The table is then checked
    against random steps in a copy of the environment.

    Args:
        environment: What `gymnasium.make` returns, with any wrappers around it.
        max_steps: The step limit of an episode, in place of the environment's shortest one.

    Returns:
        The task, with the environment's own numbers for states and actions.
    """
    require(
        hasattr(environment, "unwrapped"),
        f"`environment` must be one such as gymnasium.make('FrozenLake-v1') returns, "
        f"not {shown(environment)}.",
    )
    core, name = environment.unwrapped, type(environment.unwrapped).__name__
    require(
        hasattr(core, "P") and hasattr(core, "initial_state_distrib"),
        f"{name} has no transition table (`P` and `initial_state_distrib`). {_INSTEAD}",
    )
    require(
        not getattr(core, "fickle_passenger", False),
        f"Taxi's table leaves out its fickle passenger. {_INSTEAD}",
    )
    rows = [
        (state, action, *result)
        for state, by_action in core.P.items()
        for action, results in by_action.items()
        for result in results
    ]
    wrappers = _active_wrappers(environment)
    for wrapper in wrappers:
        rows = _through(wrapper, rows)
    if max_steps is None:
        limits = [each._max_episode_steps for each in wrappers if _acts_as(each, "TimeLimit")]
        max_steps = min(limits, default=getattr(environment.spec, "max_episode_steps", None))
    if max_steps is None:
        raise InputError(f"{name} has no time limit. Give `max_steps`.")
    task = tabular_task(rows, start=core.initial_state_distrib, max_steps=max_steps)
    if hasattr(core, "step") and not _acts_as(core, "Env"):  # else it is a table and no more
        _check_by_playing(task, core, wrappers)
    return task


def _acts_as(wrapper: Any, name: str) -> bool:
    """Whether it steps and resets as Gymnasium's class of that name. A subclass may not."""
    import gymnasium

    kind: Any = getattr(gymnasium, name, None) or getattr(gymnasium.wrappers, name, None)
    own = type(wrapper)
    return bool(kind) and issubclass(own, kind) and (own.step, own.reset) == (kind.step, kind.reset)


def _active_wrappers(environment: Any) -> list[Any]:
    """Innermost first."""
    found = []
    while environment is not environment.unwrapped:
        if not any(_acts_as(environment, name) for name in ("Wrapper", *_WATCHERS)):
            found.append(environment)
        environment = environment.env
    return found[::-1]


def _through(wrapper: Any, rows: list[Row]) -> list[Row]:
    """The transitions as they look from outside the wrapper."""
    if _acts_as(wrapper, "TimeLimit"):
        return rows
    if _acts_as(wrapper, "RewardWrapper"):
        with _placing(wrapper.unwrapped) as place:
            return [(*row[:4], place(row[3], wrapper.reward, row[4]), row[5]) for row in rows]
    if _acts_as(wrapper, "ActionWrapper") and hasattr(wrapper.action_space, "n"):
        results: dict[tuple[int, int], list[Row]] = {}
        for row in rows:
            results.setdefault(row[:2], []).append(row)
        with _placing(wrapper.unwrapped) as place:
            return [
                (state, action, *row[2:])
                for state in wrapper.unwrapped.P
                for action in range(wrapper.action_space.n)
                for row in results.get((state, int(place(state, wrapper.action, action))), ())
            ]
    if _acts_as(wrapper, "ObservationWrapper") and all(
        _state_of(wrapper.observation(state)) == state for state in wrapper.unwrapped.P
    ):
        return rows
    raise InputError(
        f"The wrapper {type(wrapper).__name__} may change the task in a way that a transition "
        f"table cannot hold. Leave it out if it only watches. Otherwise: {_INSTEAD}"
    )


@contextmanager
def _placing(core: Any) -> Iterator[Callable[..., Any]]:
    """Call a wrapper's function with the environment in a given state, which it may read."""

    def place(state: int, function: Callable[[Any], Any], argument: Any) -> Any:
        core.s = state
        return function(argument)

    before = dict(vars(core))
    try:
        yield place
    finally:
        vars(core).clear()
        vars(core).update(before)


def _state_of(observation: Any) -> int | None:
    """A state's number, given as such or one-hot."""
    seen = np.ravel(observation)
    if seen.dtype.kind not in "biuf":
        return None
    if seen.size == 1:
        return int(seen[0]) if seen[0] == int(seen[0]) else None
    return int(seen.argmax()) if np.count_nonzero(seen) == 1 else None


def _check_by_playing(task: TabularTask, core: Any, wrappers: list[Any]) -> None:
    """Finds what no table shows: rewards that depend on the past, or a `step` that ignores `P`."""
    played = copy.copy(core)
    played.render_mode = None
    for wrapper in wrappers:
        inner, played = played, copy.copy(wrapper)
        played.env = inner
    names = [type(each).__name__ for each in (core, *wrappers) if not _acts_as(each, "TimeLimit")]
    differs = f"{' in '.join(names)} does not play as its table says"
    actions = stream(0, "gymnasium").integers(task.actions, size=_CHECKED_STEPS).tolist()
    state, over = None, True
    for step, action in enumerate(actions):
        if over:
            state = _state_of(played.reset(seed=step)[0])
            require(state in task.start_states, f"{differs}: it began in {state}. {_INSTEAD}")
        observation, reward, ended, timed_out, _ = played.step(action)
        pair, after = int(state or 0) * task.actions + action, _state_of(observation)
        own = slice(task.offsets[pair], task.offsets[pair + 1])
        same = (task.next_state[own] == after) & (task.ends[own] == ended)
        if not (same & (abs(task.reward[own] - reward) <= 1e-6 * abs(reward))).any():
            raise InputError(
                f"{differs}: action {action} in state {state} led to state {after} "
                f"with the reward {float(reward):g}. {_INSTEAD}"
            )
        state, over = after, ended or timed_out
