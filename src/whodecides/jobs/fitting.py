"""What the rules that fit data sets take from the settings."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whodecides import checksums
from whodecides.errors import exit_on_bad_input
from whodecides.jobs.advice_rules import millions_of_rows
from whodecides.jobs.rules import Resource, memory, minutes
from whodecides.report.fitting.names import FORECAST_TABLES, MODEL_TABLES
from whodecides.settings.advice import BELIEF_KEYS, AdviceSettings
from whodecides.settings.fitting import ADVICE_USE, Dataset, FitSettings, is_model_file, model_name

COMPILING_SECONDS = 60
_SECONDS_PER_DRAW_AND_TRIAL = 1e-6


def model_files(entries: list[str]) -> list[str]:
    return [entry for entry in entries if is_model_file(entry)]


@dataclass(frozen=True)
class FitJobs:
    settings: FitSettings
    advice: AdviceSettings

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

    def arguments(self, *keys: str) -> Callable[[Any], dict[str, Any]]:
        return lambda wildcards: self.dataset(wildcards).model_dump(include=set(keys))

    def data_files(self, wildcards: Any) -> list[str]:
        """The files inside a folder are listed, so that an edit to one of them is noticed."""
        from whodecides.trials import data_files

        with exit_on_bad_input():
            return [os.fspath(file) for file in data_files(self.dataset(wildcards).data)]

    def column_map(self, wildcards: Any) -> list[str]:
        return [columns] if (columns := self.dataset(wildcards).columns) else []

    def own_models(self, wildcards: Any) -> list[str]:
        return model_files(self.dataset(wildcards).models)

    def entry(self, wildcards: Any) -> str:
        """The job's model, as a name or a file."""
        files = {model_name(entry): entry for entry in self.own_models(wildcards)}
        return files.get(wildcards.model, wildcards.model)

    def own_model(self, wildcards: Any) -> list[str]:
        return model_files([self.entry(wildcards)])

    def only(self, *keys: str) -> dict[str, Any]:
        return self.settings.model_dump(include={"sampler", "percept_nodes", *keys})

    @property
    def beliefs(self) -> dict[str, Any]:
        return self.advice.model_dump(include=set(BELIEF_KEYS))

    @property
    def threads(self) -> int:
        return self.settings.sampler.chains if self.settings.sampler.engine == "pymc" else 1

    def results(self, wildcards: Any, plan: str) -> list[str]:
        """What the report needs of each model that the plan allows."""
        with exit_on_bad_input():
            checksums.verify(Path(plan))
        with Path(plan).open(encoding="utf-8") as content:
            models = [row["model"] for row in csv.DictReader(content) if not row["why_not"]]
        files = [f"{model}/{name}.csv" for model in models for name in MODEL_TABLES]
        if self.dataset(wildcards).forecast:
            files += [
                f"{m}/{name}.csv" for m in models if m != ADVICE_USE for name in FORECAST_TABLES
            ]
        files += [f"{model}/posterior.nc" for model in models]
        return [os.fspath(Path(plan).parent / "models" / file) for file in files]

    def _size(self, wildcards: Any) -> tuple[int, int]:
        """Trials and cells, once the data have been read. Before that, a dry run gets 0."""
        plan = Path(self.file("plan.csv").format(**dict(wildcards.items())))
        if not plan.is_file():
            return 0, 0
        with plan.open(encoding="utf-8") as content:
            row = next(csv.DictReader(content))
        return int(row["trials"]), int(row["cells"])

    def fit_memory(self, wildcards: Any, attempt: int) -> int:
        peak = self.settings.sampler.memory_mb(*self._size(wildcards), self.settings.percept_nodes)
        return memory(peak)(wildcards, attempt)

    def fit_minutes(self, wildcards: Any, attempt: int) -> int:
        sampler, trials = self.settings.sampler, self._size(wildcards)[0]
        draws = sampler.chains * (sampler.tune + sampler.draws) * (1 + sampler.second_try)
        seconds = COMPILING_SECONDS + _SECONDS_PER_DRAW_AND_TRIAL * draws * max(trials, 5000)
        return minutes(seconds)(wildcards, attempt)

    def by_rows(
        self, resource: Callable[[float], Resource], base: float, per_million: float
    ) -> Resource:
        """A resource that grows with the size of the data files."""

        def scaled(wildcards: Any, attempt: int) -> int:
            millions = millions_of_rows(self.dataset(wildcards).data)
            return resource(base + per_million * millions)(wildcards, attempt)

        return scaled
