"""How well a posterior predicts each choice."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from whodecides.advice.arrays import Floats
from whodecides.inference.cues import Selection
from whodecides.inference.libraries import smoothed_log_weights
from whodecides.inference.likelihood import chances
from whodecides.inference.posterior import Posterior
from whodecides.inference.problem import Problem

_CHOICES_AT_ONCE = 500
_CERTAIN = 1e-6
"""A choice whose log-likelihood varies less than this over the draws has no tail to smooth."""


def _chances(problem: Problem, posterior: Posterior, selection: Selection) -> Iterator[Floats]:
    """[choice, draw], in order and a few choices at a time."""
    cues, sign, _, starts = selection.choices
    for cell in range(len(starts) - 1):
        inputs = posterior.inputs(problem.values, cell)
        for start in range(starts[cell], starts[cell + 1], _CHOICES_AT_ONCE):
            stop = min(start + _CHOICES_AT_ONCE, int(starts[cell + 1]))
            yield np.ascontiguousarray(chances(inputs, cues, sign, start, stop).T)


def _leave_out(chance: Floats, efficiency: float) -> tuple[Floats, Floats]:
    log_chance = np.log(chance)
    elpd, pareto_k = log_chance.mean(axis=1), np.zeros(len(chance))
    varies = np.median(log_chance, axis=1) - log_chance.min(axis=1) > _CERTAIN
    if varies.any():
        weights, pareto_k[varies] = smoothed_log_weights(log_chance[varies], efficiency)
        elpd[varies] = logsumexp(weights + log_chance[varies], axis=1)
    return elpd, pareto_k


def _by_trial(problem: Problem, selection: Selection, **by_choice: Floats) -> pd.DataFrame:
    trials = problem.table.loc[selection.rows, ["participant", "trial"]]
    return trials.assign(**{k: v[selection.choice_of_row] for k, v in by_choice.items()})


def leave_one_out(problem: Problem, posterior: Posterior, efficiency: float) -> pd.DataFrame:
    """PSIS-LOO for each scored trial, and `lppd`, its score when it is not left out.

    `efficiency` is the effective share of the draws.
    """
    parts = [
        (*_leave_out(chance, efficiency), chance.mean(axis=1))
        for chance in _chances(problem, posterior, problem.everything)
    ]
    elpd, pareto_k, mean = np.concatenate(parts, axis=1)
    probability = np.where(problem.everything.choices.sign > 0, mean, 1 - mean)
    columns = {"elpd": elpd, "lppd": np.log(mean), "pareto_k": pareto_k}
    return _by_trial(problem, problem.everything, probability=probability, **columns)


def held_out(problem: Problem, posterior: Posterior, selection: Selection) -> pd.DataFrame:
    """The log of each choice's predicted chance, for trials that the fit has not seen."""
    means = [chance.mean(axis=1) for chance in _chances(problem, posterior, selection)]
    return _by_trial(problem, selection, elpd=np.log(np.concatenate(means)))


def early_trials(table: pd.DataFrame, share: float) -> pd.Series:
    """Each person's first `share` of trials, rounded up. `table` is in order of play."""
    people = table.groupby("participant")
    return people.cumcount() < share * people["trial"].transform("size")
