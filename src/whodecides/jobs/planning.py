"""What the rules of `recovery` and `power` take from the settings."""

import sys
from functools import cache, cached_property
from typing import Any

from whodecides._support.errors import exit_on_bad_input
from whodecides._support.progress import duration
from whodecides._support.user_files import UserFiles
from whodecides.config import Config
from whodecides.inference.settings import model_files, model_name
from whodecides.jobs.advice_rules import AdviceJobs, dotted

_SECONDS_TO_START = 3
_STUDIES_IN_A_JOB = 20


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
