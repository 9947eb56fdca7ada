"""The descriptive part of a report on people's data: its tables, figures and section."""

import re
import textwrap
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from whodecides.report import page
from whodecides.report.style import BLUE, GREY, PALETTE, new_figure
from whodecides.trials import responses
from whodecides.trials.description.sentences import asking_varies, findings, left_out_sentences
from whodecides.trials.description.team import team_sections, team_table
from whodecides.trials.design import counted, has_estimates, order_is_known, without_ai
from whodecides.trials.metrics import by_participant, measure, scores_of, unavailable_by_reason
from whodecides.trials.rates import (
    MOST_LEVELS,
    POSITION,
    TIME,
    condition_columns,
    position,
    splits_of,
)
from whodecides.trials.reading import Reading

Drawn = tuple[Figure, pd.DataFrame]
RASTER_ROWS, RASTER_COLUMNS = 400, 600
_PALE = "#E4E4E4"
_MARKERS = "osD^v<>"
_SCALES = {
    TIME: "Trial, counted from each person's first",
    "confidence": "Own confidence",
    "advice_confidence": "Adviser's confidence",
    "difficulty": "Difficulty",
    "|coherence|": "|Coherence|",
}
RASTER_KEYS = {
    "asking": ("ask rate", "asked", "did not ask", "no choice"),
    "switching": ("rate of switching", "switched", "stayed", "no disagreement"),
    "agreement": ("agreement", "agreed", "differed", "no advice"),
    "weight": ("mean weight", "adopted the advice", "kept the estimate", "no weight"),
    "accuracy": ("accuracy", "right", "wrong", "not known"),
}
"""By response: what orders the people, and what 1, 0 and a blank stand for."""
_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)""")
_INTERVALS = (
    "A metric pools the trials of its denominator. Its 95 % interval treats participants, not "
    "trials, as the sample, so one participant gives none. Where people come near never or "
    "always, that of a share also allows for one more person unlike all the others. "
    "Metrics with different denominators come from different "
    "trials and people. Two intervals that overlap do not show that there is no difference: fit "
    "a formula for that."
)
_CAPTIONS = {
    "asking": "When people asked.",
    "following": "How far people followed the advice.",
    "performance": "How well the person, the AI and the two together did.",
    "reliance": "Each share, with the number of trials that it is a share of.",
}


def _short(label: str, width: int = 24) -> str:
    label = " ".join(label.split())
    return label if len(label) <= width else f"{label[: width - 1]}…"


def _error_bars(rows: pd.DataFrame) -> np.ndarray:
    return np.array([rows["value"] - rows["low"], rows["high"] - rows["value"]]).clip(0)


def nothing_to_draw(why: str, numbers: pd.DataFrame) -> Drawn:
    """A workflow promises its files before it has seen the data. No page shows this one."""
    figure, axes = new_figure(size=(6, 1))
    axes.set_axis_off()
    figure.text(0.02, 0.5, textwrap.fill(f"Nothing is drawn: {why}.", 80), va="center")
    return figure, numbers


def _panel(
    axes: Axes, rows: pd.DataFrame, splits: dict[str, pd.Series], names: Sequence[str]
) -> dict:
    split, present, handles = rows["by"].iloc[0], set(rows["level"]), {}
    levels = [level for level in map(str, splits[split].cat.categories) if level in present]
    shown, scale = levels[:MOST_LEVELS], _SCALES.get(split)
    if POSITION in splits:
        scale = {POSITION: _SCALES[TIME], TIME: None}.get(split, scale)
    for index, name in enumerate(names):
        own = rows[(rows["metric"] == name) & rows["level"].isin(shown)]
        if len(own):
            places = own["level"].map(shown.index) + 0.12 * (index - (len(names) - 1) / 2)
            style = _MARKERS[index] + "-" * bool(scale)
            handles[name] = axes.errorbar(
                places, own["value"], _error_bars(own), fmt=style, color=PALETTE[index], ms=5
            )
    labels = [_short(level) for level in shown]
    crowded = len(labels) * max(map(len, labels)) > 45
    axes.set_xticks(range(len(shown)), labels, rotation=35 * crowded)
    for label in axes.get_xticklabels():
        label.set_horizontalalignment("right" if crowded else "center")
    more = f" (the first {len(shown)} of {len(levels)})" if len(levels) > len(shown) else ""
    axes.set(xlabel=_short(scale or split, 45) + more, xlim=(-0.5, len(shown) - 0.5))
    return handles


def by_splits(
    metrics: pd.DataFrame, splits: dict[str, pd.Series], names: Sequence[str], label: str
) -> Drawn | None:
    """A panel for each split that has two levels or more, and a series for each metric.

    None if no metric ever varies, as where the advice is always taken.
    """
    rows = metrics[metrics["metric"].isin(names) & (metrics["by"] != "")]
    panels = [part for _, part in rows.groupby("by", sort=False) if part["level"].nunique() > 1]
    if not panels or rows.groupby("metric")["value"].nunique().max() == 1:
        return None
    across, down = min(len(panels), 2), (len(panels) + 1) // 2
    figure, grid = new_figure(down, across, size=(5.2 * across, 3.4 * down + 0.3), squeeze=False)
    names = [name for name in names if name in set(rows["metric"])]
    handles: dict = {}
    bounded = not any("error" in name for name in names)
    for axes, part in zip(grid.flat, panels, strict=False):
        handles |= _panel(axes, part, splits, names)
        top = 1.02 if bounded else 1.05 * rows[["value", "high"]].max(axis=None) or 1
        axes.set(ylabel=label, ylim=(-0.02 * bounded, top))
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    if len(names) > 1:
        shown, keys = list(handles.values()), list(handles)
        figure.legend(shown, keys, loc="outside upper left", ncols=across + 1)
    return figure, rows


def raster(table: pd.DataFrame, response: str) -> Drawn:
    """Where people or trials outnumber the pixels, a cell is the mean of neighbours."""
    values = responses.RESPONSES[response](table).clip(0, 1)
    means = values.groupby(table["participant"]).mean()
    rank, step = means.rank(method="first", na_option="top").astype(int), position(table)
    tall, wide = -(-len(rank) // RASTER_ROWS), -(-step.max() // RASTER_COLUMNS)
    row = ((table["participant"].map(rank) - 1) // tall * tall + 1).rename("rank")
    column = ((step - 1) // wide * wide + 1).rename("position")
    cells = table[["asked"]].assign(**{response: values}).groupby([row, column]).mean()
    image = cells[response].unstack()
    figure, axes = new_figure(size=(9, min(7, 2.4 + 0.05 * len(rank))))
    axes.imshow(
        image,
        cmap=LinearSegmentedColormap.from_list(response, ["#CFCFCF", BLUE]),
        vmin=0,
        vmax=1,
        aspect="auto",
        origin="lower",
        interpolation="nearest",
        extent=(0.5, image.shape[1] * wide + 0.5, 0.5, image.shape[0] * tall + 0.5),
    )
    order, *keys = RASTER_KEYS[response]
    axes.set(xlabel=_SCALES["time"], ylabel=f"Participant, by {order}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    keys[2] = f"{keys[2]}, or no trial" if values.isna().any() else "no trial"
    colours = zip(keys, (BLUE, "#CFCFCF", "white"), strict=True)
    handles = [Patch(facecolor=colour, edgecolor=GREY, label=key) for key, colour in colours]
    figure.legend(handles=handles, loc="outside upper right", ncols=3)
    return figure, cells.reset_index()


def shares(metrics: pd.DataFrame, by: str | None) -> Drawn | None:
    """Each share overall, and within the levels of a condition that has few."""
    rates = metrics[metrics["rate"].notna()]
    if (overall := rates[rates["by"] == ""]).empty:
        return None
    groups = [("all trials", overall)]
    within = list(rates[rates["by"] == by].groupby("level", sort=False))
    groups += within if len(within) < len(_MARKERS) else []
    names = list(overall["metric"])
    figure, axes = new_figure(size=(9, 1.2 + len(names) * (0.25 + 0.1 * len(groups))))
    handles = []
    for index, (_, rows) in enumerate(groups):
        places = rows["metric"].map(names.index) + 0.7 * ((index + 0.5) / len(groups) - 0.5)
        bars, marker = _error_bars(rows), _MARKERS[index]
        handles += [axes.errorbar(rows["rate"], places, xerr=bars, fmt=marker, clip_on=False)]
    counts = zip(names, overall["trials"], strict=True)
    labels = [f"{textwrap.fill(name, 40)} (n = {count:,})" for name, count in counts]
    axes.set_yticks(range(len(names)), labels)
    axes.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Share of the n trials")
    axes.grid(axis="x", color=_PALE)
    if len(groups) > 1:
        keys = [_short(str(level)) for level, _ in groups]
        figure.legend(handles, keys, title=_short(str(by)), loc="outside right upper")
    return figure, pd.concat(rows for _, rows in groups)


def _following(table: pd.DataFrame) -> tuple[list[str], str]:
    """The metrics that say most directly how advice was used, and their axis."""
    allowed = responses.allowed_responses(table)
    if not allowed["weight"]:
        return ["weight of advice", "keeping", "adopting"], "Mean weight, or share of trials"
    if not allowed["switching"]:
        return ["switching to the AI", "over-reliance", "under-reliance"], "Share of such trials"
    if has_estimates(table):
        return [
            "siding with wrong advice",
            "siding with wrong advice without AI",
        ], "Share of such trials"
    kinds = ("the AI", "right advice", "wrong advice", "wrong advice without AI")
    return [f"agreement with {kind}" for kind in kinds], "Share of such trials"


def _figures(
    table: pd.DataFrame, metrics: pd.DataFrame, splits: dict[str, pd.Series], by: str | None
) -> dict[str, Drawn | None]:
    score, axis = "accuracy", "Share right"
    if has_estimates(table) and (metrics["metric"] == "team error").any():
        score, axis = "error", "Mean distance from the truth"
    scores, response = [f"{who} {score}" for who in ("own", "AI", "team")], None
    scores.append(f"{score} without AI")
    if order_is_known(table):
        response = responses.default_response(table)
    return {
        "asking": by_splits(metrics, splits, ["ask rate"], "Share of trials asked"),
        "following": by_splits(metrics, splits, *_following(table)),
        "performance": by_splits(metrics, splits, scores, axis),
        "reliance": shares(metrics, by),
        "raster": raster(table, response) if response else None,
    }


def _picture(name: str, drawing: page.Drawing) -> page.Picture:
    if name == "raster":
        return page.picture(
            drawing,
            f"Each person's trials. Beyond {RASTER_ROWS} people or {RASTER_COLUMNS} "
            "trials, a cell shows the mean of its neighbours.",
            alt="A grid of participants by trials, shaded by the response on each.",
        )
    alt = "A dot and an interval for each value, which the tables of this section also give."
    caption = f"{_CAPTIONS[name]} The bars are 95 % intervals over participants."
    return page.picture(drawing, caption, alt=alt)


def _table(metrics: pd.DataFrame, caption: str, folded: bool = False) -> page.Table:
    lead = ["metric", "by", "level"] if folded else ["metric"]
    columns = [*lead, "value", "low", "high", "events", "trials", "left_out", "participants"]
    shown = metrics[columns + ["denominator"] * (not folded)].astype({"events": "Int64"})
    return page.table(shown, caption, folded=folded)


def _as_prose(sentence: str, reading: Reading) -> str:
    """Only our own backticks mark code, and none in a quoted cell or a file's name."""
    for file in reading.files:
        if "`" in str(file):
            sentence = sentence.replace(str(file), page.literal(file))
    return _QUOTED.sub(lambda match: page.literal(match[0]), sentence)


