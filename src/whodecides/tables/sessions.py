"""The files in which `whodecides experiment serve` stores sessions, one for each participant.

A file is JSON lines. The first describes the session. Each later one holds a reply of the
participant's, and the one that completes a trial also holds that trial's `row`.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whodecides._support.errors import InputError
from whodecides.tables.cells import Cells
from whodecides.tables.declared import Declared
from whodecides.tables.ids import pseudonym
from whodecides.tables.records import Block, records_blocks
from whodecides.tables.spelling import counted, is_missing, quoted

FORMAT_VERSION = 1
MARK = "whodecides_session"
SESSION_START = b'{"%s"' % MARK.encode()
ONLY_FINISHED = "keep: {finished: 1}"
_CONDITIONS = ("condition", "between", "within")
_HEADER = {"participant": str, "number": int, "planned": int, "simulated": bool}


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
    def finished(self) -> bool:
        return bool(len(self.rows()) >= self.header["planned"])


def parse_session(path: Path, content: bytes) -> SessionFile:
    """A last line that was cut short was never acknowledged, and does not count."""
    lines = []
    for number, text in enumerate(content.split(b"\n")[:-1], start=1):
        try:
            line = json.loads(text)
        except (ValueError, RecursionError):
            line = None
        if not isinstance(line, dict) or not isinstance(line.get("row", {}), dict):
            raise InputError(f"{path}, line {number} is damaged. Restore the file from a copy.")
        lines.append(line)
    header = lines[0] if lines else {}
    if header.get(MARK, FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{path} holds a session of format {header[MARK]}, and this whodecides reads format "
            f"{FORMAT_VERSION}. Upgrade it."
        )
    if not all(isinstance(header.get(key), kind) for key, kind in _HEADER.items()):
        raise InputError(f"{path}, line 1 is damaged. Restore the file from a copy.")
    return SessionFile(path, header, lines[1:])


class SessionReader:
    """Turns sessions into rows of trials, and then says what needs saying about them all."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self.simulated: set[Path] = set()
        self.studies: set[str] = set()
        self.names: dict[tuple[str, bool], str] = {}
        self.done: dict[Path, tuple[str, int, int]] = {}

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

    def blocks(self, path: Path, content: bytes) -> list[Block]:
        session = parse_session(path, content)
        header, rows = session.header, session.rows()
        self.simulated |= {path} if header["simulated"] else set()
        self.studies.add(str(header.get("study")))
        name = self._name(header)
        self.done[path] = (name, len(rows), header["planned"])
        if practice := list(session.rows(practice=True)):
            self.cells.left_out["practice", path] += practice
        person = {"participant": name} | {key: header[key] for key in ("number", "simulated")}
        person |= {"finished": session.finished, "answer_kind": "choices"}
        records = [person | row for row in rows.values()]
        numbers = np.array(list(rows), dtype=int)
        return [
            Block(block.header, block.text, numbers[block.numbers - 1])
            for block in records_blocks(path, records, 0, [0] * len(records))
        ]

    def conclude(self) -> None:
        cells = self.cells
        scripted = [index for index, file in enumerate(cells.files) if file in self.simulated]
        if scripted and len(scripted) < len(cells.files):
            cells.drop_files(scripted, "a script played it")
            self.done = {path: x for path, x in self.done.items() if path not in self.simulated}
            cells.warn(f"Left out {counted(len(scripted), 'simulated session')} among people's.")
        elif scripted:
            cells.warn("These sessions are simulated: a script played them, and no person did.")
        self._keep_conditions()
        if len(self.studies) > 1:
            cells.warn("These sessions come from studies with different settings, and are pooled.")
        short = [
            (who, done, planned) for who, done, planned in self.done.values() if done < planned
        ]
        if not short:
            return
        each = [f"{quoted(who)} ({done} of {planned} trials)" for who, done, planned in short[:8]]
        found = f"Unfinished: {len(short):,} of {counted(len(self.done), 'session')}, "
        found += f"{'first' if short[8:] else 'namely'} {', '.join(each)}."
        if any(done for _, done, _ in short):
            cells.warn(f"{found} Their trials are kept. To leave them out:", ONLY_FINISHED)
        else:
            cells.notes.append(found)
