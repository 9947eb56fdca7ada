"""An agent's instances, grouped so that all which one option matches lie together."""

from array import array
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from itertools import filterfalse, repeat
from typing import Any

from whodecides.pyibl.blending import EVERY_USE, FIRST, KTH_NEWEST, ROW, USES

Key = tuple[Hashable, ...]
"""An option's attribute values, in the agent's order. Without attributes, the option alone.

One that is sought may be short, and then matches any value of the remaining attributes.
"""

_MOST_REMEMBERED = 500_000  # similarities, of which each takes about 100 bytes
_ASKED_BEFORE_REMEMBERING = 4  # each option of a choice may ask once


class _Value(Enum):
    LEFT_OUT = "left out"
    """Stored where a short option lacked an attribute with a similarity. Nothing matches it."""


class Instance:
    """An option and an outcome, as first given, with the times at which they were met."""

    __slots__ = (
        "created",
        "family",
        "key",
        "oldest",
        "outcome",
        "places",
        "row",
        "serial",
        "times",
        "uses",
    )
    family: "Family"
    row: int
    places: Sequence[int]

    def __init__(self, key: Key, outcome: Any, created: int, serial: int) -> None:
        self.key, self.outcome, self.created, self.serial = key, outcome, created, serial
        self.times: list[int] = []
        self.uses, self.oldest = 0, created

    @property
    def values(self) -> Key:
        """Its key as users see it."""
        return tuple(None if value is _Value.LEFT_OUT else value for value in self.key)


class Measure:
    """One attribute's similarity function and weight, and what the function has answered."""

    def __init__(self, name: str, function: Callable[[Any, Any], Any] | None, weight: Any) -> None:
        self.name, self.function, self.weight = name, function, weight
        self._answers: dict[Hashable, dict[Hashable, float]] = {}
        self._asked: dict[float, int] = {}
        self._size = 0

    def of(self, values: list[Hashable], sought: Hashable) -> list[float]:
        """Equal values are fully similar, without asking. With no function, others are not."""
        if self.function is None:
            return [value is sought or value == sought for value in values]
        known = self._answers.get(sought)
        if known is None:
            if self._size > _MOST_REMEMBERED:
                self._answers, self._asked, self._size = {}, {}, 0
            self._size += 3
            if isinstance(sought, float) and not sought.is_integer() and sought not in values:
                # A measurement seldom recurs, and remembering answers costs more than asking.
                asked = self._asked[sought] = self._asked.get(sought, 0) + 1
                if asked <= _ASKED_BEFORE_REMEMBERING:
                    return self._ask(values, sought)
            known = self._answers[sought] = {sought: 1.0}
        try:
            return [*map(known.__getitem__, values)]
        except KeyError:
            new = dict.fromkeys(filterfalse(known.__contains__, values))
        known.update(zip(new, self._ask(new, sought), strict=True))
        self._size += len(new)
        return [*map(known.__getitem__, values)]

    def _ask(self, values: Iterable[Hashable], sought: Hashable) -> list[float]:
        function: Any = self.function
        answers = [*map(function, values, repeat(sought))]
        total = sum(answers)  # NaN slips through min and max
        if not (min(answers) >= 0 and max(answers) <= 1 and total == total):
            value, answer = next(p for p in zip(values, answers, strict=True) if not 0 <= p[1] <= 1)
            raise ValueError(
                f"The similarity of {value!r} and {sought!r} is {answer}. It must be 0 to 1."
            )
        return answers


class Family:
    """Instances that agree in each attribute that must match exactly, as `blend` takes them."""

    __slots__ = ("columns", "forgotten", "instances", "rows", "size", "uses")

    def __init__(self, partial: Iterable[tuple[int, Measure]]) -> None:
        self.instances: list[Instance] = []
        self.rows, self.uses = array("d"), array("q")
        self.forgotten = self.size = 0
        self.columns: list[tuple[int, Measure, list[Hashable], dict[Hashable, Any]]] = [
            (position, measure, [], {}) for position, measure in partial
        ]

    def add(self, instance: Instance) -> int:
        """Returns where its row starts."""
        row = len(self.rows)
        self.instances.append(instance)
        self.rows.fromlist([instance.outcome, instance.serial, 0, instance.oldest, 0, 0, 0, 0, 0])
        for position, _, values, _ in self.columns:
            values.append(instance.key[position])
        return row

    def similarities(self, key: Key) -> "array[float]":
        """For each partly matched attribute, its weight and each instance's similarity to `key`."""
        joined = None
        for position, measure, values, by_sought in self.columns:
            sought = key[position]
            found = by_sought.get(sought)
            if found is None:
                if self.size > _MOST_REMEMBERED:
                    self.size = 0
                    for column in self.columns:
                        column[3].clear()
                found = by_sought[sought] = array("d", (measure.weight or 1,))
            if (done := len(found) - 1) < len(values):
                found.fromlist(measure.of(values[done:], sought))
                self.size += len(values) - done
            joined = found if joined is None else joined + found
        return joined or array("d")

    def living(self) -> list[tuple[int, Instance]]:
        """Each instance that has not been forgotten, after its place in the family."""
        return [(place, each) for place, each in enumerate(self.instances) if each.uses]


