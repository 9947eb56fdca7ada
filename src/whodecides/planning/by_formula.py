"""The predictors of a simulated study: from the config, or like those of a pilot."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides._support.streams import stream, stream_key
from whodecides.advice.simulating import WRITTEN
from whodecides.inference.design.formulas import parse_formula
from whodecides.inference.design.linear import BY_PERSON, GroupEffect
from whodecides.inference.fitting import sample
from whodecides.inference.problem import Problem
from whodecides.inference.results.estimates import sd_name
from whodecides.inference.results.stored import load_design, sd_variable
from whodecides.inference.settings import Question
from whodecides.planning import cohorts
from whodecides.planning.cohorts import usual_sd
from whodecides.planning.design import StudyDesign, two_sided
from whodecides.planning.settings import PredictorSettings, split_coefficient
from whodecides.trials.design import listed, name_key, quoted


def configured_columns(
    predictors: Mapping[str, PredictorSettings], people: int, trials: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Arrays by [person, trial]. Factors are crossed and balanced, over people or over trials."""
    places = {
        "person": np.arange(people)[:, None],
        "trial": rng.permuted(np.tile(np.arange(trials), (people, 1)), axis=1),
    }
    columns, whole = {}, dict(places)
    for name, each in predictors.items():
        place = places[each.by]
        if each.count:  # its own order, or it would be tied to the factors
            shuffled = rng.permuted(whole[each.by], axis=0 if each.by == "person" else 1)
            values = (
                shuffled + rng.integers(each.count, size=(people, 1)) * (each.by == "trial")
            ) % each.count
        elif each.levels:
            values = np.array(each.levels)[place % len(each.levels)]
            places[each.by] = place // len(each.levels)
        else:
            values = rng.normal(each.mean, each.sd, place.shape)
        columns[name] = np.broadcast_to(values, (people, trials))
    return columns


def conditions_of(pilot: pd.DataFrame) -> list[Any]:
    """The pilot's participants, by number, in each condition that differs between people."""
    by_person = pilot.dropna().groupby("participant", sort=False)
    steady = [name for name in pilot.columns[2:] if by_person[name].nunique().max() == 1]
    between = [n for n in steady if pilot[n].nunique() <= 4 or pilot[n].dtype == "category"]
    firsts = by_person.head(1)
    return list(firsts.groupby([0 * firsts.index, *between], observed=True).indices.values())


def in_turn(conditions: list[Any], people: int, rng: np.random.Generator) -> Any:
    """So many of the pilot's participants, by number, from one condition after another."""
    cycles = [np.resize(rng.permutation(members), people) for members in conditions]
    return np.column_stack(cycles).ravel()[:people]


def columns_like(
    pilot: pd.DataFrame, people: int, trials: int, rng: np.random.Generator
) -> dict[str, Any]:
    """Each person takes a pilot participant's columns, repeated from the start where they run out.

    Pilot participants are drawn in turn from each of the conditions that differ between people.
    """
    pilot = pilot.dropna().reset_index(drop=True)
    by_person = pilot.groupby("participant", sort=False)
    chosen = in_turn(conditions_of(pilot), people, rng)
    lengths = by_person.size().to_numpy()[chosen, None]
    rows = by_person.head(1).index.to_numpy()[chosen, None] + np.arange(trials) % lengths
    return {name: np.asarray(pilot[name])[rows] for name in pilot.columns[2:]}


