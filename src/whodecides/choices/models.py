"""What a model of repeated choice is, IBL's three rivals, and how a model is found and checked."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from whodecides._support.arrays import Floats, Values
from whodecides._support.errors import InputError
from whodecides._support.plugins import is_reference, load_class
from whodecides.choices.history import Outcome, Trial
from whodecides.choices.ibl import STICKINESS, ibl_on
from whodecides.choices.response import Choice, EachOption, OnTask
from whodecides.choices.task import SESSION, SITUATION, Task
from whodecides.inference.model import Parameter
from whodecides.inference.model_files import flaw_in_parameters
from whodecides.inference.settings import model_name

NAMES = ("ibl", "delta", "stay", "constant")
MOST_SLOTS = 20
"""Options in one session, for a model that has a copy for each."""


class ChoiceModel:
    """An account of repeated choice. Subclass it to write a model of your own.

    You write it for one option, and it runs once for each. An option's z is the sum of each weight
    times its cue, and a softmax of z over the options on offer gives the choice. An instance holds
    the beliefs of a group of people, so its arrays are by person.

    Args:
        people: How many there are. It is `self.people`.
        values: The parameters, by name. They are `self.values`.

    Attributes:
        parameters: Those that a fit estimates.
        equation: What z is, in words for the methods.
    """

    name: ClassVar[str]
    parameters: ClassVar[dict[str, Parameter]]
    equation: ClassVar[str] = "as the model's own code gives it"
    groupings: ClassVar[tuple[tuple[str, ...], ...]] = ()

    def __init__(self, people: int, values: Values) -> None:
        self.people, self.values = people, values
        self.start()

    def start(self) -> None:
        """Set up what is believed of the option before the first trial."""

    def cues(self, trial: Trial) -> Sequence[Floats]:
        """What speaks for the option on this `trial`: a list of arrays by person."""
        raise NotImplementedError

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        """A weight for each cue, from the parameters' `values`. Use only arithmetic."""
        raise NotImplementedError

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        """Update the beliefs with the `outcome` of a `trial`."""

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        """What to report of the option on this `trial`, by name."""
        return {f"cue{number}": cue for number, cue in enumerate(self.cues(trial), start=1)}


class Delta(ChoiceModel):
    """Tracks each option's payoff with a learning rate (Rescorla and Wagner 1972)."""

    name = "delta"
    equation = (
        "sensitivity × the option's value, plus stickiness if it was chosen last. A value started "
        "at the situation's mean payoff, was measured in SDs of the payoffs, and moved towards "
        "each payoff that was seen by learning_rate"
    )
    parameters: ClassVar[dict[str, Parameter]] = {
        "sensitivity": Parameter(1, uncertainty=1.5, spread=0.7, scale="log"),
        "learning_rate": Parameter(0.3, scale="logit"),
        "stickiness": STICKINESS,
    }

    def start(self) -> None:
        self.value = self.was_last = np.zeros(self.people)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [self.value, self.was_last]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["sensitivity"], values["stickiness"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        rate = self.values["learning_rate"] * ~np.isnan(outcome.relative)
        self.value = self.value + rate * (np.nan_to_num(outcome.relative) - self.value)
        self.was_last = np.where(outcome.missed, self.was_last, outcome.chosen)

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {"value": self.value}


class Stay(ChoiceModel):
    """Win-stay-lose-shift: repeats the last choice after a win, and leaves it after a loss."""

    name = "stay"
    equation = (
        "win_stay for the last choice after a win, −lose_shift for it after a loss, and else 0"
    )
    parameters: ClassVar[dict[str, Parameter]] = {
        "win_stay": Parameter(1),
        "lose_shift": Parameter(0),
    }

    def start(self) -> None:
        self.after_win = self.after_loss = np.zeros(self.people)

    def cues(self, trial: Trial) -> Sequence[Floats]:
        return [self.after_win, -self.after_loss]

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        return [values["win_stay"], values["lose_shift"]]

    def learn(self, trial: Trial, outcome: Outcome) -> None:
        self.after_win = np.where(outcome.missed, self.after_win, outcome.chosen & outcome.won)
        self.after_loss = np.where(outcome.missed, self.after_loss, outcome.chosen & outcome.lost)

    def beliefs(self, trial: Trial) -> dict[str, Floats]:
        return {}


def constant_on(task: Task) -> type[ChoiceModel]:
    """Each person's base rates in each situation: a bias for each option against the first."""
    labels = [f"bias_{label}" for label in task.common_options[1:]]
    if not labels or not all(re.fullmatch(r"\w+", label, re.ASCII) for label in labels):
        labels = [f"bias_{slot + 1}" for slot in range(1, len(task.offered))]
    labels = labels if labels[1:] else ["bias"]
    sessions, situations = int(task.session.max()) + 1, int(task.situation.max()) + 1
    first = task.common_options[0] if task.common_options else "a situation's first option"
    shared = [(SITUATION,)] * (1 < situations < sessions)
    own = [(SESSION,)] * (len(task.traced.histories.people) < sessions < len(task.session))

    class Constant(ChoiceModel):
        name = "constant"
        equation = f"0 for {first}, and a bias of its own for each other option"
        parameters: ClassVar[dict[str, Parameter]] = dict.fromkeys(
            labels, Parameter(0, uncertainty=2)
        )
        groupings = (*shared, *own)

        def cues(self, trial: Trial) -> Sequence[Floats]:
            return [np.full(self.people, float(trial.option == n + 1)) for n in range(len(labels))]

        @staticmethod
        def weights(values: Values) -> Sequence[Any]:
            return [values[label] for label in labels]

        def beliefs(self, trial: Trial) -> dict[str, Floats]:
            return {}

    return Constant


def _flaw(model: type[ChoiceModel]) -> str | None:
    if flaw := flaw_in_parameters(model):
        return flaw
    if model.cues is ChoiceModel.cues or model.weights is ChoiceModel.weights:
        return "needs a method `cues(self, trial)`, and a static one `weights(values)`"
    return None


def _of_one_option(entry: Any, task: Task) -> tuple[str, type[ChoiceModel]]:
    if isinstance(entry, str) and not is_reference(entry):
        if entry not in NAMES:
            raise InputError(
                f"There is no model `{entry}` here. Choose from {', '.join(NAMES)}, or a .py file."
            )
        return entry, constant_on(task) if entry == "constant" else {"delta": Delta, "stay": Stay}[
            entry
        ]
    if isinstance(entry, str):
        name, model = model_name(entry), load_class(entry, ChoiceModel)
    elif isinstance(entry, type) and issubclass(entry, ChoiceModel):
        name, model = vars(entry).get("name", entry.__name__), entry
    else:
        raise InputError(f"A model is a name, a file or a subclass of ChoiceModel, not {entry!r}.")
    if flaw := _flaw(model):
        raise InputError(f"{entry if isinstance(entry, str) else name}: the model {flaw}.")
    return name, model


def model_on(entry: Any, task: Task, consequences: Sequence[str] = ()) -> type[OnTask]:
    """The model that a name, a file or a subclass of `ChoiceModel` means, bound to a task."""
    if entry == "ibl":
        return ibl_on(task, consequences)
    name, model = _of_one_option(entry, task)
    about = {
        key: getattr(model, key) for key in ("parameters", "equation", "groupings", "__module__")
    }
    return type(
        name,
        (EachOption,),
        about | {"name": name, "of_one": model, "choice": Choice.of(task, consequences)},
    )
