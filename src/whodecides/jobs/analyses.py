"""What the rules of `fits`, `recovery` and `power` take from the settings."""

import csv
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from whodecides._support import provenance
from whodecides._support.errors import exit_on_bad_input
from whodecides._support.progress import duration
from whodecides._support.provenance import UserFiles
from whodecides.advice.fitting.files import files_of, steps_of
from whodecides.config import Config
from whodecides.inference.settings import Dataset, FitSettings, model_files, model_name
from whodecides.jobs.papers import AdviceJobs, dotted, millions_of_rows
from whodecides.jobs.rules import Resource, memory, minutes

_SECONDS_TO_START = 3
_STUDIES_IN_A_JOB = 20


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


@cache
def _say_once(text: str) -> None:
    print(text, file=sys.stderr)


class RecoveryJobs:
    def __init__(self, config: Config) -> None:
        self.settings, self.config = config.recovery, config
        self.studies = range(1, self.settings.studies + 1)
        self.trials = config.advice.participants * config.advice.trials
        self.advice = AdviceJobs(config.advice).simulated("participants", "trials")
        self.made_with = config.at("seed", "recovery", "fit.percept_nodes", *dotted(self.advice))
        self.files = UserFiles("recovery.models", lambda w: model_files(self.models(w)))

    @cached_property
    def _chosen(self) -> tuple[str, list[str]]:
        from whodecides.planning.recovery import models_to_recover  # other targets need no model

        with exit_on_bad_input():
            return models_to_recover(self.settings)

    def response(self, wildcards: Any) -> str:
        return self._chosen[0]

    def models(self, wildcards: Any) -> list[str]:
        entries = {model_name(entry): entry for entry in self._chosen[1]}
        return [entries.get(name, name) for name in (wildcards.generating, wildcards.fitted)]

    @property
    def seconds(self) -> float:
        """Of a typical fit."""
        return _SECONDS_TO_START + self.settings.sampler.seconds(self.trials)

    @property
    def megabytes(self) -> float:
        people, nodes = self.config.advice.participants, self.config.fit.percept_nodes
        return self.settings.sampler.memory_mb(self.trials, people, nodes)

    def fits(self, wildcards: Any) -> list[str]:
        """Snakemake asks for these as it plans the run, so the estimate comes before any job."""
        names = list(map(model_name, self._chosen[1]))
        files = [
            f"results/recovery/fits/{generating}/{study}/{fitted}.json"
            for generating in names
            for study in self.studies
            for fitted in names
        ]
        seconds = len(files) * self.seconds
        _say_once(
            f"recovery: {len(files):,} fits in all, estimated at {duration(seconds)} on one core, "
            f"or {duration(seconds / 2)} on two."
        )
        return files


class PowerJobs:
    def __init__(self, config: Config) -> None:
        self.settings, self.advice = config.power, AdviceJobs(config.advice).simulated()
        self.made_with = config.at("seed", "power", "fit.percept_nodes", *dotted(self.advice))
        self.batch = 1 if self.settings.samples else _STUDIES_IN_A_JOB
        self.seconds = self.batch * self.settings.seconds
        self.files = UserFiles("power", self.settings.files)

    @property
    def batches(self) -> list[str]:
        count = self.settings.studies
        return [
            f"results/power/studies/{first + 1}-{min(first + self.batch, count)}.csv"
            for first in range(0, count, self.batch)
        ]
