"""What the rules of the advice study's open questions take from the settings."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from whodecides.errors import InputError, exit_on_bad_input
from whodecides.jobs.advice_rules import users_file
from whodecides.jobs.rules import resource_file
from whodecides.settings.advice import PAPER_MODELS, SIMULATION_KEYS, AdviceSettings
from whodecides.settings.advice_questions import MOST_EXACT_TRIALS, AdviserComparisonSettings

_BELIEFS = ("own_prior_right", "own_prior_wrong", "tail", "unasked_trials", "asks_when_higher")
_PRIOR_AND_COST = ("ai_prior_right", "ai_prior_wrong", "cost")
_NOT_SIMULATED = {"replay", "ability_method", "ability_draws"}
_SIMULATED = {key for keys in SIMULATION_KEYS.values() for key in keys} - _NOT_SIMULATED


def dotted(keys: Iterable[str]) -> list[str]:
    return [f"advice.{key}" for key in keys]


@dataclass(frozen=True)
class QuestionJobs:
    settings: AdviceSettings
    models = PAPER_MODELS
    policy_keys = ("trials", *_BELIEFS, "lapse", *_PRIOR_AND_COST, "temperature")
    map_keys = ("trials", *_BELIEFS, "lapse", "perceptual_noise", "max_coherence")

    def _exact(self, keys: tuple[str, ...]) -> dict[str, Any]:
        with exit_on_bad_input():
            if self.settings.trials > MOST_EXACT_TRIALS:
                raise InputError(
                    f"advice.trials: `advice_optimal` takes {MOST_EXACT_TRIALS} at most, as its "
                    "time and memory grow with the fourth power. Lower it, or leave out the target."
                )
        return self.settings.model_dump(mode="json", include=set(keys))

    def policy_settings(self, wildcards: Any) -> dict[str, Any]:
        """A function of the job, so that too many trials stop only a run that needs this rule."""
        return self._exact(self.policy_keys)

    def map_settings(self, wildcards: Any) -> dict[str, Any]:
        return self._exact(self.map_keys)

    @property
    def states(self) -> float:
        """The exact solution's states, as a multiple of those at the paper's size."""
        return (self.settings.trials / 240) ** 4

    def simulated(self, *more: str) -> dict[str, Any]:
        """All that shapes simulated people. These targets neither replay nor use NUTS."""
        return self.settings.model_dump(mode="json", include={*_SIMULATED, *more})

    @property
    def published(self) -> dict[str, str]:
        names = ("by_participant", "by_confidence")
        return {name: resource_file(f"kumar2021/{name}.csv") for name in names}


@dataclass(frozen=True)
class AdviserJobs:
    """An adviser's name in paths is ours alone, so a user's file name never becomes one."""

    settings: AdviserComparisonSettings
    advice: AdviceSettings

    @property
    def _noises(self) -> dict[str, float]:
        return {f"motion_energy_{noise:.12g}": noise for noise in self.settings.pixel_noise}

    @property
    def _tables(self) -> dict[str, str]:
        return {f"table_{n}": file for n, file in enumerate(self.settings.tables, start=1)}

    @property
    def labels(self) -> dict[str, str]:
        seeing = {name: f"motion energy, noise {sd:.12g}" for name, sd in self._noises.items()}
        return {"coin": "the paper's coin", **seeing, **self._tables}

    def table(self, wildcards: Any) -> list[str]:
        file = self._tables.get(wildcards.adviser)
        return [users_file("advice_advisers.tables", file)] if file else []

    def adviser(self, wildcards: Any) -> dict[str, Any]:
        if wildcards.adviser in self._noises:
            return {"pixel_noise": self._noises[wildcards.adviser]}
        return {"shuffle": self.settings.shuffle} if wildcards.adviser in self._tables else {}

    def people(self, wildcards: Any) -> dict[str, Any]:
        keys = {"participants", "trials", *SIMULATION_KEYS[self.settings.model]} - _NOT_SIMULATED
        keys |= {"kinematogram"} if wildcards.adviser in self._noises else set()
        keys -= set() if wildcards.adviser == "coin" else {"adviser"}
        return self.advice.model_dump(mode="json", include=keys)

    @property
    def seconds(self) -> float:
        """To draw and judge every frame."""
        dots = self.advice.kinematogram
        frames = self.advice.participants * self.advice.trials * dots.frames
        return frames * (5e-5 + 1.2e-7 * dots.dots)
