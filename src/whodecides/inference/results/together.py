"""The tables of all the models that were fitted to one data set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from whodecides._support.files import PathLike, read_table, write_table
from whodecides.inference.results.comparison import behind, best_for_each_person, compare
from whodecides.inference.results.names import FORECAST_TABLES, MODEL_TABLES, TABLES, is_beside

_TEXT = ("participant", "model", "condition", "against", "level", "within", "problems")
_TEXT += ("term", "quantity", "contrast", "parameter", "bound", "why")  # type: ignore[assignment]
Tables = Mapping[str, Mapping[str, pd.DataFrame]]
"""By model, and then by name."""


@dataclass(frozen=True)
class Results:
    response: str
    tables: dict[str, pd.DataFrame]
    """Those of `TABLES`. `forecast` has no rows unless it was asked for."""

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def of(self, name: str, *models: str) -> pd.DataFrame:
        table = self.tables[name]
        return pd.concat([table.iloc[:0], *(table[table["model"] == model] for model in models)])

    @cached_property
    def ranked(self) -> list[str]:
        return list(self["comparison"]["model"])

    @cached_property
    def contenders(self) -> list[str]:
        """The models that findings come from: those not clearly behind the best, trusted first."""
        close = self["comparison"][~behind(self["comparison"])]
        return list(close.sort_values("trusted", ascending=False, kind="stable")["model"])

    def write(self, folder: PathLike) -> None:
        for name in TABLES:
            write_table(Path(folder) / f"{name}.csv", self[name])


def _joined(tables: Tables, name: str) -> pd.DataFrame:
    own = {model: each[name] for model, each in tables.items() if name in each}
    filled = {model: table for model, table in own.items() if len(table)}
    if not filled:
        return pd.DataFrame(columns=["model", *next(iter(own.values()), [])])
    return pd.concat(filled, names=["model"]).reset_index(level="model").reset_index(drop=True)


def compared(tables: Tables, scores: str = "beliefs", checks: str = "diagnostics") -> pd.DataFrame:
    trusted = {model: bool(each[checks]["trusted"].iloc[0]) for model, each in tables.items()}
    by_model = {model: each[scores] for model, each in tables.items()}
    table = compare(by_model, [model for model in trusted if not trusted[model]])
    table["trusted"] = table["model"].map(trusted)
    if scores == "beliefs":
        overfit = {model: (rows["lppd"] - rows["elpd"]).sum() for model, rows in by_model.items()}
        table["p_loo"] = table["model"].map(overfit)
    return table


def together(tables: Tables, response: str) -> Results:
    joined = {name: _joined(tables, name) for name in MODEL_TABLES}
    rivals = {m: each for m, each in tables.items() if not is_beside(m, response)}
    if not rivals:
        rivals, response = dict(tables), "switching"
    joined["comparison"] = compared(rivals)
    joined["best_models"] = pd.DataFrame(columns=["participant", "trials", "best"])
    if len(rivals) > 1:
        untrusted = joined["comparison"].query("not trusted")["model"]
        scores = {model: each["beliefs"] for model, each in rivals.items()}
        joined["best_models"] = best_for_each_person(scores, list(untrusted))
    joined["diagnostics"].insert(1, "fitted_to", "all trials")
    joined["forecast"] = pd.DataFrame(columns=["model", "elpd"])
    if all("forecast" in each for each in rivals.values()):
        joined["forecast"] = compared(rivals, *FORECAST_TABLES)
        checks = _joined(rivals, "forecast_diagnostics").assign(fitted_to="early trials")
        joined["diagnostics"] = pd.concat([joined["diagnostics"], checks], ignore_index=True)
    return Results(response, joined)


def gather(folder: PathLike, models: Sequence[str], response: str, with_forecast: bool) -> Results:
    """From what these models' fits wrote under `folder`/models."""
    tables = {}
    for model in models:
        forecast = with_forecast and not is_beside(model, response)
        names, own = (*MODEL_TABLES, *FORECAST_TABLES * forecast), Path(folder) / "models" / model
        tables[model] = {name: read_table(own / f"{name}.csv", _TEXT) for name in names}
    return together(tables, response)
