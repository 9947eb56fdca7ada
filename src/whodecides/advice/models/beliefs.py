"""Beliefs about an accuracy, for many people at once: Beta (Eq 1), or by the delta rule."""

from functools import lru_cache
from numbers import Real

import numpy as np
from scipy.special import betaincinv

from whodecides._support.arrays import Flags, Floats, Values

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
