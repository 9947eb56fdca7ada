"""Settings of the target `advice_optimal`."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import Field

from whodecides._support.errors import InputError, exit_on_bad_input
from whodecides._support.settings import (
    Distinct,
    NoneFromText,
    Number,
    Positive,
    Probability,
    Settings,
)
from whodecides.advice.settings import AdviceSettings

MOST_EXACT_TRIALS = 600
"""The exact solution takes time in the fourth power of the trials, and at this many about 4 GB."""
Value = TypeVar("Value")
Axis = Annotated[tuple[Value, ...], Field(min_length=1, max_length=20), Distinct]
_BELIEFS = ("own_prior_right", "own_prior_wrong", "tail", "unasked_trials", "asks_when_higher")
_PRIOR_AND_COST = ("ai_prior_right", "ai_prior_wrong", "cost")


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


@dataclass(frozen=True)
class OptimalJobs:
    settings: AdviceSettings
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
