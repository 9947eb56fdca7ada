"""A team of frozen, error-prone agents, as the tabular task that its manager faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides.delegation.grids.grid import AGENT_SIGNS, JOINT, Grid
from whodecides.delegation.grids.navigation import Navigator, shortest_path_navigator
from whodecides.errors import InputError
from whodecides.learning.solver import uniform_among
from whodecides.learning.task import TabularTask, tabular_task
from whodecides.settings.delegation import MOST_AGENTS, GameSettings


@dataclass(frozen=True)
class Costs:
    """Costs in steps, on top of the one that every step counts."""

    handover: float = 0.0
    """For each change of agent. The first choice of a game is free."""
    steps: Sequence[float] = ()
    """For a step by each agent."""


class Team:
    """Agents that share a grid. By default they take shortest paths. To change one, make another.

    With `costs`, a manager's state is the cell together with the agent in control:
    agent × cells + cell, and one last state for the start of a game. Otherwise it is the cell.
    """

    def __init__(
        self,
        grid: Grid,
        error_rates: Sequence[float],
        agents: Sequence[Navigator] | None = None,
        *,
        game: GameSettings | None = None,
        errors_bump: bool = True,
        costs: Costs | None = None,
    ) -> None:
        self.grid, self.error_rates, self.costs = grid, tuple(error_rates), costs
        self.game, self.errors_bump = game or GameSettings(), errors_bump
        self.size = len(self.error_rates)
        self.agents = (
            [shortest_path_navigator(grid)] * self.size if agents is None else list(agents)
        )
        self._check()

    def _check(self) -> None:
        if not 1 <= self.size <= MOST_AGENTS:
            raise InputError(f"Give 1 to {MOST_AGENTS} error rates, one for each agent.")
        if not all(0 <= rate <= 1 for rate in self.error_rates):
            raise InputError(f"Error rates must be from 0 to 1, not {list(self.error_rates)}.")
        if len(self.agents) != self.size:
            raise InputError(
                f"There are {len(self.agents)} agents but {self.size} error rates. Give one each."
            )
        if strangers := sorted(set(self.grid.signs.tolist()) & set(AGENT_SIGNS[self.size :])):
            raise InputError(
                f"The map has error cells of agent {strangers[-1]}, so give {strangers[-1]} error "
                f"rates, not {self.size}."
            )
        for number, agent in enumerate(self.agents, 1):
            if not self.grid.has_same_routes(agent.grid):
                raise InputError(
                    f"Agent {number} learnt a map with other walls or another goal. "
                    "Train a new one."
                )
        if self.costs:
            if len(self.costs.steps) not in (0, self.size):
                raise InputError(f"Give {self.size} step costs, one for each agent.")
            if not all(0 <= cost <= 1e6 for cost in (self.costs.handover, *self.costs.steps)):
                raise InputError("Costs must be from 0 to 1,000,000 steps.")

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

    @property
    def cell_of_state(self) -> NDArray[np.int64]:
        cells = np.arange(len(self.grid.cells))
        return np.append(np.tile(cells, self.size), self.grid.start) if self.costs else cells

    @property
    def handovers(self) -> NDArray[np.bool_]:
        """By state and agent: whether choosing it takes control from another. Needs `costs`."""
        holder = np.arange(len(self.cell_of_state))[:, None] // len(self.grid.cells)
        return (holder != np.arange(self.size)) & (holder < self.size) & bool(self.costs)

    def step_costs(self) -> NDArray[np.float64]:
        """By state and agent: all that a step costs."""
        costs = self.costs or Costs()
        return 1.0 + np.array(tuple(costs.steps) or 0.0) + costs.handover * self.handovers

    def _task(self, success: float, failure: float) -> TabularTask:
        cells, chances = self.cell_of_state, self.move_chances()
        state, agent, move = np.nonzero(chances[cells])
        reached = self.grid.destinations[cells[state], move]
        arrives = reached == self.grid.goal
        columns: tuple[NDArray[Any], ...] = (
            state,
            agent,
            chances[cells[state], agent, move],
            reached + agent * len(self.grid.cells) * bool(self.costs),
            success * arrives - self.step_costs()[state, agent],
            arrives,
        )
        start = len(cells) - 1 if self.costs else self.grid.start
        rows, limit = np.column_stack(columns), self.game.max_steps
        return tabular_task(rows, start=start, max_steps=limit, timeout_reward=failure)

    @cached_property
    def _outcome_task(self) -> TabularTask:
        return self._task(self.game.success, self.game.failure)

    @cached_property
    def _cost_task(self) -> TabularTask:
        return self._task(0, 0)

    def outcome_task(self) -> TabularTask:
        """Rewards total 100 − L, or −100 − L on failure, less any costs: what IBL learns from."""
        return self._outcome_task

    def cost_task(self) -> TabularTask:
        """Rewards total minus the length and costs: what the best possible manager maximises."""
        return self._cost_task
