"""Random-dot kinematograms."""

import numpy as np

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides._support.streams import stream
from whodecides.advice.settings import KinematogramSettings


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
