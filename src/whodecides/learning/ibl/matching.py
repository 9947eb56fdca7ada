"""Partial matching: an option also recalls the instances of similar states and actions.

Each loses `mismatch_penalty` × (1 − similarity) of its activation, for the state and again for the
action. All instances of one list share both, so the loss is one number for each option and list.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whodecides._support.checks import is_number, number_within, require, shown
from whodecides._support.errors import InputError
from whodecides.learning.fastmath import LN2
from whodecides.learning.protocol import State, require_saved, saved_array
from whodecides.learning.task import as_numbers

Measure = Callable[[Any, Any], float] | ArrayLike | bool
"""A function of two values, a matrix by their numbers or labels, or True for mere equality."""
Similarity = Measure | Mapping[str, Measure]
PARTS = "state", "action"
LARGEST_PENALTY = 1000
MOST_COMPARED = 5000
_ROUNDING = 1e-6  # a cosine computed in float32 may pass 1 by so much


class Matching(NamedTuple):
    """Partial matching on a tabular task. A matrix without rows means that a part must be equal."""

    penalty: float
    states: NDArray[np.float64]
    actions: NDArray[np.float64]
    # Working space, for the lists that one option matches:
    lists: NDArray[np.int64]
    ends: NDArray[np.int64]
    losses: NDArray[np.float64]
    """In base 2, like the activations."""

    def for_one_thread(self) -> "Matching":
        return _with_space(self.penalty, self.states, self.actions)


def _with_space(penalty: float, states: NDArray[Any], actions: NDArray[Any]) -> Matching:
    size = max(len(states), 1) * max(len(actions), 1)
    lists, ends = np.zeros(size, np.int64), np.zeros(size, np.int64)
    return Matching(penalty, states, actions, lists, ends, np.zeros(size))


def measures_by_part(similarity: Any, mismatch_penalty: Any) -> dict[str, Any]:
    """The measure of each part that has one. A lone measure is for states."""
    require(
        (similarity is None) == (mismatch_penalty is None),
        "Partial matching needs both `similarity` and `mismatch_penalty`.",
    )
    if similarity is None:
        return {}
    number_within("mismatch_penalty", mismatch_penalty, 0, LARGEST_PENALTY)
    measures = dict(similarity) if isinstance(similarity, Mapping) else {"state": similarity}
    require(
        bool(measures) and measures.keys() <= set(PARTS),
        f"The keys of `similarity` must be 'state', 'action' or both, not {list(measures)}.",
    )
    return measures


def similarities(
    name: str, measure: Any, sought: Sequence[Hashable], stored: Sequence[Hashable]
) -> NDArray[np.float64]:
    """A checked matrix of [sought, stored]. Equal values are always fully similar."""
    codes = {value: code for code, value in enumerate(stored)}
    equal = np.equal.outer([codes.get(each, -1) for each in sought], [codes[v] for v in stored])
    if measure is True:
        return equal.astype(float)
    if callable(measure):
        answers = [1 if a == b else measure(b, a) for a in sought for b in stored]
        found = np.array([a if is_number(a) or a in (0, 1) else np.nan for a in answers], float)
        found = found.reshape(equal.shape)
    else:
        table, rows, columns = _looked_up(name, measure, sought, stored)
        found = np.where(equal, 1.0, table[np.ix_(rows, columns)])
    wrong = np.argwhere(~((found >= -_ROUNDING) & (found <= 1 + _ROUNDING)))
    if len(wrong):
        row, column = wrong[0]
        raise InputError(
            f"The `{name}` similarity of {shown(sought[row])} and {shown(stored[column])} is "
            f"{found[row, column]:g}. It must be a number from 0 to 1."
        )
    return found


def _looked_up(name: str, measure: Any, *values: Sequence[Hashable]) -> tuple[Any, ...]:
    """The matrix, and the positions of the values along each of its axes."""
    table = measure if isinstance(measure, np.ndarray) and measure.dtype == float else None
    table = as_numbers(measure) if table is None else table
    require(
        table.ndim == 2 and table.shape[0] == table.shape[1],
        f"The `{name}` similarity must be a function, a square matrix or True, "
        f"not {shown(measure)}.",
    )
    labelled = hasattr(measure, "columns")
    axes = (measure.index, measure.columns) if labelled else (range(len(table)),) * 2
    found = []
    for labels, wanted in zip(axes, values, strict=True):
        places = {label: place for place, label in enumerate(labels)}
        if missing := [value for value in wanted if value not in places]:
            known = "is labelled otherwise" if labelled else f"counts from 0 to {len(table) - 1}"
            raise InputError(
                f"The `{name}` similarity has no entry for {shown(missing[0])}: it {known}."
            )
        found.append(np.array([places[value] for value in wanted], int))
    return table, *found


def new_matching(shape: tuple[int, int], similarity: Any, mismatch_penalty: Any) -> Matching | None:
    """For a task with so many states and actions. None is exact matching."""
    if not (measures := measures_by_part(similarity, mismatch_penalty)):
        return None
    tables = []
    for part, size in zip(PARTS, shape, strict=True):
        table = np.empty((0, 0))
        if part in measures:
            require(size <= MOST_COMPARED, f"At most {MOST_COMPARED:,} {part}s can match in part.")
            given = np.shape(as_numbers(measures[part]))
            require(
                len(given) != 2 or given == (size, size),
                f"The `{part}` similarity must be {size} × {size}, as the task has {size} {part}s.",
            )
            table = similarities(part, measures[part], range(size), range(size))
        tables.append(np.ascontiguousarray(table))
    return _with_space(float(mismatch_penalty), *tables)


def matching_state(matching: Matching | None) -> State:
    if matching is None:
        return {}
    return {
        "mismatch_penalty": np.array(matching.penalty),
        "state_similarity": matching.states.copy(),
        "action_similarity": matching.actions.copy(),
    }


def restored_matching(shape: tuple[int, int], state: State) -> Matching | None:
    if "mismatch_penalty" not in state:
        return None
    names = [f"{part}_similarity" for part in PARTS]
    require_saved(all(name in state for name in names), "it lacks a similarity")
    tables = {
        part: state[name] for part, name in zip(PARTS, names, strict=True) if state[name].size
    }
    return new_matching(shape, tables, saved_array(state, "mismatch_penalty", "f", ()).item())


def losses_in_base_two(penalty: float, similarity: Any) -> Any:
    return penalty / LN2 * (1 - similarity)
