"""IBL against PyIBL, SpeedyIBL and a scalar loop, on one core: python benchmarks/ibl.py

With --short it takes a few minutes: the peers are timed on samples of our own runs. Without, they
also play whole runs, and results/benchmarks/ibl.png sets their learning curves beside ours.
Compiling is not counted.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ibl_stepping import stepping_lines
from ibl_tracing import tracing_line
from peers import PyIBL, SpeedyIBL, sampled_nanoseconds, train_peers
from scalar import train_scalar
from workloads import OUT, Trainer, Workload, machine, train_ours, workloads

from whodecides.learning import Games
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
PEERS = {"SpeedyIBL": SpeedyIBL, "PyIBL": PyIBL}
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


def sampled_race(work: Workload, seed: int) -> dict[str, float]:
    """Nanoseconds a decision. Compiled engines run around each peer, and count by their mean."""
    times: dict[str, list[float]] = {name: [] for name in ENGINES}

    def time_compiled() -> None:
        for name, (train, k, _) in ENGINES.items():
            if name not in PEERS:
                times[name] += [
                    work.timed(train, seed, k=k)[0] for _ in range(1 + (train is train_ours))
                ]

    time_compiled()
    for name, kind in PEERS.items():
        if work.agents > 1:
            times[name] = [replace(work, agents=20).timed(ENGINES[name][0], seed, k=None)[0]]
        else:
            settings = work.settings.changed(k=None)
            times[name] = [sampled_nanoseconds(kind, work.task, work.games, settings, seed)]
        time_compiled()
    return {name: float(np.mean(own)) for name, own in times.items()}


def print_sampled(work: Workload) -> None:
    runs = pd.DataFrame([sampled_race(work, seed) for seed in (1, 2, 3)])
    ratios = runs[list(PEERS)].min(axis=1) / runs[EVERY_USE]
    print(f"{work.name}, ns:", ", ".join(f"{name} {ns:,.0f}" for name, ns in runs.median().items()))
    print(
        f"  like for like, the faster peer takes {ratios.median():,.0f} times as long "
        f"({ratios.min():,.0f} to {ratios.max():,.0f} over three seeds)",
        flush=True,
    )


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


def race_whole_runs(works: list[Workload]) -> None:
    figure, grid = new_figure(2, 3, size=(12, 6.5))
    rows = []
    for axes, work in zip(grid.T, works, strict=True):
        (times, curves), reference = race(work), reference_curves(work)
        draw(axes, work, times, curves, reference)
        overall = reference.mean(axis=1)
        for name, nanoseconds in times.items():
            distance = (curves[name].mean() - overall.mean()) / overall.std(ddof=1)
            speed = {"ns": nanoseconds, "times_ours": nanoseconds / times[OURS]}
            rows.append({"task": work.name, "engine": name, **speed, "curve_in_sds": distance})
    figure.legend(*grid[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    save_figure(OUT / "ibl.png", figure, pd.DataFrame(rows))
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:,.1f}".format))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="leave out the peers' whole runs")
    parser.add_argument("--singh", type=Path, default="../shared/data/singh2019", help="its data")
    asked, works = parser.parse_args(), workloads()
    print(machine())
    for train, k, _ in ENGINES.values():  # compiles
        train(works[0].task, 1, 1, works[0].settings.changed(k=k), 0)
    for work in works:
        print_sampled(work)
    for line in stepping_lines(rounds=4):
        print(line, flush=True)
    print(tracing_line(asked.singh, people=8), flush=True)
    if not asked.short:
        race_whole_runs(works)
        print_compile_times()


if __name__ == "__main__":
    main()
