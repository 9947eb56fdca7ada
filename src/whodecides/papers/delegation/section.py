"""Figures 2 and 3 of Fuchs et al. (2022), and the delegation study's part of the report."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from whodecides.delegation.choices import STRONG
from whodecides.delegation.page.scenarios import (
    AGENT_COLOURS,
    controller_label,
    controller_style,
    legend_below,
    panel_title,
)
from whodecides.delegation.scenarios import by_scenario
from whodecides.delegation.study import DETOUR
from whodecides.papers.claims import claims_blocks, failures, marked_verdicts, tally
from whodecides.papers.delegation.claims import OUR_BAR
from whodecides.papers.delegation.summaries import (
    by_controller,
    lengths_across_grids,
    preference_shares,
)
from whodecides.report.page import Section, heading, paragraph, picture, table
from whodecides.report.style import GREY, PURPLE, new_figure

_LEVEL_LABEL = "Error cells of each kind"
_PICTURES = (
    (
        "Figure 1. One of the grids, with its error cells.",
        "A map of walls and open cells, with a start, a goal and lettered error cells.",
    ),
    (
        "Figure 2. Top: game length, as means over grids. Middle: how much longer each manager's "
        "games are than the best possible on the same grid, with 95 % intervals. Bottom: the share "
        "of games that reach the goal.",
        "Line charts of game length and success against the number of error cells, for each agent "
        "alone and each manager, with a column for each scenario.",
    ),
    (
        "Figure 3. Whom the managers pick in test games, where agent 1 errs (E-1), agent 2 (E-2) "
        "or all (E-J). Lines are means over grids, and bands one SD either side.",
        "Line charts of the share of decisions given to each agent against the number of error "
        "cells, with a column for each scenario.",
    ),
)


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


def _training_note(navigators: pd.DataFrame) -> str:
    notes = []
    for (agent, kind), rows in navigators.groupby(["agent", "kind"]):
        detour = rows["mean_length"] > DETOUR * rows["shortest_path"]
        notes.append(
            f"Without errors, agent {agent} (`{kind}`) takes {rows['mean_length'].mean():.1f} "
            f"steps, and is over 10 % above the shortest path on {detour.sum()} of {len(rows)} "
            "grids."
        )
    return " ".join([f"Shortest paths average {navigators['shortest_path'].mean():.1f}.", *notes])


def _in_percent(low: float, high: float) -> str:
    return f" (95 % interval {100 * low:.0f} to {100 * high:.0f})" if pd.notna(low) else ""


def _gains(claims: pd.DataFrame) -> list[str]:
    rows = claims[claims["claim"].str.contains("is up to")]
    rows = rows.assign(verdict=marked_verdicts(rows))
    subjects = "A manager that learns from remembered games (IBL)", "It"
    baselines = "an agent alone", "tossing a coin"
    return [
        f"{subject} shortens games by up to {100 * row.measured:.0f} % against {baseline}"
        f"{_in_percent(row.low, row.high)}. The paper has {100 * float(row.paper):.0f} %: "
        f"{row.verdict}."
        for subject, baseline, row in zip(subjects, baselines, rows.itertuples(), strict=False)
    ]


def _preferences(claims: pd.DataFrame) -> list[str]:
    rows = claims[claims["claim"].str.contains("strongly prefers")].query(
        "verdict != 'not testable'"
    )
    weak = rows.loc[rows["verdict"] == "not reproduced", "measured"]
    sentence = (
        f"It strongly prefers the safer agent in {len(rows) - len(weak)} of {len(rows)} cases."
    )
    if len(weak):
        shares = " to ".join(dict.fromkeys(f"{end:.2f}" for end in (weak.min(), weak.max())))
        sentence += f" In the rest it gives that agent {shares} of the decisions."
    return [f"{sentence} Between two agents, strong is {STRONG}. {OUR_BAR}"] if len(rows) else []


def delegation_section(
    figures: Sequence[str], lengths: pd.DataFrame, navigators: pd.DataFrame, claims: pd.DataFrame
) -> Section:
    level = lengths["level"].max()
    hardest = lengths[lengths["level"] == level]
    means = by_controller(hardest, "mean_length")
    paired = lengths_across_grids(hardest).query("measure == 'above_optimal'")
    excess = 100 * paired.loc[paired["controller"] == "ibl", "mean"]
    return Section(
        title="Delegating between error-prone agents (Fuchs et al. 2022)",
        findings=[
            tally(claims),
            *_gains(claims),
            *_preferences(claims),
            *failures(claims[~claims["claim"].str.contains("is up to|strongly prefers")]),
            f"With the most error cells, its games are {excess.min():z.0f} to {excess.max():z.0f} "
            "% longer than the best possible manager's.",
        ],
        blocks=[
            paragraph(
                "Trained agents cross a grid, and each may err in its own and in joint error "
                "cells. At every step a manager picks who moves. The level is the number of error "
                "cells of each kind. The IBL manager's lengths come from test games; all others "
                "are exact expectations."
            ),
            heading("Claims"),
            *claims_blocks(claims),
            heading("Figures"),
            *(
                picture(file, text, alt=alt, key=text.startswith("Figure 2"))
                for file, (text, alt) in zip(figures, _PICTURES, strict=True)
            ),
            table(means, f"Mean game length at level {level}.", decimals=1),
            table(
                by_controller(hardest, "success_rate"),
                f"Success rate at level {level}.",
                decimals=2,
            ),
            heading("The navigators"),
            paragraph(_training_note(navigators)),
            table(
                navigators.astype({"games_to_settle": "Int64"}),
                "Each navigator without errors. It has settled once no later block of 1,000 "
                "training games averages 10 % above the shortest path.",
                decimals=2,
                folded=True,
            ),
        ],
    )
