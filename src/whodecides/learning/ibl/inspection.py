"""A look inside an IBL memory."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from whodecides.learning.fastmath import LN2
from whodecides.learning.ibl.memory import LOGGED, Memory
from whodecides.learning.ibl.offers import new_offer
from whodecides.learning.ibl.retrieval import count_choices, next_partial_value
from whodecides.learning.lanes import WIDTH

if TYPE_CHECKING:
    import pandas as pd

Matches = tuple[NDArray[np.int64], NDArray[np.float64]]
"""The lists that an option matches, its own first, and what each loses in base 2."""


def borrowed(memory: Memory) -> Memory:
    """The same instances with a copy of the random streams, so that looking changes nothing."""
    return memory._replace(counter=memory.counter.copy(), noise_state=memory.noise_state.copy())


def slots_of(memory: Memory, option: int) -> Iterator[int]:
    """An option's instances, oldest first. Only the last block of a list has vacant lanes."""
    block = option
    while block >= 0:
        yield from range(block * WIDTH, block * WIDTH + memory.filled[block])
        block = int(memory.next_block[block])


def remembered_times(memory: Memory, slots: Sequence[int]) -> list[NDArray[np.int64]]:
    """For each slot, in order: every use, or the first and the newest k."""
    if memory.keeps_all:
        logged = memory.tally[LOGGED]
        owners, times = memory.logged_slots[:logged], memory.logged_times[:logged]
        order = np.lexsort((times, owners))
        starts, times = np.searchsorted(owners[order], slots), times[order]
        return [times[at : at + memory.uses[slot]] for at, slot in zip(starts, slots, strict=True)]
    kept, found = memory.kept, []
    for slot in slots:
        uses = int(memory.uses[slot])
        first, *newest = memory.times[slot * (kept + 1) :][: min(uses, kept) + 1].tolist()
        found.append(np.array([first] * (uses > kept) + newest[::-1], np.int64))
    return found


def _recall(
    memory: Memory, option: int, instances: int, matches: Matches | None
) -> tuple[NDArray[np.float64], float]:
    """The activations of all that the option retrieves, its own first, and its blended value."""
    if matches is None:
        offer = new_offer(1)
        offer.options[0] = option
        count_choices(memory, offer, None, 1, np.zeros(1, np.int64))
        value = offer.values[0]
    else:
        ends = np.zeros_like(matches[0])
        value = next_partial_value(memory, matches[0], ends, matches[1])
        instances = ends[-1] * WIDTH
    return memory.activations[:instances].astype(float) * LN2, value


def instance_table(
    memory: Memory,
    options: Sequence[tuple[Any, Any, int]],
    matches_of: Callable[[Any, Any], Matches] | None,
    *,
    noisy: bool,
) -> "pd.DataFrame":
    """A row for each instance of each (state, action, option), as the next decision sees it."""
    import pandas as pd
    from scipy.special import softmax

    memory = borrowed(memory)
    quiet, rows = memory._replace(noise=0.0), []
    lists = [list(slots_of(memory, option)) for _, _, option in options]
    times = iter(remembered_times(memory, [slot for slots in lists for slot in slots]))
    for (state, action, option), slots in zip(options, lists, strict=True):
        matches = matches_of(state, action) if matches_of else None
        base, value = _recall(quiet, option, len(slots), matches)
        activation, value = _recall(memory, option, len(slots), matches) if noisy else (base, value)
        chances = softmax(activation / memory.temperature)
        for slot, *numbers in zip(slots, base, activation, chances, strict=False):
            stored = memory.outcomes[slot], memory.uses[slot], tuple(next(times).tolist())
            rows.append((state, action, *stored, *numbers, value))
    computed = ["base_activation", "activation", "retrieval_probability", "blended_value"]
    return pd.DataFrame(rows, columns=["state", "action", "outcome", "uses", "times", *computed])
