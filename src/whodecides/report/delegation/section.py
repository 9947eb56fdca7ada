"""The delegation study's part of the report."""

from collections.abc import Sequence

import pandas as pd

from whodecides.delegation.study import DETOUR
from whodecides.delegation.summaries import by_controller
from whodecides.report.claims import claims_block, findings
from whodecides.report.page import Section, heading, paragraph, picture, table

_PICTURES = (
    (
        "Figure 1. One of the grids, with its error cells.",
        "A map of walls and open cells, with a start, a goal and lettered error cells.",
    ),
    (
        "Figure 2. Game length and, below it, the share of games that reach the goal. Lines are "
        "means over grids, and bands one SD either side.",
        "Line charts of game length and success against the number of error cells, for each agent "
        "alone and each manager, with a column for each scenario.",
    ),
    (
        "Figure 3. Whom the managers pick in each kind of error cell, in test games. Lines are "
        "means over grids, and bands one SD either side.",
        "Line charts of the share of decisions given to each agent against the number of error "
        "cells, with a column for each scenario.",
    ),
)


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


def delegation_section(
    figures: Sequence[str], lengths: pd.DataFrame, navigators: pd.DataFrame, claims: pd.DataFrame
) -> Section:
    level = lengths["level"].max()
    hardest = lengths[lengths["level"] == level]
    means = by_controller(hardest, "mean_length")
    excess = 100 * (means["ibl"] / means["optimal"] - 1)
    return Section(
        title="Delegating between error-prone agents (Fuchs et al. 2022)",
        findings=[
            *findings(claims),
            f"At level {level}, the IBL manager's mean game length is {excess.min():z.1f} to "
            f"{excess.max():z.1f} % above the best possible manager's, by scenario.",
        ],
        blocks=[
            paragraph(
                "Trained agents cross a grid, and each may err in its own and in joint error "
                "cells. At every step a manager picks who moves. The level is the number of error "
                "cells of each kind. The IBL manager's lengths come from test games; all others "
                "are exact expectations."
            ),
            heading("Claims"),
            claims_block(claims, "Each claim, with a 95 % interval that resamples the grids."),
            heading("Figures"),
            *(picture(f, text, alt=alt) for f, (text, alt) in zip(figures, _PICTURES, strict=True)),
            table(means, f"Mean game length at level {level}.", decimals=1),
            table(by_controller(hardest, "success_rate"), f"Success rate at level {level}."),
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
