"""Several models fitted to one table: the plan, and its steps, which can be taken up again."""

import inspect
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.fingerprint import fingerprint
from whodecides._support.folders import OutputFolder
from whodecides._support.plugins import blaming
from whodecides._support.processes import in_parallel
from whodecides._support.progress import duration, progress
from whodecides._support.provenance import Origin
from whodecides._support.settings import MEMORY_LIMIT_MB
from whodecides._support.streams import stream_key
from whodecides.inference import fitting
from whodecides.inference.codes import refuse_codes
from whodecides.inference.design.specification import specify
from whodecides.inference.page.methods import formula_lines, missing_terms
from whodecides.inference.problem import Problem
from whodecides.inference.results.estimates import formula_table
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.scoring import early_trials
from whodecides.inference.results.together import Estimates
from whodecides.inference.scheduling import Schedule, schedule, workers_that_fit
from whodecides.inference.settings import FitSettings, Question, model_files, model_name
from whodecides.inference.steps import Step
from whodecides.report.page import plain
from whodecides.trials.design import order_is_known

_SECONDS_BESIDES_FITS = 4


def _refuse_too_large(table: pd.DataFrame, settings: FitSettings, unknowns: int = 0) -> None:
    """Before the design is known, each participant stands for a few unknowns."""
    people, nodes = table["participant"].nunique(), settings.percept_nodes
    if settings.sampler.memory_mb(len(table), max(people, unknowns / 4), nodes) > MEMORY_LIMIT_MB:
        raise InputError(
            f"A fit of {len(table):,} trials by {people:,} participants would need over "
            f"{MEMORY_LIMIT_MB // 1000} GB. Lower fit.sampler.draws, fit part of the data, or "
            "leave out a group effect with very many levels."
        )


def _refuse_forecast(problem: Problem, share: float) -> None:
    early = early_trials(problem.table, share).to_numpy()[problem.scored]
    if not order_is_known(problem.table):
        raise InputError("A forecast needs the order of the trials. Leave out --forecast.")
    if early.all() or not early.any():
        raise InputError("Nobody has trials enough for a forecast check. Leave out --forecast.")


