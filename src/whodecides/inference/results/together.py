"""One model's tables, and those of all the models that were fitted to one data set."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from whodecides._support.files import as_stored, copy_file, read_table, write_table
from whodecides.inference.families import LogNormal
from whodecides.inference.model import Response
from whodecides.inference.results.effects import PER_UNIT
from whodecides.inference.results.estimates import LITTLE_LEARNED
from whodecides.inference.results.predictive import missed_differences
from whodecides.inference.results.scoring import behind, best_for_each_person, compare
from whodecides.inference.results.stored import load_posterior, open_posterior, save_posterior

POSTERIOR = "posterior.nc"
TEXT = (
    *("participant", "model", "condition", "against", "level", "within", "problems"),
    *("term", "quantity", "contrast", "parameter", "bound", "why"),
)
"""Columns that hold labels, even if those look like numbers."""
Tables = Mapping[str, Mapping[str, pd.DataFrame]]
"""By model, and then by name."""


@dataclass(repr=False)
class Estimates:
    """One model's share of a fit. Its `tables` are also attributes, and have no column `model`."""

    model: str
    tables: dict[str, pd.DataFrame]
    draws: Any = None
    files: list[Path] = field(default_factory=list)
    """Those that it was read from, if any."""

    @classmethod
    def read(cls, model: str, files: list[Path]) -> "Estimates":
        tables = {file.stem: read_table(file, TEXT) for file in files if file.suffix == ".csv"}
        return cls(model, tables, files=files)

    @cached_property
    def tree(self) -> Any:
        return next((open_posterior(f) for f in self.files if f.name == POSTERIOR), self.draws)

    def parameter_draws(self) -> Any:
        """The group `posterior` alone, which is a small part of the `tree`."""
        stored = [load_posterior(f) for f in self.files if f.name == POSTERIOR]
        return stored[0] if stored else self.draws["posterior"].to_dataset()

    @cached_property
    def posterior(self) -> Any:
        """The draws, for ArviZ."""
        from whodecides.inference.libraries import for_arviz  # slow to import

        return for_arviz(self.tree)

    def has_the_trials_of(self, other: "Estimates") -> bool:
        """Whether both scored the same responses."""
        own, theirs = (
            as_stored(e.beliefs[["participant", "trial", "choice"]]) for e in (self, other)
        )
        named = {each.tree["posterior"].attrs.get("response") for each in (self, other)} - {None}
        return len(named) <= 1 and own.equals(theirs)

    def write(self, folder: Path) -> None:
        for file in self.files:
            if file.parent != folder:
                copy_file(file, folder / file.name)
        for name, table in () if self.files else self.tables.items():
            write_table(folder / f"{name}.csv", table)
        if self.draws is not None:
            save_posterior(folder / POSTERIOR, self.draws)

    def stored_tables(self) -> dict[str, pd.DataFrame]:
        return (
            self.tables if self.files else {n: as_stored(t, TEXT) for n, t in self.tables.items()}
        )

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in vars(self).get("tables", ()):
            raise AttributeError(f"The estimates of a model have no `{name}`")
        return self.tables[name]


@dataclass(frozen=True)
class Results:
    """The tables of all the models, each with a column `model`."""

    response: Response
    tables: dict[str, pd.DataFrame]
    """`forecast` has no rows unless it was asked for."""
    smallest_effect: float | None = None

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


def _absent(
    tables: Mapping[str, pd.DataFrame], response: Response, bound: float, models: Collection[str]
) -> pd.Series:
    """Whether each difference in the response lies within the bound, under a model that fits it.

    A lognormal response is judged on the log scale, where a slope's size would depend on its units.
    """
    rows = tables["contrasts"]
    judged = rows["scale"] == "response"
    if isinstance(response, LogNormal):
        per_unit = rows["contrast"].astype(str).str.contains(PER_UNIT, regex=False)
        judged = (rows["scale"] == "linear") & ~per_unit
    for (model, term), own in rows.groupby(["model", "term"]):
        checks = tables["predictive"][tables["predictive"]["model"] == model]
        is_the_priors = not (own["learned"] >= LITTLE_LEARNED).any()
        if model not in models or is_the_priors or len(missed_differences(checks, str(term))):
            judged[own.index] = False
    return judged & (rows["low"] > -bound) & (rows["high"] < bound)


def together(
    tables: Tables,
    response: Response,
    compare_only: Collection[str],
    smallest_effect: float | None = None,
) -> Results:
    """The models' tables joined, with the comparison of those that predict `response`."""
    names = [name for name in next(iter(tables.values())) if not name.startswith("forecast")]
    joined = {name: _joined(tables, name) for name in names}
    rivals = {model: each for model, each in tables.items() if model in compare_only}
    joined["comparison"] = compared(rivals)
    joined["best_models"] = pd.DataFrame(columns=["participant", "trials", "best"])
    if len(rivals) > 1:
        untrusted = joined["comparison"].query("not trusted")["model"]
        scores = {model: each["beliefs"] for model, each in rivals.items()}
        joined["best_models"] = best_for_each_person(scores, list(untrusted))
    joined["diagnostics"].insert(1, "fitted_to", "all trials")
    joined["forecast"] = pd.DataFrame(columns=["model", "elpd"])
    if all("forecast" in each for each in rivals.values()):
        joined["forecast"] = compared(rivals, "forecast", "forecast_diagnostics")
        checks = _joined(rivals, "forecast_diagnostics").assign(fitted_to="early trials")
        joined["diagnostics"] = pd.concat([joined["diagnostics"], checks], ignore_index=True)
    joined["contrasts"]["absent"] = _absent(joined, response, smallest_effect or 0, rivals)
    return Results(response, joined, smallest_effect)
