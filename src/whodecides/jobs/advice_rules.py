"""What the advice study's rules take from the settings."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whodecides._support.user_files import UserFiles
from whodecides.advice.settings import PAPER_MODELS, SIMULATION_KEYS, AdviceSettings
from whodecides.jobs.launch import WorkflowFiles

_ONLY_IN_THE_MAIN_STUDY = {"replay", "ability_method", "ability_draws"}


def dotted(keys: Iterable[str]) -> list[str]:
    return [f"advice.{key}" for key in keys]


@dataclass(frozen=True)
class AdviceJobs:
    settings: AdviceSettings
    files: WorkflowFiles = field(default_factory=WorkflowFiles)
    simulations = tuple(SIMULATION_KEYS)
    models = PAPER_MODELS

    def only(self, *keys: str) -> dict[str, Any]:
        """Just these settings, so that a change to another reruns nothing."""
        wanted = {*keys, "empirical"} if "replay" in keys and self.settings.replay else set(keys)
        return self.settings.model_dump(mode="json", include=wanted)

    def simulated(self, *more: str) -> dict[str, Any]:
        """All that shapes simulated people, where they neither replay nor use NUTS."""
        keys = {key for keys in SIMULATION_KEYS.values() for key in keys}
        return self.only(*(keys - _ONLY_IN_THE_MAIN_STUDY), *more)

    def simulation_settings(self, wildcards: Any) -> dict[str, Any]:
        return self.only(*SIMULATION_KEYS[wildcards.model])

    @property
    def basic_beliefs(self) -> dict[str, Any]:
        priors = [f"{arm}_prior_{side}" for arm in ("own", "ai") for side in ("right", "wrong")]
        return self.only(*priors, "tail", "cost", "unasked_trials")

    @staticmethod
    def tables(*models: str) -> list[str]:
        return [f"results/advice/trials/{model}.csv" for model in models or PAPER_MODELS]

    @property
    def people(self) -> UserFiles:
        if self.settings.empirical:
            return UserFiles("advice.empirical", [self.settings.empirical])
        summaries = ("by_participant", "by_trial", "by_confidence")
        paths = [self.files.resource(f"kumar2021/{name}.csv") for name in summaries]
        return UserFiles("resources", paths)

    @property
    def simulated_millions(self) -> float:
        return self.settings.participants * self.settings.trials / 1e6

    @property
    def millions(self) -> float:
        """Millions of trials in a table, by which memory and time grow."""
        return max(self.simulated_millions, millions_of_rows([self.settings.empirical or ""]))

    @property
    def dots_mb(self) -> float:
        """The positions of one kinematogram."""
        return 16e-6 * self.settings.kinematogram.dots * self.settings.kinematogram.frames

    @property
    def sampling_mb(self) -> float:
        """PyMC itself, a term for each pair of trials, and the draws."""
        if self.settings.ability_method != "nuts":
            return 0
        return 200 + 5e-5 * self.settings.trials * (
            self.settings.trials + self.settings.ability_draws
        )

    @property
    def sampling_seconds(self) -> float:
        if self.settings.ability_method != "nuts":
            return 0
        sweeps = self.settings.ability_draws + 400
        return 30 + 1e6 * self.millions * self.settings.trials * sweeps * 2.5e-7


def millions_of_rows(paths: Iterable[str]) -> float:
    """A generous guess from the size of people's files, at 20 bytes a row. Readers stop at 2."""
    given = [Path(path) for path in paths if path]
    files = [file for path in given for file in (path.iterdir() if path.is_dir() else [path])]
    return min(sum(file.stat().st_size for file in files if file.is_file()) / 20e6, 2)
