"""Which of the models asked for a data set allows, and whether their fits can run."""

import pandas as pd

from whodecides.advice.applicability import applicable_models
from whodecides.errors import InputError
from whodecides.inference.design import design_of
from whodecides.inference.history import in_order_of_play
from whodecides.inference.model_files import load_model
from whodecides.inference.scoring import early_trials
from whodecides.settings.base import MEMORY_LIMIT_MB
from whodecides.settings.fitting import Dataset, FitSettings, model_name


def _refuse_too_large(trials: int, cells: int, settings: FitSettings) -> None:
    if settings.sampler.memory_mb(trials, cells, settings.percept_nodes) > MEMORY_LIMIT_MB:
        raise InputError(
            f"A fit of {trials:,} trials by {cells:,} participants or their conditions would need "
            f"over {MEMORY_LIMIT_MB // 1000} GB. Lower fit.sampler.draws, or fit part of the data."
        )


def choose_models(table: pd.DataFrame, dataset: Dataset, settings: FitSettings) -> pd.DataFrame:
    """A row for each model asked for, with `why_not` empty if it can be fitted."""
    table, models = in_order_of_play(table), {model_name(e): load_model(e) for e in dataset.models}
    cells = design_of(table, dataset.by).cells
    _refuse_too_large(len(table), cells, settings)
    if dataset.forecast and early_trials(table, settings.forecast_share).all():
        raise InputError("Nobody has trials enough for a forecast check. Leave out --forecast.")
    reasons = applicable_models(table, models)
    if dataset.models != Dataset.model_fields["models"].default and all(map(reasons.get, models)):
        name = next(iter(models))
        raise InputError(
            f"`{name}` cannot be fitted: {reasons[name]}. `whodecides check` lists those that can."
        )
    why_not = [reasons[name] or "" for name in models]
    return pd.DataFrame(
        {"model": list(models), "why_not": why_not, "trials": len(table), "cells": cells}
    )