class Memory:
    """`kept` is how many newest times an instance keeps: EVERY_USE, 0, or a number."""

    def __init__(self, width: int) -> None:
        self.width, self.kept = width, EVERY_USE
        self.instances: dict[tuple[Key, Any], Instance] = {}
        self.families: dict[Key, Family] = {}
        self.partial: list[tuple[int, Measure]] = []
        self.exact = list(range(width))
        self.measured: set[int] = set()  # positions with a similarity, even if no penalty uses it
        self._made = 0

    def match_partly(self, partial: list[tuple[int, Measure]]) -> None:
        """Regroup for these positions of a key and their measures."""
        self.partial, self.families = partial, {}
        self.exact = sorted(set(range(self.width)) - {position for position, _ in partial})
        for instance in self.instances.values():
            self._house(instance)

    def family_key(self, key: Key) -> Key:
        return tuple(map(key.__getitem__, self.exact)) if self.partial else key

    def _stored(self, short: Key) -> Key:
        lacking = range(len(short), self.width)
        return (*short, *(_Value.LEFT_OUT if n in self.measured else None for n in lacking))

    def _home(self, key: Key) -> Key:
        """An instance that cannot be compared lies apart, where only `gathered` finds it."""
        if self.partial and any(value is _Value.LEFT_OUT for value in key):
            return (_Value.LEFT_OUT, *key)
        return self.family_key(key)

    def _house(self, instance: Instance) -> None:
        name = self._home(instance.key)
        family = self.families.get(name)
        if family is None:
            family = self.families[name] = Family(self.partial)
        instance.family = family
        if instance.uses:
            instance.row, instance.places = self._enter(family, instance)
        else:
            instance.row, instance.places = family.add(instance), ()

    def _enter(self, family: Family, instance: Instance) -> tuple[int, Sequence[int]]:
        """Add an instance with the uses that it has. Returns its row, and where its times lie."""
        row, start = family.add(instance), len(family.uses)
        for time in instance.times:
            family.uses.fromlist([row, time])
        family.rows[row + USES] = instance.uses
        family.rows[row + KTH_NEWEST] = min(instance.times, default=0)
        return row, range(start + 1, len(family.uses), 2)

    def gathered(self, key: Key, ignored: int | None = None) -> Family | None:
        """A family apart, of all that match `key` in each position that it has but `ignored`."""
        sought = [position for position in range(len(key)) if position != ignored]
        family = Family(pair for pair in self.partial if pair[0] in sought)
        exact = [position for position in self.exact if position in sought]
        needed = sought if ignored is None else [*sought, ignored]
        for instance in self.instances.values():
            held = instance.key
            if all(held[position] == key[position] for position in exact) and not any(
                held[position] is _Value.LEFT_OUT for position in needed
            ):
                self._enter(family, instance)
        return family if family.instances else None

    def learn(self, key: Key, outcome: Any, time: int) -> None:
        if len(key) < self.width:
            key = self._stored(key)
        instance = self.instances.get((key, outcome))
        if instance is None:
            instance = Instance(key, outcome, time, self._made)
            self._made += 1
            self._house(instance)
            self.instances[key, outcome] = instance
        family, row = instance.family, instance.row
        family.rows[row + USES] = instance.uses = instance.uses + 1
        if self.kept == EVERY_USE:
            instance.times.append(time)
            family.uses.fromlist([row, time])
        elif self.kept:
            self._keep_if_new(instance, time)

    def _keep_if_new(self, instance: Instance, time: int) -> None:
        family, row, times = instance.family, instance.row, instance.times
        if len(times) < self.kept:
            family.uses.fromlist([row, time])
            instance.places = [*instance.places, len(family.uses) - 1]
        times.append(time)
        if len(times) > self.kept:
            times.remove(min(times))
            for place, kept in zip(instance.places, times, strict=True):
                family.uses[place] = kept
        family.rows[row + FIRST] = instance.oldest = min(instance.oldest, time)
        family.rows[row + KTH_NEWEST] = min(times)

    def forget(self, key: Key, outcome: Any, time: int) -> None:
        """Take back one use, if it is there. Every use must have been kept."""
        key = self._stored(key)
        instance = self.instances.get((key, outcome))
        if instance is None or time not in instance.times:
            return
        family, row = instance.family, instance.row
        instance.times.remove(time)
        family.rows[row + USES] = instance.uses = instance.uses - 1
        use = len(family.uses) - 2
        while family.uses[use + 1] != time or family.uses[use] != row:
            use -= 2
        del family.uses[use : use + 2]
        if not instance.uses:
            del self.instances[key, outcome]
            family.forgotten += 1
            if 2 * family.forgotten * ROW >= len(family.rows):
                del self.families[self._home(key)]
                for _, other in family.living():
                    self._house(other)

    def clear(self, *, keep_start: bool) -> None:
        """`keep_start` spares the instances made by time 0, with their uses up to then."""
        start: dict[tuple[Key, Any], Instance] = {}
        for name, instance in self.instances.items() if keep_start else ():
            times = [time for time in instance.times if time <= 0]
            if instance.created <= 0 and times:
                instance.times, instance.uses, instance.serial = times, len(times), len(start)
                start[name] = instance
        self.instances, self._made = start, len(start)
        self.match_partly(self.partial)
