"""An IBL memory as plain lists of instances, independent of the engine's layout."""

from collections.abc import Sequence

import numpy as np

from whodecides.learning.checks import LARGEST_WHOLE, require
from whodecides.learning.ibl.inspection import borrowed, remembered_times, slots_of
from whodecides.learning.ibl.memory import (
    CLOCK,
    NEWEST,
    OLDER_USES,
    Memory,
    add_option,
    add_uses,
    move_epoch,
    new_memory,
    parameters_of,
    with_room,
)
from whodecides.learning.ibl.older_uses import span_ratio
from whodecides.learning.lanes import WIDTH
from whodecides.learning.protocol import State, copy_into, require_saved, saved_array
from whodecides.learning.randomness import LANE_STATE
from whodecides.learning.task import MOST_STEPS
from whodecides.settings.learning import LARGEST_OUTCOME, IBLSettings

_BATCH = 4096  # uses stored between two checks for room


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
