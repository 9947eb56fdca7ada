"""Examples of the dots and of the percept, for Figures 1 and 5."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from whodecides.advice.arrays import Floats
from whodecides.advice.task.dots import kinematogram
from whodecides.settings.advice import AdviceSettings


def example_kinematograms(settings: AdviceSettings, seed: int) -> dict[float, Floats]:
    """Four coherences from none to the most. Participant 0 is nobody in the study."""
    coherences = np.linspace(0, settings.max_coherence, 4).round(3).tolist()
    dots = settings.kinematogram
    return {
        coherence: kinematogram(coherence, seed=seed, participant=0, trial=trial, settings=dots)
        for trial, coherence in enumerate(coherences)
    }


def example_percept(settings: AdviceSettings) -> tuple[float, float, pd.DataFrame]:
    """Half the largest coherence, the chance of a right answer to it, and the two densities."""
    top, noise = settings.max_coherence, settings.perceptual_noise
    example, reach = top / 2, max(top / 2 + 3.2 * noise, 1.2 * top, 1.5 * settings.high_confidence)
    x = np.linspace(-reach, reach, 801)
    true = np.where(np.abs(x) <= top, 1 / (2 * top), 0)
    felt = np.exp(-0.5 * ((x - example) / noise) ** 2) / (noise * np.sqrt(2 * np.pi))
    densities = pd.DataFrame({"coherence": x, "true_density": true, "percept_density": felt})
    return example, ndtr(example / noise), densities
