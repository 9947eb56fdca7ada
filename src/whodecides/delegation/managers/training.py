"""The base of managers written in Python, and any manager, by name, at work on a team."""

from abc import ABC, abstractmethod
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import checked_seed, checked_settings, shown, whole_number
from whodecides._support.errors import InputError
from whodecides._support.plugins import blaming, load_class
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream
from whodecides.delegation.managers.registry import MANAGERS, known_manager, manager_label
from whodecides.delegation.settings import Learning
from whodecides.delegation.teams import Team, require_team
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.protocol import (
    Game,
    Learner,
    Runner,
    State,
    draw_action,
    generator_state,
    restore_generator,
)
from whodecides.learning.qlearning import QLearner
from whodecides.learning.solver import Expectation, checked_policy, evaluate
from whodecides.learning.task import Games, TabularTask


class Manager(ABC):
    """The base of a manager of your own. Define `start`, `policy` and `learn`.

    Attributes that are NumPy arrays are saved with it. The arguments become attributes.

    Args:
        states: The number of the manager's states.
        agents: The number of agents.
        max_steps: The step limit of a game.
        rng: The source of all its randomness.
    """

    def __init__(self, states: int, agents: int, max_steps: int, rng: np.random.Generator) -> None:
        self.states, self.agents, self.max_steps, self.rng = states, agents, max_steps, rng
        self.start()

    @abstractmethod
    def start(self) -> None:
        """Set up a memory."""

    @abstractmethod
    def policy(self) -> NDArray[np.float64]:
        """The chance of picking each agent in the next game, by [state, agent]."""

    @abstractmethod
    def learn(self, game: Game) -> None:
        """Take in a finished game.

        Args:
            game: The `states`, `actions` (agents, from 0) and `rewards` of its steps, its
                `final_state`, and whether it `ended` in time.
        """

    def _choose(self, policy: NDArray[np.float64], state: int) -> int:
        return draw_action(policy[state], self.rng)

    def train(self, task: TabularTask, games: int, advance: Advance = unwatched) -> Games:
        """Play games under `policy`, and `learn` from each.

        Args:
            task: The manager's task, as the team gives it.
            games: The number of games.
            advance: Called with 1 after each.

        Returns:
            Each game's length and reward.
        """
        name = f"the policy of {type(self).__name__}"
        log, runner = Games.blank(task, games), Runner(task, self.rng)
        for number in range(games):
            game = runner.play(partial(self._choose, checked_policy(task, self.policy(), name)))
            game.record(log, number)
            self.learn(game)
            advance(1)
        return log

    def state(self) -> State:
        """Its arrays and the state of its randomness, by name."""
        arrays = {
            name: value
            for name, value in vars(self).items()
            if isinstance(value, np.ndarray) and not value.dtype.hasobject
        }
        return arrays | {"rng": generator_state(self.rng)}

    def restore(self, state: State) -> None:
        """Carry on where a saved manager stopped.

        Args:
            state: What its `state()` gave.
        """
        restore_generator(self.rng, state["rng"])
        vars(self).update({name: array for name, array in state.items() if name != "rng"})


def ibl_manager(team: Team, settings: Learning, seed: int) -> IBLLearner:
    return IBLLearner(team.cost_task(), settings.ibl, seed)


def q_manager(team: Team, settings: Learning, seed: int) -> QLearner:
    return QLearner(team.cost_task(), settings.q, seed)


def _new_learner(kind: Any, team: Team, settings: Learning, seed: int) -> Learner:
    own = kind
    if isinstance(kind, str) and known_manager(kind) in MANAGERS:
        own = MANAGERS[kind].load()
        if own.__init__ is not Manager.__init__:  # it takes the team itself
            built_in: Learner = own(team, settings, seed)
            return built_in
    elif isinstance(kind, str):
        own = load_class(kind, Manager)
    if not (isinstance(own, type) and issubclass(own, Manager)):
        raise InputError(f"`kind` must be a manager's name or a Manager class, not {shown(kind)}.")
    if missing := sorted(own.__abstractmethods__):
        raise InputError(f"{own.__name__} has no method `{missing[0]}`. Define it.")
    task = team.cost_task()
    with blaming():
        return own(task.states, task.actions, task.max_steps, stream(seed, "own manager"))


