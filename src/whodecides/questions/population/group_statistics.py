"""The statistics by which a group of people is compared with the paper's participants."""

from typing import Any

import numpy as np
import pandas as pd

from whodecides.advice.arrays import Floats
from whodecides.advice.play import Play
from whodecides.advice.task.observer import CONFIDENCE_LEVELS

PEOPLE, TRIALS, OPENING, CLOSE = 40, 240, 20, 40
"""The published study's size, and the trials that count as its opening and its close."""

ASKING = ("ask_rate", "ask_rate_first_20", "ask_rate_last_40", "sd_between_people")
COUNTS = ("people_under_10_percent", "people_over_90_percent")
ASK_BY_CONFIDENCE = tuple(f"ask_rate_{level}_confidence" for level in CONFIDENCE_LEVELS)
ACCURACY = tuple(f"accuracy_{level}_confidence" for level in CONFIDENCE_LEVELS)
OVERALL_ACCURACY = "accuracy_overall"
FITTED = (*ASKING, *COUNTS, *ASK_BY_CONFIDENCE, OVERALL_ACCURACY)
HELD_OUT = ("changes_between_trials", *ACCURACY)
STATISTICS = (*FITTED, *HELD_OUT)
COMPARED = tuple(name for name in STATISTICS if name != OVERALL_ACCURACY)
"""The thirteen. Overall accuracy only calibrates perception, of which asking says little."""

PRECISION = np.array([1e-3] * len(ASKING) + [12**-0.5] * len(COUNTS) + [0.01] * 3 + [0.003])
"""The SD added to each fitted statistic: counts are whole, and rates were read off or rounded."""


def _of_asking(asks: Floats, opening: Floats, close: Floats, changes: Floats) -> list[Any]:
    rate = asks / TRIALS
    extremes = [10 * asks < TRIALS, 10 * asks > 9 * TRIALS]
    return [rate, opening / OPENING, close / CLOSE, rate**2, *extremes, changes / (TRIALS - 1)]


def tally(played: Play) -> Floats:
    """[person, tally]. A group's statistics depend only on the sum of its people's tallies."""
    asked = played.asked
    counts = (asked, asked[:OPENING], asked[-CLOSE:], asked[1:] != asked[:-1])
    levels = [played.confidence == level for level in range(len(CONFIDENCE_LEVELS))]
    by_level = [at & event for event in (True, asked, played.own_correct) for at in levels]
    asking = _of_asking(*(flags.sum(axis=0) for flags in counts))
    return np.column_stack([*asking, *(flags.sum(axis=0) for flags in by_level)]).astype(float)


def statistics(sums: Floats, people: int = PEOPLE) -> Floats:
    """[..., tally] summed over a group, to [..., statistic] in the order of `STATISTICS`."""
    rate, opening, close, squares, under, over, changes = np.moveaxis(sums[..., :7], -1, 0)
    trials, asks, right = np.split(sums[..., 7:], 3, axis=-1)
    sd = np.sqrt(np.maximum(squares - rate**2 / people, 0) / people)
    asking = np.stack([rate / people, opening / people, close / people, sd, under, over], axis=-1)
    overall = right.sum(axis=-1, keepdims=True) / trials.sum(axis=-1, keepdims=True)
    trials = np.maximum(trials, 1)
    parts = [asking, asks / trials, overall, changes[..., None] / people, right / trials]
    return np.concatenate(parts, axis=-1)


def published_statistics(
    by_participant: pd.DataFrame, by_confidence: pd.DataFrame, accuracy: float
) -> pd.Series:
    """From the two tables of those names in resources/kumar2021, and the overall accuracy."""
    counts = by_participant[["asks", "asks_first_20", "asks_last_40", "changes"]].to_numpy().T
    levels = by_confidence.set_index("confidence").loc[list(CONFIDENCE_LEVELS)]
    sums = [*np.sum(_of_asking(*counts), axis=1), 1, 1, 1, *levels["ask_rate"], *levels["accuracy"]]
    published = pd.Series(statistics(np.array(sums), len(by_participant)), index=STATISTICS)
    published[OVERALL_ACCURACY] = accuracy
    return published
