"""All that differs between PyMC 5 with ArviZ 0.23 and PyMC 6 with ArviZ 1."""

import warnings

import numpy as np
import xarray as xr

from whodecides.advice.arrays import Floats

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # ArviZ 0.23 announces its successor
    import arviz

_ARVIZ_1 = not arviz.__version__.startswith("0.")


def smoothed_log_weights(log_likelihood: Floats, efficiency: float) -> tuple[Floats, Floats]:
    """PSIS for leaving out each choice of [choice, draw]: normalised weights, and Pareto k."""
    if _ARVIZ_1:
        from arviz_stats.base import array_stats

        return array_stats.psislw(log_likelihood, r_eff=efficiency)
    with np.errstate(over="ignore"):
        return arviz.psislw(-log_likelihood, reff=efficiency)


def convergence(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """R-hat, bulk ESS and tail ESS of each quantity in [chain, draw, quantity]."""
    data = xr.Dataset({"x": (("chain", "draw", "quantity"), draws)})
    with np.errstate(all="ignore"):  # a stuck chain has no variance
        rhat, bulk = arviz.rhat(data), arviz.ess(data, method="bulk")
        tail = arviz.ess(data, method="tail", prob=(0.05, 0.95))
    return rhat["x"].to_numpy(), bulk["x"].to_numpy(), tail["x"].to_numpy()
