"""A data set's analysis: which response and models it allows, and the fit of each.

The command and Python `run` it here. The workflow gives each of its `Step`s a job.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.fingerprint import fingerprint
from whodecides._support.folders import OutputFolder
from whodecides._support.plugins import blaming
from whodecides._support.processes import in_parallel
from whodecides._support.progress import duration, progress
from whodecides._support.provenance import Origin, digests_of
from whodecides._support.settings import MEMORY_LIMIT_MB, write_settings
from whodecides._support.streams import stream_key
from whodecides.advice.applicability import why_not
from whodecides.advice.fitting.aversion import aversion_estimates
from whodecides.advice.fitting.files import Step, steps_of
from whodecides.advice.fitting.outcomes import outcome_model
from whodecides.advice.history import history_of
from whodecides.advice.models import CATALOGUE
from whodecides.advice.models.asking import AdviceModel
from whodecides.advice.models.rivals import Constant
from whodecides.advice.settings import AdviceSettings
from whodecides.inference import fitting
from whodecides.inference.codes import refuse_codes
from whodecides.inference.design.specification import specify
from whodecides.inference.model_files import Entry, load_model, models_of, responses_of
from whodecides.inference.page.methods import formula_lines, missing_terms
from whodecides.inference.problem import Problem, prepare
from whodecides.inference.results.estimates import formula_table
from whodecides.inference.results.scoring import early_trials
from whodecides.inference.results.together import Estimates
from whodecides.inference.settings import Dataset, FitSettings, Question, model_files, model_name
from whodecides.report.page import plain
from whodecides.trials import Reading, data_files, read_trials
from whodecides.trials.design import forced, order_is_known
from whodecides.trials.joining import with_joined
from whodecides.trials.responses import allowed_responses, default_response, error

_SECONDS_BESIDES_FITS = 10


def problem_of(
    table: pd.DataFrame,
    model: AdviceModel,
    question: Question | None = None,
    advice: AdviceSettings | None = None,
    nodes: int = 1,
    beside: bool = False,
) -> Problem:
    """The one way from a table, as `as_trials` gives it, to a model's problem.

    `nodes` is the number of values of the unseen percept. A model that is fitted `beside` others
    keeps only its own formulas, and they keep all but those.
    """
    asked, own = specify(table, question or Question()), model.fitted_parameters()
    others = {n for m in CATALOGUE.beside.get(model.response, {}).values() for n in m.parameters}
    kept = {n: f for n, f in asked.formulas.items() if n in own or not (beside or n in others)}
    if beside:  # its trials may lack the levels that they name
        asked = replace(asked, question=asked.question.changed(contrasts=[]))
    values = model.default_values(advice or AdviceSettings()) | asked.fixed_values(own)
    if not model.has_items:
        table = table.drop(columns="item", errors="ignore")
    with blaming():
        history = history_of(table, model, values, nodes, asked.by)
        return prepare(model, history, values, replace(asked, formulas=kept))


def response_for(table: pd.DataFrame, entries: Sequence[Entry] | None) -> str:
    """Asking where people had the choice, and otherwise what the table and the models allow."""
    default, reasons = default_response(table), allowed_responses(table)
    takes_any_outcome = entries is None or list(entries) == [Constant.name]
    if takes_any_outcome and default is None and error(table).notna().any():
        return "error"
    if entries is None:
        if default is None:
            found = " ".join(f"Not {response}: {why}." for response, why in reasons.items())
            raise InputError(f"These trials have no response to fit. {found}")
        return default
    possible = responses_of(entries)
    if not possible:
        raise InputError("Those models do not predict one response. Fit them in separate runs.")
    free = table.loc[~forced(table), "asked"]
    had_choice = len(free) and not (free.all() and table["participant"].nunique() > 1)
    if "asking" in possible and had_choice:
        return "asking"
    return next(
        (each for each in (default, *possible) if each in possible and not reasons.get(each)),
        possible[0],
    )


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


def read_dataset(dataset: Dataset) -> Reading:
    return with_joined(read_trials(dataset.data, dataset.columns), dataset.people, dataset.items)


@dataclass
class Analysis:
    """Some trials, and all that is asked of them."""

    reading: Reading
    question: Question
    entries: Sequence[Entry] | None
    """The models that were named. By default, all that the trials allow."""
    forecast: bool
    settings: FitSettings
    advice: AdviceSettings
    seed: int
    dataset: Dataset | None = None
    """The files behind all this, if it has no DataFrame and no class."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The digests of the files that were read."""
    _problems: dict[str, Problem] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, dataset: Dataset, settings: FitSettings, advice: AdviceSettings, seed: int) -> Self:
        """Read a data set's files."""
        tables = data_files([*dataset.data, *filter(None, [dataset.people, dataset.items])])
        others = [*filter(None, [dataset.columns]), *model_files(dataset.models or ())]
        inputs = digests_of([*tables, *(file for file in others if Path(file).is_file())])
        asked = dataset.question, dataset.models, dataset.forecast
        return cls(read_dataset(dataset), *asked, settings, advice, seed, dataset, inputs)

    @classmethod
    def of_job(cls, params: Any) -> Self:
        """From a rule's `params`, which hold just what its step depends on."""
        how = FitSettings(**params.fit), AdviceSettings(**params.advice)
        return cls.of(Dataset(**params.dataset), *how, params.seed)

    def __getstate__(self) -> dict[str, Any]:
        """A worker loads its own models, and compiles them."""
        return {name: v for name, v in vars(self).items() if name != "models"} | {"_problems": {}}

    @cached_property
    def response(self) -> str:
        return self.question.predict or response_for(self.reading.table, self.entries)

    @cached_property
    def models(self) -> dict[str, AdviceModel]:
        if self.response not in CATALOGUE.models:
            if list(self.entries or ()) not in ([], [Constant.name]):
                raise InputError(
                    f"`{self.response}` has the model `constant` alone. Name no other."
                )
            return {Constant.name: outcome_model(self.reading.table, self.question, self.response)}
        if self.question.family:
            raise InputError(f"`{self.response}` has a family of its own. Leave out `family`.")
        models: dict[str, AdviceModel] = {}
        for entry in self.entries or models_of(self.response):
            model = load_model(entry, self.response)
            reserved = CATALOGUE.beside.get(self.response, {}).get(model.name, model) is not model
            if model.name in models or reserved:
                raise InputError(f"The name `{model.name}` is taken. Rename that model.")
            models[model.name] = model
        return models

    def problem(self, name: str) -> Problem:
        """That of one of the `models`."""
        if name not in self._problems:
            model, nodes = self.models[name], self.settings.percept_nodes
            beside = model.response != self.response
            table = self.reading.table
            self._problems[name] = problem_of(
                table, model, self.question, self.advice, nodes, beside
            )
        return self._problems[name]

    def _planned(self, name: str, why_not: str | None) -> tuple[Any, ...]:
        table = self.reading.table
        if why_not:
            return name, why_not, len(table), table["participant"].nunique(), self.response, 0.0
        problem = self.problem(name)
        _refuse_too_large(table, self.settings, problem.layout.size)
        refuse_codes(problem)
        _ = problem.contrasts  # a fault in one must come up before the sampling
        seconds = self.settings.sampler.seconds(len(table), problem.work)
        if self.forecast and problem.response.name == self.response:
            _refuse_forecast(problem, self.settings.forecast_share)
            seconds *= 2
        return name, "", len(table), len(problem.units[0]), self.response, round(seconds, 1)

    @cached_property
    def plan(self) -> pd.DataFrame:
        """A row for each model, with `why_not` empty if it can be fitted. Faults come up here."""
        table, named = self.reading.table, bool(self.entries)
        _refuse_too_large(table, self.settings)
        reasons = {name: why_not(table, model, named=named) for name, model in self.models.items()}
        asked = specify(table, self.question)
        if all(reasons.values()):
            name, why = next(iter(reasons.items()))
            raise InputError(
                f"`{name}` cannot be fitted: {why}. `whodecides check` lists those that can."
            )
        asked.refuse_unknown_parameters([m for name, m in self.models.items() if not reasons[name]])
        columns = ["model", "why_not", "trials", "cells", "predict", "seconds"]
        return pd.DataFrame([self._planned(*each) for each in reasons.items()], columns=columns)

    @property
    def steps(self) -> list[Step]:
        return steps_of(self.plan.to_dict("records"), self.forecast)

    def take(self, step: Step, cores: int = 1) -> Estimates:
        """Fit one model, or make its forecast."""
        problem, seed, settings = self.problem(step.model), self.seed, self.settings
        with blaming():
            if step.forecast:
                return fitting.forecast(problem, seed, settings, cores)
            key = stream_key(seed, "fit", step.model)
            drawn = fitting.sample(problem, settings.sampler, key, cores)
            found = fitting.estimate(drawn, seed, settings, {"advice": self.advice.beliefs}, cores)
            key = stream_key(seed, "aversion", step.model)
            found.tables["aversion"] = aversion_estimates(drawn, settings.predictive_runs, key)
        return found

    def _origin(self, step: Step) -> Origin:
        """All that a step's results depend on, and none of the other models."""
        entries = [each for each in self.entries or () if isinstance(each, str)]
        others = set(model_files(e for e in entries if model_name(e) != step.model))
        others -= set(model_files(e for e in entries if model_name(e) == step.model))
        used = [(file, digest) for file, digest in self.inputs.items() if file not in others]
        return Origin(
            files={f"{n} {Path(file).name}": digest for n, (file, digest) in enumerate(used)},
            scripts={"fit": fingerprint(Path(__file__))},
            settings={
                "seed": self.seed,
                "question": self.question.model_dump(mode="json"),
                "response": self.response,
                "fit": self.settings.model_dump(mode="json", exclude={"datasets", "here"}),
                "advice": self.advice.beliefs,
            },
        )

    def write_settings(self, folder: Path) -> None:
        """Write settings.yaml, from which the workflow can take the same steps."""
        fit = self.settings.model_dump(exclude={"datasets"})
        fit["here"] = self.dataset and self.dataset.seen_from_anywhere().model_dump()
        write_settings(folder, self.seed, advice=self.advice.beliefs, fit=fit)

    def announcement(self, steps: Sequence[Step], cores: int) -> Iterator[str]:
        """The formulas, and how long these steps should take."""
        used = pd.concat(formula_table(self.problem(s.model)) for s in self.steps if not s.forecast)
        notes = {model.predicted().note for model in self.models.values()} - {""}
        yield from map(plain, [*notes, *formula_lines(used)])
        yield from (f"Warning: {plain(text)}" for text in missing_terms(used))
        if not (models := list(dict.fromkeys(step.model for step in steps))):
            yield "Reusing every fit."
            return
        at_once = min(cores, len(steps) * self.settings.sampler.threads)
        seconds = self.plan.set_index("model")["seconds"][models].sum() / at_once**0.75
        yield (
            f"Fitting {', '.join(models)} to {self.response}. Estimated time: about "
            f"{duration(_SECONDS_BESIDES_FITS + seconds)}, and more if chains must go on."
        )

    def run(
        self, cores: int, show_progress: bool = False, folder: OutputFolder | None = None
    ) -> dict[str, Estimates]:
        """Each model's estimates. Finished steps are kept in a reserved `folder`, and reused."""
        left = [s for s in self.steps if not (folder and folder.reuse(s.name, self._origin(s)))]
        if show_progress:
            print(*self.announcement(left, cores), sep="\n", file=sys.stderr, flush=True)
        # Chains fill the cores first, and any that are left over take further models.
        workers = min(cores // self.settings.sampler.threads, len(left))
        take = partial(self.take, cores=cores if workers <= 1 else self.settings.sampler.threads)
        found: dict[str, Estimates] = {}
        with (
            progress("Fits", len(left), show=show_progress) as advance,
            closing(in_parallel(take, left, workers)) as finished,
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
