"""Navigators that err in a grid's error cells, as a task and a policy for each."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import is_number, require, shown
from whodecides._support.errors import InputError
from whodecides.delegation.grids.grid import AGENT_SIGNS, JOINT, Grid, require_grid
from whodecides.delegation.grids.navigation import (
    Navigator,
    checked_game,
    moving_task,
    require_navigator,
    shortest_path_navigator,
)
from whodecides.delegation.settings import MOST_AGENTS, GameSettings
from whodecides.learning.solver import uniform_among
from whodecides.learning.task import TabularTask


@dataclass(frozen=True)
class GridSetting:
    grid: Grid
    error_rates: tuple[float, ...]
    agents: list[Navigator]
    game: GameSettings
    errors_bump: bool

    def task(self) -> TabularTask:
        """It has no rewards: the team charges for each step."""
        return moving_task(self.grid, 0 * self.grid.destinations, self.game.max_steps, 0)

    def outcome_task(self) -> TabularTask:
        arrival = self.game.success * (self.grid.destinations == self.grid.goal)
        return moving_task(self.grid, arrival, self.game.max_steps, self.game.failure)

    def move_chances(self) -> NDArray[np.float64]:
        """By cell, agent and move. An error is any move that gets no nearer the goal."""
        mistakes, allowed = ~self.grid.shortens, self.errors_bump | ~self.grid.bumps
        possible = (mistakes & allowed).any(axis=1, keepdims=True)
        # Where no such move is left, as in a dead end without bumps, an agent cannot err.
        chances = []
        for sign, rate, agent in zip(AGENT_SIGNS, self.error_rates, self.agents, strict=False):
            errs = rate * np.isin(self.grid.signs, [sign, JOINT])[:, None] * possible
            chances.append((1 - errs) * agent.policy + errs * uniform_among(mistakes & allowed))
        return np.stack(chances, axis=1)


def checked_error_rates(error_rates: Any) -> tuple[float, ...]:
    listed = hasattr(error_rates, "__iter__") and not isinstance(error_rates, str)
    rates = tuple(error_rates) if listed else ()
    require(
        1 <= len(rates) <= MOST_AGENTS, f"Give 1 to {MOST_AGENTS} error rates, one for each agent."
    )
    for rate in rates:
        require(
            is_number(rate) and 0 <= rate <= 1,
            f"Error rates must be from 0 to 1, not {shown(rate)}.",
        )
    return rates


def grid_setting(
    grid: Any, error_rates: Any, agents: Any, game: Any, errors_bump: Any
) -> GridSetting:
    require_grid(grid)
    rates = checked_error_rates(error_rates)
    require(
        errors_bump in (True, False),
        f"`errors_bump` must be True or False, not {shown(errors_bump)}.",
    )
    require(agents is None or hasattr(agents, "__iter__"), "`agents` must be a list of navigators.")
    agents = [shortest_path_navigator(grid)] * len(rates) if agents is None else list(agents)
    if len(agents) != len(rates):
        raise InputError(
            f"There are {len(agents)} agents but {len(rates)} error rates. Give one each."
        )
    if strangers := sorted(set(grid.signs.tolist()) & set(AGENT_SIGNS[len(rates) :])):
        raise InputError(
            f"The map has error cells of agent {strangers[-1]}, so give {strangers[-1]} error "
            f"rates, not {len(rates)}."
        )
    for number, agent in enumerate(agents, 1):
        require_navigator(agent, f"Agent {number}")
        if not grid.has_same_routes(agent.grid):
            raise InputError(
                f"Agent {number} learnt a map with other walls or another goal. Train a new one."
            )
    return GridSetting(grid, rates, agents, checked_game(game), bool(errors_bump))
