"""Finding the table in a file: its header, and the rows around it and in it that are not data."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.cells import Cells
from whodecides.tables.spelling import counted, is_missing, listed, name_key, plain, quoted
from whodecides.tables.views import UNCALCULATED, Row, View, regularity

LONE_CELL = "a lone cell of text, such as END OF FILE"
ANOTHER_HEADER = "another header"
_UNIT = re.compile(r"[-–]|[(\[].*[)\]]")
_NUMBER = re.compile(r"\s*[+-]?\d[\d.,]*\s*")
TOTALS = "a row of totals"
_TOTAL = r"(?:grand |sub-?)?totals?|(?:gesamt)?summe|gesamt"
SUMMARY_WORD = rf"\s*(?:{_TOTAL}|sum|average|avg|mean|median|sd|count|overall|mittelwert)\s*:?\s*"
_SUBTOTAL = rf"\s*(?:.+ )?(?:{_TOTAL})\s*:?\s*"
_FIGURE = re.compile(rf"[-+−]?[\d.,\s'’]*(?:[eE][-+]?\d+)?%?|=.*|#DIV/0!|{UNCALCULATED}")
_LAST_ROWS, _FIRST_COLUMNS = 4, 3
_PREVIEWS = {
    "status": ("survey preview", "survey test", "survey preview spam", "offline survey preview"),
    "distributionchannel": ("preview", "test"),
}
_PREVIEW_CODES = ("1", "2", "9", "17")


@dataclass(frozen=True)
class Layout:
    view: View
    head: list[Row]
    header_index: int
    matches: int
    """How many of the wanted columns the header has."""

    @property
    def header(self) -> Row:
        return _names(self.head[self.header_index])


def _names(row: Row) -> Row:
    return plain([cell.strip("\ufeff") for cell in row])


def _layout(view: View, wanted: Collection[str]) -> Layout | None:
    head = view.head()
    if not any(cell.strip() for row in head for cell in row):
        return None
    matches = [len({name_key(cell) for cell in row if len(cell) < 500} & {*wanted}) for row in head]
    if max(matches) > 1:
        # Files may have been joined, of which a later one has more columns.
        enough = min(max(matches), max(3, max(matches) // 2 + 1))
        first = next(i for i, count in enumerate(matches) if count >= enough)
        best = matches.index(max(matches))
        index = first if len(head[first]) > len(head[best]) // 2 and best > first + 1 else best
        return Layout(view, head, index, max(matches))
    # One match may be a word in a title or a cell. Take the first row that is nearly full.
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if head[0][:1] == [""] and all(head[0][1:]) and filled[0]:
        filled[0] += 1  # R gives its row names no header
    index = next(i for i, count in enumerate(filled) if count > 0.7 * max(filled))
    return Layout(view, head, index, matches[index])


def find_layout(
    file: Path, views: list[View], wanted: Collection[str], sheet: str | None, mapped: bool
) -> Layout | None:
    """The view and header row that show most of the `wanted` name keys. None for an empty file."""
    sheets = [view.sheet for view in views if view.sheet is not None]
    if sheet is not None and sheets:
        views = [view for view in views if name_key(str(view.sheet)) == name_key(sheet)]
        if not views:
            raise InputError(f"{file} has no sheet {quoted(sheet)}. Choose from {listed(sheets)}.")
    layouts = [layout for view in views if (layout := _layout(view, wanted))]
    if not layouts:
        return None
    best = max(layouts, key=lambda layout: (layout.matches, regularity(layout.head)))
    rivals = [layout.view.sheet for layout in layouts if layout.matches >= min(best.matches, 3)]
    if sheets and len(rivals) > 1 and best.matches > 1:
        raise InputError(
            f"{file}: the sheets {listed(rivals)} could each be the data. "
            f"{'Name one with `sheet:` in a column map, or save' if mapped else 'Save'} "
            "each as its own file."
        )
    return best


def _holds_units(row: Row, later: list[Row]) -> bool:
    """As in `,ms,(years)`: words that stand only above columns of numbers."""
    said = {i: cell.strip() for i, cell in enumerate(row) if cell.strip()}
    below = [each[i].strip() for each in later for i in said if i < len(each)]
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in below)
    if any(map(_NUMBER.fullmatch, said.values())) or numbers <= 0.8 * sum(map(bool, below)):
        return False
    return 0 not in said or all(map(_UNIT.fullmatch, said.values()))


def _holds_wording(header: Row, row: Row, later: list[Row]) -> bool:
    """Whether a row has the questions, and is not a first person who answered in words."""
    said = {i: cell.strip() for i, cell in enumerate(row) if cell.strip()}
    names, wording = ([name_key(cell) for cell in each] for each in (header, row))
    if 2 * len(said) <= len(header) or (names != wording and set(names) == set(wording)):
        return False
    if "responseid" in wording and names != wording:
        return True
    answers = {i: {each[i].strip() for each in later if i < len(each)} - {""} for i in said}
    wordless = any(_NUMBER.fullmatch(x) or not any(map(str.isalpha, x)) for x in said.values())
    if wordless or any(is_missing(x) or x in answers[i] for i, x in said.items()):
        return False
    numeric = sum(any(map(_NUMBER.fullmatch, cells)) for cells in answers.values())
    asked = [i for i, x in said.items() if "?" in x and not any("?" in y for y in answers[i])]
    echoed = any(name == x for name, x in zip(names, wording, strict=False)) and names != wording
    return numeric > 1 or len(asked) > 1 or (echoed and bool(numeric or asked))


def _extra_header_rows(layout: Layout) -> int:
    """Qualtrics follows the header with the questions' wording, and often a row of ImportIds."""
    below = layout.head[layout.header_index + 1 :]
    filled = [(count, row) for count, row in enumerate(below, start=1) if "".join(row).strip()]
    for count, row in filled[:2]:
        if any(cell.strip().startswith('{"ImportId"') for cell in row):
            return count
    below = [row for _, row in filled]
    if len(below) < 2:
        return 0
    extra = _holds_units(below[0], below[1:]) or _holds_wording(layout.header, below[0], below[1:])
    return filled[0][0] * extra


