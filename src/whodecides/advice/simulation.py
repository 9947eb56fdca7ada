"""Simulated people: their values, and the sessions that they play, as arrays and tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from whodecides._support.arrays import Flags, Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream_key
from whodecides.advice.models.asking import (
    AskingModel,
    Trial,
    TrialSequence,
    no_column,
)
from whodecides.advice.models.bandits import Difficulty
from whodecides.advice.models.beliefs import SampledBelief, sample_bounds
from whodecides.advice.models.following import AdviceUse
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.task.dots import (
    CONFIDENCE_LEVELS,
    confidence_level,
    direction,
    felt_difficulty,
    perceive,
    sureness,
)
from whodecides.advice.task.sessions import Adviser, Sessions, advise, draw_sessions
from whodecides.trials import responses
from whodecides.trials.design import OUTCOMES

_BOUNDS = {"linear": (-np.inf, np.inf), "log": (0, np.inf), "logit": (0, 1)}
GROUP_SIZE = 500
"""People who play at once. It bounds the working memory, and changes no result."""


def values_of(values: Values, people: Any) -> dict[str, Any]:
    """The values of some of the people, by a slice or an array of indices."""
    return {k: v[people] if isinstance(v, np.ndarray) else v for k, v in values.items()}


def _numbers(name: str, given: Any, shapes: list[tuple[int, ...]]) -> Any:
    try:
        numbers = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name}: should be a number, or one for each person.") from None
    if numbers.shape not in shapes:
        by_trial = f", or {shapes[-1]} by participant and trial" * (len(shapes) > 2)
        raise InputError(
            f"{name}: has {numbers.size} values for {shapes[1][0]} participants. "
            f"Give one, or one for each{by_trial}."
        )
    if not np.isfinite(numbers).all():
        raise InputError(f"{name}: should be finite.")
    return numbers if numbers.ndim else float(numbers)


def resolve(
    model: type[AskingModel], settings: AdviceSettings, changes: Mapping[str, Any]
) -> tuple[AdviceSettings, dict[str, Any]]:
    """Apply `changes`: settings, parameters of the model, or either by person.

    A parameter may also be [person, trial].
    """
    parameters = model.fitted_parameters()
    known = AdviceSettings.model_fields
    traits = {name for name, field in known.items() if field.annotation is float}
    own = {name for name in changes if name in parameters and name not in known}
    varied = {name for name in changes if name in traits and np.ndim(changes[name])}
    settings = settings.changed(**{k: v for k, v in changes.items() if k not in own | varied})
    if "max_coherence" in varied:
        raise InputError("max_coherence: belongs to the task, so give one value for everyone.")
    values = model.default_values(settings)
    shapes = [(), (settings.participants,), (settings.participants, settings.trials)]
    for name in own | varied:
        values[name] = _numbers(name, changes[name], shapes if name in parameters else shapes[:2])
    for name in own:
        low, high = _BOUNDS[parameters[name].scale]
        if np.any(values[name] <= low) or np.any(values[name] > high):
            raise InputError(f"{name}: should be above {low} and at most {high}.")
    # The limits are intervals, so the people at the extremes stand for the rest.
    for name in [name for name in varied if np.ndim(values[name]) == 2]:
        varied.remove(name)
        for extreme in (values[name].min(), values[name].max()):
            settings.changed(**{name: float(extreme)})
    suspects = [values[name] for name in sorted(varied)]
    if varied & {"medium_confidence", "high_confidence"}:
        suspects.append(values["high_confidence"] - values["medium_confidence"])
    for person in {int(pick(row)) for row in suspects for pick in (np.argmin, np.argmax)}:
        settings.changed(**{name: float(values[name][person]) for name in varied})
    return settings, values


@dataclass(frozen=True)
class Play:
    """What people did, by [trial, person]. Answers are +1 for right and −1 for left."""

    percept: Floats
    initial: Whole
    own_correct: Flags
    confidence: Whole
    """0, 1 or 2 for low, medium or high."""
    asked: Flags
    final: Whole
    response: Floats
    """What the model predicts, with NaN where the trial offered none."""


def play(
    model: type[AskingModel],
    sessions: Sessions,
    values: Values,
    sampler_seeds: Sequence[int] | None = None,
    columns: Mapping[str, Any] | None = None,
) -> Play:
    """`values` holds every setting, as `settings.model_dump()` does, and the model's parameters.

    They are not checked here. Any number may be an array by person, and a parameter one by
    [person, trial], as `columns` are. With `sampler_seeds`, one for each person, the Rasch
    posterior is sampled by NUTS.
    """
    percept = perceive(sessions.coherence, sessions.standard_noise, values)
    recorded = np.where(sessions.recorded_correct == 1, sessions.truth, -sessions.truth)
    initial = np.where(np.isnan(sessions.recorded_correct), direction(percept), recorded)
    own_correct, confidence = initial == sessions.truth, confidence_level(percept, values)
    shown, agreed = sessions.feedback == 1, sessions.advice == initial
    readable = {
        "trial": np.broadcast_to(np.arange(1, len(percept) + 1)[:, None], percept.shape),
        "coherence": sessions.coherence,
        "feedback": sessions.feedback,
        **{name: column.T for name, column in (columns or {}).items()},
    }
    sequence = TrialSequence(
        percept=percept[:, None],
        sureness=sureness(confidence),
        own_correct=np.where(shown, own_correct, np.nan),
        advice_correct=np.where(shown, sessions.advice == sessions.truth, np.nan),
        agreed=agreed.astype(float),
        column=lambda name: readable[name] if name in readable else no_column(name),
        varying={k: v.T for k, v in values.items() if isinstance(v, np.ndarray) and v.ndim == 2},
    )
    if "adviser" in readable:
        names, adviser = np.unique(readable["adviser"], return_inverse=True)
        sequence = replace(sequence, adviser=adviser, advisers=len(names))
    if model.response != "asking":
        rating = sureness(advice_confidence(sessions, values))
        offered = ~agreed if model.response == "switching" else None
        sequence = replace(sequence, offered=offered, advice_sureness=rating)
    learner = sequence.learner(model, values)
    if sampler_seeds is not None and isinstance(learner, Difficulty):
        felt = felt_difficulty(percept, values)
        learner.ability = SampledBelief(
            sample_bounds(felt, sequence.own_correct, values, sampler_seeds)
        )
    response = sequence.run_freely(learner, sessions.ask_luck)
    asked = yes = response == 1
    if model.response != "asking":
        asked = np.ones_like(yes)
    elif values["advice_use"] == "weigh":
        yes = asked & (sessions.use_luck < _chance_of_switching(sequence, asked, values))
    answer = sessions.truth if model.response == "accuracy" else sessions.advice
    otherwise = -answer if model.response in ("accuracy", "agreement") else initial
    final = np.where(yes, answer, otherwise)
    return Play(percept, initial, own_correct, confidence, asked, final, response)


def advice_confidence(sessions: Sessions, values: Values) -> Whole:
    """0, 1 or 2, by the third of the range in which the coherence lies."""
    return np.minimum(3 * np.abs(sessions.coherence) / values["max_coherence"], 2).astype(np.int8)


def _chance_of_switching(sequence: TrialSequence, asked: Flags, values: Values) -> Floats:
    sequence = replace(sequence, shown=asked, varying={})
    learner, chance = sequence.learner(AdviceUse, {**values, "lapse": 0}), np.empty(asked.shape)

    def note(now: int, trial: Trial) -> float:
        chance[now] = learner.probability(trial)
        return np.nan

    sequence.walk(learner, note)
    return chance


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
    if model.response not in responses.RESPONSES:
        raise InputError(f"The dots task has no `{model.response}`, so it cannot be simulated.")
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
