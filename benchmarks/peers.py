"""PyIBL and SpeedyIBL on a tabular task, each set up to do as little as the model allows.

Options are integers, nothing is traced, and no provisional instance is stored. PyIBL is given an
attribute, since without one it keeps no index and searches all of its memory for every option.
"""

import random
from typing import Any

import numpy as np
import pyibl
import speedyibl

from whodecides.learning import Games, IBLSettings, TabularTask
from whodecides.learning.runner import Runner


class PyIBL:
    def __init__(self, options: int, settings: IBLSettings) -> None:
        self.agent = pyibl.Agent(["option"], noise=settings.noise, decay=settings.decay)
        self.agent.populate([[option] for option in range(options)], settings.default_utility)

    def choose(self, options: list[int]) -> int:
        self.agent.advance()
        choice: int = self.agent.choose([[option] for option in options])[0]
        self.agent._pending_decision = None  # quicker than any public way to defer the outcome
        return choice

    def store(self, option: int, outcome: float, age: int) -> None:
        self.agent.populate([[option]], outcome, self.agent.time - age)


class SpeedyIBL:
    def __init__(self, options: int, settings: IBLSettings) -> None:
        self.agent = speedyibl.Agent(None, settings.noise, settings.decay)
        for option in range(options):
            self.agent.populate_at(option, 0, settings.default_utility)

    def choose(self, options: list[int]) -> int:
        choice: int = self.agent.choose(options)
        self.agent.t += 1
        return choice

    def store(self, option: int, outcome: float, age: int) -> None:
        self.agent.populate_at(option, self.agent.t - age, outcome)


def _train_one(peer: Any, runner: Runner, log: Games) -> None:
    actions = runner.task.actions

    def choose(state: int) -> int:
        return int(peer.choose(list(range(state * actions, (state + 1) * actions))) % actions)

    for number in range(len(log.lengths)):
        game = runner.play(choose)
        outcome, last = sum(game.rewards), len(game.actions) - 1
        for step, (state, action) in enumerate(zip(game.states, game.actions, strict=True)):
            peer.store(state * actions + action, outcome, last - step)
        game.record(log, number)


def train_peers(
    kind: Any, task: TabularTask, agents: int, games: int, settings: IBLSettings, seed: int
) -> Games:
    random.seed(seed)
    log, runner = Games.blank(task, agents, games), Runner(task, np.random.default_rng(seed))
    for row in range(agents):
        own = (log.lengths[row], log.rewards[row], log.ended[row], log.first_actions[row])
        _train_one(kind(task.states * task.actions, settings), runner, Games(*own, log.visits))
    return log
