"""Everything random in a session, drawn before any model plays it."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri

from whodecides._support.arrays import Floats, Whole
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.task.adviser import Adviser, advise
from whodecides.advice.task.stimuli import draw_coherences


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
