"""The posterior means of the model in delta.stan, with no Markov chain.

Given the population, people are independent and have two parameters each, so a grid integrates
them out. Importance sampling does the same for the population's four.
"""

from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, logit, softmax

RATES, SENSITIVITIES = np.arange(-24, 24, 0.2), np.arange(-11, 10, 0.1)
"""On the logit and the log scale."""


def _likelihood(choices: Any, outcomes: Any) -> Any:
    """One person's, by [rate, sensitivity], up to a factor."""
    values, total = np.zeros((4, len(RATES))), np.zeros((len(RATES), len(SENSITIVITIES)))
    for choice, outcome in zip(choices, outcomes, strict=True):
        leads = (np.delete(values, choice, 0) - values[choice])[..., None] * np.exp(SENSITIVITIES)
        total -= np.log1p(np.exp(leads.clip(-40, 60)).sum(axis=0))
        values[choice] += expit(RATES) * (outcome - values[choice])
    return np.exp(total - total.max())


def exact_means(choices: Any, outcomes: Any, near: Any) -> tuple[Any, Any]:
    """Those of mu, sigma, each A and each log tau, and the variances of their errors.

    `choices`, from 0, and `outcomes` are by [person, trial]. The draws of mu and sigma in `near`
    only place the proposal.
    """
    grids = np.array([_likelihood(*own) for own in zip(choices, outcomes, strict=True)])
    proposal = stats.multivariate_t(near.mean(axis=0), 1.3 * np.cov(near.T), df=8, seed=1)
    drawn, log_weights, means = proposal.rvs(3000), [], []
    for part in np.array_split(drawn[(drawn[:, 2:] > 0).all(axis=1)], 15):
        by_rate = stats.norm.pdf(RATES[:, None], part[:, 0], part[:, 2])
        by_sensitivity = stats.norm.pdf(SENSITIVITIES[:, None], part[:, 1], part[:, 3])
        mass = grids @ by_sensitivity * by_rate
        tilted, evidence = grids * SENSITIVITIES @ by_sensitivity * by_rate, mass.sum(axis=1)
        prior = stats.norm.logpdf(part[:, :2], [logit(0.3), 0], 1.5)
        prior += stats.gamma.logpdf(part[:, 2:], 2, scale=[0.5, 0.35])
        log_weights.append(np.log(evidence).sum(axis=0) + prior.sum(axis=1) - proposal.logpdf(part))
        own = expit(RATES) @ mass / evidence, tilted.sum(axis=1) / evidence
        means.append(np.vstack([part.T, *own]))
    weights, each = softmax(np.concatenate(log_weights)), np.hstack(means)
    mean = each @ weights
    return mean, (each - mean[:, None]) ** 2 @ weights**2
