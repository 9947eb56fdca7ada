"""The same rules on PyIBL, the reference implementation. It suits small runs only."""

import copy
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyibl
from numpy.typing import NDArray

from whodecides._support.checks import whole_number
from whodecides._support.errors import InputError
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream
from whodecides.learning.ibl.playing import starting_utility
from whodecides.learning.protocol import Game, Runner
from whodecides.learning.settings import MOST_DRAWS, POLICY_DRAWS, IBLSettings, pyibl_objection
from whodecides.learning.solver import greedy
from whodecides.learning.task import Games, TabularTask, require_shape

_WORTHLESS = -1e30


class PyIBLLearner:
    """PyIBL's `respond` would store a provisional instance during a game, which the paper does not.

    So each decision also offers a new, worthless option, which takes the response. The real steps
    are entered afterwards with `populate`.
    """

    def __init__(self, task: TabularTask, settings: IBLSettings, seed: int = 0) -> None:
        if objection := pyibl_objection(settings):
            raise InputError(f"Cannot use these settings: {objection}.")
        self.settings, self.shape = settings, (task.states, task.actions)
        self.rng = stream(seed, "pyibl")
        with warnings.catch_warnings(action="ignore"):  # its advice about unusual settings
            self.agent = pyibl.Agent(
                ["option"],  # without an attribute it keeps no index, and searches all its memory
                noise=settings.noise,
                decay=settings.decay,
                temperature=settings.tau,
                default_utility=_WORTHLESS,
                default_utility_populates=False,
            )
        options = [[option] for option in range(task.states * task.actions)]
        self.agent.populate(options, starting_utility(settings))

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
        """Ticks the clock."""
        first, spare = state * self.shape[1], -1 - agent.time
        [choice] = agent.choose([[n] for n in (*range(first, first + self.shape[1]), spare)])
        agent.respond(_WORTHLESS, [spare])
        return int(choice) - first

    def _store(self, game: Game, steps: int, outcome: float) -> None:
        discount = self.settings.discount if self.settings.feedback == "discounted" else 1
        for left in reversed(range(steps)):
            option = game.states[-1 - left] * self.shape[1] + game.actions[-1 - left]
            self.agent.populate([[option]], outcome * discount**left, self.agent.time - left)

    def _play(self, agent: Any, runner: Runner, games: int, advance: Advance) -> Games:
        require_shape(runner.task, self.shape)
        games = whole_number("games", games)
        log, learns = Games.blank(runner.task, games), agent is self.agent
        at_once = learns and self.settings.feedback == "immediate"

        def store_last_step(game: Game) -> None:
            self._store(game, 1, game.rewards[-1])

        with self._seeded(agent, runner.rng):
            for number in range(games):
                game = runner.play(
                    partial(self._choose, agent), store_last_step if at_once else None
                )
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
        draws = whole_number("draws", draws, 1, MOST_DRAWS)
        agent, rng = copy.deepcopy(self.agent), copy.deepcopy(self.rng)
        agent.advance()
        counts, options = np.zeros(self.shape), np.arange(np.prod(self.shape)).reshape(self.shape)
        with self._seeded(agent, rng):
            for state, offered in enumerate(options.tolist()):
                values = [[_blended(agent, option) for option in offered] for _ in range(draws)]
                counts[state] = greedy(np.array(values)).sum(axis=0)
        return counts / draws


def _blended(agent: Any, option: int) -> float:
    """PyIBL has no public way to choose again and again without ticking, so ask its memory."""
    return float(agent._memory.blend("_utility", {"option": option}))
