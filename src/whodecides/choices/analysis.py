"""The fits of a study of choices, and of studies that its fitted people simulate."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Values
from whodecides._support.errors import InputError
from whodecides._support.plugins import blaming
from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides._support.streams import stream, stream_key
from whodecides.choices.history import ChoiceHistory
from whodecides.choices.ibl import Ibl, Replays
from whodecides.choices.models import MOST_SLOTS, NAMES, model_on
from whodecides.choices.reading import Study
from whodecides.choices.response import EachOption, OnTask
from whodecides.choices.settings import TraceSettings
from whodecides.choices.task import Task
from whodecides.inference.analysis import Fits
from whodecides.inference.design.specification import specify
from whodecides.inference.fitting import sample
from whodecides.inference.problem import Problem, prepare
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.predictive import play
from whodecides.inference.results.recovery import attempt_record, recovery_tables
from whodecides.inference.results.together import Estimates
from whodecides.inference.scheduling import speedup
from whodecides.inference.settings import FitSettings, Question, model_files
from whodecides.inference.steps import Step
from whodecides.learning.tracing.model import FEWEST_PEOPLE, PARAMETERS

_TIE, _DRAWS_FOR_RECOVERY = 1e-4, 256
_NOT_OF_A_FIT = {
    "models",
    "forecast",
    "recovery",
    "recovery_studies",
    "recovery_sampler",
    "all_scores",
}


def held_values(model: type[OnTask]) -> dict[str, float]:
    """Each parameter's typical value, and the lapse where the grid fixes it."""
    lapse = float(model.choice.task.traced.axes["lapse"][0])
    return {"lapse": lapse} | {name: each.typical for name, each in model.parameters.items()}


def problem_on(model: type[OnTask], question: Question, curve: str | None = "none") -> Problem:
    """The one way from a model that is bound to its task to its problem."""
    history = ChoiceHistory.of(model.choice.task, curve)
    asked = specify(history.table, question)
    values = held_values(model) | asked.fixed_values(model.parameters)
    with blaming():
        return prepare(model, history, values, asked)


def simulated(model: type[OnTask], values: Values, rng: np.random.Generator) -> Task:
    """The model's task, played by people with these `values`. An array is by row."""
    history = ChoiceHistory.of(model.choice.task).for_free_runs(1, rng)
    with blaming():
        responses = play(model, history, {**held_values(model), **values}, rng)
    return history.task.played(responses, np.asarray(history.luck))


def best_guesses(beliefs: pd.DataFrame, chosen: Any) -> Floats:
    """Whether a model's likeliest option was the one `chosen`, with ties shared.

    The chosen one's chance is that from leaving its trial out, and the others share the rest.
    """
    chances, own = (
        beliefs.filter(regex=r"^chance_\d+$").to_numpy(copy=True),
        np.exp(beliefs["elpd"].to_numpy()),
    )
    chances[np.arange(len(chances)), chosen] = 0
    others = chances * ((1 - own) / np.maximum(chances.sum(axis=1), 1e-300))[:, None] - own[:, None]
    return (others.max(axis=1) < _TIE) / (1 + (np.abs(others) < _TIE).sum(axis=1))


