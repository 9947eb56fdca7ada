"""A model's free parameters: their scales, priors and values."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import logit


@dataclass(frozen=True)
class Parameter:
    """People's values are normal on `scale`. The two SDs below are on that scale too."""

    typical: float
    """The centre of the prior, and the value simulated where no setting or argument gives one."""
    uncertainty: float = 1.5
    """Prior SD of the population's mean."""
    spread: float = 1.0
    """Prior mean of the SD between people. With 0, everyone shares one value."""
    scale: Literal["linear", "log", "logit"] = "linear"
    shapes_beliefs: bool = False
    """Whether `cues` or `learn` use it, as they do a learning rate. One parameter at most may."""

    def to_scale(self, natural: Any) -> Any:
        if self.scale == "linear":
            return natural
        return np.log(natural) if self.scale == "log" else logit(natural)

    def to_natural(self, scaled: Any) -> Any:
        """Works on arrays and on PyTensor's variables alike."""
        if self.scale == "linear":
            return scaled
        return np.exp(scaled) if self.scale == "log" else 1 / (1 + np.exp(-scaled))

    @property
    def centre(self) -> float:
        return float(self.to_scale(self.typical))


COST = Parameter(0.1, uncertainty=0.5, spread=0.4)
TEMPERATURE = Parameter(0.1, spread=0.4, scale="log")
BIAS = Parameter(-0.5, uncertainty=2, spread=1.5)
LAPSE = Parameter(0.01, spread=0, scale="logit")
