"""A model's free parameters: their scales, priors and values."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import logit


@dataclass(frozen=True)
class Parameter:
    """A free parameter of a model, with its default prior. People's values are normal on `scale`.

    Args:
        typical: The centre of the prior, in natural units. It is also the value simulated where
            no setting or argument gives one.
        uncertainty: The prior SD of the population's mean, on `scale`.
        spread: The prior mean of the SD between people, on `scale`. With 0, all share one value.
        scale: The link: `linear`, `log` for a positive number, or `logit` for one from 0 to 1.
        shapes_beliefs: Whether `start`, `cues` or `learn` use it, as they do a learning rate. A
            fit finds that out for itself, so the mark is optional.
    """

    typical: float
    uncertainty: float = 1.5
    spread: float = 1.0
    scale: Literal["linear", "log", "logit"] = "linear"
    shapes_beliefs: bool = False

    def to_scale(self, natural: Any) -> Any:
        if self.scale == "linear":
            return natural
        return np.log(natural) if self.scale == "log" else logit(natural)

    def to_natural(self, scaled: Any) -> Any:
        """Works on arrays and on symbolic variables alike."""
        if self.scale == "linear":
            return scaled
        return np.exp(scaled) if self.scale == "log" else 1 / (1 + np.exp(-scaled))

    @property
    def centre(self) -> float:
        return float(self.to_scale(self.typical))


COST = Parameter(0.1, uncertainty=0.5, spread=0.4)
TEMPERATURE = Parameter(0.1, spread=0.4, scale="log")
BIAS = Parameter(-0.5, uncertainty=2, spread=1.5)
LEARNING_RATE = Parameter(0.1, spread=0.7, scale="logit", shapes_beliefs=True)
LAPSE = Parameter(0.01, spread=0, scale="logit")
