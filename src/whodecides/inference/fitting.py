"""Fitting one model to one trial table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from whodecides.advice.arrays import Floats
from whodecides.advice.models import Model
from whodecides.advice.models.asking import AskingModel, Trial
from whodecides.advice.models.use import AdviceUse
from whodecides.inference import diagnostics, estimates
from whodecides.inference.history import retrace
from whodecides.inference.model_files import load_model
from whodecides.inference.posterior import Posterior
from whodecides.inference.predictive import COLUMNS, predictive_check
from whodecides.inference.problem import Problem, prepare, refuse_unless_applicable
from whodecides.inference.sampling import Sampler
from whodecides.inference.scoring import early_trials, held_out, leave_one_out
from whodecides.inference.stored import as_tree
from whodecides.settings.advice import BELIEF_KEYS, AdviceSettings
from whodecides.settings.fitting import FitSettings
from whodecides.streams import stream, stream_key


@dataclass(frozen=True)
class Fit:
    """The tables are those of docs/fitting.md, without the column `model`."""

    parameters: pd.DataFrame
    population: pd.DataFrame
    effects: pd.DataFrame
    beliefs: pd.DataFrame
    predictive: pd.DataFrame
    diagnostics: pd.DataFrame
    posterior: xr.DataTree


def _verdict(found: dict[str, Any]) -> pd.DataFrame:
    problems = diagnostics.problems(found)
    shown = {name: value for name, value in found.items() if name != "efficiency"}
    return pd.DataFrame([{**shown, "trusted": not problems, "problems": "; ".join(problems)}])


def _beliefs(problem: Problem, posterior: Posterior) -> pd.DataFrame:
    """Before each choice, at each person's median parameters, and averaged over the percept."""
    layout, names = problem.layout, list[str]()
    medians = {name: np.median(posterior.natural(name), axis=(0, 1)) for name in layout.names}
    by_row = {name: values[layout.design.cell_of_row] for name, values in medians.items()}

    def read(mind: AskingModel, trial: Trial) -> Floats:
        beliefs = mind.beliefs(trial)
        names[:] = beliefs
        means = [np.broadcast_to(b, trial.percept.shape).mean(axis=0) for b in beliefs.values()]
        return np.reshape(means, (len(means), mind.people))

    readings = retrace(layout.model, problem.history, {**problem.values, **by_row}, read)
    return pd.DataFrame(readings.T, columns=names)


def fit_model(
    table: pd.DataFrame,
    model: str | Model,
    *,
    by: str | None = None,
    seed: int = 1,
    settings: FitSettings | None = None,
    advice: AdviceSettings | None = None,
    cores: int = 1,
    show_progress: bool = False,
) -> Fit:
    """Fit a model, given by name, file or class. `by` is a column of conditions."""
    chosen, settings, advice = (
        load_model(model),
        settings or FitSettings(),
        advice or AdviceSettings(),
    )
    refuse_unless_applicable(table, chosen)
    problem = prepare(table, chosen, by, advice, settings.percept_nodes)
    sampler = Sampler(problem, problem.everything, settings.sampler, cores, show_progress)
    posterior = sampler.sample(stream_key(seed, "fit", chosen.name))
    found = diagnostics.sampling_diagnostics(posterior)
    scores = leave_one_out(problem, posterior, found["efficiency"])
    predictive = pd.DataFrame(columns=COLUMNS)
    if chosen is not AdviceUse:
        rng = stream(seed, "predictive", chosen.name)
        predictive = predictive_check(problem, posterior, settings.predictive_runs, rng)
    made_with = {
        "seed": seed,
        "by": by,
        "fit": settings.model_dump(include={"sampler", "percept_nodes"}),
        "advice": advice.model_dump(include=set(BELIEF_KEYS)),
    }
    scores.insert(2, "choice", problem.history.choice[scores.index].astype(int))
    beliefs = _beliefs(problem, posterior)
    beliefs = beliefs.rename(columns={name: f"{name}_belief" for name in scores})
    return Fit(
        parameters=estimates.personal_estimates(posterior),
        population=estimates.population_estimates(posterior),
        effects=estimates.effect_estimates(posterior),
        beliefs=scores.join(beliefs).reset_index(drop=True),
        predictive=predictive,
        diagnostics=_verdict(found | diagnostics.pareto_diagnostics(scores)),
        posterior=as_tree(posterior, made_with),
    )


def forecast(
    table: pd.DataFrame,
    model: Model,
    *,
    by: str | None,
    seed: int,
    settings: FitSettings,
    advice: AdviceSettings,
    cores: int = 1,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit each person's early trials. Return the later trials' scores, and the diagnostics."""
    problem = prepare(table, model, by, advice, settings.percept_nodes)
    early = early_trials(problem.table, settings.forecast_share).to_numpy()
    sampler = Sampler(problem, problem.select(early), settings.sampler, cores)
    posterior = sampler.sample(stream_key(seed, "forecast", model.name))
    scores = held_out(problem, posterior, problem.select(~early))
    return scores, _verdict(diagnostics.sampling_diagnostics(posterior))
