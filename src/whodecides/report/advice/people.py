"""The real people in Figures 3, 4 and 6: the published summaries, or a user's trial table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from whodecides.advice.summaries import asks_by_trial, by_confidence
from whodecides.files import read_table
from whodecides.trials import read_trials


@dataclass(frozen=True)
class People:
    label: str
    by_participant: pd.DataFrame
    """`participant`, `trials`, `asks`"""
    by_trial: pd.DataFrame
    by_confidence: pd.DataFrame | None
    table: pd.DataFrame | None = None


def people_of(table: pd.DataFrame) -> People:
    asks = table.groupby("participant", sort=False)["asked"].agg(trials="count", asks="sum")
    rated = "confidence" in table and table["confidence"].notna().any()
    confidence = by_confidence(table) if rated else None
    return People("Your participants", asks.reset_index(), asks_by_trial(table), confidence, table)


def read_people(files: Sequence[str], *, published: bool) -> People:
    """`files` are those of resources/kumar2021, or else a trial table."""
    if not published:
        return people_of(read_trials(list(files)).table)
    summaries = {Path(file).stem: read_table(file) for file in files}
    return People("Real participants (Kumar et al.)", table=None, **summaries)
