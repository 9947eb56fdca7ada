"""The team that `manage` makes on a map or on a task, from agents named by kind or by file."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import require
from whodecides._support.errors import InputError, naming
from whodecides._support.plugins import is_reference
from whodecides._support.progress import Advance, progress
from whodecides._support.provenance import digests_of
from whodecides._support.streams import stream_key
from whodecides.delegation.evaluation import coin_tossing
from whodecides.delegation.grids.generation import add_error_cells
from whodecides.delegation.grids.grid import Cell, Grid, read_map
from whodecides.delegation.grids.navigation import (
    Navigator,
    errorless_result,
    shortest_path_navigator,
    train_navigator,
)
from whodecides.delegation.managing.comparison import (
    KnownTeam,
    ManagerComparison,
    file_of,
    ibl_megabytes,
    require_memory,
)
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.managing.source import files_among, named_task
from whodecides.delegation.policies import best_policy, erring
from whodecides.delegation.settings import GameSettings, NavigatorSettings
from whodecides.delegation.storage import SAVED, load_navigator
from whodecides.delegation.study import DETOUR
from whodecides.delegation.tasks.files import read_policy
from whodecides.delegation.tasks.named import NamedTask
from whodecides.delegation.teams import Costs, Team
from whodecides.learning.ibl.learner import IBLLearner
from whodecides.learning.qlearning import QLearner
from whodecides.learning.settings import IBLSettings, QSettings
from whodecides.learning.solver import play
from whodecides.learning.task import MOST_STEPS

_LEARNERS = ("q", "ibl")
_HEEDED = (
    *("agents", "error_rates", "navigator_games", "managers", "games"),
    *("handover_cost", "step_costs", "start", "max_steps"),
)
_DRAWS = 1000


def _costs(settings: ManageSettings, agents: int) -> Costs | None:
    if settings.handover_cost is None and not settings.step_costs:
        return None
    if isinstance(steps := settings.step_costs or (), dict):
        raise InputError("--step-costs: These agents have no names. Give one for each, as 0,0.1.")
    require(len(steps) in (0, agents), f"--step-costs: Give {agents}, one for each agent.")
    return Costs(settings.handover_cost or 0, steps)


class NamedAgents(KnownTeam):
    """A team of agents by kind or by file. Until an agent has learnt, another stands in for it."""

    kinds: ClassVar[Sequence[str]]
    """The first is the default."""
    suffix: ClassVar[str]
    """Of a trained agent's file."""
    usual_games: ClassVar[int]
    """For an agent that learns."""

    def __init__(
        self, given: Any, settings: ManageSettings, seed: int, task: NamedTask | None = None
    ) -> None:
        self.settings, self.seed, rates = settings, seed, settings.error_rates or ()
        self.entries = entries = settings.agents or [self.kinds[0]] * len(rates)
        require(
            len(rates) in (0, len(entries)),
            f"There are {len(entries)} agents but {len(rates)} error rates. Give one each.",
        )
        self.costs = _costs(settings, len(entries))
        with naming("--agents"):
            self.agents = [self._agent(entry) for entry in entries]
            team = self._team()
        self.learners = {n: kind for n, kind in enumerate(entries, 1) if kind in _LEARNERS}
        if not self.learners:
            settings.refuse("navigator_games", because="needs a `q` or `ibl` agent")
        self.agent_games = settings.navigator_games or self.usual_games
        if "ibl" in entries:
            moves, limit = team.task.states * team.task.actions, team.task.max_steps
            need = ibl_megabytes(moves, limit, self.agent_games * self._steps_a_game())
            require_memory(need, "An IBL agent", "Lower --navigator-games or --max-steps.")
        super().__init__(team, settings, seed, task)
        files = files_among(given, *(file_of(e) for e in entries if e not in self.kinds))
        self.inputs = digests_of(files) | self.inputs
        self.outputs += [f"agent_{number}{self.suffix}" for number in self.learners]
        described = f"{self._size(given)} Agents: {', '.join(entries)}. {self.description}"
        self.description = described.strip()

    @abstractmethod
    def _agent(self, entry: str) -> Any: ...

    @abstractmethod
    def _team(self) -> Team: ...

    @abstractmethod
    def _trained(self, kind: str, seed: int, advance: Advance) -> Any: ...

    @abstractmethod
    def _steps_a_game(self) -> float: ...

    @abstractmethod
    def _size(self, given: Any) -> str: ...

    def _train_agents(self) -> None:
        for number, kind in self.learners.items():
            with progress(f"Agent {number} ({kind})", self.agent_games) as advance:
                agent = self._trained(kind, stream_key(self.seed, "navigator", number), advance)
            self.agents[number - 1] = self.learnt[f"agent_{number}{self.suffix}"] = agent
        if self.learners:
            self.team = self._team()


def _cell(parts: Sequence[str] | None, option: str) -> Cell | None:
    if parts is None:
        return None
    try:
        row, column = map(int, parts)
    except ValueError:
        raise InputError(
            f"{option}: `{','.join(parts)}` is not two numbers. Write it as ROW,COLUMN."
        ) from None
    return row, column


