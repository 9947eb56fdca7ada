"""Figures 1 and 5: examples of the dots, and of the percept."""

import numpy as np
import pandas as pd
from matplotlib.animation import PillowWriter
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtr

from whodecides._support.arrays import Floats
from whodecides._support.files import PathLike, writing
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.task.dots import kinematogram
from whodecides.report.style import BLACK, BLUE, GREY, ORANGE, SKY, VERMILION, new_figure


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


def _as_field(axes: Axes, title: str) -> None:
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[], yticks=[], aspect="equal", title=title)
    axes.spines[:].set_visible(True)


def _draw_sequence(axes: Axes, duration_ms: float) -> None:
    boxes = {
        "fixation": (0.6, 1, "Fixation\n500 ms"),
        "dots": (2.1, 1, f"Moving dots\n{duration_ms:g} ms"),
        "answer": (3.7, 1, "First answer:\nleft or right"),
        "confidence": (5.5, 1, "Confidence: low,\nmedium or high"),
        "ask": (7.1, 1, "Ask\nthe AI?"),
        "advice": (8.2, 1.75, "The AI's\nadvice"),
        "final": (9.5, 1.75, "Final\nanswer"),
        "feedback": (9.5, 0.25, "Feedback:\nright or wrong"),
    }
    frame = {"boxstyle": "round,pad=0.45", "facecolor": "#eef5fa", "edgecolor": BLUE}
    drawn = {
        name: axes.text(x, y, text, ha="center", va="center", bbox=frame)
        for name, (x, y, text) in boxes.items()
    }
    for start, end in [*zip(boxes, list(boxes)[1:], strict=False), ("ask", "feedback")]:
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        arrow = {"arrowstyle": "-|>", "color": BLACK, **ends}
        axes.annotate("", boxes[end][:2], boxes[start][:2], arrowprops=arrow)
    axes.text(7.4, 1.48, "yes")
    axes.text(8.0, 0.48, "no")
    axes.set(xlim=(0, 10.3), ylim=(-0.2, 2.2), title="(b) The events of a trial")
    axes.set_axis_off()


def draw_task(settings: AdviceSettings, seed: int) -> tuple[Figure, pd.DataFrame]:
    """Figure 1."""
    figure, axes = new_figure(2, 4, size=(10, 5.4), height_ratios=[5, 4])
    parts: list[pd.DataFrame] = []
    for panel, (coherence, frames) in zip(
        axes[0], example_kinematograms(settings, seed).items(), strict=False
    ):
        step = (frames[1] - frames[0] + 0.5) % 1 - 0.5
        coherent = (np.abs(step[:, 1]) < 1e-12) & (step[:, 0] > 0)
        headings = step / np.linalg.norm(step, axis=1, keepdims=True)
        colours = np.where(coherent, VERMILION, "#9a9a9a")
        panel.quiver(*frames[0].T, *headings.T, color=colours, scale=22, width=0.006)
        _as_field(panel, f"{'' if parts else '(a) '}Coherence {coherence:g}")
        panel.set_xlabel(f"{coherent.sum()} of {len(step)} dots step right")
        dots = pd.DataFrame(np.hstack([frames[0], step]), columns=["x", "y", "step_x", "step_y"])
        parts.append(dots.assign(coherence=coherence, coherent=coherent.astype(int)))
    for panel in axes[1]:
        panel.remove()
    _draw_sequence(
        figure.add_subplot(axes[0, 0].get_gridspec()[1, :]), settings.kinematogram.duration_ms
    )
    return figure, pd.concat(parts)


def save_animation(path: PathLike, settings: AdviceSettings, seed: int) -> None:
    """A looping GIF of the kinematograms in Figure 1. GIFs play 50 frames a second at most."""
    figure, axes = new_figure(1, 4, size=(10, 2.8))
    films = []
    for panel, (coherence, frames) in zip(
        axes, example_kinematograms(settings, seed).items(), strict=False
    ):
        _as_field(panel, f"Coherence {coherence:g}")
        panel.set_facecolor(BLACK)
        films.append((panel.scatter(*frames[0].T, s=4, color="white", linewidths=0), frames))
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    writer = PillowWriter(fps=round(min(settings.kinematogram.frame_rate, 50)) or 1)
    with writing(path) as draft, writer.saving(figure, draft, dpi=90):
        for frame in range(min(settings.kinematogram.frames, 120)):
            for dots, frames in films:
                dots.set_offsets(frames[frame])
            writer.grab_frame()


def draw_observer(settings: AdviceSettings) -> tuple[Figure, pd.DataFrame]:
    """Figure 5, for one trial whose coherence is half the largest."""
    top, noise = settings.max_coherence, settings.perceptual_noise
    example, right, numbers = example_percept(settings)
    x, true, felt = numbers.to_numpy().T
    reach = x[-1]

    figure, (upper, lower) = new_figure(2, 1, size=(8, 5.4), sharex=True, height_ratios=[1, 2.4])
    upper.fill_between(x, true, color=GREY, alpha=0.4, linewidth=0)
    upper.set(title="The true coherence C is uniform", ylabel="Density", ylim=(0, 0.7 / top))
    upper.annotate(f" This trial: C = {example:g}", (example, 0.57 / top))
    levels = {"low": (0, ORANGE), "medium": (settings.medium_confidence, SKY)}
    levels["high"] = (settings.high_confidence, BLUE)
    for name, (least, colour) in levels.items():  # each level paints over the one before
        lower.fill_between(x, felt, where=np.abs(x) >= least, color=colour, lw=0, label=name)
    lower.plot(x, felt, color=BLACK, linewidth=1)
    lower.axvline(0, color=BLACK, linewidth=1)
    height = 1.1 * felt.max()
    lower.text(0, height, f"Answers left, wrongly: {1 - right:.0%}  ", ha="right")
    lower.text(reach, height, f"Answers right, correctly: {right:.0%}", ha="right")
    lower.set(title=f"The percept ω ~ N(C, {noise:g}²) gives the answer and the confidence")
    lower.set(xlabel="Coherence (negative is leftward)", ylabel="Density")
    lower.set(xlim=(-reach, reach), ylim=(0, 1.2 * felt.max()))
    lower.legend(title="Confidence", loc="center left")
    upper.axvline(example, color=BLACK, linestyle="--", linewidth=1)
    lower.vlines(example, 0, felt.max(), color=BLACK, linestyle="--", linewidth=1)
    return figure, numbers
