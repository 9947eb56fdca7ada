"""Settings of the delegation study, and of the managers that learn."""

from itertools import cycle, islice
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from whodecides._support.settings import (
    MEMORY_LIMIT_MB,
    Count,
    Number,
    Positive,
    Probability,
    Settings,
    Whole,
)
from whodecides.learning.settings import POLICY_DRAWS, IBLSettings, Outcome, QSettings

MOST_AGENTS = 9
MOST_OPEN_CELLS = 10_000
MOST_COST = 1e6
NO_ERROR = "none"
"""In tables, the kind of a cell in which nobody errs."""
NavigatorKind = Literal["q", "ibl", "shortest"]
Natural = Annotated[Whole, Field(ge=0)]
MOST_GAMES = 100_000_000
Cost = Annotated[Number, Field(ge=0, le=MOST_COST)]
GameCount = Annotated[Count, Field(le=MOST_GAMES)]


class ManagerQSettings(QSettings):
    """The `q` manager. Its rewards are the costs of steps, so its values count steps to go."""

    alpha: Probability = Field(default=0.3, description="The learning rate in the first game.")
    alpha_decay: Probability = Field(default=0.9998, description="Multiplies it after each game.")
    epsilon: Probability = Field(
        default=0.2, description="The chance of a random agent in the first game."
    )
    epsilon_decay: Probability = Field(default=0.9998, description="Multiplies it after each game.")
    gamma: Probability = Field(default=1.0, description="The discount on the next cell's value.")


class BanditSettings(Settings):
    """The `bandit` manager. The defaults are those of the advice paper's belief in the AI."""

    prior: tuple[Positive, Positive] = (0.1, 0.1)
    """The Beta prior on the score of each cell and agent."""
    quantile: Annotated[Number, Field(gt=0, lt=1)] = 0.9
    """The upper bound that it maximises."""


def for_team(values: tuple[float, ...], size: int) -> tuple[float, ...]:
    """One value for each agent, starting over where the list is shorter than the team."""
    return tuple(islice(cycle(values), size))


class Learning(Settings):
    """The settings of the built-in managers.

    Args:
        ibl: `IBLSettings`, or a dict of them.
        q: The learning rate, exploration and discount of `q`.
        bandit: The `prior` and the `quantile` of `bandit`.
        draws: Noisy choices in each state, from which an IBL manager's policy is estimated.
    """

    ibl: IBLSettings = IBLSettings()
    q: ManagerQSettings = ManagerQSettings()
    bandit: BanditSettings = BanditSettings()
    draws: Count = POLICY_DRAWS


class GridSettings(Settings):
    """The random grids."""

    rows: Annotated[Count, Field(le=100)] = 10
    """Inside the boundary."""
    columns: Annotated[Count, Field(le=100)] = 15
    """Inside the boundary."""
    walls: Probability = 0.6
    """The share of cells that are walls."""
    start: tuple[Natural, Natural] = (1, 1)
    """Row and column, from 0."""
    goal: tuple[Natural, Natural] = (8, 13)
    """Row and column, from 0."""

    @property
    def open_cells(self) -> int:
        return self.rows * self.columns - round(self.walls * self.rows * self.columns)

    @model_validator(mode="after")
    def _leave_a_path(self) -> Self:
        for name, (row, column) in (("start", self.start), ("goal", self.goal)):
            if row >= self.rows or column >= self.columns:
                size = f"{self.rows} × {self.columns}"
                raise ValueError(
                    f"`{name}` lies outside the {size} grid. Rows and columns count from 0"
                )
        if self.start == self.goal:
            raise ValueError("`start` and `goal` are the same cell. Move one")
        path = abs(self.start[0] - self.goal[0]) + abs(self.start[1] - self.goal[1]) + 1
        if self.open_cells < path:
            raise ValueError(
                f"`walls` leaves {self.open_cells} open cells, but a path needs {path}. Lower it"
            )
        return self


class QRewards(Settings):
    """What a Q navigator earns for a step (equation 4)."""

    goal: Outcome = 100.0
    """It reaches the goal."""
    step: Outcome = -1.0
    """It moves to any other open cell."""
    bump: Outcome = -10.0
    """It hits a wall or the boundary."""
    timeout: Outcome = -100.0
    """Time runs out on it."""


