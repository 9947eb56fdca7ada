"""Fitting simulated studies, to see whether the truth comes back."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whodecides.advice.models import Model
from whodecides.inference.diagnostics import sampling_diagnostics
from whodecides.inference.estimates import summarise
from whodecides.inference.posterior import Posterior
from whodecides.inference.problem import prepare
from whodecides.inference.sampling import Sampler
from whodecides.inference.scoring import leave_one_out
from whodecides.planning.cohorts import Cohort, sessions_of
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.fitting import SamplerSettings
from whodecides.streams import stream, stream_key

_ESTIMATES = "parameter participant truth mean median low high scaled_truth scaled_mean"


@dataclass(frozen=True)
class Recovered:
    scores: pd.DataFrame
    """`participant`, `trial` and `elpd`."""
    estimates: pd.DataFrame
    """Only where the fitted model made the data. The typical person has no `participant`."""
    diagnostics: pd.DataFrame


def _beside_truth(posterior: Posterior, cohort: Cohort, people: dict[str, Any]) -> pd.DataFrame:
    layout, tables = posterior.layout, []
    ids = layout.design.participants
    for name in cohort.sd:
        parameter, mean = layout.parameters[name], posterior.draws["mean"]
        scaled = np.dstack([mean[:, :, layout.names.index(name)], posterior.scaled[name]])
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
    key = stream_key(seed, "recovery", cohort.model.name, study)
    people = cohort.people(cohort.standard_draws(stream(key, "people"), advice.participants))
    table = sessions_of(cohort.model, people, advice, key)
    problem = prepare(table, fitted, None, advice, percept_nodes)
    posterior = Sampler(problem, problem.everything, sampler).sample(stream_key(key, fitted.name))
    found = sampling_diagnostics(posterior)
    scores = leave_one_out(problem, posterior, found.pop("efficiency"))
    estimates = pd.DataFrame(columns=_ESTIMATES.split())
    if fitted.name == cohort.model.name:
        estimates = _beside_truth(posterior, cohort, people)
    return Recovered(scores[["participant", "trial", "elpd"]], estimates, pd.DataFrame([found]))
