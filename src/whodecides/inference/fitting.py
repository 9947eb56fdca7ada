"""Fitting one model: from its problem to its posterior, and on to its tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats
from whodecides._support.streams import stream, stream_key
from whodecides.inference.model import CognitiveModel, CompiledModel, retrace
from whodecides.inference.problem import Problem
from whodecides.inference.results import estimates, scoring
from whodecides.inference.results.effects import people_by_level, term_effects
from whodecides.inference.results.posterior import MOST_HIGH_PARETO_K, Posterior, problems
from whodecides.inference.results.predictive import predictive_check
from whodecides.inference.results.stored import as_tree
from whodecides.inference.results.together import Estimates
from whodecides.inference.settings import FitSettings, SamplerSettings

_MOST_REFITS, _MOST_RHAT_OF_A_REFIT = 8, 1.1
"""A refit gives only means of chances, which need less of its chains than an interval does."""


def sample(
    problem: Problem,
    settings: SamplerSettings,
    seed: int,
    cores: int = 1,
    rows: Flags | None = None,
    near: Posterior | None = None,
) -> Posterior:
    """The posterior, given the responses on some `rows` or on all."""
    from whodecides.inference.sampling.nuts import Sampler  # slow to import
    from whodecides.inference.sampling.target import Target

    return Sampler(Target(problem, rows), settings, cores).sample(seed, near)


def _verdict(found: dict[str, Any], others: tuple[str, ...] = ()) -> pd.DataFrame:
    flaws = [*problems(found), *others]
    shown = {name: value for name, value in found.items() if name != "efficiency"}
    return pd.DataFrame([{**shown, "trusted": not flaws, "problems": "; ".join(flaws)}])


def _beliefs(problem: Problem, scaled: dict[str, Floats]) -> pd.DataFrame:
    """Before each response, averaged over the percept."""
    if issubclass(problem.model, CompiledModel):
        return problem.model.readings(problem.history, problem.by_row(scaled))
    names = list[str]()

    def read(learner: CognitiveModel, trial: Any) -> Floats:
        beliefs = learner.beliefs(trial)
        names[:] = beliefs
        means = [
            np.broadcast_to(b, (problem.history.nodes, learner.people)).mean(axis=0)
            for b in beliefs.values()
        ]
        return np.reshape(means, (len(means), learner.people))

    readings = retrace(problem.model, problem.history, problem.by_row(scaled), read)
    return pd.DataFrame(readings.T, columns=names)


def _mend_scores(
    posterior: Posterior,
    scores: pd.DataFrame,
    limit: float,
    settings: SamplerSettings,
    seed: int,
    cores: int,
) -> dict[str, Any]:
    """Score the trials whose Pareto k is over the limit by refits without them, and count them.

    A refit leaves out one trial of each such person, whose others it does not touch. One serves
    most data. More follow while the check would fail.
    """
    problem, doubtful = posterior.problem, scores[~(scores["pareto_k"] <= limit)]
    left = doubtful.sort_values("pareto_k", ascending=False, kind="stable")
    shorter = {"draws": max(settings.draws // 2, 100), "tune": max(settings.tune // 2, 50)}
    short = settings.changed(chains=2, second_try=0, **shorter)
    for number in range(_MOST_REFITS if settings.second_try else 0):
        if len(left) <= (MOST_HIGH_PARETO_K * len(scores) if number else 0):
            break
        chosen = left.groupby("participant").head(1).index
        out = problem.table.index.isin(chosen)
        refit = sample(problem, short, stream_key(seed, number), cores, ~out, near=posterior)
        if refit.convergence["rhat"] <= _MOST_RHAT_OF_A_REFIT:
            scores.loc[chosen, "elpd"] = scoring.held_out(refit, out)["elpd"]
            left = left.drop(chosen)
    return {
        "trials": len(scores),
        "max_pareto_k": float(scores["pareto_k"].max()),
        "high_pareto_k": len(left),
        "refitted": len(doubtful) - len(left),
    }


def prior_check(problem: Problem, runs: int, seed: int) -> pd.DataFrame:
    rng = stream(seed, "prior predictive", problem.model.name)
    return predictive_check(problem, problem.layout.draw_from_prior(rng, runs), rng)


def estimate(
    posterior: Posterior, seed: int, settings: FitSettings, about: Mapping[str, Any], cores: int = 1
) -> Estimates:
    """A posterior's tables. `about` is what its study stores with the draws."""
    problem, name, runs = posterior.problem, posterior.problem.model.name, settings.predictive_runs
    pointwise = scoring.pointwise(posterior, problem.likelihood)
    scores = scoring.leave_one_out(posterior, pointwise)
    limit, key = (
        scoring.pareto_limit(len(pointwise.log_likelihood)),
        stream_key(seed, "refit", name),
    )
    checks = posterior.convergence | _mend_scores(
        posterior, scores, limit, settings.sampler, key, cores
    )
    choice = problem.history.choice[scores.index]
    scores.insert(2, "choice", choice.astype(int) if problem.response.is_binary else choice)
    at_mean = problem.scaled_at(posterior.draws.mean(axis=(0, 1)))
    beliefs = _beliefs(problem, at_mean).rename(columns={n: f"{n}_belief" for n in scores})
    strays = ("its compiled likelihood strays from the model's own code at these estimates",)
    verdict = _verdict(checks, () if problem.is_faithful_at(at_mean) else strays)
    made_with = {
        "seed": seed,
        "by": problem.by,
        "question": problem.asked.question.model_dump(),
        "held": {
            n: float(problem.values[n])
            for n in problem.model.fitted_parameters()
            if n not in problem.parameters
        },
        "fit": settings.model_dump(include={"sampler", "percept_nodes"}),
        **about,
    }
    predictive = predictive_check(problem, posterior.some(runs), stream(seed, "predictive", name))
    levels, contrasts = term_effects(posterior, predictive, stream(seed, "bootstrap", name))
    tables = {
        "parameters": estimates.personal_estimates(posterior),
        "population": estimates.population_estimates(posterior),
        "coefficients": estimates.coefficient_estimates(posterior),
        "contrasts": contrasts,
        "levels": levels,
        "effects": estimates.effect_estimates(posterior),
        "beliefs": scores.join(beliefs).reset_index(drop=True),
        "predictive": predictive,
        "prior_predictive": prior_check(problem, runs // 2, seed),
        "left_out": pd.DataFrame(problem.left_out.items(), columns=["parameter", "why"]),
        "diagnostics": verdict.assign(tabulated=problem.tabulated_since),
        "formulas": estimates.formula_table(problem),
        "observed": people_by_level(problem),
        "priors": estimates.prior_table(problem),
    }
    return Estimates(name, tables, as_tree(posterior, pointwise, made_with))


def forecast(problem: Problem, seed: int, settings: FitSettings, cores: int = 1) -> Estimates:
    """Fit each person's early trials, and score the later ones."""
    early = scoring.early_trials(problem.table, settings.forecast_share).to_numpy()
    key = stream_key(seed, "forecast", problem.model.name)
    posterior = sample(problem, settings.sampler, key, cores, rows=early)
    scores, checks = scoring.held_out(posterior, ~early), _verdict(posterior.convergence)
    return Estimates(problem.model.name, {"forecast": scores, "forecast_diagnostics": checks})