def warnings_of(reading: Reading) -> list[str]:
    """The reading's warnings, for a page."""
    return [_as_prose(warning, reading) for warning in reading.warnings]


def _how_read(reading: Reading) -> list[page.Block]:
    sources = pd.DataFrame(reading.sources.items(), columns=["column", "read from"])
    return [
        page.heading("How the files were read"),
        *(page.paragraph(_as_prose(note, reading)) for note in reading.notes),
        page.table(sources, "Where each column came from.", folded=True),
    ]


def _left_out(overall: pd.DataFrame, splits: dict[str, pd.Series]) -> list[page.Block]:
    lines = left_out_sentences(overall)
    lines += [
        f"Every metric by {page.literal(split)}: {counted(count, 'trial')} with no level of it."
        for split, levels in splits.items()
        if (count := int(levels.isna().sum()))
    ]
    heading = [page.heading("Trials that a metric leaves out")] if lines else []
    return [*heading, *map(page.paragraph, lines)]


def _missing(table: pd.DataFrame) -> list[page.Text]:
    return [
        page.paragraph(f"Not shown, as {why}: {'; '.join(names)}.")
        for why, names in unavailable_by_reason(table).items()
    ]


class Description:
    """What people did, overall and by the conditions that `by` names. Files go in description/."""

    def __init__(self, reading: Reading, by: str | Sequence[str] | None = None) -> None:
        self.reading, self._conditions = reading, condition_columns(reading.table, by)
        self._splits = splits_of(reading.table, self._conditions)
        self._metrics = measure(reading.table, self._splits)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        people = by_participant(self.reading.table)
        found = {"metrics": self._metrics, "participants": people, "team": self._team}
        return {f"description/{name}": table for name, table in found.items()}

    @cached_property
    def _factor(self) -> str:
        """The split that holds all the conditions, or else the first."""
        crossed = " × ".join(self._conditions)
        return crossed if crossed in self._splits else next(iter(self._conditions), "")

    @cached_property
    def _team(self) -> pd.DataFrame:
        return team_table(self.reading.table, self._splits.get(self._factor))

    def team_sections(self) -> list[page.Section]:
        """They lead the report of a study that had a group with no AI, or no first answers."""
        table = self.reading.table
        leads = without_ai(table).any() or scores_of(table)["own"].isna().all()
        return team_sections(self._team, self._factor) if leads else []

    def by_condition(self) -> pd.DataFrame:
        """The metrics that are no counts of asking where nobody chose, overall or by condition."""
        rows = self._metrics[self._metrics["by"] == self._factor]
        return (
            rows if asking_varies(self.reading.table) else rows[~rows["metric"].str.contains("ask")]
        )

    def section(self) -> page.Section:
        """The reading's warnings are its first blocks."""
        reading, table, metrics = self.reading, self.reading.table, self._metrics
        shown = metrics[~(metrics["metric"].str.contains("ask") & (not asking_varies(table)))]
        figures = _figures(table, shown, self._splits, next(iter(self._conditions), "adviser"))
        pictures, blanks = [], []
        for name, drawn in figures.items():
            if drawn:
                pictures.append(_picture(name, page.Drawing(f"description/{name}", *drawn)))
                continue
            numbers = metrics[(metrics["metric"] == "ask rate") & (name == "asking")]
            if name == "raster":
                numbers = pd.DataFrame(columns=["rank", "position", "asked"])
            blank = nothing_to_draw("the design leaves nothing to show here", numbers)
            blanks.append(page.Drawing(f"description/{name}", *blank))
        overall, by_level = shown[shown["by"] == ""], shown[shown["by"] != ""]
        blocks: list[page.Block] = [
            *map(page.warning, warnings_of(reading)),
            *pictures,
            page.paragraph(_INTERVALS),
            *([_table(overall, "Every metric, with its denominator.")] if len(overall) else []),
            *([_table(by_level, "Every metric by level.", folded=True)] if len(by_level) else []),
            *_left_out(overall, self._splits),
            *_missing(table),
            *_how_read(reading),
        ]
        return page.Section(
            title="What people did",
            findings=findings(table, metrics),
            blocks=blocks,
            unshown=blanks,
        )
