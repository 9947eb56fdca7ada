"""Fitting simulated studies, to see whether their models and parameters come back."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.streams import stream, stream_key
from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.models import REGISTRY
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.fitting import sample
from whodecides.inference.model_files import load_model, responses_of
from whodecides.inference.results.estimates import summarise
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.scoring import compare, leave_one_out, pointwise
from whodecides.planning.cohorts import Cohort, refuse_unknown_parameters, sessions_of, usual_cohort
from whodecides.planning.settings import RecoverySettings
from whodecides.trials import as_trials

_ESTIMATES = "parameter participant truth mean median low high scaled_truth scaled_mean"
GOOD, POOR = 0.8, 0.5
"""Correlations of true and fitted values that divide good from rough, and rough from poor."""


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
    scores = leave_one_out(posterior, pointwise(posterior, problem.likelihood))
    estimates = pd.DataFrame(columns=_ESTIMATES.split())
    if fitted.name == generating.name:
        estimates = _beside_truth(posterior, cohort, people)
    return {
        **Attempt(generating.name, attempt.study, fitted.name)._asdict(),
        "scores": scores[["participant", "trial", "elpd"]].to_dict("list"),
        "estimates": estimates.to_dict("list"),
        "diagnostics": {k: [v] for k, v in posterior.convergence.items() if k != "efficiency"},
    }


def _compare_study(scores: Mapping[str, pd.DataFrame], generating: str) -> pd.DataFrame:
    """A row for each model fitted to one study, set against the model that made it."""
    rows = []
    best = compare(scores)["model"].iloc[0]
    for name, own in scores.items():
        pair = compare({generating: scores[generating], name: own}).set_index("model")
        behind = pair["elpd"][name] - pair["elpd"][generating]
        rows.append((name, name == best, pair["worse"][name], behind))
    return pd.DataFrame(rows, columns=["fitted", "best", "ruled_out", "difference"])


def _confusion(fits: pd.DataFrame) -> pd.DataFrame:
    groups = fits.groupby(["generating", "fitted"], sort=False)
    means = groups[["best", "ruled_out", "difference"]].mean()
    return groups.size().to_frame("studies").join(means).reset_index()


def _covered(rows: pd.DataFrame) -> pd.Series:
    return rows["truth"].between(rows["low"], rows["high"])


def _correlation(first: pd.Series, second: pd.Series) -> float:
    return float(first.corr(second)) if min(first.nunique(), second.nunique()) > 1 else np.nan


def _recovery(rows: pd.DataFrame) -> dict[str, Any]:
    people, typical = rows[rows["participant"].notna()], rows[rows["participant"].isna()]
    correlation = _correlation(people["scaled_truth"], people["scaled_mean"])
    error = people["median"] - people["truth"]
    grade = "good" if correlation >= GOOD else "rough" if correlation >= POOR else "poor"
    return {
        "people": len(people),
        "correlation": correlation,
        "recovery": "people do not differ" if np.isnan(correlation) else grade,
        "bias": error.mean(),
        "rmse": np.sqrt((error**2).mean()),
        "coverage": _covered(people).mean(),
        "coverage_se": _covered(people).groupby(people["study"]).mean().sem(),
        "typical": typical["truth"].iloc[0],
        "typical_fitted": typical["median"].mean(),
        "typical_coverage": _covered(typical).mean(),
    }


def _parameters(estimates: pd.DataFrame) -> pd.DataFrame:
    groups = estimates.groupby(["model", "parameter"], sort=False)
    return pd.DataFrame({"model": m, "parameter": p, **_recovery(rows)} for (m, p), rows in groups)


def recovery_tables(fits: Iterable[Mapping[str, Any]]) -> dict[str, pd.DataFrame]:
    """From what `recover` returns. One study's fits come together."""
    compared, estimated = {}, {}
    for key, group in groupby(fits, lambda fit: (fit["generating"], fit["study"])):
        by_model = {fit["fitted"]: fit for fit in group}
        scores = {name: pd.DataFrame(fit["scores"]) for name, fit in by_model.items()}
        checks = [pd.DataFrame(fit["diagnostics"]) for fit in by_model.values()]
        compared[key] = _compare_study(scores, key[0]).join(pd.concat(checks, ignore_index=True))
        estimated[key] = pd.DataFrame(by_model[key[0]]["estimates"])
    every_fit = pd.concat(compared, names=["generating", "study"]).reset_index(level=[0, 1])
    estimates = pd.concat(estimated, names=["model", "study"]).reset_index(level=[0, 1])
    estimates = estimates.reset_index(drop=True)
    summaries = {"confusion": _confusion(every_fit), "parameters": _parameters(estimates)}
    return {"fits": every_fit, "estimates": estimates, **summaries}


def trade_offs(estimates: pd.DataFrame) -> Iterator[tuple[str, str, str, float]]:
    """Each model's pairs of parameters, with the correlation of their errors over people."""
    people = estimates.assign(error=estimates["scaled_mean"] - estimates["scaled_truth"])
    for model, rows in people.dropna(subset="participant").groupby("model", sort=False):
        errors = rows.pivot(index=["study", "participant"], columns="parameter", values="error")
        for first, second in combinations(rows["parameter"].unique(), 2):
            yield str(model), first, second, _correlation(errors[first], errors[second])
