"""A model plays sessions. Arrays in and arrays out, for callers that simulate very often."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whodecides.advice.arrays import Flags, Floats, Values, Whole
from whodecides.advice.models.asking import AskingModel, Course, Trial, run_freely, walk
from whodecides.advice.models.bandits import Difficulty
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


def play(
    model: type[AskingModel],
    sessions: Sessions,
    values: Values,
    sampler_seeds: Sequence[int] | None = None,
) -> Play:
    """`values` holds every setting, as `settings.model_dump()` does, and the model's parameters.

    They are not checked here. Any number may be an array by person. With `sampler_seeds`, one for
    each person, the Rasch posterior is sampled by NUTS.
    """
    people = sessions.truth.shape[1]
    percept = perceive(sessions.coherence, sessions.standard_noise, values)
    recorded = np.where(sessions.recorded_correct == 1, sessions.truth, -sessions.truth)
    initial = np.where(np.isnan(sessions.recorded_correct), direction(percept), recorded)
    own_correct, confidence = initial == sessions.truth, confidence_level(percept, values)
    shown = sessions.feedback == 1
    course = Course(
        percept=percept[:, None],
        sureness=sureness(confidence),
        own_correct=np.where(shown, own_correct, np.nan),
        advice_correct=np.where(shown, sessions.advice == sessions.truth, np.nan),
    )
    mind = model(people, values)
    if sampler_seeds is not None and isinstance(mind, Difficulty):
        felt = felt_difficulty(percept, values)
        mind.ability = SampledBelief(sample_bounds(felt, course.own_correct, values, sampler_seeds))
    asked = run_freely(mind, course, sessions.ask_luck)
    follows = asked
    if values["advice_use"] == "weigh":
        follows = asked & (sessions.use_luck < _chance_of_switching(course, asked, values))
    final = np.where(follows, sessions.advice, initial)
    return Play(percept, initial, own_correct, confidence, asked, final)


def _chance_of_switching(course: Course, asked: Flags, values: Values) -> Floats:
    mind, chance = AdviceUse(asked.shape[1], {**values, "lapse": 0}), np.empty(asked.shape)

    def as_before(now: int, trial: Trial) -> Flags:
        chance[now] = mind.probability(trial)
        return asked[now]

    walk(mind, course, as_before)
    return chance
