"""The advice paper's upper-bound rule, with one bandit in each state."""

import numpy as np
from numpy.typing import NDArray

from whodecides._support.streams import stream
from whodecides.delegation.managers.training import Manager
from whodecides.delegation.settings import Learning
from whodecides.delegation.teams import Team
from whodecides.learning.protocol import Game, State, require_saved, saved_array
from whodecides.learning.solver import greedy


class Bandit(Manager):
    """A game scores from 0 to 1, once for each state and agent used in it.

    On a grid that is 1 − length / limit, and elsewhere the total's place in its possible range.
    The score adds to the Beta belief's successes, and the rest to its failures.
    """

    def __init__(self, team: Team, settings: Learning, seed: int) -> None:
        self.settings, task = settings.bandit, team.cost_task()
        super().__init__(task.states, task.actions, task.max_steps, stream(seed, "bandit"))
        self.assign(team)

    def assign(self, team: Team) -> None:
        self.span = (-team.task.max_steps, 0) if team.on_grid else team.reward_range()

    def start(self) -> None:
        pairs = self.states * self.agents
        self.right, self.wrong = (np.full(pairs, float(count)) for count in self.settings.prior)
        self.bounds = self._bounds(slice(None))

    def _bounds(self, pairs: NDArray[np.int64] | slice) -> NDArray[np.float64]:
        from scipy.special import betaincinv  # slow to import, and most jobs never get here

        return betaincinv(self.right[pairs], self.wrong[pairs], self.settings.quantile)

    def policy(self) -> NDArray[np.float64]:
        return greedy(self.bounds.reshape(self.states, self.agents))

    def learn(self, game: Game) -> None:
        used = np.unique(np.array(game.states) * self.agents + game.actions)
        least, most = self.span
        share = min(max(most - sum(game.rewards), 0) / (most - least or 1), 1)
        self.right[used] += 1 - share
        self.wrong[used] += share
        self.bounds[used] = self._bounds(used)

    def restore(self, state: State) -> None:
        counts = {
            name: saved_array(state, name, "f", self.right.shape) for name in ("right", "wrong")
        }
        for count, prior in zip(counts.values(), self.settings.prior, strict=True):
            require_saved(np.isfinite(count) & (count >= prior), "a count is below its prior")
        super().restore(
            {name: count.copy() for name, count in counts.items()} | {"rng": state["rng"]}
        )
        self.bounds = self._bounds(slice(None))
