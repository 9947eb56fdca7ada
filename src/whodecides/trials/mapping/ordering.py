"""From rows to trials: runs that share an id, the order of play, and one row for each trial."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.cells import Cells
from whodecides.tables.columns import numbers_in
from whodecides.tables.ids import (
    SITES,
    damaged_ids,
    id_doubt,
    in_stretches,
    restart_cause,
    restarts_in,
)
from whodecides.tables.spelling import comparables, to_numbers
from whodecides.trials.design import KEY, counted, listed, name_key, quoted
from whodecides.trials.mapping.column_map import Rule, as_yaml
from whodecides.trials.mapping.matching import ColumnPlan
from whodecides.trials.mapping.rules import Mapper, stated, with_empty

_COUNTER = re.compile(r"trial(index|n|no|nr|num|number|id)?|.*thisn|round|.*roundnumber")


def _restarts(counter: pd.Series, participant: pd.Series, file: pd.Series) -> pd.Series:
    """The run of each row, where a counter only ever rises or goes back to its start."""
    person = counter.groupby(participant)
    before, lowest = person.shift(), person.transform("min")
    new_file = file != file.groupby(participant).shift()
    start = before.isna() | ((counter == lowest) & ((before > lowest) | new_file))
    shuffled = (~start & (counter < before)).groupby(participant).transform("any")
    run = start.groupby(participant).cumsum().mask(shuffled, 1)
    # Rows in no order can still show two runs, by holding the same numbers in two files.
    places = pd.concat([participant, counter, file], axis=1, keys=["who", "step", "file"])
    twice = places.drop_duplicates().duplicated(["who", "step"])
    by_file = shuffled & participant.isin(participant[twice.index[twice]])
    return run.mask(by_file, new_file.groupby(participant).cumsum())


@dataclass(frozen=True)
class Runs:
    cells: Cells
    ids: pd.Series
    number: pd.Series
    """The run of each row, from 1 for each participant, in the order of the files and rows."""

    @classmethod
    def find(cls, cells: Cells, ids: pd.Series, place: pd.Series, counts: bool) -> "Runs":
        """`place` orders each person's rows. It `counts` if it would start again with a run."""
        person = pd.Series(pd.factorize(ids)[0], index=ids.index)
        file = pd.Series(cells.file_index[ids.index], index=ids.index)
        if counts:
            repeats = pd.concat([person, place], axis=1).duplicated().any()
            return cls(cells, ids, _restarts(place, person, file) if repeats else person * 0 + 1)
        for key in filter(_COUNTER.fullmatch, cells.headers):
            if (counter := to_numbers(cells.text[key].loc[ids.index])).notna().mean() > 0.5:
                counter = counter.groupby([person, file]).ffill().fillna(counter.min())
                return cls(cells, ids, _restarts(counter, person, file))
        return cls(cells, ids, (file != file.groupby(person).shift()).groupby(person).cumsum())

    def _surplus(self) -> tuple[list[str], int]:
        """Who has more runs than is usual, and how many are. Blocks restart for everybody."""
        counts = self.number.groupby(self.ids).max()
        usual = int(counts.mode().min())
        if len(counts) == 1 and len(set(self.cells.file_index[self.ids.index])) > 1:
            usual = 1
        return counts.index[counts > usual].tolist(), usual

    def _story(self, people: list[str], usual: int) -> tuple[str, str]:
        """What was found, and the line of a map that chooses."""
        rows = self.number[self.ids == people[0]]
        parts = [
            f"{counted(len(part), 'row')} from {self.cells.place(int(part.index[0]))}"
            for _, part in list(rows.groupby(rows))[:4]
        ]
        count = int(rows.max())
        found = f"{quoted(people[0])} has {'two' if count == 2 else count} runs"
        found += f", where most have {usual}" if usual > 1 else ""
        found += f": {'; '.join(parts)}."
        found += f" There are more for {listed(people[1:], 5)}." if people[1:] else ""
        if usual == 1:
            return f"{found} To keep each person's longest run", "runs: longest"
        counts = self.number.groupby(self.ids).max()
        last = {who: list(range(counts[who] - usual + 1, counts[who] + 1)) for who in people[:20]}
        return f"{found} To keep the last {usual}", f"runs: {as_yaml(last)}"

    def explain(self, participant: str) -> str | None:
        """Why a trial of theirs occurs twice, if a damaged id or a second run is the cause."""
        if participant in (damaged := damaged_ids(self.ids)):
            return id_doubt([participant, *(name for name in damaged if name != participant)])
        people, usual = self._surplus()
        if participant not in people:
            return None
        story, line = self._story([participant, *(p for p in people if p != participant)], usual)
        return f"{story}, write `{line}` in a column map. {_OTHER_CHOICES}"

    def warn(self) -> None:
        people, usual = self._surplus()
        if people and not set(people) <= set(damaged_ids(self.ids)):
            story, line = self._story(people, usual)
            found, remedy = story.rsplit(" To keep", 1)
            self.cells.warn(
                f"{found} They were read as one session. {_OTHER_CHOICES} To keep{remedy}:", line
            )

    def chosen(self, choice: str | dict[str, list[str]]) -> pd.Series:
        """Whether each row is of a run that the map keeps."""
        if isinstance(choice, str):
            return self._by_word(choice)
        keep = pd.Series(True, index=self.ids.index)
        rows_of = self.ids.groupby(self.ids).groups
        for who, wanted in choice.items():
            count = int(self.number[rows_of[who]].max()) if who in rows_of else 0
            if not count or (wanted[0].isdigit() and max(map(int, wanted)) > count):
                raise InputError(
                    f"{self.cells.files[0]}: {quoted(who)} has {counted(count, 'run')}. "
                    "Correct `runs` in the column map."
                )
            rows = rows_of[who]
            if wanted[0].isdigit():
                keep[rows] = self.number[rows].isin(list(map(int, wanted)))
            else:
                keep[rows] = Runs(self.cells, self.ids[rows], self.number[rows]).chosen(wanted[0])
        return keep

    def _by_word(self, word: str) -> pd.Series:
        if word == "all":
            return self.number > 0
        sizes = self.number.groupby([self.ids, self.number]).transform("size")
        merit = {"first": -self.number, "last": self.number}.get(word, sizes - self.number / 1e9)
        return pd.Series(np.equal(merit, merit.groupby(self.ids).transform("max")))


