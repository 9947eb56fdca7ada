"""The PyMC model: people's parameters are normal, on each one's scale, around a population's.

Every free variable is standardised, so that 0 is near the centre of its prior.
"""

from typing import Any

import numba
import numpy as np
import nutpie
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.gradient import disconnected_type
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.link.numba.dispatch.basic import numba_funcify
from scipy.linalg import helmert

from whodecides.advice.arrays import Values
from whodecides.inference.coordinates import can_tilt, first_coordinates
from whodecides.inference.cues import Choices, likelihood_inputs
from whodecides.inference.layout import SPREAD_SHAPE, Layout
from whodecides.inference.likelihood import log_likelihood


class _Likelihood(Op):
    """Each cell's log-likelihood. The kernel finds the gradient as it goes, as a second output."""

    __props__ = ()

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, list(inputs), [pt.dvector(), pt.dmatrix()])

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0], outputs[1][0] = log_likelihood(*map(np.ascontiguousarray, inputs))

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[index == 0, False] for index in range(len(node.inputs))]

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        return [outputs[1] * cotangents[0], *(disconnected_type() for _ in inputs[1:])]

    L_op: Any = pullback  # its name in PyTensor 2


@numba_funcify.register(_Likelihood)
def _compiled_likelihood(op: Op, **_: Any) -> Any:
    def likelihood(inputs: Any, cues: Any, sign: Any, count: Any, starts: Any) -> Any:
        return log_likelihood(np.ascontiguousarray(inputs), cues, sign, count, starts)

    return numba.njit(likelihood)


def _vary(name: str, around: Any, layout: Layout) -> Any:
    """[parameter, member]: normal around `around`, with a fitted SD for each parameter.

    The values are written in the terms of `coordinates`, whose Jacobian joins their prior.
    """
    spread, first = layout.spread_of(name)[:, None], first_coordinates(layout, name)
    centring, offset, tilt = (pm.Data(f"{name}_{k}", v) for k, v in first._asdict().items())
    ratio = pm.Gamma(f"{name}_ratio", SPREAD_SHAPE, SPREAD_SHAPE, shape=spread.shape)
    sd = pm.Deterministic(f"{name}_sd", spread * ratio)
    step = spread * pm.Flat(f"{name}_step", shape=layout.levels[name])
    origin, log_scale = (1 - centring) * around + offset, (1 - centring) * pt.log(ratio)
    if can_tilt(layout, name):
        log_scale += tilt * (origin + pt.exp(log_scale) * step)[1]
    values = pm.Deterministic(name, origin + pt.exp(log_scale) * step)
    pm.Potential(f"{name}_prior", pm.logp(pm.Normal.dist(around, sd), values) + log_scale)
    return values


def _shifts(layout: Layout) -> Any:
    """[parameter, condition], summing to 0. Any two differ by about the mean's prior SD."""
    count, conditions = layout.affected, len(layout.design.conditions)
    contrasts = pm.Normal("contrasts", shape=(count, conditions - 1, 1))
    size = layout.uncertainty[:count, None] / np.sqrt(2)
    return pm.Deterministic("shift", size * (contrasts * helmert(conditions)).sum(axis=1))


def _cell_values(layout: Layout) -> list[Any]:
    """Each parameter's scaled value: by cell, or one for all."""
    design, varying = layout.design, layout.varying
    standard_mean = pm.Normal("standard_mean", shape=len(layout.names))
    mean = pm.Deterministic("mean", layout.centre + layout.uncertainty * standard_mean)
    values = [mean[index] for index in range(len(layout.names))]
    by_cell = _shifts(layout)[:, design.condition_of_cell] if layout.affected else 0
    if varying:
        around = mean[:varying, None] + (0 if design.within else by_cell)
        people = _vary("person", around, layout)
        people = people[:, design.person_of_cell] if design.within else people
        values[:varying] = [people[index] for index in range(varying)]
    if design.within and layout.affected:
        cells = by_cell + (people if varying else mean[:, None])[: layout.affected]
        if varying:
            cells = _vary("cell", cells, layout)
        values[: layout.affected] = [cells[index] for index in range(layout.affected)]
    return values


def hierarchical_model(layout: Layout, choices: Choices, values: Values) -> pm.Model:
    """The choices are data, so one compiled model serves every table with this layout."""
    with pm.Model(check_bounds=False) as model:
        scaled = dict(zip(layout.names, _cell_values(layout), strict=True))
        inputs = likelihood_inputs(layout.model, values, scaled)
        by_cell = pt.stack([pt.zeros(layout.design.cells, "float64") + each for each in inputs])
        data = [pm.Data(name, array) for name, array in choices._asdict().items()]
        pm.Potential("choices", _Likelihood().make_node(by_cell, *data).outputs[0])
    return model


def compiled_model(layout: Layout, example: Choices, values: Values) -> Any:
    """PyTensor writes no code to disk here, so jobs that start together cannot collide."""
    with pytensor.config.change_flags(cxx="", numba__cache=False, mode="FAST_COMPILE"):
        return nutpie.compile_pymc_model(hierarchical_model(layout, example, values))
