"""How an analysis's steps share the cores. No result depends on it."""

from collections.abc import Mapping
from typing import NamedTuple

import psutil

from whodecides._support.processes import usable_cores
from whodecides.inference.steps import Step

_SERIAL_SHARE = 0.35
"""Of a fit on one core: its checks and tables, which chains side by side do not shorten."""
_SECONDS_TO_START_WORKERS, _SHARE_OF_MEMORY = 4, 0.5


class Schedule(NamedTuple):
    order: list[Step]
    workers: int
    """Processes. With 1, the steps are taken in this one."""
    threads: int
    """Of each."""
    seconds: float


def speedup(threads: int) -> float:
    """Of one fit, by Amdahl's law."""
    return 1 / (_SERIAL_SHARE + (1 - _SERIAL_SHARE) / threads)


def workers_that_fit(memory_mb: float) -> int:
    """Into the free memory, if each has that peak."""
    return int(_SHARE_OF_MEMORY * psutil.virtual_memory().available / 1e6 / memory_mb)


def schedule(seconds: Mapping[Step, float], cores: int, chains: int, most_workers: int) -> Schedule:
    """The quickest, from each step's `seconds` on one core."""
    total, longest = sum(seconds.values()), max(seconds.values(), default=0)
    found = [Schedule(list(seconds), 1, cores, total / speedup(min(cores, chains)))]
    order = sorted(seconds, key=seconds.__getitem__, reverse=True)
    for workers in range(2, min(cores, len(seconds), most_workers) + 1):
        share = min(cores // workers, chains)
        # Where all the cores are ours, the last steps may take those that others have left.
        threads = min(cores, chains) if cores >= usable_cores() else share
        slowest = max(total / workers / speedup(share), longest / speedup(threads))
        found.append(Schedule(order, workers, threads, _SECONDS_TO_START_WORKERS + slowest))
    return min(found, key=lambda each: each.seconds)
