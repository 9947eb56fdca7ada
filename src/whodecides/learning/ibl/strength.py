"""log2 B for the sixteen instances of a pair of blocks, where B = Σ age^-d.

Uses older than the newest k add Petrov's (2006) term

    (n − k)(tₙ^(1−d) − tₖ^(1−d)) / ((1 − d)(tₙ − tₖ)),

where tₙ and tₖ are the ages of the oldest use and of the k-th newest.
"""

import numpy as np

from whodecides._support.compiled import inlined
from whodecides.learning.fastmath import add_inverse_root, exp2, growth_rate, log2
from whodecides.learning.ibl.memory import (
    CLOCK,
    FIRST,
    NEVER,
    NEWEST,
    OLDER_USES,
    Memory,
    row_start,
)
from whodecides.learning.ibl.older_uses import BASE, NEXT, ORDINAL, PAGE, SLOT, header
from whodecides.learning.lanes import (
    WIDTH,
    Floats,
    get,
    if_less,
    join,
    load,
    load_two,
    maximum,
    multiply_add,
    put,
    rough_inverse_root,
    spread,
    sqrt,
    store,
    sum_of_lanes,
)

Pair = tuple[int, int]
_USUAL_ROWS = 4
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
def _with_use(age: Floats, total: Floats, rough: bool) -> Floats:
    return total + rough_inverse_root(age) if rough else add_inverse_root(age, total)


@inlined
def newest_at_half_decay(
    memory: Memory, blocks: Pair, now: Floats, uses: int, rough: bool = False
) -> Floats:
    """The part of B that comes from so many newest uses."""
    first, second = row_start(memory, blocks[0], NEWEST), row_start(memory, blocks[1], NEWEST)
    total = join(0.0, 0.0)
    if uses == _USUAL_ROWS:  # a count that the compiler knows, so that it unrolls the loop
        for step in range(0, _USUAL_ROWS * WIDTH, WIDTH):
            times = join(load(memory.rows, first + step), load(memory.rows, second + step))
            total = _with_use(now - times, total, rough)
        return total
    for step in range(0, uses * WIDTH, WIDTH):
        times = join(load(memory.rows, first + step), load(memory.rows, second + step))
        total = _with_use(now - times, total, rough)
    return total


@inlined
def roughly_at_half_decay(memory: Memory, blocks: Pair, now: Floats) -> Floats:
    """All of B, with Petrov's term, within 0.13 %."""
    kth = now - _row(memory, blocks, NEWEST + memory.kept - 1)
    oldest, term = now - _row(memory, blocks, FIRST), rough_inverse_root(kth)
    share = rough_inverse_root(multiply_add(oldest, rough_inverse_root(oldest), kth * term))
    older = multiply_add(_row(memory, blocks, OLDER_USES) * share, share + share, term)
    return older + newest_at_half_decay(memory, blocks, now, memory.kept - 1, True)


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
def newest_at_any_decay(memory: Memory, blocks: Pair, now: Floats) -> Floats:
    """The part of B that the rows hold, as a multiple of the newest use's term."""
    newest, total = log2(now - _row(memory, blocks, NEWEST)), join(1.0, 1.0)
    for row in range(NEWEST + 1, NEWEST + memory.kept):
        age = log2(now - _row(memory, blocks, row))
        total = total + if_less(age, _LOG_TOO_OLD, exp2((newest - age) * memory.decay), 0.0)
    return total


@inlined
def from_multiple(memory: Memory, blocks: Pair, now: Floats, multiple: Floats) -> Floats:
    """log2 B, from B as a multiple of the newest use's term."""
    return multiply_add(log2(now - _row(memory, blocks, NEWEST)), -memory.decay, log2(multiple))


@inlined
def add_older_uses(memory: Memory, option: int, start: int) -> None:
    """Add an option's pages to its instances' sums, which lie in `activations` from `start` on.

    Here the lanes run along one instance's nodes. Unless d = 0.5, the sums are multiples of the
    newest use's term.
    """
    pages, page, clock = memory.pages, int(get(memory.first_page, option)), memory.tally[CLOCK]
    while page >= 0:
        since_base, total = spread(clock - header(pages, page, BASE)), join(0.0, 0.0)
        for half in range(0, PAGE, 2 * WIDTH):
            age = load_two(pages.lanes, page * 2 * PAGE + half) + since_base
            if memory.decay == 0.5:
                terms = add_inverse_root(age, 0.0)
            else:
                newest = get(memory.times, header(pages, page, SLOT) * (memory.kept + 1) + 1)
                terms = exp2(log2(age * (1 / (clock - newest))) * -memory.decay)
            total = multiply_add(terms, load_two(pages.lanes, (page * 2 + 1) * PAGE + half), total)
        place = start + header(pages, page, ORDINAL)
        put(memory.activations, place, get(memory.activations, place) + sum_of_lanes(total))
        page = header(pages, page, NEXT)
