"""An AI that judges a kinematogram from its frames, by opponent motion energy."""

import numpy as np

from whodecides.advice.arrays import Floats

ROWS, COLUMNS = 16, 64
"""The camera. Its pixels are tall, as filters for horizontal motion pool along the vertical."""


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
