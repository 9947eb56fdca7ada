"""The steps from a data set's files to its report, for the command and the workflow alike."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from whodecides._support.files import write_table, write_text
from whodecides._support.plugins import blaming
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.choosing import response_for, with_joined
from whodecides.inference.design.formulas import parse_formula
from whodecides.inference.design.specification import specify
from whodecides.inference.model_files import load_model
from whodecides.inference.problem import Problem, prepare
from whodecides.inference.results.names import FORECAST_TABLES, MODEL_TABLES, USE_FILE
from whodecides.inference.results.together import Results, gather
from whodecides.inference.settings import ADVICE_USE, Dataset, FitSettings, model_name
from whodecides.trials import Reading, read_trials, write_trials
from whodecides.trials.names import STANDARD, column_named

_MOST_LEVELS = 4


def read_dataset(dataset: Dataset) -> Reading:
    reading = read_trials(dataset.data, dataset.columns)
    table, notes = with_joined(reading.table, dataset.people, dataset.items)
    return replace(reading, table=table, warnings=[*reading.warnings, *notes])


def problem_for(
    table: pd.DataFrame,
    name: str,
    response: str | None,
    dataset: Dataset,
    settings: FitSettings,
    advice: AdviceSettings,
) -> Problem:
    entry = {model_name(entry): entry for entry in dataset.models or ()}.get(name, name)
    with blaming():
        model, asked = (
            load_model(entry, response or response_for(table, [entry])),
            specify(table, dataset.question, response),
        )
        return prepare(table, model, asked, advice, settings.percept_nodes)


def write_fit(folder: Path, problem: Problem, seed: int, settings: FitSettings, cores: int) -> None:
    from whodecides.inference.fitting import fit_problem  # the sampler is slow to import
    from whodecides.inference.results.stored import save_posterior

    with blaming():
        fit = fit_problem(problem, seed, settings, cores)
    save_posterior(folder / "posterior.nc", fit.posterior)
    for name in MODEL_TABLES:
        write_table(folder / f"{name}.csv", getattr(fit, name))


def write_forecast(
    folder: Path, problem: Problem, seed: int, settings: FitSettings, cores: int
) -> None:
    from whodecides.inference.fitting import forecast

    for name, table in zip(FORECAST_TABLES, forecast(problem, seed, settings, cores), strict=True):
        write_table(folder / f"{name}.csv", table)


def fitted_models(plan: pd.DataFrame) -> list[str]:
    return list(plan.loc[plan["why_not"].fillna("") == "", "model"])


def write_use_config(
    folder: Path, fixed: Mapping[str, float], results: Results | None = None
) -> None:
    from whodecides.advice.fitting.use import use_config

    results = results or gather(folder, [ADVICE_USE], "switching", with_forecast=False)
    write_text(folder / USE_FILE, use_config(results, fixed))


def write_report(
    folder: Path,
    plan: pd.DataFrame,
    dataset: Dataset,
    settings: FitSettings,
    inputs: Mapping[str, str],
) -> Results:
    """From what the earlier steps wrote into `folder`. `inputs` are the user's files' digests."""
    from whodecides.inference.page.sections import write_fit_report
    from whodecides.report.page import Section

    fitted = fitted_models(plan)
    results = gather(folder, fitted, plan["predict"].iloc[0], dataset.forecast)
    write_fit_report(
        folder,
        results,
        description=Section.model_validate_json((folder / "description/section.json").read_bytes()),
        skipped={row.model: row.why_not for row in plan.itertuples() if row.model not in fitted},
        question=dataset.question,
        sampler=settings.sampler,
        inputs=inputs,
    )
    return results


def write_description(folder: Path, reading: Reading, dataset: Dataset) -> None:
    """Split by the condition, or by the first few factors that the formulas name."""
    from whodecides.trials.description.section import describe_trials

    table, variables = (
        reading.table,
        [v for text in dataset.formulas for v in parse_formula(text).variables],
    )
    named = [
        column_named(table, name)
        for name in [*filter(None, [dataset.by]), *(v.column for v in variables)]
    ]
    factors = [
        n for n in dict.fromkeys(named) if n not in STANDARD and table[n].nunique() <= _MOST_LEVELS
    ]
    write_trials(folder / "trials.csv", table)
    describe_trials(reading, folder, named[:1] if dataset.by else factors[:2]).save(
        folder / "section.json"
    )
