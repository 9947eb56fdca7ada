"""The log posterior and its gradient. It is compiled once: every model and design is data to it.

`theta` is the vector of `Layout`. NUTS moves another, `x`, as `coordinates` describes. All arrays
travel in `data`, a table of addresses and lengths, so that nutpie can call it from C.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray, types
from numba.extending import intrinsic

from whodecides._support.arrays import Floats, Whole
from whodecides._support.compiled import kernel
from whodecides.inference.design.linear import LINK_SD
from whodecides.inference.likelihood.vectors import LANES

_intrinsic: Any = intrinsic
DIVERGENCE = 1000
"""The rise in energy at which a trajectory has diverged, as in nutpie and Stan."""
FIELDS = (
    *(f"{matrix}_{part}" for matrix in ("terms", "around", "partners") for part in "012"),
    *("offset", "pick_starts", "picks", "sd_of", "sd_priors", "likelihood", "starts", "trials"),
    *("centre", "rotation", "scale_of", "links", "members"),
)
_TERMS, _AROUND, _PARTNERS = 0, 3, 6
_OFFSET, _PICK_STARTS, _PICKS, _SD_OF, _SD_PRIORS, _LIKELIHOOD, _STARTS, _TRIALS = range(9, 17)
_CENTRE, _ROTATION, _SCALE_OF, _LINKS, _MEMBERS = range(17, 22)


@_intrinsic
def _pointer(typing_context: Any, address: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), write


@_intrinsic
def _call(typing_context: Any, address: Any, args: Any) -> Any:
    """A function of `machine_code`. Its count and addresses come as a tuple of int64."""

    def write(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [ir.IntType(64)] * len(args))
        values = [builder.extract_value(given[1], index) for index in range(len(args))]
        return builder.call(builder.inttoptr(given[0], kind.as_pointer()), values)

    return types.float64(address, args), write


@kernel
def _floats(data: Any, field: int) -> Any:
    return carray(_pointer(data[2 * field]), data[2 * field + 1], np.float64)


@kernel
def _wholes(data: Any, field: int) -> Any:
    return carray(_pointer(data[2 * field]), data[2 * field + 1], np.int64)


@kernel
def _indices(data: Any, field: int) -> Any:
    """Unsigned ones spare numba its check for negative ones."""
    return carray(_pointer(data[2 * field]), data[2 * field + 1], np.uint32)


@kernel
def _matrix(data: Any, field: int) -> Any:
    """In compressed rows."""
    return _indices(data, field), _indices(data, field + 1), _floats(data, field + 2)


@kernel
def _row_times(matrix: Any, row: int, vector: Floats) -> float:
    starts, columns, entries = matrix
    total = 0.0
    for k in range(starts[row], starts[row + 1]):
        total += entries[k] * vector[columns[k]]
    return total


@kernel
def _add_row(matrix: Any, row: int, factor: float, vector: Floats) -> None:
    starts, columns, entries = matrix
    for k in range(starts[row], starts[row + 1]):
        vector[columns[k]] += factor * entries[k]


@kernel
def _link_scale(links: Any, sd_of: Any, theta: Floats, member: int) -> float:
    """A slope's prior mean is this, times its link, times its intercept. 0 where it has none.

    `links` holds the places in `theta` of each member's intercept and link.
    """
    if links[2 * member + 1] < 0:
        return 0.0
    intercept = links[2 * member] - (len(theta) - len(sd_of))
    return LINK_SD * np.exp(theta[sd_of[member]] - theta[sd_of[intercept]])


@kernel
def _through_link(
    links: Any, sd_of: Any, theta: Floats, member: int, by_mean: float, slope: Floats
) -> None:
    """Pass on the gradient by a slope's prior mean, which comes times its `_link_scale`."""
    intercept, link = links[2 * member], links[2 * member + 1]
    slope[link] += by_mean * theta[intercept]
    slope[intercept] += by_mean * theta[link]
    by_log_ratio = by_mean * theta[link] * theta[intercept]
    slope[sd_of[member]] += by_log_ratio
    slope[sd_of[intercept - (len(theta) - len(sd_of))]] -= by_log_ratio


