"""An IBL memory as plain lists of instances, independent of the engine's layout."""

import numpy as np

from whodecides.learning.checks import LARGEST_WHOLE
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
    with_room,
)
from whodecides.learning.lanes import WIDTH
from whodecides.learning.protocol import State, copy_into, require_saved, saved_array
from whodecides.learning.randomness import LANE_STATE
from whodecides.learning.task import MOST_STEPS
from whodecides.settings.learning import LARGEST_OUTCOME, IBLSettings


def _streams(memory: Memory) -> State:
    return {"counter": memory.counter, "noise_state": memory.noise_state}


def memory_state(memory: Memory, options: int) -> State:
    owners, slots = zip(*((o, s) for o in range(options) for s in slots_of(memory, o)), strict=True)
    times = [remembered_times(memory, slot) for slot in slots]
    return _streams(borrowed(memory)) | {
        "clock": np.array(memory.tally[CLOCK]),
        "options": np.array(owners),
        "outcomes": memory.outcomes[list(slots)],
        "uses": memory.uses[list(slots)],
        "times_kept": np.array([len(each) for each in times]),
        "times": np.concatenate(times),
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
    owners, times = np.repeat(state["options"], state["times_kept"]), state["times"]
    room = options + len(state["options"]) + len(times) // WIDTH
    memory = with_room(new_memory(settings, 0), room)
    copy_into(_streams(memory), state)
    memory.tally[CLOCK] = state["clock"]
    move_epoch(memory)
    for _ in range(options):
        add_option(memory)
    outcomes = np.repeat(state["outcomes"].astype(float), state["times_kept"])
    add_uses(memory, owners.astype(np.int64), outcomes, times.astype(np.int64))
    if not memory.keeps_all:
        slots = np.array([slot for option in range(options) for slot in slots_of(memory, option)])
        memory.uses[slots] = state["uses"]
        rows = memory.rows.reshape(-1, NEWEST + memory.kept, WIDTH)
        rows[slots // WIDTH, OLDER_USES, slots % WIDTH] = np.maximum(state["uses"] - memory.kept, 0)
    return memory
