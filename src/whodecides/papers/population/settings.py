"""Settings of the target `advice_population`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from whodecides._support.settings import Count, NoneFromText, Number, Positive, Settings, Whole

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
