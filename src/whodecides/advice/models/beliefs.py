"""Beliefs of many people at once: Beta (Eq 1), by the delta rule, or of ability by NUTS."""

from collections.abc import Sequence
from functools import lru_cache
from numbers import Real

import numpy as np
from scipy.special import betaincinv

from whodecides._support.arrays import Flags, Floats, Values
from whodecides._support.progress import progress

_REMEMBERED_COUNTS = 512


@lru_cache(maxsize=16)
def _known_quantiles(prior_right: float, prior_wrong: float, level: float) -> Floats:
    """Quantiles by (right, wrong) counts, filled in as they are needed: each is slow to find."""
    return np.full((_REMEMBERED_COUNTS, _REMEMBERED_COUNTS), np.nan)


class BetaBelief:
    """Counts of right and wrong answers on top of a prior."""

    def __init__(self, people: int, prior_right: Floats, prior_wrong: Floats, tail: Floats) -> None:
        self.right = np.zeros(people, dtype=np.intp)
        self.wrong = np.zeros(people, dtype=np.intp)
        self._prior = (prior_right, prior_wrong)
        self._level = 1 - tail
        self._updates = 0
        given = (*self._prior, tail)
        shared = all(isinstance(value, Real) for value in given)
        self._symbolic = not all(isinstance(value, Real | np.ndarray) for value in given)
        self._known = _known_quantiles(*map(float, (*self._prior, self._level))) if shared else None
        self._bound = np.full(people, np.nan)

    def update(self, correct: Floats) -> None:
        """Count an outcome of 1 or 0. NaN is an outcome that was not seen."""
        self.right += correct == 1
        self.wrong += correct == 0
        self._bound = np.where(np.isnan(correct), self._bound, np.nan)
        self._updates += 1

    def mean(self) -> Floats:
        right, wrong = self._prior[0] + self.right, self._prior[1] + self.wrong
        return right / (right + wrong)

    def quantile(self, level: Floats | float) -> Floats:
        return betaincinv(self._prior[0] + self.right, self._prior[1] + self.wrong, level)

    def upper_bound(self) -> Floats:
        """The 1 − λ quantile."""
        if self._symbolic:  # a fit is following the prior's parameters through the model
            return self.quantile(self._level)
        known = self._known if self._updates < _REMEMBERED_COUNTS else None
        if known is not None:
            self._bound = known[self.right, self.wrong]
        new = np.isnan(self._bound)
        if new.any():
            right, wrong = self._prior[0] + self.right, self._prior[1] + self.wrong
            betaincinv(right, wrong, self._level, out=self._bound, where=new)
            if known is not None:
                known[self.right, self.wrong] = self._bound
        return self._bound


def delta_rule(estimate: Floats, outcome: Floats, rate: Floats) -> Floats:
    """Move a share `rate` of the way to the outcome, where one was seen."""
    return np.where(np.isnan(outcome), estimate, estimate + rate * (outcome - estimate))


def own_belief(people: int, values: Values) -> BetaBelief:
    return BetaBelief(people, values["own_prior_right"], values["own_prior_wrong"], values["tail"])


def ai_belief(people: int, values: Values) -> BetaBelief:
    return BetaBelief(people, values["ai_prior_right"], values["ai_prior_wrong"], values["tail"])


def evidence_about_ai(asked: Flags, advice_correct: Floats, values: Values) -> Floats:
    """The advice's outcome where it was asked. Elsewhere nothing or, as Eq 1 prints, a failure."""
    return np.where(asked, advice_correct, 0 if values["unasked_trials"] == "failures" else np.nan)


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
