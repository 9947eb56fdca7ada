"""The trial table, read from people's files or checked as a DataFrame."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike
from whodecides.tables.cells import Cells, LeftOut, left_out_notes
from whodecides.tables.collecting import read_cells
from whodecides.tables.sources import JATOS_RESULT, Paths, as_paths
from whodecides.trials.design import (
    ALWAYS,
    ANSWERS,
    CORRECTNESS_OF,
    FORMAT_1,
    KEY,
    MARKERS,
    OUTCOMES,
    RATINGS,
    REQUIRED,
    SINCE_FORMAT_2,
    STANDARD,
    UNSEEN,
    counted,
    has,
    has_estimates,
    listed,
    name_key,
    quoted,
)
from whodecides.trials.mapping.column_map import FORMAT_VERSION, read_column_map
from whodecides.trials.mapping.doubts import Doubts
from whodecides.trials.mapping.matching import (
    ColumnPlan,
    plan_columns,
    skip_stubs,
    to_one_row_a_trial,
)
from whodecides.trials.mapping.rows import text_of_trials
from whodecides.trials.mapping.rules import Mapper, describe_rule
from whodecides.trials.mapping.table import check_scales, look_like_estimates, typed_table


@dataclass(frozen=True)
class Reading:
    """The trial table, and how it was come by.

    Attributes:
        table: One row for each trial, sorted by participant (as text) and trial. `own_correct`,
            `advice_correct` and `final_correct` are 0, 1 or NaN, and `advice_correct` is NaN
            wherever the person saw no advice. Outcomes stay in the table where `feedback` is 0,
            since they count towards accuracy: a model must learn only where `feedback` is 1.
        assumptions: What was assumed or ignored, in sentences.
        sources: Where each column of the table came from, in words.
        left_out: The numbers of the rows that are not in the table, by reason and file.
        files: The files that were read. An archive counts as a folder.
        warnings: What may mean something else than it was taken to. Each names the cause, and
            then the lines of a column map that settle it, one to a line and in backticks.
    """

    table: pd.DataFrame
    assumptions: list[str]
    sources: dict[str, str]
    left_out: LeftOut
    files: list[Path]
    warnings: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """The assumptions, and a sentence for each reason why rows were left out."""
        return self.assumptions + left_out_notes(self.left_out)


def _sources(cells: Cells, plan: ColumnPlan, table: pd.DataFrame) -> dict[str, str]:
    sources = {name: describe_rule(rule, cells) for name, rule in plan.rules.items()}
    sources |= {name: quoted(cells.headers[key]) for name, key in plan.kept.items()}
    if plan.order:
        keys = ", then ".join(describe_rule(rule, cells) for rule in plan.order)
        sources["trial"] = f"numbered from 1 in the order of {keys}"
    if not plan.order_known:
        sources["trial"] = "numbered as the rows stand, since the order of play is unknown"
    for answer, name in CORRECTNESS_OF.items():
        ways = [sources[name]] if name in sources else []
        scored = {answer, "truth"} <= set(sources) and not has_estimates(table)
        ways += [f"whether {answer} is the truth"] if scored else []
        twin = {"own_correct": "final_correct", "final_correct": "own_correct"}.get(name)
        if twin and not ways and table[name].notna().any():
            ways = [f"{twin}, on trials without asking"]
        sources[name] = "; else ".join(ways) or "unknown"
    sources.setdefault("feedback", "assumed to be 1")
    for name in UNSEEN:
        sources.setdefault(UNSEEN[name], f"{sources.get(name)}, where the AI was not there")
    return {name: sources.get(name, "added, to say how the table is taken") for name in table}


def _about_conduct(cells: Cells, table: pd.DataFrame) -> None:
    """What went amiss in sessions of our experiment, among the trials that a map has kept."""
    if not cells.real_ids:
        return
    marks = table.reindex(columns=["dots_repeated", "reloads", "failed_checks"]).gt(0)
    if repeated := int(marks["dots_repeated"].sum()):
        cells.warn(
            f"The dots were shown again, after a reload, on {repeated:,} of "
            f"{counted(len(table), 'trial')}. Those are kept. To leave them out:",
            "keep: {dots_repeated: 0}",
        )
    if reloaded := int(marks["reloads"].sum()):
        cells.notes.append(
            f"The page was reloaded during {counted(reloaded, 'trial')}, which `reloads` marks."
        )
    if failed := table.loc[marks["failed_checks"], "participant"].nunique():
        cells.warn(
            f"{failed:,} of {counted(table['participant'].nunique(), 'participant')} failed a "
            "check of attention. They are kept. To leave them out:",
            "keep: {failed_checks: 0}",
        )


def _warnings(cells: Cells, table: pd.DataFrame, mapped: bool) -> list[str]:
    """A first map must state its version wherever format 1 would read the files otherwise."""
    nested = any("subfolders: false" in lines for _, lines in cells.doubts)
    matters = not mapped and (nested or any(has(table, name) for name in SINCE_FORMAT_2))
    found = []
    for cause, lines in cells.doubts:
        needed = matters and lines and not lines[0].startswith("version:")
        lines = [f"version: {FORMAT_VERSION}", *lines] if needed else lines
        found.append("\n".join([cause, *(f"`{line}`" for line in lines)]))
    return found


def read_trials(
    paths: Paths | pd.DataFrame, columns: PathLike | Mapping[str, Any] | None = None
) -> Reading:
    """Read a study's data into the trial table.

    Args:
        paths: A file, a folder, a list of them, or a DataFrame. Files may be delimited text,
            workbooks, JSON, SPSS files, or ZIP archives of those.
        columns: A column map, as a YAML file or a dict, such as `{"participant": "id"}`.

    Returns:
        The table, with its warnings and what was assumed and left out.

    Raises:
        InputError: For anything that has no certain meaning, naming the file and row.
    """
    mapped = columns is not None
    column_map = read_column_map({} if columns is None else columns)
    subfolders = column_map.subfolders
    cells = read_cells(
        paths,
        [*FORMAT_1, *column_map.columns()],
        sheet=column_map.sheet,
        decimal=column_map.decimal,
        subfolders=False if subfolders is None and column_map.version == "1" else subfolders,
        mapped=True,
        unfinished="finished" in map(name_key, column_map.keep),
    )
    if cells.unread_subfolders and subfolders is None and not column_map.states_version:
        raise InputError(
            f"{cells.unread_subfolders[0]} has data in subfolders too, and the column map states "
            "no version. Add the line `version: 2` to read them, or `version: 1` to leave them."
        )
    given = [] if isinstance(paths, pd.DataFrame) else as_paths(paths)
    several = len(cells.files) > 1 or any(path.is_dir() for path in given)
    several = several or JATOS_RESULT.fullmatch(cells.files[0].parent.name) is not None
    column_map = to_one_row_a_trial(cells, column_map)
    skip_stubs(cells, column_map)
    plan = plan_columns(cells, column_map, mapped, several)
    person = plan.rules["participant"]
    mapper = Mapper(cells, person.source, person.key)
    doubts = Doubts(mapper, plan)
    text, rows = text_of_trials(mapper, plan, column_map, doubts)
    table = typed_table(cells, text, plan)
    doubts.about_ids(table["participant"])
    doubts.about_numbers(rows, has_estimates(table))
    doubts.about_directions(text)
    doubts.about_labels(table)
    check_scales(cells, table, plan.rules.get("truth"))
    _about_conduct(cells, table)
    sources, warnings = _sources(cells, plan, table), _warnings(cells, table, mapped)
    return Reading(table, cells.notes, sources, dict(cells.left_out), cells.files, warnings)


def _refuse_other_things(table: object) -> None:
    if not isinstance(table, pd.DataFrame):
        hint = "Pass its `.table`." if hasattr(table, "table") else "Use `read_trials(...).table`."
        raise InputError(f"Trials come as a DataFrame, not as this {type(table).__name__}. {hint}")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()]
        raise InputError(f"The trials have two columns called {quoted(twice[0])}. Rename one.")
    if absent := [name for name in REQUIRED if name not in table]:
        raise InputError(
            f"The trials need the column `{absent[0]}`, and have {listed(table.columns, 30)}. "
            "`read_trials(frame, columns={...})` maps other names."
        )
    if table.empty:
        raise InputError("The table holds no trials.")


def _is_binary(column: pd.Series, complete: bool) -> bool:
    values = column if complete else column.dropna()
    return is_numeric_dtype(column) and bool(values.isin([0, 1]).all())


def _is_finite(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not np.isinf(column.astype(float)).any()


def _is_typed(table: pd.DataFrame) -> bool:
    """Whether the standard columns are all as the reader would leave them."""
    if not set(ALWAYS) <= set(table) or table["participant"].isna().any():
        return False
    flags = [name for name in ("asked", "feedback", "forced", *OUTCOMES) if has(table, name)]
    ratings = [table[name] for name in RATINGS if has(table, name)]
    answers = table[[name for name in ANSWERS if name in table]]
    quantities = [name for name in ("coherence", "difficulty") if name in table]
    if "answer_kind" in table and (table["answer_kind"] == "estimates").any():
        quantities += list(answers)
    elif "answer_kind" not in table and answers.shape[1]:
        numeric = answers.select_dtypes("number").astype(float)
        if numeric.shape == answers.shape and look_like_estimates(numeric):
            return False
    return (
        _is_finite(table["trial"])
        and bool((table["trial"].astype(float) % 1 == 0).all())
        and all(_is_binary(table[name], name not in OUTCOMES) for name in flags)
        and all(_is_finite(table[name]) for name in quantities)
        and all(_is_finite(each) or getattr(each.dtype, "ordered", False) for each in ratings)
        and ("episode" not in table or bool(table["episode"].notna().all()))
        and not table.astype({"participant": str}).duplicated(KEY).any()
    )


def _through_the_reader(table: pd.DataFrame) -> pd.DataFrame:
    """The standard columns get the reader's checks and types. The others stay as they are."""
    standard = [name for name in (*STANDARD, *MARKERS) if has(table, name)]
    given = table[standard].assign(row=np.arange(len(table)))
    ordered = [name for name in standard if getattr(table[name].dtype, "ordered", False)]
    ordered = [name for name in ordered if name in RATINGS]  # their order is not in their text
    reading = read_trials(given.drop(columns=ordered), {})
    if reading.left_out:
        (reason, _), rows = next(iter(reading.left_out.items()))
        raise InputError(
            f"Row {rows[0]} of the trials, counted from 1, is no whole trial: {reason}. "
            "Drop such rows, or let `read_trials` leave them out."
        )
    for doubt in reading.warnings:
        warnings.warn(doubt, stacklevel=4)
    rest = table.drop(columns=[name for name in standard if name not in ordered])
    rest = rest.iloc[reading.table["row"]].reset_index(drop=True)
    return pd.concat([reading.table.drop(columns=["row", *rest], errors="ignore"), rest], axis=1)


def as_trials(table: pd.DataFrame) -> pd.DataFrame:
    """Check a trial table, and put it in the order of play.

    Args:
        table: One row for each trial, with at least `participant`, `trial` and `asked`.

    Returns:
        A table sorted by participant (as text) and trial, with its rows counted from 0. It has
        `feedback` and the three columns of correctness, derived as `read_trials` would derive
        them. Columns without a standard name are untouched.

    Raises:
        InputError: If a value has no certain meaning, such as `asked` coded 1 and 2.
    """
    _refuse_other_things(table)
    table = table.reset_index(drop=True)
    if not _is_typed(table):
        return _through_the_reader(table)
    types: dict[str, object] = {"participant": str, "trial": "int64", "asked": "int64"}
    for name in (*OUTCOMES, "feedback"):
        if is_bool_dtype(table[name]) or not isinstance(table[name].dtype, np.dtype):
            types[name] = float if name in OUTCOMES else "int64"
    return table.astype(types).sort_values(KEY, ignore_index=True)
