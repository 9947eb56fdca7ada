"""A task from a table or a Gymnasium id, and a policy from a table, an array or a function."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.checks import require
from whodecides._support.errors import InputError
from whodecides._support.files import PathLike
from whodecides._support.plugins import blaming, is_reference, load_function
from whodecides.delegation.choices import reachable
from whodecides.delegation.policies import as_policy
from whodecides.delegation.tasks.named import (
    NamedTask,
    filled_numbers,
    in_order,
    labels,
    named,
    numbered,
    probabilities,
    stated_ends,
    summing_to_one,
)
from whodecides.learning.environments import from_gymnasium
from whodecides.learning.task import tabular_task
from whodecides.tables import UserTable, read_data
from whodecides.tables.labels import whole_numbers_plain
from whodecides.tables.spelling import is_missing

USUAL_LIMIT = 200
_NAMES = ("state", "action", "next_state")
_STANDS = "RGYB"


def _start(data: UserTable, state: NDArray[Any], names: tuple[str, ...], start: Any) -> Any:
    chances = np.zeros(len(names))
    if start is not None:
        for name in map(str, [start] if np.ndim(start) == 0 else start):
            require(name in names, f"The start `{name}` is not a state of the task.")
            chances[names.index(name)] = 1
    elif data.has("start"):
        weights = data.numbers("start").fillna(0)
        data.refuse(weights < 0, "`start` must be 0 or more.")
        np.maximum.at(chances, state, weights.to_numpy())
    require(
        chances.any(),
        "The task has no start. Give --start STATE, or a column `start` with a 1 on a row of each "
        "state in which a game can begin.",
    )
    return chances / chances.sum()


def _names(data: UserTable) -> tuple[pd.Series, pd.Series, pd.Series]:
    """If each state as it is spelt offers each action, then `a` and `A` are meant to differ."""
    here, move, there = (whole_numbers_plain(data.text(name)) for name in _NAMES)
    whole = (move.groupby(here).nunique() == move.nunique()).all()
    here, move = (
        labels(data, name, set(typed) - {""} if whole else ())
        for name, typed in (("state", here), ("action", move))
    )
    ends = {text for text in there.unique() if text and is_missing(text)}
    return here, move, labels(data, "next_state", {*here, *ends})


def read_task(
    transitions: PathLike | pd.DataFrame, start: Any = None, max_steps: int = USUAL_LIMIT
) -> NamedTask:
    """Read a task from a table with a row for each result of each action in each state.

    Args:
        transitions: A file or a DataFrame with `state`, `action`, `next_state` and `reward`, and
            optionally `probability`, `ends` and `start`. A state with no rows ends the game.
        start: The name of the first state, or a list of equally likely ones. By default the
            column `start` gives each state's weight.
        max_steps: The step limit of a game.

    Returns:
        The task, with the table's names for its states and actions.
    """
    data = read_data(transitions, wanted=("probability", "reward"), text=_NAMES)
    here, move, there = _names(data)
    states, actions = in_order(here, there), in_order(move)
    state, after = (numbered(data, column, states, "state") for column in (here, there))
    action = numbered(data, move, actions, "action")
    offered = move.groupby(here).transform("nunique")
    data.refuse(
        offered < len(actions),
        lambda row: (
            f"state `{here[row]}` has no row for the action "
            f"`{min(set(actions) - set(move[here == here[row]]))}`. Every state must offer every "
            "action. Add one that stays in place."
        ),
    )
    pair = pd.factorize(state * len(actions) + action)[0]
    chance = summing_to_one(data, probabilities(data), pair, "state " + here + ", action " + move)
    ends, final = stated_ends(data), ~np.isin(after, state)
    if ends is not None:
        data.refuse(
            pd.Series(final & ~ends),
            lambda row: (
                f"the game goes on in `{there[row]}`, which has no rows. Check its "
                "spelling, add them, or mark this row as an end."
            ),
        )
    first = _start(data, state, states, start)
    require(np.isin(np.flatnonzero(first), state), "A game cannot start in a state with no rows.")
    rows = (
        state,
        action,
        chance,
        after,
        filled_numbers(data, "reward"),
        final if ends is None else ends,
    )
    ordered = np.column_stack(rows)[np.lexsort(rows[::-1])]  # the order of rows must not matter
    notes = [*data.warnings, *data.notes]
    if ends is None and final.any():
        notes.append(f"A game ends in {', '.join(in_order(there[final])[:10])}: they have no rows.")
    return NamedTask(
        tabular_task(ordered, start=first, max_steps=max_steps), states, actions, None, notes
    )


def _policy_table(path: str, named: NamedTask) -> NDArray[np.float64]:
    data = read_data(path, wanted=["probability"], text=("state", "action"))
    here = labels(data, "state", named.states)
    state = numbered(data, here, named.states, "state")
    action = numbered(data, labels(data, "action", named.actions), named.actions, "action")
    table = np.zeros(named.task[:2])
    np.add.at(
        table, (state, action), summing_to_one(data, probabilities(data), state, "state " + here)
    )
    absent = ~table.any(axis=1)
    if len(needed := np.flatnonzero(absent & reachable(named.task))):
        raise InputError(
            f"{path} has no row for the state `{named.states[needed[0]]}`, which a game can "
            f"reach. Add the {len(needed):,} that are missing."
        )
    table[absent] = 1 / named.task.actions
    return table


def _policy_function(reference: str, named: NamedTask) -> Any:
    """It is given, and may answer with, the task's own names. Whole numbers come as int."""
    function, numbers = load_function(reference), {n: i for i, n in enumerate(named.actions)}

    def choose(state: int) -> Any:
        name = named.states[state]
        with blaming():
            answer = function(int(name) if name.isdecimal() else name)
        if np.ndim(answer) == 0 and str(answer).removesuffix(".0") not in numbers:
            raise InputError(
                f"{reference} gives `{answer}` for the state `{name}`, which is no action."
            )
        return answer if np.ndim(answer) else numbers[str(answer).removesuffix(".0")]

    return choose


