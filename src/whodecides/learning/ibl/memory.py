"""How instances lie in memory, and how a use is stored.

Each option (a state and an action) owns a linked list of blocks, and a block holds eight instances,
one in each lane. A block has one float32 row for each field that retrieval reads.

Exact times are int64. Their float32 copies count from an epoch that follows the clock, so an age is
exact below 2^24 and correct to float32's last digit above, however far the clock has run.

When every use counts, the rows still hold just the newest few. `older_uses.py` has the rest.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from whodecides._support.compiled import hot_kernel, inlined
from whodecides.learning.ibl.older_uses import (
    HEADER,
    Pages,
    add_older_use,
    page_sizes,
    span_ratio,
    working_space,
)
from whodecides.learning.lanes import WIDTH, Floats, first_equal_lane, get, load, put, spread, store
from whodecides.learning.randomness import LANE_STATE, mix, seed_lanes
from whodecides.learning.settings import IBLSettings

OUTCOME, OLDER_USES, FIRST, NEWEST = range(4)  # a block's rows; NEWEST is followed by older uses
CLOCK, EPOCH, BLOCKS, LOGGED, EVALUATED = range(5)  # entries of `tally`
NEVER = -1e36  # the time of a use that has not happened
_ROWS_OF_EVERY_USE = 4  # few instances have more uses, and each row costs all of them time
_EPOCH_LENGTH = 2**23
_SHORTEST_LOG = 2**14
_OCCUPIED = np.repeat(np.array([1, 0], np.float32), WIDTH)  # from WIDTH − n on, n ones lead


class Memory(NamedTuple):
    decay: float
    noise: float
    temperature: float
    kept: int
    """Rows of newest uses."""
    keeps_all: bool
    safe_clock: int
    tally: NDArray[np.int64]
    counter: NDArray[np.uint64]
    noise_state: NDArray[np.int32]
    # By block, or by slot = block × WIDTH + lane:
    rows: NDArray[np.float32]
    next_block: NDArray[np.int32]
    filled: NDArray[np.int32]
    outcomes: NDArray[np.float64]
    uses: NDArray[np.int64]
    times: NDArray[np.int64]
    """For each slot, the first use and then the `kept` newest."""
    # When every use counts:
    pages: Pages
    first_page: NDArray[np.int32]
    """By an option's first block."""
    open_page: NDArray[np.int32]
    """By slot."""
    logged_slots: NDArray[np.int32]
    logged_times: NDArray[np.int64]
    """Every use, to inspect and to save. Retrieval does not read it."""
    # Working space of a retrieval:
    listed: NDArray[np.int64]
    activations: NDArray[np.float32]
    weights: NDArray[np.float32]


def _aligned(size: int, dtype: Any) -> NDArray[Any]:
    """Starts on a cache line, so that no vector straddles two."""
    raw = np.empty(size * np.dtype(dtype).itemsize + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][: len(raw) - 64].view(dtype)


def _arrays(kept: int, blocks: int) -> dict[str, Any]:
    slots = blocks * WIDTH
    return {
        "rows": _aligned(slots * (NEWEST + kept), np.float32),
        "next_block": np.empty(blocks, np.int32),
        "filled": np.empty(blocks, np.int32),
        "outcomes": np.empty(slots),
        "uses": np.empty(slots, np.int64),
        "times": np.empty(slots * (kept + 1), np.int64),
        "first_page": np.empty(blocks, np.int32),
        "open_page": np.empty(slots, np.int32),
        "listed": np.empty(blocks + 1, np.int64),
        "activations": _aligned(slots + WIDTH, np.float32),
        "weights": _aligned(slots + 2 * WIDTH * (kept + 1), np.float32),
    }


def _safe_clock(settings: IBLSettings) -> int:
    """Up to this time exp(activation / τ) stays within 2^±70, and softmax needs no shift.

    Noise is within ±32σ in base 2, and log2 B within ±(1 + max(d, 1 − d) log2(clock)) as long
    as there is one use a tick.
    """
    bits = (70 * settings.tau - 32 * settings.noise - 1) / max(settings.decay, 1 - settings.decay)
    return int(2 ** min(bits, 62))


def _log_arrays(uses: int) -> dict[str, Any]:
    return {"logged_slots": np.empty(uses, np.int32), "logged_times": np.empty(uses, np.int64)}


