"""The manager's problem as a Gymnasium environment. Importing this module registers it."""

from collections.abc import Sequence
from typing import Any, Literal

import gymnasium

from whodecides.delegation.grids.generation import add_error_cells, generate_grid
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import Navigator
from whodecides.delegation.teams import Team
from whodecides.errors import InputError
from whodecides.learning.runner import Runner
from whodecides.settings.delegation import DelegationSettings


class DelegationEnv(gymnasium.Env[int, int]):
    """An observation is the manager's state, and an action is an agent, counting from 0.

    `grid` is a `Grid` or its text. By default it is the study's first, at the highest level.
    `rewards` are minus the costs of steps, or the paper's, which total 100 − L on success.
    `rules` are the keywords of `Team`.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        grid: Grid | str | None = None,
        error_rates: Sequence[float] = (0.25, 0.75),
        agents: Sequence[Navigator] | None = None,
        rewards: Literal["costs", "paper"] = "costs",
        render_mode: str | None = None,
        **rules: Any,
    ) -> None:
        if rewards not in ("costs", "paper"):
            raise InputError(f"`rewards` must be 'costs' or 'paper', not {rewards!r}.")
        if grid is None:
            level = DelegationSettings().levels[-1]
            grid = add_error_cells(generate_grid(seed=1), level, seed=1)
        grid = Grid.from_text(grid) if isinstance(grid, str) else grid
        self.team, self.render_mode = Team(grid, error_rates, agents, **rules), render_mode
        self.task = self.team.cost_task() if rewards == "costs" else self.team.outcome_task()
        self.observation_space: Any = gymnasium.spaces.Discrete(self.task.states)
        self.action_space: Any = gymnasium.spaces.Discrete(self.task.actions)
        self._runner = Runner(self.task, self.np_random)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._runner.rng = self.np_random
        return self._runner.reset(), {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self.task.actions:
            raise InputError(
                f"An action is an agent, from 0 to {self.task.actions - 1}: not {action}."
            )
        self._runner.rng = self.np_random
        return (*self._runner.step(int(action)), {})

    def render(self) -> Any:
        """The map, with @ where the team stands."""
        if self.render_mode != "ansi":
            return None
        signs = self.team.grid.signs.copy()
        signs[self.team.cell_of_state[self._runner.state]] = "@"
        return self.team.grid.with_signs(signs).to_text()


gymnasium.register("whodecides/Delegation-v0", entry_point="whodecides.gym:DelegationEnv")
