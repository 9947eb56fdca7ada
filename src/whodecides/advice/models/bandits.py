"""The metacognitive bandits of Kumar et al. (2021), and two with a prior bias about the AI."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from whodecides._support.arrays import Floats, Values
from whodecides.advice.models.asking import COST, TEMPERATURE, AskingModel, Need, Outcome, Trial
from whodecides.advice.models.beliefs import (
    BetaBelief,
    SampledBelief,
    ai_belief,
    evidence_about_ai,
    own_belief,
)
from whodecides.advice.task.dots import felt_difficulty
from whodecides.inference.model import Parameter


class Softmax(AskingModel):
    """Asks more readily the further the AI's upper bound, less the cost, lies above one's own."""

    name = "softmax"
    equation = (
        "(UCB(AI) − UCB(self) − cost) / temperature, where UCB is the upper bound of a Beta "
        "belief about accuracy (Kumar et al., 2021)"
    )
    parameters: ClassVar[dict[str, Parameter]] = {"cost": COST, "temperature": TEMPERATURE}
    needs: ClassVar[tuple[Need, ...]] = ("outcomes",)

    def start(self) -> None:
        self.ai = ai_belief(self.people, self.values)
        self.own = own_belief(self.people, self.values)

    def own_bound(self, trial: Trial) -> Floats:
        return self.own.upper_bound()

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [self.ai.upper_bound() - self.own_bound(trial)]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        """Eqs 3 and 7: (UCB(AI) − c − UCB(self)) / τ."""
        slope = (1 if values["asks_when_higher"] == "ai" else -1) / values["temperature"]
        return [-values["cost"] * slope, slope]

    def learn_about_self(self, trial: Trial, correct: Floats) -> None:
        self.own.update(correct)

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        self.ai.update(evidence_about_ai(outcome.asked, outcome.advice_correct, self.values))
        self.learn_about_self(trial, outcome.own_correct)

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        bounds = {"ai_bound": self.ai.upper_bound(), "own_bound": self.own_bound(trial)}
        return {"ai_mean": self.ai.mean(), **bounds}


class Basic(Softmax):
    """Asks exactly when the AI's upper bound, less the cost, lies above one's own (Eq 2)."""

    name = "basic"

    @staticmethod
    def respond(log_odds: Floats) -> Floats:
        return (log_odds > 0).astype(float)


class Difficulty(Softmax):
    """As softmax, but one's own bound falls with how hard this trial feels."""

    name = "difficulty"
    equation = (
        "(UCB(AI) − UCB(self) − cost) / temperature, with a Beta belief about the AI and a "
        "Rasch belief about oneself (Kumar et al., 2021)"
    )
    needs = ("outcomes", "sureness")
    uses_percept = True
    latents = ("ability_error",)

    def start(self) -> None:
        from whodecides.advice.models.rasch import RaschBelief  # most jobs need not import numba

        self.ai = ai_belief(self.people, self.values)
        self.ability: RaschBelief | SampledBelief = RaschBelief(self.people, self.values)
        self.unseen_variance = np.zeros(self.people)
        self.information = np.zeros(self.people) + self.values["ability_sd"] ** -2.0

    def own_bound(self, trial: Trial) -> Floats:
        """Eq 4, at the upper bound of θ."""
        margin = self.ability.upper_bound() - felt_difficulty(trial.percept, self.values)
        if "ability_error" not in self.values:
            return expit(margin)
        # A fit does not know the percepts, so its θ is off by a normal error that persists.
        error = self.values["ability_error"] * (np.sqrt(self.unseen_variance) / self.information)
        return 1 / (1 + np.exp(np.minimum(-margin, 100)) * np.exp(-error))

    def learn_about_self(self, trial: Trial, correct: Floats) -> None:
        difficulty = felt_difficulty(trial.percept, self.values)
        if "ability_error" in self.values and not isinstance(self.ability, SampledBelief):
            chance, seen = expit(self.ability.mean() - difficulty), ~np.isnan(correct)
            self.unseen_variance = self.unseen_variance + seen * chance.var(axis=0)
            self.information = self.information + seen * (chance * (1 - chance)).mean(axis=0)
        self.ability.update(difficulty, correct)


BANDITS: dict[str, type[AskingModel]] = {m.name: m for m in (Basic, Softmax, Difficulty)}


class Prior(Softmax):
    """As softmax, from each person's own prior: Beta(mean × weight, (1 − mean) × weight)."""

    name = "prior"
    equation = (
        "(UCB(AI) − UCB(self) − cost) / temperature (Kumar et al., 2021), from a Beta prior "
        "about the AI with mean prior_mean and weight prior_weight"
    )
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
    equation = (
        "(UCB(AI) − UCB(self) − cost) / temperature (Kumar et al., 2021), from a Beta prior "
        "about the AI with mean prior_mean and weight prior_weight, plus stickiness towards the"
        " last free choice"
    )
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
