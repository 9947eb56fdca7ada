"""What a model is. It is written once, and serves simulating and fitting alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from scipy.special import expit

from whodecides._support.arrays import Flags, Floats, Values
from whodecides._support.errors import InputError
from whodecides.advice.models.parameters import Parameter
from whodecides.advice.models.responses import RESPONSES, WeightOfAdvice

Need = Literal["outcomes", "sureness", "advice outcomes", "agreement", "both confidences"]


def no_column(name: str) -> Any:
    raise InputError(f"The model reads the column `{name}`, which these trials do not have.")


@dataclass(frozen=True)
class Trial:
    """What people know as they respond. `trial["price"]` is any column of the table, by person."""

    percept: Floats
    """[node, person]. A simulation has one node; a fit has the values that the percept may have."""
    sureness: Floats
    """Confidence, or else the item's ease, from −1 to +1."""
    advice_sureness: Any = 0.0
    """The adviser's confidence, from −1 to +1. It is 0 where unknown, and before asking."""
    adviser: Any = 0
    """Which adviser is on offer, counted from 0."""
    column: Callable[[str], Any] = no_column

    def __getitem__(self, name: str) -> Any:
        return self.column(name)


class Outcome(NamedTuple):
    """What people learn from a trial. Correctness is 1 or 0, and NaN where it was not seen."""

    asked: Flags
    """Whether advice was shown."""
    own_correct: Floats
    advice_correct: Floats
    agreed: Any = np.nan
    """Whether the advice was the person's own first answer."""
    choice: Any = np.nan
    """The response that the model predicts. NaN on a trial that offered none, or was forced."""
    forced: Any = False
    """Whether the trial offered no such response."""


class AskingModel:
    """An account of asking, or of another response. Subclass it to write a model of your own.

    The log-odds of the response are the first of `weights`, plus each further weight times its
    cue. An instance is the state of mind of a group of people, so its arrays are by person.

    Args:
        people: How many there are.
        values: The settings of `advice` and the parameters, by name. They are `self.values`.

    Attributes:
        parameters: Those that a fit estimates, besides `lapse`. The first is the leaning for or
            against.
        needs: What a table must hold: any of `outcomes`, `sureness`, `advice outcomes`,
            `agreement` and `both confidences`.
        response: What it predicts: `asking`, `switching`, `agreement`, `weight` or `accuracy`.
        uses_percept: Whether `cues` reads `trial.percept`.
        per_adviser: Whether people keep a state of mind for each adviser, which sees only that
            adviser's outcomes.
        latents: Names of standard normal unknowns, one for each person, that a fit puts among
            `values` and a simulation does not.
    """

    name: ClassVar[str]
    parameters: ClassVar[dict[str, Parameter]]
    needs: ClassVar[tuple[Need, ...]] = ()
    response: ClassVar[str] = "asking"
    uses_percept: ClassVar[bool] = False
    per_adviser: ClassVar[bool] = True
    latents: ClassVar[tuple[str, ...]] = ()

    def __init__(self, people: int, values: Values) -> None:
        self.people, self.values = people, values
        self.start()

    def start(self) -> None:
        """Set up the beliefs held before the first trial."""

    def cues(self, trial: Trial) -> Sequence[Floats]:
        """What bears on the response now: arrays by person, or by [node, person]."""
        return []

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        """The intercept and each cue's weight. Use only arithmetic, as the values are symbolic."""
        raise NotImplementedError

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        """Update the beliefs."""

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        """What to report of people's beliefs on this trial."""
        return {f"cue_{number}": cue for number, cue in enumerate(self.cues(trial), start=1)}

    @staticmethod
    def respond(log_odds: Floats) -> Floats:
        return expit(log_odds)

    def log_odds(self, trial: Trial) -> Floats:
        """[node, person]"""
        intercept, *slopes = self.weights(self.values)
        terms = (slope * cue for slope, cue in zip(slopes, self.cues(trial), strict=True))
        return sum(terms, np.zeros((1, self.people)) + intercept)

    def probability(self, trial: Trial) -> Floats:
        """Each person's chance of a yes now."""
        chance = self.respond(self.log_odds(trial))
        chance = chance[0] if len(chance) == 1 else chance.mean(axis=0)
        return chance + self.values["lapse"] * (0.5 - chance)

    def draw(self, trial: Trial, luck: Floats) -> Any:
        """Each person's response, from a uniform number."""
        response = RESPONSES[self.response]
        if isinstance(response, WeightOfAdvice):
            return response.draw(self.log_odds(trial), self.values, luck)
        return luck < self.probability(trial)

    @classmethod
    def fitted_parameters(cls) -> dict[str, Parameter]:
        """Its own, and then those of its response."""
        shared = RESPONSES[cls.response].parameters
        return cls.parameters | {name: cls.parameters.get(name, p) for name, p in shared.items()}


Model = type[AskingModel]
