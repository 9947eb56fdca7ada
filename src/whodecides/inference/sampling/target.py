"""A problem as the arrays that `density` reads, in the coordinates in which NUTS moves.

A member of a group, such as a person, has a total: its deviation plus `around`, the average of all
earlier terms on its trials. If its data were one normal measurement of that total, of precision
`evidence`, the total would be normal given the rest, with

    precision = 1 / SD² + evidence      mean = (around / SD² + pull) / precision

NUTS moves the standard score under that normal. This is centred for a member of whom the data say
much, and not for one of whom they say little (Papaspiliopoulos, Roberts and Sköld 2007). Data pin
a cost down to within a multiple of the temperature, so the evidence on a first parameter may
`tilt` with the second. Someone whose few asks could all be lapses may have any higher cost too,
hundreds of such SDs away, so their score gets a `tail` on that side: x + tail × exp(±x). The
population's unknowns are rotated to be uncorrelated.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from whodecides._support.arrays import Flags, Floats, Whole
from whodecides.inference.design.layout import Layout
from whodecides.inference.design.linear import GroupEffect
from whodecides.inference.likelihood.vectors import DOUBLE, SINGLE, Precision
from whodecides.inference.problem import Problem
from whodecides.inference.sampling import density
from whodecides.inference.sampling.inputs import Inputs, compressed

_EVIDENCE = np.append(0, np.exp(np.arange(-2.5, 9, 0.5)))
"""As multiples of the prior's precision."""
_TILTS = (0, 0.5, 1)
_TAIL, _FAR, _DEEPEST_PLATEAU = 0.1, 10, 10
"""A member gets a tail where, so many SDs out, its log-likelihood has fallen by less than this."""
_MOST_ROUNDING = 0.01
"""Of the log density, between any two draws: no draw's weight is off by more than a hundredth."""


@dataclass(frozen=True)
class Coordinates:
    centre: Floats
    rotation: Floats
    scale_of: Whole
    """For each member, the one whose total is the log of its scale."""
    members: Floats
    """For each: its tilt, usual log scale, evidence, the pull's level and rise, and its tail."""
    partners: Any
    """[member, member]: how the pull follows the same person's earlier totals."""


def around_matrix(layout: Layout, weights: Floats) -> Any:
    """[member, entry]. `weights` says how many trials each pattern has."""
    rows = {}
    for name, linear in layout.linear.items():
        _, so_far, *parts = layout.parts(name)
        for group, part in zip(linear.groups, parts, strict=True):
            own = (part[:, layout.of(group)] * weights[:, None]).T.tocsr()
            size = (own @ part[:, layout.of(group)]).diagonal()
            rows[group] = sparse.diags_array(1 / np.where(size > 0, size, 1)) @ own @ so_far
            so_far = so_far + part
    empty = sparse.csr_array((0, layout.size))
    return sparse.vstack([empty, *(rows[group] for _, group in layout.groups)], format="csr")


def _members(layout: Layout, group: GroupEffect) -> Whole:
    return np.arange(layout.size)[layout.of(group)] - layout.population


def first_coordinates(layout: Layout) -> Coordinates:
    """Halfway between centred and not, at the prior's centre."""
    count, centre = layout.size - layout.population, np.zeros(layout.population)
    members = np.zeros((count, 6))
    for _, group in layout.groups:
        if group.prior:
            centre[layout.log_sd(group)] = np.log(group.prior.typical)
            members[_members(layout, group), 2] = group.prior.typical**-2
    nobody = sparse.csr_array((count, count))
    return Coordinates(centre, np.eye(len(centre)), np.zeros(count, dtype=int), members, nobody)


