"""What a model of advice is, and the one loop that takes it through a session.

Simulating and fitting both call `walk`. They differ only in who decides: the model or the data.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, ClassVar, Literal, NamedTuple, get_args

import numpy as np

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides._support.plugins import blaming
from whodecides.advice.models.responses import RESPONSES
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.model import CognitiveModel, Parameter, Response
from whodecides.trials.design import name_key

COST = Parameter(0.1, uncertainty=0.5, spread=0.4)
TEMPERATURE = Parameter(0.1, spread=0.4, scale="log")
BIAS = Parameter(-0.5, uncertainty=2, spread=1.5)
LEARNING_RATE = Parameter(0.1, spread=0.7, scale="logit", shapes_beliefs=True)
Need = Literal["outcomes", "sureness", "advice outcomes", "agreement", "both confidences"]


class MissingColumn(InputError):
    """A model reads a column that the trials lack."""


def no_column(name: str) -> Any:
    raise MissingColumn(f"The model reads the column `{name}`, which these trials do not have.")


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


class AskingModel(CognitiveModel):
    """An account of asking, or of another response. Subclass it to write a model of your own.

    The log-odds of the response are the first of `weights`, plus each further weight times its
    cue. An instance holds the beliefs of a group of people, so its arrays are by person.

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
        per_adviser: Whether people keep beliefs about each adviser, which see only that
            adviser's outcomes.
        latents: Names of standard normal unknowns, one for each person, that a fit puts among
            `values` and a simulation does not.
    """

    needs: ClassVar[tuple[Need, ...]] = ()
    response: ClassVar[str] = "asking"
    uses_percept: ClassVar[bool] = False
    per_adviser: ClassVar[bool] = True
    has_items: ClassVar[bool] = True
    """Whether its response belongs to a trial's item, which a rating of a block does not."""

    @classmethod
    def predicted(cls) -> Response:
        return RESPONSES[cls.response]

    @classmethod
    def default_values(cls, settings: AdviceSettings) -> dict[str, Any]:
        """The settings, and the typical value of each parameter that is not among them."""
        parameters = cls.fitted_parameters()
        values = {name: p.typical for name, p in parameters.items()} | settings.model_dump()
        return values if "lapse" in parameters else values | {"lapse": 0.0}

    @classmethod
    def flaw(cls) -> str | None:
        """It is tried on a few trials, unless it reads columns that those lack."""
        if not set(cls.needs) <= set(known := get_args(Need)):
            return f"may list only {', '.join(map(repr, known))} in `needs`, which is a tuple"
        right = (np.arange(15).reshape(5, 3) % 2).astype(float)
        trials = TrialSequence(0.1 + right[:, None], right, right, 1 - right, agreed=right)
        try:
            with suppress(MissingColumn), blaming(MissingColumn):
                trials.run_freely(trials.learner(cls, cls.default_values(AdviceSettings())), right)
        except InputError:
            raise
        except (ValueError, TypeError) as error:
            return (
                "needs `weights` to give an intercept and then one weight for each of `cues`, and "
                f"each cue to be an array by person ({error})"
            )
        return None


AdviceModel = type[AskingModel]


