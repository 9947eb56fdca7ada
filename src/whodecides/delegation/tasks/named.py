"""A task with the user's own names for its states and actions."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides.learning.task import TabularTask, require_task
from whodecides.tables.spelling import is_missing

if TYPE_CHECKING:
    from whodecides.tables import UserTable

_ENDS = ("ends", "terminated", "terminal", "done")


@dataclass(frozen=True)
class NamedTask:
    """A task as `read_task` gives it.

    Attributes:
        task: The task itself, whose states and actions count from 0.
        states: The name of each state.
        actions: The name of each action.
        layout: For a task that lies on a map, each state's `panel`, `row`, `column` and `sign`.
        notes: What was assumed or left out, in sentences.
    """

    task: TabularTask
    states: tuple[str, ...]
    actions: tuple[str, ...]
    layout: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)


def named(task: Any) -> NamedTask:
    if isinstance(task, NamedTask):
        return task
    require_task(task)
    states, actions = (tuple(map(str, range(count))) for count in task[:2])
    return NamedTask(task, states, actions)


def labels(
    data: "UserTable", name: str, known: Collection[str] = (), *, may_be_empty: bool = False
) -> pd.Series:
    """A column of names. `None` or `NA` is one if it is `known`, or as common as the others."""
    if not (known or may_be_empty):
        counts = data.text(name).value_counts()
        known = [x for x in counts.index[counts >= counts.median() / 2] if x and is_missing(x)]
    text = data.labels(name, known)
    if not may_be_empty:
        data.refuse(text == "", f"`{name}` is empty. Fill it in.")
    return text


def in_order(*columns: pd.Series) -> tuple[str, ...]:
    """The distinct names: whole numbers by their value, and then the rest by their spelling."""
    names = set().union(*(column.unique() for column in columns)) - {""}
    return tuple(sorted(names, key=lambda name: (len(name) if name.isdigit() else np.inf, name)))


def numbered(
    data: "UserTable", column: pd.Series, names: tuple[str, ...], what: str
) -> NDArray[np.int64]:
    numbers = pd.Index(names).get_indexer(column)
    known = ", ".join(names) if len(names) <= 8 else f"{names[0]} to {names[-1]}"
    data.refuse(
        pd.Series(numbers < 0),
        lambda row: f"the task has no {what} `{column[row]}`. Its {what}s are {known}.",
    )
    return np.asarray(numbers, np.int64)


def filled_numbers(data: "UserTable", name: str) -> NDArray[np.float64]:
    numbers = data.numbers(name)
    data.refuse(~np.isfinite(numbers), f"`{name}` needs a number.")
    return np.asarray(numbers, float)


def probabilities(data: "UserTable") -> NDArray[np.float64]:
    """Without the column, each row is certain."""
    name = "probability"
    chances = filled_numbers(data, name) if data.has(name) else np.ones(len(data.table))
    data.refuse(pd.Series((chances < 0) | (chances > 1)), f"`{name}` must be from 0 to 1.")
    return chances


def summing_to_one(
    data: "UserTable", chances: NDArray[np.float64], groups: NDArray[np.int64], of: pd.Series
) -> NDArray[np.float64]:
    """People write a third as 0.33."""
    totals = np.bincount(groups, chances)[groups]
    data.refuse(
        pd.Series(abs(totals - 1) > 0.0101),
        lambda row: (
            f"the probabilities of {of[row]} sum to {totals[row]:g}. "
            "Make the column `probability` sum to 1 there."
        ),
    )
    return np.asarray(chances / totals)


def stated_ends(data: "UserTable") -> NDArray[np.bool_] | None:
    """Which rows end an episode, if a column says so."""
    if not (name := next(filter(data.has, _ENDS), None)):
        return None
    return np.asarray(data.flags(name))
