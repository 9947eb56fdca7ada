"""What every learner of tabular tasks offers."""

import json
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from whodecides.learning.task import Games, TabularTask
from whodecides.progress import Advance

State = dict[str, NDArray[Any]]
"""All that a learner needs to carry on exactly where it stopped."""


class Learner(Protocol):
    def train(self, task: TabularTask, games: int, advance: Advance = ...) -> Games: ...
    def policy(self) -> NDArray[np.float64]: ...
    def state(self) -> State: ...
    def restore(self, state: State) -> None: ...


def copy_into(own: State, saved: State) -> None:
    for name, array in own.items():
        if saved[name].shape != array.shape:
            raise ValueError(f"{name} has the wrong shape")
        array[...] = saved[name]


def generator_state(rng: np.random.Generator) -> NDArray[np.str_]:
    return np.array(json.dumps(rng.bit_generator.state))


def restore_generator(rng: np.random.Generator, state: NDArray[np.str_]) -> None:
    rng.bit_generator.state = json.loads(str(state))
