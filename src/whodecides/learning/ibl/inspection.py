"""A look inside an IBL memory."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from whodecides.learning.fastmath import LN2
from whodecides.learning.ibl.memory import CHUNK, Memory
from whodecides.learning.ibl.retrieval import count_choices, new_offer
from whodecides.learning.lanes import WIDTH

if TYPE_CHECKING:
    import pandas as pd


def borrowed(memory: Memory) -> Memory:
    """The same instances with a copy of the random streams, so that looking changes nothing."""
    return memory._replace(counter=memory.counter.copy(), noise_state=memory.noise_state.copy())


def slots_of(memory: Memory, option: int) -> Iterator[int]:
    """An option's instances, oldest first. Only the last block of a list has vacant lanes."""
    block = option
    while block >= 0:
        yield from range(block * WIDTH, block * WIDTH + memory.filled[block])
        block = int(memory.next_block[block])


def remembered_times(memory: Memory, slot: int) -> list[int]:
    """In order: every use, or the first and the newest k."""
    uses, kept = int(memory.uses[slot]), memory.kept
    if not memory.keeps_all:
        first, *newest = memory.times[slot * (kept + 1) :][: min(uses, kept) + 1].tolist()
        return [first] * (uses > kept) + newest[::-1]
    times, chunk, size = [], int(memory.newest_chunk[slot]), (uses - 1) % CHUNK + 1
    while chunk >= 0:
        times += memory.chunk_times[chunk * CHUNK :][:size].tolist()
        chunk, size = int(memory.older_chunk[chunk]), CHUNK
    return sorted(times)


def _recall(memory: Memory, option: int, instances: int) -> tuple[NDArray[np.float64], float]:
    offer = new_offer(1)
    offer.options[0] = option
    count_choices(memory, offer, 1, np.zeros(1, np.int64))
    return memory.activations[:instances].astype(float) * LN2, offer.values[0]


def instance_table(
    memory: Memory, options: Sequence[tuple[Any, Any, int]], *, noisy: bool
) -> "pd.DataFrame":
    """A row for each instance of each (state, action, option), as the next decision sees it."""
    import pandas as pd
    from scipy.special import softmax

    memory = borrowed(memory)
    quiet, rows = memory._replace(noise=0.0), []
    for state, action, option in options:
        slots = list(slots_of(memory, option))
        base, value = _recall(quiet, option, len(slots))
        activation, value = _recall(memory, option, len(slots)) if noisy else (base, value)
        chances = softmax(activation / memory.temperature)
        for slot, *numbers in zip(slots, base, activation, chances, strict=True):
            stored = memory.outcomes[slot], memory.uses[slot], tuple(remembered_times(memory, slot))
            rows.append((state, action, *stored, *numbers, value))
    computed = ["base_activation", "activation", "retrieval_probability", "blended_value"]
    return pd.DataFrame(rows, columns=["state", "action", "outcome", "uses", "times", *computed])
