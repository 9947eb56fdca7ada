"""What the rules of `recovery` and `power` take from the settings."""

import sys
from functools import cache
from typing import Any

from whodecides.config import Config
from whodecides.jobs.advice_rules import users_file
from whodecides.jobs.fitting import COMPILING_SECONDS, model_files
from whodecides.jobs.question_rules import QuestionJobs, dotted
from whodecides.settings.fitting import SamplerSettings, model_name

# Measured on one core of the machine in docs/benchmarks.md.
_SECONDS_TO_START = 3
_SECONDS_PER_DRAW, _SECONDS_PER_DRAW_AND_TRIAL = 3e-3, 4e-7
_SECONDS_PER_SIMULATED_TRIAL = 1e-5
_STUDIES_IN_A_JOB = 20


def _fit_seconds(sampler: SamplerSettings, trials: int) -> float:
    draws = (sampler.chains + 0.5) * (sampler.tune + sampler.draws)
    sampling = draws * (_SECONDS_PER_DRAW + _SECONDS_PER_DRAW_AND_TRIAL * trials)
    return sampling + COMPILING_SECONDS * (sampler.engine == "pymc")


@cache
def _say_once(text: str) -> None:
    print(text, file=sys.stderr)


class RecoveryJobs:
    def __init__(self, config: Config) -> None:
        self.settings, self.config = config.recovery, config
        self.entries = {model_name(entry): entry for entry in self.settings.models}
        self.studies = range(1, self.settings.studies + 1)
        self.trials = config.advice.participants * config.advice.trials
        self.advice = QuestionJobs(config.advice).simulated("participants", "trials")
        self.made_with = config.at("seed", "recovery", "fit.percept_nodes", *dotted(self.advice))

    def models(self, wildcards: Any) -> list[str]:
        return [self.entries[wildcards.generating], self.entries[wildcards.fitted]]

    def own_models(self, wildcards: Any) -> list[str]:
        return [users_file("recovery.models", file) for file in model_files(self.models(wildcards))]

    @property
    def seconds(self) -> float:
        """Of a typical fit."""
        return _SECONDS_TO_START + _fit_seconds(self.settings.sampler, self.trials)

    @property
    def megabytes(self) -> float:
        people, nodes = self.config.advice.participants, self.config.fit.percept_nodes
        return self.settings.sampler.memory_mb(self.trials, people, nodes)

    def fits(self, wildcards: Any) -> list[str]:
        """Snakemake asks for these as it plans the run, so the estimate comes before any job."""
        names = self.entries
        files = [
            f"results/recovery/fits/{generating}/{study}/{fitted}.json"
            for generating in names
            for study in self.studies
            for fitted in names
        ]
        minutes = len(files) * self.seconds / 60
        _say_once(
            f"recovery: {len(files):,} fits in all, estimated at {minutes:,.0f} minutes on one "
            f"core, or {minutes / 2:,.0f} on two."
        )
        return files


class PowerJobs:
    def __init__(self, config: Config) -> None:
        self.settings, self.advice = config.power, QuestionJobs(config.advice).simulated()
        self.made_with = config.at("seed", "power", "fit.percept_nodes", *dotted(self.advice))
        self.batch = 1 if self.settings.test == "nuts" else _STUDIES_IN_A_JOB

    def own_files(self, wildcards: Any) -> list[str]:
        posterior = self.settings.posterior
        files = [users_file("power.model", file) for file in model_files([self.settings.model])]
        return files + ([users_file("power.posterior", posterior)] if posterior else [])

    @property
    def batches(self) -> list[str]:
        count = self.settings.studies
        return [
            f"results/power/studies/{first + 1}-{min(first + self.batch, count)}.csv"
            for first in range(0, count, self.batch)
        ]

    @property
    def seconds(self) -> float:
        people, trials = self.settings.participants, self.settings.trials
        if self.settings.test == "nuts":
            sizes = (2 * n * length for n in people for length in trials)
            return 2 * sum(_fit_seconds(self.settings.sampler, size) for size in sizes)
        return self.batch * 3 * max(people) * sum(trials) * _SECONDS_PER_SIMULATED_TRIAL
