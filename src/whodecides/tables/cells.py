"""The cells of one or more files as one table of text, which remembers each row's place."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.declared import Declared
from whodecides.tables.sources import JATOS_RESULT
from whodecides.tables.spelling import (
    YES_NO,
    clean_column,
    counted,
    decimal_marks,
    is_missing,
    is_number,
    name_key,
    quoted,
)
from whodecides.tables.views import UNCALCULATED

LeftOut = dict[tuple[str, Path], list[int]]
"""Row numbers, by reason and file."""
IN_PART = "some of its trials: "
"""Leads the reason where a row holds several trials, and the others are kept."""
ROW_NAMES = "row_names"
"""Our name for a first column with no header, in which R and pandas write ids or row numbers."""
_NONE = pd.Series([], dtype=bool)


def row_ranges(numbers: list[int]) -> list[str]:
    """[1, 2, 3, 7] as ["1-3", "7"]."""
    rows = np.sort(numbers)
    breaks = np.diff(rows) > 1
    firsts, lasts = rows[np.r_[True, breaks]], rows[np.r_[breaks, True]]
    return [f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]


def left_out_notes(left_out: LeftOut) -> list[str]:
    counts, first = defaultdict[str, int](int), dict[str, str]()
    for (reason, file), numbers in left_out.items():
        counts[reason] += len(numbers)
        first.setdefault(reason, f"{file}, row {min(numbers)}")
    return [
        f"Left out {'some trials of ' * why.startswith(IN_PART)}{counted(n, 'row')}: "
        f"{why.removeprefix(IN_PART)} (first {first[why]})."
        for why, n in counts.items()
    ]


def _no_rows() -> np.ndarray:
    return np.empty(0, int)


def _telling_folders(files: list[Path]) -> list[str] | None:
    """Where the paths first part. An archive that holds several people's folders is passed over."""
    levels = list(zip(*(file.parts[:-1] for file in files), strict=False))
    first = next((n for n, parts in enumerate(levels) if len(set(parts)) > 1), None)
    if first is None:
        return None
    if all(part.lower().endswith((".zip", ".jrzip")) for part in levels[first]):
        for inner in levels[first + 1 :]:
            if (
                len(set(levels[first]))
                < len(set(inner))
                == len({*zip(levels[first], inner, strict=True)})
            ):
                return list(inner)
    return list(levels[first])


