"""A look inside an IBL memory, and its instances as plain lists."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import LARGEST_WHOLE, require
from whodecides.learning.fastmath import LN2
from whodecides.learning.ibl.memory import (
    CLOCK,
    LOGGED,
    NEWEST,
    OLDER_USES,
    Memory,
    add_option,
    add_uses,
    move_epoch,
    new_memory,
    new_offer,
    parameters_of,
    with_room,
)
from whodecides.learning.ibl.older_uses import span_ratio
from whodecides.learning.ibl.retrieval import count_choices, next_partial_value
from whodecides.learning.lanes import WIDTH
from whodecides.learning.protocol import State, copy_into, require_saved, saved_array
from whodecides.learning.randomness import LANE_STATE
from whodecides.learning.settings import LARGEST_OUTCOME, IBLSettings
from whodecides.learning.task import MOST_STEPS

_BATCH = 4096  # uses stored between two checks for room


if TYPE_CHECKING:
    import pandas as pd

Matches = tuple[NDArray[np.int64], NDArray[np.float64]]
"""The lists that an option matches, its own first, and what each loses in base 2."""


def borrowed(memory: Memory) -> Memory:
    """The same instances with a copy of the random streams, so that looking changes nothing."""
    return memory._replace(counter=memory.counter.copy(), noise_state=memory.noise_state.copy())


def slots_of(memory: Memory, option: int) -> Iterator[int]:
    """An option's instances, oldest first. Only the last block of a list has vacant lanes."""
    block = option
    while block >= 0:
        yield from range(block * WIDTH, block * WIDTH + memory.filled[block])
        block = int(memory.next_block[block])


def remembered_times(memory: Memory, slots: Sequence[int]) -> list[NDArray[np.int64]]:
    """For each slot, in order: every use, or the first and the newest k."""
    if memory.keeps_all:
        logged = memory.tally[LOGGED]
        owners, times = memory.logged_slots[:logged], memory.logged_times[:logged]
        order = np.lexsort((times, owners))
        starts, times = np.searchsorted(owners[order], slots), times[order]
        return [times[at : at + memory.uses[slot]] for at, slot in zip(starts, slots, strict=True)]
    kept, found = memory.kept, []
    for slot in slots:
        uses = int(memory.uses[slot])
        first, *newest = memory.times[slot * (kept + 1) :][: min(uses, kept) + 1].tolist()
        found.append(np.array([first] * (uses > kept) + newest[::-1], np.int64))
    return found


def _recall(
    memory: Memory, option: int, instances: int, matches: Matches | None
) -> tuple[NDArray[np.float64], float]:
    """The activations of all that the option retrieves, its own first, and its blended value."""
    if matches is None:
        offer = new_offer(1)
        offer.options[0] = option
        count_choices(memory, offer, None, 1, np.zeros(1, np.int64))
        value = offer.values[0]
    else:
        ends = np.zeros_like(matches[0])
        value = next_partial_value(memory, matches[0], ends, matches[1])
        instances = ends[-1] * WIDTH
    return memory.activations[:instances].astype(float) * LN2, value


def instance_table(
    memory: Memory,
    options: Sequence[tuple[Any, Any, int]],
    matches_of: Callable[[Any, Any], Matches] | None,
    *,
    noisy: bool,
) -> "pd.DataFrame":
    """A row for each instance of each (state, action, option), as the next decision sees it."""
    import pandas as pd
    from scipy.special import softmax

    memory = borrowed(memory)
    quiet, rows = memory._replace(noise=0.0), []
    lists = [list(slots_of(memory, option)) for _, _, option in options]
    times = iter(remembered_times(memory, [slot for slots in lists for slot in slots]))
    for (state, action, option), slots in zip(options, lists, strict=True):
        matches = matches_of(state, action) if matches_of else None
        base, value = _recall(quiet, option, len(slots), matches)
        activation, value = _recall(memory, option, len(slots), matches) if noisy else (base, value)
        chances = softmax(activation / memory.temperature)
        for slot, *numbers in zip(slots, base, activation, chances, strict=False):
            stored = memory.outcomes[slot], memory.uses[slot], tuple(next(times).tolist())
            rows.append((state, action, *stored, *numbers, value))
    computed = ["base_activation", "activation", "retrieval_probability", "blended_value"]
    return pd.DataFrame(rows, columns=["state", "action", "outcome", "uses", "times", *computed])


def _streams(memory: Memory) -> State:
    return {"counter": memory.counter, "noise_state": memory.noise_state}


