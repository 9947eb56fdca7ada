"""One decision: activate every instance of the options on offer, and blend their outcomes.

Activation is ln B + ε, and an option's value is Σ softmax(activation / τ) · outcome (Fuchs et al.
2022, equation 2). The work is split into short passes over the blocks, because a processor
overlaps the turns of a short loop and stalls on one long chain.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides.compiled import hot_kernel, inlined
from whodecides.learning.fastmath import exp2, log2
from whodecides.learning.ibl.memory import (
    CLOCK,
    EPOCH,
    EVALUATED,
    OUTCOME,
    Memory,
    follow_clock,
    row_start,
)
from whodecides.learning.ibl.strength import (
    at_any_decay,
    from_every_use,
    newer_at_half_decay,
    older_at_half_decay,
)
from whodecides.learning.lanes import (
    WIDTH,
    Floats,
    if_less,
    largest_lane,
    load,
    load_two,
    maximum,
    multiply_add,
    spread,
    store,
    sum_of_lanes,
)
from whodecides.learning.randomness import next_odds, pick_best, put_lanes, take_lanes

_PAIR = 2 * WIDTH
_OCCUPIED = np.repeat(np.array([1, 0], np.float32), WIDTH)  # from WIDTH − n on, n ones lead
_INACTIVE = -1e30


class Offer(NamedTuple):
    """The options of a decision, and room for what is worked out about each."""

    options: NDArray[np.int64]
    ends: NDArray[np.int64]
    """Where each option's blocks end in `Memory.listed`."""
    values: NDArray[np.float64]


def new_offer(size: int) -> Offer:
    return Offer(np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size))


@inlined
def _occupied(memory: Memory, position: int) -> Floats:
    return load(_OCCUPIED, WIDTH - memory.filled[memory.listed[position]])


@inlined
def _list_blocks(memory: Memory, offer: Offer, every_option: bool) -> int:
    """An option with one instance is left out: it is worth that outcome, whatever the noise."""
    count = instances = 0
    for index in range(len(offer.options)):
        block = offer.options[index]
        if every_option or memory.filled[block] > 1:
            while block >= 0:
                memory.listed[count] = block
                count += 1
                instances += memory.filled[block]
                block = memory.next_block[block]
        offer.ends[index] = count
    memory.listed[count] = memory.listed[max(count - 1, 0)]  # a partner for an odd block
    memory.tally[EVALUATED] += instances
    return count


@inlined
def _activate(memory: Memory, count: int) -> None:
    now = spread(memory.tally[CLOCK] - memory.tally[EPOCH])
    in_parts = memory.decay == 0.5 and not memory.keeps_all
    for position in range(0, count, 2):
        blocks = memory.listed[position], memory.listed[position + 1]
        if in_parts:
            strength = older_at_half_decay(memory, blocks, now)
        elif memory.keeps_all:
            strength = from_every_use(memory, blocks, now)
        else:
            strength = at_any_decay(memory, blocks, now)
        store(memory.activations, position * WIDTH, strength)
    for position in range(0, count * in_parts, 2):
        blocks = memory.listed[position], memory.listed[position + 1]
        older = load_two(memory.activations, position * WIDTH)
        store(
            memory.activations, position * WIDTH, newer_at_half_decay(memory, blocks, now) + older
        )
    streams = take_lanes(memory.noise_state)
    for start in range(0, count * WIDTH, _PAIR):
        odds, streams = next_odds(streams)
        strength = load_two(memory.activations, start)
        strength = log2(strength) if in_parts else strength
        store(memory.activations, start, multiply_add(log2(odds), memory.noise, strength))
    put_lanes(memory.noise_state, streams)


@inlined
def _weigh_against_peaks(memory: Memory, offer: Offer) -> None:
    start = 0
    for end in offer.ends:
        peak = spread(_INACTIVE)
        for position in range(start, end):
            activation = load(memory.activations, position * WIDTH)
            activation = if_less(0.0, _occupied(memory, position), activation, _INACTIVE)
            store(memory.weights, position * WIDTH, activation)
            peak = maximum(peak, activation)
        for position in range(start, end):
            behind = load(memory.weights, position * WIDTH) - largest_lane(peak)
            store(memory.weights, position * WIDTH, exp2(behind * (1 / memory.temperature)))
        start = end


@inlined
def _weigh(memory: Memory, offer: Offer, count: int) -> None:
    if memory.tally[CLOCK] > memory.safe_clock:
        _weigh_against_peaks(memory, offer)
        return
    for start in range(0, count * WIDTH, _PAIR):
        power = load_two(memory.activations, start) * (1 / memory.temperature)
        store(memory.weights, start, exp2(power))


@inlined
def _blend(memory: Memory, offer: Offer) -> None:
    start = 0
    for index in range(len(offer.options)):
        weights = weighted = spread(0.0)
        for position in range(start, offer.ends[index]):
            weight = load(memory.weights, position * WIDTH)
            outcome = load(memory.rows, row_start(memory, memory.listed[position], OUTCOME))
            weights = multiply_add(weight, _occupied(memory, position), weights)
            weighted = multiply_add(weight, outcome, weighted)
        if memory.filled[offer.options[index]] == 1:
            offer.values[index] = memory.rows[row_start(memory, offer.options[index], OUTCOME)]
        else:
            offer.values[index] = sum_of_lanes(weighted) / sum_of_lanes(weights)
        start = offer.ends[index]


@inlined
def decide(memory: Memory, offer: Offer, every_option: bool = False) -> int:
    """The index of the best option at the present clock. Activations are left in base 2."""
    count = _list_blocks(memory, offer, every_option)
    _activate(memory, count)
    _weigh(memory, offer, count)
    _blend(memory, offer)
    return pick_best(offer.values, len(offer.values), memory.counter)


@hot_kernel
def count_choices(memory: Memory, offer: Offer, draws: int, counts: NDArray[np.int64]) -> int:
    """Make the next decision `draws` times over, without ticking. Returns the last choice."""
    follow_clock(memory)
    memory.tally[CLOCK] += 1
    choice = 0
    for _ in range(draws):
        choice = decide(memory, offer, True)
        counts[choice] += 1
    memory.tally[CLOCK] -= 1
    return choice