_OTHER_CHOICES = "`runs` can also be `first`, `last`, or `all` for one after another."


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


def _places(mapper: Mapper, plan: ColumnPlan, participant: pd.Series) -> tuple[pd.Series, bool]:
    """The place of each row that has one, and whether the places would restart with a new run."""
    cells, rows = mapper.cells, participant.index
    rules = plan.order or [plan.rules["trial"]]
    columns = [with_empty(r, mapper.apply(r, rows)).fillna(stated(r, r.otherwise)) for r in rules]
    unnumbered = (pd.concat(columns, axis=1) == "").any(axis=1)
    cells.leave_out(unnumbered, "no trial number, as on an instruction screen")
    participant, columns = participant[~unnumbered], [column[~unnumbered] for column in columns]
    if plan.order or rules[0].row_order or rules[0].starts_at:
        keys = [_sort_key(cells, *pair) for pair in zip(rules, columns, strict=True)]
        places = _ranks(participant, keys)
        tied = pd.concat([participant, places], axis=1).duplicated().any()
        by_row = any(not rule.source for rule in rules)
        return places, bool(tied or (len(rules) > 1 and not by_row))
    trial = numbers_in(cells, "trial", columns[0])
    cells.refuse(
        (trial % 1 != 0) | (trial.abs() > 1e15),
        lambda row: (
            f"`trial` is {quoted(columns[0][row])}, not a whole number. Correct it, "
            "or to order trials by a time, name the column under `order:` in a column map."
        ),
    )
    return trial, True


def _from_starts(mapper: Mapper, rule: Rule, runs: Runs, place: pd.Series) -> pd.Series:
    cells, participant = mapper.cells, runs.ids[place.index]
    cells.refuse(
        pd.concat([participant, place], axis=1).duplicated(),
        lambda row: (
            f"{quoted(rule.source)} repeats a value, so it cannot order the rows. "
            + (runs.explain(participant[row]) or "Name a column that counts each person's rows.")
        ),
    )
    starts = mapper.holds(rule.starts_at, place.sort_values(kind="stable").index)
    trial = starts.groupby(participant).cumsum().sort_index()
    cells.leave_out(trial == 0, "before the first trial starts")
    return trial[trial > 0]


def number_trials(
    mapper: Mapper,
    plan: ColumnPlan,
    participant: pd.Series,
    choice: str | dict[str, list[str]] | None,
) -> tuple[pd.Series, Runs]:
    """The trial of each row that has one. `choice` is the map's `runs`."""
    cells = mapper.cells
    place, counts = _places(mapper, plan, participant)
    runs = Runs.find(cells, participant[place.index], place, counts)
    if place.empty:
        return place, runs
    if choice:
        if isinstance(choice, dict):
            pseudonyms = {real: name for name, real in cells.real_ids.items()}
            choice = {pseudonyms.get(who, who): wanted for who, wanted in choice.items()}
        keep = runs.chosen(choice)
        cells.leave_out(~keep, "a run that `runs` in the column map does not keep")
        ids, run, place = runs.ids[keep], runs.number[keep], place[keep]
        several = run.groupby(ids).transform("nunique") > 1
        several &= ids.isin(choice) if isinstance(choice, dict) else True
        place = place.mask(several, _ranks(ids, [run, place])) if counts else _ranks(ids, [place])
        unsettled = ~ids.isin(choice) if isinstance(choice, dict) else ids.isna()
        runs = Runs(cells, ids, run.where(unsettled, 1))
    if not counts:
        runs.warn()
    if (rule := plan.rules.get("trial")) and rule.starts_at:
        place = _from_starts(mapper, rule, runs, place)
    return place.astype("int64"), runs