class OnMap(NamedAgents):
    kinds = ("shortest", *_LEARNERS)
    suffix = SAVED
    usual_games = NavigatorSettings().games

    def __init__(self, given: str | Grid, settings: ManageSettings, seed: int) -> None:
        settings.allow_only([*_HEEDED, "goal", "error_cells"], "a map")
        if not settings.error_rates:
            raise InputError("A map needs --error-rates, one for each agent, such as 0.25,0.75.")
        self.rates = settings.error_rates
        ends = _cell(settings.start, "--start"), _cell(settings.goal, "--goal")
        if isinstance(given, Grid):
            grid = Grid.from_rows(given.rows, "The map", *ends)
        else:
            grid = read_map(given, *ends)
        path = grid.shortest_path  # the paper's limit is about six times its grids' shortest paths
        usual = min(max(GameSettings().max_steps, 6 * path, len(grid.cells) // 4), MOST_STEPS)
        self.game = GameSettings(max_steps=settings.max_steps or usual)
        if self.game.max_steps < path:
            raise InputError(f"--max-steps: the shortest path is {path} steps. Raise it.")
        with naming("--error-cells"):
            self.grid = add_error_cells(grid, settings.error_cells or 0, len(self.rates), seed)
        with naming("--error-rates"):
            Team(self.grid, self.rates)
        super().__init__(given, settings, seed)

    def _agent(self, entry: str) -> Navigator:
        if entry.endswith(SAVED):
            return load_navigator(entry)
        if entry not in self.kinds:
            raise InputError(f"`{entry}` is no agent. Use q, ibl, shortest or a {SAVED} file.")
        return shortest_path_navigator(self.grid)

    def _team(self) -> Team:
        return Team(self.grid, self.rates, self.agents, game=self.game, costs=self.costs)

    def _trained(self, kind: str, seed: int, advance: Advance) -> Navigator:
        games = self.agent_games
        return train_navigator(kind, self.grid, games, seed, game=self.game, advance=advance)

    def _steps_a_game(self) -> float:
        return self.game.max_steps

    def _size(self, given: Any) -> str:
        return (
            f"{len(self.grid.cells):,} open cells, a shortest path of {self.grid.shortest_path:,} "
            f"steps and a limit of {self.game.max_steps:,}."
        )

    def analyse(self) -> ManagerComparison:
        if set(self.grid.signs) <= set(".SG"):
            self.warn("The map has no error cells. --error-cells adds some.")
        self._train_agents()
        path = self.grid.shortest_path
        for number, agent in enumerate(self.agents, 1):
            result = errorless_result(agent, self.grid, self.game)
            if result.length > DETOUR * path:
                self.warn(
                    f"Agent {number} ({agent.kind}) has not learnt the map. Without errors it "
                    f"takes {result.length:,.1f} steps for a path of {path:,}, and arrives in "
                    f"{result.success_rate:.0%} of games. Raise --navigator-games, or use "
                    "`shortest`."
                )
        return super().analyse()


class OnTask(NamedAgents):
    kinds = ("best", "random", *_LEARNERS)
    suffix = ".npy"
    usual_games = 20_000

    def __init__(self, given: Any, settings: ManageSettings, seed: int) -> None:
        settings.allow_only([*_HEEDED, "error_share", "env_options"], "a task")
        self.task = named_task(given, settings)
        if not settings.error_rates:
            settings.refuse("error_share", because="needs --error-rates")
            require(
                bool(settings.agents),
                "A task needs --agents, such as first.csv,second.csv, or --error-rates.",
            )
        super().__init__(given, settings, seed, self.task)

    def _agent(self, entry: str) -> NDArray[np.float64]:
        if entry in self.kinds:
            return (best_policy if entry == "best" else coin_tossing)(self.task.task)
        if entry.endswith(SAVED):
            raise InputError(f"{entry} is for a map. For a task, save the policy with np.save.")
        if not (is_reference(entry) or Path(entry).exists()):
            raise InputError(
                f"`{entry}` is no agent and no file. Use {', '.join(self.kinds)}, a table, an .npy "
                "file or `your_file.py:function`."
            )
        return read_policy(entry, self.task)

    def _team(self) -> Team:
        task, policies = self.task.task, list(self.agents)
        share = 1.0 if self.settings.error_share is None else self.settings.error_share
        for number, rate in enumerate(self.settings.error_rates or ()):
            seed = stream_key(self.seed, "agent", number)
            policies[number] = erring(task, policies[number], rate, share, seed)
        return Team.from_task(task, policies, costs=self.costs)

    def _trained(self, kind: str, seed: int, advance: Advance) -> NDArray[np.float64]:
        """With the paper's settings, but for those that suit only its rewards or its games."""
        task, games = self.task.task, self.agent_games
        if kind == "q":
            decay = float(np.exp(-7 / games))  # down to a thousandth
            gamma = 1 - 1 / task.max_steps
            q = QLearner(task, QSettings(alpha_decay=decay, epsilon_decay=decay, gamma=gamma), seed)
            q.train(task, games, advance)
            return q.policy()
        hope = float(max(task.reward.max(), 0))
        ibl = IBLLearner(task, IBLSettings(default_utility=hope), seed)
        ibl.train(task, games, advance)
        return ibl.policy(_DRAWS)

    def _steps_a_game(self) -> float:
        return float(play(self.task.task, coin_tossing(self.task.task), 20).lengths.mean())

    def _size(self, given: Any) -> str:
        task, name = self.task.task, given if isinstance(given, str) else "The task"
        return (
            f"{name}: {task.states:,} states, {task.actions:,} actions and a limit of "
            f"{task.max_steps:,} steps."
        )

    def analyse(self) -> ManagerComparison:
        self.warn(*self.task.notes)
        chances = self.team.move_chances()
        if not self.learners and (chances == chances[:, :1]).all():
            self.warn("The agents act alike in every state.")
        self._train_agents()
        return super().analyse()
