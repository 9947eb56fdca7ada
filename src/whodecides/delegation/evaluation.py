"""Exact results for the controllers that do not learn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import Navigator
from whodecides.delegation.teams import Team
from whodecides.learning.solver import Expectation, evaluate, solve
from whodecides.learning.task import TabularTask


def coin_tossing(task: TabularTask) -> Any:
    """The random manager's policy."""
    return np.full((task.states, task.actions), 1 / task.actions)


def fixed_controllers(team: Team) -> dict[str, Expectation]:
    """Each agent alone (`solo_1`, …), the `random` manager and the `optimal` one."""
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
    """The expected game length by controller, an unfinished game counting the step limit.

    Agents take shortest paths unless others are given. `rules` are the keywords of `Team`.
    """
    team = Team(grid, error_rates, agents, **rules)
    return {name: expected.length for name, expected in fixed_controllers(team).items()}


def summary(team: Team, controller: str, expected: Expectation) -> dict[str, Any]:
    """A table's row. Handovers are counted only for a team with costs."""
    row = {
        "controller": controller,
        "mean_length": expected.length,
        "success_rate": expected.success_rate,
    }
    handovers = float((expected.visits * team.handovers).sum())
    return row | ({"handovers": handovers, "mean_cost": -expected.reward} if team.costs else {})
