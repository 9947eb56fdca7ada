"""The bandit of Kumar et al. (2021), for people who may start out with a bias about the AI."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from whodecides.advice.arrays import Floats, Values
from whodecides.advice.models.asking import Outcome, Trial
from whodecides.advice.models.bandits import Softmax
from whodecides.advice.models.beliefs import BetaBelief
from whodecides.advice.models.parameters import Parameter


class Prior(Softmax):
    """As softmax, from each person's own prior: Beta(mean × weight, (1 − mean) × weight)."""

    name = "prior"
    parameters: ClassVar[dict[str, Parameter]] = Softmax.parameters | {
        "prior_mean": Parameter(0.5, uncertainty=1, spread=0.5, scale="logit", shapes_beliefs=True),
        "prior_weight": Parameter(2, spread=0.5, scale="log", shapes_beliefs=True),
    }

    def start(self) -> None:
        super().start()
        mean, weight = self.values["prior_mean"], self.values["prior_weight"]
        self.ai = BetaBelief(self.people, mean * weight, (1 - mean) * weight, self.values["tail"])


class Sticky(Prior):
    """As prior, with `stickiness` added to the log-odds of repeating the last free choice."""

    name = "sticky"
    parameters: ClassVar[dict[str, Parameter]] = Prior.parameters | {
        "stickiness": Parameter(0.5, spread=0.5)
    }

    def start(self) -> None:
        super().start()
        self.last = np.zeros(self.people)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [*super().cues(trial), self.last]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [*Prior.weights(values), values["stickiness"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        super().learn(trial, outcome)
        self.last = np.where(outcome.forced, self.last, 2.0 * outcome.asked - 1)
