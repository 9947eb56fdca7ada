"""A model plays sessions. Arrays in and arrays out, for callers that simulate very often."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whodecides.advice.arrays import Flags, Floats, Values, Whole
from whodecides.advice.models.asking import AskingModel, Trial, no_column
from whodecides.advice.models.bandits import Difficulty
from whodecides.advice.models.course import Course, run_freely, walk
from whodecides.advice.models.rasch_nuts import SampledBelief, sample_bounds
from whodecides.advice.models.use import AdviceUse
from whodecides.advice.task.observer import confidence_level, felt_difficulty, perceive, sureness
from whodecides.advice.task.sessions import Sessions
from whodecides.advice.task.stimuli import direction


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
    course = Course(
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
        course = replace(course, adviser=adviser, advisers=len(names))
    if model.response != "asking":
        rating = sureness(advice_confidence(sessions, values))
        offered = ~agreed if model.response == "switching" else None
        course = replace(course, offered=offered, advice_sureness=rating)
    mind = course.mind(model, values)
    if sampler_seeds is not None and isinstance(mind, Difficulty):
        felt = felt_difficulty(percept, values)
        mind.ability = SampledBelief(sample_bounds(felt, course.own_correct, values, sampler_seeds))
    response = run_freely(mind, course, sessions.ask_luck)
    asked = yes = response == 1
    if model.response != "asking":
        asked = np.ones_like(yes)
    elif values["advice_use"] == "weigh":
        yes = asked & (sessions.use_luck < _chance_of_switching(course, asked, values))
    answer = sessions.truth if model.response == "accuracy" else sessions.advice
    otherwise = -answer if model.response in ("accuracy", "agreement") else initial
    final = np.where(yes, answer, otherwise)
    return Play(percept, initial, own_correct, confidence, asked, final, response)


def advice_confidence(sessions: Sessions, values: Values) -> Whole:
    """0, 1 or 2, by the third of the range in which the coherence lies."""
    return np.minimum(3 * np.abs(sessions.coherence) / values["max_coherence"], 2).astype(np.int8)


def _chance_of_switching(course: Course, asked: Flags, values: Values) -> Floats:
    course = replace(course, shown=asked, varying={})
    mind, chance = course.mind(AdviceUse, {**values, "lapse": 0}), np.empty(asked.shape)

    def note(now: int, trial: Trial) -> float:
        chance[now] = mind.probability(trial)
        return np.nan

    walk(mind, course, note)
    return chance
