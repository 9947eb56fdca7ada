"""The advice paper's upper-bound rule, with one bandit in each state."""

import numpy as np
from numpy.typing import NDArray

from whodecides.delegation.managers.base import Manager
from whodecides.learning.runner import Game
from whodecides.learning.solver import greedy
from whodecides.learning.task import TabularTask
from whodecides.settings.managers import BanditSettings


class Bandit(Manager):
    """A game scores 1 − length / limit, once for each state and agent used in it.

    The score adds to the Beta belief's successes, and the rest to its failures.
    """

    def __init__(
        self, task: TabularTask, settings: BanditSettings, rng: np.random.Generator
    ) -> None:
        self.settings = settings
        super().__init__(task.states, task.actions, task.max_steps, rng)

    def start(self) -> None:
        pairs = self.states * self.agents
        self.right, self.wrong = (np.full(pairs, count) for count in self.settings.prior)
        self.bounds = self._bounds(slice(None))

    def _bounds(self, pairs: NDArray[np.int64] | slice) -> NDArray[np.float64]:
        from scipy.special import betaincinv  # slow to import, and most jobs never get here

        return betaincinv(self.right[pairs], self.wrong[pairs], self.settings.quantile)

    def policy(self) -> NDArray[np.float64]:
        return greedy(self.bounds.reshape(self.states, self.agents))

    def learn(self, game: Game) -> None:
        used = np.unique(np.array(game.states) * self.agents + game.actions)
        share = min(-sum(game.rewards) / self.max_steps, 1)
        self.right[used] += 1 - share
        self.wrong[used] += share
        self.bounds[used] = self._bounds(used)
