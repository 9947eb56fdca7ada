"""How simulated people fare with a real AI in the loop: the table, the figure and the section."""

import textwrap
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whodecides._support.arrays import Floats
from whodecides._support.files import PathLike
from whodecides.papers.advice.study import by_person
from whodecides.report import page
from whodecides.report.style import BLACK, BLUE, GREY, ORANGE, new_figure
from whodecides.trials.rates import clustered_interval, mean_interval

_PANELS = {
    "(a) Accuracy": {"own_accuracy": GREY, "ai_accuracy": ORANGE, "team_accuracy": BLUE},
    "(b) Use of the AI": {"ask_rate": BLUE, "gives_up": ORANGE},
    "(c) Gain from the AI, net of costs": {"gain": BLUE, "gain_if_always_asked": ORANGE},
}


def _share(events: Floats) -> tuple[float, float, float]:
    """`events` is [person, occasion]."""
    occasions = np.full(len(events), events.shape[1])
    return float(events.mean()), *clustered_interval(events.sum(axis=1), occasions)


def _mean(values: Floats) -> tuple[float, float, float]:
    return float(values.mean()), *mean_interval(values, np.ones(len(values)))


def _measures(table: pd.DataFrame, cost: float) -> dict[str, tuple[float, float, float]]:
    names = ("asked", "own_correct", "advice_correct", "final_correct")
    asked, own, ai, team = (by_person(table, name) for name in names)
    return {
        "own_accuracy": _share(own),
        "ai_accuracy": _share(ai),
        "team_accuracy": _share(team),
        "ask_rate": _share(asked),
        "gives_up": _share(1 - asked[:, asked.shape[1] // 2 :].max(axis=1, keepdims=True)),
        "gain": _mean((team - own - cost * asked).sum(axis=1)),
        "gain_if_always_asked": _mean((ai - own - cost).sum(axis=1)),
    }


def compare_advisers(tables: Iterable[tuple[str, pd.DataFrame]], cost: float) -> pd.DataFrame:
    """Each measure under each adviser, with a 95 % interval over participants."""
    rows = [
        (adviser, measure, *estimate)
        for adviser, table in tables
        for measure, estimate in _measures(table, cost).items()
    ]
    return pd.DataFrame(rows, columns=["adviser", "measure", "value", "low", "high"])


def _draw_measures(axes: Axes, comparison: pd.DataFrame, colours: Mapping[str, str]) -> None:
    for place, (measure, colour) in enumerate(colours.items()):
        rows = comparison[comparison["measure"] == measure]
        y = np.arange(len(rows)) + 0.22 * (place - (len(colours) - 1) / 2)
        axes.hlines(y, rows["low"], rows["high"], color=colour)
        label = measure.replace("_", " ").replace("ai ", "AI ")
        axes.plot(rows["value"], y, "osD"[place], color=colour, ms=5, label=label)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.5)


def advisers_figure(comparison: pd.DataFrame) -> Figure:
    names = comparison["adviser"].unique()
    figure, axes = new_figure(1, 3, size=(11, 2.2 + 0.65 * len(names)), sharey=True)
    units = ("Share of all trials", "Share of trials, or of people", "Right answers in a session")
    for panel, (title, colours), unit in zip(axes, _PANELS.items(), units, strict=True):
        _draw_measures(panel, comparison, colours)
        panel.set(title=title, xlabel=unit, ylim=(len(names) - 0.5, -0.5))
    axes[0].set_yticks(range(len(names)), [textwrap.fill(name, 24) for name in names])
    axes[1].set_xlim(-0.02, 1.02)
    axes[2].axvline(0, color=BLACK, linewidth=0.8)
    return figure


def _finding(adviser: str, rows: pd.DataFrame, model: str) -> str:
    of = rows.set_index("measure")
    percent, gain = 100 * of["value"], of.loc["gain"]
    interval = f" (95 % interval {gain.low:.1f} to {gain.high:.1f})" if pd.notna(gain.low) else ""
    return (
        f"Adviser “{page.literal(adviser)}” is right on {percent['ai_accuracy']:.0f} % of "
        f"trials. People simulated from `{model}` ask it on {percent['ask_rate']:.0f} %, and their "
        f"accuracy goes from {percent['own_accuracy']:.0f} % to {percent['team_accuracy']:.0f} %. "
        f"Net of costs they gain {gain['value']:.1f} right answers a session{interval}."
    )


def advisers_section(comparison: pd.DataFrame, figure: PathLike, model: str) -> page.Section:
    advisers = comparison.groupby("adviser", sort=False)
    return page.Section(
        title="A real AI in the loop",
        findings=[_finding(str(adviser), rows, model) for adviser, rows in advisers],
        blocks=[
            page.paragraph(
                "The paper's adviser is a biased coin. A motion-energy adviser judges the frames "
                "of each trial's kinematogram through a noisy camera. A table replays a model's "
                "answers to its items. The same simulated people meet every adviser, so these are "
                f"predictions of the `{model}` model, not observations."
            ),
            page.paragraph(
                "A simulated person's percept comes from the coherence, not from the frames, so "
                "person and AI share no errors beyond what the trial's difficulty explains. An "
                "interval treats a table's items as fixed."
            ),
            page.picture(
                figure,
                "Each adviser, with 95 % intervals over participants. Giving up is not asking once "
                "in the second half of the session. Gains are against answering alone; always "
                "asking is taken to mean always following.",
                alt="Three panels of dots with intervals, one row for each adviser: accuracies, "
                "asking and giving up, and the gain net of costs.",
            ),
            page.table(comparison, "The figure's numbers.", folded=True),
        ],
    )