@dataclass
class Cells:
    text: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A column for each name key. The index counts data rows across the files."""
    headers: dict[str, str] = field(default_factory=dict)
    """Each name key as it was first spelt."""
    files: list[Path] = field(default_factory=list)
    keys_by_file: list[list[str]] = field(default_factory=list)
    sparse: set[Path] = field(default_factory=set)
    """JSON files, which name a column only if one of their rows has a value for it."""
    file_index: np.ndarray = field(default_factory=_no_rows)
    row_number: np.ndarray = field(default_factory=_no_rows)
    array: np.ndarray = field(default_factory=_no_rows)
    """Which JSON array of its file a row is from, and 0 in other files."""
    left_out: dict[tuple[str, Path], list[int]] = field(default_factory=lambda: defaultdict(list))
    """Row numbers, by reason and file."""
    notes: list[str] = field(default_factory=list)
    doubts: list[tuple[str, list[str]]] = field(default_factory=list)
    """What may mean something else, each with the lines of a column map that settle it."""
    declared: dict[str, Declared] = field(default_factory=dict)
    """By name key."""
    declaring: set[Path] = field(default_factory=set)
    """The files that declare anything."""
    unread_subfolders: list[Path] = field(default_factory=list)
    """The folders whose subfolders hold data, and were left alone."""
    real_ids: dict[str, str] = field(default_factory=dict)
    """By pseudonym, for sessions of our experiment. No message may show one."""
    mapped: bool = False
    """Whether the command takes a column map, so that a remedy may name one."""
    decimal: str | None = None
    has_workbook: bool = False
    lengthened: bool = False
    """Whether a file's row held several trials, which now share its number."""

    def place(self, row: int) -> str:
        return f"{self.files[self.file_index[row]]}, row {self.row_number[row]}"

    def refuse(self, bad: pd.Series, problem: str | Callable[[int], str]) -> None:
        """Stop at the first row that is `bad`, if any is."""
        if bad.any():
            row = int(bad.idxmax())
            cause = problem if isinstance(problem, str) else problem(row)
            raise InputError(f"{self.place(row)}: {cause}")

    def warn(self, cause: str, *map_lines: str) -> None:
        if (doubt := (cause, list(map_lines))) not in self.doubts:
            self.doubts.append(doubt)

    def leave_out(self, which: pd.Series, reason: str) -> None:
        rows = which.index[which]
        places = list(zip(self.file_index[rows], self.row_number[rows].tolist(), strict=True))
        if self.lengthened:
            places, reason = list(dict.fromkeys(places)), f"{IN_PART}{reason}"
        for file, number in places:
            self.left_out[reason, self.files[file]].append(number)

    def has(self, name: str) -> bool:
        return name_key(name) in self.headers

    def spelt(self, key: str) -> str:
        """A header without the number that sets apart Q1_11 and Q11_1, which share a key."""
        return self.headers[key].rsplit(" ", 1)[0] if " " in key else self.headers[key]

    def raw(self, name: str) -> pd.Series:
        key = name_key(name)
        if f"{key} 2" in self.headers:
            file = next(f for f, keys in self.keys_of_files() if f"{key} 2" in keys)
            raise InputError(
                f"{file} has two columns called {quoted(self.headers[key])}, "
                "but for case and spacing. Rename or remove one."
            )
        return self.text[key]

    def keys_of_files(self) -> list[tuple[Path, list[str]]]:
        return list(zip(self.files, self.keys_by_file, strict=True))

    def uncalculated(self, text: pd.Series) -> pd.Series:
        return text == UNCALCULATED if self.has_workbook else _NONE

    def refuse_uncalculated(self, text: pd.Series) -> None:
        self.refuse(
            self.uncalculated(text),
            f"the formulas in {quoted(self.headers.get(str(text.name), text.name))} have no saved "
            "values, as they were never calculated. Open the workbook in Excel or LibreOffice, "
            "recalculate it and save it.",
        )

    def clean(self, text: pd.Series) -> pd.Series:
        self.refuse_uncalculated(text)
        cleaned = clean_column(text, self.decimal, lambda: self._marks)
        declared = self.declared.get(str(text.name))
        return cleaned.mask(text.isin(list(declared.labels)), text) if declared else cleaned

    def gap_words(self, but: str) -> set[str]:
        """The words for nothing that stand among numbers, or yes and no, in other columns."""
        return set().union(*(words for key, words in self._gap_words.items() if key != but))

    @cached_property
    def _gap_words(self) -> dict[str, set[str]]:
        found = {}
        for key in self.text:
            values = {text.strip() for text in self.text[key].unique()[:200].tolist()}
            rest = [text for text in values if not is_missing(text)]
            if all(is_number(x.replace(",", ".")) or x.lower() in YES_NO for x in rest):
                found[key] = values - {*rest}
        return found

    @cached_property
    def _marks(self) -> set[str]:
        return set().union(*(decimal_marks(self.text[key].unique()) for key in self.text))

    def file_names(self) -> np.ndarray:
        """For each row, its file's name without the extension, which may name a person.

        Where names do not tell files apart, a folder stands in. JATOS has one for each person,
        which holds one for each component of the study.
        """
        names = [file.stem for file in self.files]
        if len(names) > 1 and 2 * Counter(names).most_common(1)[0][1] > len(names):
            names = _telling_folders(self.files) or names
        for index, file in enumerate(self.files):
            results = (folder for folder in file.parents if JATOS_RESULT.fullmatch(folder.name))
            if result := next(results, None):
                names[index] = result.parent.name or result.name
        return np.array(names, dtype=object)[self.file_index]

    def take_rows(self, rows: np.ndarray) -> None:
        """Rows may repeat. The index counts them anew."""
        self.text = self.text.iloc[rows].reset_index(drop=True)
        self.file_index, self.row_number = self.file_index[rows], self.row_number[rows]
        self.array = self.array[rows]

    def drop_files(self, indices: Collection[int], why: str) -> None:
        """With their rows, and the columns that no other file has."""
        self.notes += [f"{self.files[index]} was skipped: {why}." for index in sorted(indices)]
        kept = [index for index in range(len(self.files)) if index not in indices]
        self.take_rows(np.flatnonzero(np.isin(self.file_index, kept)))
        self.file_index = np.searchsorted(kept, self.file_index)
        self.files = [self.files[index] for index in kept]
        self.keys_by_file = [self.keys_by_file[index] for index in kept]
        keys = set().union(*self.keys_by_file)
        self.headers = {key: header for key, header in self.headers.items() if key in keys}
        self.text = self.text[list(self.headers)]

    def drop_column(self, key: str) -> None:
        del self.headers[key], self.text[key]
        self.keys_by_file = [[each for each in keys if each != key] for keys in self.keys_by_file]
