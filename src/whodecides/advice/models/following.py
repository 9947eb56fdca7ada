"""Accounts of following advice once it is seen."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import logit

from whodecides._support.arrays import Floats, Values
from whodecides.advice.models.asking import BIAS, LEARNING_RATE, AskingModel, Need, Outcome, Trial
from whodecides.advice.models.beliefs import ai_belief, delta_rule
from whodecides.advice.models.rivals import Stay
from whodecides.advice.settings import USE_MODEL
from whodecides.inference.model import Parameter


class StayWithAdvice(Stay):
    """Repeats the last choice to follow or not, unless it was seen to be wrong."""

    response = "switching"
    needs = ()

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        followed = outcome.choice == 1
        lost = np.where(followed, outcome.advice_correct, outcome.own_correct) == 0
        if self.response == "agreement":  # there is no answer of one's own to be wrong
            lost = outcome.advice_correct == np.where(followed, 0, 1)
        self.remember(outcome, followed, ~lost, lost)


class Trust(AskingModel):
    """Follows by a trust that starts at one half, and moves towards each outcome of the advice."""

    name = "delta"
    equation = (
        "bias + trust_weight × (2 × trust − 1), where trust starts at one half and moves "
        "towards each outcome of the advice by learning_rate"
    )
    response = "switching"
    parameters: ClassVar[dict[str, Parameter]] = {
        "bias": BIAS,
        "trust_weight": Parameter(1.5, uncertainty=2, spread=0.7),
        "learning_rate": LEARNING_RATE,
    }
    needs: ClassVar[tuple[Need, ...]] = ("advice outcomes",)

    def start(self) -> None:
        self.trust = np.full(self.people, 0.5)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [2 * self.trust - 1]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["bias"], values["trust_weight"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        self.trust = delta_rule(self.trust, outcome.advice_correct, self.values["learning_rate"])

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {"trust": self.trust}


class Consensus(Trust):
    """As delta, but trust learns from whether the adviser agreed, which needs no feedback."""

    name = "consensus"
    equation = (
        "bias + trust_weight × (2 × trust − 1), where trust starts at one half and moves "
        "towards each agreement with the adviser by learning_rate"
    )
    needs = ("agreement",)

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        self.trust = delta_rule(self.trust, outcome.agreed, self.values["learning_rate"])


class Bayes(AskingModel):
    """Weighs the adviser's confidence against one's own, both in log-odds.

    Weights of 1 and no bias give Bayes' rule for two independent judges of a two-way choice.
    """

    name = "bayes"
    equation = (
        "bias − own_weight × logit(own confidence) + advice_weight × logit(the adviser's), with"
        " each scale taken as chances from 0.525 to 0.975"
    )
    response = "switching"
    parameters: ClassVar[dict[str, Parameter]] = {
        "bias": BIAS,
        "own_weight": Parameter(1, uncertainty=1, spread=0.4),
        "advice_weight": Parameter(1, uncertainty=1, spread=0.4),
    }
    needs = ("both confidences",)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        own, advice = self.beliefs(trial).values()
        return [-logit(own), logit(advice)]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["bias"], values["own_weight"], values["advice_weight"]]

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        """A scale stands for chances of 0.525 to 0.975, so that certainty has finite odds."""
        ratings = {"own_chance": trial.sureness, "advice_chance": trial.advice_sureness}
        return {name: 0.75 + 0.225 * sureness for name, sureness in ratings.items()}


class AdviceUse(AskingModel):
    """Switches to advice that disagrees, by one's confidence and one's belief in the AI."""

    name = USE_MODEL
    equation = (
        "use_bias + use_confidence × sureness + use_belief × (2 × the mean belief in the AI − 1)"
    )
    response = "switching"
    parameters: ClassVar[dict[str, Parameter]] = {
        "use_bias": Parameter(0, uncertainty=2),
        "use_confidence": Parameter(0, spread=0.5),
        "use_belief": Parameter(0, spread=0.5),
    }

    def start(self) -> None:
        self.ai = ai_belief(self.people, self.values)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [trial.sureness, 2 * self.ai.mean() - 1]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["use_bias"], values["use_confidence"], values["use_belief"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        self.ai.update(outcome.advice_correct)

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {"ai_mean": self.ai.mean(), "sureness": trial.sureness}
