"""An IBL memory as plain lists of instances, independent of the engine's layout."""

import numpy as np

from whodecides.learning.ibl.inspection import remembered_times, slots_of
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
from whodecides.learning.protocol import State, copy_into
from whodecides.settings.learning import IBLSettings


def _streams(memory: Memory) -> State:
    return {"counter": memory.counter, "noise_state": memory.noise_state}


def memory_state(memory: Memory, options: int) -> State:
    owners, slots = zip(*((o, s) for o in range(options) for s in slots_of(memory, o)), strict=True)
    times = [remembered_times(memory, slot) for slot in slots]
    return _streams(memory) | {
        "clock": np.array(memory.tally[CLOCK]),
        "options": np.array(owners),
        "outcomes": memory.outcomes[list(slots)],
        "uses": memory.uses[list(slots)],
        "times_kept": np.array([len(each) for each in times]),
        "times": np.concatenate(times),
    }


def restored_memory(settings: IBLSettings, options: int, state: State) -> Memory:
    owners, times = np.repeat(state["options"], state["times_kept"]), state["times"]
    if not np.array_equal(np.unique(owners), np.arange(options)) or len(owners) != len(times):
        raise ValueError("the instances do not fit the task")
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
