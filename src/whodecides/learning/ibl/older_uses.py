"""The older uses of an instance when every use counts, summed by their moments.

Seen from the present, age^-d is smooth over a span of old uses. So three weighted times that share
the span's first six moments (its Gauss rule) stand for all of its uses. Two such rules merge into
one without further loss, since together they still have the moments of their uses. Spans widen as
they age, and an instance then needs a few dozen nodes however often it was used.

Nodes lie in pages of 32. An option's pages are linked, and each belongs to one instance.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides._support.compiled import hot_kernel, inlined
from whodecides.learning.lanes import WIDTH, get, put, spread, store

PAGE = 4 * WIDTH
NEXT, SLOT, ORDINAL, BASE, FILLED = range(5)  # a page's header; ORDINAL is within the option's list
HEADER = 5
VACANT = 1e36  # how long before its page's base a node of no weight lies
ERROR = 2e-5
"""The most by which a span's sum is off, relative to it, at the usual temperature or above."""
_OFFSET, _WEIGHT, _OLDEST, _NEWEST = range(4)  # a node in full precision, in ticks before the base
_NODE = 4
_RULE = 3
# An instance that is used at almost every tick is read too seldom between uses to repay merging.
_DENSE_TICKS, _DENSE_PAGES = 8, 4
_LEAST_FREE = 6  # after merging, or the instance gets another page
_MOST_NODES = 4096
_EXACT_IN_FLOAT32 = 2**23


class Pages(NamedTuple):
    ratio: float
    """How many times older than its newest use a span's oldest may be."""
    used: NDArray[np.int64]
    """One element: the number of pages."""
    headers: NDArray[np.int64]
    lanes: NDArray[np.float32]
    """For each page, its offsets and then its weights, as retrieval reads them."""
    nodes: NDArray[np.float64]
    gathered: NDArray[np.float64]
    """Working space: the nodes of one instance."""
    chain: NDArray[np.int64]
    """Working space: its pages."""


def span_ratio(decay: float, temperature: float) -> float:
    """The widest span whose rule is good enough.

    A three-point rule errs by at most twice the sixth Chebyshev coefficient of age^-d over the
    span. That is about 2 C(d + 5, 6) ρ^-6 of its middle value, where ρ = (√R + 1) / (√R − 1).
    """
    allowed = ERROR * min(max(temperature / 0.35, 0.05), 1)
    binomial, ratio = math.prod((decay + n) / (n + 1) for n in range(6)), 1.0
    for _ in range(3):  # relative to the smallest value, which depends on the ratio
        rho = max((4 * binomial * ratio ** (decay / 2) / allowed) ** (1 / 6), 3)
        ratio = ((rho + 1) / (rho - 1)) ** 2
    return ratio


