"""Settings of the targets that go beyond the advice paper."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from whodecides.settings.base import (
    Count,
    NoneFromText,
    Number,
    Positive,
    Probability,
    Settings,
    Whole,
)

MOST_EXACT_TRIALS = 600
"""The exact solution takes time in the fourth power of the trials, and at this many about 4 GB."""

TRAIT_SCALES: dict[str, Literal["linear", "log", "logit"]] = {
    "cost": "linear",
    "temperature": "log",
    "lapse": "logit",
    "tail": "logit",
    "perceptual_noise": "log",
    "medium_confidence": "log",
    "high_confidence": "log",
    "ai_prior_right": "log",
    "ai_prior_wrong": "log",
    "difficulty_scale": "log",
    "difficulty_offset": "log",
    "ability_mean": "linear",
    "ability_sd": "log",
}
"""Every parameter of the `difficulty` model, and the scale on which people's values are normal."""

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

Value = TypeVar("Value")
Axis = Annotated[tuple[Value, ...], Field(min_length=1, max_length=20)]


def _refuse_repeats(settings: Settings, *names: str) -> None:
    for name in names:
        if len(set(getattr(settings, name))) < len(getattr(settings, name)):
            raise ValueError(f"`{name}` lists a value twice. Remove one")


class OptimalSettings(Settings):
    """The target `advice_optimal`. The trials, cost and priors that it compares are `advice`'s."""

    costs: Axis[Number] = (0, 0.05, 0.1, 0.15, 0.2, 0.3)
    """The costs of asking in the map of aversion."""
    ai_accuracies: Axis[Probability] = (0.5, 0.6, 0.7, 0.75, 0.81, 0.85, 0.9, 0.95, 0.99)
    """The AI's true accuracies in the map."""
    ai_priors: Axis[tuple[Positive, Positive]] = ((0.1, 0.1), (1, 1), (4, 1))
    """The Beta priors on the AI in the map: the paper's, a flat one and a hopeful one."""
    own_accuracy: Annotated[Probability | None, NoneFromText] = None
    """The person's true accuracy in the map. By default, that of the simulated observer."""

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        _refuse_repeats(self, "costs", "ai_accuracies", "ai_priors")
        return self


class Trait(Settings):
    """A parameter in which people differ, and the priors on its population."""

    name: str
    """A setting of `advice`."""
    centre: Annotated[Number | None, NoneFromText] = None
    """The prior's centre for the typical person. By default, the value in `advice`."""
    uncertainty: Annotated[Positive, Field(le=3)]
    """Prior SD of the population's mean, on the trait's scale."""
    spread: Annotated[Positive, Field(le=3)]
    """Prior mean of the SD between people, on that scale."""

    @model_validator(mode="after")
    def _is_a_parameter(self) -> Self:
        if self.name not in TRAIT_SCALES:
            raise ValueError(f"`{self.name}` is not one of {', '.join(TRAIT_SCALES)}")
        scale = TRAIT_SCALES[self.name]
        if self.centre is None and self.name == "lapse":
            raise ValueError("`lapse` needs a `centre` above 0")
        if self.centre is not None and scale != "linear" and self.centre <= 0:
            raise ValueError("`centre` must be above 0")
        if self.centre is not None and scale == "logit" and self.centre >= 1:
            raise ValueError("`centre` must be below 1")
        return self


class PopulationSettings(Settings):
    """The target `advice_population`."""

    traits: Annotated[tuple[Trait, ...], Field(min_length=1)] = Field(
        default_factory=lambda: (
            Trait(name="cost", uncertainty=0.15, spread=0.15),
            Trait(name="temperature", uncertainty=1, spread=0.7),
            Trait(name="perceptual_noise", uncertainty=0.3, spread=0.3),
            Trait(name="difficulty_scale", uncertainty=0.8, spread=0.6),
            Trait(name="medium_confidence", uncertainty=0.5, spread=0.4),
            Trait(name="high_confidence", uncertainty=0.5, spread=0.4),
        )
    )
    """The parameters in which people differ. `uncertainty` is the prior SD of the population's mean
    and `spread` the prior mean of its SD, both on a log scale for a positive parameter."""
    bank: Annotated[Whole, Field(ge=200, le=2_000_000)] = 60_000
    """People simulated for the pilot fit and again for the final one, which draw their groups from
    them. More traits need more."""
    draws: Annotated[Whole, Field(ge=50, le=100_000)] = 500
    """Particles in each chain of sequential Monte Carlo."""
    chains: Annotated[Count, Field(le=64)] = 2
    """Independent chains, one job each."""
    groups: Annotated[Whole, Field(ge=20, le=100_000)] = 1000
    """Simulated groups of 40 behind each predictive interval."""

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        if len({trait.name for trait in self.traits}) < len(self.traits):
            raise ValueError("`traits` names a parameter twice. Remove one")
        return self


class SensitivitySettings(Settings):
    """The target `advice_sensitivity`."""

    seeds: Annotated[Count, Field(le=100_000)] = 100
    """Runs of each reading. They take `seed` and the numbers after it."""
    readings: Annotated[tuple[str, ...], Field(min_length=1)] = tuple(READINGS)
    """The readings of the paper to compare. docs/advice-questions.md describes them."""
    resamples: Annotated[Whole, Field(ge=100, le=100_000)] = 1000
    """Bootstrap resamples behind each claim's interval."""

    @model_validator(mode="after")
    def _knows_the_readings(self) -> Self:
        for name in self.readings:
            if name not in READINGS:
                raise ValueError(f"`{name}` is not one of the readings {', '.join(READINGS)}")
        _refuse_repeats(self, "readings")
        return self


class AdviserComparisonSettings(Settings):
    """The target `advice_advisers`. The people and the paper's adviser are `advice`'s."""

    model: Literal["basic", "softmax", "difficulty"] = "difficulty"
    """How the simulated people decide to ask."""
    pixel_noise: Annotated[
        tuple[Annotated[Number, Field(ge=0, le=1000)], ...], Field(max_length=20)
    ] = (1, 2, 3)
    """One motion-energy adviser for each SD of noise in its camera. A dot has brightness 1."""
    tables: Annotated[tuple[Annotated[str, Field(min_length=1)], ...], Field(max_length=20)] = ()
    """One adviser for each file of items and a model's answers. See docs/advice-questions.md."""
    shuffle: bool = True
    """Whether each person meets a table's items in a random order, or all in the file's."""

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        _refuse_repeats(self, "pixel_noise", "tables")
        return self
