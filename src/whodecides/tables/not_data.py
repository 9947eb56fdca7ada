"""Rows that look like data and are not: a spreadsheet's totals, and Qualtrics's previews."""

import re

import numpy as np
import pandas as pd

from whodecides.tables.cells import Cells
from whodecides.tables.names import counted
from whodecides.tables.spelling import is_missing
from whodecides.tables.views import UNCALCULATED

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