@kernel
def _run(data: Any, code: int, theta: Floats, results: Floats) -> float:
    """Call some machine `code`. Each vector of its inputs sums some `picks`.

    A pick has a term for each lane, and then whether all are one.
    """
    matrix, offset = _matrix(data, _TERMS), _floats(data, _OFFSET)
    starts, picks = _indices(data, _PICK_STARTS), _indices(data, _PICKS).reshape(-1, LANES + 1)
    _, blocks, tape = _wholes(data, _LIKELIHOOD)
    slots = LANES * (len(starts) - 1)
    work = np.empty(len(offset) + slots + tape + 1)
    terms, inputs = work[: len(offset)], work[len(offset) :][:slots].reshape(-1, LANES)
    for row in range(len(terms)):
        terms[row] = offset[row] + _row_times(matrix, row, theta)
    for vector in range(len(inputs)):
        shared = 0.0
        for pick in range(starts[vector], starts[vector + 1]):
            shared += terms[picks[pick, 0]] if picks[pick, LANES] else 0.0
        for lane in range(LANES):
            inputs[vector, lane] = shared
        for pick in range(starts[vector], starts[vector + 1]):
            if not picks[pick, LANES]:
                for lane in range(LANES):
                    inputs[vector, lane] += terms[picks[pick, lane]]
    first, trials = np.int64(inputs.ctypes.data), (data[2 * _STARTS], data[2 * _TRIALS])
    return _call(code, (blocks, *trials, first, np.int64(results.ctypes.data), first + 8 * slots))


@kernel
def _log_likelihood(data: Any, theta: Floats, slope: Floats) -> float:
    matrix, count = _matrix(data, _TERMS), data[2 * _OFFSET + 1]
    starts, picks = _indices(data, _PICK_STARTS), _indices(data, _PICKS).reshape(-1, LANES + 1)
    by_input, by_term = np.empty((len(starts) - 1, LANES)), np.zeros(count)
    total = _run(data, _wholes(data, _LIKELIHOOD)[0], theta, by_input.reshape(-1))
    for vector in range(len(starts) - 1):
        whole = 0.0
        for lane in range(0, LANES, 4):
            first = by_input[vector, lane] + by_input[vector, lane + 1]
            whole += first + (by_input[vector, lane + 2] + by_input[vector, lane + 3])
        for pick in range(starts[vector], starts[vector + 1]):
            if picks[pick, LANES]:  # adding to one place, lane by lane, would wait on memory
                by_term[picks[pick, 0]] += whole
            else:
                for lane in range(LANES):
                    by_term[picks[pick, lane]] += by_input[vector, lane]
    for i in range(len(slope)):
        slope[i] = 0.0
    for row in range(count):
        _add_row(matrix, row, by_term[row], slope)
    return total


@kernel
def log_posterior(data: Any, theta: Floats, slope: Floats) -> float:
    """Less constant terms. `slope` gets the gradient."""
    total = _log_likelihood(data, theta, slope)
    sd_of, priors = _wholes(data, _SD_OF), _floats(data, _SD_PRIORS)
    population = len(theta) - len(sd_of)
    coefficients = population - len(priors) // 3
    for i in range(coefficients):
        total -= theta[i] ** 2 / 2
        slope[i] -= theta[i]
    for i in range(coefficients, population):
        at, sd = 3 * (i - coefficients), np.exp(theta[i])
        shape, linear, square = priors[at], priors[at + 1] * sd, priors[at + 2] * sd * sd
        total += shape * theta[i] - linear - square / 2
        slope[i] += shape - linear - square
    links, last, precision, scale = _wholes(data, _LINKS), -1, 1.0, 0.0
    for member in range(len(sd_of)):
        i, at = population + member, sd_of[member]
        if at != last:
            last, precision = at, 1.0 if at < 0 else np.exp(-2 * theta[at])
            scale = _link_scale(links, sd_of, theta, member)
        own = theta[i]
        if scale:
            own -= scale * theta[links[2 * member]] * theta[links[2 * member + 1]]
            _through_link(links, sd_of, theta, member, precision * own * scale, slope)
        total -= precision * own**2 / 2
        slope[i] -= precision * own
        if at >= 0:
            total -= theta[at]
            slope[at] += precision * own**2 - 1
    return total


