"""Reading people's files into the trial table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from whodecides.errors import InputError
from whodecides.files import PathLike
from whodecides.tables.cells import Cells
from whodecides.tables.collecting import read_cells
from whodecides.tables.left_out import LeftOut, left_out_notes
from whodecides.tables.sessions import ONLY_FINISHED
from whodecides.tables.sources import JATOS_RESULT, Paths, as_paths
from whodecides.trials.design import UNSEEN, has, has_estimates
from whodecides.trials.mapping.column_map import FORMAT_VERSION, read_column_map
from whodecides.trials.mapping.doubts import Doubts
from whodecides.trials.mapping.estimates import check_scales
from whodecides.trials.mapping.matching import Plan, plan_columns, skip_stubs, to_one_row_a_trial
from whodecides.trials.mapping.rows import text_of_trials
from whodecides.trials.mapping.rules import Mapper, describe_rule
from whodecides.trials.mapping.table import typed_table
from whodecides.trials.names import CORRECTNESS_OF, FORMAT_1, SINCE_FORMAT_2, quoted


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


def _sources(cells: Cells, plan: Plan, table: pd.DataFrame) -> dict[str, str]:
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


def _settle_unfinished(cells: Cells, table: pd.DataFrame) -> None:
    """Once a map has left the unfinished sessions out, they are worth only a note."""
    for cause, lines in list(cells.doubts):
        if lines == [ONLY_FINISHED] and "finished" in table and table["finished"].all():
            cells.doubts.remove((cause, lines))
            cells.notes.append(cause.partition(" Their trials")[0])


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
    _settle_unfinished(cells, table)
    sources, warnings = _sources(cells, plan, table), _warnings(cells, table, mapped)
    return Reading(table, cells.notes, sources, dict(cells.left_out), cells.files, warnings)
