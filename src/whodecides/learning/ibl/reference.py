"""The same rules on PyIBL, the reference implementation. It suits small runs only."""

import copy
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyibl
from numpy.typing import NDArray

from whodecides.errors import InputError
from whodecides.learning.runner import Game, Runner
from whodecides.learning.task import Games, TabularTask, require_shape
from whodecides.progress import Advance, unwatched
from whodecides.settings.learning import POLICY_DRAWS, IBLSettings, pyibl_objection
from whodecides.streams import stream


class PyIBLLearner:
    """PyIBL's `respond` would store a provisional instance during a game, which the paper does not.

    So the clock is advanced by hand, and each step is entered afterwards with `populate`.
    """

    def __init__(self, task: TabularTask, settings: IBLSettings, seed: int = 0) -> None:
        if objection := pyibl_objection(settings):
            raise InputError(f"Cannot use these settings: {objection}.")
        self.settings, self.shape = settings, (task.states, task.actions)
        self.rng = stream(seed, "pyibl")
        with warnings.catch_warnings(action="ignore"):  # its advice about unusual settings
            self.agent = pyibl.Agent(
                noise=settings.noise, decay=settings.decay, temperature=settings.tau
            )
        self.agent.populate(list(range(task.states * task.actions)), settings.default_utility)

    @contextmanager
    def _seeded(self, agent: Any, rng: np.random.Generator) -> Iterator[None]:
        """PyIBL breaks ties with the `random` module, and cannot be given a seed for its noise."""
        outer = random.getstate()
        random.seed(int(rng.integers(2**63)))
        agent.noise_distribution = rng.logistic
        try:
            yield
        finally:
            agent.noise_distribution = None
            random.setstate(outer)

    def _choose(self, agent: Any, state: int) -> int:
        first = state * self.shape[1]
        return int(agent.choose(list(range(first, first + self.shape[1])))) - first

    def _store(self, game: Game, steps: int, outcome: float) -> None:
        discount = self.settings.discount if self.settings.feedback == "discounted" else 1
        for left in reversed(range(steps)):
            option = game.states[-1 - left] * self.shape[1] + game.actions[-1 - left]
            self.agent.populate([option], outcome * discount**left, self.agent.time - left)

    def _play(self, agent: Any, runner: Runner, games: int, advance: Advance) -> Games:
        require_shape(runner.task, self.shape)
        log, learns = Games.blank(runner.task, games), agent is self.agent
        at_once = learns and self.settings.feedback == "immediate"

        def tick_and_choose(state: int) -> int:
            agent.advance()
            return self._choose(agent, state)

        def store_last_step(game: Game) -> None:
            self._store(game, 1, game.rewards[-1])

        with self._seeded(agent, runner.rng):
            for number in range(games):
                game = runner.play(tick_and_choose, store_last_step if at_once else None)
                if learns and not at_once:
                    self._store(game, len(game.actions), sum(game.rewards))
                game.record(log, number)
                advance(1)
        return log

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        return self._play(self.agent, Runner(task, self.rng), games, advance)

    def test(self, task: TabularTask, games: int) -> Games:
        runner = Runner(task, copy.deepcopy(self.rng))
        return self._play(copy.deepcopy(self.agent), runner, games, unwatched)

    def policy(self, draws: int = POLICY_DRAWS) -> NDArray[np.float64]:
        agent, counts = copy.deepcopy(self.agent), np.zeros(self.shape)
        agent.advance()
        with self._seeded(agent, copy.deepcopy(self.rng)):
            for state, _ in np.ndindex(self.shape[0], draws):
                counts[state, self._choose(agent, state)] += 1
        return counts / draws
