"""Settings of the learners."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from whodecides._support.settings import (
    AnySettings,
    NoneFromText,
    Number,
    Probability,
    Settings,
    Whole,
)

POLICY_DRAWS = 10_000
MOST_DRAWS = 10**9
LARGEST_OUTCOME = 1e15
Outcome = Annotated[Number, Field(ge=-LARGEST_OUTCOME, le=LARGEST_OUTCOME)]
Engine = Literal["fast", "pyibl"]


def _listing_its_fields(kind: type[AnySettings]) -> type[AnySettings]:
    """So that `help` shows what each field's own docstring says."""
    fields = [
        f"    {name}: {' '.join(str(field.description).split())} By default {field.default}."
        for name, field in kind.model_fields.items()
    ]
    kind.__doc__ = "\n".join([f"{kind.__doc__}\n\nArgs:", *fields])
    return kind


@_listing_its_fields
class IBLSettings(Settings):
    """Instance-based learning."""

    decay: Annotated[Number, Field(ge=0, le=10)] = 0.5
    """d: a use of age t adds t^-d to its instance's strength."""
    noise: Annotated[Number, Field(ge=0, le=100)] = 0.25
    """σ: the scale of the logistic noise on each activation."""
    temperature: Annotated[Annotated[Number, Field(ge=0.01, le=1000)] | None, NoneFromText] = None
    """τ of blending. Null means σ√2."""
    k: Annotated[Annotated[Whole, Field(ge=1, le=100)] | None, NoneFromText] = 5
    """The newest k uses count exactly, the rest by Petrov's approximation. Null keeps every use."""
    default_utility: Annotated[Outcome | None, NoneFromText] = 100.0
    """The outcome of the one instance that each action has at time 0."""
    feedback: Literal["equal", "discounted", "immediate"] = "equal"
    """What a step is stored with: the game's total reward, that total times `discount` for each
    step that followed, or at once with its own reward."""
    discount: Probability = 0.9
    """Used by `feedback: discounted` alone."""

    @property
    def tau(self) -> float:
        return self.noise * math.sqrt(2) if self.temperature is None else self.temperature

    @property
    def bytes_per_instance(self) -> int:
        return 50 + 12 * (self.k or 1)

    @model_validator(mode="after")
    def _need_a_temperature(self) -> Self:
        if self.tau < 0.01:
            raise ValueError(f"with a noise of {self.noise:g}, set `temperature` to 0.01 or more")
        return self


@_listing_its_fields
class QSettings(Settings):
    """Q-learning."""

    alpha: Probability = 0.9999
    """The learning rate in the first game."""
    alpha_decay: Probability = 0.9999
    """Multiplies the learning rate after each game."""
    epsilon: Probability = 0.9999
    """The chance of a random action in the first game."""
    epsilon_decay: Probability = 0.9999
    """Multiplies that chance after each game."""
    gamma: Probability = 0.9
    """The discount on the next state's value."""


def pyibl_objection(settings: IBLSettings) -> str | None:
    """Why PyIBL cannot run these settings, if it cannot."""
    if settings.k is None:
        return None
    return (
        f"the pyibl engine needs `k: null`, not {settings.k}: PyIBL refuses delayed feedback with "
        "its optimized learning, whose formula also differs from Petrov's"
    )
