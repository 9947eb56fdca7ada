"""Bias or learning? Whether people start out sceptical, and what keeps them from asking."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from whodecides._support.arrays import Floats, Whole
from whodecides._support.streams import stream
from whodecides.advice.history import AdviceHistory
from whodecides.advice.models.asking import Outcome
from whodecides.advice.models.bandits import Prior
from whodecides.inference.results.estimates import SUMMARY, summarise_effect
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.predictive import Change, free_runs

COLUMNS = ["quantity", *SUMMARY, "above_zero"]
EARLY_ADVICE = 10
_TRIALS_FOR_EACH_DRAW, _MOST_REPEATS = 30_000, 10
"""Each draw is run several times, so that the runs' own luck widens the intervals little."""
_PRIOR = ("prior_mean", "prior_weight")
CAUSES = ("prior", "cost", "luck")


def without_bad_luck(error_rate: float, people: int) -> Callable[[Outcome], Outcome]:
    """Among the first advice seen, an error beyond the AI's own rate is shown as right."""
    seen, errors = np.zeros(people), np.zeros(people)

    def reveal(outcome: Outcome) -> Outcome:
        seen[:] += ~np.isnan(outcome.advice_correct)
        wrong = outcome.advice_correct == 0
        unlucky = wrong & (seen <= EARLY_ADVICE) & (errors + 1 > error_rate * seen + 1e-9)
        errors[:] += wrong & ~unlucky
        return outcome._replace(advice_correct=np.where(unlucky, 1, outcome.advice_correct))

    return reveal


def _accuracy(correct: pd.Series, person: Whole, kind: Whole, weights: Floats) -> Floats:
    """[draw, kind], with people weighted by [draw, person]. An unseen kind gets the mean."""
    known, shape = correct.notna().to_numpy(), (weights.shape[1], kind.max() + 1)
    right, trials = np.zeros(shape), np.zeros(shape)
    np.add.at(right, (person[known], kind[known]), correct[known].to_numpy(dtype=float))
    np.add.at(trials, (person[known], kind[known]), 1)
    right, trials = weights @ right, weights @ trials
    with np.errstate(invalid="ignore"):
        overall = right.sum(axis=1, keepdims=True) / trials.sum(axis=1, keepdims=True)
        return np.where(trials > 0, right / trials, overall)


def _beliefs_at_start(posterior: Posterior, own: Floats, ai: Floats) -> dict[str, Floats]:
    problem = posterior.problem

    mean, weight = (
        problem.parameters[name].to_natural(posterior.typical(name).ravel())
        if name in problem.parameters
        else problem.values[name]
        for name in _PRIOR
    )
    typical = betaincinv(mean * weight, (1 - mean) * weight, 1 - problem.values["tail"]) + 0 * ai
    return {
        "prior_bound": typical,
        "own_accuracy": own,
        "ai_accuracy": ai,
        "bound_less_own": typical - own,
        "bound_less_ai": typical - ai,
    }


def aversion_estimates(posterior: Posterior, runs: int, seed: int) -> pd.DataFrame:
    """Each cause is removed in turn from runs that are otherwise the same, luck included.

    Accuracies carry the doubt of a Bayesian bootstrap over people, or over trials for one person.
    """
    problem, rng = posterior.problem, stream(seed, "bootstrap")
    if not issubclass(problem.model, Prior) or problem.parameters.keys().isdisjoint(_PRIOR):
        return pd.DataFrame(columns=COLUMNS)
    history = cast(AdviceHistory, problem.history)
    table, asked, kind = problem.table, history.asked, history.kinds_of_trial()
    person, ids = pd.factorize(table["participant"])
    person = person if len(ids) > 1 else np.arange(len(table)) * 200 // len(table)
    weights = rng.exponential(size=(posterior.draws[..., 0].size, person.max() + 1))
    own, ai = (
        _accuracy(table[name], person, 0 * kind, weights)[:, 0]
        for name in ("own_correct", "advice_correct")
    )
    if np.isnan(ai).any() or np.isnan(own).any():
        return pd.DataFrame(columns=COLUMNS)
    found, draws = _beliefs_at_start(posterior, own, ai), posterior.some(runs // 2)
    repeats = int(np.clip(_TRIALS_FOR_EACH_DRAW // len(table), 1, _MOST_REPEATS))
    advised = table["final_correct"].where(asked).fillna(table["advice_correct"].where(asked))
    gain = np.subtract(
        *(
            _accuracy(c, person, kind, weights[: len(draws)])
            for c in (advised, table["own_correct"])
        )
    )
    right, wrong = problem.values["ai_prior_right"], problem.values["ai_prior_wrong"]
    unbiased = {"prior_mean": right / (right + wrong), "prior_weight": right + wrong}
    lucky = replace(history, revealer=lambda people: without_bad_luck(1 - ai.mean(), people))
    removals: dict[str, tuple[AdviceHistory, Change]] = {
        "nothing": (history, dict),
        "prior": (history, lambda values: values | unbiased),
        "cost": (history, lambda values: values | {"cost": np.minimum(values["cost"], 0)}),
        "luck": (lucky, dict),
    }
    asks, by_kind = {}, np.eye(kind.max() + 1)[kind]
    for cause, (met, change) in removals.items():
        repeated = draws.repeat(repeats, axis=0)
        played = free_runs(replace(problem, history=met), repeated, stream(seed, "runs"), change)
        counts = np.vstack([(each.choice == 1) @ by_kind for each in played])
        asks[cause] = counts.reshape(len(draws), repeats, -1).mean(axis=1)
    not_asked = problem.scored.sum() - asks["nothing"].sum(axis=1)
    found["not_asked"] = not_asked / problem.scored.sum()
    for cause in CAUSES:
        more = asks[cause] - asks["nothing"]
        found[f"{cause}_share"] = more.sum(axis=1) / np.maximum(not_asked, 1)
        found[f"{cause}_answers"] = (more * gain).sum(axis=1) / len(ids)
    rows = [[name, *summarise_effect(values[None]).values()] for name, values in found.items()]
    return pd.DataFrame(rows, columns=COLUMNS)
