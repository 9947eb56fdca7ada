"""The delegation study's part of the report."""

from collections.abc import Sequence

import pandas as pd

from whodecides.delegation.choices import STRONG
from whodecides.delegation.study import DETOUR
from whodecides.papers.claims import claims_blocks, failures, marked_verdicts, tally
from whodecides.papers.delegation.claims import OUR_BAR
from whodecides.papers.delegation.summaries import by_controller, lengths_across_grids
from whodecides.report.page import Section, heading, paragraph, picture, table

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


def _gains(claims: pd.DataFrame) -> list[str]:
    rows = claims[claims["claim"].str.contains("is up to")]
    rows = rows.assign(verdict=marked_verdicts(rows))
    subjects = "A manager that learns from remembered games (IBL)", "It"
    baselines = "an agent alone", "tossing a coin"
    return [
        f"{subject} shortens games by up to {100 * row.measured:.0f} % against {baseline}"
        + (f" (95 % interval {100 * row.low:.0f} to {100 * row.high:.0f})" * pd.notna(row.low))
        + f". The paper has {100 * float(row.paper):.0f} %: {row.verdict}."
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
