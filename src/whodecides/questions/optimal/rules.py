"""What this question's rules take from the settings."""

from dataclasses import dataclass
from typing import Any

from whodecides.errors import InputError, exit_on_bad_input
from whodecides.questions.optimal.settings import MOST_EXACT_TRIALS
from whodecides.settings.advice import AdviceSettings

_BELIEFS = ("own_prior_right", "own_prior_wrong", "tail", "unasked_trials", "asks_when_higher")
_PRIOR_AND_COST = ("ai_prior_right", "ai_prior_wrong", "cost")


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
