"""An agent's parameters, which may be changed at any time, and the checks of each."""

import math
import re
import warnings
from array import array
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

from whodecides._support.checks import is_number, number_within
from whodecides.pyibl.blending import (
    DECAY,
    EVERY_USE,
    KEPT,
    NOISE_GIVEN,
    PENALTY,
    POWERS,
    SIGMA,
    TAU,
)
from whodecides.pyibl.memory import Measure, Memory

LOWEST_TEMPERATURE = 0.01
WHOLE_OPTION = "_decision"
"""The one attribute of an agent that has none."""
_TABLED_AGES = 256, 2**20


def attribute_name(name: Any) -> str:
    if not (isinstance(name, str) and name):
        raise ValueError(f"An attribute's name must be text and not empty, unlike {name!r}.")
    return name


def attribute_names(names: str | Iterable[str] | None) -> tuple[str, ...]:
    if isinstance(names, str):
        names = re.split(r"\s*[,\s]\s*", names.strip())
    found = tuple(map(attribute_name, () if names is None else names))
    if len(set(found)) < len(found):
        raise ValueError(f"An attribute is named twice in {found}.")
    return found


def _off(value: Any) -> bool:
    return value is None or value is False


class Parameters:
    """The part of `Agent` that holds its settings."""

    def __init__(self, attributes: tuple[str, ...]) -> None:
        self._attributes, self._memory = attributes, Memory(len(attributes) or 1)
        self._numbers = array("d", bytes(8 * (POWERS + _TABLED_AGES[0])))
        self._numbers[KEPT], self._horizon = EVERY_USE, float(_TABLED_AGES[0])
        self._numbers[SIGMA] = 1
        self._temperature: float | None = None
        self._penalty: float | None = None
        self._default: Any = None
        self._distribution: Callable[[], float] | None = None
        self._measures: dict[str, Measure] = {}
        self._total_weight = 0.0
        self._populates, self._fixed_noise = True, False

    def _table_more_ages(self, now: int) -> None:
        size = min(4 * now, _TABLED_AGES[1])
        self._numbers.frombytes(bytes(8 * (POWERS + size - len(self._numbers))))
        self._horizon = size if size < _TABLED_AGES[1] else math.inf

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names of the attributes that describe an option."""
        return self._attributes

    @property
    def noise(self) -> float:
        """σ, the scale of the noise on each activation. None and False mean 0.

        If `temperature` is None and σ√2 would be under 0.01, it becomes 1, with a warning.
        """
        return self._numbers[SIGMA]

    @noise.setter
    def noise(self, value: Any) -> None:
        sigma = self._numbers[SIGMA] = (
            0.0 if value is None else number_within("noise", float(value), 0)
        )
        too_low = self._temperature is None and sigma * math.sqrt(2) < LOWEST_TEMPERATURE
        self.temperature = 1 if too_low else self._temperature
        if too_low:
            message = f"A noise of {sigma} gives no usable temperature, so that is now 1."
            warnings.warn(message, stacklevel=2)

    @property
    def temperature(self) -> float | None:
        """τ of blending, 0.01 or more. None means σ√2."""
        return self._temperature

    @temperature.setter
    def temperature(self, value: Any) -> None:
        if _off(value):
            tau = self.noise * math.sqrt(2)
            if tau < LOWEST_TEMPERATURE:
                raise ValueError(f"With a noise of {self.noise}, `temperature` must be a number.")
        elif value is True or not LOWEST_TEMPERATURE <= value < math.inf:
            raise ValueError(f"`temperature` must be None, or 0.01 or more, not {value!r}.")
        else:
            tau = float(value)
        self._numbers[TAU], self._temperature = tau, None if _off(value) else tau

    @property
    def decay(self) -> float:
        """d: a use of age t adds t^-d to its instance's strength. None and False mean 0."""
        return self._numbers[DECAY]

    @decay.setter
    def decay(self, value: Any) -> None:
        decay = 0.0 if value is None else number_within("decay", float(value), 0)
        _require_mild_decay(decay, self._memory.kept)
        self._numbers[DECAY] = decay
        self._numbers[POWERS:] = array("d", bytes(8 * (len(self._numbers) - POWERS)))

    @property
    def optimized_learning(self) -> bool | int:
        """False keeps the time of every use. True keeps none, and a number k the newest k.

        The other uses count as if spread evenly (Petrov 2006). It needs a decay under 1, and can be
        changed only while memory is empty.
        """
        return {EVERY_USE: False, 0: True}.get(self._memory.kept, self._memory.kept)

    @optimized_learning.setter
    def optimized_learning(self, value: Any) -> None:
        if _off(value) or value is True:
            kept = 0 if value else EVERY_USE
        elif is_number(value) and (value == 0 or value >= 1):
            kept = int(value)
        else:
            raise ValueError(f"`optimized_learning` must be True, False or a count, not {value!r}.")
        _require_mild_decay(self.decay, kept)
        if kept != self._memory.kept and self._memory.instances:
            raise RuntimeError("Call `reset` before you change `optimized_learning`.")
        self._numbers[KEPT] = self._memory.kept = kept

    @property
    def mismatch_penalty(self) -> float | None:
        """What a wholly dissimilar attribute takes off an activation. None matches exactly."""
        return self._penalty

    @mismatch_penalty.setter
    def mismatch_penalty(self, value: Any) -> None:
        if not _off(value) and (value is True or not isinstance(value, Real)):
            raise ValueError(f"`mismatch_penalty` must be None or a number, not {value!r}.")
        before = self._penalty
        self._penalty = None if _off(value) else number_within("mismatch_penalty", float(value), 0)
        self._numbers[PENALTY] = self._penalty or 0
        if (before is None) != (self._penalty is None):
            self._regroup()
        self._warn_of_default()

    @property
    def default_utility(self) -> Any:
        """The value of an option that matches no instance: a number, or a function of the option.

        With None or False, such an option raises a RuntimeError.
        """
        return self._default

    @default_utility.setter
    def default_utility(self, value: Any) -> None:
        self._default = None if _off(value) else value
        self._warn_of_default()

    def _warn_of_default(self) -> None:
        if self._default is not None and self._penalty is not None:
            warnings.warn(
                "Under partial matching, `default_utility` serves only until some instance matches "
                "in part. Give each option its start with `populate` instead.",
                stacklevel=3,
            )

    @property
    def default_utility_populates(self) -> bool:
        """Whether a default utility, once used, is stored as an instance at time 0."""
        return self._populates

    @default_utility_populates.setter
    def default_utility_populates(self, value: Any) -> None:
        self._populates = bool(value)

    @property
    def fixed_noise(self) -> bool:
        """Whether an instance keeps one draw of noise for all the options of one `choose`."""
        return self._fixed_noise

    @fixed_noise.setter
    def fixed_noise(self, value: Any) -> None:
        self._fixed_noise = bool(value)

    @property
    def noise_distribution(self) -> Callable[[], float] | None:
        """A function of no arguments whose draws, times `noise`, replace the logistic ones."""
        return self._distribution

    @noise_distribution.setter
    def noise_distribution(self, value: Any) -> None:
        if value is not None and not callable(value):
            raise ValueError(f"`noise_distribution` must be None or a function, not {value!r}.")
        self._distribution, self._numbers[NOISE_GIVEN] = value, value is not None

    def similarity(
        self,
        attributes: str | Iterable[str] | None = None,
        function: Callable[[Any, Any], float] | bool | None = None,
        weight: float | None = None,
    ) -> None:
        """Let attributes match in part, once there is a `mismatch_penalty`.

        Given only one of `function` and `weight`, the other stays. Given neither, the attributes
        match exactly again.

        Args:
            attributes: Their names, as a list or in one string. None for an agent that has none.
            function: Takes two values and gives their similarity from 0 to 1, the same in either
                order and at every call. True gives 1 for equal values and 0 for others.
            weight: Above 0 and at most 1. It scales the penalty, and counts as 1 if never given.
                The weights that are given may sum to 1 at most.
        """
        names = attribute_names(attributes) or (WHOLE_OPTION,)
        if not (function is None or function is True or callable(function)):
            raise ValueError(f"`function` must be a function, True or None, not {function!r}.")
        if weight is not None and not (isinstance(weight, Real) and 0 < float(weight) <= 1):
            raise ValueError(f"`weight` must be above 0 and at most 1, not {weight!r}.")
        for name in names:
            before = self._measures.get(name) or Measure(name, None, None)
            if function is None and weight is None:
                self._measures.pop(name, None)
            else:
                kept = before.function if function is None else None
                compare = function if callable(function) else kept
                self._measures[name] = Measure(name, compare, weight or before.weight)
        self._total_weight = math.fsum(each.weight or 0 for each in self._measures.values())
        self._regroup()

    def _regroup(self) -> None:
        names, measures = self._attributes or (WHOLE_OPTION,), self._measures
        measured = {n: measures[name] for n, name in enumerate(names) if name in measures}
        self._memory.measured = set(measured)
        self._memory.match_partly([] if self._penalty is None else [*measured.items()])


def _require_mild_decay(decay: float, kept: int) -> None:
    if decay >= 1 and kept != EVERY_USE:
        raise ValueError(f"`optimized_learning` needs a decay under 1, and it would be {decay}.")
