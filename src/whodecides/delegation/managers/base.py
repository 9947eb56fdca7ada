"""The base of managers that are written in Python."""

import importlib.util
import sys
from abc import ABC, abstractmethod
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whodecides.errors import InputError
from whodecides.learning.protocol import State, generator_state, restore_generator
from whodecides.learning.runner import Game, Runner, draw_action
from whodecides.learning.solver import checked_policy
from whodecides.learning.task import Games, TabularTask
from whodecides.progress import Advance, unwatched


class Manager(ABC):
    """Define `start`, `policy` and `learn`. Attributes that are NumPy arrays can be saved."""

    def __init__(self, states: int, agents: int, max_steps: int, rng: np.random.Generator) -> None:
        self.states, self.agents, self.max_steps, self.rng = states, agents, max_steps, rng
        self.start()

    @abstractmethod
    def start(self) -> None:
        """Set up a memory."""

    @abstractmethod
    def policy(self) -> NDArray[np.float64]:
        """The chance of picking each agent in each state, in the next game."""

    @abstractmethod
    def learn(self, game: Game) -> None:
        """Take in a finished game. Its actions are agents, from 0, and its rewards minus costs."""

    def _choose(self, policy: NDArray[np.float64], state: int) -> int:
        return draw_action(policy[state], self.rng)

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        log, runner = Games.blank(task, games), Runner(task, self.rng)
        for number in range(games):
            game = runner.play(partial(self._choose, checked_policy(task, self.policy())))
            game.record(log, number)
            self.learn(game)
            advance(1)
        return log

    def state(self) -> State:
        arrays = {name: v for name, v in vars(self).items() if isinstance(v, np.ndarray)}
        return arrays | {"rng": generator_state(self.rng)}

    def restore(self, state: State) -> None:
        restore_generator(self.rng, state["rng"])
        vars(self).update({name: array for name, array in state.items() if name != "rng"})


def import_manager(reference: str) -> type[Manager]:
    """The class that `your_file.py:YourClass` names. This runs the file."""
    file, _, name = reference.rpartition(":")
    spec = importlib.util.spec_from_file_location(f"users_manager_{name}", file)
    if not (Path(file).is_file() and spec and spec.loader):
        raise InputError(f"The manager {reference} needs the file {file}. Check the path.")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise InputError(f"{file} fails when it runs: {error!r}. Mend it.") from None
    kind = getattr(module, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Manager)):
        raise InputError(f"{file} has no class {name} based on whodecides.delegation.Manager.")
    if missing := sorted(kind.__abstractmethods__):
        raise InputError(f"{file}: {name} has no method `{missing[0]}`. Define it.")
    return kind
