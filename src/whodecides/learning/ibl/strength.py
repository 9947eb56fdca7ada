"""log2 B for the sixteen instances of a pair of blocks, where B = Σ age^-d.

Uses older than the newest k add Petrov's (2006) term

    (n − k)(tₙ^(1−d) − tₖ^(1−d)) / ((1 − d)(tₙ − tₖ)),

where tₙ and tₖ are the ages of the oldest use and of the k-th newest.
"""

from typing import Any

import numpy as np

from whodecides.compiled import inlined
from whodecides.learning.fastmath import add_inverse_root, exp2, growth_rate, log2
from whodecides.learning.ibl.memory import (
    CHUNK,
    FIRST,
    NEVER,
    NEWEST,
    OLDER_USES,
    Memory,
    row_start,
)
from whodecides.learning.lanes import (
    WIDTH,
    Floats,
    if_less,
    join,
    load,
    load_two,
    maximum,
    multiply_add,
    spread,
    sqrt,
    store,
    sum_of_lanes,
)

Pair = tuple[int, int]
_TOO_OLD = -NEVER / 2
_LOG_TOO_OLD = float(np.log2(_TOO_OLD))


@inlined
def _row(memory: Memory, blocks: Pair, row: int) -> Floats:
    first, second = row_start(memory, blocks[0], row), row_start(memory, blocks[1], row)
    return join(load(memory.rows, first), load(memory.rows, second))


@inlined
def older_at_half_decay(memory: Memory, blocks: Pair, now: Floats) -> Floats:
    """At d = 0.5 Petrov's term is 2(n − k) / (√tₙ + √tₖ). It shares one division with 1/√tₖ."""
    root = sqrt(now - _row(memory, blocks, NEWEST + memory.kept - 1))
    roots = root + sqrt(now - _row(memory, blocks, FIRST))
    older = _row(memory, blocks, OLDER_USES)
    return multiply_add(older + older, root, roots) / (root * roots)


@inlined
def newer_at_half_decay(memory: Memory, blocks: Pair, now: Floats) -> Floats:
    """The rest of B: the newest k − 1 uses."""
    exact = join(0.0, 0.0)
    for row in range(NEWEST, NEWEST + memory.kept - 1):
        exact = add_inverse_root(now - _row(memory, blocks, row), exact)
    return exact


@inlined
def at_any_decay(memory: Memory, blocks: Pair, now: Floats) -> Floats:
    """Terms are taken relative to the newest use, so that a steep decay cannot underflow.

    The logarithms wait in `weights`, still unused: two short loops run faster than one long one.
    """
    minus_decay, logs = spread(-memory.decay), memory.weights
    for rank in range(memory.kept + 1):
        store(logs, rank * 2 * WIDTH, log2(now - _row(memory, blocks, FIRST + rank)))
    newest = kth = load_two(logs, 2 * WIDTH)
    total = term = join(1.0, 1.0)
    for rank in range(2, memory.kept + 1):
        kth = load_two(logs, rank * 2 * WIDTH)
        term = if_less(kth, _LOG_TOO_OLD, exp2((kth - newest) * minus_decay), 0.0)
        total = total + term
    span = maximum(load_two(logs, 0) - kth, 0.0)
    # Petrov's term as a multiple of tₖ^-d, in a form that holds at d = 1 and at tₙ = tₖ.
    (a, b), (c, d) = growth_rate(multiply_add(span, minus_decay, span)), growth_rate(span)
    share = a * d / (b * c)
    older = _row(memory, blocks, OLDER_USES)
    return multiply_add(newest, minus_decay, log2(multiply_add(older * term, share, total)))


@inlined
def _sum_over_chunk(memory: Memory, chunk: int, uses: int, now: Floats, newest: Floats) -> Any:
    total = join(0.0, 0.0)
    for start in range(chunk * CHUNK, chunk * CHUNK + uses, 2 * WIDTH):
        age = now - load_two(memory.chunk_rows, start)
        if memory.decay == 0.5:
            total = add_inverse_root(age, total)
        else:
            total = total + if_less(age, _TOO_OLD, exp2(log2(age / newest) * -memory.decay), 0.0)
    return sum_of_lanes(total)


@inlined
def from_every_use(memory: Memory, blocks: Pair, now: Floats) -> Floats:
    """Here the lanes run along one instance's uses. The sums gather in `weights`, still unused."""
    store(memory.weights, 0, join(1.0, 1.0))
    for half in range(1 if blocks[0] == blocks[1] else 2):
        block = blocks[half]
        for lane in range(memory.filled[block]):
            slot = block * WIDTH + lane
            newest = now - memory.rows[row_start(memory, block, NEWEST) + lane]
            chunk, uses, total = memory.newest_chunk[slot], (memory.uses[slot] - 1) % CHUNK + 1, 0.0
            while chunk >= 0:
                total += _sum_over_chunk(memory, chunk, uses, now, newest)
                chunk, uses = memory.older_chunk[chunk], CHUNK
            memory.weights[half * WIDTH + lane] = total
    strength = log2(load_two(memory.weights, 0))
    if memory.decay == 0.5:
        return strength
    return multiply_add(log2(now - _row(memory, blocks, NEWEST)), -memory.decay, strength)
