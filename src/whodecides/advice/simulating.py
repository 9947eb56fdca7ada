"""Simulating any model in one call, on drawn sessions or on real people's."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats
from whodecides._support.checks import whole_number
from whodecides._support.errors import InputError
from whodecides.advice.models import MODELS
from whodecides.advice.models.asking import AskingModel
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulation import Group, resolve, simulate_groups, simulated_groups
from whodecides.advice.task.sessions import Adviser, advise, draw_sessions
from whodecides.inference.model_files import find_model, models_of
from whodecides.trials.design import STANDARD

WRITTEN = {*STANDARD, "percept"} - {"item", "adviser", "difficulty"}
"""Columns that a simulation fills in for itself, or cannot follow."""


def _column(rows: pd.DataFrame, name: str, missing: float = np.nan) -> Floats:
    values = rows[name] if name in rows else pd.Series(missing, index=rows.index)
    return values.fillna(missing).to_numpy(dtype=float)[:, None]


def _check(table: pd.DataFrame) -> None:
    for name in ("coherence", "own_correct"):
        if name not in table or table[name].isna().all():
            raise InputError(f"A replay needs the column `{name}`. Add it, or turn `replay` off.")
    if "episode" in table and table.groupby("participant")["episode"].nunique().max() > 1:
        raise InputError(
            "A replay keeps beliefs through a session, but these people have several episodes. "
            "Give each episode its own `participant`, or remove the column `episode`."
        )
    unusable = table[~pd.to_numeric(table["coherence"], errors="coerce").between(-1, 1)]
    if len(unusable):
        row = unusable.iloc[0]
        raise InputError(
            f"A replay needs a `coherence` between -1 and 1 on every trial, but participant "
            f"{row['participant']} has {row['coherence']} on trial {row['trial']}."
        )


def replayed_groups(
    table: pd.DataFrame, settings: AdviceSettings, seed: int, adviser: Adviser = advise
) -> Iterator[Group]:
    """One group for each participant, with their coherences, own outcomes and advice.

    Percepts are drawn around the coherences, as in the paper. The simulated observer and adviser
    supply any outcome that the table lacks.
    """
    _check(table)
    people = table.groupby("participant", sort=False, observed=True)
    for number, (participant, rows) in enumerate(people, start=1):
        if "trial" in rows:
            rows = rows.sort_values("trial", kind="stable")
        coherence = _column(rows, "coherence")
        drawn = draw_sessions(settings, seed, [number], [coherence[:, 0]], adviser)
        if not np.array_equal(drawn.coherence, coherence):
            raise InputError("A replay cannot use an adviser that brings its own items.")
        advice_correct = _column(rows, "advice_correct")
        recorded = np.where(advice_correct == 1, drawn.truth, -drawn.truth)
        sessions = replace(
            drawn,
            advice=np.where(np.isnan(advice_correct), drawn.advice, recorded),
            recorded_correct=_column(rows, "own_correct"),
            feedback=_column(rows, "feedback", missing=1),
        )
        yield Group([number], [str(participant)], sessions)


def _by_person_and_trial(name: str, given: Any, settings: AdviceSettings) -> Any:
    shape = settings.participants, settings.trials
    if name in WRITTEN:
        raise InputError(f"columns: the simulation writes `{name}` itself. Choose another name.")
    try:
        return np.broadcast_to(np.asarray(given), shape)
    except ValueError:
        raise InputError(
            f"columns: `{name}` has the shape {np.shape(given)}. Give {shape} by participant and "
            f"trial, {shape[1]} values by trial, or {(shape[0], 1)} by participant."
        ) from None


def simulate(
    model: str | type[AskingModel],
    *,
    seed: int = 1,
    settings: AdviceSettings | None = None,
    replay: pd.DataFrame | None = None,
    advised_by: Adviser = advise,
    predict: str | None = None,
    columns: Mapping[str, Any] | None = None,
    **changes: Any,
) -> pd.DataFrame:
    """Simulate people on the paper's task, as in `simulate("softmax", participants=40, cost=0.2)`.

    Args:
        model: A built-in model's name, or a subclass of `AskingModel`.
        seed: The source of all randomness.
        settings: Those of the advice study. By default, the paper's.
        replay: A trial table whose participants, coherences and outcomes replace simulated ones.
        advised_by: An AI in place of the paper's coin, such as `motion_energy_adviser(2)`.
        predict: The response, if it is not asking. Advice is then shown on every trial.
        columns: Further columns by name, which the model can read. Each is an array by
            [participant, trial], or one that broadcasts to that.
        **changes: Settings of the study, or parameters of the model. A trait of people, such as
            `perceptual_noise`, may be an array by participant, and a parameter may also be one by
            [participant, trial].

    Returns:
        A trial table, with one row for each trial.
    """
    chosen = find_model(model, MODELS if predict in (None, "asking") else models_of(predict))
    chosen = chosen.predicting(predict or chosen.response)
    seed = whole_number("seed", seed)
    if replay is not None:
        if not isinstance(replay, pd.DataFrame) or "participant" not in replay or replay.empty:
            raise InputError("replay: should be a trial table. Read files with `read_trials`.")
        if columns or any(np.ndim(value) == 2 for value in changes.values()):
            raise InputError("A replay takes no `columns`, and no parameter by trial.")
        changes["participants"] = replay["participant"].nunique()
    settings, values = resolve(chosen, settings or AdviceSettings(), changes)
    extra = {name: _by_person_and_trial(name, c, settings) for name, c in (columns or {}).items()}
    if replay is None:
        groups = simulated_groups(settings, seed, adviser=advised_by)
    else:
        groups = replayed_groups(replay, settings, seed, advised_by)
    return simulate_groups(chosen, groups, values, seed, columns=extra)
