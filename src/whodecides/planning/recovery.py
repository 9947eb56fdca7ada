"""Fitting simulated studies, to see whether their models and parameters come back."""

from typing import Any, NamedTuple

import numpy as np

from whodecides._support.errors import InputError
from whodecides._support.streams import stream, stream_key
from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.models import REGISTRY
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.fitting import sample
from whodecides.inference.model_files import load_model, responses_of
from whodecides.inference.results.recovery import attempt_record
from whodecides.planning.cohorts import refuse_unknown_parameters, sessions_of, usual_cohort
from whodecides.planning.settings import RecoverySettings
from whodecides.trials import as_trials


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


class Attempt(NamedTuple):
    """One model's fit to one numbered study of another, by their names or files."""

    generating: str
    study: int
    fitted: str


def recover(
    attempt: Attempt,
    response: str,
    settings: RecoverySettings,
    advice: AdviceSettings,
    percept_nodes: int,
    seed: int,
) -> dict[str, Any]:
    """The attempt's names, and its `scores`, `estimates` and `diagnostics` as plain data.

    A study is the same for every model. There are estimates only from the model that made it.
    """
    generating, fitted = (load_model(e, response) for e in (attempt.generating, attempt.fitted))
    name = seed, "recovery", generating.name, attempt.study
    cohort = usual_cohort(generating, advice, settings.people, stream(*name, "population"))
    key = stream_key(*name)
    people = cohort.people(cohort.standard_draws(stream(key, "people"), advice.participants))
    table = as_trials(sessions_of(generating, people, advice, key))
    problem = problem_of(table, fitted, None, advice, percept_nodes)
    posterior = sample(problem, settings.sampler, stream_key(key, fitted.name))
    truth = {}
    if fitted.name == generating.name:
        rows = problem.units[0]["participant"].astype(int) - 1
        truth = {n: np.append(cohort.typical[n], people[n][rows]) for n in posterior.personal}
    return attempt_record(generating.name, attempt.study, posterior, truth)
