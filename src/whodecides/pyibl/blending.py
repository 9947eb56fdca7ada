"""The blended value of one option, in float64.

    activation = ln Σ age^-d + σ ε + P Σ w (similarity − 1)
    value      = Σ softmax(activation / τ) · outcome

Its arguments are `array.array`s, which Python can append to quickly and can copy and pickle.
"""

import math
from array import array
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np

from whodecides._support.compiled import hot_kernel, inlined
from whodecides.learning.randomness import mix

# An instance's row. `blend` fills the last four, and leaves them there to be inspected.
OUTCOME, SERIAL, USES, FIRST, KTH_NEWEST, BASE, NOISE, MISMATCH, PROBABILITY = range(9)
ROW = 9
# The parameters. From POWERS on lies age^-d by age, 0 until it is first needed.
DECAY, SIGMA, TAU, PENALTY, KEPT, NOISE_GIVEN, POWERS = range(7)
EVERY_USE = -1
_NEAR_UNDERFLOW = 1e-280


@inlined
def _sum_uses(rows: Any, uses: Any, parameters: Any, now: int) -> bool:
    """Leave Σ age^-d in each row's BASE. False if a use is not in the past."""
    for row in range(0, len(rows), ROW):
        rows[row + BASE] = 0.0
    tabled = len(parameters) - POWERS
    for use in range(0, len(uses), 2):
        age = now - uses[use + 1]
        if age < 1:
            return False
        power = parameters[np.uint64(POWERS + age)] if age < tabled else 0.0
        if power == 0:
            power = float(age) ** -parameters[DECAY]
            if age < tabled:
                parameters[POWERS + age] = power
        rows[np.uint64(uses[use] + BASE)] += power
    return True


@inlined
def _log_of_tiny_sum(uses: Any, row: int, decay: float, now: int) -> float:
    """Relative to the newest use, for a decay so steep that the plain sum underflows."""
    youngest, total = math.inf, 0.0
    for use in range(0, len(uses), 2):
        if uses[use] == row:
            youngest = min(youngest, now - uses[use + 1])
    for use in range(0, len(uses), 2):
        if uses[use] == row:
            total += ((now - uses[use + 1]) / youngest) ** -decay
    return math.log(total) - decay * math.log(youngest)


@inlined
def _base_level(rows: Any, row: int, uses: Any, parameters: Any, now: int) -> float:
    """Optimized learning spreads the uses that are not kept evenly over their span of time."""
    decay, kept, count = parameters[DECAY], parameters[KEPT], rows[row + USES]
    strength, oldest = rows[row + BASE], now - rows[row + FIRST]
    if kept == 0:
        return math.log(count / (1 - decay)) - decay * math.log(oldest) if oldest > 0 else math.nan
    if 0 < kept < count:  # Petrov (2006)
        kth = now - rows[row + KTH_NEWEST]
        span, share = (oldest - kth) / kth, 1.0
        if span > 0:
            share = math.expm1((1 - decay) * math.log1p(span)) / ((1 - decay) * span)
        strength += (count - kept) * kth**-decay * share
    if strength < _NEAR_UNDERFLOW:
        return _log_of_tiny_sum(uses, row, decay, now)
    return math.log(strength)


@inlined
def _logistic(key: int, serial: float) -> float:
    """A draw that depends on the key and the instance alone, so one key gives fixed noise."""
    bits = mix(np.uint64(key) + np.uint64(serial) * np.uint64(0x9E3779B97F4A7C15))
    uniform = (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52
    return math.log(uniform / (1 - uniform))


@hot_kernel
def _blend(rows: Any, uses: Any, similar: Any, parameters: Any, now: int, key: int) -> float:
    if not _sum_uses(rows, uses, parameters, now):
        return math.nan
    instances, peak, anchor = len(rows) // ROW, -math.inf, 0.0
    attributes = len(similar) // (instances + 1)
    for instance in range(instances):
        row, mismatch = instance * ROW, 0.0
        if rows[row + USES] == 0:
            continue
        for attribute in range(attributes):
            start = attribute * (instances + 1)
            mismatch += similar[start] * (similar[start + 1 + instance] - 1)
        rows[row + MISMATCH] = mismatch * parameters[PENALTY]
        rows[row + BASE] = _base_level(rows, row, uses, parameters, now)
        if not parameters[NOISE_GIVEN]:
            sigma = parameters[SIGMA]
            rows[row + NOISE] = sigma * _logistic(key, rows[row + SERIAL]) if sigma else 0.0
        activation = rows[row + BASE] + rows[row + NOISE] + rows[row + MISMATCH]
        rows[row + PROBABILITY] = activation
        if activation > peak:
            peak, anchor = activation, rows[row + OUTCOME]
    # Summing differences from one outcome makes equal outcomes blend to exactly that, and so tie.
    anchor, total, difference = anchor if math.isfinite(anchor) else 0.0, 0.0, 0.0
    for row in range(0, len(rows), ROW):
        behind = (rows[row + PROBABILITY] - peak) / parameters[TAU]
        rows[row + PROBABILITY] = weight = math.exp(behind) if rows[row + USES] else 0.0
        if weight != 0:
            total += weight
            difference += weight * (rows[row + OUTCOME] - anchor)
    for row in range(0, len(rows), ROW):
        rows[row + PROBABILITY] /= total
    return anchor + difference / total


@cache
def compiled_blend() -> Callable[..., float]:
    """`blend(rows, uses, similar, parameters, now, key)`, which is NaN if there is no value.

    `uses` holds pairs of a row's start and a time. `similar` holds, for each attribute that matches
    partly, its weight and then each instance's similarity. Nothing checks the types: numba's
    dispatch would take three times as long as the rest of the call.
    """
    dispatcher: Any = _blend
    if not hasattr(dispatcher, "compile"):  # NUMBA_DISABLE_JIT
        return _blend
    floats, integers = numba.typeof(array("d")), numba.typeof(array("q"))
    return dispatcher.compile((floats, integers, floats, floats, numba.int64, numba.int64))
