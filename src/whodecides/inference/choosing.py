"""Which response to predict, which of its models a data set allows, and whether they can run."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.settings import MEMORY_LIMIT_MB
from whodecides.advice.applicability import why_not
from whodecides.advice.models import REGISTRY
from whodecides.advice.models.asking import Model
from whodecides.advice.models.following import AdviceUse
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.codes import refuse_codes
from whodecides.inference.design.specification import specify
from whodecides.inference.model_files import load_model, responses_of
from whodecides.inference.problem import Problem, prepare
from whodecides.inference.results.scoring import early_trials
from whodecides.inference.settings import Dataset, FitSettings, model_name
from whodecides.trials import as_trials
from whodecides.trials.design import forced, order_is_known
from whodecides.trials.joining import join_items, join_people
from whodecides.trials.responses import allowed_responses, default_response


def with_joined(trials: pd.DataFrame, people: Any, items: Any) -> tuple[pd.DataFrame, list[str]]:
    """A trial table with the columns of a table of people and of items, if given, and warnings."""
    table, warnings = as_trials(trials), list[str]()
    for join, source in ((join_people, people), (join_items, items)):
        if source is not None:
            table, notes = join(table, source)
            warnings += notes
    return table, warnings


def response_for(table: pd.DataFrame, entries: Sequence[str | Model] | None) -> str:
    """Asking where people had the choice, and otherwise what the table and the models allow."""
    default, reasons = default_response(table), allowed_responses(table)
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
        (each for each in (default, *possible) if each in possible and not reasons[each]),
        possible[0],
    )


def refuse_too_large(table: pd.DataFrame, settings: FitSettings, unknowns: int = 0) -> None:
    """Before the design is known, each participant stands for a few unknowns."""
    people, nodes = table["participant"].nunique(), settings.percept_nodes
    if settings.sampler.memory_mb(len(table), max(people, unknowns / 4), nodes) > MEMORY_LIMIT_MB:
        raise InputError(
            f"A fit of {len(table):,} trials by {people:,} participants would need over "
            f"{MEMORY_LIMIT_MB // 1000} GB. Lower fit.sampler.draws, fit part of the data, or "
            "leave out a group effect with very many levels."
        )


def refuse_forecast(problem: Problem, share: float) -> None:
    early = early_trials(problem.table, share).to_numpy()[problem.scored]
    if not order_is_known(problem.table):
        raise InputError("A forecast needs the order of the trials. Leave out --forecast.")
    if early.all() or not early.any():
        raise InputError("Nobody has trials enough for a forecast check. Leave out --forecast.")


def choose_models(
    table: pd.DataFrame,
    dataset: Dataset,
    settings: FitSettings,
    advice: AdviceSettings | None = None,
) -> tuple[pd.DataFrame, dict[str, Problem]]:
    """The plan, whose `why_not` is empty for models that can be fitted, and their problems.

    `table` comes from `as_trials`. Any fault in the formulas comes up here, before the sampling.
    """
    refuse_too_large(table, settings)
    response = dataset.predict or response_for(table, dataset.models)
    entries = dataset.models or [*REGISTRY[response], *[AdviceUse.name] * (response == "asking")]
    models = {model_name(entry): load_model(entry, response) for entry in entries}
    asked = specify(table, dataset.question, response)
    reasons = {name: why_not(table, m, named=bool(dataset.models)) for name, m in models.items()}
    if all(reasons.values()):
        name = next(iter(models))
        raise InputError(
            f"`{name}` cannot be fitted: {reasons[name]}. `whodecides check` lists those that can."
        )
    allowed = {name: model for name, model in models.items() if not reasons[name]}
    asked.refuse_unknown_parameters(list(allowed.values()))
    problems = {
        n: prepare(table, m, asked, advice, settings.percept_nodes) for n, m in allowed.items()
    }
    rows = []
    for name in models:
        seconds, cells = 0.0, table["participant"].nunique()
        if problem := problems.get(name):
            refuse_too_large(table, settings, problem.layout.size)
            refuse_codes(problem)
            forecasts = dataset.forecast and problem.response.name == response
            if forecasts:
                refuse_forecast(problem, settings.forecast_share)
            cells = len(problem.units[0])
            seconds = (1 + forecasts) * settings.sampler.seconds(len(table), problem.work)
        rows.append((name, reasons[name] or "", len(table), cells, response, round(seconds, 1)))
    columns = ["model", "why_not", "trials", "cells", "predict", "seconds"]
    return pd.DataFrame(rows, columns=columns), problems
