"""The log density of `hierarchy`'s PyMC model and its gradient, with nothing left to compile.

PyTensor compiles each model for up to a minute, which would be most of the time of the many small
fits in a recovery or power study. A test holds the two densities and gradients equal.
"""

from itertools import accumulate
from math import prod

import numpy as np
from scipy.linalg import helmert

from whodecides.advice.arrays import Floats, Values
from whodecides.compiled import kernel
from whodecides.inference.coordinates import Coordinates
from whodecides.inference.cues import Choices, likelihood_inputs
from whodecides.inference.layout import SPREAD_SHAPE, Layout
from whodecides.inference.likelihood import log_likelihood

_NUDGE = 1e-7


@kernel
def _vary(
    point: Floats, around: Floats, spread: Floats, level: Coordinates
) -> tuple[Floats, Floats]:
    """`hierarchy._vary`'s values and log scales. `point` has the log ratios, then the steps."""
    count, members = around.shape
    values, log_scales = np.zeros((count, members)), np.empty((count, members))
    for row in range(count - 1, -1, -1):
        for i in range(members):
            loose, step = 1 - level.centring[row, i], spread[row] * point[count + row * members + i]
            log_scale = loose * point[row] + level.tilt[row, i] * values[min(1, count - 1), i]
            values[row, i] = (
                loose * around[row, i] + level.offset[row, i] + np.exp(log_scale) * step
            )
            log_scales[row, i] = log_scale
    return values, log_scales


@kernel
def _pull_back(
    point: Floats,
    around: Floats,
    spread: Floats,
    level: Coordinates,
    slope: Floats,
    gradient: Floats,
) -> float:
    """The level's log prior. `slope` comes in by its values, and goes out by `around`."""
    count, members = around.shape
    values, log_scales = _vary(point, around, spread, level)
    total = 0.0
    for row in range(count):
        log_ratio, ratio = point[row], np.exp(point[row])
        sd = spread[row] * ratio
        total += SPREAD_SHAPE * (log_ratio - ratio)
        gradient[row] = SPREAD_SHAPE * (1 - ratio)
        for i in range(members):
            loose, at = 1 - level.centring[row, i], count + row * members + i
            z = (values[row, i] - around[row, i]) / sd
            total += log_scales[row, i] - z * z / 2 - log_ratio
            by_value = slope[row, i] - z / sd
            gradient[at] = by_value * spread[row] * np.exp(log_scales[row, i])
            by_log_scale = gradient[at] * point[at] + 1
            gradient[row] += z * z - 1 + loose * by_log_scale
            slope[row, i] = z / sd + loose * by_value
            slope[min(1, count - 1), i] += level.tilt[row, i] * by_log_scale
    return total


class Density:
    """A function of one vector: the free variables in PyMC's order, less constant terms."""

    def __init__(
        self, layout: Layout, choices: Choices, values: Values, coordinates: dict[str, Coordinates]
    ) -> None:
        design, count = layout.design, len(layout.names)
        self._layout, self._choices, self._values = layout, choices, values
        self._levels = {name: (layout.spread_of(name), coordinates[name]) for name in layout.levels}
        sizes = {"mean": count, "shift": layout.affected * (len(design.conditions) - 1)}
        sizes |= {name: shape[0] + prod(shape) for name, shape in layout.levels.items()}
        ends = list(accumulate(sizes.values()))
        self._part = {n: slice(end - sizes[n], end) for n, end in zip(sizes, ends, strict=True)}
        self.size, self._standard = ends[-1], slice(ends[1])
        self._shift_size = layout.uncertainty[: layout.affected, None] / np.sqrt(2)
        self._contrasts = helmert(len(design.conditions))
        self._contrasts_by_cell = self._contrasts[:, design.condition_of_cell]
        self._first_cells = np.flatnonzero(np.diff(design.person_of_cell, prepend=-1))
        self._nudges = _NUDGE * np.eye(count, count + 1)[:, :, None]

    def _unfold(self, point: Floats) -> tuple[dict[str, Floats], dict[str, Floats], Floats]:
        """The model's variables, what each level lies around, and [parameter, cell]."""
        layout, design, affected = self._layout, self._layout.design, self._layout.affected
        named = {"mean": layout.centre + layout.uncertainty * point[self._part["mean"]]}
        arounds, cells = {}, named["mean"].repeat(design.cells).reshape(-1, design.cells)

        def vary(name: str, around: Floats) -> Floats:
            arounds[name] = around.copy()
            named[name] = _vary(point[self._part[name]], arounds[name], *self._levels[name])[0]
            return named[name]

        if layout.varying and design.within:
            people = vary("person", cells[: layout.varying, self._first_cells])
            cells[: layout.varying] = people[:, design.person_of_cell]
        if affected:
            contrasts = point[self._part["shift"]].reshape(affected, -1)
            named["shift"] = self._shift_size * contrasts @ self._contrasts
            cells[:affected] += named["shift"][:, design.condition_of_cell]
        if last := self._last_level():
            count = layout.levels[last][0]
            cells[:count] = vary(last, cells[:count])
        return named, arounds, cells

    def _last_level(self) -> str | None:
        """The level whose members are the cells."""
        name = "cell" if self._layout.design.within else "person"
        return name if name in self._levels else None

    def variables(self, point: Floats) -> dict[str, Floats]:
        named = self._unfold(point)[0]
        for name, (spread, _) in self._levels.items():
            log_ratio = point[self._part[name]][: len(spread)]
            named[f"{name}_sd"] = (spread * np.exp(log_ratio))[:, None]
        return named

    def _likelihood(self, cells: Floats) -> tuple[float, Floats]:
        """With its slope by [parameter, cell]. A model's `weights` are differenced numerically."""
        nudged = dict(zip(self._layout.names, cells[:, None] + self._nudges, strict=True))
        parts = likelihood_inputs(self._layout.model, self._values, nudged)
        inputs = np.empty((len(cells) + 1, len(parts), cells.shape[1]))
        for index, part in enumerate(parts):
            inputs[:, index] = part
        totals, by_input = log_likelihood(inputs[-1], *self._choices)
        return totals.sum(), ((inputs[:-1] - inputs[-1]) * by_input).sum(axis=1) / _NUDGE

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        layout, gradient = self._layout, np.empty(self.size)
        _, arounds, cells = self._unfold(point)
        total, slope = self._likelihood(cells)

        def pull_back(name: str, by_value: Floats) -> float:
            part, level = self._part[name], self._levels[name]
            return _pull_back(point[part], arounds[name], *level, by_value, gradient[part])

        if last := self._last_level():
            total += pull_back(last, slope[: layout.levels[last][0]])
        if layout.affected:
            by_contrast = self._shift_size * slope[: layout.affected] @ self._contrasts_by_cell.T
            gradient[self._part["shift"]] = by_contrast.ravel()
        if layout.varying and layout.design.within:
            slope = np.add.reduceat(slope, self._first_cells, axis=1)
            total += pull_back("person", slope[: layout.varying])
        gradient[self._part["mean"]] = layout.uncertainty * slope.sum(axis=1)
        standard = point[self._standard]
        gradient[self._standard] -= standard
        return total - float(standard @ standard) / 2, gradient
