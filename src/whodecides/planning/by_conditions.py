"""Studies that compare two conditions.

A study has three arms: the first condition, and the second with the effect and without it. Smaller
studies take the first people of the largest.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logsumexp, softmax
from scipy.stats import ttest_ind, ttest_rel

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides._support.streams import stream, stream_key
from whodecides.advice.history import history_of
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.fitting import sample
from whodecides.inference.likelihood.beliefs import record, tabulate
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.problem import symbolic
from whodecides.inference.results.estimates import condition_of, typical_by_condition
from whodecides.inference.settings import Question
from whodecides.planning import cohorts
from whodecides.planning.cohorts import Cohort
from whodecides.planning.design import StudyDesign, two_sided
from whodecides.trials import responses

FIRST, EFFECT, NULL = ARMS = range(3)
Test = Callable[[int, int], tuple[float, float]]
"""From the second arm and the people in each, to the difference found and its p value."""
_ON_THE_AI = ("ai_accuracy", "early_errors")
_USUAL_CHANGE_IN_ACCURACY, _USUAL_SIZE = 0.04, 0.5
_PEOPLE_TO_PROBE = 10
_GRID_POINTS, _GRID_SDS, _NARROWEST_SD = 61, 4, 0.005
_NODES, _EM_STEPS = 3, 30


class TwoConditions(StudyDesign):
    """The second condition differs from the first in one parameter, or in the AI."""

    @cached_property
    def effect(self) -> str:
        auto = self.settings.effect == "auto"
        return next(iter(self.model.parameters)) if auto else self.settings.effect

    @cached_property
    def size(self) -> float:
        """A cost has no natural unit, so by default it moves by half the SD between people."""
        if self.settings.size is not None:
            return self.settings.size
        if self.effect == "cost":
            return float(f"{_USUAL_SIZE * self.assumed_people()['sd']['cost']:.2g}")
        return _USUAL_CHANGE_IN_ACCURACY if self.effect == "ai_accuracy" else _USUAL_SIZE

    @property
    def test(self) -> str:
        test = self.settings.test
        if test == "auto":
            return "rate" if self.effect in _ON_THE_AI else "parameter"
        return {"cost": "parameter", "ask_rate": "rate"}.get(test, test)

    @property
    def conditions(self) -> int:
        return 2 if self.settings.design == "between" else 1

    def describe(self) -> str:
        effect = {
            "ai_accuracy": f"a change in the AI's accuracy of {self.size:+g}",
            "early_errors": "an AI that errs early rather than late",
        }.get(self.effect)
        if effect is None:
            scale = self.model.fitted_parameters()[self.effect].scale
            effect = f"a change in `{self.effect}` of {self.size:+g}"
            effect += "" if scale == "linear" else f" on the {scale} scale"
        measures = {
            "parameter": f"estimated `{self.effect}`",
            "rate": self.model.predicted().rate,
            "accuracy": "final accuracy",
        }
        test = "the posterior interval of `fit --by`"
        if measure := measures.get(self.test):
            kind = "a paired" if self.settings.design == "within" else "Welch's"
            test = f"{kind} t-test on each person's {measure}"
        within = f", whose parameters correlate at {self.settings.stability:g} between sessions"
        within *= self.settings.design == "within"
        return f"{effect}, {self.settings.design} people{within}, by {test}"

    @cached_property
    def _advisers(self) -> dict[int, dict[str, Any]]:
        """What each arm changes in the adviser."""
        adviser, usual = self.advice.adviser, self.ai_accuracy
        if self.effect == "early_errors":
            if adviser.bad_spell_trials >= min(self.settings.trials):
                raise InputError(
                    f"power.trials: a session must be longer than the AI's bad spell of "
                    f"{adviser.bad_spell_trials} trials (advice.adviser.bad_spell_trials)."
                )
            return {arm: {"bad_spell": "early" if arm == EFFECT else "late"} for arm in ARMS}
        if self.effect != "ai_accuracy":
            return {}
        if not 0 <= usual + self.size <= 1:
            raise InputError(
                f"power.size: the AI's accuracy is {usual:.2f}, so the change must lie between "
                f"{-usual:.2f} and {1 - usual:.2f}."
            )
        return {EFFECT: {"accuracy": usual + self.size}}

    def _why_no_power(self) -> str | None:
        """Where the effect leaves alone what is tested, a rejection is a false positive."""
        model, test, on_the_ai = self.model, self.test, self.effect in _ON_THE_AI
        learns = model.learns()
        if self.size == 0 and self.effect != "early_errors":
            return "`size` is 0. Every result already gives the rate with no effect"
        if on_the_ai and test in ("parameter", "nuts"):
            return (
                "a change in the AI changes no parameter of the people. Test `rate` or `accuracy`"
            )
        if self.settings.test == "cost" and self.effect != "cost":
            return f"a change in `{self.effect}` leaves the cost as it is. Test `parameter`"
        helps = test == "accuracy" and self.effect == "ai_accuracy" and model.response != "accuracy"
        if on_the_ai and not learns and not helps:
            return f"people of `{model.name}` learn nothing of the AI. Choose a model that does"
        return None

    def check(self) -> None:
        personal, response = list(self.cohort(1).sd), self.model.response
        if self.effect not in (*personal, *_ON_THE_AI):
            raise InputError(
                f"`{self.model.name}` has no {self.effect} that differs between people. Set "
                f"`effect` to one of {', '.join([*personal, *_ON_THE_AI])}, or to a formula's "
                "coefficient."
            )
        if self.settings.formulas or self.settings.predictors or self.settings.coefficients:
            raise InputError(
                "power: with formulas, set `effect` to a coefficient, as in 'bias: a[b]'."
            )
        if (self.settings.test == "ask_rate" and response != "asking") or (
            self.test == "accuracy" and response == "weight"
        ):
            raise InputError(f"power.test: these studies measure {response}. Test `rate`.")
        if why := self._why_no_power():
            raise InputError(f"That would give a false-positive rate, not power: {why}.")
        self._task(EFFECT, max(self.settings.trials))

    def _task(self, arm: int, trials: int) -> AdviceSettings:
        size = {"participants": max(self.settings.participants), "trials": trials}
        adviser = self._advisers.get(arm, {})
        return self.advice.changed(**size, adviser=adviser, ability_method="quadrature")

    def arms(self, study: int, trials: int) -> list[pd.DataFrame]:
        """A trial table for each arm. Within people, a participant is the same in all."""
        cohort, key = self.cohort(study), stream_key(self.seed, "power", study)
        count, tables = max(self.settings.participants), []
        draws = [cohort.standard_draws(stream(key, "people", arm), count) for arm in ARMS]
        kept = self.settings.stability if self.settings.design == "within" else 0
        for arm in ARMS:
            standard = kept * draws[FIRST] + np.sqrt(1 - kept**2) * draws[arm]
            shift = {self.effect: self.size} if arm == EFFECT else {}
            people = cohort.people(draws[FIRST] if arm == FIRST else standard, shift)
            task, seed = self._task(arm, trials), stream_key(key, arm)
            tables.append(cohorts.sessions_of(self.model, people, task, seed))
        return tables

    def _t_test(self, first: Floats, second: Floats) -> tuple[float, float]:
        with warnings.catch_warnings(action="ignore"):  # no variance gives NaN: nothing found
            run = (
                ttest_rel
                if self.settings.design == "within"
                else partial(ttest_ind, equal_var=False)
            )
            test = run(second, first, nan_policy="omit")
            return float(np.nanmean(second) - np.nanmean(first)), float(test.pvalue)

    def _on_rates(self, tables: list[pd.DataFrame], trials: int) -> Test:
        response = responses.RESPONSES[
            "accuracy" if self.test == "accuracy" else self.model.response
        ]
        person = np.arange(len(tables[FIRST])) // trials
        rates = [response(table).clip(0, 1).groupby(person).mean().to_numpy() for table in tables]
        return lambda arm, people: self._t_test(rates[FIRST][:people], rates[arm][:people])

    @cached_property
    def _is_tabulated(self) -> bool:
        """As a fit finds, which also refuses a model that it cannot follow."""
        task = self._task(FIRST, min(self.settings.trials)).changed(participants=_PEOPLE_TO_PROBE)
        table = cohorts.sessions_of(self.model, self.cohort(1).typical, task, self.seed)
        return self.problem(table).beliefs.tabulated

    def _on_estimates(self, tables: list[pd.DataFrame], cohort: Cohort) -> Test:
        grid = grid_of(cohort, self.effect, self.size)
        by_arm = [
            likelihoods(
                table,
                cohort,
                self.effect,
                grid,
                self.advice,
                self.percept_nodes,
                self._is_tabulated,
            )
            for table in tables
        ]

        def test(arm: int, people: int) -> tuple[float, float]:
            both = np.vstack([by_arm[FIRST][:people], by_arm[arm][:people]])
            return self._t_test(*np.split(estimates(both, grid), 2))

        return test

    def _by_nuts(
        self, tables: list[pd.DataFrame], study: int, trials: int, arm: int, people: int
    ) -> tuple[float, float]:
        first, second = (tables[each].head(people * trials) for each in (FIRST, arm))
        second = second.assign(trial=second["trial"] + trials)
        if self.settings.design == "between":
            second["participant"] += "b"
        table = pd.concat([first.assign(episode=1), second.assign(episode=2)])
        problem = self.problem(table, Question(by="episode"))
        if self.effect not in problem.parameters or not (by := condition_of(problem, self.effect)):
            raise InputError(f"`fit --by` has no effect on `{self.effect}` here. Test `parameter`.")
        posterior = sample(
            problem,
            self.settings.sampler,
            stream_key(self.seed, "power", study, "fit", trials, arm, people),
        )
        return two_sided(np.diff(typical_by_condition(posterior, self.effect, by)))

    def rows(self, study: int) -> Iterator[tuple[Any, ...]]:
        for trials in sorted(self.settings.trials):
            tables = self.arms(study, trials)
            run: Test = partial(self._by_nuts, tables, study, trials)
            if self.test == "parameter":
                run = self._on_estimates(tables, self.cohort(study))
            elif self.test != "nuts":
                run = self._on_rates(tables, trials)
            for people in sorted(self.settings.participants):
                yield study, people, trials, *run(EFFECT, people), *run(NULL, people)


def grid_of(cohort: Cohort, name: str, change: float) -> Floats:
    """On the parameter's scale."""
    reach = _GRID_SDS * max(cohort.sd[name], _NARROWEST_SD) + abs(change) / 2
    return cohort.scaled(name) + change / 2 + reach * np.linspace(-1, 1, _GRID_POINTS)


