"""The options of one decision, and the list of the blocks that hold their instances."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides._support.compiled import inlined
from whodecides.learning.ibl.memory import EVALUATED, OUTCOME, Memory, row_start
from whodecides.learning.lanes import WIDTH, Floats, get, load, put

_OCCUPIED = np.repeat(np.array([1, 0], np.float32), WIDTH)  # from WIDTH − n on, n ones lead


class Offer(NamedTuple):
    """The options of a decision, and room for what is worked out about each."""

    options: NDArray[np.int64]
    ends: NDArray[np.int64]
    """Where each option's blocks end in `Memory.listed`."""
    values: NDArray[np.float64]


def new_offer(size: int) -> Offer:
    return Offer(np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size))


@inlined
def occupied(memory: Memory, position: int) -> Floats:
    return load(_OCCUPIED, WIDTH - get(memory.filled, get(memory.listed, position)))


@inlined
def outcomes_at(memory: Memory, position: int) -> Floats:
    return load(memory.rows, row_start(memory, get(memory.listed, position), OUTCOME))


@inlined
def list_blocks(memory: Memory, offer: Offer, every_option: bool) -> int:
    """An option with one instance is left out: it is worth that outcome, whatever the noise."""
    count = instances = 0
    for index in range(len(offer.options)):
        block = offer.options[index]
        if every_option or get(memory.filled, block) > 1:
            while block >= 0:
                put(memory.listed, count, block)
                count += 1
                instances += get(memory.filled, block)
                block = get(memory.next_block, block)
        offer.ends[index] = count
    memory.listed[count] = memory.listed[max(count - 1, 0)]  # a partner for an odd block
    memory.tally[EVALUATED] += instances
    return count


@inlined
def pair_at(memory: Memory, position: int) -> tuple[int, int]:
    return get(memory.listed, position), get(memory.listed, position + 1)