def _page_arrays(pages: int) -> dict[str, Any]:
    return {name: _aligned(*kind) for name, kind in page_sizes(pages).items()}


def parameters_of(settings: IBLSettings) -> dict[str, Any]:
    """The fields of a memory that follow from its settings and that no instance depends on."""
    return {
        "decay": float(settings.decay),
        "noise": float(settings.noise),
        "temperature": float(settings.tau),
        "safe_clock": _safe_clock(settings),
    }


def new_memory(settings: IBLSettings, options: int) -> Memory:
    """Empty, with room for the default instances of so many options."""
    kept, keeps_all = settings.k or _ROWS_OF_EVERY_USE, settings.k is None
    ratio, space = span_ratio(settings.decay, settings.tau), working_space()
    return Memory(
        kept=kept,
        keeps_all=keeps_all,
        tally=np.zeros(5, np.int64),
        counter=np.zeros(1, np.uint64),
        noise_state=np.zeros(LANE_STATE, np.int32),
        pages=Pages(ratio, np.zeros(1, np.int64), **_page_arrays(0), **space),
        **parameters_of(settings),
        **_arrays(kept, options),
        **_log_arrays(options * keeps_all),
    )


def _moved_into(larger: dict[str, Any], holder: Any) -> Any:
    for name, array in larger.items():
        old = getattr(holder, name)[: len(array)]
        array[: len(old)] = old
    return holder._replace(**larger)


def with_room(memory: Memory, uses: int) -> Memory:
    """This memory, or a larger copy, able to store so many more uses."""
    blocks = int(memory.tally[BLOCKS]) + uses
    logged = int(memory.tally[LOGGED]) + uses * memory.keeps_all
    pages = int(memory.pages.used[0]) + uses * memory.keeps_all
    if pages * HEADER > len(memory.pages.headers):
        memory = memory._replace(pages=_moved_into(_page_arrays(2 * pages), memory.pages))
    if logged > len(memory.logged_slots):
        memory = _moved_into(_log_arrays(max(4 * logged, _SHORTEST_LOG)), memory)
    if blocks > len(memory.filled):
        memory = _moved_into(_arrays(memory.kept, 2 * blocks), memory)
    return memory


@inlined
def has_room(memory: Memory, uses: int) -> bool:
    in_log = memory.tally[LOGGED] + uses <= len(memory.logged_slots)
    in_pages = (memory.pages.used[0] + uses) * HEADER <= len(memory.pages.headers)
    in_blocks = memory.tally[BLOCKS] + uses <= len(memory.filled)
    return in_blocks and (not memory.keeps_all or (in_log and in_pages))


@inlined
def row_start(memory: Memory, block: int, row: int) -> int:
    return (block * (NEWEST + memory.kept) + row) * WIDTH


@inlined
def add_block(memory: Memory) -> int:
    block = memory.tally[BLOCKS]
    memory.tally[BLOCKS] += 1
    memory.next_block[block], memory.filled[block], memory.first_page[block] = -1, 0, -1
    store(memory.rows, row_start(memory, block, OUTCOME), spread(0.0))
    store(memory.rows, row_start(memory, block, OLDER_USES), spread(0.0))
    for row in range(FIRST, NEWEST + memory.kept):
        store(memory.rows, row_start(memory, block, row), spread(NEVER))
    return block


@inlined
def _slot_for(memory: Memory, option: int, outcome: float) -> int:
    """The instance with this outcome, made if there is none."""
    block = option
    while True:
        # Compare eight rounded outcomes at once, and confirm a match in full precision.
        match = first_equal_lane(load(memory.rows, row_start(memory, block, OUTCOME)), outcome)
        for lane in range(match, get(memory.filled, block)):
            if get(memory.outcomes, block * WIDTH + lane) == outcome:
                return block * WIDTH + lane
        if get(memory.next_block, block) < 0:
            break
        block = get(memory.next_block, block)
    if memory.filled[block] == WIDTH:
        memory.next_block[block] = add_block(memory)
        block = memory.next_block[block]
    lane = memory.filled[block]
    memory.filled[block] += 1
    memory.rows[row_start(memory, block, OUTCOME) + lane] = outcome
    slot = block * WIDTH + lane
    memory.outcomes[slot], memory.uses[slot], memory.open_page[slot] = outcome, 0, -1
    return slot