def working_space() -> dict[str, NDArray[Any]]:
    return {
        "gathered": np.empty(_MOST_NODES * _NODE),
        "chain": np.empty(_MOST_NODES // PAGE, np.int64),
    }


def page_sizes(pages: int) -> dict[str, tuple[int, Any]]:
    """The length and type of each array that grows."""
    return {
        "headers": (pages * HEADER, np.int64),
        "lanes": (pages * 2 * PAGE, np.float32),
        "nodes": (pages * PAGE * _NODE, np.float64),
    }


@inlined
def header(pages: Pages, page: int, field: int) -> int:
    return get(pages.headers, page * HEADER + field)


@inlined
def _empty(pages: Pages, page: int, base: int) -> None:
    pages.headers[page * HEADER + BASE], pages.headers[page * HEADER + FILLED] = base, 0
    for start in range(page * 2 * PAGE, page * 2 * PAGE + PAGE, WIDTH):
        store(pages.lanes, start, spread(VACANT))
        store(pages.lanes, start + PAGE, spread(0.0))


@inlined
def _put(pages: Pages, page: int, offset: float, weight: float, old: float, new: float) -> None:
    lane = header(pages, page, FILLED)
    put(pages.headers, page * HEADER + FILLED, lane + 1)
    put(pages.lanes, page * 2 * PAGE + lane, offset)
    put(pages.lanes, (page * 2 + 1) * PAGE + lane, weight)
    _set_node(pages.nodes, page * PAGE + lane, offset, weight, old, new)


@inlined
def _set_node(nodes: Any, node: int, offset: float, weight: float, old: float, new: float) -> None:
    put(nodes, node * _NODE + _OFFSET, offset)
    put(nodes, node * _NODE + _WEIGHT, weight)
    put(nodes, node * _NODE + _OLDEST, old)
    put(nodes, node * _NODE + _NEWEST, new)


@inlined
def _node(nodes: Any, node: int) -> tuple[float, float, float, float]:
    at = node * _NODE
    offset, weight = get(nodes, at + _OFFSET), get(nodes, at + _WEIGHT)
    return offset, weight, get(nodes, at + _OLDEST), get(nodes, at + _NEWEST)


@inlined
def _gather(pages: Pages, chained: int, base: int) -> int:
    """Copy the chain's nodes, as offsets from `base` and with the oldest span first."""
    nodes, count = pages.gathered, 0
    for link in range(chained):
        page = pages.chain[link]
        shift = base - header(pages, page, BASE)
        for lane in range(header(pages, page, FILLED)):
            offset, weight, old, new = _node(pages.nodes, page * PAGE + lane)
            place = count
            while place > 0 and _node(nodes, place - 1)[_OLDEST] < old + shift:
                _set_node(nodes, place, *_node(nodes, place - 1))
                place -= 1
            _set_node(nodes, place, offset + shift, weight, old + shift, new + shift)
            count += 1
    return count


@inlined
def _gauss_rule(nodes: Any, first: int, end: int, to: int, old: float, new: float) -> int:
    """Replace nodes first..end-1 by their rule, written from `to` on. Returns its size.

    Its times are the roots of the third orthogonal polynomial of the weights, found through the
    recurrence p' = (x − a) p − b p₋ with x in units of the standard deviation.
    """
    total = mean = 0.0
    for node in range(first, end):
        offset, weight, _, _ = _node(nodes, node)
        total, mean = total + weight, mean + weight * (offset - new)
    mean = new + mean / total
    m2 = m3 = m4 = m5 = 0.0
    for node in range(first, end):
        offset, weight, _, _ = _node(nodes, node)
        x = offset - mean
        square = weight * x * x
        m2, m3, m4, m5 = m2 + square, m3 + square * x, m4 + square * x * x, m5 + square * x * x * x
    sd = math.sqrt(m2 / total)
    if sd <= 1e-9 * mean:
        _set_node(nodes, to, mean, total, old, new)
        return 1
    unit = 1 / (m2 * sd)
    a1, m4, m5 = m3 * unit, m4 * unit / sd, m5 * unit / (sd * sd)
    b2 = m4 - a1 * a1 - 1
    if b2 <= 1e-7 * m4:  # only two different times
        root = math.sqrt(a1 * a1 + 4)
        for index in range(2):
            x = (a1 + root * (1 - 2 * index)) / 2
            _set_node(nodes, to + index, mean + sd * x, total / (1 + x * x), old, new)
        return 2
    a2 = (m5 - 2 * a1 * m4 + (a1 * a1 - 2) * a1 + 2 * a1) / b2
    # The roots of x³ − s x² + t x + a₂, by Viète's trigonometric formula.
    s, t = a1 + a2, a1 * a2 - 1 - b2
    radius = math.sqrt(s * s - 3 * t) / 3
    cosine = (2 * s * s * s - 9 * s * t - 27 * a2) / (54 * radius * radius * radius)
    along = math.cos(math.acos(min(max(cosine, -1.0), 1.0)) / 3)
    across = math.sqrt(3 * (1 - along * along))
    for index, step in enumerate((2 * along, across - along, -across - along)):
        x = s / 3 + radius * step
        p2 = (x - a1) * x - 1
        _set_node(nodes, to + index, mean + sd * x, total / (1 + x * x + p2 * p2 / b2), old, new)
    return _RULE


@inlined
def _merge_spans(nodes: Any, count: int, ratio: float) -> int:
    """From the oldest on, join as many as one span may hold. Returns the nodes left."""
    first = left = 0
    while first < count:
        _, _, old, new = _node(nodes, first)
        end = first + 1
        while end < count and old <= ratio * min(new, _node(nodes, end)[_NEWEST]):
            new, end = min(new, _node(nodes, end)[_NEWEST]), end + 1
        if end - first > _RULE:
            left += _gauss_rule(nodes, first, end, left, old, new)
        else:
            for node in range(first, end):
                _set_node(nodes, left, *_node(nodes, node))
                left += 1
        first = end
    return left


@hot_kernel
def _make_room(pages: Pages, head: int, slot: int, ordinal: int, base: int) -> int:
    """Merge an instance's nodes, or give it a further page. Returns its first page with room."""
    chained, page, last = 0, head, -1
    while page >= 0:
        if header(pages, page, SLOT) == slot:
            pages.chain[min(chained, len(pages.chain) - 1)] = page
            chained += 1
        page, last = header(pages, page, NEXT), page
    found, free = -1, 0
    if 0 < chained <= len(pages.chain) and (
        chained >= _DENSE_PAGES
        or base - header(pages, pages.chain[0], BASE) > _DENSE_TICKS * chained * PAGE
    ):
        count = _merge_spans(pages.gathered, _gather(pages, chained, base), pages.ratio)
        for link in range(chained):
            _empty(pages, pages.chain[link], base)
        for node in range(count):
            _put(pages, get(pages.chain, node // PAGE), *_node(pages.gathered, node))
        free = chained * PAGE - count
        found = pages.chain[count // PAGE] if free else -1
    if free < _LEAST_FREE:
        page = pages.used[0]
        pages.used[0] += 1
        fields = pages.headers[page * HEADER :]
        fields[NEXT], fields[SLOT], fields[ORDINAL] = -1, slot, ordinal
        _empty(pages, page, base)
        if last >= 0:
            pages.headers[last * HEADER + NEXT] = page
        found = found if free else page
    return found


@inlined
def add_older_use(
    pages: Pages, head: int, page: int, slot: int, ordinal: int, time: int, newest: int
) -> int:
    """Store a use that is no longer among the newest. Returns the page that took it.

    `head` is the option's first page and `page` the last that this instance wrote to, or −1.
    Spans are judged from the instance's `newest` use, not from the clock, so that the nodes
    depend on its uses alone and a restored memory has the very same.
    """
    while page >= 0 and (header(pages, page, FILLED) == PAGE or header(pages, page, SLOT) != slot):
        page = header(pages, page, NEXT)
    if page < 0 or time - header(pages, page, BASE) >= _EXACT_IN_FLOAT32:
        page = _make_room(pages, head, slot, ordinal, newest + 1)
    offset = float(header(pages, page, BASE) - time)
    _put(pages, page, offset, 1.0, offset, offset)
    return page
