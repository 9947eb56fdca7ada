"""Managers, named or saved, compared on a team whose agents are known."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.errors import InputError, naming
from whodecides._support.plugins import is_reference, split_reference
from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides._support.settings import MEMORY_LIMIT_MB
from whodecides._support.streams import stream, stream_key
from whodecides.delegation.choices import best_choices, cell_shares, tie_tolerance, who_should_act
from whodecides.delegation.evaluation import coin_tossing, fixed_controllers, summary
from whodecides.delegation.managers.registry import ALWAYS_SHOWN
from whodecides.delegation.managers.storage import load_manager, save_manager
from whodecides.delegation.managers.training import TeamManager
from whodecides.delegation.managing.settings import ManageSettings
from whodecides.delegation.managing.source import MOST_ROWS, Delegation, Source, files_among
from whodecides.delegation.page.maps import animate_game, choices_figure
from whodecides.delegation.page.task_choices import task_figure
from whodecides.delegation.settings import ManagerSettings
from whodecides.delegation.storage import SAVED, save_navigator
from whodecides.delegation.tasks.named import NamedTask, named
from whodecides.delegation.teams import Team
from whodecides.learning.protocol import Runner, draw_action
from whodecides.learning.settings import IBLSettings
from whodecides.learning.solver import Expectation, evaluate, play
from whodecides.report import page

_GAMES_ON_A_TASK, _STEPS_ON_A_MAP = 5000, 5_000_000
_BYTES_PER_INSTANCE = 3 * IBLSettings().bytes_per_instance  # while its arrays double
_SHARES = ("success_rate", "end_rate", "gap", "gap_closed")


def require_memory(megabytes: float, work: str, remedy: str) -> None:
    if megabytes > MEMORY_LIMIT_MB:
        raise InputError(
            f"{work} could need {megabytes / 1000:,.0f} GB, over the limit of "
            f"{MEMORY_LIMIT_MB // 1000}. {remedy}"
        )


def ibl_megabytes(options: int, outcomes: float, decisions: float) -> float:
    return min(options * outcomes, decisions) * _BYTES_PER_INSTANCE / 1e6


def file_of(entry: str) -> str:
    return split_reference(entry)[0] if is_reference(entry) else entry


class KnownTeam(Source):
    """A team, and the managers that will be compared on it. `task` has its states' names."""

    def __init__(
        self, team: Team, settings: ManageSettings, seed: int, task: NamedTask | None = None
    ) -> None:
        super().__init__(settings, seed)
        self.team, self.task = team, task or named(team.task)
        self.learnt: dict[str, Any] = {}
        """The agents that were trained here, by the name of their file."""
        self.games = settings.games or _GAMES_ON_A_TASK
        if team.on_grid and not settings.games:
            self.games = min(ManagerSettings().games, _STEPS_ON_A_MAP // team.grid.shortest_path)
        entries = [e for e in settings.managers or ("ibl", "planner") if e not in ALWAYS_SHOWN]
        self._check_memory("ibl" in entries)
        with naming("--managers"):
            self.managers = [self._manager(entry) for entry in entries]
        labels = [manager.name for manager in self.managers]
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"--managers has two called `{twice[0]}`. Keep one.")
        self.new = {
            name: f"manager_{name}{SAVED}"
            for entry, name in zip(entries, labels, strict=True)
            if not entry.endswith(SAVED)
        }
        """The file of each manager that has yet to learn. Saved ones are used as they are."""
        if self.new:
            self.description = f"New managers play {self.games:,} games."
        else:
            settings.refuse("games", because="needs a manager that has yet to learn")
        self.inputs = digests_of(files_among(*(file_of(e) for e in entries if "." in e)))
        self.outputs = ["lengths.csv", "states.csv", *self.new.values()]
        self.outputs += ["game.gif"] if team.on_grid else []

    def _manager(self, entry: str) -> TeamManager:
        if entry.endswith(SAVED):
            manager = load_manager(entry)
            manager.assign(self.team)
            return manager
        manager = TeamManager(entry, self.team, stream_key(self.seed, "manager"))
        if not manager.is_built_in:
            manager.policy()  # a fault in a user's class shows before the wait
        return manager

    def _check_memory(self, with_ibl: bool) -> None:
        team, task = self.team, self.team.cost_task()
        need = 2 * task.max_steps * task.states / 1e6
        require_memory(need, "The exact solver", "Lower --max-steps.")
        if with_ibl:
            length = play(task, coin_tossing(task), 20).lengths.mean()
            outcomes = task.max_steps if team.on_grid and not team.costs else self.games
            need = ibl_megabytes(task.states * task.actions, outcomes, length * self.games)
            require_memory(need, "The IBL manager", "Lower --games.")

    def analyse(self) -> "ManagerComparison":
        results, policies = fixed_controllers(self.team), {}
        for manager in self.managers:
            manager.assign(self.team)
            if manager.name in self.new:
                with progress(f"Manager {manager.name}", self.games) as advance:
                    manager.train(self.games, advance)
            policies[manager.name] = manager.policy()
            results[manager.name] = manager.score(policies[manager.name])
        if not self.team.on_grid:
            self._warn_if_time_matters(results["optimal"].reward)
        return ManagerComparison(self, results, policies)

    def _warn_if_time_matters(self, best: float) -> None:
        fixed = evaluate(self.team.cost_task(), best_choices(self.team)).reward
        if best - fixed > max(0.01 * abs(best), tie_tolerance(self.team)):
            self.warn(
                f"The best manager changes its choices as time runs out. It earns {best:.4g} a "
                f"game, and following states.csv throughout earns {fixed:.4g}."
            )


