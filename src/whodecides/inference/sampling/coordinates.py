"""The coordinates in which NUTS moves. They change how fast it mixes, and not the model.

A member of a group, such as a person, has a total: its deviation plus `around`, the average of all
earlier terms on its trials. If its data were one normal measurement of that total, of precision
`evidence`, the total would be normal given the rest, with

    precision = 1 / SD² + evidence      mean = (around / SD² + pull) / precision

NUTS moves the standard score under that normal. This is centred for a member of whom the data say
much, and not for one of whom they say little (Papaspiliopoulos, Roberts and Sköld 2007). Data pin
a cost down to within a multiple of the temperature, so the evidence on a first parameter may
`tilt` with the second. The population's unknowns are rotated to be uncorrelated.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from whodecides._support.arrays import Floats, Whole
from whodecides.inference.design.layout import Layout
from whodecides.inference.design.linear import GroupEffect

_EVIDENCE = np.append(0, np.exp(np.arange(-2.5, 9, 0.5)))
"""As multiples of the prior's precision."""
_TILTS = (0, 0.5, 1)


@dataclass(frozen=True)
class Coordinates:
    centre: Floats
    rotation: Floats
    scale_of: Whole
    """For each member, the one whose total is the log of its scale."""
    members: Floats
    """For each: the tilt, the usual log scale, the evidence, and the pull's level and rise."""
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
    members = np.zeros((count, 5))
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
        members[own, 0], members[own, 2:] = best[:, 0], best[:, 1:4]
        for partner, weight in zip(others.T, best[:, 4:].T, strict=True):
            partners[own, partner] = weight
        earlier.append((name, group))
    covariance = np.atleast_2d(np.cov(population.T))
    share = min(2 * len(covariance) / len(draws), 1)  # few draws give doubtful correlations
    covariance = (1 - share) * covariance + np.diag(share * covariance.diagonal() + 1e-12)
    rotation = np.linalg.cholesky(covariance).astype(float)
    return Coordinates(population.mean(axis=0), rotation, scale_of, members, partners.tocsr())
