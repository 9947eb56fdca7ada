"""What an agent would have earned on every case, also on those that it did not see."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides._support.streams import stream
from whodecides.delegation.cases import routing
from whodecides.delegation.cases.intervals import Estimate, effective
from whodecides.delegation.cases.reading import Cases

FOLDS = 5


@dataclass(frozen=True)
class Earnings:
    """For each case, a number whose mean over any kind of case is the mean reward there."""

    values: Floats
    unmet: Flags
    """Where the agent is never sent this kind of case. The value is then its worst possible."""
    weight: Floats
    """1 / the chance that the agent saw the case, or 0 if it did not."""


class Sample:
    """The cases, dealt into folds by unit: by case if cases recur, and otherwise by person."""

    def __init__(self, cases: Cases, seed: int) -> None:
        self.cases, self._seed, self.named = cases, seed, cases.person >= 0
        unnamed = cases.person.max() + 1 + np.arange(len(self.named))
        person = np.unique(np.where(self.named, cases.person, unnamed), return_inverse=True)[1]
        self.unit = person if cases.item is None else cases.item
        first = np.unique(self.unit, return_index=True)[1]
        seen_by = ~np.isnan(cases.rewards[first]) @ 2 ** np.arange(len(cases.agents))
        strata = np.where(self.named[first], -1, seen_by)
        self.fold: Whole = routing.dealt(strata, FOLDS, stream(seed, "cases", "folds"))[self.unit]
        self.worst, self.best = np.nanmin(cases.rewards), np.nanmax(cases.rewards)
        # People and cases are two samples, whose errors add up.
        self._samples: list[tuple[Whole, Flags]] = []
        if self.named.any():
            self._samples.append((person[self.named], self.named))
        if cases.item is not None:
            self._samples.append((cases.item, np.ones(len(person), bool)))
        elif not self.named.all():
            self._samples.append((np.arange((~self.named).sum()), ~self.named))

    @cached_property
    def _basis(self) -> Floats:
        return routing.basis_of(self.cases.routing, 0 * self.unit)

    def earnings(self, rewards: Floats) -> Earnings:
        """Augmented inverse propensity weighting, for one column with NaN where it is unknown."""
        seen, ones = ~np.isnan(rewards), np.ones(len(rewards))
        if seen.all():
            return Earnings(rewards, ~seen, ones)
        kind = routing.kinds_of(self.cases.routing, 0 * self.unit, 1 * seen, ones, self._seed)
        chance = routing.chances(self._basis, kind, seen, self.fold, ones, self._seed)
        weight = np.divide(1, chance, out=0 * ones, where=seen)
        totals = np.bincount(kind, weight)
        unmet, known = (totals == 0)[kind], np.nan_to_num(rewards)

        def typical(values: Floats) -> Floats:
            return np.asarray(np.bincount(kind, weight * values) / np.maximum(totals, 1e-300))[kind]

        centred = self._basis - np.column_stack([0 * ones, *map(typical, self._basis.T)])[:, 1:]
        left = known - typical(known)
        told = routing.foreseen(centred, centred[seen], left[seen], seen, self.fold)
        values = typical(known) + told + weight * (left - told)
        return Earnings(np.where(unmet, self.worst, values), unmet, weight)

    def mean(self, values: Floats, unmet: Floats) -> Estimate:
        """Of `values`, in which the share `unmet` of each is at its worst for want of data."""
        cases, apart, pulls, sizes = len(values), values - values.mean(), [], []
        for unit, rows in self._samples:
            counts = np.bincount(unit)
            pulls.append(np.bincount(unit, apart[rows]) / np.sqrt(1 - counts / cases) / cases)
            sizes.append(effective(counts.sum(), counts @ counts))
        gaps = np.array([0 * unmet, unmet * (self.best - self.worst) / cases])
        return Estimate(
            float(values.mean()), block_diag(*pulls), np.array(sizes), np.zeros(0), gaps
        )
