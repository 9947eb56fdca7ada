"""Do our readings matter? The table, the figure and the section."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whodecides._support.files import PathLike
from whodecides.papers.sensitivity.readings import by_claim, shares_that_hold
from whodecides.papers.sensitivity.settings import READINGS
from whodecides.report import page
from whodecides.report.style import new_figure

ROBUST, MATTERS = 0.95, 0.2


def sensitivity_figure(shares: pd.DataFrame) -> Figure:
    grid = shares.set_index("claim")
    figure, axes = new_figure(size=(5 + 0.65 * grid.shape[1], 1.8 + 0.42 * len(grid)))
    image = axes.imshow(100 * grid, cmap="cividis", vmin=0, vmax=100, aspect="auto")
    for (row, column), share in np.ndenumerate(grid.to_numpy()):
        text = "–" if np.isnan(share) else f"{100 * share:.0f}"
        colour = "white" if share < 0.55 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour)
    axes.set_xticks(range(grid.shape[1]), grid.columns, rotation=35, ha="right")
    axes.set_yticks(range(len(grid)), [textwrap.fill(claim, 42) for claim in grid.index])
    axes.set(xlabel="Reading of the paper", ylabel="Claim")
    figure.colorbar(image, label="% of seeds in which the claim holds (– not testable)")
    return figure


def _changes(changes: dict[str, Any], parent: str = "") -> str:
    return ", ".join(
        _changes(value, f"{key}.") if isinstance(value, dict) else f"`{parent}{key}: {value}`"
        for key, value in changes.items()
    )


def _findings(shares: pd.DataFrame, seeds: int) -> list[str]:
    grid = shares.set_index("claim").dropna(how="all")
    first = grid.columns[0]
    base = grid[first].dropna()
    weak = [f"“{claim}” ({100 * share:.0f} %)" for claim, share in base[base < ROBUST].items()]
    findings = [
        f"Under the reading `{first}`, {(base >= ROBUST).sum()} of {len(base)} testable claims "
        f"hold in at least {100 * ROBUST:.0f} % of {seeds} seeds."
        + (f" The others: {'; '.join(weak)}." if weak else "")
    ]
    change = grid.loc[base.index].sub(base, axis=0).abs().round(9)
    moved = ((change > MATTERS) | change.isna()).sum().drop(first)
    if len(moved):
        matter = ", ".join(f"`{name}` ({count})" for name, count in moved[moved > 0].items())
        others = ", ".join(f"`{name}`" for name in moved.index[moved == 0])
        findings.append(
            f"Readings that move a claim's share by over {100 * MATTERS:.0f} points or leave it "
            f"untestable, with the number of such claims: {matter or 'none'}. "
            f"Readings that do not: {others or 'none'}."
        )
    return findings


def sensitivity_section(runs: pd.DataFrame, figure: PathLike) -> page.Section:
    shares, seeds = shares_that_hold(runs), runs["seed"].nunique()
    readings = [(name, _changes(READINGS[name]) or "none") for name in runs["reading"].unique()]
    return page.Section(
        title="Do our readings of the advice paper matter?",
        findings=_findings(shares, seeds),
        blocks=[
            page.paragraph(
                f"The study is simulated again and its claims judged by the same rules, {seeds} "
                "times under each reading. All readings share their seeds. A seed that cannot test "
                "a claim counts against it. A share has a standard error of at most "
                f"{50 / np.sqrt(seeds):.0f} points."
            ),
            page.picture(
                figure,
                "The share of seeds in which each claim is reproduced.",
                alt="A grid of claims by readings, with the percentage of seeds in each cell.",
            ),
            page.table(
                pd.DataFrame(readings, columns=["reading", "changes to the advice settings"]),
                "The readings.",
                prose=["changes to the advice settings"],
            ),
            page.table(shares, "The figure's numbers.", decimals=2, folded=True),
            page.table(
                by_claim(runs, runs["measured"], "median").reset_index(),
                "The median over seeds of what each claim measures. A claim of direction can hold "
                "with a much smaller effect.",
            ),
        ],
    )
