"""A choice among options as a response of the engine, and models that are bound to a task."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import log_expit, softmax

from whodecides._support.arrays import Floats, Values
from whodecides._support.errors import InputError
from whodecides.choices.history import Offer, Outcome, Trial
from whodecides.choices.task import Task
from whodecides.inference.model import CognitiveModel, Response


@dataclass(frozen=True, kw_only=True)
class Choice(Response):
    """A softmax over the options on offer. Its mean is the chance of the one that paid best."""

    task: Task
    is_binary = False
    likelihood = "categorical: a softmax of each option's z, over the options on offer"
    all_else = " after the same choices and payoffs"

    @classmethod
    def of(cls, task: Task, consequences: Sequence[str] = ()) -> "Choice":
        return cls(
            name="choices",
            title="Which model predicts people's choices",
            measure=f"chance of choosing {task.target}",
            rate=f"share of {task.target}",
            observe=lambda _: pd.Series(task.response),
            consequences=("choice", "outcome", *consequences),
            task=task,
        )

    def measured(self, observed: Floats) -> Floats:
        return np.where(np.isnan(observed), np.nan, observed == 0)

    def statistics(self, observed: Floats) -> list[Floats]:
        """For each slot whether it was chosen, then whether on offer, then whether the best."""
        rank = self.task.rank
        return list(np.vstack([rank == observed, self.task.offered, rank == 0]).astype(float))

    def _log_chance(self, log_odds: Sequence[Any], seen: Sequence[Any], which: int) -> Any:
        """Of the option that `statistics` marks in the place `which`."""
        count = len(log_odds)
        marked, offered = seen[which * count :][:count], seen[count : 2 * count]
        if count == 2:
            return log_expit((marked[1] - marked[0]) * (log_odds[1] - log_odds[0]))
        own = sum(z * is_it for z, is_it in zip(log_odds, marked, strict=True))
        return -np.log(
            sum(
                there * np.exp(there * (z - own))
                for z, there in zip(log_odds, offered, strict=True)
            )
        )

    def log_likelihood(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        return self._log_chance(log_odds, seen, 0)

    def expected(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        return np.exp(self._log_chance(log_odds, seen, 2))

    def draw(self, learner: CognitiveModel, trial: Offer, luck: Floats) -> Floats:
        chances = learner.probability(trial).cumsum(axis=0)
        return trial.rank[(chances <= luck * chances[-1]).sum(axis=0), np.arange(len(luck))]


class OnTask(CognitiveModel):
    """A model that is bound to a task, and so to its response."""

    response = "choices"
    choice: ClassVar[Choice]

    @classmethod
    def predicted(cls) -> Choice:
        return cls.choice


class EachOption(OnTask):
    """A copy of a `ChoiceModel` for each slot."""

    of_one: ClassVar[Any]

    def start(self) -> None:
        self.options = [self.of_one(self.people, self.values) for _ in self.choice.task.offered]
        self._count = len(self.of_one.weights({n: p.typical for n, p in self.parameters.items()}))

    def _each(self, trial: Offer) -> Any:
        for option in self.options:
            option.values = self.values
        return zip(self.options, trial.options, strict=True)

    def _cues(self, option: Any, trial: Trial) -> Sequence[Floats]:
        cues = option.cues(trial)
        if not isinstance(cues, list | tuple) or len(cues) != self._count:
            raise InputError(
                f"`{self.name}` needs `cues` to give a list, with one weight for each."
            )
        return cues

    def cues(self, trial: Offer) -> Sequence[Floats]:
        return list(chain(*(self._cues(*each) for each in self._each(trial))))

    @classmethod
    def weights(cls, values: Values) -> Sequence[Any]:
        return [0, *cls.of_one.weights(values)]

    def learn(self, trial: Offer, outcome: list[Outcome]) -> None:
        for (option, own), seen in zip(self._each(trial), outcome, strict=True):
            option.learn(own, seen)

    def log_odds(self, trial: Offer) -> Floats:
        weights, zero = self.of_one.weights(self.values), np.zeros(self.people)
        pairs = (zip(weights, self._cues(*each), strict=True) for each in self._each(trial))
        return np.array([sum((weight * cue for weight, cue in own), zero) for own in pairs])

    def probability(self, trial: Offer) -> Floats:
        """[slot, person]"""
        return softmax(
            np.where(trial.offered, np.nan_to_num(self.log_odds(trial)), -np.inf), axis=0
        )

    def beliefs(self, trial: Offer) -> dict[str, Floats]:
        found = {f"chance_{n}": chance for n, chance in enumerate(self.probability(trial), start=1)}
        for number, (option, own) in enumerate(self._each(trial), start=1):
            found |= {f"{name}_{number}": each for name, each in option.beliefs(own).items()}
        return found
