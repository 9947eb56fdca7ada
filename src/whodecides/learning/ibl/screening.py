"""A rough decision, which stands only where the exact one is certain to be the same.

Most choices are not close. So the weights are first worked out roughly, from the same noise, at a
fraction of the cost. If each is off by a factor between 1 and g, a blended value v is off by at
most (g − 1) Σ p max(outcome − v, 0), where p are the rough retrieval probabilities. An option that
leads by more than those doubts has won. Otherwise `retrieval.py` decides.
"""

import math

from whodecides._support.compiled import inlined
from whodecides.learning.fastmath import (
    CRUDE_ERROR,
    LN2,
    ROUGH_ERROR,
    crude_exp2,
    crude_log2_ratio,
    rough_log2,
)
from whodecides.learning.ibl.memory import (
    CLOCK,
    EPOCH,
    OUTCOME,
    Memory,
    Offer,
    occupied,
    outcomes_at,
    pair_at,
    row_start,
)
from whodecides.learning.ibl.strength import roughly_at_half_decay
from whodecides.learning.lanes import (
    WIDTH,
    get,
    load,
    load_two,
    maximum,
    multiply_add,
    spread,
    store,
    sum_of_lanes,
)
from whodecides.learning.randomness import next_chances, put_lanes, take_lanes

_FEWEST_BLOCKS = 8  # with fewer, the exact decision is as quick
_STRENGTH_ERROR = ROUGH_ERROR + 0.002  # in bits, with that of the roots
_ROUNDING = 5e-7  # of both decisions, for each term of their float32 sums
_LEAST_DOUBT = 1e-12  # smaller outcomes may underflow


@inlined
def weight_error(memory: Memory) -> float:
    """g − 1, or a little more. A factor common to all weights changes nothing."""
    bits = 2 * (_STRENGTH_ERROR + CRUDE_ERROR * memory.noise) / memory.temperature + CRUDE_ERROR
    ln_g = LN2 * bits
    return ln_g + 0.72 * ln_g * ln_g if ln_g < 1 else math.inf


@inlined
def _value_and_doubt(memory: Memory, start: int, end: int) -> tuple[float, float]:
    """Of the option whose rough `weights` are those of these listed blocks."""
    weights = weighted = excess = spread(0.0)
    for position in range(start, end):
        weight = load(memory.weights, position * WIDTH) * occupied(memory, position)
        store(memory.weights, position * WIDTH, weight)
        weights = weights + weight
        weighted = multiply_add(weight, outcomes_at(memory, position), weighted)
    total = sum_of_lanes(weights)
    value = sum_of_lanes(weighted) / total
    for position in range(start, end):
        above = maximum(outcomes_at(memory, position) - value, 0.0)
        excess = multiply_add(load(memory.weights, position * WIDTH), above, excess)
    mean_excess = sum_of_lanes(excess) / total
    rounding = _ROUNDING * (end - start + WIDTH) * (abs(value) + 2 * mean_excess) + _LEAST_DOUBT
    return value, weight_error(memory) * (mean_excess + rounding) + rounding


@inlined
def _leader(memory: Memory, offer: Offer) -> int:
    """A NaN, as from an overflow, makes every choice close."""
    leader, its_low, its_high, others_high, checksum = -1, 0.0, -math.inf, -math.inf, 0.0
    start = 0
    for index in range(len(offer.options)):
        end = get(offer.ends, index)
        value, doubt = get(memory.rows, row_start(memory, get(offer.options, index), OUTCOME)), 0.0
        if end > start:
            value, doubt = _value_and_doubt(memory, start, end)
        high, start = value + doubt, end
        checksum += high
        others_high = max(others_high, min(high, its_high))
        leader, its_low = (index, value - doubt) if high > its_high else (leader, its_low)
        its_high = max(high, its_high)
    return leader if its_low > others_high and math.isfinite(checksum) else -1


@inlined
def clear_winner(memory: Memory, offer: Offer, count: int) -> int:
    """The best option's index, or −1 with the noise still undrawn. `count` blocks are listed."""
    usual = memory.decay == 0.5 and not memory.keeps_all
    if count < _FEWEST_BLOCKS or not usual or memory.tally[CLOCK] > memory.safe_clock:
        return -1
    now = spread(memory.tally[CLOCK] - memory.tally[EPOCH])
    for position in range(0, count, 2):
        strength = roughly_at_half_decay(memory, pair_at(memory, position), now)
        store(memory.weights, position * WIDTH, strength)
    streams, scale = take_lanes(memory.noise_state), 1 / memory.temperature
    for start in range(0, count * WIDTH, 2 * WIDTH):
        chance, complement, streams = next_chances(streams)
        store(memory.activations, start, crude_log2_ratio(chance, complement))
    for start in range(0, count * WIDTH, 2 * WIDTH):
        noise = load_two(memory.activations, start) * (memory.noise * scale)
        power = multiply_add(rough_log2(load_two(memory.weights, start)), scale, noise)
        store(memory.weights, start, crude_exp2(power))
    winner = _leader(memory, offer)
    if winner >= 0:
        put_lanes(memory.noise_state, streams)
    return winner
