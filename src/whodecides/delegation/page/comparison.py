"""What `whodecides manage` writes and prints of a comparison of managers."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from whodecides._support.files import write_table
from whodecides.report import page
from whodecides.report.style import save_figure

MOST_ROWS = 200
_SHARES = ("success_rate", "end_rate", "gap", "gap_closed")


def _shown(lengths: pd.DataFrame) -> pd.DataFrame:
    percent = {
        name: lengths[name].map("{:z.1%}".format, "ignore") for name in _SHARES if name in lengths
    }
    return lengths.assign(**percent)


def _findings(lengths: pd.DataFrame) -> list[str]:
    rows = lengths.set_index("controller")
    measure = next(name for name in ("mean_reward", "mean_cost", "mean_length") if name in rows)
    merit = rows[measure] * (1 if measure == "mean_reward" else -1)
    alone = merit[rows.index.str.fullmatch(r"solo_\d")].idxmax()
    verb = {"mean_reward": "earns", "mean_cost": "costs", "mean_length": "takes"}[measure]
    said = rows[measure].map(("{:z.4g}" if measure == "mean_reward" else "{:,.1f} steps").format)
    findings = [
        f"Under the best possible manager a game {verb} {said['optimal']} on average, against "
        f"{said[alone]} under the best agent alone, agent {alone[-1]}."
    ]
    if learners := list(rows.index[rows.index.get_loc("optimal") + 1 :]):
        results = " and ".join(f"{said[name]} under `{page.literal(name)}`" for name in learners)
        findings.append(f"With managers that have to learn whom to pick, it {verb} {results}.")
    return findings


def write_report(
    folder: Path, section: page.Section, inputs: Mapping[str, str], warnings: Sequence[str]
) -> None:
    sections, shown = [section, page.inputs_section(inputs)], list(map(page.literal, warnings))
    page.write_page(folder / "report.html", "Who should act?", sections, warnings=shown)


def write_comparison(
    folder: Path,
    setting: str,
    lengths: pd.DataFrame,
    states: pd.DataFrame,
    drawn: tuple[Figure, pd.DataFrame],
    inputs: Mapping[str, str],
    warnings: Sequence[str],
) -> str:
    """Returns the comparison as text."""
    write_table(folder / "lengths.csv", lengths)
    write_table(folder / "states.csv", states)
    save_figure(folder / "who_acts.png", *drawn)
    section = page.Section(
        title="Agents and managers compared",
        findings=_findings(lengths),
        blocks=[
            page.picture(
                folder / "who_acts.png",
                "Who should act in each state.",
                alt="The task's states, coloured by the agent who should act in each.",
                key=True,
            ),
            page.paragraph(page.literal(setting)),
            page.table(
                _shown(lengths),
                "Exact means of one game, with learning off. `solo_1` is agent 1 alone, `random` "
                "tosses a coin at each step, and `optimal` knows the agents and the task.",
            ),
            page.table(
                states.nlargest(MOST_ROWS, "importance"),
                "The states that matter most. `advantage` is what one wrong pick loses, and "
                "`importance` that times the `visits` in a game. states.csv has them all.",
                folded=True,
            ),
        ],
    )
    write_report(folder, section, inputs, warnings)
    return str(_shown(lengths).to_string(index=False, float_format="{:.3f}".format, na_rep=""))