@kernel
def by_person(data: Any, code: int, theta: Floats, person_of_run: Whole, places: Whole) -> Floats:
    """All of the log posterior that depends on a person's entries, at [person, value] `places`.

    `code` gives the log-likelihood by run. A run that is nobody's has the person −1.
    """
    by_run, found = np.empty(len(person_of_run)), np.zeros(len(places) + 1)
    _run(data, code, theta, by_run)
    for run, person in enumerate(person_of_run):
        found[person] += by_run[run]
    sd_of, links = _wholes(data, _SD_OF), _wholes(data, _LINKS)
    population = len(theta) - len(sd_of)
    for value in range(places.shape[1]):
        first = places[0, value] - population
        precision = 1.0 if sd_of[first] < 0 else np.exp(-2 * theta[sd_of[first]])
        scale = _link_scale(links, sd_of, theta, first)
        for person in range(len(places)):
            own, member = theta[places[person, value]], places[person, value] - population
            if scale:
                own -= scale * theta[links[2 * member]] * theta[links[2 * member + 1]]
            found[person] -= precision * own**2 / 2
    return found[:-1]


@kernel
def _stretch(tail: float, x: float) -> float:
    """How much further than `x` a standard score lies, on the side of its `tail`."""
    return abs(tail) * np.exp(np.sign(tail) * x) if tail else 0.0


@kernel
def _unstretched(tail: float, score: float) -> float:
    """By Newton's method, from the side on which it cannot overshoot."""
    side = np.sign(tail)
    x = (
        side * min(side * score, max(np.log(max(side * score, 1e-300) / abs(tail)), 0))
        if tail
        else score
    )
    for _ in range(20 if tail else 0):
        x -= (x + side * _stretch(tail, x) - score) / (1 + _stretch(tail, x))
    return x


@kernel
def unfold(data: Any, x: Floats, theta: Floats, notes: Floats, back: bool) -> float:
    """Fill in `theta`, and return the log Jacobian. `notes` is [6, member], for `pull_back`.

    Going `back`, it is the members of `x` that are filled in, from those of `theta`.
    """
    centre, rotation, sd_of = (
        _floats(data, _CENTRE),
        _floats(data, _ROTATION),
        _wholes(data, _SD_OF),
    )
    scale_of, members = _wholes(data, _SCALE_OF), _floats(data, _MEMBERS)
    around, partners, population = _matrix(data, _AROUND), _matrix(data, _PARTNERS), len(centre)
    for i in range(population):
        theta[i] = centre[i]
        for k in range(i + 1):
            theta[i] += rotation[i * population + k] * x[k]
    totals, last, prior, log_jacobian, product = notes[0], -1, 1.0, 0.0, 1.0
    links, scale = _wholes(data, _LINKS), 0.0
    for i in range(len(sd_of)):
        if sd_of[i] != last:
            last, scale = sd_of[i], _link_scale(links, sd_of, theta, i)
            prior = 1.0 if last < 0 else np.exp(-2 * theta[last])
        tilt, usual, evidence, level, rise, tail = members[6 * i : 6 * i + 6]
        earlier, shrink = _row_times(around, i, theta), 1.0
        mean = earlier + scale * theta[links[2 * i]] * theta[links[2 * i + 1]] if scale else earlier
        if tilt:
            shrink = np.exp(-tilt * (totals[scale_of[i]] - usual))
        pull = (level + _row_times(partners, i, totals)) * shrink * shrink + rise * shrink
        sd = 1 / np.sqrt(prior + evidence * shrink * shrink)
        if back:
            wanted = theta[population + i] + earlier - (prior * mean + pull) * sd * sd
            x[population + i] = _unstretched(tail, wanted / sd)
        stretch = _stretch(tail, x[population + i])
        score = x[population + i] + np.sign(tail) * stretch
        totals[i] = (prior * mean + pull) * sd * sd + sd * score
        theta[population + i] = totals[i] - earlier
        notes[1, i], notes[2, i], notes[3, i], notes[4, i], notes[5, i] = (
            mean,
            prior,
            shrink,
            pull,
            sd,
        )
        product *= sd * (1 + stretch)
        if not 1e-150 < product < 1e150:
            log_jacobian, product = log_jacobian + np.log(product), 1.0
    return log_jacobian + np.log(product)


