"""The files in which `whodecides experiment serve` stores sessions, one for each participant.

A file is JSON lines. The first describes the session. Each later one holds a reply of the
participant's, and the one that completes a trial also holds that trial's `row`. Format 2
added numbers as answers, the `questionnaire` that a reply completes, and `withdrawn` sessions.
"""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from whodecides._support.errors import InputError
from whodecides.tables.cells import Cells
from whodecides.tables.declared import Declared
from whodecides.tables.ids import pseudonym
from whodecides.tables.records import Block, records_blocks
from whodecides.tables.spelling import counted, is_missing, quoted

FORMAT_VERSION = 2
MARK = "whodecides_session"
SESSION_START = b'{"%s"' % MARK.encode()
WITH_UNFINISHED = "keep: {finished: [0, 1]}"
_LEFT_OUT = "Their trials are left out, since closing the page is how people withdraw."
_CONDITIONS = ("condition", "between", "within")
_HEADER = {"participant": str, "number": int, "planned": int, "simulated": bool}
_QUESTIONNAIRE = {"columns": dict, "free_text": dict, "checks": list}


@dataclass(frozen=True)
class SessionFile:
    path: Path
    header: dict[str, Any]
    lines: list[dict[str, Any]]

    def rows(self, practice: bool = False) -> dict[int, dict[str, Any]]:
        """By the number of their line."""
        numbered = enumerate(self.lines, start=2)
        rows = {number: line["row"] for number, line in numbered if "row" in line}
        return {
            number: row for number, row in rows.items() if bool(row.get("practice")) == practice
        }

    @property
    def questionnaires(self) -> list[dict[str, Any]]:
        return [line["questionnaire"] for line in self.lines if "questionnaire" in line]

    def answers(self, free_text: bool = False) -> dict[str, Any]:
        """The person's columns. Free text may tell who they are, so it is not among the trials."""
        found: dict[str, Any] = {}
        for each in self.questionnaires:
            found |= each["columns"] | (each["free_text"] if free_text else {})
        checks = [passed for each in self.questionnaires for passed in each["checks"]]
        return found | (
            {"failed_checks": checks.count(False)} if self.header.get("checked") else {}
        )

    @property
    def finished(self) -> bool:
        answered = len(self.questionnaires) >= self.header.get("questionnaires", 0)
        return bool(answered and len(self.rows()) >= self.header["planned"])

    @property
    def withdrawn(self) -> bool:
        return bool(self.header.get("withdrawn"))


def _is_whole(line: Any) -> bool:
    if not isinstance(line, dict) or not isinstance(line.get("row", {}), dict):
        return False
    form = line.get("questionnaire")
    parts = _QUESTIONNAIRE.items()
    return form is None or (
        isinstance(form, dict) and all(isinstance(form.get(key), kind) for key, kind in parts)
    )


def parse_session(path: Path, content: bytes) -> SessionFile:
    """A last line that was cut short was never acknowledged, and does not count."""
    lines = []
    for number, text in enumerate(content.split(b"\n")[:-1], start=1):
        try:
            line = json.loads(text)
        except (ValueError, RecursionError):
            line = None
        if not _is_whole(line):
            raise InputError(f"{path}, line {number} is damaged. Restore the file from a copy.")
        lines.append(line)
    header = lines[0] if lines else {}
    if header.get(MARK, FORMAT_VERSION) not in (1, FORMAT_VERSION):
        raise InputError(
            f"{path} holds a session of format {header[MARK]}, and this whodecides reads formats "
            f"1 to {FORMAT_VERSION}. Upgrade it."
        )
    if not all(isinstance(header.get(key), kind) for key, kind in _HEADER.items()):
        raise InputError(f"{path}, line 1 is damaged. Restore the file from a copy.")
    return SessionFile(path, header, lines[1:])


class _Progress(NamedTuple):
    name: str
    group: str | None
    done: int
    planned: int
    finished: bool


def _records(session: SessionFile, name: str) -> list[dict[str, Any]]:
    header = session.header
    person = {"participant": name} | {key: header[key] for key in ("number", "simulated")}
    person |= {"finished": session.finished, "answer_kind": header.get("answer_kind", "choices")}
    person |= {key: answer for key, answer in session.answers().items() if answer is not None}
    of_block: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for each in session.questionnaires:
        for block, columns in each.get("of_block", {}).items():
            of_block[block] |= columns
    records = [person | of_block[str(row.get("block"))] | row for row in session.rows().values()]
    for record in records:
        if "coherence" in record:  # format 1 counted only the reloads that showed the dots again
            record.setdefault("dots_repeated", record.get("reloads", 0))
    return records


