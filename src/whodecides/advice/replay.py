"""Real people's coherences and outcomes as sessions for the models to play."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Floats
from whodecides.advice.simulation import Group
from whodecides.advice.task.adviser import Adviser, advise
from whodecides.advice.task.sessions import draw_sessions
from whodecides.errors import InputError
from whodecides.settings.advice import AdviceSettings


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
