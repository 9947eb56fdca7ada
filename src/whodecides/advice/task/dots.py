"""The dots: their coherences, their frames, and what a person makes of them. Positive is right."""

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Values, Whole
from whodecides._support.errors import InputError
from whodecides._support.streams import stream
from whodecides.advice.settings import KinematogramSettings

CONFIDENCE_LEVELS = ("low", "medium", "high")


def draw_coherences(trials: int, max_coherence: float, seed: int, participant: int) -> Floats:
    """Uniform coherences, rounded so that a CSV file holds them exactly."""
    rng = stream(seed, "advice", "coherence", participant)
    return rng.uniform(-max_coherence, max_coherence, trials).round(8)


def direction(evidence: Floats) -> Whole:
    """+1 for right and −1 for left."""
    return np.where(evidence >= 0, 1, -1).astype(np.int8)


def stimuli_table(participants: int, trials: int, max_coherence: float, seed: int) -> pd.DataFrame:
    """`participant`, `trial` and `coherence`. Both are numbered from 1."""
    numbers = np.arange(1, participants + 1)
    coherences = [draw_coherences(trials, max_coherence, seed, int(n)) for n in numbers]
    return pd.DataFrame(
        {
            "participant": numbers.repeat(trials),
            "trial": np.tile(np.arange(1, trials + 1), participants),
            "coherence": np.concatenate(coherences),
        }
    )


def kinematogram(
    coherence: float,
    *,
    seed: int = 1,
    participant: int = 1,
    trial: int = 1,
    settings: KinematogramSettings | None = None,
) -> Floats:
    """The moving dots of one trial.

    Between any two frames, round(|coherence| × dots) dots step right (left, if it is negative) and
    the rest step as far in random directions. The coherent dots are chosen anew on each frame, so
    that following one dot gives nothing away.

    Args:
        coherence: From −1 to 1.
        seed: The source of all randomness.
        participant: Their number, from 1. With `trial`, it picks the random stream.
        trial: Its number, from 1.
        settings: The number of dots, their speed and the frames. By default, those of the config.

    Returns:
        Positions as [frame, dot, (x, y)], in a unit square whose edges wrap.
    """
    if not -1 <= coherence <= 1:
        raise InputError(f"coherence must be between -1 and 1, but is {coherence}.")
    settings = settings or KinematogramSettings()
    rng = stream(seed, "advice", "dots", participant, trial)
    start = rng.random((1, settings.dots, 2))
    angles = rng.uniform(0, 2 * np.pi, (settings.frames - 1, settings.dots))
    angles[:, : round(abs(coherence) * settings.dots)] = 0 if coherence >= 0 else np.pi
    angles = rng.permuted(angles, axis=1)
    steps = settings.speed / settings.frame_rate * np.stack([np.cos(angles), np.sin(angles)], -1)
    return np.concatenate([start, steps]).cumsum(axis=0) % 1


def perceive(coherence: Floats, standard_noise: Floats, values: Values) -> Floats:
    """ω ~ N(C, σ²). The first answer is its sign."""
    return coherence + values["perceptual_noise"] * standard_noise


def confidence_level(percept: Floats, values: Values) -> Whole:
    """0, 1 or 2 for low, medium or high (the paper's Figure 5)."""
    size = np.abs(percept)
    medium, high = size >= values["medium_confidence"], size >= values["high_confidence"]
    return medium.astype(np.int8) + high


def sureness(level: Floats | Whole) -> Floats:
    """Confidence on a common scale: −1 for the lowest level and +1 for the highest."""
    return np.subtract(level, 1.0)


def felt_difficulty(percept: Floats, values: Values) -> Floats:
    """d = k / (|ω| + ε)."""
    evidence = percept if values["difficulty_from"] == "signed" else np.abs(percept)
    return values["difficulty_scale"] / (evidence + values["difficulty_offset"])
