"""IBL against PyIBL, SpeedyIBL and a scalar loop, on one core: python benchmarks/ibl.py

It prints the tables, and draws results/benchmarks/ibl.png. Compiled engines give the median of
several seeds, after a run that compiles. The peers are slow enough that one run is steady.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyibl
from peers import PyIBL, SpeedyIBL, train_peers
from scalar import train_scalar
from workloads import OUT, Trainer, Workload, machine, train_ours, workloads

from whodecides.learning import Agent, Games, IBLSettings
from whodecides.report.style import GREY, PALETTE, new_figure, save_figure

OURS, EVERY_USE = "whodecides", "whodecides, k = none"
ENGINES: dict[str, tuple[Trainer, int | None, int]] = {
    # how it trains, k, and the seeds that are timed
    OURS: (train_ours, 5, 21),
    EVERY_USE: (train_ours, None, 5),
    "scalar numba loop": (train_scalar, 5, 21),
    "SpeedyIBL": (partial(train_peers, SpeedyIBL), None, 1),
    "PyIBL": (partial(train_peers, PyIBL), None, 1),
}
BLOCKS, REFERENCE_RUNS = 10, 100
_FIRST_USE = """
import time
from whodecides.learning import IBLLearner, repeated_choice
task, started = repeated_choice([[(1, 0)], [(1, 1)]]), time.process_time()
IBLLearner(task).train(task, 1)
print(time.process_time() - started)
"""


def curve(work: Workload, games: Games) -> Any:
    """The mean game length, or the share of risky choices, in each tenth of the games."""
    measure = games.first_actions if work.task.max_steps == 1 else games.lengths
    return measure.reshape(work.agents, BLOCKS, -1).mean(axis=(0, 2))


def race(work: Workload) -> tuple[dict[str, float], dict[str, Any]]:
    """The engines take turns, so that a slow spell of the machine falls on them alike."""
    runs: dict[str, list[tuple[float, Games]]] = {name: [] for name in ENGINES}
    for train, k, _ in ENGINES.values():
        train(work.task, 1, 1, work.settings.changed(k=k), 0)
    for seed in range(1, max(seeds for _, _, seeds in ENGINES.values()) + 1):
        for name, (train, k, seeds) in ENGINES.items():
            if seed <= seeds:
                runs[name].append(work.timed(train, seed, k=k))
    print(f"{work.name} is done", file=sys.stderr)
    times = {name: float(np.median([ns for ns, _ in own])) for name, own in runs.items()}
    return times, {name: curve(work, own[0][1]) for name, own in runs.items()}


def reference_curves(work: Workload) -> Any:
    """What else a run of the peers' model, which keeps every use, might have given."""
    seeds = range(1000, 1000 + REFERENCE_RUNS)
    return np.array([curve(work, work.timed(train_ours, seed, k=None)[1]) for seed in seeds])


def stepping_microseconds(new_agent: Any, agents: int = 200, trials: int = 100) -> float:
    rng, started = random.Random(1), time.process_time()
    for number in range(agents):
        agent = new_agent(number)
        for _ in range(trials):
            safe = agent.choose(["safe", "risky"]) == "safe"
            agent.respond(3 if safe else 4 * (rng.random() < 0.8))
    return 1e6 * (time.process_time() - started) / (agents * trials)


def print_stepping() -> None:
    def ours(k: int | None) -> Any:
        return partial(Agent, IBLSettings(default_utility=4.4, k=k), 1)

    stepping_microseconds(ours(5), 1)
    makers = {OURS: ours(5), EVERY_USE: ours(None)}
    makers["PyIBL"] = lambda number: pyibl.Agent(default_utility=4.4, noise=0.25, decay=0.5)
    for name, maker in makers.items():
        print(f"`choose` and `respond` from Python, {name}: {stepping_microseconds(maker):.1f} µs")


def print_compile_times() -> None:
    with tempfile.TemporaryDirectory() as cache:
        for when in ("Compiling, once for each machine", "Loading the compiled code"):
            environment = os.environ | {"WHODECIDES_CACHE": cache}
            seconds = subprocess.check_output([sys.executable, "-c", _FIRST_USE], env=environment)
            print(f"{when}: {float(seconds):.1f} s")


def draw(axes: Any, work: Workload, times: Any, curves: Any, reference: Any) -> None:
    speed, learning = axes
    speed.barh(list(times), list(times.values()), color=PALETTE, log=True)
    speed.bar_label(speed.containers[0], [f" {value:,.0f}" for value in times.values()])
    speed.set(title=work.name, xlabel="Nanoseconds a decision", xlim=(10, 3e7))
    speed.set_xticks([1e2, 1e4, 1e6], ["100", "10,000", "1,000,000"])
    speed.yaxis.set_inverted(True)
    speed.tick_params(labelleft=speed.get_subplotspec().is_first_col())
    games = (np.arange(BLOCKS) + 0.5) * work.games / BLOCKS
    band = np.quantile(reference, [0.025, 0.975], axis=0)
    learning.fill_between(games, *band, color=GREY, alpha=0.25, lw=0, label="95 % of our runs")
    for (name, values), marker in zip(curves.items(), "os^vD", strict=True):
        learning.plot(games, values, marker=marker, markersize=4, label=name)
    is_choice = work.task.max_steps == 1
    learning.set(xlabel="Games", ylabel="Share of risky choices" if is_choice else "Game length")


def main() -> None:
    figure, grid = new_figure(2, 3, size=(12, 6.5))
    rows = []
    for axes, work in zip(grid.T, workloads(), strict=True):
        (times, curves), reference = race(work), reference_curves(work)
        draw(axes, work, times, curves, reference)
        overall = reference.mean(axis=1)
        for name, nanoseconds in times.items():
            distance = (curves[name].mean() - overall.mean()) / overall.std(ddof=1)
            speed = {"ns": nanoseconds, "times_ours": nanoseconds / times[OURS]}
            rows.append({"task": work.name, "engine": name, **speed, "curve_in_sds": distance})
    figure.legend(*grid[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    save_figure(OUT / "ibl.png", figure, pd.DataFrame(rows))
    print(
        machine(),
        pd.DataFrame(rows).to_string(index=False, float_format="{:,.1f}".format),
        sep="\n",
    )
    print_stepping()
    print_compile_times()


if __name__ == "__main__":
    main()