@kernel
def pull_back(
    data: Any, x: Floats, theta: Floats, notes: Floats, slope: Floats, gradient: Floats
) -> None:
    """From the `slope` by `theta`, which is used up, to the gradient by `x` with the Jacobian's."""
    rotation, sd_of = _floats(data, _ROTATION), _wholes(data, _SD_OF)
    scale_of, members = _wholes(data, _SCALE_OF), _floats(data, _MEMBERS)
    around, partners = _matrix(data, _AROUND), _matrix(data, _PARTNERS)
    population, by_total = len(x) - len(sd_of), notes[0]
    for i in range(len(sd_of)):
        by_total[i] = 0.0
    links, last, scale = _wholes(data, _LINKS), -1, 0.0
    for i in range(len(sd_of) - 1, -1, -1):
        if sd_of[i] != last:
            last, scale = sd_of[i], _link_scale(links, sd_of, theta, i)
        mean, prior, shrink, pull, sd = (
            notes[1, i],
            notes[2, i],
            notes[3, i],
            notes[4, i],
            notes[5, i],
        )
        tilt, _, evidence, _, rise, tail = members[6 * i : 6 * i + 6]
        own = by_total[i] + slope[population + i]
        stretch, by_pull = _stretch(tail, x[population + i]), own * sd * sd
        further = np.sign(tail) * stretch
        gradient[population + i] = own * sd * (1 + stretch) + further / (1 + stretch)
        from_step = own * sd * (x[population + i] + further) + 1
        by_precision = -sd * sd * (by_pull * (prior * mean + pull) + from_step / 2)
        _add_row(around, i, by_pull * prior - slope[population + i], slope)
        if scale:
            _through_link(links, sd_of, theta, i, by_pull * prior * scale, slope)
        _add_row(partners, i, by_pull * shrink * shrink, by_total)
        if sd_of[i] >= 0:
            slope[sd_of[i]] -= 2 * prior * (by_pull * mean + by_precision)
        if tilt:
            by_log_shrink = by_pull * (2 * pull - rise * shrink)
            by_log_shrink += 2 * by_precision * evidence * shrink * shrink
            by_total[scale_of[i]] -= tilt * by_log_shrink
    for k in range(population):
        gradient[k] = 0.0
        for i in range(k, population):
            gradient[k] += rotation[i * population + k] * slope[i]


@kernel
def _log_density(data: Any, x: Floats, gradient: Floats) -> float:
    work, notes = np.empty((2, len(x))), np.empty((6, data[2 * _SD_OF + 1]))
    total = unfold(data, x, work[0], notes, False) + log_posterior(data, work[0], work[1])
    pull_back(data, x, work[0], notes, work[1], gradient)
    return total


@kernel
def leapfrog(data: Any, x: Floats, momentum: Floats, strides: Floats, steps: int) -> Floats:
    """Move `x` along a trajectory. Returns the energy at its start and its end, and the highest."""
    gradient, energies = np.empty(len(x)), np.empty(3)
    energies[:] = (momentum * momentum).sum() / 2 - _log_density(data, x, gradient)
    for _ in range(steps):
        for i in range(len(x)):
            momentum[i] += strides[i] / 2 * gradient[i]
            x[i] += strides[i] * momentum[i]
        energies[1] = -_log_density(data, x, gradient)
        for i in range(len(x)):
            momentum[i] += strides[i] / 2 * gradient[i]
            energies[1] += momentum[i] * momentum[i] / 2
        energies[2] = max(energies[1], energies[2]) if np.isfinite(energies[1]) else np.inf
        if energies[2] - energies[0] > DIVERGENCE:
            break
    return energies


@kernel
def for_nutpie(size: int, x: Any, gradient: Any, result: Any, table: Any) -> int:
    """nutpie's C interface. A status above 0 makes it reject the step."""
    data, slope = carray(table, 2 * (_MEMBERS + 1), np.int64), carray(gradient, size)
    result[0] = total = _log_density(data, carray(x, size), slope)
    for each in slope:
        total += 0 * each
    return 0 if np.isfinite(total) else 4


@kernel
def copy_draw(size: int, expanded: int, x: Any, draw: Any, table: Any) -> int:
    for i in range(size):
        draw[i] = x[i]
    return 0
