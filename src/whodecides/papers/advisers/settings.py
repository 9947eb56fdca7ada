"""Settings of the target `advice_advisers`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from whodecides._support.provenance import UserFiles
from whodecides._support.settings import Distinct, Number, Settings
from whodecides.advice.settings import SIMULATION_KEYS, AdviceSettings


class AdviserComparisonSettings(Settings):
    """The target `advice_advisers`. The people and the paper's adviser are `advice`'s."""

    model: Literal["basic", "softmax", "difficulty"] = "difficulty"
    """How the simulated people decide to ask."""
    pixel_noise: Annotated[
        tuple[Annotated[Number, Field(ge=0, le=1000)], ...], Field(max_length=20), Distinct
    ] = (1, 2, 3)
    """One motion-energy adviser for each SD of noise in its camera. A dot has brightness 1."""
    tables: Annotated[
        tuple[Annotated[str, Field(min_length=1)], ...], Field(max_length=20), Distinct
    ] = ()
    """One adviser for each file of items and a model's answers. See docs/advice-questions.md."""
    shuffle: bool = True
    """Whether each person meets a table's items in a random order, or all in the file's."""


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

    @property
    def table(self) -> UserFiles:
        def of_job(wildcards: Any) -> list[str]:
            return [file] if (file := self._tables.get(wildcards.adviser)) else []

        return UserFiles("advice_advisers.tables", of_job)

    def adviser(self, wildcards: Any) -> dict[str, Any]:
        if wildcards.adviser in self._noises:
            return {"pixel_noise": self._noises[wildcards.adviser]}
        return {"shuffle": self.settings.shuffle} if wildcards.adviser in self._tables else {}

    def people(self, wildcards: Any) -> dict[str, Any]:
        keys = {"participants", "trials", *SIMULATION_KEYS[self.settings.model]}
        keys -= {"replay", "ability_method", "ability_draws"}
        keys |= {"kinematogram"} if wildcards.adviser in self._noises else set()
        keys -= set() if wildcards.adviser == "coin" else {"adviser"}
        return self.advice.model_dump(mode="json", include=keys)

    @property
    def seconds(self) -> float:
        """To draw and judge every frame."""
        dots = self.advice.kinematogram
        frames = self.advice.participants * self.advice.trials * dots.frames
        return frames * (5e-5 + 1.2e-7 * dots.dots)
