"""An IBL agent to step from Python, for tasks that are not tabular."""

import random
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from whodecides._support.checks import LARGEST_WHOLE, checked_settings, require, shown, whole_number
from whodecides._support.compiled import hot_kernel
from whodecides._support.errors import InputError
from whodecides.learning.ibl.adjustable import Adjustable
from whodecides.learning.ibl.learner import agents_key
from whodecides.learning.ibl.matching import (
    PARTS,
    Similarity,
    losses_in_base_two,
    measures_by_part,
    similarities,
)
from whodecides.learning.ibl.memory import (
    CLOCK,
    Memory,
    Offer,
    add_option,
    add_use,
    follow_clock,
    new_memory,
    new_offer,
    start_afresh,
    with_room,
)
from whodecides.learning.ibl.retrieval import decide, next_partial_value
from whodecides.learning.ibl.snapshot import Matches, instance_table, under_settings
from whodecides.learning.randomness import Counter, pick_best
from whodecides.learning.settings import LARGEST_OUTCOME, IBLSettings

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


@hot_kernel
def _best(values: Any, counter: Counter) -> int:
    return pick_best(values, len(values), counter)


class Agent(Adjustable):
    """An instance-based learner for any task: call `choose`, then `respond`.

    Options and states are any hashable values. Each setting is also an attribute that can be
    changed between calls, as in `agent.decay = 0.8`.

    Args:
        settings: Decay, noise and the rest. With `default_utility=None`, an option that was never
            populated is refused.
        seed: With `number`, it fixes all randomness. Without either, each agent has noise of its
            own, seeded from Python's `random`.
        number: Agents with one `seed` and different numbers are independent. By default 0.
        similarity: For partial matching, a function of two states that gives 0 to 1. Or a dict of
            such functions under `"state"` and `"action"`, which compares options.
        mismatch_penalty: What a similarity of 0 takes off an instance's activation.
    """

    def __init__(
        self,
        settings: IBLSettings | None = None,
        seed: int | None = None,
        number: int | None = None,
        *,
        similarity: Similarity | None = None,
        mismatch_penalty: float | None = None,
    ) -> None:
        self._settings, self._clock = checked_settings(IBLSettings, settings), 0
        self._similarity = similarity
        self.mismatch_penalty = mismatch_penalty
        if seed is None:
            seed = random.getrandbits(63) if number is None else 0
        number = 0 if number is None else whole_number("number", number)
        # `populate` can store many uses at one time, so the bound behind `safe_clock` is lost.
        self._memory = new_memory(self._settings, 0)._replace(safe_clock=-1)
        start_afresh(self._memory, 0, 0.0, agents_key(seed), number)
        self._lists: dict[tuple[Hashable, Hashable], int] = {}
        self._offers: dict[int, Offer] = {}
        self._waiting: list[tuple[tuple[Hashable, Hashable], int]] = []
        self._room = 0

    @property
    def clock(self) -> int:
        """The time of the last decision. Set it further on to let time pass."""
        return self._clock

    @clock.setter
    def clock(self, time: int) -> None:
        self._memory.tally[CLOCK] = self._clock = whole_number("clock", time, self._clock)

    @property
    def similarity(self) -> Similarity | None:
        """As it was given."""
        return self._similarity

    @property
    def mismatch_penalty(self) -> float | None:
        """It can be changed on an agent that has a `similarity`."""
        return self._penalty

    @mismatch_penalty.setter
    def mismatch_penalty(self, penalty: float | None) -> None:
        self._measures, self._penalty = measures_by_part(self._similarity, penalty), penalty

    def _adopt(self, settings: IBLSettings) -> None:
        memory, lists = under_settings(self._memory, list(self._lists.values()), settings)
        self._lists = dict(zip(self._lists, lists, strict=True))
        self._memory, self._room = memory._replace(safe_clock=-1), 0

    def _remember(self, key: tuple[Hashable, Hashable], outcome: float, time: int) -> None:
        if self._room < 2:
            self._memory, self._room = with_room(self._memory, _SPARE_USES), _SPARE_USES
        if (option_list := self._lists.get(key)) is None:
            option_list = self._lists[key] = add_option(self._memory)
            self._room -= 1
        _store(self._memory, option_list, outcome, time)
        self._room -= 1

    def _start_list(self, key: tuple[Hashable, Hashable]) -> None:
        if self._settings.default_utility is None:
            where = "" if key[0] is None else f" in the state {shown(key[0])}"
            raise InputError(
                f"The agent knows nothing of {shown(key[1])}{where}. Check its spelling, "
                "`populate` it, or set `default_utility`."
            )
        self._remember(key, float(self._settings.default_utility), 0)

    def _matches(self, key: tuple[Hashable, Hashable]) -> Matches:
        """The option's own list comes first, if it has one."""
        keys = [key] * (key in self._lists) + [other for other in self._lists if other != key]
        for index, part in enumerate(PARTS):
            if part not in self._measures:
                keys = [other for other in keys if other[index] == key[index]]
        losses = np.zeros(len(keys))
        for part, measure in self._measures.items():
            index = PARTS.index(part)
            alike = similarities(part, measure, [key[index]], [other[index] for other in keys])
            losses += losses_in_base_two(self._penalty or 0, alike[0])
        return np.array([self._lists[other] for other in keys], np.int64), losses

    def _choose_partly(self, keys: list[tuple[Hashable, Hashable]]) -> int:
        values = np.zeros(len(keys))
        for index, key in enumerate(keys):
            lists, losses = self._matches(key)
            if not len(lists):
                self._start_list(key)
                lists, losses = self._matches(key)
            values[index] = next_partial_value(self._memory, lists, np.zeros_like(lists), losses)
        self._memory.tally[CLOCK] += 1
        return _best(values, self._memory.counter)

    def choose(self, options: Iterable[Option], *given: Hashable, state: Hashable = None) -> Option:
        """Tick the clock, and pick the option with the highest blended value.

        An option that matches no instance first gets one of `default_utility`, at time 0.

        Args:
            options: One or more, all different.
            *given: The state may also come second, without its name. True and False may not, since
                PyIBL asks for details that way.
            state: The situation in which they are offered.

        Returns:
            The option chosen.
        """
        if given:
            require(
                len(given) == 1 and state is None and not isinstance(given[0], bool | np.bool_),
                "`choose` takes the options and one state. Write `state=True` if that is the "
                "state. For the details of a choice, call `instances()`.",
            )
            state = given[0]
        offered, keys = _keyed(options, state)
        if not keys:
            raise InputError("`choose` needs one or more options, all different.")
        if self._measures:
            best = self._choose_partly(keys)
        else:
            if (offer := self._offers.get(len(keys))) is None:
                offer = self._offers[len(keys)] = new_offer(len(keys))
            for index, key in enumerate(keys):
                if key not in self._lists:
                    self._start_list(key)
                offer.options[index] = self._lists[key]
            best = _tick_and_decide(self._memory, offer)
        self._clock += 1
        self._waiting.append((keys[best], self._clock))
        return offered[best]

    def respond(self, outcome: float) -> None:
        """Store the choices since the last response, each at its own time.

        Under `feedback="equal"` each gets the outcome, and under `"discounted"` less of it for each
        choice that followed. Under `"immediate"` it is the last choice's alone, and any before
        that had no feedback and are not stored.

        Args:
            outcome: The reward.
        """
        if not self._waiting:
            raise InputError("`respond` must follow a `choose`.")
        value, feedback = _checked(outcome), self._settings.feedback
        waiting = self._waiting[-1:] if feedback == "immediate" else self._waiting
        discount = self._settings.discount if feedback == "discounted" else 1.0
        for step, (key, time) in enumerate(waiting):
            self._remember(key, value * discount ** (len(waiting) - 1 - step), time)
        self._waiting = []

    def populate(
        self,
        options: Iterable[Hashable],
        outcome: float,
        when: int | None = None,
        state: Hashable = None,
    ) -> None:
        """Store instances without choosing.

        Args:
            options: Each gets one use of an instance.
            outcome: Their outcome.
            when: Their time, no later than the clock. By default, the present.
            state: Their state.
        """
        value, now = _checked(outcome), self._clock
        time = now if when is None else whole_number("when", when, 1 - LARGEST_WHOLE, now)
        for key in _keyed(options, state, repeats=True)[1]:
            self._remember(key, value, time)

    def instances(self, *, noisy: bool = False) -> "pd.DataFrame":
        """Every instance with its activation, and its option's blended value, at the next decision.

        Args:
            noisy: Add one draw of the activation noise, which is otherwise left out.

        Returns:
            The table of `IBLLearner.instances`. Its column `action` holds the option.
        """
        options = [(state, option, found) for (state, option), found in self._lists.items()]
        matches = (lambda *key: self._matches(key)) if self._measures else None
        return instance_table(self._memory, options, matches, noisy=noisy)


def _keyed(options: Any, state: Hashable, *, repeats: bool = False) -> tuple[list[Any], list[Any]]:
    """The options as a list, and each with its state."""
    try:
        offered = list(options)
        keys = [(state, option) for option in offered]
        distinct = len(set(keys)) == len(keys)
    except TypeError:
        raise InputError(
            "`options` must be a list. Each option, and the state, must be hashable: "
            "use a tuple in place of a list or an array."
        ) from None
    if not (distinct or repeats):
        raise InputError("`choose` needs one or more options, all different.")
    return offered, keys


def _checked(outcome: Any) -> float:
    try:
        if abs(outcome) <= LARGEST_OUTCOME:
            return float(outcome)
    except (TypeError, ValueError):
        pass
    raise InputError(f"An outcome must be a number within ±{LARGEST_OUTCOME:g}, not {outcome!r}.")
