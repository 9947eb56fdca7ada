"""Simulated studies that compare two conditions, each tested with the effect and without.

A study has three arms: the first condition, and the second with the effect and without it. Smaller
studies take the first people of the largest.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import ttest_ind, ttest_rel

from whodecides.advice.arrays import Floats
from whodecides.advice.models import Model
from whodecides.advice.task.adviser import overall_accuracy
from whodecides.errors import InputError
from whodecides.inference.model_files import blaming, load_model
from whodecides.inference.problem import prepare
from whodecides.inference.stored import load_posterior
from whodecides.planning import cohorts, quick_costs
from whodecides.planning.cohorts import Cohort
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.fitting import PowerSettings
from whodecides.streams import stream, stream_key

FIRST, EFFECT, NULL = ARMS = range(3)
Test = Callable[[int, int], tuple[float, float]]
"""From the second arm and the people in each, to the difference found and its p value."""
_OBSERVED = {"ask_rate": "asked", "accuracy": "final_correct"}


@dataclass(frozen=True)
class Plan:
    settings: PowerSettings
    advice: AdviceSettings
    percept_nodes: int
    seed: int

    @cached_property
    def model(self) -> Model:
        return load_model(self.settings.model)

    @cached_property
    def _posterior(self) -> xr.Dataset:
        file = str(self.settings.posterior)
        posterior, first = load_posterior(file), next(iter(self.model.parameters))
        if (name := posterior.attrs["model"]) != self.model.name:
            raise InputError(
                f"{file} is a fit of `{name}`, not `{self.model.name}`. Make `model` match it."
            )
        if any(f"{name}_typical" not in posterior for name in self.model.fitted_parameters()):
            raise InputError(f"{file} lacks some of the model's parameters. Fit again.")
        if f"{first}_sd_between" not in posterior:
            raise InputError(f"{file} has one person, so it cannot say how people differ.")
        return posterior

    @cached_property
    def _advisers(self) -> dict[int, dict[str, Any]]:
        """What each arm changes in the adviser."""
        adviser, size = self.advice.adviser, self.settings.size
        if self.settings.effect == "early_errors":
            if adviser.bad_spell_trials >= min(self.settings.trials):
                raise InputError(
                    f"power.trials: a session must be longer than the AI's bad spell of "
                    f"{adviser.bad_spell_trials} trials (advice.adviser.bad_spell_trials)."
                )
            return {arm: {"bad_spell": "early" if arm == EFFECT else "late"} for arm in ARMS}
        if self.settings.effect == "cost":
            return {}
        usual = adviser.accuracy
        if usual is None:
            usual = overall_accuracy(adviser.scale, self.advice.max_coherence)
        if not 0 <= usual + size <= 1:
            raise InputError(
                f"power.size: the AI's accuracy is {usual:.2f}, so the change must lie between "
                f"{-usual:.2f} and {1 - usual:.2f}."
            )
        return {EFFECT: {"accuracy": usual + size}}

    def cohort(self, study: int) -> Cohort:
        if self.settings.posterior:
            rng = stream(self.seed, "power", study, "population")
            return cohorts.fitted_cohort(self.model, self._posterior, rng)
        cohorts.refuse_unknown_parameters(self.settings.people, [self.model])
        return cohorts.configured_cohort(self.model, self.advice, self.settings.people)

    def check(self) -> None:
        """Raise now what a study would raise later."""
        on_cost = "cost" in (self.settings.effect, self.settings.chosen_test)
        if "cost" not in self.cohort(1).sd and on_cost:
            raise InputError(
                f"`{self.model.name}` has no cost to change or to test. Choose a model such as "
                "softmax, or another effect and test."
            )
        self._task(EFFECT, max(self.settings.trials))

    def _task(self, arm: int, trials: int) -> AdviceSettings:
        size = {"participants": max(self.settings.participants), "trials": trials}
        adviser = self._advisers.get(arm, {})
        return self.advice.changed(**size, adviser=adviser, ability_method="quadrature")

    @property
    def _cost_change(self) -> float:
        return self.settings.size if self.settings.effect == "cost" else 0

    def arms(self, study: int, trials: int) -> list[pd.DataFrame]:
        """A trial table for each arm. Within people, a participant is the same in all."""
        cohort, key = self.cohort(study), stream_key(self.seed, "power", study)
        count, tables = max(self.settings.participants), []
        draws = [cohort.standard_draws(stream(key, "people", arm), count) for arm in ARMS]
        kept = self.settings.stability if self.settings.design == "within" else 0
        for arm in ARMS:
            standard = kept * draws[FIRST] + np.sqrt(1 - kept**2) * draws[arm]
            people = cohort.people(draws[FIRST] if arm == FIRST else standard)
            if arm == EFFECT and self._cost_change:
                people["cost"] = people["cost"] + self._cost_change
            task, seed = self._task(arm, trials), stream_key(key, arm)
            tables.append(cohorts.sessions_of(self.model, people, task, seed))
        return tables

    def _t_test(self, first: Floats, second: Floats) -> tuple[float, float]:
        with warnings.catch_warnings(action="ignore"):  # no variance gives NaN: nothing found
            paired = self.settings.design == "within"
            test = ttest_rel(second, first) if paired else ttest_ind(second, first, equal_var=False)
        return second.mean() - first.mean(), test.pvalue

    def _on_rates(self, tables: list[pd.DataFrame], trials: int) -> Test:
        column = _OBSERVED[self.settings.chosen_test]
        rates = [table[column].to_numpy().reshape(-1, trials).mean(axis=1) for table in tables]
        return lambda arm, people: self._t_test(rates[FIRST][:people], rates[arm][:people])

    def _on_costs(self, tables: list[pd.DataFrame], cohort: Cohort) -> Test:
        costs, likelihoods = quick_costs.cost_grid(cohort, self._cost_change), []
        for table in tables:
            problem = prepare(table, self.model, None, self.advice, self.percept_nodes)
            in_order = np.argsort(np.array(problem.layout.design.participants, dtype=int))
            likelihoods.append(quick_costs.cost_likelihoods(problem, cohort, costs)[in_order])

        def test(arm: int, people: int) -> tuple[float, float]:
            both = np.vstack([likelihoods[FIRST][:people], likelihoods[arm][:people]])
            return self._t_test(*np.split(quick_costs.estimated_costs(both, costs), 2))

        return test

    def _by_nuts(
        self, tables: list[pd.DataFrame], study: int, trials: int, arm: int, people: int
    ) -> tuple[float, float]:
        """Twice the smaller tail of the posterior stands for p."""
        from whodecides.inference.sampling import Sampler  # slow to import

        first, second = (tables[each].head(people * trials) for each in (FIRST, arm))
        second = second.assign(trial=second["trial"] + trials)
        if self.settings.design == "between":
            second["participant"] += "b"
        table = pd.concat([first.assign(episode=1), second.assign(episode=2)])
        problem = prepare(table, self.model, "episode", self.advice, self.percept_nodes)
        seed = stream_key(self.seed, "power", study, "fit", trials, arm, people)
        posterior = Sampler(problem, problem.everything, self.settings.sampler).sample(seed)
        change = np.diff(posterior.typical_by_condition(problem.layout.names[0]))
        return change.mean(), 2 * min((change > 0).mean(), (change < 0).mean())

    def _rows(self, study: int) -> Iterator[tuple[Any, ...]]:
        for trials in sorted(self.settings.trials):
            tables, test = self.arms(study, trials), self.settings.chosen_test
            run: Test = partial(self._by_nuts, tables, study, trials)
            if test == "cost":
                run = self._on_costs(tables, self.cohort(study))
            elif test in _OBSERVED:
                run = self._on_rates(tables, trials)
            for people in sorted(self.settings.participants):
                yield study, people, trials, *run(EFFECT, people), *run(NULL, people)

    def run(self, study: int) -> pd.DataFrame:
        """The numbered study, with a row for each size. It depends on no other."""
        columns = "study participants trials difference p_value null_difference null_p_value"
        with blaming(self.settings.model):
            return pd.DataFrame(self._rows(study), columns=columns.split())
