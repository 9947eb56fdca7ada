"""The agent: choosing, and learning from outcomes."""

import math
import random
import sys
import warnings
from array import array
from collections.abc import Hashable, Iterable, Mapping, MutableSequence, Sequence
from itertools import count
from numbers import Real
from typing import TYPE_CHECKING, Any

from whodecides._support.checks import whole_number
from whodecides.pyibl import records
from whodecides.pyibl.blending import EVERY_USE, NOISE, PROBABILITY, ROW, TAU, compiled_blend
from whodecides.pyibl.memory import Family, Key
from whodecides.pyibl.parameters import WHOLE_OPTION, Parameters, attribute_name, attribute_names

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_numbers = count(1)
_EXACT = array("d")
_LATEST = 2**53  # times are exact in float64 up to here
_HEAVIEST = 1 + 1e-12  # weights such as 0.1, 0.2 and 0.7 may sum to a hair over 1


class _StandardOutput:
    """Stands for `sys.stdout` as it is at the time of a call."""

    def __repr__(self) -> str:
        return "sys.stdout"


_STANDARD_OUTPUT = _StandardOutput()


class Agent(Parameters):
    """An instance-based learner. Call `choose`, then `respond`, and repeat.

    It remembers each option with the outcomes that it brought. An option's blended value is the
    mean of those outcomes, weighted by how often and how lately they occurred, and by how alike
    their attributes are. All randomness comes from Python's `random`, so `random.seed` fixes it.

        agent = Agent(default_utility=5)
        for _ in range(100):
            safe = agent.choose(["safe", "risky"]) == "safe"
            agent.respond(3 if safe else 4 * (random.random() < 0.8))

    All but the first two arguments are properties too, which say more and can be changed later.

    Args:
        attributes: The names of what describes an option, as a list or in one string. Without
            any, an option is one hashable value.
        name: The agent's name. None makes one up.
        noise: σ, the scale of the logistic noise on each activation.
        decay: d, how fast a use fades.
        temperature: τ of blending. None means σ√2.
        mismatch_penalty: Turns on partial matching, for attributes that have a `similarity`.
        optimized_learning: Approximate the older uses of an instance.
        default_utility: The value of an option that matches no instance.
        default_utility_populates: Whether that value is then stored as an instance.
        fixed_noise: Whether an instance keeps one draw of noise for all options of a choice.
    """

    def __init__(
        self,
        attributes: str | Iterable[str] | None = (),
        name: str | None = None,
        noise: float | None = 0.25,
        decay: float | None = 0.5,
        temperature: float | None = None,
        mismatch_penalty: float | None = None,
        optimized_learning: bool | int | None = False,
        default_utility: Any = None,
        default_utility_populates: bool = True,
        fixed_noise: bool = False,
    ) -> None:
        super().__init__(attribute_names(attributes))
        if name is not None and not (isinstance(name, str) and name):
            raise TypeError(f"`name` must be text and not empty, unlike {name!r}.")
        self._name = name or f"agent-{next(_numbers)}"
        self.temperature = temperature
        self.noise, self.decay, self.optimized_learning = noise, decay, optimized_learning
        self.mismatch_penalty, self.default_utility = mismatch_penalty, default_utility
        self.default_utility_populates, self.fixed_noise = default_utility_populates, fixed_noise
        self._details: MutableSequence[Any] | None = None
        self._aggregate: records.Aggregate | None = None
        self._trace = self._watched = False
        self._start()

    def _start(self) -> None:
        self._time = self._last_learnt = 0
        self._offered: list[Any] = []
        self._pending: tuple[int, list[Key], list[Any]] | None = None

    def __repr__(self) -> str:
        return f"<Agent {self._name} {id(self)}>"

    def __str__(self) -> str:
        return self._name

    @property
    def name(self) -> str:
        """The agent's name."""
        return self._name

    @property
    def time(self) -> int:
        """The clock. `choose` moves it on by 1, unless it is already past all that was learnt."""
        return self._time

    @property
    def details(self) -> MutableSequence[Any] | None:
        """A list to which each `choose` adds every activation. Set it to True, a list, or None."""
        return self._details

    @details.setter
    def details(self, value: Any) -> None:
        if not isinstance(value, MutableSequence):
            if value not in (None, False, True):
                raise ValueError(f"`details` must be True, None or a list, not {value!r}.")
            value = [] if value else None
        self._details = value
        self._note_watchers()

    @property
    def trace(self) -> bool:
        """Whether each `choose` prints a table of its activations."""
        return self._trace

    @trace.setter
    def trace(self, value: Any) -> None:
        self._trace = bool(value)
        self._note_watchers()

    @property
    def aggregate_details(self) -> "pd.DataFrame | None":
        """A row for each instance retrieved in each `choose`, since this was last set to True.

        `iteration` counts the calls of `reset`, and so numbers simulated participants. `option` and
        `utility` are the instance's, and `choice` is what the agent chose.
        """
        return None if self._aggregate is None else self._aggregate.table()

    @aggregate_details.setter
    def aggregate_details(self, value: Any) -> None:
        self._aggregate = records.Aggregate(self._attributes) if value else None
        self._note_watchers()

    def _note_watchers(self) -> None:
        self._watched = self._trace or self._details is not None or self._aggregate is not None

    def _key(self, choice: Any) -> Key:
        names = self._attributes
        if not names:
            if choice is None or not isinstance(choice, Hashable):
                raise ValueError(f"An option must be hashable and not None, unlike {choice!r}.")
            return (choice,)
        if isinstance(choice, Mapping):
            key = tuple(map(choice.get, names))
        elif isinstance(choice, Sequence):
            key = tuple(choice[: len(names)])
        else:
            raise ValueError(f"An option must be a list or dict of {names}, unlike {choice!r}.")
        for name, value in zip(names, key, strict=False):
            if not isinstance(value, Hashable):
                raise ValueError(f"The attribute `{name}` must be hashable, unlike {value!r}.")
        return key

    def _keys(self, choices: list[Any]) -> list[Key]:
        """The usual forms take a short cut. Whatever fails there gets the full check."""
        names, width = self._attributes, len(self._attributes)
        keys: list[Key] = []
        if width:
            for choice in choices:
                kind = type(choice)
                if kind is dict:
                    keys.append(tuple(map(choice.get, names)))
                elif (kind is list or kind is tuple) and len(choice) == width:
                    keys.append(tuple(choice))
                else:
                    keys.append(self._key(choice))
        else:
            keys = [*zip(choices)]
        try:
            distinct = {*keys}
            if len(distinct) == len(keys) and (width or (None,) not in distinct):
                return keys
        except TypeError:
            pass
        keys = [*map(self._key, choices)]
        if len({*keys}) < len(keys):
            raise ValueError(f"An option is there twice in {choices}.")
        return keys

    def choose(self, choices: Iterable[Any] | None = None, details: bool = False) -> Any:
        """Pick the option with the highest blended value. Ties are broken at random.

        Args:
            choices: The options, all different. With attributes, each is a list of their values or
                a dict. What a dict leaves out is None, and what a short list leaves out matches any
                value. By default, the options of the last call.
            details: Also return what the choice rested on.

        Returns:
            The option as it was given. With `details`, also a list of the options from best to
            worst, each a dict of `choice`, `blended_value` and `retrieval_probabilities`.
        """
        if self._pending is not None:
            raise RuntimeError("The last choice still awaits its `respond`.")
        if self._total_weight > _HEAVIEST:
            raise RuntimeError(f"The weights sum to {self._total_weight:g}, and 1 is the most.")
        offered = (self._offered if choices is None else [*choices]) or self._offered
        if not offered:
            raise ValueError("Give `choose` some options. There are no earlier ones to use again.")
        keys, self._offered = self._keys(offered), offered
        if self._last_learnt >= self._time:
            self._time = self._last_learnt + 1
        memory, fixed = self._memory, self._fixed_noise
        values: list[Any] = []
        source = None
        seen: list[list[records.Recalled]] | None = [] if details or self._watched else None
        for key in keys:
            if len(key) < memory.width:
                family = memory.gathered(key)
            else:
                family = memory.families.get(memory.family_key(key) if memory.partial else key)
            if family is None:
                values.append(self._use_default(offered[len(values)], key))
            else:
                if source is None or not fixed:
                    source = self._new_noise()
                values.append(self._blend(family, key, source))
            if seen is not None:
                seen.append([] if family is None else records.recalled(family, key))
        top = max(values)
        best = values.index(top)
        if values.count(top) > 1:
            best = random.choice([n for n, value in enumerate(values) if value == top])
        self._pending = best, keys, values
        if seen is None:
            return offered[best]
        self._record(seen)
        return (offered[best], records.ranking(offered, values, seen)) if details else offered[best]

    def _new_noise(self) -> Any:
        """A key to our own noise, or room for each instance's draw from `noise_distribution`."""
        return random.getrandbits(60) if self._distribution is None else {}

    def _blend(self, family: Family, key: Key, source: Any) -> float:
        now = self._time
        if now >= self._horizon:
            self._table_more_ages(now)
        if self._distribution is not None:
            self._draw_noise(family, source)
            source = 0
        similar = family.similarities(key) if family.columns else _EXACT
        value = compiled_blend()(family.rows, family.uses, similar, self._numbers, now, source)
        if value != value:
            raise RuntimeError(
                f"{key} has no blended value at time {now}. Every use must lie in the past, so "
                "call `advance` first. Outcomes of both ∞ and −∞ have none either."
            )
        return value

    def _draw_noise(self, family: Family, drawn: dict[int, float]) -> None:
        draw: Any = self._distribution
        sigma = self.noise
        for place, instance in family.living():
            noise = sigma * float(draw()) if sigma else 0.0
            if not math.isfinite(noise):
                raise FloatingPointError(f"`noise_distribution` gave {noise}.")
            family.rows[place * ROW + NOISE] = drawn.setdefault(instance.serial, noise)

    def _use_default(self, choice: Any, key: Key) -> Any:
        if self._default is None:
            raise RuntimeError(
                f"Nothing in memory matches {choice!r}. `populate` it, or set `default_utility`."
            )
        value = self._default if isinstance(self._default, Real) else self._default(choice)
        if not isinstance(value, Real) or value != value:
            raise RuntimeError(f"The default utility of {choice!r} is {value!r}, not a number.")
        if self._populates:
            self._memory.learn(key, value, 0)
        return value

    def _record(self, seen: list[list[records.Recalled]]) -> None:
        best, keys, values = self._pending or (0, [], [])
        options = [*zip(keys, values, seen, strict=True)]
        if self._details is not None:
            noisy = bool(self.noise)
            self._details.append(records.details(self._attributes, options, self._time, noisy))
        if self._trace:
            partly = bool(self._memory.partial)
            print(records.trace(self._attributes, options, self._time, self._numbers[TAU], partly))
        if self._aggregate is not None:
            self._aggregate.add(options, self._time, keys[best])

    def respond(self, outcome: float | None = None, choice: Any = None) -> "DelayedResponse | None":
        """Store the outcome of the last choice, at the present time.

        Args:
            outcome: A number, the higher the better. None means that it is not known yet: the
                option's blended value is stored for now.
            choice: Another of the options offered, to store in place of the agent's own. Giving a
                person's choice here is model tracing.

        Returns:
            None, or without an outcome a `DelayedResponse`, through which to give it later.
        """
        if self._pending is None:
            raise RuntimeError("No choice awaits an outcome. Call `choose` first.")
        index, keys, values = self._pending
        if choice is not None:
            try:
                index = self._offered.index(choice)
            except ValueError:
                raise ValueError(f"{choice!r} was not among the options offered.") from None
        delayed = None
        if outcome is None:
            delayed = DelayedResponse(self, keys[index], values[index])
            outcome = values[index]
        elif type(outcome) is not int and (type(outcome) is not float or outcome != outcome):
            _require_outcome(outcome)
        self._memory.learn(keys[index], outcome, self._time)
        self._last_learnt, self._pending = self._time, None
        return delayed

    def populate(self, choices: Iterable[Any], outcome: float, when: int | None = None) -> None:
        """Store instances without choosing, usually to give an agent its start.

        Args:
            choices: Options, as for `choose`. Each gets an instance.
            outcome: Their outcome.
            when: Their time, no later than the clock. By default, the present.
        """
        _require_outcome(outcome)
        time = self._time if when is None else self._past(when)
        for key in self._keys([*choices]):
            self._memory.learn(key, outcome, time)
        self._last_learnt = max(self._last_learnt, time)

    def _past(self, when: Any) -> int:
        return whole_number("when", when, -_LATEST, self._time)

    def advance(self, increment: int | None = 1, target: int | None = None) -> int:
        """Move the clock on, so that memories fade.

        Args:
            increment: By how much.
            target: A time that is not in the past. The clock goes there, if that is further.

        Returns:
            The new time.
        """
        step = whole_number("increment", 0 if increment is None else increment, 0, _LATEST)
        end = self._time if target is None else whole_number("target", target, self._time, _LATEST)
        self._time = whole_number("time", max(self._time + step, end), 0, _LATEST)
        return self._time

    def reset(self, preserve_prepopulated: bool = False) -> None:
        """Empty the memory and set the clock to 0, as for a new participant. Parameters stay.

        Args:
            preserve_prepopulated: Keep the instances made by time 0, with their uses up to then.
                Under `optimized_learning` it is ignored, with a warning.
        """
        exact = self._memory.kept == EVERY_USE
        if preserve_prepopulated and not exact:
            message = "Under `optimized_learning`, `reset` cannot keep prepopulated instances."
            warnings.warn(message, stacklevel=2)
        self._memory.clear(keep_start=bool(preserve_prepopulated) and exact)
        self._start()
        if self._aggregate is not None:
            self._aggregate.iteration += 1

    def discrete_blend(
        self, outcome_attribute: str, conditions: Any
    ) -> tuple[Any, dict[Any, float] | None]:
        """Recall the likeliest value of one attribute, given the others. The clock stays.

        Args:
            outcome_attribute: The attribute to recall.
            conditions: The other attributes, given like an option of `choose`.

        Returns:
            That value, and a dict of each value's retrieval probability, from the highest down.
            Both are None if nothing matches.
        """
        name, key = attribute_name(outcome_attribute), self._key(conditions)
        names = self._attributes or (WHOLE_OPTION,)
        position = names.index(name) if name in names else None
        family = self._memory.gathered(key, position)
        if family is None or (position is None and name != records.OUTCOME_NAME):
            return None, None
        self._blend(family, key, self._new_noise())
        chances: dict[Any, float] = {}
        for place, instance in family.living():
            value = instance.outcome if position is None else instance.key[position]
            chances[value] = chances.get(value, 0) + family.rows[place * ROW + PROBABILITY]
        top = max(chances.values())
        likeliest = random.choice([value for value, chance in chances.items() if chance == top])
        return likeliest, dict(sorted(chances.items(), key=lambda item: -item[1]))

    def instances(
        self, file: Any = _STANDARD_OUTPUT, pretty: bool = True
    ) -> list[dict[str, Any]] | None:
        """Print or return all that is in memory.

        Args:
            file: An open file or a path to print to. None returns the instances instead.
            pretty: Print a table to read. False prints CSV.

        Returns:
            If `file` is None, a dict for each instance: its attributes (or `decision`), `outcome`,
            `created` and `occurrences`.
        """
        listed = records.listing(self._attributes, self._memory.instances.values())
        if file is None:
            return listed
        records.write_listing(listed, sys.stdout if file is _STANDARD_OUTPUT else file, pretty)
        return None

    def plot(
        self,
        kind: str,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        include: Iterable[Any] | None = None,
        exclude: Iterable[Any] | None = None,
        min: float | None = None,
        max: float | None = None,
        earliest: float | None = None,
        latest: float | None = None,
        legend: Any = None,
        limits: Any = None,
        filename: Any = None,
        show: bool | None = None,
        details: Any = None,
    ) -> "Figure":
        """Plot `aggregate_details` over time, as means over the simulated participants.

        Args:
            kind: `choice` or `bv` (blended value) for a line by option. For a line by instance:
                `probability`, `activation`, `baselevel`, `noise`, `mismatch` or `NAME.similarity`.
            title: Replaces the title.
            xlabel: Replaces the label of the x axis.
            ylabel: Replaces the label of the y axis.
            include: Only these options. With attributes, each is a tuple of their values.
            exclude: Not these options.
            min: Only instances with at least this outcome.
            max: Only instances with at most this outcome.
            earliest: The first time to show.
            latest: The last time to show.
            legend: True, False, or labels for the lines. By default there is one if it fits.
            limits: The lowest and highest value of the y axis.
            filename: Where to save the plot.
            show: Whether to display it. By default it is, unless it is saved.
            details: Has no effect, as in PyIBL.

        Returns:
            The matplotlib figure.
        """
        from whodecides.pyibl import plots

        if self._aggregate is None:
            raise RuntimeError("Set `aggregate_details = True` before the run that you plot.")
        rows = plots.rows_of_run(self._aggregate, kind)
        lines = plots.lines(rows, kind, include, exclude, (min, max), (earliest, latest))
        return plots.draw(lines, kind, (title, xlabel, ylabel), legend, limits, filename, show)


