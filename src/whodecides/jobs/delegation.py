"""Which files and settings each job of the delegation study needs.

A study is the main one or a variant of it, and is named by its folder under results/.
"""

from functools import cached_property
from typing import Any

from whodecides.config import Config
from whodecides.delegation.settings import DelegationSettings

MAIN = "delegation"
STUDY_PATTERN = r"delegation(?:/sweeps/[a-z0-9_.+-]+)?"

# Measured on one core of the machine in docs/benchmarks.md.
_SECONDS_PER_GAME = {"q": 1e-5, "ibl": 1e-4, "shortest": 0.0}
_PYIBL_SLOWDOWN = 3000


def scenario_name(rates: tuple[float, ...]) -> str:
    return "_".join(repr(float(rate)) for rate in rates)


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

    def scenario_files(self, study: str) -> list[str]:
        names = [scenario_name(rates) for rates in self.settings(study).scenarios]
        return [
            f"results/{study}/managers/grid{g}-{name}.json"
            for g in self.grids(study)
            for name in names
        ]

    def navigator_mb(self, study: str) -> float:
        return self.settings(study).job_mb(self.settings(study).navigator.games)

    def manager_mb(self, study: str = MAIN) -> float:
        return self.settings(study).job_mb(self.settings(study).manager_games)

    def navigator_seconds(self, study: str, kind: str) -> float:
        return self._seconds(study, kind, self.settings(study).navigator.games)

    def manager_seconds(self, study: str = MAIN) -> float:
        chosen = self.settings(study)
        return len(chosen.levels) * self._seconds(study, "ibl", chosen.manager.games)

    def _seconds(self, study: str, kind: str, games: int) -> float:
        slowdown = _PYIBL_SLOWDOWN if kind == "ibl" and self.config.engine == "pyibl" else 1
        longer = max(self.settings(study).game.max_steps / 150, 1) ** 2
        every_use = max(games / 500, 1) if self.settings(study).ibl.k is None else 1
        return games * _SECONDS_PER_GAME[kind] * slowdown * longer * every_use
