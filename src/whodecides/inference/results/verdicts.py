"""Which differences are clear. All that is said of one term shares one error rate."""

import numpy as np
from scipy.special import ndtr
from scipy.stats import rankdata

from whodecides._support.arrays import Flags, Floats

ERROR_RATE, FOR_OTHER_ROUTES = 0.05, 0.01
"""Of a term, and the part of it that goes to parameters which the user did not ask about."""
LITTLE_LEARNED = 0.5
"""Under this share of its prior's variance removed, the size of an estimate is no finding."""


def shared_tail(draws: Floats, rate: float) -> float:
    """The tail that each of [quantity, draw] may leave out, for all together to leave out `rate`.

    It is Bonferroni's for unrelated quantities, and `rate` / 2 for ones that say the same thing.
    """
    count, size = draws.shape
    ranks = (rankdata(draws, axis=1) - 0.5) / size
    extremes = np.minimum(ranks, 1 - ranks).min(axis=0)
    return float(np.clip(np.quantile(extremes, rate), rate / 2 / count, rate / 2))


def clear_among(draws: Floats, above_zero: Floats, asked: Flags) -> Flags:
    """For one term's differences: whether each one's sign is settled.

    As in Holm's method, those that are settled pass their share on to the rest.

    Args:
        draws: [difference, draw], for how they go together.
        above_zero: The chance that each is positive.
        asked: Whether it is in the response, or in a parameter whose formula named the term.
    """
    doubt, clear = np.minimum(above_zero, 1 - above_zero), np.zeros(len(draws), dtype=bool)
    while not clear.all():
        families = [members for members in (asked & ~clear, ~asked & ~clear) if members.any()]
        rates = (ERROR_RATE - FOR_OTHER_ROUTES, FOR_OTHER_ROUTES) if families[1:] else (ERROR_RATE,)
        tails = np.zeros(len(draws))
        for members, rate in zip(families, rates, strict=True):
            tails[members] = shared_tail(draws[members], rate)
        if not (doubt < tails).any():
            break
        clear |= doubt < tails
    return clear


def is_the_priors_doing(above_zero: float, prior_mean: float, prior_sd: float) -> bool:
    """Whether a prior that leans one way, more than the data, may have settled a sign."""
    prior = float(ndtr(np.sign(above_zero - 0.5) * prior_mean / prior_sd))
    doubt = max(min(above_zero, 1 - above_zero), 1e-4)
    odds_needed = (1 - ERROR_RATE / 2) / (ERROR_RATE / 2)
    return prior > 0.51 and (1 - doubt) * (1 - prior) < odds_needed * doubt * prior
