"""Time and memory of simulating people: python benchmarks/advice_simulation.py

Each size runs in a process of its own, after a small run that compiles. Time is CPU time. Memory is
the peak above that of the small run, and includes the trial table, whose own size is given too.
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from whodecides.advice import simulate

CASES: list[dict[str, Any]] = [
    {"model": model, "participants": participants, "trials": trials, "ability_grid": grid}
    for model, participants, trials, grid in [
        ("basic", 10_000, 240, 401),
        ("softmax", 10_000, 240, 401),
        ("difficulty", 40, 240, 401),
        ("difficulty", 2500, 240, 401),
        ("difficulty", 10_000, 240, 401),
        ("difficulty", 10_000, 240, 1601),
        ("difficulty", 2500, 960, 401),
    ]
]


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def measure(case: dict[str, Any]) -> tuple[float, float, float]:
    simulate(case["model"], participants=2, trials=2)
    before, started = peak_mb(), time.process_time()
    table = simulate(**case)
    seconds, peak = time.process_time() - started, peak_mb() - before
    # Rows share their participant's id, which a deep count would charge to every row.
    return seconds, peak, table.memory_usage().sum() / 1e6


if __name__ == "__main__":
    print("| Model | Participants | Trials | Grid | CPU s | Peak MB | Table MB |")
    print("|---|---|---|---|---|---|---|")
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        for case, (seconds, peak, table) in zip(CASES, fresh.map(measure, CASES), strict=True):
            size = " | ".join(map(str, case.values()))
            print(f"| {size} | {seconds:.2f} | {peak:.0f} | {table:.0f} |", flush=True)
