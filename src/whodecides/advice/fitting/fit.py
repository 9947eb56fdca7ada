"""`fit` and its result, `compare`, and `prior_predictive`."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from whodecides._support.checks import whole_number
from whodecides._support.errors import InputError
from whodecides._support.files import SETTINGS_FILE, PathLike, write_text
from whodecides._support.processes import usable_cores
from whodecides._support.provenance import digests_of
from whodecides._support.settings import parse
from whodecides.advice.fitting.analysis import Analysis
from whodecides.advice.fitting.aversion import aversion_sections
from whodecides.advice.fitting.files import REPORT_FILES, USE_FILE
from whodecides.advice.fitting.use import use_config, use_sections
from whodecides.advice.models.asking import AdviceModel
from whodecides.advice.settings import USE_MODEL, AdviceSettings
from whodecides.inference.comparison import Comparison
from whodecides.inference.design.formulas import parse_formula
from whodecides.inference.fitting import prior_check
from whodecides.inference.model_files import Entry
from whodecides.inference.page.methods import CITATIONS, methods_text
from whodecides.inference.page.paper import paper_tables, with_interval
from whodecides.inference.page.sections import StudySections, fit_page
from whodecides.inference.results.together import Estimates, compared
from whodecides.inference.settings import Dataset, FitSettings, Question, model_files
from whodecides.report.page import and_list, literal
from whodecides.report.result import Page
from whodecides.tables.sources import Paths, as_paths
from whodecides.trials import Reading, as_trials, read_trials, write_trials
from whodecides.trials.description.section import Description
from whodecides.trials.design import STANDARD, column_named, counted
from whodecides.trials.joining import with_joined

_KUMAR = (
    "Kumar, A., Patel, T., Benjamin, A. S., & Steyvers, M. (2021). Explaining algorithm aversion "
    "with metacognitive bandits. Proceedings of the Annual Meeting of the Cognitive Science "
    "Society, 43."
)
_FREE_RUNS = (
    "Where that needs an outcome that the real person never saw, it is drawn at the accuracy seen "
    "on similar trials."
)
_MOST_LEVELS = 4
_USUAL = AdviceSettings().beliefs
_OF_THE_RUN = ("trials", "model", "models", "cores", "show_progress")


def _conditions(table: pd.DataFrame, question: Question) -> list[str]:
    """What the description is split by: `by`, or the first few factors of the formulas."""
    if question.by:
        return [column_named(table, question.by)]
    variables = [each for text in question.formulas for each in parse_formula(text).variables]
    named = dict.fromkeys(column_named(table, each.column) for each in variables)
    factors = [column_named(table, each.factor) for each in question.contrasts]
    factors += [n for n in named if n not in STANDARD and table[n].nunique() <= _MOST_LEVELS]
    return list(dict.fromkeys(factors))[:2]


def _left_out(reading: Reading, scored: pd.DataFrame, model: AdviceModel) -> str:
    """The rows, trials and people that are not in a fit, and why."""
    by_reason = Counter[str]()
    for (reason, _), rows in reading.left_out.items():
        by_reason[reason] += len(rows)
    parts = [f"{counted(count, 'row')} ({literal(why)})" for why, count in by_reason.items()]
    text = f"Of the files, we left out {and_list(parts)}." if parts else "No row was excluded."
    table, response = reading.table, literal(model.response)
    if model.has_items and (trials := len(table) - len(scored)):
        text += f" On {counted(trials, 'trial')} there was no {response} to model."
    if people := table["participant"].nunique() - scored["participant"].nunique():
        text += f" That leaves out {counted(people, 'participant')} with no {response} at all."
    return text


class Fit(Comparison):
    """The fits of one model or several to a data set, compared and reported.

    `tables` are those of docs/outputs.md, such as `comparison`. `fit["softmax"]` holds one model's
    `posterior`, and these tables without the column `model`. A fit of one model has them itself.

    Args:
        analysis: What was asked.
        estimates: Each model's results.

    Attributes:
        parameters: Each person's values.
        population: The typical person, and the SDs.
        coefficients: Those of the formulas, on each parameter's scale.
        contrasts: Main effects and interactions.
        levels: Each parameter, and the mean response, at each level of each term.
        effects: Differences between the conditions of `by`.
        beliefs: Every scored trial, with its elpd and the model's beliefs.
        predictive: Statistics of the data against the fitted people's free runs.
        prior_predictive: The same for people drawn from the priors.
        aversion: Under `prior` and `sticky`, what keeps people from asking.
        diagnostics: Whether the fit can be trusted.
        left_out: Parameters on which the trials do not bear, with the reason.
        formulas: Each parameter's, as it was fitted, with the terms that the design called for.
    """

    command, shown = "fit", "coefficients"
    files = (*REPORT_FILES, SETTINGS_FILE, "plan.csv", "figures", "description", "models")

    citations = (*CITATIONS, _KUMAR)
    _analysis: Analysis

    @cached_property
    def _description(self) -> Description:
        reading = self._analysis.reading
        return Description(reading, _conditions(reading.table, self._analysis.question))

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:  # type: ignore[override]
        return self.joined.tables | self._description.tables

    @cached_property
    def _methods(self) -> str:
        analysis, shown = self._analysis, self.joined.contenders[0]
        model = analysis.models[shown]
        data = _left_out(analysis.reading, self[shown].beliefs, model)
        what = f"Under the model `{shown}`, z was {model.equation}."
        if "lapse" in set(self[shown].population["parameter"]):
            what += " A share `lapse` of the responses was random."
        if changed := {k: v for k, v in analysis.advice.beliefs.items() if v != _USUAL[k]}:
            what += f" The settings of beliefs were the defaults, but for {literal(changed)}."
        how = analysis.question, analysis.settings.sampler, analysis.seed
        return methods_text(self.joined, *how, data, what)

    def paper_tables(self) -> dict[str, pd.DataFrame]:
        """The tables of tables.tex and tables.docx, as text, by their captions."""
        rows = self._description.by_condition()
        shown = rows[["metric", "level", "trials", "participants"]].rename(columns=str.capitalize)
        shown.insert(2, "Value", [with_interval(row, "value") for _, row in rows.iterrows()])
        shown = shown.rename(columns={"Level": "Condition"}).loc[:, lambda t: (t != "").any()]
        caption = "What people did, with 95 % intervals over participants."
        return paper_tables(self.joined) | ({caption: shown.astype(str)} if len(rows) else {})

    def _page(self) -> Page:
        analysis, results = self._analysis, self.joined
        tabulated = [name for name, model in analysis.models.items() if model.tabulated]
        own = (
            self._description.team_sections(),
            aversion_sections(results),
            use_sections(results),
            tabulated,
        )
        reasons = zip(analysis.plan["model"], analysis.plan["why_not"], strict=True)
        return fit_page(
            results,
            StudySections(
                self._description.section(), self._methods, self.citations, _FREE_RUNS, *own
            ),
            skipped={model: why for model, why in reasons if why},
            inputs=self.inputs,
        )

    def _write_others(self, folder: Path) -> None:
        write_trials(folder / "description/trials.csv", self._analysis.reading.table)
        super()._write_others(folder)

    def write_report(self, folder: Path) -> None:
        """The last step alone, for a `folder` that holds the plan and the models' files."""
        super().write(folder)

    def write(self, folder: Path) -> None:
        self._analysis.write_settings(folder)
        self._write_models(folder)
        if USE_MODEL in self.estimates:
            write_text(
                folder / USE_FILE, use_config(self[USE_MODEL], self._analysis.question.fixed)
            )
        self.write_report(folder)


