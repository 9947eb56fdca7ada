"""A manager on disk, with its team, able to train on where it stopped."""

from dataclasses import asdict
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import Navigator, navigation_task
from whodecides.delegation.managers.base import Manager
from whodecides.delegation.managers.training import Learning, TeamManager
from whodecides.delegation.storage import reading_agent, write_agent
from whodecides.delegation.teams import Costs, Team
from whodecides.errors import InputError
from whodecides.files import PathLike
from whodecides.learning.runner import Game
from whodecides.learning.solver import checked_policy
from whodecides.settings.delegation import GameSettings
from whodecides.settings.managers import BUILT_IN_MANAGERS

_LEARNT = "learner."


class _Frozen(Manager):
    """Stands in for a user's class, because opening a file must not run code that it names."""

    frozen_policy: NDArray[np.float64]

    def start(self) -> None:
        pass

    def policy(self) -> NDArray[np.float64]:
        return self.frozen_policy

    def learn(self, game: Game) -> NoReturn:
        raise InputError("To train this manager on, give its class to `load_manager`.")


def save_manager(
    path: PathLike, manager: TeamManager, policy: NDArray[np.float64] | None = None
) -> None:
    """`policy` spares working out the manager's again."""
    team = manager.team
    header = {
        "name": manager.name,
        "games": manager.games,
        "settings": manager.settings.model_dump(mode="json"),
        "map": team.grid.to_text(),
        "agents": [agent.kind for agent in team.agents],
        "error_rates": [float(rate) for rate in team.error_rates],
        "game": team.game.model_dump(mode="json"),
        "errors_bump": team.errors_bump,
        "costs": team.costs and asdict(team.costs),
    }
    arrays = {_LEARNT + name: array for name, array in manager.learner.state().items()}
    arrays["moves"] = np.stack([agent.policy for agent in team.agents])
    arrays["policy"] = manager.policy() if policy is None else policy
    write_agent(path, "manager", header, arrays)


def load_manager(path: PathLike, kind: type[Manager] | None = None) -> TeamManager:
    """A manager of your own opens as a fixed policy, unless you give its class as `kind`."""
    with reading_agent(path, "manager") as (header, arrays):
        grid, name = Grid.from_text(str(header["map"])), str(header["name"])
        moving, untold = navigation_task(grid), np.empty(0, np.int32)
        agents = [
            Navigator(str(agent), grid, checked_policy(moving, policy), untold)
            for agent, policy in zip(header["agents"], arrays["moves"], strict=True)
        ]
        team = Team(
            grid,
            header["error_rates"],
            agents,
            game=GameSettings(**header["game"]),
            errors_bump=bool(header["errors_bump"]),
            costs=header["costs"] and Costs(**header["costs"]),
        )
        known = name if name in BUILT_IN_MANAGERS else _Frozen
        manager = TeamManager(kind or known, team, settings=Learning(**header["settings"]))
        manager.name, manager.games = name, int(header["games"])
        manager.learner.restore(
            {k.removeprefix(_LEARNT): v for k, v in arrays.items() if k.startswith(_LEARNT)}
        )
        if isinstance(manager.learner, _Frozen):
            manager.learner.frozen_policy = checked_policy(team.cost_task(), arrays["policy"])
        return manager
