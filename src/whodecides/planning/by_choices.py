"""Studies of repeated choice like a pilot that `trace` fitted: its task, with new people."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from whodecides._support.checks import require
from whodecides._support.streams import stream
from whodecides.choices.analysis import problem_on, simulated
from whodecides.choices.models import model_on
from whodecides.choices.reading import Study, read_study
from whodecides.choices.settings import TraceSettings
from whodecides.choices.task import Task
from whodecides.inference.problem import Problem
from whodecides.inference.results.stored import load_design
from whodecides.inference.settings import Question
from whodecides.learning.tracing.model import model_of
from whodecides.planning.by_formula import FormulaDesign, conditions_of, in_turn
from whodecides.planning.settings import split_coefficient

CONDITION, _LEVELS = "new_condition", ("as usual", "changed")
_USUAL_SIZE, _IBL_SLOWER = 0.5, 4


class ChoiceDesign(FormulaDesign):
    """Each simulated person takes a pilot participant's trials, and each study gets a full fit.

    The effect is one of the pilot's coefficients, or a parameter's change in a new group.
    """

    @cached_property
    def _made_with(self) -> dict[str, Any]:
        return json.loads(self.pilot_draw(1).attrs["made_with"])

    @cached_property
    def _study(self) -> Study:
        made_with, file = self._made_with, self.settings.posterior
        data = self.settings.data or made_with["data"]
        require(
            bool(data) and all(Path(each).exists() for each in data),
            f"The task of {file} is in its data, which are not where they were. Give them as "
            "`data` (--data).",
        )
        study = read_study(data, TraceSettings(**made_with["trace"]), self.seed, cores=1)
        require(
            set(made_with["digests"].values()) <= set(study.digests.values()),
            f"The data changed after {file} was fitted. Give the old ones, or trace them again.",
        )
        return study

    def _bound(self, task: Task) -> Any:
        return model_on(self.settings.model or self.pilot_draw(1).attrs["model"], task)

    @cached_property
    def model(self) -> Any:
        about, file = self.pilot_draw(1).attrs, self.settings.posterior
        require(
            bool(about["built_in"] or self.settings.model),
            f"{file} is a fit of your own `{about['model']}`. Give its file as `model`.",
        )
        model = self._bound(Task(self._study.traced, self._study.pools))
        require(
            model.name == about["model"],
            f"{file} is a fit of `{about['model']}`, not of `{model.name}`. Leave out `model`.",
        )
        return model

    @cached_property
    def tested(self) -> tuple[str, str]:
        if self.settings.coefficient:
            return split_coefficient(self.settings.effect)
        name = (
            next(iter(self.model.parameters))
            if self.settings.effect == "auto"
            else self.settings.effect
        )
        return name, f"{CONDITION}[{_LEVELS[1]}]"

    @property
    def _has_the_pilots_terms(self) -> bool:
        return self.settings.coefficient

    @cached_property
    def _given(self) -> dict[tuple[str, str], float]:
        return ({} if self.settings.coefficient else {self.tested: _USUAL_SIZE}) | super()._given

    @cached_property
    def _question(self) -> Question:
        if self.settings.coefficient:
            return super()._question
        fixed = self._made_with["question"]["fixed"]
        return Question(formulas=[f"{self.tested[0]} ~ {CONDITION}"], fixed=fixed)

    @cached_property
    def _pilot_design(self) -> pd.DataFrame:
        design = load_design(str(self.settings.posterior))
        return design if self.settings.coefficient else design[["participant", "trial"]]

    @cached_property
    def conditions(self) -> int:
        return len(conditions_of(self._pilot_design)) * (1 if self.settings.coefficient else 2)

    @property
    def longest(self) -> int:
        """The most trials that anyone had."""
        return max(len(each.choices) - each.known for each in self._study.traced.histories.people)

    @property
    def setting(self) -> str:
        return ", on the pilot's own task"

    @property
    def seconds(self) -> float:
        return self.settings.changed(test="nuts").seconds * (
            _IBL_SLOWER if self.model.name == "ibl" else 1
        )

    def check(self) -> None:
        require(
            not self._study.pools.why_not,
            f"The pilot's task cannot be simulated: {self._study.pools.why_not}.",
        )
        require(
            max(self.settings.trials) <= self.longest,
            f"The pilot shows its task for {self.longest:,} trials. Give `trials` up to that.",
        )
        require(
            self.settings.design == "between",
            "For choices, an effect within people comes from a pilot that has it. Name its "
            "coefficient, as in --effect 'decay: block[2]', and leave out `design`.",
        )
        require(
            self.tested[0] in self.model.parameters,
            f"`{self.model.name}` has no `{self.tested[0]}`. Choose from "
            f"{', '.join(self.model.parameters)}.",
        )
        super().check()

    def _task(self, people: int, trials: int, rng: np.random.Generator) -> Task:
        study, histories = self._study, self._study.traced.histories
        chosen = in_turn(conditions_of(self._pilot_design), people, rng)
        spans = [
            range(r.start, min(r.start + h.known + trials, r.stop))
            for r, h in zip(histories.rows, histories.people, strict=True)
        ]
        rows, sizes = np.concatenate([spans[n] for n in chosen]), [len(spans[n]) for n in chosen]
        person = pd.Series(np.repeat(np.arange(people), sizes))
        table = histories.table.iloc[rows].reset_index(drop=True)
        table["participant"] = person.astype(str).str.zfill(len(str(people)))  # keeps their order
        table[CONDITION] = np.array(_LEVELS)[person % 2]
        offers = pd.DataFrame({"row": rows, "new": table.index}).merge(
            histories.offers.reset_index()
        )
        known = np.concatenate([each.clock == 0 for each in histories.people])[rows]
        options = offers.assign(row=offers["new"]).drop(
            columns=["new", "index", "number", "kind", "payoff"]
        )
        traced = model_of(table, study.arguments | {"options": options, "known": known})
        return Task(traced, study.pools.of(traced.histories, offers["index"].to_numpy()))

    def _design(self, study: int, people: int, trials: int) -> Problem:
        rng = stream(self.seed, "power", study, people, trials, "design")
        model = self._bound(self._task(people * self.conditions, trials, rng))
        return problem_on(model, self._question)

    def _played(
        self, design: Problem, study: int, people: int, trials: int, values: dict[str, Any]
    ) -> Problem:
        rng, model = stream(self.seed, "power", study, people, trials), cast(Any, design.model)
        return problem_on(self._bound(simulated(model, values, rng)), self._question)
