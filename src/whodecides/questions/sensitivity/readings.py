"""The advice paper's claims under another reading of it, over many seeds."""

from collections.abc import Iterable

import pandas as pd

from whodecides.advice.study import study_tables
from whodecides.progress import Advance, unwatched
from whodecides.report.advice.claims import advice_claims
from whodecides.report.claims import claims_table
from whodecides.settings.advice import AdviceSettings
from whodecides.settings.advice_questions import READINGS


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
