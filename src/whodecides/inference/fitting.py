"""Fitting one model to one trial table."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides._support.settings import parse
from whodecides._support.streams import stream, stream_key
from whodecides.advice.applicability import why_not
from whodecides.advice.fitting.aversion import aversion_estimates
from whodecides.advice.models.asking import AskingModel, Model, Trial
from whodecides.advice.settings import BELIEF_KEYS, AdviceSettings
from whodecides.inference.choosing import refuse_forecast, refuse_too_large, response_for
from whodecides.inference.codes import refuse_codes
from whodecides.inference.design.specification import specify
from whodecides.inference.history import retrace
from whodecides.inference.model_files import load_model
from whodecides.inference.problem import Problem, prepare
from whodecides.inference.results import diagnostics, estimates, scoring
from whodecides.inference.results.effects import term_effects
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.predictive import predictive_check
from whodecides.inference.results.stored import as_tree
from whodecides.inference.sampling.nuts import Sampler
from whodecides.inference.sampling.target import Target
from whodecides.inference.settings import FitSettings, Question
from whodecides.trials import as_trials


@dataclass(frozen=True, repr=False)
class Fit:
    """One model's fit. The tables are those of docs/outputs.md, without the column `model`.

    Attributes:
        parameters: Each person's values.
        population: The typical person, and the SDs.
        coefficients: Those of the formulas, on each parameter's scale.
        contrasts: Main effects and interactions.
        levels: Each parameter, and the mean response, at each level of each term.
        effects: Differences between the conditions of `by`.
        beliefs: Every scored trial, with its elpd and the model's beliefs.
        predictive: Statistics of the data against the fitted people's free runs.
        prior_predictive: The same for people drawn from the priors.
        aversion: Under `prior` and `sticky`, what keeps people from asking.
        diagnostics: Whether the fit can be trusted.
        left_out: Parameters on which the trials do not bear, with the reason.
        formulas: Each parameter's, as it was fitted, with the terms that the design called for.
        posterior: The draws, for ArviZ.
        problem: The model and its data, as they were fitted.
    """

    parameters: pd.DataFrame
    population: pd.DataFrame
    effects: pd.DataFrame
    beliefs: pd.DataFrame
    predictive: pd.DataFrame
    diagnostics: pd.DataFrame
    posterior: xr.DataTree
    coefficients: pd.DataFrame
    contrasts: pd.DataFrame
    levels: pd.DataFrame
    prior_predictive: pd.DataFrame
    aversion: pd.DataFrame
    left_out: pd.DataFrame
    formulas: pd.DataFrame
    problem: Problem = field(compare=False)

    @property
    def model(self) -> str:
        """The model's name."""
        return self.problem.model.name

    def pymc_model(self) -> Any:
        """The same posterior as a `pymc.Model`, to sample or to build on."""
        from whodecides.inference.sampling.pymc_model import pymc_model  # slow to import

        return pymc_model(self.problem)


def _verdict(found: dict[str, Any], others: tuple[str, ...] = ()) -> pd.DataFrame:
    problems = [*diagnostics.problems(found), *others]
    shown = {name: value for name, value in found.items() if name != "efficiency"}
    return pd.DataFrame([{**shown, "trusted": not problems, "problems": "; ".join(problems)}])


def _beliefs(problem: Problem, scaled: dict[str, Floats]) -> pd.DataFrame:
    """Before each response, averaged over the percept."""
    names = list[str]()

    def read(mind: AskingModel, trial: Trial) -> Floats:
        beliefs = mind.beliefs(trial)
        names[:] = beliefs
        means = [np.broadcast_to(b, trial.percept.shape).mean(axis=0) for b in beliefs.values()]
        return np.reshape(means, (len(means), mind.people))

    readings = retrace(problem.model, problem.history, problem.by_row(scaled), read)
    return pd.DataFrame(readings.T, columns=names)


def prior_check(problem: Problem, runs: int, seed: int) -> pd.DataFrame:
    rng = stream(seed, "prior predictive", problem.model.name)
    return predictive_check(problem, problem.layout.draw_from_prior(rng, runs), rng)


def _results(posterior: Posterior, seed: int, settings: FitSettings) -> Fit:
    problem, name, runs = posterior.problem, posterior.problem.model.name, settings.predictive_runs
    pointwise = scoring.pointwise(posterior, problem.likelihood)
    scores = scoring.leave_one_out(posterior, pointwise)
    choice = problem.history.choice[scores.index]
    scores.insert(2, "choice", choice if problem.response.name == "weight" else choice.astype(int))
    at_mean = problem.scaled_at(posterior.draws.mean(axis=(0, 1)))
    beliefs = _beliefs(problem, at_mean).rename(columns={n: f"{n}_belief" for n in scores})
    strays = ("its compiled likelihood strays from the model's own code at these estimates",)
    checks = posterior.convergence | diagnostics.pareto_diagnostics(scores)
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
        "advice": {key: problem.values[key] for key in BELIEF_KEYS},
    }
    predictive = predictive_check(problem, posterior.some(runs), stream(seed, "predictive", name))
    levels, contrasts = term_effects(posterior, predictive, stream(seed, "bootstrap", name))
    return Fit(
        parameters=estimates.personal_estimates(posterior),
        population=estimates.population_estimates(posterior),
        coefficients=estimates.coefficient_estimates(posterior),
        effects=estimates.effect_estimates(posterior),
        levels=levels,
        contrasts=contrasts,
        beliefs=scores.join(beliefs).reset_index(drop=True),
        predictive=predictive,
        formulas=estimates.formula_table(problem),
        prior_predictive=prior_check(problem, runs // 2, seed),
        aversion=aversion_estimates(posterior, runs, stream_key(seed, "aversion", name)),
        diagnostics=verdict.assign(tabulated=problem.tabulated_since),
        left_out=pd.DataFrame(problem.left_out.items(), columns=["parameter", "why"]),
        posterior=as_tree(posterior, pointwise, made_with),
        problem=problem,
    )


def fit_problem(
    problem: Problem, seed: int, settings: FitSettings, cores: int = 1, show_progress: bool = False
) -> Fit:
    sampler = Sampler(Target(problem), settings.sampler, cores, show_progress)
    return _results(sampler.sample(stream_key(seed, "fit", problem.model.name)), seed, settings)


def forecast(
    problem: Problem, seed: int, settings: FitSettings, cores: int = 1
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit each person's early trials. Return the later trials' scores, and the diagnostics."""
    refuse_forecast(problem, settings.forecast_share)
    early = scoring.early_trials(problem.table, settings.forecast_share).to_numpy()
    sampler = Sampler(Target(problem, early), settings.sampler, cores)
    posterior = sampler.sample(stream_key(seed, "forecast", problem.model.name))
    return scoring.held_out(posterior, ~early), _verdict(posterior.convergence)


def problem_of(
    table: pd.DataFrame,
    model: str | Model,
    question: Question,
    settings: FitSettings,
    advice: AdviceSettings | None,
) -> Problem:
    """Check all that comes in for one model, and make it ready."""
    table = as_trials(table)
    refuse_too_large(table, settings)
    chosen = load_model(model, question.predict or response_for(table, [model]))
    if why := why_not(table, chosen, named=True):
        raise InputError(f"`{chosen.name}` cannot be fitted to these trials: {why}.")
    asked = specify(table, question)
    asked.refuse_unknown_parameters([chosen])
    problem = prepare(
        table, chosen, asked, parse(AdviceSettings, advice or {}), settings.percept_nodes
    )
    refuse_too_large(table, settings, problem.layout.size)
    refuse_codes(problem)
    return problem
