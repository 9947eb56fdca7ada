"""What an asking model is, and the one loop that takes it through a session.

Simulating and fitting both call `walk`. They differ only in who decides: the model or the data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from scipy.special import expit

from whodecides.advice.arrays import Flags, Floats, Values
from whodecides.advice.models.parameters import LAPSE, Parameter

Need = Literal["outcomes", "sureness"]


class Trial(NamedTuple):
    """What people know as they decide whether to ask."""

    percept: Floats
    """[node, person]. A simulation has one node; a fit has the values that the percept may have."""
    sureness: Floats
    """Confidence, or else the item's ease, from −1 to +1."""


class Outcome(NamedTuple):
    """What people learn from a trial. Correctness is 1 or 0, and NaN where it was not seen."""

    asked: Flags
    own_correct: Floats
    advice_correct: Floats


class AskingModel:
    """An account of asking. An instance is the state of mind of a group of people.

    The log-odds of asking are the first of `weights`, plus each further weight times its cue.
    """

    name: ClassVar[str]
    parameters: ClassVar[dict[str, Parameter]]
    """Those that a fit estimates, besides `lapse`. The first is the leaning for or against."""
    needs: ClassVar[tuple[Need, ...]] = ()
    """What a table must hold for the model to be fitted."""
    uses_percept: ClassVar[bool] = False

    def __init__(self, people: int, values: Values) -> None:
        self.people, self.values = people, values
        self.start()

    def start(self) -> None:
        """Set up the beliefs held before the first trial."""

    def cues(self, trial: Trial) -> Sequence[Floats]:
        """What bears on asking now: arrays by person, or by [node, person]."""
        return []

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        """The intercept and each cue's weight. Use only arithmetic, as PyMC calls this too."""
        raise NotImplementedError

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        """Update the beliefs."""

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        """What to report of people's beliefs on this trial."""
        return {f"cue_{number}": cue for number, cue in enumerate(self.cues(trial), start=1)}

    @staticmethod
    def respond(log_odds: Floats) -> Floats:
        return expit(log_odds)

    def probability(self, trial: Trial) -> Floats:
        """Each person's chance of asking now."""
        intercept, *slopes = self.weights(self.values)
        terms = (slope * cue for slope, cue in zip(slopes, self.cues(trial), strict=True))
        chance = self.respond(sum(terms, np.zeros((1, self.people)) + intercept))
        chance = chance[0] if len(chance) == 1 else chance.mean(axis=0)
        return chance + self.values["lapse"] * (0.5 - chance)

    @classmethod
    def fitted_parameters(cls) -> dict[str, Parameter]:
        return cls.parameters | {"lapse": cls.parameters.get("lapse", LAPSE)}


@dataclass(frozen=True)
class Course:
    """The trials that a group goes through, as [trial, person], with the outcomes on offer."""

    percept: Floats
    """[trial, node, person]"""
    sureness: Floats
    own_correct: Floats
    advice_correct: Floats
    asking_replaces_answer: bool = False
    """Whether someone who asks gives no answer of their own, as when a choice is handed over."""


def walk(mind: AskingModel, course: Course, decide: Callable[[int, Trial], Flags]) -> Flags:
    """Take `mind` through the course, and return who asked on each trial."""
    asks = np.empty(course.sureness.shape, dtype=bool)
    for now in range(len(asks)):
        trial = Trial(course.percept[now], course.sureness[now])
        asks[now] = asked = decide(now, trial)
        own = course.own_correct[now]
        if course.asking_replaces_answer:
            own = np.where(asked, np.nan, own)
        mind.learn(trial, Outcome(asked, own, np.where(asked, course.advice_correct[now], np.nan)))
    return asks


def run_freely(mind: AskingModel, course: Course, luck: Floats) -> Flags:
    """Let the model decide. `luck` holds a uniform draw for each trial and person."""
    return walk(mind, course, lambda now, trial: luck[now] < mind.probability(trial))
