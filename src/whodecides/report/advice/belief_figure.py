"""Figure 2: three people's beliefs under `basic`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whodecides.advice.arrays import Values
from whodecides.advice.belief_paths import choose_three, utilities
from whodecides.report.style import BLACK, BLUE, GREEN, VERMILION, new_figure


def _draw_arm(axes: Axes, arm: pd.DataFrame, other: pd.DataFrame, floor: float, top: float) -> None:
    trial, reward = arm["trial"], arm["reward"]
    axes.fill_between(
        trial, arm["low"], arm["high"], color=BLUE, alpha=0.25, lw=0, label="λ to 1 − λ quantile"
    )
    axes.plot(trial, arm["mean"], color=BLUE, label="mean")
    axes.plot(trial, other["high"], ":", color=BLACK, lw=1, label="the other arm's upper bound")
    marks = (
        (reward == 1, top, "o", GREEN, "right"),
        (reward == 0, floor, "x", VERMILION, "wrong"),
        (reward.isna(), floor - 0.08, ".", "#b0b0b0", "not seen"),
    )
    for which, height, marker, colour, label in marks:
        axes.plot(
            trial[which], np.full(which.sum(), height), marker, color=colour, ms=2.5, label=label
        )


def draw_beliefs(table: pd.DataFrame, values: Values) -> tuple[Figure, pd.DataFrame]:
    figure, axes = new_figure(3, 2, size=(10, 7.5), sharex=True, sharey=True)
    floor, top = min(-values["cost"], 0) - 0.08, max(-values["cost"], 0) + 1.05
    parts: list[pd.DataFrame] = []
    for (left, right), (participant, title) in zip(axes, choose_three(table), strict=True):
        rows = table[table["participant"] == participant]
        numbers = utilities(rows, values)
        ai, own = (numbers[numbers["arm"] == arm] for arm in ("AI", "self"))
        _draw_arm(left, ai, own, floor, top)
        _draw_arm(right, own, ai, floor, top)
        asks = f"{rows['asked'].sum()} of {len(rows)} trials"
        left.set(title=f"AI arm. Participant {participant}: {title} ({asks})", ylabel="Utility")
        right.set_title("Self arm")
        parts.append(numbers.assign(row=len(parts) + 1, participant=participant))
    for panel in axes[-1]:
        panel.set_xlabel("Trial")
    handles = axes[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=6, markerscale=2)
    return figure, pd.concat(parts)
