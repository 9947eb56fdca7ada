"""Fits to simulated studies as tables: whether their models and parameters came back."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, groupby
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats
from whodecides.inference.results.estimates import summarise
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.scoring import compare, leave_one_out, pointwise

_ESTIMATES = "parameter participant truth mean median low high scaled_truth scaled_mean"
GOOD, POOR = 0.8, 0.5
"""Correlations of true and fitted values that divide good from rough, and rough from poor."""


def _beside_truth(posterior: Posterior, name: str, truth: Floats) -> pd.DataFrame:
    ids, parameter = posterior.problem.units[0]["participant"], posterior.problem.parameters[name]
    scaled = np.dstack([posterior.typical(name), posterior.personal[name]])
    columns = {"parameter": name, "participant": [None, *ids], "truth": truth}
    columns |= summarise(parameter.to_natural(scaled))
    columns |= {"scaled_truth": parameter.to_scale(truth), "scaled_mean": scaled.mean((0, 1))}
    return pd.DataFrame(columns)


def attempt_record(
    generating: str, study: int, posterior: Posterior, truth: Mapping[str, Floats]
) -> dict[str, Any]:
    """One fit to a study that the `generating` model simulated, as plain data.

    Where that is the fitted model too, `truth` has each parameter's typical value and then each
    person's, in natural units.
    """
    scores = leave_one_out(posterior, pointwise(posterior, posterior.problem.likelihood))
    parts = [_beside_truth(posterior, name, values) for name, values in truth.items()]
    estimates = pd.concat(parts or [pd.DataFrame(columns=_ESTIMATES.split())])
    return {
        **{"generating": generating, "study": study, "fitted": posterior.problem.model.name},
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
    """From each `attempt_record`. One study's fits come together."""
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