def memory_state(memory: Memory, lists: Sequence[int]) -> State:
    """Options are numbered by their place in `lists`, which holds each one's first block."""
    pairs = [
        (option, slot) for option, first in enumerate(lists) for slot in slots_of(memory, first)
    ]
    owners, slots = np.array(pairs, np.int64).reshape(-1, 2).T
    times = remembered_times(memory, slots.tolist())
    return _streams(borrowed(memory)) | {
        "clock": np.array(memory.tally[CLOCK]),
        "options": owners.copy(),
        "outcomes": memory.outcomes[slots],
        "uses": memory.uses[slots],
        "times_kept": np.array([len(each) for each in times], np.int64),
        "times": np.concatenate([np.empty(0, np.int64), *times]),
    }


def _require_possible(settings: IBLSettings, options: int, state: State) -> None:
    """Refuse counts and times that no training could have left."""
    clock, owners = saved_array(state, "clock", "i", ()), saved_array(state, "options", "i", None)
    uses, kept = (saved_array(state, name, "i", owners.shape) for name in ("uses", "times_kept"))
    outcomes = saved_array(state, "outcomes", "f", owners.shape)
    times = saved_array(state, "times", "i", None)
    in_order = np.array_equal(np.unique(owners), np.arange(options)) and all(np.diff(owners) >= 0)
    require_saved(in_order, "the instances do not fit the task")
    require_saved(0 <= clock <= LARGEST_WHOLE, f"the clock is at {clock}")
    require_saved((times >= 0) & (times <= clock), "a use lies before time 0 or after the clock")
    require_saved(uses >= 1, "an instance has no uses")
    require_saved(sum(uses.tolist()) <= int(clock) + options, "there are more uses than decisions")
    expected = uses if settings.k is None else np.minimum(uses, settings.k + 1)
    require_saved(
        np.array_equal(kept, expected) and kept.sum() == len(times),
        f"the times kept do not fit the counts of uses at k = {settings.k}",
    )
    same_instance = np.diff(np.repeat(np.arange(len(kept)), kept)) == 0
    require_saved(np.diff(times)[same_instance] > 0, "an instance's times are out of order")
    require_saved(abs(outcomes) <= LARGEST_OUTCOME * (MOST_STEPS + 1), "an outcome is out of range")
    distinct = set(zip(owners.tolist(), outcomes.tolist(), strict=True))
    require_saved(len(distinct) == len(owners), "an instance is there twice")
    lanes = saved_array(state, "noise_state", "i", (LANE_STATE,)).reshape(4, -1)
    require_saved(lanes.any(axis=0), "the stream of noise is stuck at zero")


def restored_memory(settings: IBLSettings, options: int, state: State) -> Memory:
    _require_possible(settings, options, state)
    return _rebuilt(settings, options, state)


def _rebuilt(settings: IBLSettings, options: int, state: State) -> Memory:
    memory = with_room(new_memory(settings, 0), options)
    copy_into(_streams(memory), state)
    memory.tally[CLOCK] = state["clock"]
    move_epoch(memory)
    for _ in range(options):
        add_option(memory)
    owners = np.repeat(state["options"].astype(np.int64), state["times_kept"])
    outcomes = np.repeat(state["outcomes"].astype(float), state["times_kept"])
    times = state["times"].astype(np.int64)
    for start in range(0, len(times), _BATCH):
        batch = slice(start, start + _BATCH)
        memory = with_room(memory, len(times[batch]))
        add_uses(memory, owners[batch], outcomes[batch], times[batch])
    if options and not memory.keeps_all:
        slots = np.array([slot for option in range(options) for slot in slots_of(memory, option)])
        memory.uses[slots] = state["uses"]
        rows = memory.rows.reshape(-1, NEWEST + memory.kept, WIDTH)
        rows[slots // WIDTH, OLDER_USES, slots % WIDTH] = np.maximum(state["uses"] - memory.kept, 0)
    return memory


def under_settings(
    memory: Memory, lists: Sequence[int], settings: IBLSettings
) -> tuple[Memory, Sequence[int]]:
    """The same instances under other settings, and each list's first block there."""
    same_rows = settings.k == (None if memory.keeps_all else memory.kept)
    same_spans = (
        not memory.keeps_all or span_ratio(settings.decay, settings.tau) == memory.pages.ratio
    )
    if same_rows and same_spans:
        return memory._replace(**parameters_of(settings)), lists
    state = memory_state(memory, lists)
    needed = np.minimum(state["uses"], LARGEST_WHOLE if settings.k is None else settings.k + 1)
    require(
        state["times_kept"] >= needed,
        f"`k` cannot rise to {settings.k}: the times beyond the newest {memory.kept} are gone.",
    )
    return _rebuilt(settings, len(lists), state), range(len(lists))
