"""The descriptive part of a report on people's data: tables, figures and their section."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from whodecides.errors import InputError
from whodecides.files import PathLike, write_table
from whodecides.report import page
from whodecides.report.style import BLUE, GREY, PALETTE, new_figure, save_figure
from whodecides.trials import metrics
from whodecides.trials.names import column_named, counted, quoted
from whodecides.trials.reading import Reading

FIGURES = ("asking", "raster", "reliance")
FILES = (
    "metrics.csv",
    "participants.csv",
    *(f"{name}.{kind}" for name in FIGURES for kind in ("png", "pdf", "csv")),
)
"""All that `describe_trials` writes."""
MOST_CONDITIONS = 100
_RASTER_ROWS, _RASTER_COLUMNS = 400, 600
_NOT_ASKED = "#E4E4E4"
_AXIS_LABELS = {"time": "Trial, counted from each person's first", "confidence": "Confidence"}


def _short(label: str, width: int = 24) -> str:
    label = " ".join(label.split())
    return label if len(label) <= width else f"{label[: width - 1]}…"


def _error_bars(rows: pd.DataFrame) -> np.ndarray:
    return np.array([rows["rate"] - rows["low"], rows["high"] - rows["rate"]]).clip(0)


def _asking_panel(axes: Axes, split: str, rows: pd.DataFrame, ordered: bool) -> None:
    shown = rows.head(metrics.MOST_LEVELS)
    places = np.arange(len(shown))
    style = "o-" if ordered else "o"
    axes.errorbar(places, shown["rate"], _error_bars(shown), fmt=style, capsize=3, clip_on=False)
    labels = [_short(level) for level in shown["level"]]
    crowded = len(labels) * max(map(len, labels)) > 45
    axes.set_xticks(places, labels, rotation=35 * crowded, ha="right" if crowded else "center")
    label = _short(_AXIS_LABELS.get(split, split), 45)
    if len(rows) > len(shown):
        label += f" (the first {len(shown)} of {len(rows)})"
    axes.set(xlabel=label, ylabel="Share of trials asked", ylim=(0, 1))
    axes.set_xlim(-0.5, len(shown) - 0.5)


def _asking_figure(rates: pd.DataFrame, by: str | None) -> tuple[Figure, pd.DataFrame]:
    rows = rates[(rates["metric"] == "ask rate") & (rates["by"] != "")]
    splits = list(rows["by"].unique())
    across, down = min(len(splits), 2), (len(splits) + 1) // 2
    figure, grid = new_figure(down, across, size=(5.2 * across, 3.6 * down), squeeze=False)
    for axes, split in zip(grid.flat, splits, strict=False):
        _asking_panel(axes, split, rows[rows["by"] == split], ordered=split != by)
    for axes in grid.flat[len(splits) :]:
        axes.remove()
    return figure, rows


def _raster_figure(table: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """Where people or trials outnumber the pixels, a cell is the mean of neighbours."""
    rank = table.groupby("participant")["asked"].mean().rank(method="first").astype(int)
    step = metrics.position(table)
    tall, wide = -(-len(rank) // _RASTER_ROWS), -(-step.max() // _RASTER_COLUMNS)
    row = ((table["participant"].map(rank) - 1) // tall * tall + 1).rename("rank")
    column = ((step - 1) // wide * wide + 1).rename("position")
    cells = table["asked"].groupby([row, column]).mean()
    image = cells.unstack()
    figure, axes = new_figure(size=(9, min(7, 2.4 + 0.05 * len(rank))))
    axes.imshow(
        image,
        cmap=LinearSegmentedColormap.from_list("asked", [_NOT_ASKED, BLUE]),
        vmin=0,
        vmax=1,
        aspect="auto",
        origin="lower",
        interpolation="nearest",
        extent=(0.5, image.shape[1] * wide + 0.5, 0.5, image.shape[0] * tall + 0.5),
    )
    axes.set(xlabel=_AXIS_LABELS["time"], ylabel="Participant, by ask rate")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    keys = {"asked": BLUE, "did not ask": _NOT_ASKED, "no trial": "white"}
    handles = [Patch(facecolor=colour, edgecolor=GREY, label=key) for key, colour in keys.items()]
    figure.legend(handles=handles, loc="outside upper right", ncols=3)
    return figure, cells.reset_index()


def _reliance_figure(rates: pd.DataFrame, by: str | None) -> tuple[Figure, pd.DataFrame]:
    overall = rates[rates["by"] == ""]
    groups = [("all trials", overall)]
    within = list(rates[rates["by"] == by].groupby("level", sort=False))
    groups += within if len(within) < len(PALETTE) - 2 else []
    names = list(overall["metric"])
    height = 1.2 + len(names) * (0.3 + 0.1 * len(groups))
    figure, axes = new_figure(size=(9, height))
    handles = []
    for index, (_, rows) in enumerate(groups):
        places = rows["metric"].map(names.index) + 0.7 * ((index + 0.5) / len(groups) - 0.5)
        marker = "osD^v<>"[index]
        bars = _error_bars(rows)
        handles += [axes.errorbar(rows["rate"], places, xerr=bars, fmt=marker, clip_on=False)]
    counts = zip(names, overall["trials"], strict=True)
    labels = [f"{textwrap.fill(name, 40)} (n = {count:,})" for name, count in counts]
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Share of the n trials")
    axes.grid(axis="x", color=_NOT_ASKED)
    if len(groups) > 1:
        keys = [_short(str(level)) for level, _ in groups]
        figure.legend(handles, keys, title=_short(str(by)), loc="outside right upper")
    return figure, pd.concat(rows for _, rows in groups)


def _percent(row: pd.Series) -> str:
    interval = f" (95 % interval {100 * row['low']:.1f} to {100 * row['high']:.1f})"
    return f"{100 * row['rate']:.1f} %{interval if np.isfinite(row['low']) else ''}"


def _findings(overall: pd.DataFrame, people: pd.DataFrame) -> list[str]:
    of = {row["metric"]: row for _, row in overall.iterrows()}
    findings = [
        f"{counted(len(people), 'participant')} asked on {of['ask rate']['events']:,} of "
        f"{counted(of['ask rate']['trials'], 'trial')}: {_percent(of['ask rate'])}. "
        f"{(people['ask_rate'] == 0).sum():,} never asked and "
        f"{(people['ask_rate'] == 1).sum():,} always did."
    ]
    accuracies = [f"{name} was {_percent(row)}" for name, row in of.items() if "accuracy" in name]
    if accuracies:
        findings.append(f"Each on the trials where it is known, {'; '.join(accuracies)}.")
    right, wrong = (of.get(f"asking after {kind} advice") for kind in ("right", "wrong"))
    if right is not None and wrong is not None:
        findings.append(
            f"People asked again on {_percent(right)} of the trials after right advice, "
            f"and on {_percent(wrong)} after wrong advice."
        )
    return findings


def _condition(table: pd.DataFrame, by: str | None) -> str | None:
    """The column asked for, or else one called `condition` if it has few enough levels."""
    if by is None and "condition" not in table:
        return None
    name = column_named(table, by or "condition")
    if (count := metrics.levels_of(table[name]).nunique()) <= MOST_CONDITIONS:
        return name
    if by is None:
        return None
    raise InputError(
        f"{quoted(name)} has {count:,} levels, over the limit of {MOST_CONDITIONS} for a "
        "condition. Choose a column with fewer."
    )


def _blocks(reading: Reading, rates: pd.DataFrame, folder: Path) -> list[page.Block]:
    overall = rates[rates["by"] == ""]
    missing = metrics.unavailable_metrics(reading.table)
    sources = pd.DataFrame(reading.sources.items(), columns=["column", "read from"])
    return [
        page.paragraph(
            "A rate pools the trials of its denominator. Its 95 % interval treats participants, "
            "not trials, as the sample, so one participant gives none. Rates with different "
            "denominators come from different trials and people: those who ask often supply "
            "most of the trials that follow advice."
        ),
        page.table(overall.drop(columns=["by", "level"]), "Asking, accuracy and reliance."),
        *(page.paragraph(f"Not shown, as {why}: {name}.") for name, why in missing.items()),
        page.picture(
            folder / "reliance.png",
            "The same rates with their intervals.",
            alt="A dot and an interval for each rate in the table above.",
        ),
        page.picture(
            folder / "asking.png",
            "When people asked, with 95 % intervals over participants.",
            alt="The share of trials asked, in one panel for time and one for each other split.",
        ),
        page.table(
            rates[rates["by"] != ""].drop(columns="denominator"),
            "Every rate by level, with its denominator.",
            folded=True,
        ),
        page.picture(
            folder / "raster.png",
            f"Who asked when. Beyond {_RASTER_ROWS} people or {_RASTER_COLUMNS} trials, a cell "
            "shows the mean of its neighbours.",
            alt="A grid of participants by trials, dark where the participant asked.",
        ),
        page.heading("How the files were read"),
        *map(page.paragraph, reading.notes),
        page.table(sources, "Where each column came from.", folded=True),
    ]


def describe_trials(reading: Reading, folder: PathLike, by: str | None = None) -> page.Section:
    """Write `FILES` into `folder`, and return the section that shows them."""
    table, folder = reading.table, Path(folder)
    by = _condition(table, by)
    rates, people = metrics.describe(table, by), metrics.by_participant(table)
    write_table(folder / "metrics.csv", rates)
    write_table(folder / "participants.csv", people)
    save_figure(folder / "asking.png", *_asking_figure(rates, by))
    save_figure(folder / "raster.png", *_raster_figure(table))
    save_figure(folder / "reliance.png", *_reliance_figure(rates, by))
    return page.Section(
        title="What people did",
        findings=_findings(rates[rates["by"] == ""], people),
        blocks=_blocks(reading, rates, folder),
    )
