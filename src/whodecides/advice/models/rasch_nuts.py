"""The same belief by PyMC's NUTS, as the paper found it."""

from collections.abc import Sequence

import numpy as np

from whodecides._support.arrays import Floats, Values
from whodecides._support.progress import progress


class SampledBelief:
    """Stands in for a `RaschBelief`. Own outcomes do not depend on asking, so it samples ahead."""

    def __init__(self, bounds: Floats) -> None:
        self._bounds, self._trial = bounds, 0

    def update(self, difficulty: Floats, correct: Floats) -> None:
        self._trial += 1

    def upper_bound(self) -> Floats:
        return self._bounds[self._trial]


def sample_bounds(
    difficulty: Floats, correct: Floats, values: Values, seeds: Sequence[int]
) -> Floats:
    """The 1 − λ quantile of θ before each trial. Arrays are [trial, person].

    One run for each person samples all their posteriors: θ[t] sees the trials before t.
    """
    import pymc as pm

    trials, people = difficulty.shape
    now, earlier = np.tril_indices(trials, k=-1)
    mean, sd, tail = (np.full(people, values[k]) for k in ("ability_mean", "ability_sd", "tail"))
    with pm.Model():
        prior = pm.Data("prior", np.ones(2))
        felt, sign = pm.Data("felt", np.zeros(trials)), pm.Data("sign", np.zeros(trials))
        ability = pm.Normal("ability", prior[0], prior[1], shape=trials)
        # Eq 5. A sign of 0, for an outcome that was not seen, leaves a constant.
        misfit = pm.math.log1pexp(-sign[earlier] * (ability[now] - felt[earlier]))
        pm.Potential("outcomes", -misfit.sum())

        bounds = np.empty((trials, people))
        with progress("Sampling abilities", people) as advance:
            for person, seed in enumerate(seeds):
                pm.set_data(
                    {
                        "prior": np.array([mean[person], sd[person]], dtype=float),
                        "felt": difficulty[:, person],
                        "sign": np.nan_to_num(2.0 * correct[:, person] - 1),
                    }
                )
                trace = pm.sample(
                    values["ability_draws"],
                    tune=400,
                    chains=1,
                    nuts_sampler="pymc",
                    random_seed=seed,
                    progressbar=False,
                    compute_convergence_checks=False,
                )
                draws = trace.posterior["ability"].to_numpy()[0]
                bounds[:, person] = np.quantile(draws, 1 - tail[person], axis=0)
                advance(1)
    return bounds
