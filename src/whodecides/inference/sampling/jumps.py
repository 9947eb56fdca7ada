"""Metropolis jumps of each person's values, between explanations that no trajectory links.

One person's choices may fit two stories, such as slow learning and a strong habit. Given all else,
people are independent, so one pass through the trials judges a proposal for each of them. It comes
from a mixture of normals that was fitted to that person's earlier draws.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from whodecides._support.arrays import Floats
from whodecides._support.compiled import kernel
from whodecides.inference.design.linear import PERSON
from whodecides.inference.likelihood.machine_code import compile_program
from whodecides.inference.results.posterior import thinned
from whodecides.inference.sampling.density import by_person
from whodecides.inference.sampling.target import Density, Target

_COMPONENTS, _ROUNDS, _SWEEPS = 4, 12, 3
_WIDER, _FROM_EVERYONE = 1.3, 0.15
"""A factor on each variance, and the share of proposals that come from all people's spread."""
_STARTS, _STOPS, _SWEEPS_TO_EXPLORE = 16, 16, 8
_PEOPLE_AT_ONCE = 50


class Mixture(NamedTuple):
    """Arrays by [person, component, ...]."""

    weights: Floats
    means: Floats
    roots: Floats
    """Of the covariances."""
    inverse_roots: Floats

    @classmethod
    def of(cls, weights: Floats, means: Floats, covariances: Floats) -> "Mixture":
        roots = np.linalg.cholesky(covariances).astype(float)
        return cls(weights, means, roots, np.linalg.inv(roots).astype(float))

    def by_component(self, points: Floats) -> Floats:
        """[person, component, point]: log densities with weights, from [person, value, point]."""
        scores = self.inverse_roots @ (points[:, None] - self.means[..., None])
        heights = self.weights * np.diagonal(self.inverse_roots, axis1=2, axis2=3).prod(axis=2)
        return np.log(heights)[..., None] - (scores * scores).sum(axis=2) / 2


@kernel
def _log_chance(mixture: Mixture, person: int, point: Floats) -> float:
    _, means, _, inverse_roots = mixture
    highest, total = -np.inf, 0.0
    for component in range(means.shape[1]):
        height, score = mixture.weights[person, component], 0.0
        for row in range(len(point)):
            standard = 0.0
            for column in range(row + 1):
                gap = point[column] - means[person, component, column]
                standard += inverse_roots[person, component, row, column] * gap
            height *= inverse_roots[person, component, row, row]
            score -= standard * standard / 2
        if score > highest:
            highest, total = score, total * np.exp(highest - score) + height
        else:
            total += height * np.exp(score - highest)
    return highest + np.log(total)


@kernel
def _propose(mixture: Mixture, person: int, luck: float, normal: Floats, point: Floats) -> None:
    component = 0
    while component < mixture.means.shape[1] - 1 and luck > mixture.weights[person, component]:
        luck, component = luck - mixture.weights[person, component], component + 1
    for row in range(len(point)):
        point[row] = mixture.means[person, component, row]
        for column in range(row + 1):
            point[row] += mixture.roots[person, component, row, column] * normal[column]


@kernel
def _jump(
    posterior: Any, theta: Floats, centres: Floats, mixture: Mixture, luck: Floats, normal: Floats
) -> None:
    """Move `theta`. `luck` is [sweep, person, 2] and `normal` [sweep, person, value]."""
    data, code, person_of_run, places = posterior
    tried, point, (people, values) = theta.copy(), np.empty(places.shape[1]), places.shape
    held, log_chances = np.empty(people), np.empty(people)
    for sweep in range(-1, len(luck)):  # the first pass weighs what is held
        for person in range(people):
            if sweep >= 0:
                _propose(mixture, person, luck[sweep, person, 0], normal[sweep, person], point)
            for value in range(values):
                if sweep >= 0:
                    tried[places[person, value]] = point[value] - centres[person, value]
                point[value] = tried[places[person, value]] + centres[person, value]
            log_chances[person] = _log_chance(mixture, person, point)
        scores = by_person(data, code, tried, person_of_run, places)
        for person in range(people):
            offered = scores[person] - log_chances[person]
            if sweep < 0 or offered - held[person] > np.log(luck[sweep, person, 1]):
                held[person] = offered
                for value in range(values):
                    theta[places[person, value]] = tried[places[person, value]]


