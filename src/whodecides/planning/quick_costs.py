"""Each person's cost, or another parameter, in a millisecond, for the many fits of a power curve.

The likelihood is tabulated over that parameter, with the others averaged over the simulated
population. A normal population is then fitted to one study's people by EM. It ignores their
conditions, so that a t-test on the posterior means keeps its level.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logsumexp, softmax

from whodecides._support.arrays import Floats
from whodecides.advice.history import history_of
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.likelihood.recording import record
from whodecides.inference.likelihood.tabulating import tabulate
from whodecides.inference.problem import symbolic
from whodecides.planning.cohorts import Cohort

_GRID_POINTS, _GRID_SDS, _NARROWEST_SD = 61, 4, 0.005
_NODES, _EM_STEPS = 3, 30


def grid_of(cohort: Cohort, name: str, change: float) -> Floats:
    """On the parameter's scale."""
    reach = _GRID_SDS * max(cohort.sd[name], _NARROWEST_SD) + abs(change) / 2
    return cohort.scaled(name) + change / 2 + reach * np.linspace(-1, 1, _GRID_POINTS)


def likelihoods(
    table: pd.DataFrame,
    cohort: Cohort,
    name: str,
    grid: Floats,
    advice: AdviceSettings,
    nodes: int,
    tabulated: bool,
) -> Floats:
    """[person, grid point], as logarithms. Gauss-Hermite nodes stand for the other parameters."""
    model, values = cohort.model, cohort.model.default_values(advice) | cohort.typical
    free = {key: each for key, each in model.fitted_parameters().items() if key in cohort.sd}
    history, symbols = history_of(table, model, values, nodes), symbolic(values, free)
    beliefs = (
        tabulate(model, history, values, free) if tabulated else record(model, history, symbols)
    )
    likelihood = Likelihood(
        model, beliefs, history, symbols, ~np.isnan(history.choice), history.session
    )
    people, places = (
        history.session[-1] + 1,
        (history.session[likelihood.rows], likelihood.distinct_of_row),
    )
    summing = sparse.csr_array(
        (np.ones(len(likelihood.rows)), places), (people, places[1].max() + 1)
    )
    standard, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    others = [key for key in cohort.sd if key != name]
    picks, found = np.array(list(product(range(_NODES), repeat=len(others))), dtype=int), []
    for pick, value in product(picks, grid):
        scaled = {
            k: cohort.scaled(k) + cohort.sd[k] * standard[i]
            for k, i in zip(others, pick, strict=True)
        }
        by_person = {key: np.full(people, each) for key, each in (scaled | {name: value}).items()}
        found.append(summing @ likelihood.pointwise(likelihood.inputs(by_person))[0])
    by_node = np.reshape(found, (len(picks), len(grid), people))
    return logsumexp(by_node, axis=0, b=weights[picks].prod(axis=1)[:, None, None]).T


def estimates(log_likelihoods: Floats, grid: Floats) -> Floats:
    """The posterior mean for each row."""
    log_prior, finest = np.zeros(len(grid)), (grid[1] - grid[0]) ** 2
    for _ in range(_EM_STEPS):
        posterior = softmax(log_likelihoods + log_prior, axis=1)
        pooled = posterior.mean(axis=0)
        squares = (grid - pooled @ grid) ** 2
        log_prior = -squares / (2 * max(pooled @ squares, finest))
    return posterior @ grid
