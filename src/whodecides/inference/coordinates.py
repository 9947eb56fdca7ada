"""The coordinates in which NUTS moves. They change how fast it mixes, and not the model.

A member of a level, such as a person in the population, has the value

    (1 − centring) × around + offset + spread × ratio ** (1 − centring) × exp(tilt × second) × step

where `ratio` is the level's SD over `spread`, and NUTS moves `step`. A centring of 0 suits a member
of whom the data say little, and 1 one of whom they say much (Gorinova, Moore and Hoffman 2020).
Only the first parameter has a tilt, and `second` is the member's value of the next: data pin a cost
down to within a multiple of the temperature, which would otherwise make a funnel of each person.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from whodecides.advice.arrays import Floats
from whodecides.inference.layout import Layout
from whodecides.inference.posterior import Posterior

_CENTRINGS = np.linspace(0, 1, 11)
_TILTS = np.linspace(0, 1, 5)


class Coordinates(NamedTuple):
    """Arrays by [parameter, member]."""

    centring: Floats
    offset: Floats
    tilt: Floats


def can_tilt(layout: Layout, level: str) -> bool:
    return layout.levels[level][0] > 1 and layout.parameters[layout.names[1]].scale == "log"


def first_coordinates(layout: Layout, level: str) -> Coordinates:
    half = np.full(layout.levels[level], 0.5)
    return Coordinates(half, half * layout.centre[: len(half), None], np.zeros_like(half))


def _decorrelating_offset(rest: Floats, shrink: Floats) -> Floats:
    """The offset that leaves (rest − offset) × shrink the least variance over [draw, member]."""
    steps, shrink = rest * shrink, shrink - shrink.mean(axis=0)
    return (steps * shrink).sum(axis=0) / ((shrink**2).sum(axis=0) + 1e-12)


def fitted_coordinates(pilot: Posterior, level: str) -> Coordinates:
    """For each member, those under which the pilot's steps are closest to independent normals."""
    shape = pilot.layout.levels[level]
    values = pilot.draws[level].reshape(-1, *shape)
    around = np.broadcast_to(pilot.around(level), pilot.draws[level].shape).reshape(values.shape)
    log_sd = np.log(pilot.draws[f"{level}_sd"]).reshape(-1, shape[0], 1)
    best, least = np.zeros((len(Coordinates._fields), *shape)), np.full(shape, np.inf)
    for row in range(shape[0]):
        tilts = _TILTS if row == 0 and can_tilt(pilot.layout, level) else [0.0]
        for centring, tilt in product(_CENTRINGS, tilts):
            rest = values[:, row] - (1 - centring) * around[:, row]
            log_scale = (1 - centring) * log_sd[:, row] + (tilt * values[:, 1] if tilt else 0)
            shrink, offset = np.exp(-log_scale), centring * around[:, row].mean(axis=0)
            if tilt:
                offset = _decorrelating_offset(rest, shrink)
            loss = np.log(((rest - offset) * shrink).std(axis=0) + 1e-12) + log_scale.mean(axis=0)
            candidate = np.broadcast_arrays(centring, offset, tilt)
            best[:, row] = np.where(loss < least[row], candidate, best[:, row])
            least[row] = np.fmin(least[row], loss)
    return Coordinates(*best)
