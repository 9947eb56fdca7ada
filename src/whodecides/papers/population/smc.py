"""Fitting a population to a group's statistics, by synthetic likelihood and PyMC's SMC."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.op import Op

from whodecides._support.arrays import Floats
from whodecides._support.streams import stream, stream_key
from whodecides.papers.population.traits import FITTED, PRECISION, SD_PRIOR_SHAPE, Bank, Traits

_GROUPS = 200


def synthetic_log_likelihood(simulated: Floats, observed: Floats) -> float:
    """The observed statistics under a normal fitted to [group, statistic], but for a constant."""
    covariance = np.cov(simulated, rowvar=False) + np.diag(PRECISION**2)
    gap = observed - simulated.mean(axis=0)
    return -0.5 * float(gap @ np.linalg.solve(covariance, gap) + np.linalg.slogdet(covariance)[1])


class _Likelihood(Op):
    itypes = (pt.dvector, pt.dvector)
    otypes = (pt.dscalar,)

    def __init__(self, sample: Callable[[Floats, Floats], Floats], observed: Floats) -> None:
        self.sample, self.observed = sample, observed

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        simulated = self.sample(*inputs)[:, : len(FITTED)]
        outputs[0][0] = np.array(synthetic_log_likelihood(simulated, self.observed))


def fit_population(
    bank: Bank, traits: Traits, observed: pd.Series, draws: int, seed: int, chain: int
) -> pd.DataFrame:
    """One chain's draws of each trait's mean and SD. Only the `FITTED` statistics are read."""
    sample = bank.sampler(_GROUPS, stream(seed, "population", "groups", chain))
    likelihood = _Likelihood(sample, observed[list(FITTED)].to_numpy())
    centre, uncertainty, spread = np.array(
        [(trait.centre, trait.uncertainty, trait.spread) for trait in traits.values()]
    ).T
    with pm.Model():
        mean = pm.Normal("mean", centre, uncertainty)
        sd = pm.Gamma("sd", SD_PRIOR_SHAPE, SD_PRIOR_SHAPE / spread)
        pm.Potential("statistics", likelihood(mean, sd))
        posterior = pm.sample_smc(
            draws,
            chains=1,
            cores=1,
            random_seed=stream_key(seed, "population", "smc", chain),
            progressbar=False,
            compute_convergence_checks=False,
        )["posterior"]
    columns = {
        f"{name}_{part}": posterior[part].to_numpy()[0, :, index]
        for index, name in enumerate(traits)
        for part in ("mean", "sd")
    }
    return pd.DataFrame({"chain": chain, **columns})
