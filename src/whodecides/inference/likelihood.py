"""The likelihood that all models share, and its gradient, compiled.

It is `AskingModel.probability` on stored cues. `inputs` is [input, cell], in the order of
`likelihood_inputs`: the lapse rate, the position among the knots, the intercept, each cue's weight.
"""

from typing import Any

import numba
import numpy as np

from whodecides.advice.arrays import Floats, Whole
from whodecides.compiled import kernel

# These loops allocate nothing and may reorder their sums, so that they run on vector units.
_njit: Any = numba.njit
_vectorised = _njit(fastmath=True, error_model="numpy", _nrt=False)
_LAPSE, _POSITION, _INTERCEPT, _SLOPES = range(4)
_SCRATCH_ROWS = 4


@_vectorised
def _logistic(x: float) -> float:
    """Within 1e-8 relative, up to ±30. A call of `exp` would keep its loop off the vector units."""
    y = min(max(-x, -30.0), 30.0) / 64
    high = 1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * (1 / 40320 + y / 362880)))
    power = 1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * (1 / 24 + y * high))))
    for _ in range(6):
        power *= power
    return 1 / (1 + power)


@_vectorised
def _fill(target: Floats, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@_vectorised
def _add(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@_vectorised
def _add_product(target: Floats, first: Floats, second: Floats) -> None:
    for i in range(len(target)):
        target[i] += first[i] * second[i]


@_vectorised
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@_vectorised
def _interpolate(
    cues: Floats, at: tuple[int, int, int], position: float, value: Floats, rise: Floats
) -> None:
    """A cubic B-spline and its slope, level beyond the end knots. `at` is (cue, node, start)."""
    cue, node, start = at
    position = min(max(position, 0.0), len(cues) - 3.0)
    knot = min(max(int(position), 0), len(cues) - 4)
    t = position - knot
    u = 1 - t
    a, b = cues[knot, cue, node, start:], cues[knot + 1, cue, node, start:]
    c, d = cues[knot + 2, cue, node, start:], cues[knot + 3, cue, node, start:]
    wa, wb, wc, wd = u**3 / 6, t**3 / 2 - t * t + 2 / 3, u**3 / 2 - u * u + 2 / 3, t**3 / 6
    for i in range(len(value)):
        value[i] = wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    wa, wb, wc, wd = -u * u / 2, t * (1.5 * t - 2), u * (2 - 1.5 * u), t * t / 2
    for i in range(len(rise)):
        rise[i] = wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]


@_vectorised
def _fill_chances(inputs: Floats, cues: Floats, sign: Floats, start: int, work: Floats) -> None:
    """One cell's chances of the choices made, into `work[-1]`.

    `work[i]` gets what their derivatives by `inputs[i]` need, summed over the nodes.
    """
    knots, cue_count, nodes, _ = cues.shape
    size, scratch = len(sign), len(inputs) + cue_count
    odds, drift, rise = work[scratch, :size], work[scratch + 1, :size], work[scratch + 2, :size]
    attentive, chance = work[_LAPSE, :size], work[-1, :size]
    for row in range(len(inputs)):
        _fill(work[row, :size], 0.0)
    for node in range(nodes):
        _fill(odds, inputs[_INTERCEPT])
        if knots > 1:
            _fill(drift, 0.0)
        for cue in range(cue_count):
            value = cues[0, cue, node, start:]
            if knots > 1:
                value = work[len(inputs) + cue, :size]
                _interpolate(cues, (cue, node, start), inputs[_POSITION], value, rise)
                _add(drift, inputs[_SLOPES + cue], rise)
            _add(odds, inputs[_SLOPES + cue], value)
        for i in range(size):
            share = _logistic(sign[i] * odds[i])
            attentive[i] += share / nodes
            rise[i] = sign[i] * share * (1 - share) / nodes
        _add(work[_INTERCEPT, :size], 1.0, rise)
        if knots > 1:
            _add_product(work[_POSITION, :size], rise, drift)
        for cue in range(cue_count):
            value = work[len(inputs) + cue, :size] if knots > 1 else cues[0, cue, node, start:]
            _add_product(work[_SLOPES + cue, :size], rise, value)
    lapse = inputs[_LAPSE]
    for i in range(size):
        chance[i] = attentive[i] + lapse * (0.5 - attentive[i])
        attentive[i] = 0.5 - attentive[i]


@_vectorised
def _divide_into(target: Floats, numerator: Floats) -> None:
    for i in range(len(target)):
        target[i] = numerator[i] / target[i]


@kernel
def _log_product(chance: Floats, count: Floats) -> float:
    """Logarithms are slow, so chances are multiplied for as long as that is safe."""
    total, product = 0.0, 1.0
    for i in range(len(chance)):
        if count[i] == 1:
            product *= chance[i]
        else:
            total += count[i] * np.log(chance[i])
        if product < 1e-200:
            total, product = total + np.log(product), 1.0
    return total + np.log(product)


@kernel
def log_likelihood(
    inputs: Floats, cues: Floats, sign: Floats, count: Floats, starts: Whole
) -> tuple[Floats, Floats]:
    """Each cell's log-likelihood, and its gradient by `inputs`."""
    size, cells = inputs.shape
    totals, gradient, own = np.empty(cells), np.empty((size, cells)), np.empty(size)
    longest = 0
    for cell in range(cells):
        longest = max(longest, starts[cell + 1] - starts[cell])
    work = np.empty((size + cues.shape[1] + _SCRATCH_ROWS, longest))
    for cell in range(cells):
        start, stop = starts[cell], starts[cell + 1]
        for row in range(size):
            own[row] = inputs[row, cell]
        _fill_chances(own, cues, sign[start:stop], start, work)
        chance, counts = work[-1, : stop - start], count[start:stop]
        totals[cell] = _log_product(chance, counts)
        _divide_into(chance, counts)
        for row in range(size):
            attention = 1.0 if row == _LAPSE else 1 - own[_LAPSE]
            gradient[row, cell] = attention * _dot(chance, work[row])
    return totals, gradient


@kernel
def chances(inputs: Floats, cues: Floats, sign: Floats, start: int, stop: int) -> Floats:
    """[draw, choice]: the chances of one cell's choices, for `inputs` of [draw, input]."""
    result = np.empty((len(inputs), stop - start))
    work = np.empty((inputs.shape[1] + cues.shape[1] + _SCRATCH_ROWS, stop - start))
    for draw in range(len(inputs)):
        _fill_chances(inputs[draw], cues, sign[start:stop], start, work)
        for i in range(stop - start):
            result[draw, i] = work[-1, i]
    return result


@kernel
def log_likelihoods(
    inputs: Floats, cues: Floats, sign: Floats, count: Floats, starts: Whole
) -> Floats:
    """[cell, candidate], where every cell tries all `inputs` of [candidate, input]."""
    result = np.empty((len(starts) - 1, len(inputs)))
    for cell in range(len(result)):
        start, stop = starts[cell], starts[cell + 1]
        for candidate, chance in enumerate(chances(inputs, cues, sign, start, stop)):
            result[cell, candidate] = _log_product(chance, count[start:stop])
    return result