def _best_normal(
    total: Floats, around: Floats, prior: Floats, log_scale: Floats | None, partners: Floats
) -> Floats:
    """[member, (tilt, evidence, level, rise, *partners)] under which the totals are likeliest.

    Arrays are [member, draw], and `partners` is [member, draw, partner].
    """
    best, least = np.zeros((len(total), 4 + partners.shape[2])), np.full(len(total), np.inf)
    usual = np.median(prior)
    for tilt in [0] if log_scale is None else _TILTS:
        shrink = np.ones_like(total) if log_scale is None else np.exp(-tilt * log_scale)
        square = shrink**2
        terms = np.dstack([square, shrink * (tilt > 0), partners * square[..., None]])
        for evidence in usual * _EVIDENCE:
            precision = prior + evidence * square
            sd = precision**-0.5
            score, effects = (total * precision - prior * around) * sd, terms * sd[..., None]
            gram = effects.mT @ effects
            ridge = (1e-9 * gram + 1e-30) * np.eye(gram.shape[-1])
            weights = np.linalg.solve(gram + ridge, effects.mT @ score[..., None])
            loss = (((score - (effects @ weights)[..., 0]) ** 2) / 2 + np.log(sd)).mean(axis=1)
            better = loss < least
            best[better, :2], best[better, 2:] = (tilt, evidence), weights[better, :, 0]
            least = np.fmin(least, loss)
    return best


def fitted_coordinates(layout: Layout, around: Any, draws: Floats) -> Coordinates:
    """Those under which the `draws` of a pilot run, by [draw, entry], are most nearly standard."""
    first, population = first_coordinates(layout), draws[:, : layout.population]
    means = around @ draws.T
    totals = means + draws[:, layout.population :].T
    partners, members, scale_of = (
        sparse.lil_array(first.partners.shape),
        first.members,
        first.scale_of,
    )
    names, earlier = list(layout.linear), list[tuple[str, GroupEffect]]()
    for name, group in layout.groups:
        own, log_scale = _members(layout, group), None
        same = [(n, g) for n, g in earlier if (g.group, g.members) == (group.group, group.members)]
        scales = [g for n, g in same if names[:2] == [name, n] and not g.block.predictors]
        if scales and layout.linear[names[1]].parameter.scale == "log":
            scale_of[own] = _members(layout, scales[0])
            members[own, 1] = totals[scale_of[own]].mean(axis=1)
            log_scale = totals[scale_of[own]] - members[own, 1, None]
            same = [(n, g) for n, g in same if g is not scales[0]]
        others = np.array([_members(layout, g) for _, g in same], dtype=int).reshape(-1, len(own)).T
        prior = np.exp(-2 * draws[:, layout.log_sd(group)]) if group.prior else np.ones(len(draws))
        around_own = means[own] + layout.expected(draws, group).T
        best = _best_normal(totals[own], around_own, prior, log_scale, totals[others].mT)
        members[own, 0], members[own, 2:5] = best[:, 0], best[:, 1:4]
        for partner, weight in zip(others.T, best[:, 4:].T, strict=True):
            partners[own, partner] = weight
        earlier.append((name, group))
    covariance = np.atleast_2d(np.cov(population.T))
    share = min(2 * len(covariance) / len(draws), 1)  # few draws give doubtful correlations
    covariance = (1 - share) * covariance + np.diag(share * covariance.diagonal() + 1e-12)
    rotation = np.linalg.cholesky(covariance).astype(float)
    return Coordinates(population.mean(axis=0), rotation, scale_of, members, partners.tocsr())


