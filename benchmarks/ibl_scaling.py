"""How IBL's cost changes with its settings and its age: python benchmarks/ibl_scaling.py

For AVX2 alone, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+fma.
"""

import os
import re
import signal
import threading
import time
from collections import Counter
from itertools import product
from typing import Any

import numba
import numpy as np
from workloads import Workload, machine, train_ours, workloads

from whodecides.learning import Games, IBLLearner, train_many
from whodecides.learning.ibl.memory import EVALUATED
from whodecides.learning.ibl.playing import new_playbook, play_some

DECAYS, KS = (0.1, 0.3, 0.5, 0.8, 1.0, 2.0), (1, 2, 5, 10)


def median_time(work: Workload, **changes: Any) -> float:
    return float(np.median([work.timed(train_ours, seed, **changes)[0] for seed in range(7)]))


def print_settings(work: Workload) -> None:
    median_time(work)
    usual = median_time(work)
    ratios = {(d, k): median_time(work, decay=d, k=k) / usual for d, k in product(DECAYS, KS)}
    decay, k = max(ratios, key=lambda key: ratios[key])
    print(f"{work.name}: {usual:.0f} ns. Slowest is d = {decay}, k = {k}: {ratios[decay, k]:.2f}×")


def print_growth(work: Workload) -> None:
    learner, played = IBLLearner(work.task, seed=1), 0
    for games in (15_000, 150_000):
        learner.train(work.task, games - 3000 - played)
        before, started = learner.memory.tally[EVALUATED], time.process_time()
        learner.train(work.task, 3000)
        each = 1e9 * (time.process_time() - started) / (learner.memory.tally[EVALUATED] - before)
        size = sum(part.nbytes for part in learner.memory if isinstance(part, np.ndarray))
        instances, played = len(learner.instances()), games
        print(
            f"Games {games - 3000:,} to {games:,}: {each:.2f} ns an instance evaluated. "
            f"{instances:,} instances of {learner.clock:,} uses take {size / 1e6:.1f} MB"
        )


def print_vector_instructions(work: Workload) -> None:
    """Cached code cannot be inspected, so the loop is compiled once more."""
    compiled: Any = play_some
    fresh = numba.jit(**compiled.targetoptions)(compiled.py_func)
    plan, log = new_playbook(work.task, work.settings, learns=True), Games.blank(work.task, 1)
    fresh(work.task, IBLLearner(work.task).memory, plan, log.flat(), 0, 0)
    code = next(iter(fresh.inspect_asm().values()))
    widths = Counter(re.findall(r"\tv(?:fn?m\w+|mul|add|sub|div|sqrt)ps\t.*%([xyz]mm)", code))
    calls = len(re.findall(r"\b(?:log|exp|pow)2?f?\b", code))
    print(f"Packed float instructions by register: {dict(widths)}. Calls to libm: {calls}")


def print_interruption(work: Workload) -> None:
    delay, started = 1.0, time.monotonic()
    threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT)).start()
    try:
        train_many(work.task, 20, 150_000, show_progress=False)
    except KeyboardInterrupt:
        print(f"Ctrl-C stopped `train_many` in {time.monotonic() - started - delay:.2f} s")


if __name__ == "__main__":
    print(machine())
    navigator, *others = workloads()
    for each in (navigator, *others):
        print_settings(each)
    print_growth(navigator)
    print_vector_instructions(navigator)
    print_interruption(navigator)