def likelihoods(
    table: pd.DataFrame,
    cohort: Cohort,
    name: str,
    grid: Floats,
    advice: AdviceSettings,
    nodes: int,
    tabulated: bool,
) -> Floats:
    """[person, grid point], as logarithms. Gauss-Hermite nodes stand for the other parameters."""
    model, values = cohort.model, cohort.model.default_values(advice) | cohort.typical
    free = {key: each for key, each in model.fitted_parameters().items() if key in cohort.sd}
    history, symbols = history_of(table, model, values, nodes), symbolic(values, free)
    beliefs = (
        tabulate(model, history, values, free) if tabulated else record(model, history, symbols)
    )
    likelihood = Likelihood(
        model, beliefs, history, symbols, ~np.isnan(history.choice), history.session
    )
    people, places = (
        history.session[-1] + 1,
        (history.session[likelihood.rows], likelihood.distinct_of_row),
    )
    summing = sparse.csr_array(
        (np.ones(len(likelihood.rows)), places), (people, places[1].max() + 1)
    )
    standard, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    others = [key for key in cohort.sd if key != name]
    picks, found = np.array(list(product(range(_NODES), repeat=len(others))), dtype=int), []
    for pick, value in product(picks, grid):
        scaled = {
            k: cohort.scaled(k) + cohort.sd[k] * standard[i]
            for k, i in zip(others, pick, strict=True)
        }
        by_person = {key: np.full(people, each) for key, each in (scaled | {name: value}).items()}
        found.append(summing @ likelihood.pointwise(likelihood.inputs(by_person))[0])
    by_node = np.reshape(found, (len(picks), len(grid), people))
    return logsumexp(by_node, axis=0, b=weights[picks].prod(axis=1)[:, None, None]).T


def estimates(log_likelihoods: Floats, grid: Floats) -> Floats:
    """The posterior mean for each row."""
    log_prior, finest = np.zeros(len(grid)), (grid[1] - grid[0]) ** 2
    for _ in range(_EM_STEPS):
        posterior = softmax(log_likelihoods + log_prior, axis=1)
        pooled = posterior.mean(axis=0)
        squares = (grid - pooled @ grid) ** 2
        log_prior = -squares / (2 * max(pooled @ squares, finest))
    return posterior @ grid