class Fits(ABC):
    """A study says which models there are, and how each meets its table."""

    question: Question
    entries: Sequence[Any] | None
    forecast: bool
    settings: FitSettings
    seed: int
    inputs: dict[str, str]
    where_models_are_listed: ClassVar[str]

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame: ...

    @property
    @abstractmethod
    def response(self) -> str: ...

    @property
    @abstractmethod
    def models(self) -> Mapping[str, Any]:
        """By name."""

    @property
    @abstractmethod
    def steps(self) -> list[Step]: ...

    @property
    @abstractmethod
    def _made_with(self) -> dict[str, Any]:
        """The study's own settings on which a fit depends. They are stored with its draws."""

    @abstractmethod
    def _prepare(self, model: Any) -> Problem: ...

    @abstractmethod
    def _why_not(self, model: Any) -> str | None: ...

    @abstractmethod
    def _own_tables(
        self, posterior: Posterior, tables: Mapping[str, pd.DataFrame]
    ) -> dict[str, pd.DataFrame]:
        """Those that the study adds to a model's `tables`, or puts in their place."""

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads its own models, and compiles them."""
        return {name: v for name, v in vars(self).items() if name not in ("models", "_problems")}

    @cached_property
    def _problems(self) -> dict[str, Problem]:
        return {}

    def problem(self, name: str) -> Problem:
        """That of one of the `models`."""
        if name not in self._problems:
            self._problems[name] = self._prepare(self.models[name])
        return self._problems[name]

    def _planned(self, name: str, why_not: str | None) -> tuple[Any, ...]:
        table = self.table
        if why_not:
            return name, why_not, len(table), table["participant"].nunique(), self.response, 0.0
        problem = self.problem(name)
        _refuse_too_large(table, self.settings, problem.layout.size)
        refuse_codes(problem)
        _ = problem.contrasts  # a fault in one must come up before the sampling
        seconds = self.settings.sampler.seconds(len(table), problem.work, problem.is_smooth)
        if self.forecast and problem.response.name == self.response:
            _refuse_forecast(problem, self.settings.forecast_share)
            seconds *= 2
        return name, "", len(table), len(problem.units[0]), self.response, round(seconds, 1)

    @cached_property
    def plan(self) -> pd.DataFrame:
        """A row for each model, with `why_not` empty if it can be fitted. Faults come up here."""
        table = self.table
        _refuse_too_large(table, self.settings)
        reasons = {name: self._why_not(model) for name, model in self.models.items()}
        asked = specify(table, self.question)
        if all(reasons.values()):
            name, why = next(iter(reasons.items()))
            raise InputError(f"`{name}` cannot be fitted: {why}. {self.where_models_are_listed}")
        asked.refuse_unknown_parameters([m for name, m in self.models.items() if not reasons[name]])
        columns = ["model", "why_not", "trials", "cells", "predict", "seconds"]
        return pd.DataFrame([self._planned(*each) for each in reasons.items()], columns=columns)

    def take(self, step: Step, cores: int = 1) -> Estimates:
        """Fit one model, or make its forecast."""
        problem, seed, settings = self.problem(step.model), self.seed, self.settings
        with blaming():
            if step.forecast:
                return fitting.forecast(problem, seed, settings, cores)
            key = stream_key(seed, "fit", step.model)
            drawn = fitting.sample(problem, settings.sampler, key, cores)
            found = fitting.estimate(drawn, seed, settings, self._made_with, cores)
            found.tables |= self._own_tables(drawn, found.tables)
        return found

    def _origin(self, step: Step) -> Origin:
        """All that a step's results depend on, and none of the other models."""
        entries = [each for each in self.entries or () if isinstance(each, str)]
        others = set(model_files(e for e in entries if model_name(e) != step.model))
        others -= set(model_files(e for e in entries if model_name(e) == step.model))
        used = [(file, digest) for file, digest in self.inputs.items() if file not in others]
        return Origin(
            files={f"{n} {Path(file).name}": digest for n, (file, digest) in enumerate(used)},
            scripts={"fit": fingerprint(Path(inspect.getfile(type(self))))},
            settings={
                "seed": self.seed,
                "question": self.question.model_dump(mode="json"),
                "response": self.response,
                "fit": self.settings.model_dump(mode="json", exclude={"datasets", "here"}),
                **self._made_with,
            },
        )

    def _seconds_after_fits(self, cores: int) -> float:
        """For any work that the study adds."""
        return 0

    def _schedule(self, steps: Sequence[Step], cores: int) -> Schedule:
        plan, sampler = self.plan.set_index("model"), self.settings.sampler
        shares = Counter(step.model for step in self.steps)
        seconds = {step: plan["seconds"][step.model] / shares[step.model] for step in steps}
        size = len(self.table), plan["cells"].max(), self.settings.percept_nodes
        # A class may rest on what only this process has. A worker can load a name or a file.
        named = all(isinstance(each, str) for each in self.entries or ())
        most = workers_that_fit(sampler.memory_mb(*size)) if named else 1
        return schedule(seconds, cores, sampler.threads, most)

    def announcement(self, steps: Sequence[Step], cores: int) -> Iterator[str]:
        """The formulas, and how long these steps should take."""
        used = pd.concat(formula_table(self.problem(s.model)) for s in self.steps if not s.forecast)
        notes = {model.predicted().note for model in self.models.values()} - {""}
        yield from map(plain, [*notes, *formula_lines(used)])
        yield from (f"Warning: {plain(text)}" for text in missing_terms(used))
        if not (models := list(dict.fromkeys(step.model for step in steps))):
            yield "Reusing every fit."
            return
        seconds = self._schedule(steps, cores).seconds + self._seconds_after_fits(cores)
        yield (
            f"Fitting {', '.join(models)} to {self.response}. Estimated time: about "
            f"{duration(_SECONDS_BESIDES_FITS + seconds)}."
        )

    def run(
        self, cores: int, show_progress: bool = False, folder: OutputFolder | None = None
    ) -> dict[str, Estimates]:
        """Each model's estimates. Finished steps are kept in a reserved `folder`, and reused."""
        left = [s for s in self.steps if not (folder and folder.reuse(s.name, self._origin(s)))]
        if show_progress:
            print(*self.announcement(left, cores), sep="\n", file=sys.stderr, flush=True)
        order, workers, threads, _ = self._schedule(left, cores)
        take = partial(self.take, cores=threads)
        found: dict[str, Estimates] = {}
        with (
            progress("Fits", len(left), show=show_progress) as advance,
            closing(in_parallel(take, order, workers)) as finished,
        ):
            for step, part in finished:
                if folder:
                    part.write(folder.staging / step.folder)
                    folder.keep(step.name, self._origin(step), step.files)
                elif (own := found.setdefault(step.model, part)) is not part:
                    own.tables, own.draws = own.tables | part.tables, own.draws or part.draws
                advance(1)
        return (
            self.read(folder.staging) if folder else {s.model: found[s.model] for s in self.steps}
        )

    def read(self, folder: Path) -> dict[str, Estimates]:
        """Each model's estimates, from what its steps wrote."""
        files: dict[str, list[Path]] = {}
        for step in self.steps:
            files.setdefault(step.model, []).extend(folder / name for name in step.files)
        return {model: Estimates.read(model, own) for model, own in files.items()}
