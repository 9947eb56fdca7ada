"""Delegation on Gymnasium's tasks: how fast the planner learns, and what 10,000 states cost.

python benchmarks/delegation.py planner | size
"""

import subprocess
import sys
import tempfile
import time

import gymnasium
import numpy as np
import psutil
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

from whodecides.delegation import (
    Team,
    TeamManager,
    best_policy,
    erring,
    fixed_controllers,
)
from whodecides.learning import TabularTask, from_gymnasium

NAMES = ("FrozenLake8x8", "CliffWalking", "Taxi")
CHECKS = (50, 100, 200, 300, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000)


def task_of(name: str) -> TabularTask:
    latest = max(each for each in gymnasium.registry if each.startswith(f"{name}-v"))
    return from_gymnasium(gymnasium.make(latest), max_steps=200)


def team_of(task: TabularTask, seed: int) -> Team:
    seeds = (2 * seed, 2 * seed + 1)
    return Team.from_task(task, [erring(task, best_policy(task), 0.5, 0.5, s) for s in seeds])


def alone_and_best(team: Team) -> tuple[float, float]:
    exact = {name: result.reward for name, result in fixed_controllers(team).items()}
    return max(exact["solo_1"], exact["solo_2"]), exact["optimal"]


def planner() -> None:
    for name in NAMES:
        task, checks = task_of(name), CHECKS if name == "Taxi" else CHECKS[:6]
        closed = np.empty((10, len(checks)))
        for seed, row in enumerate(closed):
            team = team_of(task, seed)
            (alone, best), manager = alone_and_best(team), TeamManager("planner", team, seed)
            for place, games in enumerate(checks):
                manager.train(games - manager.games)
                row[place] = (manager.score().reward - alone) / (best - alone)
        medians = zip(checks, np.median(closed, axis=0), strict=True)
        print(name, *(f"{games}: {share:.1%}" for games, share in medians), sep="  ")


def size() -> None:
    """The whole command, with its default managers, on a lake of 100 × 100."""
    lake = ",".join(generate_random_map(100, 0.97, seed=1))
    options = (
        f"--env-options desc=[{lake}] --error-rates 0.5,0.5 --error-share 0.5 --max-steps 1000"
    )
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "whodecides", "manage", "FrozenLake-v1", "--out", out]
        process, peak, seconds = (
            psutil.Popen([*command, *options.split()], stderr=subprocess.DEVNULL),
            0,
            0.0,
        )
        while process.status() != psutil.STATUS_ZOMBIE:
            peak, seconds = max(peak, process.memory_info().rss), sum(process.cpu_times()[:2])
            time.sleep(0.05)
        print(f"status {process.wait()}, {seconds:.0f} s of CPU, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["planner"]:
            planner()
        case ["size"]:
            size()
        case _:
            print(__doc__)
