"""Managers, named or saved, compared on a user's team."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.errors import InputError, naming
from whodecides._support.progress import progress
from whodecides._support.streams import stream, stream_key
from whodecides.delegation.choices import tie_tolerance
from whodecides.delegation.evaluation import coin_tossing, fixed_controllers, summary
from whodecides.delegation.grids.sizing import ibl_megabytes, require_memory
from whodecides.delegation.managers.storage import load_manager
from whodecides.delegation.managers.training import TeamManager
from whodecides.delegation.storage import SAVED
from whodecides.delegation.teams import Team
from whodecides.learning.protocol import Game, Runner, draw_action
from whodecides.learning.solver import Expectation, play


@dataclass(frozen=True)
class Comparison:
    team: Team
    results: dict[str, Expectation]
    policies: dict[str, NDArray[np.float64]]
    """Of the managers that learn."""

    def table(self) -> pd.DataFrame:
        """On a grid, `gap` is the share by which a cost exceeds the best possible.

        Elsewhere rewards have no natural zero, so `gap_closed` runs from the best agent alone, at
        0, to the best possible manager, at 1.
        """
        rows = pd.DataFrame(summary(self.team, *result) for result in self.results.items())
        rewards = pd.Series([result.reward for result in self.results.values()])
        best, alone = self.results["optimal"].reward, rewards[: self.team.size].max()
        if self.team.on_grid:
            return rows.assign(gap=rewards / best - 1)
        room = best - alone if best - alone > tie_tolerance(self.team) else np.nan
        return rows.assign(gap_closed=(rewards - alone) / room)

    def example_game(self, seed: int) -> tuple[str, Game]:
        """Under the best of the managers that learn."""
        task, rng = self.team.cost_task(), stream(seed, "animation")
        shown = self.policies or {"random": coin_tossing(task)}
        best = max(shown, key=lambda name: self.results[name].reward)
        return best, Runner(task, rng).play(lambda state: draw_action(shown[best][state], rng))


def _manager(name: str, team: Team, seed: int) -> TeamManager:
    if not name.endswith(SAVED):
        manager = TeamManager(name, team, stream_key(seed, "manager"))
        if not manager.is_built_in:
            manager.policy()
        return manager
    manager = load_manager(name)
    manager.assign(team)
    return manager


def _check_memory(names: Sequence[str], team: Team, games: int) -> None:
    task = team.cost_task()
    require_memory(2 * task.max_steps * task.states / 1e6, "The exact solver", "Lower --max-steps.")
    if "ibl" in names:
        length = play(task, coin_tossing(task), 20).lengths.mean()
        outcomes = task.max_steps if team.on_grid and not team.costs else games
        need = ibl_megabytes(task.states * task.actions, outcomes, length * games)
        require_memory(need, "The IBL manager", "Lower --games.")


def untrained_managers(
    names: Sequence[str], team: Team, games: int, seed: int
) -> dict[str, TeamManager]:
    """By the user's entry. Made before any training, so that a fault shows before the wait."""
    _check_memory(names, team, games)
    with naming("--managers"):
        managers = [_manager(name, team, seed) for name in names]
    labels = [manager.name for manager in managers]
    if twice := [label for label in labels if labels.count(label) > 1]:
        raise InputError(f"--managers has two called `{twice[0]}`. Keep one.")
    return dict(zip(names, managers, strict=True))


def compare(team: Team, managers: dict[str, TeamManager], games: int) -> Comparison:
    """Saved managers are used as they are."""
    comparison = Comparison(team, fixed_controllers(team), {})
    for entry, manager in managers.items():
        manager.assign(team)
        if not entry.endswith(SAVED):
            with progress(f"Manager {manager.name}", games) as advance:
                manager.train(games, advance)
        policy = comparison.policies[manager.name] = manager.policy()
        comparison.results[manager.name] = manager.score(policy)
    return comparison