@dataclass
class ChoiceFits(Fits):
    """A study, and all that is asked of it. `entries` may hold classes, which settings cannot."""

    study: Study
    asked: TraceSettings
    entries: Sequence[Any] | None
    settings: FitSettings
    seed: int
    where_models_are_listed = "Name `ibl` alone in --models."

    def __post_init__(self) -> None:
        self.task, self.forecast = Task(self.study.traced, self.study.pools), self.asked.forecast
        fixed = {name: value for name, value in self.asked.fixed.items() if name not in PARAMETERS}
        self.question = self.asked.question.model_copy(update={"fixed": fixed})
        files = model_files(each for each in self.entries or () if isinstance(each, str))
        _ = self.models  # a missing file is named as a model
        self.inputs = self.study.digests | digests_of(files)

    def __getstate__(self) -> dict[str, Any]:
        """IBL's table of chances goes along, so that no worker traces it again."""
        return super().__getstate__() | {"_replays": self.replays}

    @property
    def replays(self) -> Replays | None:
        return self.models["ibl"].replays if "ibl" in self.models else None

    def take(self, step: Step, cores: int = 1) -> Estimates:
        if replays := self.replays:
            replays.model = replace(replays.model, threads=cores)
        return super().take(step, cores)

    @property
    def table(self) -> pd.DataFrame:
        return self.task.table

    @property
    def response(self) -> str:
        return OnTask.response

    def _models_on(self, task: Task) -> Iterator[type[OnTask]]:
        return (model_on(entry, task, self.study.consequences) for entry in self.entries or NAMES)

    @cached_property
    def models(self) -> dict[str, Any]:
        found = list(self._models_on(self.task))
        names = [model.name for model in found]
        for name, entry in zip(names, self.entries or NAMES, strict=True):
            if names.count(name) > 1 or (name in NAMES and entry != name):
                raise InputError(f"The name `{name}` is taken. Rename that model.")
        models = dict(zip(names, found, strict=True))
        if replays := vars(self).get("_replays"):
            cast(type[Ibl], models["ibl"]).replays = replays
        return models

    def _why_not(self, model: Any) -> str | None:
        if np.isnan(self.task.response).all():
            raise InputError("No trial had a choice between two options or more. Check the offers.")
        if issubclass(model, EachOption) and (slots := len(self.task.offered)) > MOST_SLOTS:
            return f"one situation has {slots} options, and it takes {MOST_SLOTS} at most"
        return None

    def _prepare(self, model: Any) -> Problem:
        return problem_on(model, self.question, self.asked.curve)

    @property
    def steps(self) -> list[Step]:
        names = self.plan.loc[self.plan["why_not"] == "", "model"]
        return [Step(*each) for each in product(names, (False, True)[: 1 + self.forecast])]

    @property
    def _made_with(self) -> dict[str, Any]:
        used = json.loads(self.asked.model_dump_json(exclude=_NOT_OF_A_FIT))
        return {"trace": used, "data": self.study.files, "digests": self.study.digests}

    def _own_tables(
        self, posterior: Posterior, tables: Mapping[str, pd.DataFrame]
    ) -> dict[str, pd.DataFrame]:
        """`beliefs` names the option chosen, and says whether the model's best guess was right."""
        task, scored, beliefs = self.task, posterior.problem.scored, tables["beliefs"]
        guessed = best_guesses(beliefs, task.made[scored])
        beliefs = beliefs.assign(choice=task.table["choice"][scored].to_numpy())
        beliefs.insert(3, "guessed", guessed)
        return {"beliefs": beliefs}

    @property
    def checks_recovery(self) -> bool:
        people = len(self.task.traced.histories.people)
        return self.asked.recovery and not self.task.pools.why_not and people >= FEWEST_PEOPLE

    def _seconds_after_fits(self, cores: int) -> float:
        sampler = self.asked.recovery_sampler
        problems = [self.problem(step.model) for step in self.steps if not step.forecast]
        each = sum(sampler.seconds(len(self.table), p.work, p.is_smooth) for p in problems)
        times = max(self.asked.recovery_studies * len(problems), 1) * self.checks_recovery
        return times * each / speedup(min(cores, sampler.threads))

    def _people_from(self, estimates: Estimates, rng: np.random.Generator) -> dict[str, Floats]:
        """One draw of the fit: each parameter's typical value, and then each person's."""
        draws, ids = estimates.parameter_draws(), self.task.traced.histories.participants
        draw = draws.isel({axis: rng.integers(draws.sizes[axis]) for axis in ("chain", "draw")})
        found = {}
        for name in self.problem(estimates.model).parameters:
            own = np.full(len(ids), typical := float(draw[f"{name}_typical"]))
            if name in draw:
                by_id = (
                    pd.Series(draw[name].to_numpy()).groupby(draw["participant"].to_numpy()).first()
                )
                own = by_id.reindex(ids).fillna(typical).to_numpy()
            found[name] = np.append(typical, own)
        return found

    def _attempts(self, estimates: Mapping[str, Estimates]) -> Iterator[dict[str, Any]]:
        crossed, ids = (
            self.asked.recovery_studies,
            pd.Index(self.task.traced.histories.participants),
        )
        question = Question(
            fixed=self.question.fixed, priors=[p for p in self.question.priors if ":" not in p]
        )
        for name, study in product(estimates, range(1, max(crossed, 1) + 1)):
            rng = stream(self.seed, "recovery", name, study)
            people = self._people_from(estimates[name], rng)
            values = {n: own[1:][self.task.person] for n, own in people.items()}
            task = simulated(self.models[name], {**self.problem(name).values, **values}, rng)
            rougher = replace(task.traced, draws=min(task.traced.draws, _DRAWS_FOR_RECOVERY))
            for model in self._models_on(replace(task, traced=rougher)):
                if model.name in estimates and (crossed or model.name == name):
                    key, problem = (
                        stream_key(self.seed, "recovery", name, study, model.name),
                        problem_on(model, question),
                    )
                    posterior = sample(
                        problem, self.asked.recovery_sampler, key, task.traced.threads
                    )
                    places = np.append(
                        0, 1 + ids.get_indexer(pd.Index(problem.units[0]["participant"]))
                    )
                    truth = {
                        n: people[n][places]
                        for n in posterior.personal
                        if model.name == name and n in people
                    }
                    yield attempt_record(name, study, posterior, truth)

    def recover(
        self, estimates: Mapping[str, Estimates], show_progress: bool
    ) -> dict[str, pd.DataFrame]:
        """People drawn from each fit play the same trials, and are fitted again."""
        count, records = len(estimates) * max(self.asked.recovery_studies * len(estimates), 1), []
        with progress("Recovery", count, show=show_progress) as advance:
            for record in self._attempts(estimates):
                records.append(record)
                advance(1)
        return recovery_tables(records)
