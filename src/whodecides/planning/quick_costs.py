"""Each person's cost in a millisecond, for the thousands of fits behind a power curve.

The likelihood is tabulated over cost, with the other parameters averaged over the simulated
population. A normal population of costs is then fitted to one study's people by EM. It ignores
their conditions, so that a t-test on the posterior means keeps its level.
"""

from itertools import product

import numpy as np
from scipy.special import logsumexp, softmax

from whodecides.advice.arrays import Floats
from whodecides.inference.cues import likelihood_inputs
from whodecides.inference.likelihood import log_likelihoods
from whodecides.inference.problem import Problem
from whodecides.planning.cohorts import Cohort

_GRID_POINTS, _GRID_SDS, _NARROWEST_SD = 61, 4, 0.005
_NODES, _EM_STEPS = 3, 30


def cost_grid(cohort: Cohort, change: float) -> Floats:
    reach = _GRID_SDS * max(cohort.sd["cost"], _NARROWEST_SD) + abs(change) / 2
    return cohort.typical["cost"] + change / 2 + reach * np.linspace(-1, 1, _GRID_POINTS)


def cost_likelihoods(problem: Problem, cohort: Cohort, costs: Floats) -> Floats:
    """[cell, cost], as logarithms. Gauss-Hermite nodes stand for the other parameters."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    picks = np.array(list(product(*([0] if n == "cost" else range(_NODES) for n in cohort.sd))))
    values = cohort.people(nodes[picks.repeat(len(costs), axis=0)])
    values["cost"] = np.tile(costs, len(picks))
    with np.errstate(divide="ignore"):  # a lapse rate of 0
        scaled = {n: p.to_scale(values[n]) for n, p in problem.layout.parameters.items()}
    inputs = likelihood_inputs(cohort.model, problem.values, scaled)
    table = log_likelihoods(
        np.column_stack(np.broadcast_arrays(*inputs)), *problem.everything.choices
    )
    by_node = table.reshape(len(table), len(picks), len(costs))
    return logsumexp(by_node, axis=1, b=weights[picks].prod(axis=1)[:, None])


def estimated_costs(log_likelihoods: Floats, costs: Floats) -> Floats:
    """The posterior mean for each row."""
    log_prior, finest = np.zeros(len(costs)), (costs[1] - costs[0]) ** 2
    for _ in range(_EM_STEPS):
        posterior = softmax(log_likelihoods + log_prior, axis=1)
        pooled = posterior.mean(axis=0)
        squares = (costs - pooled @ costs) ** 2
        log_prior = -squares / (2 * max(pooled @ squares, finest))
    return posterior @ costs
