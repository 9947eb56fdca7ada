"""Cubic splines through tables, for functions that are too slow or too free to compile."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy.ndimage import spline_filter1d
from scipy.special import betaincinv, betaln, expit

from whodecides._support.arrays import Floats
from whodecides.inference.likelihood.graph import Table

_LOWEST_LOG_COUNT, _HIGHEST_LOG_COUNT, _LOG_COUNT_STEP = -9, 13, 0.125


def spline_table(values: Floats) -> Table:
    """From [row, knot, …], with one axis of evenly spaced knots for each argument."""
    for axis in range(1, values.ndim):
        values = spline_filter1d(values, axis=axis, mode="mirror")
    padding = [(0, 0)] + [(1, 2)] * (values.ndim - 1)
    entries = np.ascontiguousarray(np.pad(values, padding, mode="reflect"))
    return Table(entries, 3 * sum(entries.strides[1:]) // entries.itemsize)


def interpolate(table: Table, row: Any, positions: Sequence[Any]) -> Any:
    """The spline of a row, at symbolic positions in knots. It is level beyond the end knots."""
    shape = table.entries.shape
    strides = [stride // table.entries.itemsize for stride in table.entries.strides]
    corner, weights = row * strides[0], []
    for position, size, stride in zip(positions, shape[1:], strides[1:], strict=True):
        inside = np.clip(position, 1e-9, size - 4)
        knot = np.rint(inside - 0.5)
        t, u = inside - knot, 1 - (inside - knot)
        middle = [x * x * (0.5 * x - 1) + 2 / 3 for x in (t, u)]
        weights.append([u**3 * (1 / 6), *middle, t**3 * (1 / 6)])
        corner = corner + knot * stride
    steps = product(range(4), repeat=len(positions))
    terms = [corner.index_into(table, int(np.dot(step, strides[1:]))) for step in steps]
    for along in reversed(weights):
        fours = [terms[first : first + 4] for first in range(0, len(terms), 4)]
        terms = [sum(w * term for w, term in zip(along, four, strict=True)) for four in fours]
    return terms[0]


def _log_quantile(a: Floats, b: Floats, level: float) -> Floats:
    """Near 0 the distribution function is x^a / (a B(a, b)), where the quantile would underflow."""
    quantile = betaincinv(a, b, level)
    tiny = (np.log(level * a) + betaln(a, b)) / a
    return np.where(quantile > 1e-100, np.log(np.maximum(quantile, 1e-100)), tiny)


@cache
def _beta_table(level: float) -> Table:
    counts = np.exp(np.arange(_LOWEST_LOG_COUNT, _HIGHEST_LOG_COUNT, _LOG_COUNT_STEP))
    a, b = np.meshgrid(counts, counts, indexing="ij")
    return spline_table((_log_quantile(a, b, level) - _log_quantile(b, a, 1 - level))[None])


def beta_quantile(a: Any, b: Any, level: float) -> Any:
    """Its logit is smooth in log a and log b."""
    positions = [(np.log(count) - _LOWEST_LOG_COUNT) * (1 / _LOG_COUNT_STEP) for count in (a, b)]
    return expit(interpolate(_beta_table(level), 0, positions))
