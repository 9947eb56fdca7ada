"""Tables and a paragraph of methods for a paper, in LaTeX and in Word. All text stays text."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import docx
import pandas as pd
from pylatexenc.latexencode import UnicodeToLatexEncoder

from whodecides._support.files import write_text, writing

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ufffe\uffff]")
_PREAMBLE = r"""% Compile twice, to align the columns. Other scripts than Latin need XeLaTeX.
\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,longtable}
\begin{document}
"""
_WIDE, _LINE_CM = 28, 16.5
"""A column with a longer cell wraps, and such columns share what the others leave of the line."""
_CM_PER_CHARACTER, _CM_BETWEEN = 0.15, 0.45


def _printable(text: object) -> str:
    return _UNPRINTABLE.sub(" ", str(text))


def _latex(text: object) -> str:
    """In braces, since a row may not begin with [ or *."""
    encoder = UnicodeToLatexEncoder(unknown_char_policy="keep", unknown_char_warning=False)
    return "{" + encoder.unicode_to_latex(_printable(text)).replace("--", "-{}-") + "}"


def _column_format(table: pd.DataFrame) -> str:
    lengths = [max(len(str(cell)) for cell in [name, *column]) for name, column in table.items()]
    narrow = sum(n for n in lengths if n <= _WIDE) * _CM_PER_CHARACTER + _CM_BETWEEN * len(lengths)
    width = max((_LINE_CM - narrow) / max(sum(n > _WIDE for n in lengths), 1), 2)
    return "".join(f"p{{{width:.1f}cm}}" if n > _WIDE else "l" for n in lengths)


def write_latex(path: Path, paragraphs: Sequence[str], tables: Mapping[str, pd.DataFrame]) -> None:
    """A whole document. `tables` are by caption, and hold text."""
    parts = [_PREAMBLE, *map(_latex, paragraphs), r"\footnotesize"]
    for caption, table in tables.items():
        style = table.style.hide(axis="index").format(_latex).format_index(_latex, axis="columns")
        options = {"environment": "longtable", "column_format": _column_format(table)}
        parts.append(style.to_latex(caption=_latex(caption), hrules=True, **options))
    write_text(path, "\n\n".join([*parts, "\\end{document}\n"]))


def write_word(path: Path, paragraphs: Sequence[str], tables: Mapping[str, pd.DataFrame]) -> None:
    """As `write_latex`."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    for text in paragraphs:
        document.add_paragraph(_printable(text))
    for number, (caption, table) in enumerate(tables.items(), start=1):
        document.add_paragraph(_printable(f"Table {number}. {caption}"), style="Caption")
        grid = document.add_table(0, table.shape[1], style="Light Shading")
        for row in [table.columns, *table.itertuples(index=False)]:
            for cell, text in zip(grid.add_row().cells, row, strict=True):
                cell.text = _printable(text)
        document.add_paragraph()
    document.save(dated := io.BytesIO())
    # The same result must give the same bytes, so its members lose the time of writing.
    with writing(path) as draft, zipfile.ZipFile(dated) as old, zipfile.ZipFile(draft, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
