"""Which files and settings each job of the two papers needs.

A study is the main one or a variant of it, and is named by its folder under results/.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from whodecides._support.provenance import UserFiles
from whodecides.advice.settings import PAPER_MODELS, SIMULATION_KEYS, AdviceSettings
from whodecides.config import Config
from whodecides.delegation.settings import DelegationSettings
from whodecides.jobs.launch import WorkflowFiles

_ONLY_IN_THE_MAIN_STUDY = {"replay", "ability_method", "ability_draws"}
MAIN = "delegation"
STUDY_PATTERN = r"delegation(?:/sweeps/[a-z0-9_.+-]+)?"

# Measured on one core of the slower machine in docs/benchmarks.md.
_SECONDS_PER_GAME = {"q": 1e-5, "ibl": 1e-4, "shortest": 0.0}
_PYIBL_SLOWDOWN = 3000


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


def navigator_priority(wildcards: Any) -> int:
    """One IBL job compiles the engine while other kinds run. The rest precede the short jobs."""
    if wildcards.kind != "ibl":
        return 2
    return 3 if wildcards.grid == "1" else 1


class DelegationJobs:
    def __init__(self, config: Config) -> None:
        self.config = config

    @cached_property
    def _variants(self) -> dict[str, DelegationSettings | str]:
        return self.config.delegation_sweeps.variants(self.config.delegation)

    @cached_property
    def variants(self) -> dict[str, DelegationSettings]:
        possible = {n: v for n, v in self._variants.items() if isinstance(v, DelegationSettings)}
        return {f"{MAIN}/sweeps/{name}": settings for name, settings in possible.items()}

    @property
    def impossible_variants(self) -> dict[str, str]:
        return {name: reason for name, reason in self._variants.items() if isinstance(reason, str)}

    @property
    def studies(self) -> list[str]:
        return [MAIN, *self.variants]

    @property
    def teams(self) -> dict[str, tuple[str, ...]]:
        """By the name of each study, in the order of `studies`."""
        variants = {study.rpartition("/")[2]: v.team for study, v in self.variants.items()}
        return {"main": self.config.delegation.team, **variants}

    @property
    def rival_mb(self) -> float:
        return self.config.delegation_managers.job_mb(self.config.delegation)

    @property
    def rival_seconds(self) -> float:
        main, rivals = self.config.delegation, self.config.delegation_managers
        learning = main.manager.games + len(main.levels) * rivals.early_games
        games = len(main.scenarios) * learning + len(rivals.costs.handover) * rivals.costs.games
        games += rivals.change.games_before + rivals.change.games_after
        return len(rivals.managers) * self._seconds(MAIN, "ibl", games)

    def settings(self, study: str = MAIN) -> DelegationSettings:
        return self.config.delegation if study == MAIN else self.variants[study]

    def navigator(self, study: str, kind: str) -> dict[str, Any]:
        """All that training one navigator depends on."""
        chosen = self.settings(study).model_dump(mode="json")
        unused = ("success", "failure") if kind == "q" else ("q_rewards",)
        used = {
            "grid": chosen["grid"],
            "game": {key: value for key, value in chosen["game"].items() if key not in unused},
            "games": chosen["navigator"]["games"],
            "learner": chosen.get(kind),
        }
        only_ibl = {"draws": chosen["navigator"]["draws"], "engine": self.config.engine}
        return used | (only_ibl if kind == "ibl" else {})

    def team_files(self, study: str, grid: str) -> list[str]:
        """A variant uses the main study's navigators wherever they would be the same."""
        team, files = self.settings(study).team, []
        for place, kind in enumerate(team):
            home = MAIN if self.navigator(study, kind) == self.navigator(MAIN, kind) else study
            files.append(
                f"results/{home}/navigators/grid{grid}-{kind}{team[: place + 1].count(kind)}.npz"
            )
        return files

    def managing(self, study: str = MAIN) -> dict[str, Any]:
        """All that managing depends on, beside the navigators and the error rates."""
        keys: Any = {"levels": True, "manager": True, "ibl": True, "errors_bump": True}
        keys["game"] = {"max_steps", "success", "failure"}
        return self.settings(study).model_dump(mode="json", include=keys)

    def grids(self, study: str = MAIN) -> list[str]:
        return [str(number) for number in range(1, self.settings(study).grids + 1)]

    def manager_files(self, study: str) -> list[str]:
        return [f"results/{study}/managers/grid{grid}.json" for grid in self.grids(study)]

    def navigator_mb(self, study: str) -> float:
        return self.settings(study).job_mb(self.settings(study).navigator.games)

    def manager_mb(self, study: str = MAIN) -> float:
        return self.settings(study).job_mb(self.settings(study).manager_games)

    def navigator_seconds(self, study: str, kind: str) -> float:
        return self._seconds(study, kind, self.settings(study).navigator.games)

    def manager_seconds(self, study: str = MAIN) -> float:
        chosen = self.settings(study)
        managers = len(chosen.scenarios) * len(chosen.levels)
        return managers * self._seconds(study, "ibl", chosen.manager.games)

    def _seconds(self, study: str, kind: str, games: int) -> float:
        slowdown = _PYIBL_SLOWDOWN if kind == "ibl" and self.config.engine == "pyibl" else 1
        longer = max(self.settings(study).game.max_steps / 150, 1) ** 2
        every_use = max(games / 500, 1) if self.settings(study).ibl.k is None else 1
        return games * _SECONDS_PER_GAME[kind] * slowdown * longer * every_use
