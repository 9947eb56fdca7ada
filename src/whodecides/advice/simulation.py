"""Simulated people as trial tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from whodecides.advice.arrays import Floats, Values
from whodecides.advice.models.asking import AskingModel
from whodecides.advice.models.values import values_of
from whodecides.advice.play import Play, advice_confidence, play
from whodecides.advice.task.adviser import Adviser, advise
from whodecides.advice.task.observer import CONFIDENCE_LEVELS
from whodecides.advice.task.sessions import Sessions, draw_sessions
from whodecides.progress import Advance, unwatched
from whodecides.settings.advice import AdviceSettings
from whodecides.streams import stream_key
from whodecides.trials.names import OUTCOMES

GROUP_SIZE = 500
"""People who play at once. It bounds the working memory, and changes no result."""


@dataclass(frozen=True)
class Group:
    """Sessions of equal length, and who plays them."""

    numbers: Sequence[int]
    """Counted from 1. They pick each person's random streams and parameter values."""
    ids: Sequence[str]
    sessions: Sessions


def simulated_groups(
    settings: AdviceSettings,
    seed: int,
    coherences: Floats | None = None,
    adviser: Adviser = advise,
    advance: Advance = unwatched,
) -> Iterator[Group]:
    """All participants, a group at a time. `coherences` is [person, trial], if already drawn."""
    people = settings.participants if coherences is None else len(coherences)
    for first in range(0, people, GROUP_SIZE):
        numbers = range(first + 1, min(first + GROUP_SIZE, people) + 1)
        given = None if coherences is None else coherences[first : first + GROUP_SIZE]
        sessions = draw_sessions(settings, seed, numbers, given, adviser, advance)
        yield Group(numbers, list(map(str, numbers)), sessions)


def trial_table(ids: Sequence[str], sessions: Sessions, played: Play) -> pd.DataFrame:
    """One row for each trial. The advice is there even where it was not asked for."""
    trials, people = played.asked.shape

    def flags(array: Any) -> Any:
        return array.T.ravel().astype(np.int8)

    def answers(array: Any) -> pd.Categorical:
        return pd.Categorical.from_codes(flags(array > 0), ["left", "right"])

    confidence = flags(played.confidence)
    return pd.DataFrame(
        {
            "participant": pd.array(ids, dtype="str").repeat(trials),
            "trial": np.tile(np.arange(1, trials + 1), people),
            "coherence": sessions.coherence.T.ravel(),
            "percept": played.percept.T.ravel(),
            "truth": answers(sessions.truth),
            "initial": answers(played.initial),
            "confidence": pd.Categorical.from_codes(confidence, CONFIDENCE_LEVELS, ordered=True),
            "asked": flags(played.asked).astype(int),
            "advice": answers(sessions.advice),
            "final": answers(played.final),
            "own_correct": flags(played.own_correct).astype(int),
            "advice_correct": flags(sessions.advice == sessions.truth).astype(int),
            "final_correct": flags(played.final == sessions.truth).astype(int),
            "feedback": flags(sessions.feedback),
        }
    )


def _as_following(
    table: pd.DataFrame, response: str, sessions: Sessions, played: Play, values: Values
) -> pd.DataFrame:
    """The table of a study that shows advice on every trial, and measures `response`."""
    rating = advice_confidence(sessions, values).T.ravel()
    table["advice_confidence"] = pd.Categorical.from_codes(rating, CONFIDENCE_LEVELS, ordered=True)
    if response == "agreement":
        return table.drop(columns="initial").assign(own_correct=np.nan)
    if response != "weight":
        return table
    # People estimate the coherence. The adviser's error is normal, and as large as theirs.
    advice = sessions.coherence + np.mean(values["perceptual_noise"]) * ndtri(sessions.use_luck)
    final = (1 - played.response) * played.percept + played.response * advice
    estimates = {"initial": played.percept, "advice": advice, "final": final}
    return table.assign(
        truth=table["coherence"],
        **{name: estimate.T.ravel() for name, estimate in estimates.items()},
        **dict.fromkeys(OUTCOMES, np.nan),
        answer_kind="estimates",
    )


def simulate_groups(
    model: type[AskingModel],
    groups: Iterable[Group],
    values: Values,
    seed: int,
    advance: Advance = unwatched,
    columns: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """`columns` are [person, trial]. The model can read them, and they join the table."""
    tables = []
    for group in groups:
        seeds = None
        if values["ability_method"] == "nuts":
            seeds = [stream_key(seed, "advice", "ability", number) for number in group.numbers]
        people = np.asarray(group.numbers) - 1
        own_values, own_columns = values_of(values, people), values_of(columns or {}, people)
        played = play(model, group.sessions, own_values, seeds, own_columns)
        table = trial_table(group.ids, group.sessions, played)
        if model.response != "asking":
            table = _as_following(table, model.response, group.sessions, played, values)
        tables.append(table.assign(**{name: each.ravel() for name, each in own_columns.items()}))
        advance(len(group.ids))
    return pd.concat(tables, ignore_index=True)
