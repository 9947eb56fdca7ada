"""Agents and managers, named or saved, compared on a user's map."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import get_args

import numpy as np

from whodecides.delegation.evaluation import coin_tossing, fixed_controllers
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import (
    Navigator,
    errorless_result,
    shortest_path_navigator,
    train_navigator,
)
from whodecides.delegation.grids.sizing import ibl_megabytes, require_memory
from whodecides.delegation.managers.storage import load_manager
from whodecides.delegation.managers.training import TeamManager
from whodecides.delegation.storage import load_navigator
from whodecides.delegation.study import DETOUR
from whodecides.delegation.teams import Costs, Team
from whodecides.errors import InputError
from whodecides.learning.solver import Expectation, play
from whodecides.progress import progress
from whodecides.settings.delegation import GameSettings, NavigatorKind
from whodecides.settings.managers import known_manager
from whodecides.streams import stream_key

SAVED = ".npz"


@dataclass(frozen=True)
class Request:
    grid: Grid
    error_rates: Sequence[float]
    agents: Sequence[str]
    managers: Sequence[str]
    game: GameSettings
    costs: Costs | None
    navigator_games: int
    manager_games: int
    seed: int

    def team(self, agents: Sequence[Navigator]) -> Team:
        return Team(self.grid, self.error_rates, agents, game=self.game, costs=self.costs)


@dataclass
class Comparison:
    team: Team
    managers: list[TeamManager]
    results: dict[str, Expectation] = field(default_factory=dict)
    policies: dict[str, np.ndarray] = field(default_factory=dict)


def _stand_in(name: str, grid: Grid) -> Navigator:
    if name.endswith(SAVED):
        return load_navigator(name)
    if name not in get_args(NavigatorKind):
        raise InputError(f"--agents: `{name}` is no agent. Use q, ibl, shortest or a {SAVED} file.")
    return shortest_path_navigator(grid)


def _manager(name: str, team: Team, seed: int) -> TeamManager:
    if not name.endswith(SAVED):
        return TeamManager(known_manager(name), team, stream_key(seed, "manager"))
    manager = load_manager(name)
    manager.assign(team)
    return manager


def _check_memory(request: Request, team: Team) -> None:
    limit, task = request.game.max_steps, team.cost_task()
    require_memory(2 * limit * task.states / 1e6, "The exact solver", "Lower --max-steps.")
    if "ibl" in request.agents:
        need = ibl_megabytes(4 * len(team.grid.cells), limit, limit * request.navigator_games)
        require_memory(need, "An IBL agent", "Lower --navigator-games or --max-steps.")
    if "ibl" in request.managers:
        length = play(task, coin_tossing(task), 20).lengths.mean()
        outcomes = request.manager_games if request.costs else limit
        need = ibl_megabytes(task.states * task.actions, outcomes, length * request.manager_games)
        require_memory(need, "The IBL manager", "Lower --games.")


def rehearse(request: Request) -> Comparison:
    """Everything but the training, so that a fault shows before the wait."""
    team = request.team([_stand_in(name, request.grid) for name in request.agents])
    _check_memory(request, team)
    managers = [_manager(name, team, request.seed) for name in request.managers]
    names = [manager.name for manager in managers]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"--managers has two called `{twice[0]}`. Keep one.")
    return Comparison(team, managers)


def _agent(request: Request, number: int, name: str, stand_in: Navigator) -> Navigator:
    if name not in ("q", "ibl"):
        return stand_in
    seed, games = stream_key(request.seed, "navigator", number), request.navigator_games
    with progress(f"Agent {number} ({name})", games) as advance:
        return train_navigator(name, request.grid, games, seed, game=request.game, advance=advance)


def compare(request: Request, rehearsed: Comparison) -> Comparison:
    """Saved agents and managers are used as they are."""
    named = enumerate(zip(request.agents, rehearsed.team.agents, strict=True), 1)
    team = request.team([_agent(request, number, *agent) for number, agent in named])
    comparison = Comparison(team, rehearsed.managers, fixed_controllers(team))
    for name, manager in zip(request.managers, comparison.managers, strict=True):
        manager.assign(team)
        if not name.endswith(SAVED):
            with progress(f"Manager {manager.name}", request.manager_games) as advance:
                manager.train(request.manager_games, advance)
        policy = comparison.policies[manager.name] = manager.policy()
        comparison.results[manager.name] = manager.score(policy)
    return comparison


def unlearnt(team: Team) -> list[str]:
    """A warning for each agent that takes a long way even without errors."""
    path, warnings = team.grid.shortest_path, []
    for number, agent in enumerate(team.agents, 1):
        result = errorless_result(agent, team.grid, team.game)
        if result.length > DETOUR * path:
            warnings.append(
                f"agent {number} ({agent.kind}) has not learnt the map. Without errors it takes "
                f"{result.length:,.1f} steps for a path of {path:,}, and arrives in "
                f"{result.success_rate:.0%} of games. Raise --navigator-games, or use `shortest`."
            )
    return warnings
