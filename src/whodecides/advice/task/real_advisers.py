"""Advisers whose errors are their own: one that sees the dots, and a user's classifier."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides._support.streams import stream
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.task.dots import direction, kinematogram
from whodecides.advice.task.sessions import Adviser, Items

ROWS, COLUMNS = 16, 64
"""The camera. Its pixels are tall, as filters for horizontal motion pool along the vertical."""
_SUREST = 0.999  # an accuracy of 0 or 1 would take infinite evidence


def render(dots: Floats) -> Floats:
    """From positions [frame, dot, (x, y)] to images [frame, row, column]. A dot adds 1."""
    column = (dots[..., 0] * COLUMNS).astype(int) % COLUMNS
    row = (dots[..., 1] * ROWS).astype(int) % ROWS
    pixel = (np.arange(len(dots))[:, None] * ROWS + row) * COLUMNS + column
    counts = np.bincount(pixel.ravel(), minlength=len(dots) * ROWS * COLUMNS)
    return counts.reshape(len(dots), ROWS, COLUMNS).astype(float)


def opponent_energy(images: Floats, step: float) -> float:
    """Rightward less leftward energy, from filters tuned to `step` field widths a frame.

    Each horizontal frequency of each row is a quadrature pair of spatial filters. Adding one
    frame's response to the next, turned by the phase that the step would cause, makes the pair
    selective for a direction, and its squared size is that direction's energy.
    """
    responses = np.fft.rfft(images, axis=-1)
    turn = np.exp(-2j * np.pi * np.arange(responses.shape[-1]) * step)
    right, left = (responses[1:] + responses[:-1] * phase for phase in (turn, turn.conj()))
    return float(np.sum(np.abs(right) ** 2 - np.abs(left) ** 2))


def judge_motion(dots: Floats, step: float, noise: float, rng: np.random.Generator) -> int:
    """+1 for right and −1 for left, with normal noise of SD `noise` in every pixel."""
    images = render(dots)
    return 1 if opponent_energy(images + rng.normal(0, noise, images.shape), step) >= 0 else -1


def motion_energy_adviser(pixel_noise: float) -> Adviser:
    """An AI that judges each trial's own kinematogram through a noisy camera.

    Args:
        pixel_noise: The SD in each pixel, where a dot has a brightness of 1. Every noise level
            sees the same frames.

    Returns:
        An adviser, for the `advised_by` of `simulate`.
    """
    if not 0 <= pixel_noise < np.inf:
        raise InputError(f"pixel_noise: should be 0 or more, but is {pixel_noise}.")

    def advise(coherence: Floats, seed: int, participant: int, settings: AdviceSettings) -> Items:
        dots, camera = settings.kinematogram, stream(seed, "advice", "camera", participant)
        films = (
            kinematogram(value, seed=seed, participant=participant, trial=trial, settings=dots)
            for trial, value in enumerate(coherence.tolist(), start=1)
        )
        step = dots.speed / dots.frame_rate
        advice = [judge_motion(film, step, pixel_noise, camera) for film in films]
        return Items(coherence, direction(coherence), np.array(advice, dtype=np.int8))

    return advise


def _evidence(items: pd.DataFrame, settings: AdviceSettings) -> Floats | None:
    """For each item, the coherence in favour of the truth that makes it as hard for a person."""
    if "human_accuracy" in items:
        accuracy = items["human_accuracy"].to_numpy(dtype=float).clip(1 - _SUREST, _SUREST)
        return settings.perceptual_noise * ndtri(accuracy)
    if "difficulty" in items:
        harder_than = (items["difficulty"].rank().to_numpy() - 0.5) / len(items)
        return settings.max_coherence * (1 - harder_than)
    return None


def table_adviser(items: pd.DataFrame, *, shuffle: bool = True) -> Adviser:
    """An AI that replays a model's answers.

    A person meets every item once before any comes again. Without `human_accuracy` or
    `difficulty`, how hard an item is for people is unrelated to whether the model gets it right.

    Args:
        items: What `whodecides.trials.read_items` returns.
        shuffle: Whether each person meets them in an order of their own.

    Returns:
        An adviser, for the `advised_by` of `simulate`.
    """
    right = items["advice_correct"].to_numpy() == 1

    def advise(coherence: Floats, seed: int, participant: int, settings: AdviceSettings) -> Items:
        rng, trials = stream(seed, "advice", "items", participant), len(coherence)
        order = rng.permutation if shuffle else np.arange
        shown = np.concatenate([order(len(right)) for _ in range(0, trials, len(right))])[:trials]
        truth, evidence = direction(coherence), _evidence(items, settings)
        felt = coherence if evidence is None else truth * evidence[shown]
        return Items(felt, truth, np.where(right[shown], truth, -truth))

    return advise