@dataclass(frozen=True)
class TrialSequence:
    """The trials that a group goes through, as [trial, person], with the outcomes on offer."""

    percept: Floats
    """[trial, node, person]"""
    sureness: Floats
    own_correct: Floats
    advice_correct: Floats
    asking_replaces_answer: bool = False
    """Whether someone who asks gives no answer of their own, as when a choice is handed over."""
    offered: Flags | None = None
    """Where there is a response to make. By default, everywhere."""
    shown: Flags | None = None
    """Where advice is shown, on trials on which that is not the response. By default, all."""
    agreed: Floats | None = None
    advice_sureness: Floats | None = None
    adviser: Whole | None = None
    advisers: int = 1
    column: Callable[[str], Any] = no_column
    varying: Values = field(default_factory=dict)
    """Parameters whose values change from trial to trial."""
    reveal: Callable[[Outcome], Outcome] | None = None
    """May change what people are shown of a trial, before they learn from it."""

    def learner(self, model: Any, values: Values) -> AskingModel:
        """People as they are before the first trial."""
        people, first = self.sureness.shape[1], {k: v[0] for k, v in self.varying.items()}
        if self.advisers > 1 and model.per_adviser:
            return LearnerPerAdviser(model, self.advisers, people, {**values, **first})
        return model(people, {**values, **first})

    def walk(
        self,
        learner: CognitiveModel,
        decide: Callable[[int, Trial], Any],
    ) -> Floats:
        """Take `learner` through the trials, and return its responses, NaN where none was offered.

        Simulating and fitting differ only in who decides: the model or the data.
        """
        choices, response = np.empty(self.sureness.shape), learner.predicted()
        undecided = set(map(name_key, response.consequences))
        for now in range(len(choices)):

            def after(name: str, now: int = now) -> Any:
                return self.column(name)[now]

            def before(name: str) -> Any:
                if name_key(name) in undecided:
                    raise InputError(
                        f"The model's `cues` read `{name}`, which {response.name} itself "
                        "determines. Read it in `learn`, so that it bears on later trials alone."
                    )
                return after(name)

            if self.varying:
                learner.values = {**learner.values, **{k: v[now] for k, v in self.varying.items()}}
            adviser = _at(self.advice_sureness, now, 0.0), _at(self.adviser, now, 0)
            trial = Trial(self.percept[now], self.sureness[now], *adviser, before)
            offered, shown = _at(self.offered, now, np.True_), _at(self.shown, now, True)
            choices[now] = choice = np.where(offered, decide(now, trial), np.nan)
            asked = np.where(offered & (response.name == "asking"), choice == 1, shown)
            own = self.own_correct[now]
            if self.asking_replaces_answer:
                own = np.where(asked, np.nan, own)
            advice = np.where(asked, self.advice_correct[now], np.nan)
            agreed = np.where(asked, _at(self.agreed, now, np.nan), np.nan)
            outcome = Outcome(asked, own, advice, agreed, choice, ~offered)
            learner.learn(
                replace(trial, column=after), self.reveal(outcome) if self.reveal else outcome
            )
        return choices

    def run_freely(self, learner: CognitiveModel, luck: Floats) -> Floats:
        """Let the model decide. `luck` holds a uniform draw for each trial and person."""
        return self.walk(learner, lambda now, trial: learner.draw(trial, luck[now]))


def _at(array: Any, now: int, otherwise: Any) -> Any:
    return otherwise if array is None else array[now]


class LearnerPerAdviser(AskingModel):
    """Any model, with a belief about each adviser. Each copy sees only its own adviser's advice."""

    def __init__(self, model: AdviceModel, advisers: int, people: int, values: Values) -> None:
        self.learners = [model(people, values) for _ in range(advisers)]
        vars(self).update(weights=model.weights, respond=model.respond, predicted=model.predicted)
        super().__init__(people, values)

    def _of_adviser(self, trial: Trial, read: Callable[[AskingModel], Any]) -> list[Any]:
        def choose(so_far: list[Any], numbered: tuple[int, AskingModel]) -> list[Any]:
            number, learner = numbered
            learner.values = self.values
            own = list(read(learner))
            pairs = zip(own, so_far or own, strict=True)
            return [np.where(trial.adviser == number, new, old) for new, old in pairs]

        return reduce(choose, enumerate(self.learners), [])

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return self._of_adviser(trial, lambda learner: learner.cues(trial))

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        found = self._of_adviser(trial, lambda learner: learner.beliefs(trial).values())
        return dict(zip(self.learners[0].beliefs(trial), found, strict=True))

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        for number, learner in enumerate(self.learners):
            about_advice = {
                name: np.where(trial.adviser == number, getattr(outcome, name), np.nan)
                for name in ("advice_correct", "agreed")
            }
            learner.values = self.values
            learner.learn(trial, outcome._replace(**about_advice))
