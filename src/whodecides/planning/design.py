"""What all simulated studies share: the model, its people, and the table of results."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides._support.plugins import blaming
from whodecides._support.streams import stream
from whodecides.advice.fitting.analysis import problem_of
from whodecides.advice.models.asking import AdviceModel
from whodecides.advice.settings import PRIOR_KEYS, AdviceSettings
from whodecides.advice.task.sessions import overall_accuracy
from whodecides.inference.model_files import load_model
from whodecides.inference.problem import Problem
from whodecides.inference.results.stored import load_posterior
from whodecides.inference.settings import Question
from whodecides.planning import cohorts
from whodecides.planning.cohorts import Cohort, usual_cohort
from whodecides.planning.settings import PowerSettings
from whodecides.trials import as_trials

_COLUMNS = "study participants trials difference p_value null_difference null_p_value"


def two_sided(draws: Floats) -> tuple[float, float]:
    """The posterior mean, and twice the smaller tail, which stands for p."""
    return float(draws.mean()), float(2 * min((draws > 0).mean(), (draws < 0).mean()))


@dataclass(frozen=True)
class StudyDesign(ABC):
    """A study to simulate at several sizes, and the test of its effect."""

    settings: PowerSettings
    advice: AdviceSettings
    percept_nodes: int
    seed: int

    @cached_property
    def pilot(self) -> xr.Dataset | None:
        if not self.settings.posterior:
            return None
        pilot = load_posterior(self.settings.posterior)
        for key, then in json.loads(pilot.attrs["made_with"]).get("advice", {}).items():
            if key in PRIOR_KEYS and then != self.advice.beliefs[key]:
                raise InputError(
                    f"{self.settings.posterior} was fitted with `advice.{key}: {then}`, and its "
                    f"parameters mean something else at {self.advice.beliefs[key]}. Set it alike."
                )
        return pilot

    @cached_property
    def model(self) -> AdviceModel:
        entry, predict, file = self.settings.model, self.settings.predict, self.settings.posterior
        if self.pilot is None:
            usual = "softmax" if predict in (None, "asking") else "constant"
            return load_model(entry or usual, predict)
        name, response = self.pilot.attrs["model"], self.pilot.attrs.get("response")
        if entry is None and not self.pilot.attrs.get("built_in", name in cohorts.FIRST_BUILT_IN):
            raise InputError(f"{file} is a fit of your own `{name}`. Give its file as `model`.")
        model = load_model(entry or name, predict or response)
        if name != model.name or response not in (None, model.response):
            raise InputError(
                f"{file} is a fit of `{name}` to {response or 'asking'}, not of `{model.name}` to "
                f"{model.response}. Leave out `model` and `predict`, or make them match."
            )
        return model

    def cohort(self, study: int) -> Cohort:
        people = self.settings.people
        cohorts.refuse_unknown_parameters(people, [self.model])
        if self.pilot is None:
            rng = stream(self.seed, "power", study, "population")
            return usual_cohort(self.model, self.advice, people, rng)
        file = str(self.settings.posterior)
        return cohorts.fitted_cohort(self.model, self.pilot_draw(study), people, file)

    def pilot_draw(self, study: int) -> xr.Dataset:
        rng, pilot = stream(self.seed, "power", study, "population"), self.pilot or xr.Dataset()
        return pilot.isel({axis: rng.integers(pilot.sizes[axis]) for axis in ("chain", "draw")})

    @property
    def ai_accuracy(self) -> float:
        adviser = self.advice.adviser
        if adviser.accuracy is None:
            return overall_accuracy(adviser.scale, self.advice.max_coherence)
        return adviser.accuracy

    @property
    def setting(self) -> str:
        """The task, in words that follow the model's name."""
        ai = f", on the dots task with an AI that is {100 * self.ai_accuracy:.0f} % right"
        adviser = self.advice.adviser
        if adviser.bad_spell != "never" or self.settings.effect == "early_errors":
            ai += (
                f" outside a bad spell of {adviser.bad_spell_trials} trials at "
                f"{100 * adviser.bad_spell_accuracy:.0f} %"
            )
        return "" if self.model.response == "weight" else ai

    @property
    def seconds(self) -> float:
        """Of one study at every size."""
        return self.settings.seconds

    def assumed_people(self) -> pd.DataFrame:
        """Each parameter's `typical` value, `sd` and `scale`. They are medians over studies."""
        drawn = [self.cohort(study) for study in range(1, 200)]
        parameters = self.model.fitted_parameters()
        columns = {
            name: pd.DataFrame(getattr(c, name) for c in drawn).median()
            for name in ("typical", "sd")
        }
        table = pd.DataFrame(columns).reindex(list(parameters))
        return table.assign(scale=[each.scale for each in parameters.values()])

    def problem(self, table: pd.DataFrame, question: Question | None = None) -> Problem:
        return problem_of(as_trials(table), self.model, question, self.advice, self.percept_nodes)

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads its own model, and compiles it."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    @abstractmethod
    def conditions(self) -> int:
        """How many there are between people. Each has `participants` people."""

    @abstractmethod
    def describe(self) -> str:
        """The effect and its test, to follow "Power to detect"."""

    @abstractmethod
    def check(self) -> None:
        """Raise now what a study would raise later."""

    @abstractmethod
    def rows(self, study: int) -> Iterator[tuple[Any, ...]]:
        """What `run` tabulates."""

    def run(self, studies: Iterable[int]) -> pd.DataFrame:
        """The numbered studies, with a row for each size. None depends on another."""
        with blaming(), np.errstate(over="ignore"):
            rows = [row for study in studies for row in self.rows(study)]
        return pd.DataFrame(rows, columns=_COLUMNS.split())
