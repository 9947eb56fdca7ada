"""Reading people's files into the trial table."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides.errors import InputError
from whodecides.files import PathLike
from whodecides.trials.files.cells import Cells, read_cells
from whodecides.trials.files.sources import Paths, as_paths
from whodecides.trials.files.spelling import comparables, is_missing
from whodecides.trials.mapping import ordering, outcomes, values
from whodecides.trials.mapping.column_map import ColumnMap, read_column_map
from whodecides.trials.mapping.matching import Plan, plan_columns
from whodecides.trials.mapping.rules import Mapper, describe_rule
from whodecides.trials.names import (
    ALWAYS,
    ANSWERS,
    CORRECTNESS_OF,
    STANDARD,
    counted,
    listed,
    quoted,
)

LeftOut = dict[tuple[str, Path], list[int]]
_MOST_LABELS = 1000  # a column with more is free text, not a condition


@dataclass(frozen=True)
class Reading:
    table: pd.DataFrame
    """One row for each trial, sorted by participant (as text) and trial.

    `own_correct`, `advice_correct` and `final_correct` are 0, 1 or NaN, and `advice_correct` is
    NaN wherever the person did not ask. Outcomes stay in the table where `feedback` is 0, since
    they count towards accuracy: a model must learn only from trials where `feedback` is 1.
    """
    assumptions: list[str]
    """What was assumed or ignored, in sentences."""
    sources: dict[str, str]
    """Where each column of the table came from, in words."""
    left_out: LeftOut
    """The numbers of the rows that are not in the table, by reason and file."""
    files: list[Path]

    @property
    def notes(self) -> list[str]:
        """The assumptions, and a sentence for each reason why rows were left out."""
        return self.assumptions + _left_out_notes(self.left_out)


def _text_of_trials(cells: Cells, plan: Plan, column_map: ColumnMap) -> pd.DataFrame:
    """A row of text for each trial. Its index still leads back to the files."""
    person = plan.rules["participant"]
    mapper = Mapper(cells, person.source)
    keep = mapper.holds(column_map.keep, cells.text.index)
    cells.leave_out(~keep, "not selected by `keep` in the column map")
    participant = mapper.apply(person, keep.index[keep]).fillna(person.otherwise or "")
    totals = participant.str.fullmatch("(grand )?totals?:?|sum|average", case=False)
    cells.leave_out(totals, "a row of totals")
    trial = ordering.number_trials(mapper, plan, participant[~totals])
    _refuse_if_none_left(cells, trial)
    rows = trial.index
    rules = {name: rule for name, rule in plan.rules.items() if name not in ordering.KEY}
    text = pd.DataFrame(
        {"participant": participant[rows], "trial": trial}
        | {name: mapper.apply(rule, rows) for name, rule in rules.items()}
        | {name: cells.clean(cells.text[key].loc[rows]) for name, key in plan.kept.items()}
    )
    cells.refuse(
        (text["participant"] == "") & (text["asked"].fillna("") != ""),
        "a trial has no participant. Fill in the id on every row (a merged cell holds it only "
        "once), or leave such rows out with `keep` in a column map.",
    )
    cells.leave_out(text["participant"] == "", "no participant and no choice")
    text = text[text["participant"] != ""]
    if column_map.join_rows or (column_map.trial and column_map.trial.starts_at):
        text = ordering.join_rows(cells, text, plan)
    otherwise = {name: rule.otherwise for name, rule in rules.items() if rule.otherwise}
    return text.fillna(otherwise).fillna("")


def _without_missed_trials(cells: Cells, text: pd.DataFrame) -> pd.DataFrame:
    ordering.note_gaps(cells, text[ordering.KEY].sort_values(ordering.KEY))
    missed = text["asked"] == ""
    has_choice = (~missed).groupby([text[name] for name in ordering.KEY]).transform("any")
    cells.leave_out(missed & has_choice, "a further row of a trial, which `join_rows` would add")
    cells.leave_out(~has_choice, "`asked` is empty, as on a missed trial")
    text = text[~missed]
    _refuse_if_none_left(cells, text)
    ordering.refuse_repeats(cells, text)
    return text


def _refuse_if_none_left(cells: Cells, rows: pd.Series | pd.DataFrame) -> None:
    if rows.empty:
        why = " ".join(_left_out_notes(cells.left_out))
        raise InputError(f"{cells.files[0]}: no trials are left. {why} Check the columns and map.")


def _typed_column(cells: Cells, name: str, column: pd.Series) -> pd.Series:
    if name == "confidence":
        return values.confidence_in(cells, column)
    if name in ("coherence", "difficulty"):
        return values.numbers_in(cells, name, column)
    if name == "episode":
        cells.refuse(column == "", "`episode` is empty. Say which episode every trial is in.")
        cells.notes.append("Beliefs start afresh whenever a participant's `episode` changes.")
    return values.natural_type(column)


def _typed_table(cells: Cells, text: pd.DataFrame) -> pd.DataFrame:
    asked = values.binary_in(cells, "asked", text["asked"]).astype("int64")
    text = outcomes.hide_unseen_advice(cells, text, asked == 1)
    columns = {name: text[name] for name in ordering.KEY} | {"asked": asked}
    columns |= outcomes.outcomes(cells, text, asked == 1)
    columns["feedback"] = outcomes.feedback(cells, text)
    rest = [name for name in STANDARD if name in text and name not in ALWAYS]
    rest += sorted(name for name in text if name not in STANDARD)
    empty = [name for name in rest if (text[name] == "").all()]
    if empty:
        cells.notes.append(f"Not kept, as they are empty on every trial: {listed(empty)}.")
    columns |= {name: _typed_column(cells, name, text[name]) for name in rest if name not in empty}
    return pd.DataFrame(columns).sort_values(ordering.KEY, ignore_index=True)


def _note_doubtful_text(cells: Cells, plan: Plan, table: pd.DataFrame, rows: pd.Index) -> None:
    ids = pd.Series(table["participant"].unique())
    if odd := [name for name in ids if is_missing(name)]:
        cells.notes.append(f"The id {listed(odd)} is taken as a participant, not as missing.")
    alike = ids[ids.str.lower().str.lstrip("0").str.removesuffix(".0").duplicated(keep=False)]
    if len(alike):
        cells.notes.append(f"These ids look alike, and are different people: {listed(alike)}.")
    for name, key in plan.kept.items():
        words = name in table and pd.api.types.is_string_dtype(table[name].dtype)
        if words and (cells.text[key].loc[rows] == "None").any():
            cells.notes.append(
                f"'None' in {quoted(name)} is read as empty. If it names a condition, recode "
                "it under `other` in a column map, as in `values: {None: control}`."
            )


def _note_labels_spelt_two_ways(cells: Cells, table: pd.DataFrame) -> None:
    """A slip of case would otherwise split a condition, or start an episode, unseen."""
    for name in table.select_dtypes("str").columns.difference(["participant", *ANSWERS]):
        labels = pd.Series(table[name].dropna().unique())
        if len(labels) <= _MOST_LABELS:
            alike = labels[comparables(labels).str.rstrip(".").duplicated(keep=False)]
            if len(alike):
                cells.notes.append(
                    f"These labels in {quoted(name)} look alike, and are kept apart: "
                    f"{listed(alike)}. If they are one, correct them or use `values` in a map."
                )


def row_ranges(numbers: list[int]) -> list[str]:
    """[1, 2, 3, 7] as ["1-3", "7"]."""
    rows = np.sort(numbers)
    breaks = np.diff(rows) > 1
    firsts, lasts = rows[np.r_[True, breaks]], rows[np.r_[breaks, True]]
    return [f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]


def _left_out_notes(left_out: LeftOut) -> list[str]:
    counts, first = defaultdict[str, int](int), dict[str, str]()
    for (reason, file), numbers in left_out.items():
        counts[reason] += len(numbers)
        first.setdefault(reason, f"{file}, row {min(numbers)}")
    return [
        f"Left out {counted(n, 'row')}: {why} (first {first[why]})." for why, n in counts.items()
    ]


def _sources(cells: Cells, plan: Plan, table: pd.DataFrame) -> dict[str, str]:
    sources = {name: describe_rule(rule, cells) for name, rule in plan.rules.items()}
    sources |= {name: quoted(cells.headers[key]) for name, key in plan.kept.items()}
    if plan.order:
        keys = ", then ".join(describe_rule(rule, cells) for rule in plan.order)
        sources["trial"] = f"numbered from 1 in the order of {keys}"
    for answer, name in CORRECTNESS_OF.items():
        ways = [sources[name]] if name in sources else []
        ways += [f"whether {answer} is the truth"] if {answer, "truth"} <= set(sources) else []
        twin = {"own_correct": "final_correct", "final_correct": "own_correct"}.get(name)
        if twin and not ways and table[name].notna().any():
            ways = [f"{twin}, on trials without asking"]
        sources[name] = "; else ".join(ways) or "unknown"
    sources.setdefault("feedback", "assumed to be 1")
    return {name: sources[name] for name in table}


def read_trials(paths: Paths, columns: PathLike | None = None) -> Reading:
    """Read a file, a folder or a list of them, through the column map at `columns` if given.

    Raises `InputError`, naming the file and row, for anything that has no certain meaning.
    """
    column_map = ColumnMap() if columns is None else read_column_map(columns)
    wanted = [*STANDARD, *column_map.columns()]
    cells = read_cells(paths, wanted, sheet=column_map.sheet, decimal=column_map.decimal)
    plan = plan_columns(cells, column_map, as_paths(paths))
    text = _without_missed_trials(cells, _text_of_trials(cells, plan, column_map))
    table = _typed_table(cells, text)
    _note_doubtful_text(cells, plan, table, text.index)
    _note_labels_spelt_two_ways(cells, table)
    sources = _sources(cells, plan, table)
    return Reading(table, cells.notes, sources, dict(cells.left_out), cells.files)
