"""What every learner of tabular tasks offers."""

import json
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from whodecides.learning.checks import require
from whodecides.learning.task import Games, TabularTask
from whodecides.progress import Advance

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