def _remedy_for_ties(plan: ColumnPlan) -> str:
    names = [rule.source for rule in plan.order]
    written = [rule.written() for rule in plan.order]
    keys = as_yaml(
        [*(r["from"] if list(r) == ["from"] else r for r in written), {"row_order": True}]
    )
    return (
        f"The order by {listed(names)} leaves ties. Add the column that settles them to `order`. "
        f"If the rows stand in the order of play, write `order: {keys}`. If the order is not "
        "known, write `order: unknown`, and get the results that need none."
    )


_FILE = "file"


def _id_made_with(plan: ColumnPlan, part: object) -> str:
    """The line of a map that adds a column, or the file's name, to the id."""
    rule = plan.rules["participant"]
    written = [each.written() for each in rule.parts or [rule]]
    parts = [each["from"] if list(each) == ["from"] else each for each in written]
    return f"participant: {as_yaml([part, *parts])}"


def _headers(cells: Cells, plan: ColumnPlan) -> dict[str, str]:
    """The file's name for each column of no standard meaning."""
    sources = {name: plan.rules[name].source for name in plan.others}
    kept = {name: cells.headers[key] for name, key in plan.kept.items()}
    return kept | {name: source for name, source in sources.items() if source}


def _ids_start_again(cells: Cells, text: pd.DataFrame, plan: ColumnPlan) -> str | None:
    """The cause and its remedies, if a column or the files tell apart the trials that repeat."""
    headers, ids = _headers(cells, plan), text["participant"]
    others = text[list(headers)].fillna("")
    if name := restarts_in(ids, text["trial"], others):
        part: object = headers[name]
        where = quoted(part)
    elif restarts_in(
        ids, text["trial"], pd.DataFrame({_FILE: cells.file_names()[text.index]}, text.index)
    ):
        part, where = {"file_name": True}, _FILE
    else:
        return None
    return (
        f"{restart_cause(where)}: write `{_id_made_with(plan, part)}` in a column map. Only if "
        "the same people went through each, in the order of the rows, write `runs: all` instead."
    )


def doubt_shared_ids(cells: Cells, text: pd.DataFrame, plan: ColumnPlan) -> None:
    """Where trials are ordered by a clock, two people with one id repeat no trial."""
    if plan.runs_chosen or not (plan.order or plan.rules["trial"].row_order):
        return
    for name, header in _headers(cells, plan).items():
        if name in text and name_key(name) in SITES:
            ids, sites = text["participant"], text[name].mask(text[name] == "")
            cells.refuse(
                (sites.groupby(ids).transform("nunique") > 1) & in_stretches(ids, sites),
                f"this id comes in more than one {quoted(header)}. If the ids start again in "
                f"each, they are different people: write `{_id_made_with(plan, header)}` in a "
                "column map. If it is one person, write `runs: all`.",
            )


def refuse_repeats(cells: Cells, text: pd.DataFrame, plan: ColumnPlan, runs: Runs) -> None:
    def problem(row: int) -> str:
        participant, trial = text.loc[row, KEY]
        first = text.index[(text["participant"] == participant) & (text["trial"] == trial)][0]
        usual = (
            "Remove the duplicate. If numbers restart in each block, write `order: [block, trial]` "
            "in a column map, or `runs: all` if no column names the block and the rows stand in "
            "the order of play. If a trial spans rows, write `join_rows: true`."
        )
        again, remedy = _ids_start_again(cells, text, plan), runs.explain(participant)
        # Someone who starts afresh may be dealt another condition.
        alone = text["participant"][text.duplicated(KEY)].nunique() == 1
        remedy = f"{remedy} {again}" if again and remedy and alone else again or remedy
        remedy = remedy or (_remedy_for_ties(plan) if plan.order else usual)
        return (
            f"trial {trial} of participant {quoted(participant)} occurs twice, first in "
            f"{cells.place(first)}. {remedy}"
        )

    cells.refuse(text.duplicated(KEY), problem)


def join_rows(cells: Cells, text: pd.DataFrame, plan: ColumnPlan, runs: Runs) -> pd.DataFrame:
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
        if clash.any():
            remedy = runs.explain(text["participant"][clash.idxmax()])
            cells.refuse(
                clash,
                f"this row and an earlier one of the same trial disagree on `{name}`. "
                + (remedy or "Say which row holds it, with `where` in the column map."),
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