def _moments(points: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Each component's weight, mean and covariance, from its `shares` of the points."""
    sizes = shares.sum(axis=2) + 1e-9
    means = shares @ points.mT / sizes[..., None]
    gaps = points[:, None] - means[..., None]
    # A few draws' worth of the person's whole spread keeps a small component from collapsing.
    floor = np.eye(points.shape[1]) * (points.var(axis=2) + 1e-12)[:, None, None]
    covariances = ((gaps * shares[:, :, None]) @ gaps.mT + floor) / (sizes[..., None, None] + 1)
    return sizes / points.shape[2], means, covariances


def _fitted(points: Floats) -> tuple[Floats, ...]:
    """By EM, from slices along the direction in which a person's draws vary most."""
    spread = _moments(points, np.ones_like(points[:, :1]))[2]
    along = np.linalg.eigh(spread)[1][..., -1] @ points
    part = along.argsort(axis=2).argsort(axis=2) * _COMPONENTS // points.shape[2]
    moments = _moments(points, (part == np.arange(_COMPONENTS)[:, None]).astype(float))
    for _ in range(_ROUNDS):
        moments = _moments(points, softmax(Mixture.of(*moments).by_component(points), axis=1))
    weights, means, covariances = moments
    weights = (weights + 1 / _COMPONENTS) / 2  # the chains may not have weighed the stories rightly
    return weights, means, _WIDER * covariances


class Jumps:
    """Proposals for a target, from its earlier `draws` by [draw, entry]."""

    def __init__(
        self, target: Target, density: Density, draws: Floats, rng: np.random.Generator
    ) -> None:
        layout, likelihood = target.layout, target.likelihood
        own = [group for _, group in layout.groups if group.group == PERSON]
        self._target, self._groups = target, [g for g in own if g.members == own[-1].members]
        if not own:
            return
        self._places = np.column_stack([np.arange(layout.size)[layout.of(g)] for g in self._groups])
        self._around = target.around[self._places.ravel() - layout.population][
            :, : layout.population
        ]
        code = compile_program(likelihood.program, "by_run", density.precision)
        person_of_run = own[-1].member_of_row[likelihood.row_of_run].astype(np.int64)
        self._posterior = density.data, code.address, person_of_run, self._places
        self._alive = density, code
        totals = np.dstack([theta[self._places] + self._centres(theta) for theta in draws])
        pooled = np.hstack(list(totals))[None]
        everyone = [
            each.repeat(len(totals), axis=0)
            for each in _moments(pooled, np.ones_like(pooled[:, :1]))
        ]
        totals = np.dstack(
            [totals, *self._explore(Mixture.of(*everyone), thinned(draws, _STARTS), rng)]
        )
        parts = np.array_split(totals, -(-len(totals) // _PEOPLE_AT_ONCE))
        own_parts = list(map(np.concatenate, zip(*map(_fitted, parts), strict=True)))
        own_parts[0], everyone[0] = (
            (1 - _FROM_EVERYONE) * own_parts[0],
            _FROM_EVERYONE * everyone[0],
        )
        self._mixture = Mixture.of(*map(np.hstack, zip(own_parts, everyone, strict=True)))

    def _explore(
        self, everyone: Mixture, starts: Floats, rng: np.random.Generator
    ) -> Iterator[Floats]:
        """Let each person try other people's values, to find stories that no chain has met."""
        for theta in starts:
            for _ in range(_STOPS):
                theta = self._sweep(theta, everyone, _SWEEPS_TO_EXPLORE, rng)
                yield theta[self._places] + self._centres(theta)

    def _centres(self, theta: Floats) -> Floats:
        """What the population adds to each person's deviations."""
        return (self._around @ theta[: self._target.layout.population]).reshape(self._places.shape)

    def __call__(self, theta: Floats, rng: np.random.Generator) -> Floats:
        """The vector after a few proposals to each person."""
        return self._sweep(theta, self._mixture, _SWEEPS, rng) if self._groups else theta

    def _sweep(
        self, theta: Floats, mixture: Mixture, sweeps: int, rng: np.random.Generator
    ) -> Floats:
        theta, (people, values) = theta.copy(), self._places.shape
        luck, normal = (
            rng.random((sweeps, people, 2)),
            rng.standard_normal((sweeps, people, values)),
        )
        _jump(self._posterior, theta, self._centres(theta), mixture, luck, normal)
        return theta
