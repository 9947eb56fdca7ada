"""Figures of the managers compared."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from whodecides.delegation.page.scenarios import controller_style, legend_below, panel_title
from whodecides.delegation.scenarios import by_scenario
from whodecides.papers.delegation.summaries import over_grids
from whodecides.report.style import new_figure

_GAP = "Length above optimal (%)"
_LOST = "Steps lost, in total"


def _style(controller: str) -> dict[str, Any]:
    """Agents alone are hollow and dashed here, since managers have the same colours."""
    alone = {"markerfacecolor": "none", "markersize": 8, "linestyle": "-.", "linewidth": 1}
    return controller_style(controller) | (alone if controller.startswith("solo_") else {})


def _lines(axes: Any, numbers: pd.DataFrame, x: str, y: str, scale: float = 1) -> None:
    for name, rows in numbers.groupby("controller", sort=False):
        style, middle = _style(str(name)), scale * rows[y]
        low, high = (middle + side * scale * rows[f"{y}_se"] for side in (-1, 1))
        axes.plot(rows[x], middle, label=name, **style)
        axes.fill_between(rows[x], low, high, color=style["color"], alpha=0.15, linewidth=0)


def _log_from_zero(axes: Any, which: str, linear_below: float) -> None:
    getattr(axes, f"set_{which}scale")("symlog", linthresh=linear_below, linscale=0.4)
    getattr(axes, f"{which}axis").set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    getattr(axes, f"set_{which}lim")(-0.3 * linear_below, None)


def _over_games(gap_axes: Any, lost_axes: Any, numbers: pd.DataFrame, label: str) -> None:
    for axes, value, scale, name, linear_below in (
        (gap_axes, "gap", 100, _GAP, 0.1),
        (lost_axes, "steps_lost", 1, _LOST, 10),
    ):
        _lines(axes, numbers, "games", value, scale)
        _log_from_zero(axes, "x", 1)
        _log_from_zero(axes, "y", linear_below)
        axes.set(xlabel=label, ylabel=name, xlim=(-0.3, 1.3 * numbers["games"].max()))


def learning_figure(learning: pd.DataFrame, early: int) -> tuple[Figure, pd.DataFrame]:
    numbers = over_grids(learning, ["level", "games"], ["gap", "steps_lost"])
    panels, level = by_scenario(numbers), numbers["level"].max()
    size = max(4 * len(panels), 7), 9.5
    figure, grid = new_figure(3, len(panels), size=size, squeeze=False, sharey="row")
    for column, (rates, panel) in enumerate(panels.items()):
        hardest, by_level = panel[panel["level"] == level], grid[2, column]
        _over_games(grid[0, column], grid[1, column], hardest, f"Games played, at level {level}")
        _lines(by_level, panel[panel["games"] == early], "level", "gap", 100)
        _log_from_zero(by_level, "y", 0.1)
        by_level.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        by_level.set(xlabel=f"Level, after {early:,} games", ylabel=_GAP)
        grid[0, column].set_title(panel_title(column, rates))
    for axes, value, scale in zip(
        grid[:, 0], ("gap", "steps_lost", "gap"), (100, 1, 100), strict=True
    ):
        axes.set_ylim(top=max(1.5 * scale * numbers[value].max(), 1))
    legend_below(figure, 6)
    return figure, numbers


def change_figure(change: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    numbers = over_grids(change, ["games"], ["gap", "steps_lost"])
    figure, (gap_axes, lost_axes) = new_figure(1, 2, size=(9.5, 4.2))
    _over_games(gap_axes, lost_axes, numbers, "Games since the change")
    gap_axes.set_title("(a) Distance from the new optimum")
    lost_axes.set_title("(b) The price of adapting")
    legend_below(figure, 6)
    return figure, numbers


def costs_figure(costs: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    numbers = over_grids(costs, ["handover_cost"], ["handovers", "mean_length", "mean_cost"])
    numbers = numbers.sort_values("handover_cost", kind="stable")
    figure, (trade, total) = new_figure(1, 2, size=(10, 4.6))
    for name, rows in numbers.groupby("controller", sort=False):
        style = _style(str(name))
        style["marker"] = style["marker"] or "."
        trade.plot(rows["handovers"], rows["mean_length"], **style)
    _lines(total, numbers, "handover_cost", "mean_cost")
    best = numbers[numbers["controller"] == "optimal"]
    for _, alike in best.groupby(best["handovers"].round()):  # close points share a label
        place = alike["handovers"].mean(), alike["mean_length"].mean()
        text = ", ".join(map("{:g}".format, alike["handover_cost"]))
        trade.annotate(text, place, (0, -13), textcoords="offset points", ha="center", size=9)
    trade.margins(y=0.1)
    trade.set(xlabel="Handovers in a game", ylabel="Game length (steps)")
    trade.set_title("(a) A point for each handover cost (labelled on optimal)")
    total.set(xlabel="Cost of a handover (steps)", ylabel="Length plus costs (steps)")
    total.set_title("(b) All that a game costs")
    legend_below(figure, 8)
    return figure, numbers
