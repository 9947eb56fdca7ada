"""ArviZ, in a way that suits both 0.23 (with PyMC 5) and 1 (with PyMC 6)."""

import warnings
from typing import Any

import numpy as np
import xarray as xr

from whodecides.advice.arrays import Floats

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)  # ArviZ 0.23 announces its successor
    import arviz
    import nutpie as nutpie


def for_arviz(tree: xr.DataTree) -> Any:
    """ArviZ 0.23 wants a class of its own, whose groups are reached in the same way."""
    return arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree


def convergence(draws: Floats) -> tuple[Floats, Floats, Floats]:
    """R-hat, bulk ESS and tail ESS of each quantity in [chain, draw, quantity]."""
    data = xr.Dataset({"x": (("chain", "draw", "quantity"), draws)})
    with np.errstate(all="ignore"):  # a stuck chain has no variance
        rhat, bulk = arviz.rhat(data), arviz.ess(data, method="bulk")
        tail = arviz.ess(data, method="tail", prob=(0.05, 0.95))
    return rhat["x"].to_numpy(), bulk["x"].to_numpy(), tail["x"].to_numpy()