@inlined
def _keep_every_use(memory: Memory, option: int, slot: int, time: int) -> None:
    """Log a use that is about to enter the rows, and pass on the one that they will then drop."""
    put(memory.logged_slots, memory.tally[LOGGED], slot)
    put(memory.logged_times, memory.tally[LOGGED], time)
    memory.tally[LOGGED] += 1
    if get(memory.uses, slot) < memory.kept:
        return
    exact = slot * (memory.kept + 1)
    dropped = min(time, get(memory.times, exact + memory.kept))
    newest = max(time, get(memory.times, exact + 1))
    block, ordinal = option, slot % WIDTH
    while block != slot // WIDTH:
        block, ordinal = get(memory.next_block, block), ordinal + WIDTH
    head, page = memory.first_page[option], memory.open_page[slot]
    page = add_older_use(memory.pages, head, page, slot, ordinal, dropped, newest)
    memory.first_page[option], memory.open_page[slot] = page if head < 0 else head, page


@inlined
def add_use(memory: Memory, option: int, outcome: float, time: int) -> None:
    """Store a use. `option` is the first block of its list. Times may come in any order."""
    slot = _slot_for(memory, option, outcome)
    if memory.keeps_all:
        _keep_every_use(memory, option, slot, time)
    uses, kept, since_epoch = memory.uses[slot], memory.kept, time - memory.tally[EPOCH]
    exact, fast = slot * (kept + 1), row_start(memory, slot // WIDTH, FIRST) + slot % WIDTH
    if uses == 0 or time < memory.times[exact]:
        memory.times[exact], memory.rows[fast] = time, since_epoch
    rank = min(uses, kept) + 1
    while rank > 1 and get(memory.times, exact + rank - 1) <= time:
        if rank <= kept:
            put(memory.times, exact + rank, get(memory.times, exact + rank - 1))
            put(memory.rows, fast + rank * WIDTH, get(memory.rows, fast + (rank - 1) * WIDTH))
        rank -= 1
    if rank <= kept:
        put(memory.times, exact + rank, time)
        put(memory.rows, fast + rank * WIDTH, since_epoch)
    memory.uses[slot] = uses + 1
    memory.rows[fast + (OLDER_USES - FIRST) * WIDTH] = max(uses + 1 - kept, 0)


@hot_kernel
def move_epoch(memory: Memory) -> None:
    """Set the epoch to the clock, and rewrite every float32 time from its exact one."""
    epoch = memory.tally[EPOCH] = memory.tally[CLOCK]
    for block in range(memory.tally[BLOCKS]):
        for lane in range(memory.filled[block]):
            slot = block * WIDTH + lane
            for rank in range(min(memory.uses[slot], memory.kept) + 1):
                time = memory.times[slot * (memory.kept + 1) + rank]
                memory.rows[row_start(memory, block, FIRST + rank) + lane] = time - epoch


@inlined
def follow_clock(memory: Memory) -> None:
    """Call before fewer than 2^23 further ticks."""
    if abs(memory.tally[CLOCK] - memory.tally[EPOCH]) >= _EPOCH_LENGTH:
        move_epoch(memory)


@inlined
def reseed(memory: Memory, key: int, number: int) -> None:
    """Start the stream of agent `number` of those that share `key`."""
    memory.counter[0] = mix(np.uint64(key) + mix(np.uint64(number)))
    seed_lanes(memory.noise_state, memory.counter)


@hot_kernel
def start_afresh(memory: Memory, options: int, default: float, key: int, number: int) -> None:
    """Forget everything. Options 0, 1, … each get one instance of `default` at time 0."""
    memory.tally[CLOCK] = memory.tally[EPOCH] = memory.tally[BLOCKS] = memory.tally[LOGGED] = 0
    memory.pages.used[0] = 0
    reseed(memory, key, number)
    for _ in range(options):
        add_use(memory, add_block(memory), default, 0)


@hot_kernel
def add_uses(
    memory: Memory, options: NDArray[np.int64], outcomes: NDArray[Any], times: NDArray[np.int64]
) -> None:
    for index in range(len(options)):
        add_use(memory, options[index], outcomes[index], times[index])


@hot_kernel
def add_option(memory: Memory) -> int:
    """A new list, still without instances."""
    return add_block(memory)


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
