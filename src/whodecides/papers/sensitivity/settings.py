"""Settings of the target `advice_sensitivity`."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from whodecides._support.settings import Count, Distinct, Settings, Whole

READINGS: dict[str, dict[str, Any]] = {
    "ours": {},
    "printed_sign": {"asks_when_higher": "self"},
    "printed_failures": {"unasked_trials": "failures"},
    "printed_difficulty": {"difficulty_from": "signed"},
    "all_printed": {
        "asks_when_higher": "self",
        "unasked_trials": "failures",
        "difficulty_from": "signed",
    },
    "ai_falls": {"adviser": {"with_coherence": "falls"}},
    "ai_flat": {"adviser": {"with_coherence": "flat"}},
    "standard_ability": {"ability_mean": 0, "ability_sd": 1},
    "weighed_advice": {"advice_use": "weigh"},
    "noisier_people": {"perceptual_noise": 0.2895},
}
"""Each way to read the paper, as changes to the `advice` settings."""


class SensitivitySettings(Settings):
    """The target `advice_sensitivity`."""

    seeds: Annotated[Count, Field(le=100_000)] = 100
    """Runs of each reading. They take `seed` and the numbers after it."""
    readings: Annotated[tuple[str, ...], Field(min_length=1), Distinct] = tuple(READINGS)
    """The readings of the paper to compare. docs/advice-questions.md describes them."""
    resamples: Annotated[Whole, Field(ge=100, le=100_000)] = 1000
    """Bootstrap resamples behind each claim's interval."""

    @model_validator(mode="after")
    def _knows_the_readings(self) -> Self:
        for name in self.readings:
            if name not in READINGS:
                raise ValueError(f"`{name}` is not one of the readings {', '.join(READINGS)}")
        return self