def _analysis(
    trials: Any,
    models: Sequence[Entry] | None,
    *,
    columns: Any = None,
    people: pd.DataFrame | PathLike | None = None,
    items: pd.DataFrame | PathLike | None = None,
    forecast: bool = False,
    seed: int = 1,
    settings: Any = None,
    advice: Any = None,
    **asked: Any,
) -> Analysis:
    question = parse(Question, {name: given for name, given in asked.items() if given is not None})
    how = FitSettings.of(settings), AdviceSettings.of(advice), whole_number("seed", seed)
    named = {"columns": columns, "people": people, "items": items}
    paths = {
        name: str(given) for name, given in named.items() if isinstance(given, str | os.PathLike)
    }
    in_memory = isinstance(trials, pd.DataFrame | Reading)
    only_files = all(given is None for name, given in named.items() if name not in paths)
    if only_files and not in_memory and all(isinstance(each, str) for each in models or ()):
        files = {"data": list(map(str, as_paths(trials))), "models": models, **paths}
        return Analysis.of(parse(Dataset, {**dict(question), **files, "forecast": forecast}), *how)
    if isinstance(trials, pd.DataFrame) and columns is None:
        trials = Reading(as_trials(trials), [], {}, {}, [])
    reading = trials if isinstance(trials, Reading) else read_trials(trials, columns)
    files_read: list[Any] = [
        *reading.files,
        *paths.values(),
        *model_files(m for m in models or () if isinstance(m, str)),
    ]
    inputs = digests_of(file for file in files_read if Path(file).is_file())
    return Analysis(
        with_joined(reading, people, items), question, models, forecast, *how, None, inputs
    )