class DelayedResponse:
    """A choice whose outcome is not known yet. `respond()` without an outcome returns one.

    Args:
        agent: The agent that chose.
        attributes: The attribute values of its choice.
        expectation: The blended value, which stands in for the outcome.
    """

    def __init__(self, agent: Agent, attributes: Key, expectation: float) -> None:
        self._agent, self._key, self._time = agent, attributes, agent.time
        self._expectation = self._outcome = expectation
        self._resolved = False

    @property
    def expectation(self) -> float:
        """The blended value that the option had when it was chosen."""
        return self._expectation

    @property
    def is_resolved(self) -> bool:
        """Whether `update` has been called."""
        return self._resolved

    @property
    def outcome(self) -> float:
        """What is stored for the choice: the expectation, or the last `update`."""
        return self._outcome

    def update(self, outcome: float) -> float:
        """Replace what is stored for the choice. It keeps the time of the choice.

        Args:
            outcome: The outcome that came.

        Returns:
            The value that it replaces.
        """
        _require_outcome(outcome)
        agent, before = self._agent, self._outcome
        if agent.optimized_learning:
            raise RuntimeError("Under `optimized_learning`, a stored outcome cannot be replaced.")
        time = agent._past(self._time)
        agent._memory.forget(self._key, before, time)
        agent._memory.learn(self._key, outcome, time)
        agent._last_learnt = max(agent._last_learnt, time)
        self._outcome, self._resolved = outcome, True
        return before


def _require_outcome(outcome: Any) -> None:
    if not isinstance(outcome, float | int | Real) or outcome != outcome:
        raise ValueError(f"An outcome must be a real number, not {outcome!r}.")
