"""The descriptive part of a report on people's data: its tables, figures and section."""

import re
from collections.abc import Sequence

import pandas as pd

from whodecides.report import page
from whodecides.trials import responses
from whodecides.trials.description import figures as draw
from whodecides.trials.description.sentences import asking_varies, findings, left_out_sentences
from whodecides.trials.design import has_estimates, order_is_known
from whodecides.trials.metrics import by_participant, measure, unavailable_by_reason
from whodecides.trials.names import counted
from whodecides.trials.reading import Reading
from whodecides.trials.splits import condition_columns, splits_of

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)""")
_INTERVALS = (
    "A metric pools the trials of its denominator. Its 95 % interval treats participants, not "
    "trials, as the sample, so one participant gives none. That of a share also allows for one "
    "more person unlike all the others. Metrics with different denominators come from different "
    "trials and people. Two intervals that overlap do not show that there is no difference: fit "
    "a formula for that."
)
_CAPTIONS = {
    "asking": "When people asked.",
    "following": "How far people followed the advice.",
    "performance": "How well the person, the AI and the two together did.",
    "reliance": "Each share, with the number of trials that it is a share of.",
}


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
) -> dict[str, draw.Drawn | None]:
    score, axis = "accuracy", "Share right"
    if has_estimates(table) and (metrics["metric"] == "team error").any():
        score, axis = "error", "Mean distance from the truth"
    scores, response = [f"{who} {score}" for who in ("own", "AI", "team")], None
    scores.append(f"{score} without AI")
    if order_is_known(table):
        response = responses.default_response(table)
    return {
        "asking": draw.by_splits(metrics, splits, ["ask rate"], "Share of trials asked"),
        "following": draw.by_splits(metrics, splits, *_following(table)),
        "performance": draw.by_splits(metrics, splits, scores, axis),
        "reliance": draw.shares(metrics, by),
        "raster": draw.raster(table, response) if response else None,
    }


def _picture(name: str, drawing: page.Drawing) -> page.Picture:
    if name == "raster":
        return page.picture(
            drawing,
            f"Each person's trials. Beyond {draw.RASTER_ROWS} people or {draw.RASTER_COLUMNS} "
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
        return {"description/metrics": self._metrics, "description/participants": people}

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
            blank = draw.nothing_to_draw("the design leaves nothing to show here", numbers)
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
