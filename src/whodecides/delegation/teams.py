"""A team of frozen agents on a task, as the tabular task that its manager faces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import is_number, require, shown
from whodecides._support.errors import InputError
from whodecides.delegation.grids.grid import Grid
from whodecides.delegation.grids.navigation import GridSetting, Navigator, grid_setting
from whodecides.delegation.policies import listed_policies
from whodecides.delegation.settings import MOST_AGENTS, MOST_COST, GameSettings
from whodecides.learning.task import TabularTask, require_task, tabular_task

_MOST_TRANSITIONS = 30_000_000


@dataclass(frozen=True)
class Costs:
    """What delegating costs, in the task's units of reward. On a grid those are steps.

    Args:
        handover: The cost of each change of agent. The first choice of a game is free.
        steps: The added cost of a step by each agent. Empty means none.
    """

    handover: float = 0.0
    steps: Sequence[float] = ()

    def __post_init__(self) -> None:
        require(np.ndim(self.steps) == 1, "`steps` must be a list, with a cost for each agent.")
        for cost in (self.handover, *self.steps):
            require(
                is_number(cost) and 0 <= cost <= MOST_COST,
                f"Costs must be from 0 to {MOST_COST:,.0f}, not {shown(cost)}.",
            )
        object.__setattr__(self, "handover", float(self.handover))
        object.__setattr__(self, "steps", tuple(map(float, self.steps)))


def by_agent(given: Any, agents: Sequence[str], what: str, default: float) -> list[float]:
    """A number for each agent, from a list of them all or from some by name."""
    if not isinstance(given, Mapping):
        numbers = [default] * len(agents) if given is None else given
        require(
            np.ndim(numbers) == 1 and len(numbers) == len(agents),
            f"Give {len(agents)} {what}, for {', '.join(agents)} in turn, or give them by name.",
        )
    else:
        places, numbers = {a.casefold(): n for n, a in enumerate(agents)}, [default] * len(agents)
        for name, number in given.items():
            require(
                str(name).casefold() in places,
                f"The {what} name {shown(name)}, but the agents are {', '.join(agents)}.",
            )
            numbers[places[str(name).casefold()]] = number
    require(all(map(is_number, numbers)), f"The {what} must be numbers.")
    return [float(number) for number in numbers]


class Team:
    """Agents among whom a manager chooses at every step. To change one, make another team.

    Without costs, the manager's state is the task's. With them it also says who is in control:
    agent × the task's states + state, followed by one state for each start of a game.

    Args:
        grid: The map, with its error cells. Or any task, for which see `from_task`.
        error_rates: For each agent, the chance of an error in its error cells.
        agents: A navigator for each error rate. By default they take shortest paths.
        game: The step limit, and the outcomes that an IBL manager learns from.
        errors_bump: Whether an error may be a move into a wall.
        costs: What handovers and each agent's steps cost.

    Attributes:
        task: The task that the agents act in.
        size: The number of agents.
        names: What tables call each agent.
    """

    def __init__(
        self,
        grid: Grid | TabularTask,
        error_rates: Sequence[float] | None = None,
        agents: Sequence[Any] | Mapping[str, Any] | None = None,
        *,
        game: GameSettings | None = None,
        errors_bump: bool = True,
        costs: Costs | None = None,
    ) -> None:
        self.on_grid: GridSetting | None = None
        if isinstance(grid, TabularTask):
            require(
                error_rates is None and game is None and errors_bump,
                "Error rates and rules need a grid. Use Team.from_task(task, policies).",
            )
            self.task, chances = grid, listed_policies(grid, agents)
        else:
            self.on_grid = grid_setting(grid, error_rates, agents, game, errors_bump)
            self.task, chances = self.on_grid.task(), self.on_grid.move_chances()
        self._chances, self.costs, self.size = chances, costs, chances.shape[1]
        names = agents if isinstance(agents, Mapping) else range(1, self.size + 1)
        self.names = tuple(map(str, names))
        require(
            1 <= self.size <= MOST_AGENTS, f"A team has 1 to {MOST_AGENTS} agents, not {self.size}."
        )
        require(
            costs is None or isinstance(costs, Costs),
            f"`costs` must be made with Costs(...), but is {shown(costs)}.",
        )
        if costs and len(costs.steps) not in (0, self.size):
            raise InputError(f"Give {self.size} step costs, one for each agent.")
        choices = np.count_nonzero(chances, axis=1).ravel() @ np.diff(self.task.offsets)
        if (count := choices * (self.size if costs else 1)) > _MOST_TRANSITIONS:
            raise InputError(
                f"The manager's task would have {count:,} transitions, over the limit of "
                f"{_MOST_TRANSITIONS:,}. Use fewer agents or states, or no costs."
            )

    @classmethod
    def from_task(
        cls,
        task: TabularTask,
        policies: Sequence[Any] | Mapping[str, Any],
        *,
        costs: Costs | None = None,
    ) -> "Team":
        """A team on any tabular task. Its manager seeks the most total reward, less costs.

        Args:
            task: From `tabular_task` or `from_gymnasium`.
            policies: One to nine, as a list or by name. Each is an array of probabilities by
                [state, action], an array of one action for each state, a function from a state
                to an action or to probabilities, or a trained learner.
            costs: What handovers and each agent's steps cost.

        Returns:
            The team.
        """
        require_task(task)
        return cls(task, agents=policies, costs=costs)

    @property
    def _setting(self) -> GridSetting:
        if self.on_grid is None:
            raise AttributeError("This team is not on a grid.")
        return self.on_grid

    @property
    def grid(self) -> Grid:
        """The map of a team on a grid."""
        return self._setting.grid

    @property
    def error_rates(self) -> tuple[float, ...]:
        """The error rates of a team on a grid."""
        return self._setting.error_rates

    @property
    def agents(self) -> list[Navigator]:
        """The navigators of a team on a grid."""
        return self._setting.agents

    @property
    def game(self) -> GameSettings:
        """The rules of the game of a team on a grid."""
        return self._setting.game

    @property
    def errors_bump(self) -> bool:
        """Whether errors on a grid may be moves into walls."""
        return self._setting.errors_bump

    def move_chances(self) -> NDArray[np.float64]:
        """The chance of each action, errors included, by [the task's state, agent, action]."""
        return self._chances.copy()

    @property
    def cell_of_state(self) -> NDArray[np.int64]:
        """The task's state, which on a grid is the cell, for each state of the manager."""
        cells = np.arange(self.task.states)
        return np.append(np.tile(cells, self.size), self.task.start_states) if self.costs else cells

    @property
    def holder_of_state(self) -> NDArray[np.int64]:
        """Who is in control in each state of the manager, or `size` where nobody is yet."""
        holder = np.arange(len(self.cell_of_state)) // self.task.states
        return np.minimum(holder, self.size) if self.costs else holder + self.size

    @property
    def handovers(self) -> NDArray[np.bool_]:
        """By state and agent: whether choosing it takes control from another. Needs `costs`."""
        holder = self.holder_of_state[:, None]
        return (holder != np.arange(self.size)) & (holder < self.size)

    def step_costs(self) -> NDArray[np.float64]:
        """By state and agent: what a step costs beside the task's reward. On a grid, 1 or more."""
        costs, step = self.costs or Costs(), 1.0 if self.on_grid else 0.0
        return step + np.array(tuple(costs.steps) or 0.0) + costs.handover * self.handovers

    def _managed(self, task: TabularTask) -> TabularTask:
        """A row for each result of each action that an agent may take."""
        cells = self.cell_of_state
        state, agent, action = np.nonzero(self._chances[cells])
        pair = cells[state] * task.actions + action
        results = np.diff(task.offsets)[pair]
        entry = np.repeat(task.offsets[pair] - np.cumsum(results) + results, results)
        entry += np.arange(len(entry))
        chance = np.repeat(self._chances[cells[state], agent, action], results)
        state, agent = np.repeat(state, results), np.repeat(agent, results)
        columns: tuple[NDArray[Any], ...] = (
            state,
            agent,
            chance * task.probability[entry],
            task.next_state[entry] + (agent * task.states if self.costs else 0),
            task.reward[entry] - self.step_costs()[state, agent],
            task.ends[entry],
        )
        start = task.start_distribution()
        if self.costs:
            start = np.append(np.zeros(self.size * task.states), start[task.start_states])
        limits: Any = {"max_steps": task.max_steps, "timeout_reward": task.timeout_reward}
        return tabular_task(np.column_stack(columns), start=start, **limits)

    @cached_property
    def _outcome_task(self) -> TabularTask:
        return self._managed(self.on_grid.outcome_task()) if self.on_grid else self._cost_task

    @cached_property
    def _cost_task(self) -> TabularTask:
        return self._managed(self.task)

    def outcome_task(self) -> TabularTask:
        """What an IBL manager learns from: `cost_task`, with on a grid the paper's ±100 added."""
        return self._outcome_task

    def cost_task(self) -> TabularTask:
        """The manager's task, whose actions are the agents. On a grid, a step's reward is −1."""
        return self._cost_task

    def reward_range(self) -> tuple[float, float]:
        """Bounds on a game's total, from the sizes of the rewards and the step limit alone."""
        task, costs = self.task, self.step_costs()
        going = task.reward[~task.ends]
        ending = np.append(task.reward[task.ends], task.timeout_reward)
        least = task.max_steps * min(going.min(initial=0) - costs.max(), 0) + min(ending.min(), 0)
        return float(least), float(task.max_steps * going.max(initial=0) + max(ending.max(), 0))


def require_team(team: Any) -> None:
    if not isinstance(team, Team):
        raise InputError(
            f"`team` must come from Team(grid, ...) or Team.from_task(...), but is {shown(team)}."
        )
