"""What a person makes of the dots: a percept, a confidence and a felt difficulty."""

import numpy as np

from whodecides._support.arrays import Floats, Values, Whole

CONFIDENCE_LEVELS = ("low", "medium", "high")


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
