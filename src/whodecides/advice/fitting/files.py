"""The files in a data set's folder. Kept apart, so that the workflow can name them at no cost."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from whodecides._support.files import FIGURE_KINDS
from whodecides.advice.settings import USE_MODEL

MODEL_TABLES = (
    *("parameters", "population", "coefficients", "contrasts", "levels", "effects", "beliefs"),
    *("predictive", "prior_predictive", "aversion", "left_out", "diagnostics", "formulas"),
    *("observed", "priors"),
)
FORECAST_TABLES = ("forecast", "forecast_diagnostics")
TABLES = ("comparison", "forecast", "best_models", *MODEL_TABLES)
REPORT_FILES = (
    "report.html",
    "summary.txt",
    "tables.tex",
    "tables.docx",
    *(f"{name}.csv" for name in TABLES),
    *(f"{name}.{kind}" for name in ("ranking", "people", "runs") for kind in FIGURE_KINDS),
)
USE_FILE = "advice_use.yaml"


class Step(NamedTuple):
    """One model's fit, or its forecast."""

    model: str
    forecast: bool = False

    @property
    def folder(self) -> str:
        return f"models/{self.model}"

    @property
    def name(self) -> str:
        return f"{self.folder}/forecast" if self.forecast else self.folder

    @property
    def files(self) -> list[str]:
        if self.forecast:
            return [f"{self.folder}/{name}.csv" for name in FORECAST_TABLES]
        return [
            *(f"{self.folder}/{name}.csv" for name in MODEL_TABLES),
            f"{self.folder}/posterior.nc",
        ]


def steps_of(plan: Iterable[Mapping[Any, Any]], forecast: bool) -> list[Step]:
    """From the rows of plan.csv. A model that is fitted beside the others has no forecast."""
    steps = []
    for row in plan:
        if not row["why_not"]:
            steps.append(Step(row["model"]))
            if forecast and (row["model"], row["predict"]) != (USE_MODEL, "asking"):
                steps.append(Step(row["model"], forecast=True))
    return steps


def files_of(steps: list[Step]) -> list[str]:
    """What these steps give rise to, besides the report."""
    files = [file for step in steps for file in step.files]
    return [*files, USE_FILE] if Step(USE_MODEL) in steps else files
