"""Figures 2 and 3 of Fuchs et al. (2022)."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from whodecides.delegation.page.scenarios import (
    AGENT_COLOURS,
    controller_label,
    controller_style,
    legend_below,
    panel_title,
)
from whodecides.delegation.scenarios import by_scenario
from whodecides.papers.delegation.summaries import lengths_across_grids, preference_shares
from whodecides.report.style import GREY, PURPLE, new_figure

_LEVEL_LABEL = "Error cells of each kind"


def _draw_line(axes: Any, rows: pd.DataFrame, band: Any = None, **style: Any) -> None:
    axes.plot(rows["level"], rows["mean"], **style)
    if band:
        axes.fill_between(rows["level"], *band, color=style["color"], alpha=0.15, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def lengths_figure(lengths: pd.DataFrame, team: Sequence[str]) -> tuple[Figure, pd.DataFrame]:
    """The paper's panels, the managers alone on a scale that parts them, and the success rates."""
    measures = {
        "mean_length": "Game length (steps)",
        "above_optimal": "Longer than the best possible",
        "success_rate": "Success rate",
    }
    numbers = lengths_across_grids(lengths)
    panels = by_scenario(numbers)
    size = max(4 * len(panels), 7), 8
    figure, grid = new_figure(3, len(panels), size=size, squeeze=False, height_ratios=(5, 5, 2))
    for column, (rates, panel) in enumerate(panels.items()):
        for axes, (measure, label) in zip(grid[:, column], measures.items(), strict=True):
            paired = measure == "above_optimal"
            for name, rows in panel[panel["measure"] == measure].groupby("controller", sort=False):
                if not (paired and name.startswith("solo_")):
                    band = (rows["low"], rows["high"]) if paired else None
                    style = controller_style(name) | {"label": controller_label(name, team)}
                    _draw_line(axes, rows, band, **style)
            axes.set_ylabel(label)
        grid[0, column].set_title(panel_title(column, rates))
        grid[1, column].yaxis.set_major_formatter(PercentFormatter(1))
        grid[2, column].set(ylim=(-0.05, 1.05), xlabel=_LEVEL_LABEL)
    legend_below(figure, 5 if len(panels) > 2 else 3)
    return figure, numbers


def preferences_figure(preferences: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """A row for each agent."""
    numbers = preference_shares(preferences)
    panels, agents = by_scenario(numbers), int(numbers["agent"].max())
    size = max(4 * len(panels), 7), 2.8 * agents + 0.8
    figure, grid = new_figure(agents, len(panels), size=size, squeeze=False)
    for column, (rates, panel) in enumerate(panels.items()):
        for (controller, cell, agent), rows in panel.groupby(
            ["controller", "cell", "agent"], sort=False
        ):
            index = -1 if cell == "E-J" else int(cell[-1]) - 1
            style: dict[str, Any] = {
                "color": GREY,
                "linestyle": ":",
                "label": "Random manager, each kind",
            }
            if controller == "ibl":
                colour = PURPLE if cell == "E-J" else AGENT_COLOURS[index]
                style = {
                    "color": colour,
                    "marker": "s^vD<>ph*o"[index],
                    "label": f"IBL manager in {cell}",
                }
            axes = grid[agent - 1, column]
            band = [(rows["mean"] + side * rows["sd"]).clip(0, 1) for side in (-1, 1)]
            _draw_line(axes, rows, band if controller == "ibl" else None, markersize=4, **style)
            axes.set(
                xlabel=_LEVEL_LABEL,
                ylabel=f"Share of decisions for agent {agent}",
                ylim=(-0.03, 1.03),
            )
        grid[0, column].set_title(panel_title(column, rates))
    legend_below(figure, 4 if len(panels) > 2 else 3)
    return figure, numbers
