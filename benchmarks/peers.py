"""PyIBL and SpeedyIBL on a tabular task, each set up to do as little as the model allows.

Options are integers, nothing is traced, and no provisional instance is stored. PyIBL is given an
attribute, since without one it keeps no index and searches all of its memory for every option.
"""

import random
import time
from typing import Any

import numpy as np
import pyibl
import speedyibl

from whodecides.learning import Games, IBLLearner, IBLSettings, TabularTask
from whodecides.learning.protocol import Runner

_SAMPLES, _SAMPLED_DECISIONS = 5, 400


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

    def advance(self, clock: int) -> None:
        self.agent.advance(0, max(clock, self.agent.time))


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

    def advance(self, clock: int) -> None:
        self.agent.t = max(clock, self.agent.t)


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


def sampled_nanoseconds(
    kind: Any, task: TabularTask, games: int, settings: IBLSettings, seed: int
) -> float:
    """What a decision of the peer would cost over the very run that ours makes with this seed.

    In the middle of each fifth of that run, the peer is handed our memory and plays some hundred
    decisions. Each fifth then counts by its number of decisions.
    """
    ours, peer = IBLLearner(task, settings, seed), kind(task.states * task.actions, settings)
    runner, handed, costs, weights = Runner(task, np.random.default_rng(seed)), 0, [], []
    for _ in range(_SAMPLES):
        before = ours.clock
        ours.train(task, games // _SAMPLES // 2)
        state, clock = ours.state(), ours.clock
        peer.advance(clock)
        uses = [np.repeat(state[name], state["uses"]).tolist() for name in ("options", "outcomes")]
        for option, outcome, when in zip(*uses, state["times"].tolist(), strict=True):
            if when > handed:
                peer.store(option, outcome, clock - when)
        handed, decisions, started = clock, 0, time.process_time()
        while decisions < _SAMPLED_DECISIONS:
            log = Games.blank(task, 1)
            _train_one(peer, runner, log)
            decisions += int(log.lengths[0])
        costs.append((time.process_time() - started) / decisions)
        ours.train(task, games // _SAMPLES // 2)
        weights.append(ours.clock - before)
    return 1e9 * float(np.average(costs, weights=weights))
