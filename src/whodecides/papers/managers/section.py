"""The managers compared: the figures and the report's section."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from whodecides.delegation.managers.registry import ALWAYS_SHOWN, MANAGERS
from whodecides.delegation.page.scenarios import controller_style, legend_below, panel_title
from whodecides.delegation.scenarios import by_scenario, rate_columns, scenario_label
from whodecides.delegation.settings import for_team
from whodecides.papers.delegation.summaries import over_grids
from whodecides.papers.managers.settings import RivalSettings
from whodecides.report.page import Section, heading, paragraph, picture, table
from whodecides.report.style import new_figure

_GAP = "Length above optimal (%)"
_LOST = "Steps lost, in total"
_BANDS = "Lines are means over grids, and bands one standard error either side."
_KNOWLEDGE = {
    **{name: manager.uses for name, manager in MANAGERS.items()},
    "optimal": "The agents' policies, their error rates and the error cells. It does not learn.",
    "random": "Nothing.",
}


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


def _learning_table(learning: pd.DataFrame, early: int) -> pd.DataFrame:
    means = over_grids(
        learning[learning["controller"] != "optimal"], ["level", "games"], ["gap", "steps_lost"]
    )
    rows = []
    for rates, scenario in by_scenario(means).items():
        for name, own in scenario.groupby("controller", sort=False):
            last = own.loc[own["games"].where(own["level"] == own["level"].max()).idxmax()]
            rows.append(
                {
                    "error rates": scenario_label(rates),
                    "manager": name,
                    "early gap, worst level (%)": 100 * own[own["games"] == early]["gap"].max(),
                    "final gap (%)": 100 * last["gap"],
                    "steps lost": round(last["steps_lost"]),
                }
            )
    return pd.DataFrame(rows)


def _change_table(change: pd.DataFrame) -> pd.DataFrame:
    means = over_grids(
        change[~change["controller"].isin(ALWAYS_SHOWN)], ["games"], ["gap", "steps_lost"]
    )
    rows = []
    for name, own in means.groupby("controller", sort=False):
        halved = own[own["gap"] <= own["gap"].iloc[0] / 2]["games"]
        rows.append(
            {
                "manager": name,
                "gap at the change (%)": 100 * own["gap"].iloc[0],
                "halved by game": f"{halved.min():,}" if len(halved) else "not halved",
                "final gap (%)": 100 * own["gap"].iloc[-1],
                "steps lost": round(own["steps_lost"].iloc[-1]),
            }
        )
    return pd.DataFrame(rows)


def _ranked(values: pd.Series, form: str) -> str:
    return ", ".join(
        f"`{name}` {form.format(value)}" for name, value in values.sort_values().items()
    )


def rival_section(
    tables: Mapping[str, pd.DataFrame], figures: Mapping[str, str], settings: RivalSettings
) -> Section:
    learning, costs, change = (tables[name] for name in ("managers", "costs", "change"))
    early, level, games = settings.early_games, learning["level"].max(), learning["games"].max()
    learnt, adapted = _learning_table(learning, early), _change_table(change)
    worst = learnt.groupby("manager").max(numeric_only=True)
    priced = over_grids(costs, ["handover_cost"], ["mean_length", "handovers", "mean_cost"])
    priced = priced.loc[:, "controller":"mean_cost"]
    dearest = priced[priced["handover_cost"] == priced["handover_cost"].max()].set_index(
        "controller"
    )
    size = len(rate_columns(change))
    before, after = (for_team(r, size) for r in (settings.change.before, settings.change.after))
    shift = f"error rates change from {scenario_label(before)} to {scenario_label(after)}"
    return Section(
        title="Other managers, costs and change",
        findings=[
            f"Above the best possible manager after {early:,} games, at the worst level and "
            f"scenario: {_ranked(worst['early gap, worst level (%)'], '{:z.1f} %')}.",
            f"After {games:,} games at level {level}, in the worst scenario: "
            f"{_ranked(worst['final gap (%)'], '{:z.1f} %')}.",
            f"When a handover costs {priced['handover_cost'].max():g} steps, a game costs: "
            f"{_ranked(dearest['mean_cost'], '{:.1f}')}.",
            f"Steps lost in {settings.change.games_after:,} games after {shift}: "
            f"{_ranked(adapted.set_index('manager')['steps lost'], '{:,}')}.",
        ],
        blocks=[
            table(
                pd.DataFrame(_KNOWLEDGE.items(), columns=["manager", "what it uses"]),
                "No learning manager sees the moves or the error cells.",
            ),
            heading("How fast they learn"),
            paragraph(
                "The gap is the exact expected length with learning off, over the best possible "
                "one, less 1. Steps lost are the steps really played, less the optimum's "
                "expectation, so luck can take them below 0."
            ),
            picture(
                figures["managers"],
                f"Learning curves, and the early gap at each level. {_BANDS}",
                alt="Line charts of each manager's gap and steps lost against games played, and "
                "of its early gap against the level, with a column for each scenario.",
            ),
            table(
                learnt,
                f"Early is {early:,} games. Final is {games:,}, at level {level}.",
                decimals=2,
            ),
            heading("Handovers and time that cost"),
            picture(
                figures["costs"],
                f"After {settings.costs.games:,} games at level {level}. A step by each agent "
                f"costs an added {scenario_label(for_team(settings.costs.steps, size))}. {_BANDS}",
                alt="Game length against handovers, and total cost against the cost of a handover, "
                "for each manager and each agent alone.",
            ),
            table(priced, "Means over grids.", decimals=2, folded=True),
            heading("An agent that changes"),
            picture(
                figures["change"],
                f"After {settings.change.games_before:,} games, {shift}. {_BANDS}",
                alt="Line charts of each manager's gap and steps lost against games since the "
                "change.",
            ),
            table(adapted, "Gaps are checked after 1, 2, 5, 10, … games.", decimals=2),
        ],
    )