class FormulaDesign(StudyDesign):
    """Any design, in which one coefficient of a formula is tested by a full fit."""

    @cached_property
    def tested(self) -> tuple[str, str]:
        """The parameter and the term."""
        return split_coefficient(self.settings.effect)

    @property
    def _has_the_pilots_terms(self) -> bool:
        return self.pilot is not None

    @cached_property
    def conditions(self) -> int:
        if self.pilot is not None:
            return len(conditions_of(self._pilot_design))
        between = (each for each in self.settings.predictors.values() if each.by == "person")
        return prod(len(each.levels) for each in between if each.levels)

    @cached_property
    def _question(self) -> Question:
        if self.pilot is None:
            return Question(formulas=self.settings.formulas)
        stored = json.loads(self.pilot.attrs["made_with"]).get("question")
        if stored is None:
            raise InputError(f"{self.settings.posterior} holds no formulas. Fit the pilot again.")
        if self.settings.formulas or self.settings.predictors:
            raise InputError(
                "power: a posterior brings its own formulas and predictors. Remove those."
            )
        # The pilot keeps only the columns of the formulas that bore on its own model.
        known = {*map(name_key, load_design(str(self.settings.posterior)).columns)}
        formulas = [
            text
            for text in stored["formulas"]
            if all(name_key(each.column) in known for each in parse_formula(text).columns)
        ]
        used = {each.key for text in formulas for each in parse_formula(text).variables}
        reference = {c: level for c, level in stored["reference"].items() if name_key(c) in used}
        return Question(**stored | {"formulas": formulas, "reference": reference})

    @cached_property
    def _pilot_design(self) -> pd.DataFrame:
        """Less the columns that the simulated task fills in for itself."""
        design = load_design(str(self.settings.posterior))
        return design.drop(columns=[name for name in design.columns[2:] if name in WRITTEN])

    @cached_property
    def _given(self) -> dict[tuple[str, str], float]:
        given = {split_coefficient(key): value for key, value in self.settings.coefficients.items()}
        size = self.settings.size
        return given | ({} if size is None else {self.tested: size})

    def describe(self) -> str:
        name, term = tested = self.tested
        size = (
            f"{self._given[tested]:+g}"
            if tested in self._given
            else "the size that the pilot suggests"
        )
        others = [
            f"{key[0]}: {key[1]} = {value:g}" for key, value in self._given.items() if key != tested
        ]
        rest = "the pilot's" if self._has_the_pilots_terms else "0"
        formulas = "; ".join(str(f) for f in self._smallest.formulas.values() if any(f.terms))
        known = ", ".join([*others, f"other coefficients {rest}"])
        return (
            f"the coefficient {term} of `{name}` at {size}, in {formulas} (with {known}), by a fit"
        )

    def assumed_people(self) -> pd.DataFrame:
        table = super().assumed_people()
        for (name, term), value in self._given.items():
            if term == "Intercept":
                table.loc[name, "typical"] = np.nan
            elif term == f"sd({BY_PERSON})":
                table.loc[name, "sd"] = value
        return table

    def _problem(self, study: int, people: int, trials: int, values: dict[str, Any]) -> Problem:
        """One study of `people` in each condition. All but `values` follows from its size."""
        people *= self.conditions
        key = stream_key(self.seed, "power", study, people, trials)
        rng, predictors = stream(key, "design"), self.settings.predictors
        if self.pilot is None:
            columns = configured_columns(predictors, people, trials, rng)
            levels = {
                n: p.levels
                for n, p in predictors.items()
                if p.levels and isinstance(p.levels[0], str)
            }
        else:
            columns = columns_like(self._pilot_design, people, trials, rng)
            levels = {
                n: list(c.cat.categories)
                for n, c in self._pilot_design.iloc[:, 2:].items()
                if c.dtype == "category"
            }
        if taken := [name for name in columns if name in WRITTEN]:
            raise InputError(f"power.predictors: the task fills in `{taken[0]}` itself. Remove it.")
        task = self.advice.changed(participants=people, trials=trials, ability_method="quadrature")
        table = cohorts.sessions_of(self.model, values, task, key, columns)
        table["participant"] = table["participant"].str.zfill(len(str(people)))  # keeps their order
        kinds = {name: pd.CategoricalDtype(own) for name, own in levels.items()}
        return self.problem(table.astype(kinds), self._question)

    def _design(self, study: int, people: int, trials: int) -> Problem:
        """A study whose responses do not matter."""
        return self._problem(study, people, trials, self.cohort(study).typical)

    def _played(
        self, design: Problem, study: int, people: int, trials: int, values: dict[str, Any]
    ) -> Problem:
        """That study, played by people whose `values` are by its rows."""
        shape = people * self.conditions, trials
        by_person = {n: np.reshape(v, shape) if np.ndim(v) else v for n, v in values.items()}
        return self._problem(study, people, trials, by_person)

    def _coefficients(self, problem: Problem, name: str, study: int, typical: float) -> Floats:
        linear = problem.layout.linear[name]
        values = pd.Series(0.0, linear.names)
        if self._has_the_pilots_terms and f"{name}_coefficients" in self.pilot_draw(study):
            fitted = self.pilot_draw(study)[f"{name}_coefficients"].to_series()
            if not set(fitted.index) <= set(linear.names):
                raise InputError(
                    f"The pilot's `{name}` has the terms {listed(fitted.index)}, but a simulated "
                    f"study has {listed(linear.names)}. Use more participants and trials, so that "
                    "every level occurs."
                )
            values[fitted.index] = fitted  # an older pilot may lack terms that completion adds
        given = {
            term: v for (own, term), v in self._given.items() if own == name and term in values
        }
        values[list(given)] = list(given.values())
        from_settings = not self._has_the_pilots_terms or name in self.settings.people.typical
        if from_settings and "Intercept" not in given:  # so that the average person is typical
            cells = len(problem.layout.pattern_rows)
            design = linear.matrix(problem.layout.predictors(name), cells)
            ones = np.linalg.lstsq(design, np.ones(cells))[0]
            free = ones * ~values.index.isin(list(given))
            average = linear.matrix({})[0]
            if abs(average @ free) > 1e-9:
                values += free * (typical - average @ values) / (average @ free)
        return values.to_numpy(dtype=float, copy=True)

    def _sd(self, problem: Problem, name: str, group: GroupEffect, study: int) -> float:
        """As given, or else as in the pilot, or else as in real studies."""
        if (given := self._given.get((name, f"sd({group.label})"))) is not None:
            return given
        variable = sd_variable(name, sd_name(problem, group))
        if self.pilot is not None and variable in self.pilot:
            return float(self.pilot_draw(study)[variable])
        between = self._given.get((name, f"sd({BY_PERSON})"), self.cohort(study).sd.get(name, 0))
        return usual_sd(group, between)

    def _people(self, problem: Problem, study: int, null: bool) -> dict[str, Any]:
        """Each parameter by row."""
        cohort, layout = self.cohort(study), problem.layout
        values, tested = dict[str, Any](cohort.typical), self.tested
        for name, parameter in problem.parameters.items():
            linear, rows = layout.linear[name], len(problem.table)
            if not linear.groups and not (linear.predictors and name in problem.asked.formulas):
                continue
            beta = self._coefficients(
                problem, name, study, parameter.to_scale(cohort.typical[name])
            )
            if null and name == tested[0]:
                beta[linear.names.index(tested[1])] = 0
            columns = {label: each.values for label, each in linear.predictors.items()}
            scaled = linear.matrix(columns, rows) @ beta
            for group in linear.groups:
                rng = stream(self.seed, "power", study, name, group.label)
                sd = self._sd(problem, name, group, study)
                deviations = np.append(rng.normal(0, sd, len(group.members)), 0)
                scaled += group.column(columns, rows) / group.unit * deviations[group.member_of_row]
            values[name] = parameter.to_natural(scaled)
        return values

    @cached_property
    def _smallest(self) -> Problem:
        sizes = min(self.settings.participants), min(self.settings.trials)
        return self._design(1, *sizes)

    def check(self) -> None:
        name, term = tested = self.tested
        problem = self._smallest
        if self.pilot is None:
            problem.asked.refuse_unknown_parameters([self.model])
        known = [(n, t) for n, each in problem.layout.linear.items() for t in each.names]
        sds = [(n, f"sd({group.label})") for n, group in problem.layout.groups]
        for key in [tested] * (tested not in known) + [
            k for k in self._given if k not in known + sds
        ]:
            raise InputError(
                f"power: there is no coefficient {quoted(': '.join(key))}. Choose from "
                f"{listed([': '.join(each) for each in known], 30)}."
            )
        if any(value < 0 for key, value in self._given.items() if key in sds):
            raise InputError("power.coefficients: an SD cannot be negative.")
        if self.settings.test not in ("auto", "nuts"):
            raise InputError(
                "power.test: a coefficient is tested by a full fit. Leave it at `auto`."
            )
        if self._given.get(tested, self.pilot is not None) == 0:
            raise InputError(
                f"That would give a false-positive rate, not power: {term} of `{name}` is 0. Set "
                "`size`."
            )
        self._people(problem, 1, null=False)

    def rows(self, study: int) -> Iterator[tuple[Any, ...]]:
        name, term = self.tested
        for trials in sorted(self.settings.trials):
            for people in sorted(self.settings.participants):
                design = self._design(study, people, trials)
                found: list[float] = []
                for null in (False, True):
                    values = self._people(design, study, null)
                    problem = self._played(design, study, people, trials, values)
                    posterior = sample(
                        problem,
                        self.settings.sampler,
                        stream_key(
                            self.seed, "power", study, "fit", people * self.conditions, trials, null
                        ),
                    )
                    place = problem.layout.linear[name].names.index(term)
                    found += two_sided(posterior.coefficients(name)[..., place])
                yield study, people, trials, *found
