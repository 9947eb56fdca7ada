"""Everything random in a session, the AI's advice included, drawn before any model plays it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Self

import numpy as np
from scipy.special import ndtr, ndtri

from whodecides._support.arrays import Floats, Whole
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream
from whodecides.advice.settings import AdviceSettings, AdviserSettings
from whodecides.advice.task.dots import direction, draw_coherences

_WHOLE = slice(None)


@dataclass(frozen=True)
class Items:
    """One participant's trials. Answers are +1 for right and −1 for left."""

    coherence: Floats
    """The evidence that the person gets. It points to the truth, unless the item misleads."""
    truth: Whole
    advice: Whole


Adviser = Callable[[Floats, int, int, AdviceSettings], Items]
"""From a participant's coherences, the seed and their number, to the advice on every trial.

An adviser that brings its own items returns their coherences in place of those given.
"""


def advise(
    coherence: Floats, seed: int, participant: int, settings: AdviceSettings, part: slice = _WHOLE
) -> Items:
    """The paper's adviser: a coin whose bias depends on the coherence.

    Only the advice in `part` is meant, and a bad spell opens or closes that.
    """
    truth, chance = direction(coherence), np.zeros(len(coherence))
    chance[part] = chance_of_right_advice(coherence[part], settings.adviser, settings.max_coherence)
    right = stream(seed, "advice", "adviser", participant).random(len(coherence)) < chance
    return Items(coherence, truth, np.where(right, truth, -truth))


def overall_accuracy(scale: float, max_coherence: float) -> float:
    """The mean of Φ(|C| / scale) over uniform coherences."""
    top = max_coherence / scale
    return float(ndtr(top) + np.expm1(-(top**2) / 2) / (top * np.sqrt(2 * np.pi)))


@cache
def _scale_for(accuracy: float, max_coherence: float) -> float:
    from scipy.optimize import brentq  # slow to import, and seldom needed

    def excess(log_scale: float) -> float:
        return overall_accuracy(np.exp(log_scale), max_coherence) - accuracy

    return float(np.exp(brentq(excess, -50, 50)))


def chance_of_right_advice(
    coherence: Floats, adviser: AdviserSettings, max_coherence: float
) -> Floats:
    """Φ(|C| / scale) on each trial of a session, or what the settings put in its place."""
    accuracy = adviser.accuracy
    if adviser.with_coherence == "flat" or accuracy in (0, 0.5, 1):
        level = overall_accuracy(adviser.scale, max_coherence) if accuracy is None else accuracy
        chance = np.full(len(coherence), float(level))
    else:
        ease = np.abs(coherence)
        if adviser.with_coherence == "falls":
            ease = np.maximum(max_coherence - ease, 0)
        scale = adviser.scale
        if accuracy is not None:  # an AI worse than chance mirrors one that is better
            better = _scale_for(max(accuracy, 1 - accuracy), max_coherence)
            scale = better if accuracy > 0.5 else -better
        chance = ndtr(ease / scale)
    if adviser.bad_spell == "early":
        chance[: adviser.bad_spell_trials] = adviser.bad_spell_accuracy
    elif adviser.bad_spell == "late":
        chance[-adviser.bad_spell_trials :] = adviser.bad_spell_accuracy
    return chance


@dataclass(frozen=True)
class Sessions:
    """Arrays by [trial, person]. They hold no trait of a person, so any people can play them."""

    coherence: Floats
    truth: Whole
    advice: Whole
    standard_noise: Floats
    ask_luck: Floats
    use_luck: Floats
    recorded_correct: Floats
    """A real person's own outcome, in a replay. Where it is NaN the percept decides."""
    feedback: Floats

    def select(self, people: Any) -> Self:
        """Some of the sessions, by a slice or an array of indices."""
        parts = {f.name: getattr(self, f.name)[:, people] for f in fields(self)}
        return replace(self, **parts)


def draw_sessions(
    settings: AdviceSettings,
    seed: int,
    participants: Iterable[int] | None = None,
    coherences: Iterable[Floats] | None = None,
    adviser: Adviser = advise,
    advance: Advance = unwatched,
) -> Sessions:
    """The sessions of the numbered participants: by default all, from 1, with stimuli drawn here.

    Each depends on the seed and its number alone.
    """
    numbers = range(1, settings.participants + 1) if participants is None else list(participants)
    if coherences is None:
        shape = (settings.trials, settings.max_coherence)
        coherences = (draw_coherences(*shape, seed, number) for number in numbers)
    items = []
    for number, coherence in zip(numbers, coherences, strict=True):
        items.append(adviser(coherence, seed, number, settings))
        advance(1)
    trials = len(items[0].truth)
    draws = [stream(seed, "advice", "person", n).random((trials, 3)) for n in numbers]
    noise, ask_luck, use_luck = np.ascontiguousarray(np.transpose(draws))
    return Sessions(
        coherence=np.column_stack([item.coherence for item in items]),
        truth=np.column_stack([item.truth for item in items]),
        advice=np.column_stack([item.advice for item in items]),
        standard_noise=ndtri(noise),
        ask_luck=ask_luck,
        use_luck=use_luck,
        recorded_correct=np.broadcast_to(np.nan, noise.shape),
        feedback=np.broadcast_to(1.0, noise.shape),
    )
