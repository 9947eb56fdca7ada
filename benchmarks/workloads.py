"""The three tasks of the IBL benchmarks, and how a run of one is timed."""

import platform
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numba
from llvmlite.binding import get_host_cpu_name

from whodecides.delegation import (
    Team,
    add_error_cells,
    generate_grid,
    navigation_task,
    train_ibl_navigator,
    train_q_navigator,
)
from whodecides.learning import Games, IBLSettings, TabularTask, repeated_choice, train_many

OUT = Path("results/benchmarks")
Trainer = Callable[[TabularTask, int, int, IBLSettings, int], Games]


@dataclass(frozen=True)
class Workload:
    name: str
    task: TabularTask
    agents: int
    games: int
    settings: IBLSettings

    def timed(self, train: Trainer, seed: int, **changes: float | None) -> tuple[float, Games]:
        """CPU nanoseconds for each decision, and the games."""
        settings, started = self.settings.changed(**changes), time.process_time()
        games = train(self.task, self.agents, self.games, settings, seed)
        return 1e9 * (time.process_time() - started) / games.lengths.sum(), games


def train_ours(
    task: TabularTask, agents: int, games: int, settings: IBLSettings, seed: int
) -> Games:
    return train_many(task, agents, games, settings, seed, threads=1, show_progress=False)


def workloads() -> list[Workload]:
    """On the study's first grid. The choice is between 3 for sure and 4 with chance 0.8."""
    grid = generate_grid(seed=1)
    agents = [train_q_navigator(grid, seed=1), train_ibl_navigator(grid, seed=1)]
    team = Team(add_error_cells(grid, 14, seed=1), (0.25, 0.75), agents)
    choice = repeated_choice([[(1, 3)], [(0.8, 4), (0.2, 0)]])
    return [
        Workload("Navigator", navigation_task(grid), 1, 2000, IBLSettings()),
        Workload("Manager", team.outcome_task(), 1, 2000, IBLSettings()),
        Workload("Repeated choice", choice, 1000, 100, IBLSettings(default_utility=4.4)),
    ]


def machine() -> str:
    return f"{get_host_cpu_name()}, Python {platform.python_version()}, numba {numba.__version__}"
