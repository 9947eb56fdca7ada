"""What the rules that fit data sets take from the settings."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whodecides._support import provenance
from whodecides._support.errors import exit_on_bad_input
from whodecides._support.user_files import UserFiles
from whodecides.advice.fitting.files import files_of, steps_of
from whodecides.inference.settings import Dataset, FitSettings, model_files, model_name
from whodecides.jobs.advice_rules import millions_of_rows
from whodecides.jobs.rules import Resource, memory, minutes


def _fitted(plan: str) -> list[dict[str, str]]:
    with exit_on_bad_input():
        provenance.verify(Path(plan))
    with Path(plan).open(encoding="utf-8") as content:
        return [row for row in csv.DictReader(content) if not row["why_not"]]


@dataclass(frozen=True)
class FitJobs:
    settings: FitSettings

    def file(self, name: str) -> str:
        return name if self.settings.here else f"results/fits/{{dataset}}/{name}"

    @property
    def names(self) -> str:
        """A pattern for the data sets' names, which matches nothing if there are none."""
        return "|".join(self.settings.datasets) or "(?!)"

    def log(self, name: str) -> str:
        return f"logs/{name}" if self.settings.here else f"results/logs/fits/{{dataset}}/{name}"

    @property
    def reports(self) -> list[str]:
        names = [""] if self.settings.here else self.settings.datasets
        return [self.file("report.html").format(dataset=name) for name in names]

    def dataset(self, wildcards: Any) -> Dataset:
        return self.settings.here or self.settings.datasets[wildcards.dataset]

    def _entries(self, wildcards: Any) -> list[str]:
        """The models asked for, or in the job of one model that one alone."""
        entries, own = self.dataset(wildcards).models or [], wildcards.get("model")
        return [entry for entry in entries if own in (None, model_name(entry))]

    def arguments(self, *left_out: str) -> Callable[[Any], dict[str, Any]]:
        def chosen(wildcards: Any) -> dict[str, Any]:
            values = self.dataset(wildcards).model_dump(exclude=set(left_out))
            if wildcards.get("model"):
                values["models"] = self._entries(wildcards) or [wildcards.model]
            return values

        return chosen

    @property
    def user_files(self) -> UserFiles:
        def paths(wildcards: Any) -> list[str]:
            return [*self.dataset(wildcards).files, *model_files(self._entries(wildcards))]

        return UserFiles("fit.datasets", paths)

    def only(self, *keys: str) -> dict[str, Any]:
        return self.settings.model_dump(include={"sampler", "percept_nodes", *keys})

    def response(self, wildcards: Any) -> str | None:
        """That of the plan, if there is one yet."""
        return self._planned(wildcards).get("predict") or self.dataset(wildcards).predict

    def results(self, wildcards: Any, plan: str) -> list[str]:
        """What the report needs of each model that the plan allows."""
        steps = steps_of(_fitted(plan), self.dataset(wildcards).forecast)
        return [os.fspath(Path(plan).parent / file) for file in files_of(steps)]

    def _planned(self, wildcards: Any) -> dict[str, Any]:
        """The model's row of the plan. Before the data have been read, a dry run gets zeros."""
        plan = self.file("plan.csv").format(**dict(wildcards.items()))
        rows = _fitted(plan) if Path(plan).is_file() else []
        own = (row for row in rows if row["model"] == wildcards.model)
        return {"trials": 0, "cells": 0, "seconds": 0} | next(own, {})

    def fit_memory(self, wildcards: Any, attempt: int) -> int:
        row, nodes = self._planned(wildcards), self.settings.percept_nodes
        peak = self.settings.sampler.memory_mb(int(row["trials"]), int(row["cells"]), nodes)
        return memory(peak)(wildcards, attempt)

    def fit_minutes(self, wildcards: Any, attempt: int) -> int:
        tries = 1 + 2 * self.settings.sampler.second_try
        return minutes(tries * float(self._planned(wildcards)["seconds"]))(wildcards, attempt)

    def by_rows(
        self, resource: Callable[[float], Resource], base: float, per_million: float
    ) -> Resource:
        """A resource that grows with the size of the data files."""

        def scaled(wildcards: Any, attempt: int) -> int:
            millions = millions_of_rows(self.dataset(wildcards).data)
            return resource(base + per_million * millions)(wildcards, attempt)

        return scaled
