"""The manager's problem as a Gymnasium environment. Importing this module registers it."""

from collections.abc import Sequence
from typing import Any, Literal

import gymnasium
import numpy as np

from whodecides._support.errors import InputError
from whodecides.delegation.grids.generation import add_error_cells, generate_grid
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import Navigator
from whodecides.delegation.settings import DelegationSettings
from whodecides.delegation.teams import Team, require_team
from whodecides.learning.protocol import Runner


def _as_grid(grid: Any) -> Any:
    if isinstance(grid, Team):
        raise InputError("Give a team as `team=`, not as `grid`.")
    if grid is None:
        return add_error_cells(generate_grid(seed=1), DelegationSettings().levels[-1], seed=1)
    return Grid.from_text(grid) if isinstance(grid, str) else grid


class DelegationEnv(gymnasium.Env[int, int]):
    """An observation is the manager's state, and an action is an agent, counting from 0.

    Args:
        grid: A `Grid` or its text. By default it is the study's first, at the highest level.
        error_rates: For each agent, the chance of an error in its error cells.
        agents: A navigator for each error rate. By default they take shortest paths.
        rewards: `costs`, the team's own, or on a grid `paper`, which total 100 − L on success.
        render_mode: `ansi`, or None.
        team: Any `Team`, such as one from `Team.from_task`, in place of the first three.
        **rules: The other keywords of `Team`.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        grid: Grid | str | None = None,
        error_rates: Sequence[float] | None = None,
        agents: Sequence[Navigator] | None = None,
        rewards: Literal["costs", "paper"] = "costs",
        render_mode: str | None = None,
        team: Team | None = None,
        **rules: Any,
    ) -> None:
        if rewards not in ("costs", "paper"):
            raise InputError(f"`rewards` must be 'costs' or 'paper', not {rewards!r}.")
        if render_mode not in (None, "ansi"):
            raise InputError(f"`render_mode` must be 'ansi' or None, not {render_mode!r}.")
        if team is None:
            rates = (0.25, 0.75) if error_rates is None else error_rates
            team = Team(_as_grid(grid), rates, agents, **rules)
        elif rules or any(each is not None for each in (grid, error_rates, agents)):
            raise InputError("A `team` has its own task, agents and rules. Give it alone.")
        require_team(team)
        self.team, self.render_mode, self._playing = team, render_mode, False
        self.task = self.team.cost_task() if rewards == "costs" else self.team.outcome_task()
        self.observation_space: Any = gymnasium.spaces.Discrete(self.task.states)
        self.action_space: Any = gymnasium.spaces.Discrete(self.task.actions)
        self._runner = Runner(self.task, self.np_random)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._runner.rng, self._playing = self.np_random, True
        return self._runner.reset(), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if np.ndim(action) or action not in range(self.task.actions):
            raise InputError(
                f"An action is an agent, from 0 to {self.task.actions - 1}: not {action!r}."
            )
        if not self._playing:
            raise InputError("No game is under way. Call `reset` first.")
        self._runner.rng = self.np_random
        state, reward, ended, timed_out = self._runner.step(int(action))
        self._playing = not (ended or timed_out)
        return state, reward, ended, timed_out, {}

    def render(self) -> Any:
        """The map, with @ where the team stands, or for another task its state."""
        if self.render_mode != "ansi":
            return None
        cell = self.team.cell_of_state[self._runner.state]
        if not self.team.on_grid:
            return f"State {cell}\n"
        signs = self.team.grid.signs.copy()
        signs[cell] = "@"
        return self.team.grid.with_signs(signs).to_text()


gymnasium.register("whodecides/Delegation-v0", entry_point="whodecides.gym:DelegationEnv")
