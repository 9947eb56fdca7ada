"""The belief about one's own Rasch ability θ (Eqs 4 to 6), by quadrature."""

import numpy as np
from scipy.special import expit

from whodecides._support.arrays import Floats, Values
from whodecides._support.compiled import kernel


@kernel
def _multiply_by_likelihood(mass: Floats, odds: Floats, hardness: Floats, correct: Floats) -> None:
    """Eq 5's factor for one trial, but for a constant. `odds` is exp θ and `hardness` is σ(d)."""
    nodes, points = len(hardness), mass.shape[1]
    divisor = np.empty(points)
    for person in range(len(mass)):
        if np.isnan(correct[person]):
            continue
        row, grid = mass[person], odds[person % len(odds)]
        if nodes == 1:
            hard = hardness[0, person]
            for i in range(points):
                divisor[i] = grid[i] * (1 - hard) + hard
        else:
            divisor[:] = 1
            for hard in hardness[:, person]:
                for i in range(points):
                    divisor[i] *= grid[i] * (1 - hard) + hard
            divisor **= 1 / nodes
        right = correct[person]
        for i in range(points):
            # The floor keeps far tails out of the subnormal numbers, which are very slow.
            row[i] = max(row[i] * (right * grid[i] + (1 - right)) / divisor[i], 1e-250)


@kernel
def _cells_below(mass: Floats, totals: Floats, tail: Floats) -> Floats:
    """Normalise each row, and find how many of its cells lie below its upper tail."""
    below = np.empty(len(mass))
    for person in range(len(mass)):
        row, scale = mass[person], 1 / totals[person]
        for i in range(len(row)):
            row[i] *= scale
        cell, left = len(row) - 1, tail[person]
        while cell > 0 and row[cell] < left:
            left -= row[cell]
            cell -= 1
        below[person] = cell + 1 - left / row[cell]
    return below


class RaschBelief:
    """Each person's posterior as masses on a grid, updated in place trial by trial."""

    def __init__(self, people: int, values: Values) -> None:
        mean, sd = np.broadcast_arrays(*np.atleast_1d(values["ability_mean"], values["ability_sd"]))
        reach = np.maximum(6 * sd, 5)
        offsets = reach[:, None] * np.linspace(-1, 1, values["ability_grid"])
        prior = np.exp(-0.5 * (offsets / sd[:, None]) ** 2)
        self._step = offsets[:, 1] - offsets[:, 0]
        self._lowest = mean - reach - self._step / 2
        self._odds = np.exp(mean[:, None] + offsets)
        self._mass = np.broadcast_to(prior, (people, prior.shape[1])).copy()
        self._tail = np.full(people, values["tail"], dtype=float)

    def update(self, difficulty: Floats, correct: Floats) -> None:
        """Take in a trial. `difficulty` is [node, person]: its possible values, equally likely.

        Over several nodes the log-likelihood is averaged. A NaN outcome changes nothing.
        """
        outcomes = np.array(correct, dtype=float)
        hardness = np.ascontiguousarray(expit(difficulty))
        _multiply_by_likelihood(self._mass, self._odds, hardness, outcomes)

    def mean(self) -> Floats:
        cells = self._mass @ (np.arange(self._mass.shape[1]) + 0.5) / self._mass.sum(axis=1)
        return self._lowest + self._step * cells

    def upper_bound(self) -> Floats:
        """The 1 − λ quantile of θ."""
        below = _cells_below(self._mass, self._mass.sum(axis=1), self._tail)
        return self._lowest + self._step * below
