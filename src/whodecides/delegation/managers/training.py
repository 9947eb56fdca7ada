"""Any manager, by name, at work on a team."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides.delegation.managers.bandit import Bandit
from whodecides.delegation.managers.base import Manager, import_manager
from whodecides.delegation.managers.planner import Planner
from whodecides.delegation.teams import Team
from whodecides.errors import InputError
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.protocol import Learner
from whodecides.learning.qlearning import QLearner
from whodecides.learning.solver import Expectation, evaluate
from whodecides.learning.task import Games
from whodecides.progress import Advance, unwatched
from whodecides.settings.base import Count, Settings
from whodecides.settings.learning import POLICY_DRAWS, IBLSettings
from whodecides.settings.managers import (
    BanditSettings,
    ManagerQSettings,
    known_manager,
    manager_label,
)
from whodecides.streams import stream


class Learning(Settings):
    """The settings of the built-in managers."""

    ibl: IBLSettings = IBLSettings()
    q: ManagerQSettings = ManagerQSettings()
    bandit: BanditSettings = BanditSettings()
    draws: Count = POLICY_DRAWS
    """Noisy choices in each state, from which an IBL manager's policy is estimated."""


def _new_learner(kind: str | type[Manager], team: Team, settings: Learning, seed: int) -> Learner:
    task = team.cost_task()
    match kind:
        case "ibl":
            return IBLLearner(task, settings.ibl, seed)
        case "q":
            return QLearner(task, settings.q, seed)
        case "bandit":
            return Bandit(task, settings.bandit, stream(seed, "bandit"))
        case "planner":
            return Planner(team, seed)
    own = import_manager(known_manager(kind)) if isinstance(kind, str) else kind
    return own(task.states, task.actions, task.max_steps, stream(seed, "own manager"))


class TeamManager:
    """`kind` is `ibl`, `q`, `bandit`, `planner`, a `Manager` class or `your_file.py:YourClass`."""

    def __init__(
        self, kind: str | type[Manager], team: Team, seed: int = 0, settings: Learning | None = None
    ) -> None:
        self.name = manager_label(kind) if isinstance(kind, str) else kind.__name__
        self.team, self.settings, self.games = team, settings or Learning(), 0
        self.learner = _new_learner(kind, team, self.settings, seed)

    def assign(self, team: Team) -> None:
        """Give it another team on the same walls, such as one whose error rates have changed."""
        old = self.team
        same_size = (team.size, bool(team.costs)) == (old.size, bool(old.costs))
        if not (same_size and old.grid.has_same_routes(team.grid)):
            raise InputError(
                f"The manager {self.name} learnt other walls, another goal, another number of "
                "agents, or costs where there are none or the reverse. Train a new one."
            )
        self.team = team
        if isinstance(self.learner, Planner):
            self.learner.tell_costs(team)

    def train(self, games: int, advance: Advance = unwatched) -> Games:
        """IBL learns from the paper's outcomes, and the others from the costs of steps."""
        is_ibl = isinstance(self.learner, IBLLearner)
        task = self.team.outcome_task() if is_ibl else self.team.cost_task()
        self.games += games
        return self.learner.train(task, games, advance)

    def policy(self) -> NDArray[np.float64]:
        """The chance of each agent in each state, with learning off."""
        options: dict[str, Any] = {}
        if isinstance(self.learner, IBLLearner):
            options["draws"] = self.settings.draws
        return self.learner.policy(**options)

    def score(self, policy: NDArray[np.float64] | None = None) -> Expectation:
        """Exactly what a game under its policy brings."""
        return evaluate(self.team.cost_task(), self.policy() if policy is None else policy)


def train_manager(
    kind: str | type[Manager],
    team: Team,
    games: int,
    seed: int = 0,
    settings: Learning | None = None,
) -> TeamManager:
    manager = TeamManager(kind, team, seed, settings)
    manager.train(games)
    return manager