def _is_header(row: Row, keys: set[str]) -> bool:
    """Whether a row names mostly the columns of the header, in any order."""
    names = [name_key(cell) for cell in row if cell.strip()]
    known = len(keys.intersection(names))
    return known > 1 and 2 * known > len(names) and not any(map(_NUMBER.fullmatch, row))


def classify_rows(file: Path, layout: Layout) -> Iterator[tuple[int, Row, str]]:
    """Each row but the header: its number, its cells, and why it is not data, if it is not."""
    raw_header = layout.head[layout.header_index]
    width, first_name = len(raw_header), raw_header[0]
    keys = {name_key(name) for name in raw_header} - {""}
    # Only rows that begin or end like a header are worth a closer look.
    cases = (str, str.lower, str.upper, str.title, str.capitalize)
    spellings = {case(name) for name in (*raw_header, *layout.header) if name for case in cases}
    rows = enumerate(layout.view.rows(layout.header_index), start=1)
    for number, row in islice(rows, layout.header_index):
        yield number, row, "above the header" if "".join(row).strip() else "empty"
    next(rows)
    for number, row in islice(rows, _extra_header_rows(layout)):
        yield number, row, "an extra header row"
    for number, row in rows:
        reason = ""
        if not "".join(row[1:]).strip():
            if not row or not row[0].strip("` \t\u00a0"):  # or the fence of a code block
                reason = "empty"
            elif width > 1 and not _NUMBER.fullmatch(row[0]):
                reason = LONE_CELL
        elif row[0].lstrip("\ufeff") == first_name and row[1:] == raw_header[1:]:
            reason = "the header again"
        elif not spellings.isdisjoint((*row[:3], row[-1])) and _is_header(row, keys):
            raw_header, width, first_name = row, len(row), row[0].lstrip("\ufeff")
            row, reason = _names(row), ANOTHER_HEADER
        elif row[0].startswith("#") and len(row) < width - 1:
            reason = "a comment"
        elif len(row) > width and layout.view.sheet is None and "".join(row[width:]).strip():
            raise InputError(
                f"{file}, row {number} has {len(row)} cells and the header has {width}. "
                "Put quotes around cells that hold the separator, or add the missing header."
            )
        yield number, row, reason


def _only_figures(rows: pd.DataFrame, but: str) -> pd.Series:
    rest = rows.drop(columns=but)
    return rest.map(lambda x: is_missing(x) or bool(_FIGURE.fullmatch(x.strip()))).all(axis=1)


def _totals(cells: Cells) -> pd.Series:
    """Rows of one such word and figures. The word is no label, such as a state called "sum"."""
    text, found = cells.text, pd.Series(False, index=cells.text.index)
    last = text.groupby(cells.file_index).tail(_LAST_ROWS)
    for position, key in enumerate(text):
        ending = last[last[key].str.fullmatch(SUMMARY_WORD, case=False)]
        if len(ending):
            ending = ending[_only_figures(ending, key)]
            elsewhere = text[key].drop(ending.index)
            ending = ending[~ending[key].isin(elsewhere[elsewhere.isin(ending[key])])]
            ending = ending[
                ~ending.assign(file_=cells.file_index[ending.index]).duplicated(
                    [key, "file_"], keep=False
                )
            ]
            # Below its totals a file holds nothing else.
            rest = pd.Series(last.index.difference(ending.index))
            end = rest.groupby(cells.file_index[rest]).max().reindex(cells.file_index[ending.index])
            found[ending.index[ending.index > end.to_numpy()]] = True
        if position < _FIRST_COLUMNS:
            words = pd.Series(text[key].unique())
            rows = text[text[key].isin(words[words.str.fullmatch(_SUBTOTAL, case=False)])]
            if 0 < len(rows) < len(text) / 2:
                filled = text.columns[(text.drop(rows.index) != "").all()]
                if (_only_figures(rows, key) & (rows[filled] == "").any(axis=1)).all():
                    found[rows.index] = True
    return found


def _previews(cells: Cells) -> pd.Series:
    found = pd.Series(False, index=cells.text.index)
    for key, words in _PREVIEWS.items():
        if key in cells.headers and (key == "status" or cells.has("ResponseId")):
            codes = _PREVIEW_CODES if key == "status" and _is_qualtrics(cells) else ()
            found |= cells.text[key].str.strip().str.lower().isin([*words, *codes])
    return found


def _is_qualtrics(cells: Cells) -> bool:
    """Its numeric export gives `Status` as a code. Other files may have such a column too."""
    return cells.has("ResponseId") and cells.text["responseid"].str.startswith("R_").any()


def drop_rows_of_no_data(cells: Cells) -> None:
    totals, previews = _totals(cells), _previews(cells)
    cells.leave_out(totals, TOTALS)
    if previews.any() and (previews | totals).all():
        cells.warn("Every row is a preview or a test from Qualtrics, and none is a participant's.")
        previews[:] = False
    elif previews.any():
        cells.leave_out(previews, "a preview or a test from Qualtrics")
        cells.notes.append(
            f"Qualtrics marks {counted(int(previews.sum()), 'row')} as a preview or a test. "
            "Those are not participants."
        )
    if (totals | previews).any():
        cells.take_rows(np.flatnonzero(~(totals | previews)))
