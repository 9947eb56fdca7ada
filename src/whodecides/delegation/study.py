"""The paper's experiment on one grid: train the navigators, then a manager at every level."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whodecides._support.progress import Advance, unwatched
from whodecides._support.settings import Settings
from whodecides._support.streams import stream_key
from whodecides.delegation.evaluation import coin_tossing, fixed_controllers
from whodecides.delegation.grids.generation import add_error_cells
from whodecides.delegation.grids.grid import AGENT_SIGNS, JOINT
from whodecides.delegation.grids.navigation import Navigator, errorless_result
from whodecides.delegation.settings import NO_ERROR, GameSettings, ManagerSettings
from whodecides.delegation.teams import Costs, Team
from whodecides.learning.engines import new_ibl_learner
from whodecides.learning.settings import Engine, IBLSettings
from whodecides.learning.solver import play
from whodecides.learning.task import Games

Row = dict[str, Any]
DETOUR = 1.1
"""A navigator has learnt its map once it takes at most so many times the shortest path."""
_SETTLING_WINDOW = 1000


class Rules(Settings):
    """The part of `DelegationSettings` that managing depends on."""

    levels: tuple[int, ...]
    manager: ManagerSettings
    ibl: IBLSettings
    game: GameSettings
    errors_bump: bool

    def team(
        self,
        agents: Sequence[Navigator],
        rates: Sequence[float],
        level: int,
        seed: int,
        grid: int,
        costs: Costs | None = None,
    ) -> Team:
        """The agents on their grid, with that level's error cells."""
        marked = add_error_cells(agents[0].grid, level, len(agents), seed, grid)
        return Team(
            marked, rates, agents, game=self.game, errors_bump=self.errors_bump, costs=costs
        )


def assess_navigator(navigator: Navigator, max_steps: int) -> Row:
    """How well it has learnt. It settled once no later 1,000 games average 10 % above the path."""
    frozen = errorless_result(navigator, navigator.grid, GameSettings(max_steps=max_steps))
    path, lengths = navigator.grid.shortest_path, navigator.lengths
    starts = np.arange(0, len(lengths), _SETTLING_WINDOW)
    slow = [start for start in starts if lengths[start:][:_SETTLING_WINDOW].mean() > DETOUR * path]
    settled = int(slow[-1] + _SETTLING_WINDOW) if slow else 0
    return {
        "kind": navigator.kind,
        "shortest_path": path,
        "mean_length": frozen.length,
        "success_rate": frozen.success_rate,
        "games_to_settle": None if slow and settled >= len(lengths) else settled,
    }


def condition(grid: int, level: int, rates: Sequence[float]) -> Row:
    return {"grid": grid, "level": level} | {f"p{n}": float(p) for n, p in enumerate(rates, 1)}


def _decisions(team: Team, controller: str, games: Games) -> list[Row]:
    kinds = [*AGENT_SIGNS[: team.size], JOINT]
    cells = {f"E-{kind}": team.grid.signs == kind for kind in kinds}
    cells[NO_ERROR] = ~np.isin(team.grid.signs, kinds)
    return [
        {"controller": controller, "cell": cell, "agent": agent, "decisions": int(count)}
        for cell, among in cells.items()
        for agent, count in enumerate(games.visits[among].sum(axis=0), 1)
    ]


def _lengths(team: Team, tested: Games) -> list[Row]:
    error = float(tested.lengths.std(ddof=1) / np.sqrt(len(tested.lengths)))
    results = {name: (e.length, 0.0, e.success_rate) for name, e in fixed_controllers(team).items()}
    results["ibl"] = float(tested.lengths.mean()), error, float(tested.ended.mean())
    columns = "mean_length", "standard_error", "success_rate"
    return [
        {"controller": name, **dict(zip(columns, numbers, strict=True))}
        | {"shortest_path": team.grid.shortest_path}
        for name, numbers in results.items()
    ]


def run_scenario(
    agents: Sequence[Navigator],
    rates: Sequence[float],
    rules: Rules,
    seed: int,
    grid: int,
    engine: Engine = "fast",
    advance: Advance = unwatched,
) -> dict[str, list[Row]]:
    """Rows of `lengths` and of `preferences`. Only the IBL manager's lengths need simulating."""
    tables: dict[str, list[Row]] = {"lengths": [], "preferences": []}
    learner, manager = None, rules.manager
    for level in rules.levels:
        team = rules.team(agents, rates, level, seed, grid)
        task, where = team.outcome_task(), condition(grid, level, rates)
        key = stream_key(seed, "manager", *where.values())
        if learner is None or not manager.carried:
            learner = new_ibl_learner(engine, task, rules.ibl, key)
        learner.train(task, manager.games, advance)
        tested = learner.test(task, manager.test_games)
        tossed = play(task, coin_tossing(task), manager.test_games, key)
        tables["lengths"] += [where | row for row in _lengths(team, tested)]
        choices = _decisions(team, "ibl", tested) + _decisions(team, "random", tossed)
        tables["preferences"] += [where | row for row in choices]
    return tables