def _default_settings(team: Team) -> Learning:
    """The paper's IBL manager expects 100 of an untried agent. Other tasks have other scales."""
    if team.on_grid:
        return Learning()
    return Learning().changed(ibl={"default_utility": team.reward_range()[1]})


def _misfit(old: Team, new: Team) -> str | None:
    if old.size != new.size:
        return f"a team of {old.size} agents, not {new.size}"
    if bool(old.costs) != bool(new.costs):
        return "with costs, and this team has none" if old.costs else "without costs"
    if old.on_grid and new.on_grid:
        return None if old.grid.has_same_routes(new.grid) else "other walls or another goal"
    same_starts = not old.costs or np.array_equal(old.task.start_states, new.task.start_states)
    alike = old.task.states == new.task.states and bool(old.on_grid) == bool(new.on_grid)
    return None if alike and same_starts else "another task"


class TeamManager:
    """A manager that learns which of a team's agents should act.

    Args:
        kind: `ibl`, `q`, `bandit`, `planner`, a `Manager` class, or `your_file.py:YourClass`.
        team: The team that it manages.
        seed: Fixes all randomness.
        settings: For the built-in managers. By default, those of the delegation study.

    Attributes:
        name: What tables call it.
        games: How many it has played.
    """

    def __init__(
        self, kind: str | type[Manager], team: Team, seed: int = 0, settings: Learning | None = None
    ) -> None:
        require_team(team)
        self.team, self.games = team, 0
        self.settings = (
            checked_settings(Learning, settings) if settings else _default_settings(team)
        )
        self.learner = _new_learner(kind, team, self.settings, checked_seed(seed))
        self.name = manager_label(kind) if isinstance(kind, str) else kind.__name__
        self.is_built_in = kind in MANAGERS

    def assign(self, team: Team) -> None:
        """Carry on with another team, such as one whose agents have changed.

        Args:
            team: It needs the same states and number of agents, and costs if this one has them.
        """
        require_team(team)
        if misfit := _misfit(self.team, team):
            raise InputError(f"The manager {self.name} learnt {misfit}. Train a new one.")
        self.team = team
        if self.is_built_in and hasattr(self.learner, "assign"):
            self.learner.assign(team)

    def train(self, games: int, advance: Advance = unwatched) -> Games:
        """Play and learn. A later call carries on.

        Args:
            games: The number of games (episodes).
            advance: Called now and then with the number of further games played.

        Returns:
            Each game's length and reward.
        """
        games, is_ibl = whole_number("games", games), isinstance(self.learner, IBLLearner)
        task = self.team.outcome_task() if is_ibl else self.team.cost_task()
        with blaming():
            log = self.learner.train(task, games, advance)
        self.games += games
        return log

    def policy(self) -> NDArray[np.float64]:
        """The chance of picking each agent with learning off, by [state, agent]."""
        options = {"draws": self.settings.draws} if isinstance(self.learner, IBLLearner) else {}
        with blaming():
            policy = self.learner.policy(**options)
        return checked_policy(self.team.cost_task(), policy, f"the policy of {self.name}")

    def score(self, policy: NDArray[np.float64] | None = None) -> Expectation:
        """Exactly what a game brings under its policy.

        Args:
            policy: Another policy to score in place of its own, by [state, agent].

        Returns:
            The expected reward, length and visits of one game.
        """
        return evaluate(self.team.cost_task(), self.policy() if policy is None else policy)


def train_manager(
    kind: str | type[Manager],
    team: Team,
    games: int,
    seed: int = 0,
    settings: Learning | None = None,
) -> TeamManager:
    """Make a manager, and train it.

    Args:
        kind: `ibl`, `q`, `bandit`, `planner`, a `Manager` class, or `your_file.py:YourClass`.
        team: The team that it manages.
        games: The number of training games (episodes).
        seed: Fixes all randomness.
        settings: For the built-in managers. By default, those of the delegation study.

    Returns:
        The trained manager.
    """
    manager = TeamManager(kind, team, seed, settings)
    manager.train(games)
    return manager
