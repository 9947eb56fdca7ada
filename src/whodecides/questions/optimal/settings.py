"""Settings of the target `advice_optimal`."""

from typing import Annotated, TypeVar

from pydantic import Field

from whodecides.settings.base import (
    NoneFromText,
    Number,
    Positive,
    Probability,
    Settings,
)
from whodecides.settings.lists import Distinct

MOST_EXACT_TRIALS = 600
"""The exact solution takes time in the fourth power of the trials, and at this many about 4 GB."""
Value = TypeVar("Value")
Axis = Annotated[tuple[Value, ...], Field(min_length=1, max_length=20), Distinct]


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
