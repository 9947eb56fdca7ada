"""Navigators: agents that learn to cross a grid, are frozen, and then err in its error cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import is_number, require, shown, whole_number
from whodecides._support.errors import InputError
from whodecides._support.progress import Advance, unwatched
from whodecides.delegation.grids.grid import AGENT_SIGNS, JOINT, Grid, require_grid
from whodecides.delegation.settings import MOST_AGENTS, GameSettings, NavigatorSettings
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
    reward = np.where(grid.destinations == grid.goal, game.success, 0) - 1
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
        arrival = np.where(self.grid.destinations == self.grid.goal, self.game.success, 0)
        return moving_task(self.grid, arrival, self.game.max_steps, self.game.failure)

    def move_chances(self) -> NDArray[np.float64]:
        """By cell, agent and move. An error is any move that gets no nearer the goal."""
        mistakes, allowed = ~self.grid.shortens, self.errors_bump | ~self.grid.bumps
        possible = (mistakes & allowed).any(axis=1, keepdims=True)
        # Where no such move is left, as in a dead end without bumps, an agent cannot err.
        chances = []
        for sign, rate, agent in zip(AGENT_SIGNS, self.error_rates, self.agents, strict=False):
            errs = np.where(np.isin(self.grid.signs, [sign, JOINT])[:, None] & possible, rate, 0)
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
