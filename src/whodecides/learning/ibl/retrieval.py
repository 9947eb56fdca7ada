"""One decision: activate every instance of the options on offer, and blend their outcomes.

Activation is ln B + ε, and an option's value is Σ softmax(activation / τ) · outcome (Fuchs et al.
2022, equation 2). The work is split into short passes over the blocks, because a processor
overlaps the turns of a short loop and stalls on one long chain.
"""

import numpy as np
from numpy.typing import NDArray

from whodecides._support.compiled import hot_kernel, inlined
from whodecides.learning.fastmath import LN2, exp2, log2
from whodecides.learning.ibl.matching import Matching
from whodecides.learning.ibl.memory import (
    CLOCK,
    EPOCH,
    OUTCOME,
    Memory,
    Offer,
    follow_clock,
    list_blocks,
    occupied,
    outcomes_at,
    pair_at,
    row_start,
)
from whodecides.learning.ibl.screening import clear_winner
from whodecides.learning.ibl.strength import (
    add_older_uses,
    at_any_decay,
    from_multiple,
    newest_at_any_decay,
    newest_at_half_decay,
    older_at_half_decay,
)
from whodecides.learning.lanes import (
    WIDTH,
    Floats,
    get,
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
from whodecides.learning.randomness import next_chances, pick_best, put_lanes, take_lanes

_PAIR = 2 * WIDTH
_INACTIVE = -1e30


@inlined
def _strengths_by_petrov(memory: Memory, count: int, now: Floats) -> None:
    if memory.decay != 0.5:
        for position in range(0, count, 2):
            strength = at_any_decay(memory, pair_at(memory, position), now)
            store(memory.activations, position * WIDTH, strength)
        return
    for position in range(0, count, 2):
        older = older_at_half_decay(memory, pair_at(memory, position), now)
        store(memory.activations, position * WIDTH, older)
    for position in range(0, count, 2):
        newer = newest_at_half_decay(memory, pair_at(memory, position), now, memory.kept - 1)
        older = load_two(memory.activations, position * WIDTH)
        store(memory.activations, position * WIDTH, newer + older)


@inlined
def _strengths_of_every_use(memory: Memory, offer: Offer, count: int, now: Floats) -> None:
    for position in range(0, count, 2):
        if memory.decay == 0.5:
            newest = newest_at_half_decay(memory, pair_at(memory, position), now, memory.kept)
        else:
            newest = newest_at_any_decay(memory, pair_at(memory, position), now)
        store(memory.activations, position * WIDTH, newest)
    start = 0
    for index in range(len(offer.options)):
        if offer.ends[index] > start:
            add_older_uses(memory, offer.options[index], start * WIDTH)
        start = offer.ends[index]
    for position in range(0, count * (memory.decay != 0.5), 2):
        multiple = load_two(memory.activations, position * WIDTH)
        strength = from_multiple(memory, pair_at(memory, position), now, multiple)
        store(memory.activations, position * WIDTH, strength)


@inlined
def _activate(memory: Memory, offer: Offer, count: int) -> None:
    """The first passes leave B at d = 0.5, and log2 B otherwise."""
    now = spread(memory.tally[CLOCK] - memory.tally[EPOCH])
    if memory.keeps_all:
        _strengths_of_every_use(memory, offer, count, now)
    else:
        _strengths_by_petrov(memory, count, now)
    # Two loops, since AVX2 has too few registers for the streams and the logarithms at once.
    streams = take_lanes(memory.noise_state)
    for start in range(0, count * WIDTH, _PAIR):
        chance, complement, streams = next_chances(streams)
        store(memory.weights, start, chance / complement)
    put_lanes(memory.noise_state, streams)
    for start in range(0, count * WIDTH, _PAIR):
        odds, strength = load_two(memory.weights, start), load_two(memory.activations, start)
        strength = log2(strength) if memory.decay == 0.5 else strength
        store(memory.activations, start, multiply_add(log2(odds), memory.noise, strength))


@inlined
def _weigh_against_peaks(memory: Memory, offer: Offer) -> None:
    start = 0
    for end in offer.ends:
        peak = spread(_INACTIVE)
        for position in range(start, end):
            activation = load(memory.activations, position * WIDTH)
            activation = if_less(0.0, occupied(memory, position), activation, _INACTIVE)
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
            outcome = outcomes_at(memory, position)
            weights = multiply_add(weight, occupied(memory, position), weights)
            weighted = multiply_add(weight, outcome, weighted)
        if get(memory.filled, offer.options[index]) == 1:
            offer.values[index] = memory.rows[row_start(memory, offer.options[index], OUTCOME)]
        else:
            offer.values[index] = sum_of_lanes(weighted) / sum_of_lanes(weights)
        start = offer.ends[index]


@inlined
def decide(memory: Memory, offer: Offer, every_option: bool = False) -> int:
    """The index of the best option at the present clock.

    With `every_option`, each instance's activation is left in `activations`, in base 2.
    """
    count = list_blocks(memory, offer, every_option)
    winner = -1 if every_option else clear_winner(memory, offer, count)
    if winner >= 0:
        return winner
    _activate(memory, offer, count)
    _weigh(memory, offer, count)
    _blend(memory, offer)
    return pick_best(offer.values, len(offer.values), memory.counter)


@inlined
def _partial_value(memory: Memory, matched: Offer) -> float:
    """One blended value from all the lists of `matched`, whose `values` are their losses."""
    count = list_blocks(memory, matched, True)
    _activate(memory, matched, count)
    start, peak = 0, spread(_INACTIVE)
    for index in range(len(matched.options)):
        for position in range(start, matched.ends[index]):
            activation = load(memory.activations, position * WIDTH) - matched.values[index]
            activation = if_less(0.0, occupied(memory, position), activation, _INACTIVE)
            store(memory.activations, position * WIDTH, activation)
            peak = maximum(peak, activation)
        start = matched.ends[index]
    # Differences from one outcome make equal outcomes blend to exactly that, and so tie.
    top, anchor = largest_lane(peak), memory.rows[row_start(memory, matched.options[0], OUTCOME)]
    weights = weighted = spread(0.0)
    for position in range(count):
        weight = exp2((load(memory.activations, position * WIDTH) - top) * (1 / memory.temperature))
        weight = weight * occupied(memory, position)
        outcome = outcomes_at(memory, position)
        weights, weighted = weights + weight, multiply_add(weight, outcome - anchor, weighted)
    return np.float64(anchor) + sum_of_lanes(weighted) / sum_of_lanes(weights)


@hot_kernel
def next_partial_value(
    memory: Memory, lists: NDArray[np.int64], ends: NDArray[np.int64], losses: NDArray[np.float64]
) -> float:
    """The value, at the next decision, of an option that matches these lists with these losses."""
    follow_clock(memory)
    memory.tally[CLOCK] += 1
    value = _partial_value(memory, Offer(lists, ends, losses))
    memory.tally[CLOCK] -= 1
    return value


@hot_kernel
def list_matches(matching: Matching, actions: int, option: int) -> None:
    """Fill in the lists that a tabular option matches, its own first, and their losses."""
    state, action, count = option // actions, option % actions, 0
    for state_step in range(max(len(matching.states), 1)):
        other_state, state_gap = state, 0.0
        if state_step:
            other_state = state_step - (state_step <= state)
            state_gap = 1 - matching.states[state, other_state]
        for action_step in range(max(len(matching.actions), 1)):
            other_action, action_gap = action, 0.0
            if action_step:
                other_action = action_step - (action_step <= action)
                action_gap = 1 - matching.actions[action, other_action]
            matching.lists[count] = other_state * actions + other_action
            matching.losses[count] = matching.penalty / LN2 * (state_gap + action_gap)
            count += 1


@inlined
def decide_in_state(
    memory: Memory, offer: Offer, matching: Matching | None, every_option: bool
) -> int:
    """`decide` among all actions of a state. numba compiles just the branch that is needed."""
    if matching is None:
        return decide(memory, offer, every_option)
    for index in range(len(offer.options)):
        list_matches(matching, len(offer.options), offer.options[index])
        matched = Offer(matching.lists, matching.ends, matching.losses)
        offer.values[index] = _partial_value(memory, matched)
    return pick_best(offer.values, len(offer.values), memory.counter)


@hot_kernel
def count_choices(
    memory: Memory, offer: Offer, matching: Matching | None, draws: int, counts: NDArray[np.int64]
) -> None:
    """Make the next decision `draws` times over, without ticking."""
    follow_clock(memory)
    memory.tally[CLOCK] += 1
    for _ in range(draws):
        counts[decide_in_state(memory, offer, matching, True)] += 1
    memory.tally[CLOCK] -= 1
