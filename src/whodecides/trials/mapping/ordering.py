"""From rows to trials: the order of play, and one row for each trial."""

import pandas as pd

from whodecides.trials.files.cells import Cells
from whodecides.trials.files.spelling import comparables
from whodecides.trials.mapping.column_map import Rule
from whodecides.trials.mapping.matching import Plan
from whodecides.trials.mapping.rules import Mapper
from whodecides.trials.mapping.values import numbers_in
from whodecides.trials.names import counted, listed, quoted

KEY = ["participant", "trial"]


def _sort_key(cells: Cells, rule: Rule, column: pd.Series) -> pd.Series:
    """Numbers, or ISO times. The alphabet says nothing about when a block was played."""
    if column.str.match(r"\d{4}-\d\d-\d\d").all():
        times = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
        if times.notna().all():
            return times
    return numbers_in(cells, rule.source or "order", column)


def _ranks(participant: pd.Series, keys: list[pd.Series]) -> pd.Series:
    """1, 2, 3, ... within each participant. Rows that tie on every key share a number."""
    places = participant.groupby([participant, *keys], sort=True).ngroup()
    return places - places.groupby(participant).transform("min") + 1


def number_trials(mapper: Mapper, plan: Plan, participant: pd.Series) -> pd.Series:
    """The trial of each row that has one."""
    cells, rows = mapper.cells, participant.index
    rules = plan.order or [plan.rules["trial"]]
    columns = [mapper.apply(rule, rows).fillna(rule.otherwise or "") for rule in rules]
    unnumbered = (pd.concat(columns, axis=1) == "").any(axis=1)
    cells.leave_out(unnumbered, "no trial number, as on an instruction screen")
    participant, columns = participant[~unnumbered], [column[~unnumbered] for column in columns]
    rule = rules[0]
    if not (plan.order or rule.row_order or rule.starts_at):
        trial = numbers_in(cells, "trial", columns[0])
        cells.refuse(
            (trial % 1 != 0) | (trial.abs() > 1e15),
            lambda row: (
                f"`trial` is {quoted(columns[0][row])}, not a whole number. Correct it, "
                "or to order trials by a time, name the column under `order:` in a column map."
            ),
        )
        return trial.astype("int64")
    keys = [_sort_key(cells, rule, column) for rule, column in zip(rules, columns, strict=True)]
    trial = _ranks(participant, keys)
    if rule.starts_at:
        cells.refuse(
            pd.concat([participant, trial], axis=1).duplicated(),
            f"{quoted(rule.source)} repeats a value, so it cannot order the rows. "
            "Name a column that counts each participant's rows.",
        )
        starts = mapper.holds(rule.starts_at, trial.sort_values(kind="stable").index)
        trial = starts.groupby(participant).cumsum().sort_index()
        cells.leave_out(trial == 0, "before the first trial starts")
        trial = trial[trial > 0]
    return trial.astype("int64")


def refuse_repeats(cells: Cells, text: pd.DataFrame) -> None:
    def problem(row: int) -> str:
        participant, trial = text.loc[row, KEY]
        first = text.index[(text["participant"] == participant) & (text["trial"] == trial)][0]
        return (
            f"trial {trial} of participant {quoted(participant)} occurs twice, first in "
            f"{cells.place(first)}. Remove the duplicate. If numbers restart in each block, write "
            "`order: [block, trial]` in a column map; if a trial spans rows, `join_rows: true`."
        )

    cells.refuse(text.duplicated(KEY), problem)


def join_rows(cells: Cells, text: pd.DataFrame, plan: Plan) -> pd.DataFrame:
    """One row for each trial, with each column's only value. It keeps its first row's index."""
    first_row = text.index.to_series().groupby([text[name] for name in KEY]).transform("first")
    joined, varying = text.loc[first_row.unique(), KEY], []
    for name in text.columns.drop(KEY):
        filled = text[name][text[name].fillna("") != ""]
        meaning = comparables(filled)
        clash = meaning != meaning.groupby(first_row).transform("first")
        if name in plan.kept and clash.any():
            varying.append(name)
            continue
        cells.refuse(
            clash,
            f"this row and an earlier one of the same trial disagree on `{name}`. "
            "Say which row holds it, with `where` in the column map.",
        )
        anything = text[name].groupby(first_row).first()
        joined[name] = filled.groupby(first_row).first().reindex(joined.index).fillna(anything)
    cells.notes.append(f"{counted(len(text), 'row')} were joined into {len(joined):,} trials.")
    if varying:
        cells.notes.append(f"Not kept, as they vary within a trial: {listed(varying)}.")
    return joined


def note_gaps(cells: Cells, table: pd.DataFrame) -> None:
    """`table` is sorted, and still holds the trials that have no choice."""
    skipped = table.groupby("participant")["trial"].diff() - 1
    if (gaps := skipped[skipped > 0]).size:
        participant, trial = table.loc[gaps.index[0], KEY]
        cells.notes.append(
            f"The trial numbers skip {counted(int(gaps.sum()), 'trial')} among "
            f"{counted(table.loc[gaps.index, 'participant'].nunique(), 'participant')}, first "
            f"trial {trial - int(gaps.iloc[0])} of {quoted(participant)}. Nothing is filled in."
        )