class SessionReader:
    """Turns sessions into rows of trials, and then says what needs saying about them all.

    Closing the page is how people withdraw, so an unfinished session gives no rows unless asked.
    """

    def __init__(self, cells: Cells, unfinished: bool) -> None:
        self.cells, self.unfinished = cells, unfinished
        self.simulated: set[Path] = set()
        self.studies: set[str] = set()
        self.names: dict[tuple[str, bool], str] = {}
        self.done: dict[Path, _Progress] = {}

    def _name(self, header: dict[str, Any]) -> str:
        """Someone who came twice has one name, so that their second run is noticed."""
        name = self.names.setdefault(
            (header["participant"], header["simulated"]), pseudonym(header)
        )
        self.cells.real_ids[name] = header["participant"]
        return name

    def _keep_conditions(self) -> None:
        """The study named them, so None is no gap, even before anyone is in another."""
        for key in _CONDITIONS if self.done else ():
            levels = sorted(set(self.cells.text.get(key, ())) - {""})
            if any(map(is_missing, levels)):
                self.cells.declared[key] = Declared.of_levels(levels, ordered=False)

    def _share_columns(self) -> None:
        """A column that a person's condition lacks is empty by design, and needs no note."""
        cells = self.cells
        if len(self.studies) == 1 and all(file in self.done for file in cells.files):
            cells.keys_by_file = [list(cells.headers) for _ in cells.files]

    def blocks(self, path: Path, content: bytes) -> list[Block]:
        session = parse_session(path, content)
        header, rows = session.header, session.rows()
        self.simulated |= {path} if header["simulated"] else set()
        self.studies.add(str(header.get("study")))
        name = self._name(header)
        progress = (len(rows), header["planned"], session.finished)
        self.done[path] = _Progress(name, header.get("group"), *progress)
        if not (session.finished or self.unfinished):
            return []
        if practice := list(session.rows(practice=True)):
            self.cells.left_out["practice", path] += practice
        records = _records(session, name)
        numbers = np.array(list(rows), dtype=int)
        return [
            Block(block.header, block.text, numbers[block.numbers - 1])
            for block in records_blocks(path, records, 0, [0] * len(records))
        ]

    def why_no_trials(self) -> str:
        """For sessions that gave no rows."""
        if not any(each.done for each in self.done.values()):
            return "nobody has got past the practice yet, so there are no trials."
        remedy = (
            f" If your consent allows it, read the others with the column map `{WITH_UNFINISHED}`."
        )
        return f"nobody has finished yet, so there are no trials.{remedy * self.cells.mapped}"

    def _about_unfinished(self) -> None:
        everybody = list(self.done.values())
        if not (short := [each for each in everybody if not each.finished]):
            return
        named = [f"{quoted(x.name)} ({x.done} of {x.planned} trials)" for x in short[:8]]
        found = f"Unfinished: {len(short):,} of {counted(len(everybody), 'session')}, "
        found += f"{'first' if short[8:] else 'namely'} {', '.join(named)}."
        started, left = (Counter(x.group for x in some if x.group) for some in (everybody, short))
        if len(started) > 1:  # people who leave one condition more than another bias its contrast
            shares = (
                f"{left[group]} of {count} in {quoted(group)}" for group, count in started.items()
            )
            found += f" That is {', '.join(shares)}."
        if self.unfinished or not any(each.done for each in short):
            self.cells.notes.append(found)
        elif self.cells.mapped:
            self.cells.warn(
                f"{found} {_LEFT_OUT} If your consent lets you use them:", WITH_UNFINISHED
            )
        else:
            self.cells.warn(f"{found} {_LEFT_OUT}")

    def conclude(self) -> None:
        cells = self.cells
        scripted = [index for index, file in enumerate(cells.files) if file in self.simulated]
        if scripted and len(scripted) < len(cells.files):
            cells.drop_files(scripted, "a script played it")
            self.done = {path: x for path, x in self.done.items() if path not in self.simulated}
            if cells.text.empty:
                raise InputError(f"{cells.files[0].parent}: {self.why_no_trials()}")
            cells.warn(f"Left out {counted(len(scripted), 'simulated session')} among people's.")
        elif scripted:
            cells.warn("These sessions are simulated: a script played them, and no person did.")
        self._keep_conditions()
        self._share_columns()
        if len(self.studies) > 1:
            cells.warn("These sessions come from studies with different settings, and are pooled.")
        self._about_unfinished()
