"""An IBL agent to step from Python, for tasks that are not tabular."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from whodecides.compiled import hot_kernel
from whodecides.errors import InputError
from whodecides.learning.ibl.inspection import instance_table
from whodecides.learning.ibl.learner import agents_key
from whodecides.learning.ibl.memory import (
    CLOCK,
    Memory,
    add_option,
    add_use,
    follow_clock,
    new_memory,
    start_afresh,
    with_room,
)
from whodecides.learning.ibl.retrieval import Offer, decide, new_offer
from whodecides.settings.learning import LARGEST_OUTCOME, IBLSettings

if TYPE_CHECKING:
    import pandas as pd

Option = TypeVar("Option", bound=Hashable)
_SPARE_USES = 64


@hot_kernel
def _tick_and_decide(memory: Memory, offer: Offer) -> int:
    follow_clock(memory)
    memory.tally[CLOCK] += 1
    return decide(memory, offer)


@hot_kernel
def _store(memory: Memory, option: int, outcome: float, time: int) -> None:
    add_use(memory, option, outcome, time)


class Agent:
    """Call `choose`, then `respond`. Options and states are any hashable values.

    After several choices in a row, one `respond` credits them all: equally, or discounted by the
    choices that followed under `feedback="discounted"`.
    """

    def __init__(self, settings: IBLSettings | None = None, seed: int = 0, number: int = 0) -> None:
        self.settings, self.clock = settings or IBLSettings(), 0
        # `populate` can store many uses at one time, so the bound behind `safe_clock` is lost.
        self._memory = new_memory(self.settings, 0)._replace(safe_clock=-1)
        start_afresh(self._memory, 0, 0.0, agents_key(seed), number)
        self._lists: dict[tuple[Hashable, Hashable], int] = {}
        self._offers: dict[int, Offer] = {}
        self._waiting: list[int] = []
        self._room = 0

    def _make_room(self) -> None:
        if self._room == 0:
            self._memory, self._room = with_room(self._memory, _SPARE_USES), _SPARE_USES
        self._room -= 1

    def _remember(self, option_list: int, outcome: float, time: int) -> None:
        self._make_room()
        _store(self._memory, option_list, outcome, time)

    def _new_list(self, state: Hashable, option: Hashable, outcome: float, time: int) -> int:
        self._make_room()
        option_list = self._lists[state, option] = add_option(self._memory)
        self._remember(option_list, outcome, time)
        return option_list

    def choose(self, options: Iterable[Option], state: Hashable = None) -> Option:
        """Tick the clock and pick. An option without instances gets the default one, at time 0."""
        offered = list(options)
        if not offered or len(set(offered)) < len(offered):
            raise InputError("`choose` needs one or more options, all different.")
        if (offer := self._offers.get(len(offered))) is None:
            offer = self._offers[len(offered)] = new_offer(len(offered))
        for index, option in enumerate(offered):
            if (found := self._lists.get((state, option))) is None:
                found = self._new_list(state, option, float(self.settings.default_utility), 0)
            offer.options[index] = found
        best = _tick_and_decide(self._memory, offer)
        self.clock += 1
        self._waiting.append(self._lists[state, offered[best]])
        return offered[best]

    def respond(self, outcome: float) -> None:
        """Store every choice since the last response, each at its own time."""
        if not self._waiting:
            raise InputError("`respond` must follow a `choose`.")
        value, waiting = _checked(outcome), self._waiting
        discount = self.settings.discount if self.settings.feedback == "discounted" else 1.0
        for step, option_list in enumerate(waiting):
            left = len(waiting) - 1 - step
            self._remember(option_list, value * discount**left, self.clock - left)
        waiting.clear()

    def populate(
        self,
        options: Iterable[Hashable],
        outcome: float,
        when: int | None = None,
        state: Hashable = None,
    ) -> None:
        """Store an instance for each option, by default at the present time."""
        value, time = _checked(outcome), self.clock if when is None else when
        if not isinstance(time, int | np.integer) or not -(2**62) < time <= self.clock:
            raise InputError(
                f"`when` must be a whole number, no later than the clock ({self.clock})."
            )
        for option in options:
            if (state, option) in self._lists:
                self._remember(self._lists[state, option], value, int(time))
            else:
                self._new_list(state, option, value, int(time))

    def instances(self, *, noisy: bool = False) -> "pd.DataFrame":
        """As `IBLLearner.instances`. The `action` column holds the option."""
        options = [(state, option, found) for (state, option), found in self._lists.items()]
        return instance_table(self._memory, options, noisy=noisy)


def _checked(outcome: float) -> float:
    try:
        if abs(outcome) <= LARGEST_OUTCOME:
            return float(outcome)
    except TypeError:
        pass
    raise InputError(f"An outcome must be a number within ±{LARGEST_OUTCOME:g}, not {outcome!r}.")
