"""Exact results for the controllers that do not learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whodecides._support.checks import require
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import Navigator
from whodecides.delegation.teams import Team, require_team
from whodecides.learning.solver import Expectation, evaluate, solve
from whodecides.learning.task import TabularTask


def coin_tossing(task: TabularTask) -> Any:
    """The random manager's policy."""
    return np.full((task.states, task.actions), 1 / task.actions)


def fixed_controllers(team: Team) -> dict[str, Expectation]:
    """Exactly what a game brings under each controller that does not learn.

    Args:
        team: Any team.

    Returns:
        By name: each agent alone (`solo_1`, …), the `random` manager and the `optimal` one.
    """
    require_team(team)
    task = team.cost_task()
    alone = {
        f"solo_{number}": evaluate(task, np.tile(only, (task.states, 1)))
        for number, only in enumerate(np.eye(team.size), 1)
    }
    return alone | {
        "random": evaluate(task, coin_tossing(task)),
        "optimal": solve(task).expectation,
    }


def exact_lengths(
    grid: Grid,
    error_rates: Sequence[float],
    agents: Sequence[Navigator] | None = None,
    **rules: Any,
) -> dict[str, float]:
    """The expected game length on a grid, an unfinished game counting the step limit.

    Args:
        grid: The map, with its error cells.
        error_rates: For each agent, the chance of an error in its error cells.
        agents: A navigator for each error rate. By default they take shortest paths.
        **rules: The other keywords of `Team`.

    Returns:
        By name: each agent alone (`solo_1`, …), the `random` manager and the `optimal` one.
    """
    require(not isinstance(grid, Team), "For a team, use fixed_controllers(team).")
    team = Team(grid, error_rates, agents, **rules)
    return {name: expected.length for name, expected in fixed_controllers(team).items()}


def summary(team: Team, controller: str, expected: Expectation) -> dict[str, Any]:
    """A table's row. Handovers are counted only for a team with costs."""
    row = {"controller": controller} | ({} if team.on_grid else {"mean_reward": expected.reward})
    ended = "success_rate" if team.on_grid else "end_rate"  # a hole ends a game too
    row |= {"mean_length": expected.length, ended: expected.success_rate}
    if team.costs:
        row["handovers"] = float((expected.visits * team.handovers).sum())
    return row | ({"mean_cost": -expected.reward} if team.costs and team.on_grid else {})