def fit(
    trials: pd.DataFrame | Reading | Paths,
    model: Entry | None = None,
    *,
    models: Sequence[Entry] | None = None,
    columns: PathLike | Mapping[str, Any] | None = None,
    predict: str | None = None,
    family: str | None = None,
    formulas: str | Sequence[str] | None = None,
    contrasts: str | Sequence[str | Mapping[str, Any]] | None = None,
    smallest_effect: float | None = None,
    as_written: bool = False,
    people: pd.DataFrame | PathLike | None = None,
    items: pd.DataFrame | PathLike | None = None,
    by: str | None = None,
    reference: Mapping[str, Any] | None = None,
    priors: str | Sequence[str] | None = None,
    fixed: Mapping[str, float] | None = None,
    forecast: bool = False,
    seed: int = 1,
    settings: FitSettings | Mapping[str, Any] | None = None,
    advice: AdviceSettings | Mapping[str, Any] | None = None,
    cores: int | None = None,
    show_progress: bool = False,
) -> Fit:
    """Fit and compare models, as in `fit(trials, "softmax", formulas=["cost ~ price"])`.

    Args:
        trials: Files or folders, what `read_trials` returns, or a trial table.
        model: A built-in model's name, a `.py` file, or a subclass of `AskingModel`.
        models: Several of those, in its place. With neither, all that the trials allow.
        columns: A column map, as for `read_trials`.
        predict: `asking`, `switching`, `agreement`, `weight`, `accuracy`, `error`, `over_reliance`,
            `under_reliance`, `deviation`, or any column. By default, the first that is allowed.
        family: Of a column: `binary`, `normal`, `lognormal` or `ordinal`. By default it is chosen.
        formulas: One for each parameter that has predictors, such as `cost ~ a * b + (1 | item)`.
        contrasts: Planned ones, such as `treatment: 1,2 vs 0`, or with any weights
            `{"factor": "dose", "weights": {"low": -1, "high": 1}, "within": {"block": "late"}}`.
        smallest_effect: An effect whose interval lies within this is called absent. It is in the
            response's units, and for a lognormal one on the log scale.
        as_written: Whether to fit the formulas as they stand, as for a published table. By default
            they are completed with the slopes, items and parameters that the design calls for.
        people: A file or DataFrame with one row a person, whose columns the formulas may use.
        items: The same with one row an item.
        by: A column of conditions, on which each of a person's own parameters depends.
        reference: Reference levels by column, such as `{"group": "B"}`.
        priors: In place of the defaults, such as `cost: price ~ normal(0, 0.05)`.
        fixed: Values by parameter, such as `{"lapse": 0}`.
        forecast: Whether also to fit early trials alone, and score the rest.
        seed: The source of all randomness.
        settings: Those of `fit` in the config, such as `{"sampler": {"draws": 2000}}`.
        advice: The beliefs and the observer that the fit holds fixed. By default, the paper's.
        cores: How many to use. By default, all. No result depends on it.
        show_progress: Whether to show the formulas, the estimated time and the progress.

    Returns:
        The `Fit`, with its tables, findings and figures.
    """
    options = {name: given for name, given in locals().items() if name not in _OF_THE_RUN}
    if model is not None and models is not None:
        raise InputError("fit: give `model` or `models`, not both.")
    entries: Any = models if model is None else model
    if entries is not None:
        entries = list(entries) if isinstance(entries, list | tuple) else [entries]
    analysis = _analysis(trials, entries, **options)
    for doubt in analysis.reading.warnings:
        warnings.warn(doubt, stacklevel=2)
    return Fit(analysis, analysis.run(usable_cores(cores), show_progress))


def prior_predictive(
    trials: pd.DataFrame, model: Entry, *, seed: int = 1, runs: int = 200, **options: Any
) -> pd.DataFrame:
    """See what the priors imply, before any fit: people drawn from them play these trials.

    Args:
        trials: A trial table.
        model: As for `fit`.
        seed: The source of all randomness.
        runs: How many studies to simulate.
        **options: `predict`, `formulas`, `as_written`, `people`, `items`, `by`, `reference`,
            `priors`, `fixed` and `advice`, as for `fit`.

    Returns:
        For each statistic: its `observed` value, and its `mean`, `low` and `high` over the runs.
    """
    analysis = _analysis(trials, [model], seed=seed, **options)
    problem = analysis.problem(analysis.steps[0].model)
    return prior_check(problem, whole_number("runs", runs, 2), analysis.seed)


def compare(fits: Iterable[Any] | Mapping[str, Any]) -> pd.DataFrame:
    """Compare fits of the same responses by how well they predict each one when it is left out.

    Args:
        fits: Fits of one model each, or parts such as `fit["stay"]`. They take a dict's keys as
            names, or else their model's, with a number added where that repeats.

    Returns:
        A row for each, best first, as in comparison.csv. Errors are clustered by participant.
    """
    named = fits.values() if isinstance(fits, Mapping) else fits
    parts: list[Any] = list(named) if isinstance(named, Iterable) else []
    if not parts or not all(isinstance(each, Comparison | Estimates) for each in parts):
        raise InputError("compare: needs a list or a dict of the results of `fit`.")
    parts = [each[each.model] if isinstance(each, Comparison) else each for each in parts]
    names = list(map(str, fits)) if isinstance(fits, Mapping) else [each.model for each in parts]
    tables: dict[str, Any] = {}
    for number, (name, each) in enumerate(zip(names, parts, strict=True), start=1):
        if not each.has_the_trials_of(parts[0]):
            raise InputError(
                "The fits are not of the same trials and response, so cannot be compared."
            )
        tables[f"{name} ({number})" if name in tables else name] = each.tables
    return compared(tables)
