"""The files in a data set's folder. Kept apart, so that the workflow can name them at no cost."""

from collections.abc import Iterable, Mapping
from typing import Any

from whodecides._support.files import FIGURE_KINDS
from whodecides.advice.settings import USE_MODEL
from whodecides.inference import steps as shared
from whodecides.inference.steps import Step

_OWN_TABLES = ("aversion",)
MODEL_TABLES = (*shared.MODEL_TABLES, *_OWN_TABLES)
REPORT_FILES = (
    *shared.SHARED_FILES,
    *(f"{name}.csv" for name in _OWN_TABLES),
    *(f"{name}.{kind}" for name in ("ranking", "people", "runs") for kind in FIGURE_KINDS),
)
USE_FILE = "advice_use.yaml"


def step_of(model: str, forecast: bool = False) -> Step:
    return Step(model, forecast, _OWN_TABLES)


def steps_of(plan: Iterable[Mapping[Any, Any]], forecast: bool) -> list[Step]:
    """From the rows of plan.csv. A model that is fitted beside the others has no forecast."""
    steps = []
    for row in plan:
        if not row["why_not"]:
            steps.append(step_of(row["model"]))
            if forecast and (row["model"], row["predict"]) != (USE_MODEL, "asking"):
                steps.append(step_of(row["model"], forecast=True))
    return steps


def files_of(steps: list[Step]) -> list[str]:
    """What these steps give rise to, besides the report."""
    files = [file for step in steps for file in step.files]
    return [*files, USE_FILE] if step_of(USE_MODEL) in steps else files
