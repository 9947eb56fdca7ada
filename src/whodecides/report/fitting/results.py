"""The tables of a data set's fits: each model's own, and all the models' together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from whodecides.files import PathLike, read_table, write_table
from whodecides.inference.comparison import compare
from whodecides.report.fitting.names import MODEL_TABLES, TABLES
from whodecides.settings.fitting import ADVICE_USE

_TEXT = ("participant", "model", "condition", "against", "level", "problems")


def _joined(folders: Mapping[str, Path], name: str) -> pd.DataFrame:
    tables = {model: read_table(folder / f"{name}.csv", _TEXT) for model, folder in folders.items()}
    filled = {model: table for model, table in tables.items() if len(table)}
    if not filled:
        return pd.DataFrame(columns=["model", *next(iter(tables.values()), [])])
    return pd.concat(filled, names=["model"]).reset_index(level="model").reset_index(drop=True)


def _compared(scores: pd.DataFrame) -> pd.DataFrame:
    return compare({str(model): rows for model, rows in scores.groupby("model", sort=False)})


@dataclass(frozen=True)
class Results:
    parameters: pd.DataFrame
    population: pd.DataFrame
    effects: pd.DataFrame
    beliefs: pd.DataFrame
    predictive: pd.DataFrame
    diagnostics: pd.DataFrame
    comparison: pd.DataFrame
    forecast: pd.DataFrame
    """The comparison on later trials, or no rows if it was not asked for."""

    def write(self, folder: PathLike) -> None:
        for name in TABLES:
            write_table(Path(folder) / f"{name}.csv", getattr(self, name))


def _with_trust(comparison: pd.DataFrame, diagnostics: pd.DataFrame) -> pd.DataFrame:
    return comparison.merge(diagnostics[["model", "trusted"]], on="model")


def gather(folder: PathLike, models: Sequence[str], with_forecast: bool) -> Results:
    """From what the jobs of these models wrote under `folder`/models."""
    folders = {model: Path(folder) / "models" / model for model in models}
    tables = {name: _joined(folders, name) for name in MODEL_TABLES}
    comparison = forecast = pd.DataFrame(columns=["model", "elpd"])
    scores = tables["beliefs"][tables["beliefs"]["model"] != ADVICE_USE]
    if len(scores):
        comparison = _with_trust(_compared(scores), tables["diagnostics"])
        overfit = (scores["lppd"] - scores["elpd"]).groupby(scores["model"]).sum()
        comparison["p_loo"] = comparison["model"].map(overfit)
    tables["diagnostics"].insert(1, "fitted_to", "all trials")
    if with_forecast and len(scores):
        folders.pop(ADVICE_USE, None)
        checks = _joined(folders, "forecast_diagnostics").assign(fitted_to="early trials")
        forecast = _with_trust(_compared(_joined(folders, "forecast")), checks)
        tables["diagnostics"] = pd.concat([tables["diagnostics"], checks], ignore_index=True)
    return Results(**tables, comparison=comparison, forecast=forecast)
