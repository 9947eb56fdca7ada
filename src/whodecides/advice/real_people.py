"""The real people in Figures 3, 4 and 6: the published summaries, or a user's trial table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides.advice.summaries import asks_by_trial, by_confidence, by_person, opening_and_close
from whodecides.errors import InputError
from whodecides.files import read_table
from whodecides.trials import read_trials
from whodecides.trials.design import forced


@dataclass(frozen=True)
class People:
    label: str
    by_participant: pd.DataFrame
    """`participant`, `trials`, `asks`"""
    by_trial: pd.DataFrame
    by_confidence: pd.DataFrame | None
    table: pd.DataFrame | None = None


def people_of(table: pd.DataFrame) -> People:
    table = table[~forced(table)]
    if table.empty:
        raise InputError("advice.empirical: every trial was forced, so there is no asking to draw.")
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


def _describe(
    source: str, rates: Sequence[float], opening: float, close: float
) -> dict[str, object]:
    each = np.asarray(rates)
    return {
        "source": source,
        "people": len(each),
        "ask rate": each.mean(),
        "first twelfth": opening,
        "last sixth": close,
        "SD between people": each.std(),
        "ask under 10 %": int((each < 0.1).sum()),
        "ask over 90 %": int((each > 0.9).sum()),
    }


def asking_compared(people: People, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    if people.table is None:
        totals = people.by_participant
        opening, close = totals["asks_first_20"].mean() / 20, totals["asks_last_40"].mean() / 40
        rows.append(_describe(people.label, totals["asks"] / totals["trials"], opening, close))
    sources = {people.label: people.table} | {f"Simulated: {m}": t for m, t in tables.items()}
    for source, trials in sources.items():
        if trials is not None:
            asked = by_person(trials, "asked")
            ends = (float(rates.mean()) for rates in opening_and_close(asked))
            rows.append(_describe(source, np.nanmean(asked, axis=1), *ends))
    return pd.DataFrame(rows)
