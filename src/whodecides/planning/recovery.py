"""Fitting simulated studies, to see whether the truth comes back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whodecides.advice.models import REGISTRY, Model
from whodecides.errors import InputError
from whodecides.inference.model_files import load_model, responses_of
from whodecides.inference.problem import prepare
from whodecides.inference.results.estimates import summarise
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.scoring import leave_one_out, pointwise
from whodecides.planning.cohorts import (
    Cohort,
    refuse_unknown_parameters,
    sessions_of,
)
from whodecides.planning.real_people import usual_cohort
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.fitting import SamplerSettings
from whodecides.settings.planning import RecoverySettings
from whodecides.streams import stream, stream_key
from whodecides.trials import as_trials

_ESTIMATES = "parameter participant truth mean median low high scaled_truth scaled_mean"


@dataclass(frozen=True)
class Recovered:
    scores: pd.DataFrame
    """`participant`, `trial` and `elpd`."""
    estimates: pd.DataFrame
    """Only where the fitted model made the data. The typical person has no `participant`."""
    diagnostics: pd.DataFrame


def models_to_recover(settings: RecoverySettings) -> tuple[str, list[str]]:
    """The response and the models, checked."""
    response: str = settings.predict or [*responses_of(settings.models or []), "asking"][0]
    entries = settings.models or list(REGISTRY[response])
    models = [load_model(entry, response) for entry in entries]
    if other := [model.name for model in models if model.response != response]:
        raise InputError(f"recovery.models: `{other[0]}` is not a model of {response}. Remove it.")
    refuse_unknown_parameters(settings.people, models)
    for model in models:
        usual_cohort(model, AdviceSettings(), settings.people, stream(0, "check"))
    return response, entries


def _beside_truth(posterior: Posterior, cohort: Cohort, people: dict[str, Any]) -> pd.DataFrame:
    ids, tables = list(posterior.problem.units[0]["participant"]), []
    for name, personal in posterior.personal.items():
        parameter = posterior.problem.parameters[name]
        scaled = np.dstack([posterior.typical(name), personal])
        truth = np.append(cohort.typical[name], people[name][np.array(ids, dtype=int) - 1])
        columns = {"parameter": name, "participant": [None, *ids], "truth": truth}
        columns |= summarise(parameter.to_natural(scaled))
        columns |= {"scaled_truth": parameter.to_scale(truth), "scaled_mean": scaled.mean((0, 1))}
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def recover(
    cohort: Cohort,
    study: int,
    fitted: Model,
    advice: AdviceSettings,
    sampler: SamplerSettings,
    percept_nodes: int,
    seed: int,
) -> Recovered:
    """Simulate the numbered study of `cohort`, which is the same for every model, and fit it."""
    from whodecides.inference.sampling.nuts import Sampler  # slow to import
    from whodecides.inference.sampling.target import Target

    key = stream_key(seed, "recovery", cohort.model.name, study)
    people = cohort.people(cohort.standard_draws(stream(key, "people"), advice.participants))
    table = as_trials(sessions_of(cohort.model, people, advice, key))
    problem = prepare(table, fitted, None, advice, percept_nodes)
    posterior = Sampler(Target(problem), sampler).sample(stream_key(key, fitted.name))
    found = {name: value for name, value in posterior.convergence.items() if name != "efficiency"}
    scores = leave_one_out(posterior, pointwise(posterior, problem.likelihood))
    estimates = pd.DataFrame(columns=_ESTIMATES.split())
    if fitted.name == cohort.model.name:
        estimates = _beside_truth(posterior, cohort, people)
    return Recovered(scores[["participant", "trial", "elpd"]], estimates, pd.DataFrame([found]))
