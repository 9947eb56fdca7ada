"""A problem as the arrays that `density` reads."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from whodecides._support.arrays import Flags, Floats
from whodecides.inference.history import distinct_rows
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.problem import Problem
from whodecides.inference.sampling import density
from whodecides.inference.sampling.coordinates import Coordinates, around_matrix


def _compressed(name: str, matrix: Any) -> dict[str, Any]:
    matrix = sparse.csr_array(matrix)
    matrix.eliminate_zeros()
    parts = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data
    return {f"{name}_{number}": part for number, part in enumerate(parts)}


def _input_matrices(problem: Problem, likelihood: Likelihood) -> tuple[Floats, Any, Any]:
    """The likelihood's inputs are the offset plus two matrices times the vector.

    The right one works out each distinct row of a design matrix once, and passes the deviations on.
    """
    layout, offsets, picks, deviations = problem.layout, [], [], []
    distinct = []
    for name in likelihood.names:
        offset, fixed, *groups = layout.parts(name)
        first, inverse = distinct_rows([offset, *fixed[:, layout.of(name)].toarray().T])
        offsets.append(offset)
        distinct.append(fixed[first])
        picks.append(sparse.eye_array(len(first), format="csr")[inverse])
        deviations.append(sum(groups, sparse.csr_array(fixed.shape)))
    gather = sparse.hstack([sparse.block_diag(picks), sparse.vstack(deviations)], format="csr")
    terms = sparse.vstack([*distinct, sparse.eye_array(layout.size)])
    return np.concatenate(offsets)[likelihood.slots], gather[likelihood.slots], terms


class Target:
    """The posterior of a problem, given the responses on some `rows`."""

    def __init__(self, problem: Problem, rows: Flags | None = None) -> None:
        self.problem, self.layout = problem, problem.layout
        self.rows = problem.scored if rows is None else rows & problem.scored
        self.likelihood = problem.likelihood if rows is None else problem.likelihood_of(rows)
        trials = np.bincount(problem.pattern_of_row, self.rows).astype(float)
        self.around = around_matrix(self.layout, trials)

    @cached_property
    def arrays(self) -> dict[str, Any]:
        likelihood, groups = self.likelihood, [group for _, group in self.layout.groups]
        offset, gather, terms = _input_matrices(self.problem, likelihood)
        priors = [(p.shape, p.rate, p.half_normal**-2) for g in groups if (p := g.prior)]
        sd_of = [self.layout.log_sd(group) for group in groups for _ in group.members]
        links = [
            (self.layout.of(group.intercept or group).start + member, self.layout.link(group))
            for group in groups
            for member in range(len(group.members))
        ]
        code = likelihood.gradient_code.address, len(likelihood.starts) - 1, likelihood.tape_size
        return {
            **_compressed("distinct", terms),
            **_compressed("inputs", gather),
            **_compressed("around", self.around),
            "offset": offset,
            "sd_of": np.array(sd_of, dtype=np.int64),
            "links": np.array(links, dtype=np.int64),
            "sd_priors": np.array(priors, dtype=float),
            "likelihood": np.array(code, dtype=np.int64),
            "starts": likelihood.starts,
            "trials": likelihood.data,
        }


class Density:
    """A target in given coordinates."""

    def __init__(self, target: Target, coordinates: Coordinates) -> None:
        arrays = target.arrays | vars(coordinates) | _compressed("partners", coordinates.partners)
        # `data` holds bare addresses, so these must live as long as it does.
        self._alive = target, [np.ascontiguousarray(arrays[name]) for name in density.FIELDS]
        self.data = np.array([(a.ctypes.data, a.size) for a in self._alive[1]], np.int64).ravel()
        self.size, self._members = target.layout.size, len(coordinates.members)

    def log_posterior(self, theta: Floats) -> tuple[float, Floats]:
        slope = np.empty(self.size)
        return density.log_posterior(self.data, theta, slope), slope

    def theta(self, points: Floats) -> Floats:
        """The vectors of `Layout` at some points of NUTS."""
        flat = np.ascontiguousarray(points, dtype=float).reshape(-1, self.size)
        notes, found = np.empty((6, self._members)), np.empty(flat.shape)
        for point, theta in zip(flat.copy(), found, strict=True):
            density.unfold(self.data, point, theta, notes)
        return found.reshape(points.shape)

    def at(self, x: Floats, log_posterior: Any = None) -> tuple[float, Floats]:
        """The log density and its gradient, by ours or by another `log_posterior` of theta."""
        x, notes = np.array(x, dtype=float), np.empty((6, self._members))
        theta, gradient = np.empty(self.size), np.empty(self.size)
        log_jacobian = density.unfold(self.data, x, theta, notes)
        total, slope = (log_posterior or self.log_posterior)(theta)
        density.pull_back(self.data, x, theta, notes, slope, gradient)
        return float(total) + log_jacobian, gradient
