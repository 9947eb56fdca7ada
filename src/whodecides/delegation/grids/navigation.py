"""Navigators: agents that learn to cross a grid, and are then frozen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import require, shown, whole_number
from whodecides._support.progress import Advance, unwatched
from whodecides.delegation.grids.grid import Grid, require_grid
from whodecides.delegation.settings import GameSettings, NavigatorSettings
from whodecides.learning.engines import new_ibl_learner
from whodecides.learning.qlearning import QLearner
from whodecides.learning.settings import POLICY_DRAWS, Engine, IBLSettings, QSettings
from whodecides.learning.solver import Expectation, checked_policy, evaluate, uniform_among
from whodecides.learning.task import TabularTask, tabular_task

_GAMES = NavigatorSettings().games


@dataclass(frozen=True)
class Navigator:
    """An agent that has learnt to cross a grid, and is now frozen.

    Args:
        kind: `q`, `ibl` or `shortest`.
        grid: The map that it learnt.
        policy: The chance of up, down, left and right in each open cell.
        lengths: The steps in each of its training games.
    """

    kind: str
    grid: Grid
    policy: NDArray[np.float64]
    lengths: NDArray[np.int32]


def require_navigator(agent: Any, name: str) -> None:
    require(isinstance(agent, Navigator), f"{name} must be a Navigator, but is {shown(agent)}.")
    checked_policy(navigation_task(agent.grid), agent.policy, f"The policy of {name.lower()}")


def checked_game(game: Any) -> GameSettings:
    require(
        game is None or isinstance(game, GameSettings),
        f"`game` must be made with GameSettings(...), but is {shown(game)}.",
    )
    return game or GameSettings()


def moving_task(grid: Grid, reward: NDArray[Any], max_steps: int, timeout: float) -> TabularTask:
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
    """The four moves, with rewards that total 100 − L, or −100 − L on failure (equation 3).

    Args:
        grid: The map.
        game: The step limit and the rewards. None gives the paper's.

    Returns:
        The task of one agent that never errs.
    """
    require_grid(grid)
    game = checked_game(game)
    reward = game.success * (grid.destinations == grid.goal) - 1
    return moving_task(grid, reward, game.max_steps, game.failure)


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
    """Train an IBL agent. Its policy is its noisy choice at the final clock.

    Args:
        grid: The map. Its error cells play no part in training.
        games: The number of training games.
        seed: Fixes all randomness.
        settings: Decay, noise and the rest. None gives the paper's.
        game: The step limit and the rewards.
        draws: Noisy choices in each cell, from which that policy is estimated.
        engine: `fast`, or the reference `pyibl`.
        advance: Called now and then with the number of further games played.

    Returns:
        The frozen navigator.
    """
    task, draws = navigation_task(grid, game), whole_number("draws", draws, 1)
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
    """Train a Q-learner on the rewards of equation 4. Its policy is greedy.

    Args:
        grid: The map. Its error cells play no part in training.
        games: The number of training games.
        seed: Fixes all randomness.
        settings: The learning rate, exploration and discount. None gives the paper's.
        game: The step limit and the rewards.
        advance: Called now and then with the number of further games played.

    Returns:
        The frozen navigator.
    """
    require_grid(grid)
    game = checked_game(game)
    rewards, arrives = game.q_rewards, grid.destinations == grid.goal
    reward = np.select([arrives, grid.bumps], [rewards.goal, rewards.bump], rewards.step)
    task = moving_task(grid, reward, game.max_steps, 0)
    learner = QLearner(task, settings, seed, last_reward=rewards.timeout)
    lengths = learner.train(task, games, advance).lengths
    return Navigator("q", grid, learner.policy(), lengths)


def shortest_path_navigator(grid: Grid) -> Navigator:
    """An agent that picks uniformly among the moves that get nearer the goal.

    Args:
        grid: The map.

    Returns:
        The navigator.
    """
    require_grid(grid)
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