def _lengths(team: Team, results: Mapping[str, Expectation]) -> pd.DataFrame:
    """A row for each controller. On a grid, `gap` is the share by which a cost exceeds the least.

    Elsewhere rewards have no natural zero, so `gap_closed` runs from the best agent alone, at 0, to
    the best possible manager, at 1.
    """
    rows = pd.DataFrame(summary(team, *result) for result in results.items())
    rewards = pd.Series([result.reward for result in results.values()])
    best, alone = results["optimal"].reward, rewards[: team.size].max()
    if team.on_grid:
        return rows.assign(gap=rewards / best - 1)
    room = best - alone if best - alone > tie_tolerance(team) else np.nan
    return rows.assign(gap_closed=(rewards - alone) / room)


def _states(team: Team, task: NamedTask) -> pd.DataFrame:
    states = who_should_act(team)
    if not team.on_grid:
        return states.assign(state=np.array(task.states)[states["state"]])
    states.insert(1, "row", team.grid.cells[states["state"], 0])
    states.insert(2, "column", team.grid.cells[states["state"], 1])
    return states


def _in_percent(lengths: pd.DataFrame) -> pd.DataFrame:
    shares = [name for name in _SHARES if name in lengths]
    return lengths.assign(**{n: lengths[n].map("{:z.1%}".format, "ignore") for n in shares})


def _findings(lengths: pd.DataFrame) -> list[str]:
    rows = lengths.set_index("controller")
    measure = next(name for name in ("mean_reward", "mean_cost", "mean_length") if name in rows)
    merit = rows[measure] * (1 if measure == "mean_reward" else -1)
    alone = merit[rows.index.str.fullmatch(r"solo_\d")].idxmax()
    verb = {"mean_reward": "earns", "mean_cost": "costs", "mean_length": "takes"}[measure]
    said = rows[measure].map(("{:z.4g}" if measure == "mean_reward" else "{:,.1f} steps").format)
    findings = [
        f"Under the best possible manager a game {verb} {said['optimal']} on average, against "
        f"{said[alone]} under the best agent alone, agent {alone[-1]}."
    ]
    if learners := list(rows.index[rows.index.get_loc("optimal") + 1 :]):
        results = " and ".join(f"{said[name]} under `{page.literal(name)}`" for name in learners)
        findings.append(f"With managers that have to learn whom to pick, it {verb} {results}.")
    return findings


class ManagerComparison(Delegation):
    """Agents and managers compared, in the tables `lengths` and `states`.

    Attributes:
        team: The agents, as they were after any training.
        policies: By manager, its chance of picking each agent, by [state, agent].
    """

    shown = "lengths"
    _source: KnownTeam

    def __init__(
        self,
        source: KnownTeam,
        results: Mapping[str, Expectation],
        policies: Mapping[str, NDArray[np.float64]],
    ) -> None:
        self.team, self.policies, self._results = source.team, policies, results
        lengths, states = _lengths(self.team, results), _states(self.team, source.task)
        super().__init__(source, {"lengths": lengths, "states": states})

    def brief(self) -> str:
        shown = _in_percent(self.lengths)
        return str(shown.to_string(index=False, float_format="{:.3f}".format, na_rep=""))

    def _section(self) -> page.Section:
        if self.team.on_grid:
            drawn = choices_figure(self.team.grid, cell_shares(self.team, self.policies))
        else:
            drawn = task_figure(self.states, self.team.names, self._source.task)
        return page.Section(
            title="Agents and managers compared",
            findings=_findings(self.lengths),
            blocks=[
                page.picture(
                    page.Drawing("who_acts", *drawn),
                    "Who should act in each state.",
                    alt="The task's states, coloured by the agent who should act in each.",
                    key=True,
                ),
                page.paragraph(page.literal(self._source.description)),
                page.table(
                    _in_percent(self.lengths),
                    "Exact means of one game, with learning off. `solo_1` is agent 1 alone, "
                    "`random` tosses a coin at each step, and `optimal` knows the agents and the "
                    "task.",
                ),
                page.table(
                    self.states.nlargest(MOST_ROWS, "importance"),
                    "The states that matter most. `advantage` is what one wrong pick loses, and "
                    "`importance` that times the `visits` in a game. states.csv has them all.",
                    folded=True,
                ),
            ],
        )

    def _write_others(self, folder: Path) -> None:
        super()._write_others(folder)
        for file, agent in self._source.learnt.items():
            (save_navigator if self.team.on_grid else np.save)(folder / file, agent)
        for manager in self._source.managers:
            if file := self._source.new.get(manager.name, ""):
                save_manager(folder / file, manager, self.policies[manager.name])
        if self.team.on_grid:
            task, rng = self.team.cost_task(), stream(self._source.seed, "animation")
            shown = self.policies or {"random": coin_tossing(task)}
            best = max(shown, key=lambda name: self._results[name].reward)
            game = Runner(task, rng).play(lambda state: draw_action(shown[best][state], rng))
            animate_game(folder / "game.gif", self.team, best, game)
