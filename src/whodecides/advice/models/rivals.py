"""Other accounts of asking, to hold the bandits against."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from whodecides._support.arrays import Flags, Floats, Values
from whodecides.advice.models.asking import (
    BIAS,
    COST,
    LEARNING_RATE,
    TEMPERATURE,
    AskingModel,
    Need,
    Outcome,
    Trial,
)
from whodecides.advice.models.beliefs import delta_rule, own_belief
from whodecides.inference.model import Parameter


class Constant(AskingModel):
    """Each person responds at a steady rate of their own."""

    name = "constant"
    equation = "bias"
    parameters: ClassVar[dict[str, Parameter]] = {"bias": BIAS}

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["bias"]]


class Confidence(AskingModel):
    """Turns to the AI more when unsure, or when the item is hard, and learns nothing."""

    name = "confidence"
    equation = "bias − doubt_weight × sureness, with sureness from −1 to 1"
    parameters: ClassVar[dict[str, Parameter]] = {"bias": BIAS, "doubt_weight": Parameter(1)}
    needs = ("sureness",)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [-trial.sureness]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["bias"], values["doubt_weight"]]

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {"sureness": trial.sureness}


class Stay(AskingModel):
    """Repeats the last choice if the chosen source was right, and changes it if it was wrong."""

    name = "stay"
    equation = (
        "bias, plus win_stay towards the last choice after a win, or lose_shift away from it "
        "after a loss"
    )
    parameters: ClassVar[dict[str, Parameter]] = {
        "bias": BIAS,
        "win_stay": Parameter(1),
        "lose_shift": Parameter(0.5),
    }
    needs: ClassVar[tuple[Need, ...]] = ("outcomes",)
    per_adviser = False  # it repeats the last choice, whoever advised

    def start(self) -> None:
        self.after_win = self.after_loss = np.zeros(self.people)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [self.after_win, self.after_loss]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["bias"], values["win_stay"], values["lose_shift"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        result = np.where(outcome.asked, outcome.advice_correct, outcome.own_correct)
        self.remember(outcome, outcome.asked, result == 1, result == 0)

    def remember(self, outcome: Outcome, chose: Flags, won: Flags, lost: Flags) -> None:
        repeat = np.where(chose, 1.0, -1.0)
        self.after_win = np.where(outcome.forced, self.after_win, repeat * won)
        self.after_loss = np.where(outcome.forced, self.after_loss, -repeat * lost)

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {"after_win": self.after_win, "after_loss": self.after_loss}


class Delta(AskingModel):
    """Tracks both accuracies with a learning rate, from full trust in the AI."""

    name = "delta"
    equation = (
        "(AI − self − cost) / temperature, where both accuracies follow a delta rule with "
        "learning_rate"
    )
    parameters: ClassVar[dict[str, Parameter]] = {
        "cost": COST,
        "temperature": TEMPERATURE,
        "learning_rate": LEARNING_RATE,
    }
    needs = ("outcomes",)

    def start(self) -> None:
        self.ai = np.ones(self.people)
        self.own = own_belief(self.people, self.values).mean()

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [self.ai - self.own]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [-values["cost"] / values["temperature"], 1 / values["temperature"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        self.ai = delta_rule(self.ai, outcome.advice_correct, self.values["learning_rate"])
        self.own = delta_rule(self.own, outcome.own_correct, self.values["learning_rate"])

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {"ai_mean": self.ai, "own_mean": self.own}


class Ibl(AskingModel):
    """Recalls right and wrong answers of both sources, the recent and frequent ones best."""

    # A source has two instances, right and wrong, and its blended value rises with the difference
    # of their activations. So the AI has the higher value exactly when its difference is the
    # larger. The four logistic noises of scale s add up to nearly one logistic of scale 2s.
    name = "ibl"
    equation = (
        "(gap(AI) − gap(self) − threshold) / (2 × noise), where a gap is the activation of a "
        "source's right answers less that of its wrong ones, under decay"
    )
    tabulated = True
    parameters: ClassVar[dict[str, Parameter]] = {
        "threshold": Parameter(0.3, uncertainty=2, spread=1.5),
        "noise": Parameter(0.25, spread=0.4, scale="log"),
        "decay": Parameter(0.5, uncertainty=0.6, spread=0.3, scale="log", shapes_beliefs=True),
    }
    needs = ("outcomes",)

    def start(self) -> None:
        """All four instances are there from time 0."""
        self.now = 1
        self.uses = np.ones((self.people, 4, 1))
        self.strength_by_age = np.ones((self.people, 1, 1))

    def _activation_gaps(self) -> tuple[Floats, Floats]:
        # Ages are stored oldest first, so that the last `now` of them line up with the uses.
        strengths = self.uses[:, :, : self.now] @ self.strength_by_age[:, -self.now :]
        ai_right, ai_wrong, own_right, own_wrong = np.log(strengths[:, :, 0].T)
        return ai_right - ai_wrong, own_right - own_wrong

    def cues(self, trial: Trial) -> Sequence[Floats]:
        ai, own = self._activation_gaps()
        return [ai - own]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [-values["threshold"] / (2 * values["noise"]), 1 / (2 * values["noise"])]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        if self.now == self.uses.shape[2]:
            self.uses = np.concatenate([self.uses, np.zeros_like(self.uses)], axis=2)
            ages = np.arange(2.0 * self.now, 0, -1)[:, None]
            self.strength_by_age = ages ** -np.reshape(self.values["decay"], (-1, 1, 1))
        advice, own = outcome.advice_correct, outcome.own_correct
        self.uses[:, :, self.now] = np.transpose([advice == 1, advice == 0, own == 1, own == 0])
        self.now += 1

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        ai, own = self._activation_gaps()
        return {"ai_activation": ai, "own_activation": own}