class Target:
    """The posterior of a problem, given the responses on some `rows`."""

    def __init__(self, problem: Problem, rows: Flags | None = None) -> None:
        self.problem, self.layout = problem, problem.layout
        self.rows = problem.scored if rows is None else rows & problem.scored
        self.likelihood = problem.likelihood if rows is None else problem.likelihood_of(rows)
        trials = np.bincount(problem.pattern_of_row, self.rows).astype(float)
        self.around = around_matrix(self.layout, trials)
        self.inputs = Inputs(self.layout, self.likelihood)

    @cached_property
    def arrays(self) -> dict[str, Any]:
        likelihood, groups = self.likelihood, [group for _, group in self.layout.groups]
        priors = [(p.shape, p.rate, p.half_normal**-2) for g in groups if (p := g.prior)]
        sd_of = [self.layout.log_sd(group) for group in groups for _ in group.members]
        links = [
            (self.layout.of(group.intercept or group).start + member, self.layout.link(group))
            for group in groups
            for member in range(len(group.members))
        ]
        return {
            **self.inputs.arrays,
            **compressed("around", self.around),
            "sd_of": np.array(sd_of, dtype=np.int64),
            "links": np.array(links, dtype=np.int64),
            "sd_priors": np.array(priors, dtype=float),
            "starts": likelihood.starts,
        }

    def with_tails(self, coordinates: Coordinates, draws: Floats) -> Coordinates:
        """For those that tilt, and whose likelihood levels off at some of [draw, entry]."""
        layout, likelihood, members = self.layout, self.likelihood, coordinates.members.copy()

        def by_member(group: GroupEffect, theta: Floats) -> Floats:
            scores = likelihood.pointwise(self.inputs.at(theta))[0][likelihood.distinct_of_row]
            member = group.member_of_row[likelihood.rows] + 1
            return np.bincount(member, scores, len(group.members) + 1)[1:].astype(float)

        def gain(group: GroupEffect, theta: Floats, side: int) -> Floats:
            far = theta.copy()
            far[layout.of(group)] += side * _FAR * np.exp(theta[layout.log_sd(group)])
            return by_member(group, far) - by_member(group, theta)

        for _, group in layout.groups:
            own = _members(layout, group)
            if members[own, 0].any() and not group.block.predictors:
                up, down = (
                    np.max([gain(group, t, side) for t in draws], axis=0) for side in (1, -1)
                )
                levels_off = (np.fmax(up, down) > -_DEEPEST_PLATEAU) & (members[own, 0] > 0)
                members[own, 5] = _TAIL * np.where(up > down, 1, -1) * levels_off
        return replace(coordinates, members=members)

    def precision_at(self, draws: Floats) -> Precision:
        """Single, which is far faster, if it gives the same density at all of [draw, entry]."""
        with_gradient = self.likelihood.with_gradient
        gaps = [
            with_gradient(x, SINGLE)[0] - with_gradient(x)[0] for x in map(self.inputs.at, draws)
        ]
        return SINGLE if np.ptp(gaps) < _MOST_ROUNDING else DOUBLE


class Density:
    """A target in given coordinates."""

    def __init__(
        self, target: Target, coordinates: Coordinates, precision: Precision = DOUBLE
    ) -> None:
        likelihood, code = target.likelihood, target.likelihood.gradient_code(precision)
        call = np.array([code.address, len(likelihood.starts) - 1, likelihood.tape_size], np.int64)
        arrays = target.arrays | vars(coordinates) | compressed("partners", coordinates.partners)
        arrays |= {"likelihood": call, "trials": likelihood.data_in(precision)}
        # `data` holds bare addresses, so these must live as long as it does.
        self._alive = (
            (target, code),
            [np.ascontiguousarray(arrays[name]) for name in density.FIELDS],
        )
        self.data = np.array([(a.ctypes.data, a.size) for a in self._alive[1]], np.int64).ravel()
        self.size, self._members = target.layout.size, len(coordinates.members)
        self.precision = precision
        self.has_tails = bool(coordinates.members[:, 5].any())

    def log_posterior(self, theta: Floats) -> tuple[float, Floats]:
        slope = np.empty(self.size)
        return density.log_posterior(self.data, theta, slope), slope

    def theta(self, points: Floats) -> Floats:
        """The vectors of `Layout` at some points of NUTS."""
        flat = np.ascontiguousarray(points, dtype=float).reshape(-1, self.size)
        notes, found = np.empty((6, self._members)), np.empty(flat.shape)
        for point, theta in zip(flat.copy(), found, strict=True):
            density.unfold(self.data, point, theta, notes, False)
        return found.reshape(points.shape)

    def point(self, theta: Floats, near: Floats) -> Floats:
        """The one at a vector of `Layout`, whose population is that at the point `near`."""
        x = near.copy()
        density.unfold(self.data, x, theta.copy(), np.empty((6, self._members)), True)
        return x

    def at(self, x: Floats, log_posterior: Any = None) -> tuple[float, Floats]:
        """The log density and its gradient, by ours or by another `log_posterior` of theta."""
        x, notes = np.array(x, dtype=float), np.empty((6, self._members))
        theta, gradient = np.empty(self.size), np.empty(self.size)
        log_jacobian = density.unfold(self.data, x, theta, notes, False)
        total, slope = (log_posterior or self.log_posterior)(theta)
        density.pull_back(self.data, x, theta, notes, slope, gradient)
        return float(total) + log_jacobian, gradient
