"""A manager on disk, with its team, able to train on where it stopped."""

from dataclasses import asdict
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import require, shown, whole_number
from whodecides._support.errors import InputError
from whodecides._support.files import PathLike
from whodecides._support.plugins import blaming
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import Navigator
from whodecides.delegation.managers.planner import Planner
from whodecides.delegation.managers.registry import MANAGERS
from whodecides.delegation.managers.training import Manager, TeamManager
from whodecides.delegation.settings import GameSettings, Learning
from whodecides.delegation.storage import reading_agent, write_agent
from whodecides.delegation.teams import Costs, Team
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.protocol import Game, State, require_saved
from whodecides.learning.solver import checked_policy
from whodecides.learning.task import tabular_task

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


def _team_on_disk(team: Team) -> tuple[dict[str, Any], State]:
    header: dict[str, Any] = {"costs": team.costs and asdict(team.costs)}
    if team.on_grid:
        return header | {
            "map": team.grid.to_text(),
            "agents": [agent.kind for agent in team.agents],
            "error_rates": [float(rate) for rate in team.error_rates],
            "game": team.game.model_dump(mode="json"),
            "errors_bump": team.errors_bump,
        }, {"moves": np.stack([agent.policy for agent in team.agents])}
    task = team.task
    header |= {"agents": team.names, "max_steps": task.max_steps, "timeout": task.timeout_reward}
    results = task.probability, task.next_state, task.reward, task.ends
    return header, {
        "transitions": np.column_stack([*np.divmod(task.pairs(), task.actions), *results]),
        "start": task.start_distribution(),
        "moves": team.move_chances().transpose(1, 0, 2),
    }


def _team_from_disk(header: dict[str, Any], arrays: State) -> Team:
    costs = header["costs"] and Costs(**header["costs"])
    moves = zip(header["agents"], arrays["moves"], strict=True)
    if "map" not in header:
        limits = {"max_steps": header["max_steps"], "timeout_reward": header["timeout"]}
        task = tabular_task(arrays["transitions"], start=arrays["start"], **limits)
        return Team.from_task(task, dict(moves), costs=costs)
    grid, untold = Grid.from_text(str(header["map"])), np.empty(0, np.int32)
    agents = [Navigator(str(kind), grid, policy, untold) for kind, policy in moves]
    game, bump = GameSettings(**header["game"]), header["errors_bump"]
    return Team(grid, header["error_rates"], agents, game=game, errors_bump=bump, costs=costs)


def save_manager(
    path: PathLike, manager: TeamManager, policy: NDArray[np.float64] | None = None
) -> None:
    """Write a manager and its team as a NumPy archive.

    Args:
        path: The file, by convention ending in `.npz`.
        manager: From `train_manager`.
        policy: Its `policy()`, if you have it, which spares working that out again.
    """
    require(
        isinstance(manager, TeamManager), f"`manager` must be a TeamManager, not {shown(manager)}."
    )
    header, arrays = _team_on_disk(manager.team)
    header |= {"name": manager.name, "games": manager.games}
    header["settings"] = manager.settings.model_dump(mode="json")
    header["built_in"] = manager.is_built_in
    with blaming():
        arrays |= {_LEARNT + name: array for name, array in manager.learner.state().items()}
    task = manager.team.cost_task()
    arrays["policy"] = manager.policy() if policy is None else checked_policy(task, policy)
    write_agent(path, "manager", header, arrays)


def _require_possible_clock(manager: TeamManager) -> None:
    """A game has a step at least."""
    learner, steps = manager.learner, manager.games
    if isinstance(learner, IBLLearner):
        steps = learner.clock
    elif isinstance(learner, Planner):
        steps = int(learner.model.counts.sum())
    require_saved(manager.games <= steps, "there are more games than steps")


def load_manager(path: PathLike, kind: type[Manager] | None = None) -> TeamManager:
    """Open what `save_manager` wrote. Training then carries on exactly where it stopped.

    Args:
        path: The file.
        kind: The class of a manager of your own. Without it, that opens as a fixed policy.

    Returns:
        The manager, with its team.
    """
    is_class = isinstance(kind, type) and issubclass(kind, Manager)
    require(kind is None or is_class, f"`kind` must be a Manager class, not {shown(kind)}.")
    with reading_agent(path, "manager") as (header, arrays):
        team, name = _team_from_disk(header, arrays), str(header["name"])
        known = name if header.get("built_in", name in MANAGERS) else _Frozen
        manager = TeamManager(kind or known, team, settings=Learning(**header["settings"]))
        manager.name, manager.games = name, whole_number("games", header["games"])
        manager.learner.restore(
            {k.removeprefix(_LEARNT): v for k, v in arrays.items() if k.startswith(_LEARNT)}
        )
        _require_possible_clock(manager)
        policy = checked_policy(team.cost_task(), arrays["policy"])
        if isinstance(manager.learner, _Frozen):
            manager.learner.frozen_policy = policy
        return manager
