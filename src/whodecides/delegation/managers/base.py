"""The base of managers that are written in Python."""

from abc import ABC, abstractmethod
from functools import partial

import numpy as np
from numpy.typing import NDArray

from whodecides._support.progress import Advance, unwatched
from whodecides.learning.protocol import (
    Game,
    Runner,
    State,
    draw_action,
    generator_state,
    restore_generator,
)
from whodecides.learning.solver import checked_policy
from whodecides.learning.task import Games, TabularTask


class Manager(ABC):
    """The base of a manager of your own. Define `start`, `policy` and `learn`.

    Attributes that are NumPy arrays are saved with it. The arguments become attributes.

    Args:
        states: The number of the manager's states.
        agents: The number of agents.
        max_steps: The step limit of a game.
        rng: The source of all its randomness.
    """

    def __init__(self, states: int, agents: int, max_steps: int, rng: np.random.Generator) -> None:
        self.states, self.agents, self.max_steps, self.rng = states, agents, max_steps, rng
        self.start()

    @abstractmethod
    def start(self) -> None:
        """Set up a memory."""

    @abstractmethod
    def policy(self) -> NDArray[np.float64]:
        """The chance of picking each agent in the next game, by [state, agent]."""

    @abstractmethod
    def learn(self, game: Game) -> None:
        """Take in a finished game.

        Args:
            game: The `states`, `actions` (agents, from 0) and `rewards` of its steps, its
                `final_state`, and whether it `ended` in time.
        """

    def _choose(self, policy: NDArray[np.float64], state: int) -> int:
        return draw_action(policy[state], self.rng)

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        """Play games under `policy`, and `learn` from each.

        Args:
            task: The manager's task, as the team gives it.
            games: The number of games.
            advance: Called with 1 after each.

        Returns:
            Each game's length and reward.
        """
        name = f"the policy of {type(self).__name__}"
        log, runner = Games.blank(task, games), Runner(task, self.rng)
        for number in range(games):
            game = runner.play(partial(self._choose, checked_policy(task, self.policy(), name)))
            game.record(log, number)
            self.learn(game)
            advance(1)
        return log

    def state(self) -> State:
        """Its arrays and the state of its randomness, by name."""
        arrays = {
            name: value
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) and not value.dtype.hasobject
        }
        return arrays | {"rng": generator_state(self.rng)}

    def restore(self, state: State) -> None:
        """Carry on where a saved manager stopped.

        Args:
            state: What its `state()` gave.
        """
        restore_generator(self.rng, state["rng"])
        vars(self).update({name: array for name, array in state.items() if name != "rng"})
