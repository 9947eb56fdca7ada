"""Each participant's sequence of coherences. Positive is rightward."""

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides._support.streams import stream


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
