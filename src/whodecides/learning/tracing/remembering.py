"""One person's instances, for the compiled loops that trace and simulate them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides._support.compiled import inlined, kernel
from whodecides.learning.tracing.histories import History

NO_MATCH = -1
TIE = 1e-15
"""Blended values this close, relative to the largest outcome, differ by rounding alone."""


class Instances(NamedTuple):
    counts: NDArray[np.int64]
    """Of instances, and of uses."""
    situations: NDArray[np.int64]
    options: NDArray[np.int64]
    outcomes: NDArray[np.float64]
    newest_use: NDArray[np.int64]
    # By use:
    times: NDArray[np.int64]
    earlier_use: NDArray[np.int64]
    # What `match` found:
    matched: NDArray[np.int64]
    gaps: NDArray[np.float64]


@kernel
def room_for(history: History) -> Instances:
    """For a use on each trial, and a default instance of each option in each situation."""
    size = len(history.choices) + len(history.situation_gaps) * len(history.option_gaps)
    whole, real = np.empty((6, size), np.int64), np.empty((2, size))
    counts = np.zeros(2, np.int64)
    return Instances(
        counts, whole[0], whole[1], real[0], whole[2], whole[3], whole[4], whole[5], real[1]
    )


@inlined
def remember(memory: Instances, situation: int, option: int, outcome: float, time: int) -> None:
    """Nothing is stored of a missed trial, or of one without feedback."""
    if option < 0 or np.isnan(outcome):
        return
    instance, use = 0, memory.counts[1]
    while instance < memory.counts[0] and not (
        memory.outcomes[instance] == outcome
        and memory.options[instance] == option
        and memory.situations[instance] == situation
    ):
        instance += 1
    if instance == memory.counts[0]:
        memory.counts[0] += 1
        memory.situations[instance], memory.options[instance] = situation, option
        memory.outcomes[instance], memory.newest_use[instance] = outcome, -1
    memory.times[use], memory.earlier_use[use] = time, memory.newest_use[instance]
    memory.newest_use[instance], memory.counts[1] = use, use + 1


@inlined
def start(memory: Instances, history: History) -> None:
    """Hold just the trials that are known from time 0."""
    memory.counts[0] = memory.counts[1] = 0
    for row in range(history.known):
        remember(memory, history.situations[row], history.choices[row], history.outcomes[row], 0)


@inlined
def match(memory: Instances, history: History, situation: int, option: int, default: float) -> int:
    """List the instances that an option retrieves, and how far each is behind the most similar.

    With none, the default utility is stored at time 0. Returns their number, or NO_MATCH.
    """
    count, nearest = 0, np.inf
    for instance in range(memory.counts[0]):
        gap = history.option_gaps[option, memory.options[instance]]
        gap += history.situation_gaps[situation, memory.situations[instance]]
        if gap < np.inf:
            memory.matched[count], memory.gaps[count] = instance, gap
            count, nearest = count + 1, min(nearest, gap)
    for index in range(count):
        memory.gaps[index] -= nearest
    if count:
        return count
    if np.isnan(default):
        return NO_MATCH
    memory.matched[0], memory.gaps[0] = memory.counts[0], 0.0
    remember(memory, situation, option, default, 0)
    return 1
