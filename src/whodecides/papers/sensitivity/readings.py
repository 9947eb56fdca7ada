"""The advice paper's claims under another reading of it, over many seeds."""

from collections.abc import Iterable

import pandas as pd

from whodecides._support.progress import Advance, unwatched
from whodecides.advice.settings import AdviceSettings
from whodecides.papers.advice.claims import advice_claims
from whodecides.papers.advice.study import study_tables
from whodecides.papers.claims import claims_table
from whodecides.papers.sensitivity.settings import READINGS


def rerun_claims(
    settings: AdviceSettings,
    reading: str,
    seeds: Iterable[int],
    resamples: int,
    advance: Advance = unwatched,
) -> pd.DataFrame:
    """One row for each seed and claim, judged by the rules of the main study."""
    settings, runs = settings.changed(**READINGS[reading]), []
    for seed in seeds:
        claims = advice_claims(settings, seed, study_tables(settings, seed), resamples)
        runs.append(claims_table(claims).assign(reading=reading, seed=seed))
        advance(1)
    return pd.concat(runs)[["reading", "seed", "claim", "measured", "low", "high", "verdict"]]


def by_claim(runs: pd.DataFrame, values: pd.Series, how: str) -> pd.DataFrame:
    table = values.groupby([runs["claim"], runs["reading"]]).agg(how).unstack()
    return table.loc[runs["claim"].unique(), runs["reading"].unique()].rename_axis(columns=None)


def shares_that_hold(runs: pd.DataFrame) -> pd.DataFrame:
    """Claim by reading: the share of all seeds that reproduce it, or NaN if none can test it."""
    shares = by_claim(runs, runs["verdict"] == "reproduced", "mean")
    return shares.where(by_claim(runs, runs["verdict"] != "not testable", "any")).reset_index()
