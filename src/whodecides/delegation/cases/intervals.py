"""Estimates that carry their own uncertainty, so that the difference of two has an interval too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from whodecides._support.arrays import Floats

TAIL = 0.025
MOST_UNMET = 0.05
"""The share of its steps that an agent may take on cases it was never sent, and have a value."""


class Bounded(NamedTuple):
    """An estimate and the ends of its 95 % interval."""

    value: float
    low: float
    high: float


def effective(total: Any, squares: Any) -> Any:
    """How many units of equal size a sample is worth, from the sum of its sizes (Kish, 1965)."""
    return total**2 / np.maximum(squares, 1e-300)


def margin(variance: Any, parts: Floats, sizes: Floats, tail: float) -> Any:
    """Half a t interval, with Welch's degrees of freedom for the samples along the first axis."""
    shares = parts / np.maximum(parts.sum(axis=0), 1e-300)
    freedom = 1 / np.maximum((shares**2 / np.maximum(sizes - 1, 1)).sum(axis=0), 1e-6)
    freedom = np.minimum(freedom, np.maximum(sizes.sum(axis=0) - 1, 1))
    return stdtrit(freedom, 1 - tail) * np.sqrt(np.maximum(variance, 0))


@dataclass(frozen=True)
class Estimate:
    """A value, with how far each independent unit moves it. A unit is a person, episode or case."""

    value: float
    influence: Floats
    """By [sample, unit], where a sample is one agent's, say."""
    sizes: Floats
    """The effective number of units in each sample."""
    unseen: Floats
    """Independent errors that small samples cannot show, as standard deviations."""
    extremes: Floats
    """By [worst or best, gap]: how far what nobody observed could move the value."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        names = "value", "influence", "unseen", "extremes"
        return replace(self, **{name: getattr(self, name) - getattr(other, name) for name in names})

    @property
    def at_worst(self) -> float:
        return self.value + float(self.extremes.min(axis=0).sum())

    def bounded(self, upper_tail: float = TAIL) -> Bounded:
        variance = (self.influence.sum(axis=0) ** 2).sum() + (self.unseen**2).sum()
        parts = (self.influence**2).sum(axis=1)
        down, up = (float(margin(variance, parts, self.sizes, t)) for t in (TAIL, upper_tail))
        at_best = self.value + float(self.extremes.max(axis=0).sum())
        return Bounded(self.value, self.at_worst - down, at_best + up)


def leads_over(plan: Estimate, agents: Sequence[Estimate]) -> Floats:
    """By [agent, value or low or high]. The gain over the best agent is the least of each column.

    Of several agents who are equally good, one will look best by luck. The upper bounds allow
    for that.
    """
    return np.array([(plan - agent).bounded(TAIL / len(agents)) for agent in agents])


def decimals_for(*widths: float) -> int:
    """Enough to show two digits of the widest of these intervals."""
    width = max(widths)
    return min(max(1 - math.floor(math.log10(width)), 0), 8) if width > 1e-9 else 3
