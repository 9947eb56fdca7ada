"""The one loop that takes a model through a session.

Simulating and fitting both call `walk`. They differ only in who decides: the model or the data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides.advice.models.asking import AskingModel, Model, Outcome, Trial, no_column
from whodecides.advice.models.responses import RESPONSES
from whodecides.trials.names import name_key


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

    def mind(self, model: Model, values: Values) -> AskingModel:
        """People as they are before the first trial."""
        people, first = self.sureness.shape[1], {k: v[0] for k, v in self.varying.items()}
        if self.advisers > 1 and model.per_adviser:
            return MindPerAdviser(model, self.advisers, people, {**values, **first})
        return model(people, {**values, **first})


def _at(array: Any, now: int, otherwise: Any) -> Any:
    return otherwise if array is None else array[now]


class MindPerAdviser(AskingModel):
    """Any model, with a belief about each adviser. Each copy sees only its own adviser's advice."""

    def __init__(self, model: Model, advisers: int, people: int, values: Values) -> None:
        self.minds = [model(people, values) for _ in range(advisers)]
        vars(self).update(weights=model.weights, respond=model.respond, response=model.response)
        super().__init__(people, values)

    def _of_adviser(self, trial: Trial, read: Callable[[AskingModel], Any]) -> list[Any]:
        def choose(so_far: list[Any], numbered: tuple[int, AskingModel]) -> list[Any]:
            number, mind = numbered
            mind.values = self.values
            own = list(read(mind))
            pairs = zip(own, so_far or own, strict=True)
            return [np.where(trial.adviser == number, new, old) for new, old in pairs]

        return reduce(choose, enumerate(self.minds), [])

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return self._of_adviser(trial, lambda mind: mind.cues(trial))

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        found = self._of_adviser(trial, lambda mind: mind.beliefs(trial).values())
        return dict(zip(self.minds[0].beliefs(trial), found, strict=True))

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        for number, mind in enumerate(self.minds):
            about_advice = {
                name: np.where(trial.adviser == number, getattr(outcome, name), np.nan)
                for name in ("advice_correct", "agreed")
            }
            mind.values = self.values
            mind.learn(trial, outcome._replace(**about_advice))


def walk(
    mind: AskingModel,
    course: Course,
    decide: Callable[[int, Trial], Any],
    reveal: Callable[[int, Outcome], Outcome] | None = None,
) -> Floats:
    """Take `mind` through the course, and return its responses, with NaN where none was offered.

    `reveal` may change what people are shown of a trial before they learn from it.
    """
    choices, response = np.empty(course.sureness.shape), RESPONSES[mind.response]
    undecided = set(map(name_key, response.consequences))
    for now in range(len(choices)):

        def after(name: str, now: int = now) -> Any:
            return course.column(name)[now]

        def before(name: str) -> Any:
            if name_key(name) in undecided:
                raise InputError(
                    f"The model's `cues` read `{name}`, which {response.name} itself determines. "
                    "Read it in `learn`, so that it bears on later trials alone."
                )
            return after(name)

        if course.varying:
            mind.values = {**mind.values, **{k: v[now] for k, v in course.varying.items()}}
        adviser = _at(course.advice_sureness, now, 0.0), _at(course.adviser, now, 0)
        trial = Trial(course.percept[now], course.sureness[now], *adviser, before)
        offered, shown = _at(course.offered, now, np.True_), _at(course.shown, now, True)
        choices[now] = choice = np.where(offered, decide(now, trial), np.nan)
        asked = np.where(offered & (response.name == "asking"), choice == 1, shown)
        own = course.own_correct[now]
        if course.asking_replaces_answer:
            own = np.where(asked, np.nan, own)
        advice = np.where(asked, course.advice_correct[now], np.nan)
        agreed = np.where(asked, _at(course.agreed, now, np.nan), np.nan)
        outcome = Outcome(asked, own, advice, agreed, choice, ~offered)
        mind.learn(replace(trial, column=after), reveal(now, outcome) if reveal else outcome)
    return choices


def run_freely(mind: AskingModel, course: Course, luck: Floats) -> Floats:
    """Let the model decide. `luck` holds a uniform draw for each trial and person."""
    return walk(mind, course, lambda now, trial: mind.draw(trial, luck[now]))
