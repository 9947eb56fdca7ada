"""Navigators: agents that learn to cross a grid, and are then frozen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides.delegation.grids.grid import Grid
from whodecides.learning.engines import new_ibl_learner
from whodecides.learning.qlearning import QLearner
from whodecides.learning.solver import Expectation, evaluate, uniform_among
from whodecides.learning.task import TabularTask, tabular_task
from whodecides.progress import Advance, unwatched
from whodecides.settings.delegation import GameSettings, NavigatorSettings
from whodecides.settings.learning import POLICY_DRAWS, Engine, IBLSettings, QSettings

_GAMES = NavigatorSettings().games


@dataclass(frozen=True)
class Navigator:
    kind: str
    grid: Grid
    policy: NDArray[np.float64]
    """The chance of up, down, left and right in each open cell."""
    lengths: NDArray[np.int32]
    """Steps in each training game."""


def _moving_task(grid: Grid, reward: NDArray[Any], max_steps: int, timeout: float) -> TabularTask:
    state, move = np.indices(grid.destinations.shape)
    columns = (
        state,
        move,
        np.ones_like(state),
        grid.destinations,
        reward,
        grid.destinations == grid.goal,
    )
    rows = np.stack(columns, axis=-1).reshape(-1, len(columns))
    return tabular_task(rows, start=grid.start, max_steps=max_steps, timeout_reward=timeout)


def navigation_task(grid: Grid, game: GameSettings | None = None) -> TabularTask:
    """The four moves, with rewards that total 100 − L, or −100 − L on failure (equation 3)."""
    game = game or GameSettings()
    reward = game.success * (grid.destinations == grid.goal) - 1
    return _moving_task(grid, reward, game.max_steps, game.failure)


def train_ibl_navigator(
    grid: Grid,
    games: int = _GAMES,
    seed: int = 0,
    *,
    settings: IBLSettings | None = None,
    game: GameSettings | None = None,
    draws: int = POLICY_DRAWS,
    engine: Engine = "fast",
    advance: Advance = unwatched,
) -> Navigator:
    """Its policy is its noisy choice at the final clock, from `draws` a cell."""
    task = navigation_task(grid, game)
    learner = new_ibl_learner(engine, task, settings, seed)
    lengths = learner.train(task, games, advance).lengths
    return Navigator("ibl", grid, learner.policy(draws), lengths)


def train_q_navigator(
    grid: Grid,
    games: int = _GAMES,
    seed: int = 0,
    *,
    settings: QSettings | None = None,
    game: GameSettings | None = None,
    advance: Advance = unwatched,
) -> Navigator:
    """Trained on the rewards of equation 4. Its policy is greedy."""
    game = game or GameSettings()
    rewards, arrives = game.q_rewards, grid.destinations == grid.goal
    reward = np.select([arrives, grid.bumps], [rewards.goal, rewards.bump], rewards.step)
    task = _moving_task(grid, reward, game.max_steps, 0)
    learner = QLearner(task, settings, seed, last_reward=rewards.timeout)
    lengths = learner.train(task, games, advance).lengths
    return Navigator("q", grid, learner.policy(), lengths)


def shortest_path_navigator(grid: Grid) -> Navigator:
    """Picks uniformly among the moves that get nearer the goal."""
    return Navigator("shortest", grid, uniform_among(grid.shortens), np.empty(0, np.int32))


def train_navigator(
    kind: str,
    grid: Grid,
    games: int,
    seed: int,
    *,
    game: GameSettings,
    learner: dict[str, Any] | None = None,
    advance: Advance = unwatched,
    **ibl_options: Any,
) -> Navigator:
    """Any kind by name. `learner` holds the values of its `QSettings` or `IBLSettings`."""
    common: dict[str, Any] = {"game": game, "advance": advance}
    if kind == "q":
        return train_q_navigator(grid, games, seed, settings=QSettings(**learner or {}), **common)
    if kind == "ibl":
        settings = IBLSettings(**learner or {})
        return train_ibl_navigator(grid, games, seed, settings=settings, **common, **ibl_options)
    return shortest_path_navigator(grid)


def errorless_result(navigator: Navigator, grid: Grid, game: GameSettings) -> Expectation:
    """How the frozen navigator does from the start of `grid`, if it never errs."""
    return evaluate(navigation_task(grid, game), navigator.policy)