class GameSettings(Settings):
    """The rules of a game."""

    max_steps: Annotated[Count, Field(le=100_000)] = 150
    """A game that has not reached the goal ends here."""
    success: Outcome = 100.0
    """An IBL agent's outcome is this less the game's length (equation 3) ..."""
    failure: Outcome = -100.0
    """... or this less the length, if time ran out."""
    q_rewards: QRewards = QRewards()


class NavigatorSettings(Settings):
    """Navigators train without errors, and are then frozen."""

    games: GameCount = 150_000
    """Training games."""
    draws: Annotated[Count, Field(le=10_000_000)] = POLICY_DRAWS
    """Noisy choices in each cell, from which an IBL navigator's frozen policy is estimated."""


class ManagerSettings(Settings):
    """The IBL manager."""

    games: GameCount = 20_000
    """Training games at each level and scenario."""
    test_games: Annotated[GameCount, Field(ge=2)] = 1_000
    """Games with learning off."""
    carried: bool = False
    """Keep one manager from level to level, in place of a new one at each."""


class DelegationSettings(Settings):
    """Delegating between error-prone agents (Fuchs et al. 2022)."""

    grids: Annotated[Count, Field(le=100_000)] = 25
    """How many random grids."""
    team: Annotated[tuple[NavigatorKind, ...], Field(min_length=1, max_length=MOST_AGENTS)] = (
        "q",
        "ibl",
    )
    """Agents 1, 2, …: each is `q`, `ibl` or `shortest` (any shortest-path move)."""
    scenarios: Annotated[
        tuple[tuple[Probability, ...], ...], Field(min_length=1, max_length=26)
    ] = (
        (0.25, 0.25),
        (0.25, 0.75),
        (1.0, 0.0),
    )
    """Each gives every agent's chance of an error in its own and in joint error cells."""
    levels: Annotated[tuple[Natural, ...], Field(min_length=1)] = tuple(range(2, 15))
    """Error cells of each kind. There is a kind for each agent, and a joint one."""
    errors_bump: bool = True
    """Whether an error can be a move into a wall."""
    grid: GridSettings = GridSettings()
    game: GameSettings = GameSettings()
    navigator: NavigatorSettings = NavigatorSettings()
    manager: ManagerSettings = ManagerSettings()
    ibl: IBLSettings = IBLSettings()
    q: QSettings = QSettings()

    @property
    def highest_level(self) -> int:
        """The most error cells of each kind that fit."""
        return (self.grid.open_cells - 2) // (len(self.team) + 1)

    def job_mb(self, games: int, outcomes_repeat: bool = True) -> float:
        """The most that training for so many games can need, allowing for arrays that double."""
        steps, longest = games * self.game.max_steps, self.game.max_steps
        outcomes = longest**2 if self.ibl.feedback == "discounted" else longest
        outcomes = outcomes if outcomes_repeat else games
        instances = min(steps, self.grid.open_cells * max(4, len(self.team)) * outcomes)
        every_use = 12 * (steps + 64 * instances) if self.ibl.k is None else 0
        learner = instances * self.ibl.bytes_per_instance + every_use
        return 200 + (3 * learner + 20 * games + 2 * longest * self.grid.open_cells) / 1e6

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.ibl.default_utility is None:
            raise ValueError("`ibl.default_utility` must be a number: each action starts with it")
        for rates in self.scenarios:
            if len(rates) != len(self.team):
                raise ValueError(
                    f"`scenarios` has {list(rates)}, but `team` has {len(self.team)} agents. "
                    "Give one error rate for each"
                )
        if len(set(self.scenarios)) < len(self.scenarios):
            raise ValueError("`scenarios` lists one twice. Remove the repeat")
        if list(self.levels) != sorted(set(self.levels)):
            raise ValueError("`levels` must rise, without repeats")
        if self.levels[-1] > self.highest_level:
            raise ValueError(
                f"`levels` asks for {self.levels[-1] * (len(self.team) + 1)} error cells, but only "
                f"{self.grid.open_cells - 2} open cells are free. Stop at {self.highest_level}, "
                "or lower `grid.walls`"
            )
        if (need := self.job_mb(max(self.navigator.games, self.manager_games))) > MEMORY_LIMIT_MB:
            raise ValueError(
                f"one job could need {need / 1000:,.0f} GB, over the limit of "
                f"{MEMORY_LIMIT_MB // 1000}. Lower `games` or `game.max_steps`, or set `ibl.k`"
            )
        return self

    @property
    def manager_games(self) -> int:
        """All that one manager plays."""
        carried = len(self.levels) if self.manager.carried else 1
        return self.manager.games * carried + self.manager.test_games