def read_policy(source: str, named: NamedTask) -> NDArray[np.float64]:
    """From `file.py:function`, an `.npy` array, or a table of states and actions."""
    if is_reference(source):
        return as_policy(named.task, _policy_function(source, named), source)
    if Path(source).suffix.lower() != ".npy":
        return _policy_table(source, named)
    try:
        array = np.load(source, allow_pickle=False, mmap_mode="r")
    except (ValueError, EOFError):
        raise InputError(f"{source} is not an array of numbers. Write it with np.save.") from None
    return as_policy(named.task, array, source)


def _taxi_layout(core: Any, states: int) -> pd.DataFrame:
    rows = []
    for row, column, passenger, goal in (core.decode(state) for state in range(states)):
        at = f"Fare at {_STANDS[passenger]}" if passenger < len(_STANDS) else "Fare on board"
        sign = _STANDS[core.locs.index((row, column))] if (row, column) in core.locs else ""
        rows.append((f"{at}, to {_STANDS[goal]}", row, column, sign))
    return pd.DataFrame(rows, columns=["panel", "row", "column", "sign"])


def _layout(core: Any, states: int) -> pd.DataFrame | None:
    if hasattr(core, "decode") and len(getattr(core, "locs", ())) == len(_STANDS):
        return _taxi_layout(core, states)
    if hasattr(core, "_cliff"):
        signs = np.where(core._cliff, "C", "")
        signs.flat[core.start_state_index], signs.flat[-1] = "S", "G"
    elif np.size(getattr(core, "desc", ())) == states and np.ndim(core.desc) == 2:
        signs = np.char.replace(core.desc.astype(str), "F", "")
    else:
        return None
    row, column = np.indices(signs.shape).reshape(2, -1)
    return pd.DataFrame({"panel": "", "row": row, "column": column, "sign": signs.ravel()})


def gymnasium_task(name: str, options: Mapping[str, Any], max_steps: int | None) -> NamedTask:
    try:
        import gymnasium
    except ModuleNotFoundError:
        raise InputError(
            f"{name} is not a file. If it is a Gymnasium id, run `pip install gymnasium` first."
        ) from None
    try:
        with warnings.catch_warnings(action="ignore"):
            environment = gymnasium.make(name, **options)
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise InputError(f"{name} is neither a file nor a Gymnasium id. {error}") from None
    except (TypeError, ValueError, LookupError) as error:
        cause = str(error).partition(" was raised")[0]
        raise InputError(f"--env-options: {name} does not take {dict(options)}: {cause}") from None
    limit = max_steps or getattr(environment.spec, "max_episode_steps", None) or USUAL_LIMIT
    plain = named(from_gymnasium(environment, limit))
    layout = _layout(environment.unwrapped, plain.task.states)
    return NamedTask(plain.task, plain.states, plain.actions, layout)
