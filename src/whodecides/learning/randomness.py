"""Random numbers inside compiled loops."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.compiled import inlined
from whodecides.learning.lanes import WIDTH, Floats, load_two, store, to_floats

Counter = NDArray[np.uint64]
"""One element: the whole state of a SplitMix64 stream."""
LaneStreams = tuple[Any, Any, Any, Any]
_WORD = 2 * WIDTH
LANE_STATE = 4 * _WORD


def new_counter(key: int) -> Counter:
    return np.array([key], dtype=np.uint64)


@inlined
def mix(x: np.uint64) -> np.uint64:
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inlined
def next_bits(counter: Counter) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    counter[0] += np.uint64(0x9E3779B97F4A7C15)
    return mix(counter[0])


@inlined
def uniform(counter: Counter) -> float:
    return float(np.int64(next_bits(counter) >> np.uint64(11))) * 2.0**-53


@inlined
def pick_best(values: NDArray[np.float64], count: int, counter: Counter) -> int:
    """The index of the largest of the first `count` values. Ties are broken at random."""
    best, top = 0, values[0]
    for index in range(1, count):
        best = index if values[index] > top else best
        top = max(top, values[index])
    tied = 0
    for index in range(count):
        tied += values[index] == top
    if tied > 1:
        for _ in range(int(uniform(counter) * tied)):
            best += 1
            while values[best] != top:
                best += 1
    return best


@inlined
def pick_by_chance(cumulative: NDArray[np.float64], first: int, end: int, counter: Counter) -> int:
    """An index in first..end-1, where `cumulative` rises to 1."""
    draw, index = uniform(counter), first
    for earlier in range(first, end - 1):
        index += draw >= cumulative[earlier]
    return index


@inlined
def seed_lanes(state: NDArray[np.int32], counter: Counter) -> None:
    for index in range(LANE_STATE):
        state[index] = np.int32(next_bits(counter) >> np.uint64(32))


@inlined
def take_lanes(state: NDArray[np.int32]) -> LaneStreams:
    """Into registers, for the length of a loop."""
    a, b = load_two(state, 0), load_two(state, _WORD)
    return a, b, load_two(state, 2 * _WORD), load_two(state, 3 * _WORD)


@inlined
def put_lanes(state: NDArray[np.int32], streams: LaneStreams) -> None:
    store(state, 0, streams[0])
    store(state, _WORD, streams[1])
    store(state, 2 * _WORD, streams[2])
    store(state, 3 * _WORD, streams[3])


@inlined
def next_chances(streams: LaneStreams) -> tuple[Floats, Floats, LaneStreams]:
    """Sixteen uniform u and their 1 − u, times 2^31. The log of their ratio is standard logistic.

    Each lane is a xoshiro128+ stream (Blackman and Vigna 2021). u and 1 − u are each converted
    from 31 bits, so both tails are equally fine and reach ±22.2.
    """
    a, b, c, d = streams
    draw = (a + d) >> 1
    c, d = c ^ a, d ^ b
    chance, complement = to_floats(draw) + 0.5, to_floats(draw ^ 0x7FFFFFFF) + 0.5
    return chance, complement, (a ^ d, b ^ c, c ^ (b << 9), (d << 11) | (d >> 21))
