"""A file as people really save it gives the table of the clean one."""

import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.tables import sources
from whodecides.trials import read_data, read_trials

CLEAN = """\
participant,trial,asked,own_correct,advice_correct,confidence,coherence,side
007,1,1,0,1,low,-0.05,left
007,2,0,1,,high,0.25,right
007,10,1,1,0,medium,1.125,left
7,1,0,0,,low,0.01,
Zoë,1,1,,1,,-0.3,right
"""
HEADER, *ROWS = CLEAN.splitlines()
EXPECTED = pd.DataFrame(
    {
        "participant": ["007", "007", "007", "7", "Zoë"],
        "trial": [1, 2, 10, 1, 1],
        "asked": [1, 0, 1, 0, 1],
        "own_correct": [0, 1, 1, 0, np.nan],
        "advice_correct": [1, np.nan, 0, np.nan, 1],
        "final_correct": [np.nan, 1, np.nan, 0, np.nan],
        "feedback": 1,
        "confidence": pd.Categorical(
            ["low", "high", "medium", "low", None], ["low", "medium", "high"], ordered=True
        ),
        "coherence": [-0.05, 0.25, 1.125, 0.01, -0.3],
        "side": ["left", "right", "left", None, "right"],
    }
)


def lines(*rows):
    return "\n".join(rows) + "\n"


def with_cells(change, columns=range(8)):
    changed = (
        ",".join(change(cell) if i in columns else cell for i, cell in enumerate(row.split(",")))
        for row in ROWS
    )
    return lines(HEADER, *changed)


def binary_as(no, yes):
    return with_cells(lambda cell: {"0": no, "1": yes}.get(cell, cell), (2, 3, 4))


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


TYPED = [HEADER.split(",")] + [
    [float(c) if i and re.fullmatch(r"[-\d.]+", c) else c or None for i, c in enumerate(cells)]
    for cells in (row.split(",") for row in ROWS)
]
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": with_cells(lambda cell: f'"{cell.replace(".", ",")}"'),
    "Excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": CLEAN.replace("ë", "e\u0308"),
    "headers": lines(
        " Participant ,TRIAL,Asked,Own Correct,adviceCorrect,CONFIDENCE,Coherence, Side", *ROWS
    ),
    "padding": with_cells(lambda cell: f" {cell} "),
    "title rows": 'Study 2, "pilot"; trial log\nparticipant,all\n\n' + CLEAN,
    "empty rows": lines("", HEADER, ",,,,,,,", *ROWS[:2], "", "  ", *ROWS[2:], ""),
    "yes/no": binary_as("No", "yes"),
    "true/false": binary_as("FALSE", "True"),
    "1.0": with_cells(lambda cell: cell and f"{cell}.0", (1, 2, 3, 4)),
    "NA": with_cells(lambda cell: cell or "NA"),
    "null": with_cells(lambda cell: cell or "null"),
    "None": with_cells(lambda cell: cell or "None"),
    "rows reversed": lines(HEADER, *ROWS[::-1]),
    "columns reversed": lines(*(",".join(row.split(",")[::-1]) for row in [HEADER, *ROWS])),
    "R's row names": lines(f'"",{HEADER}', *(f"{i},{row}" for i, row in enumerate(ROWS))),
    "joined files": lines(HEADER, *ROWS[:3], HEADER, *ROWS[3:]),
    "PsychoPy": lines(
        f"{HEADER},welcome.keys,",
        "007,,,,,,,,space,",
        *(re.sub("(left|right)", r"['\1']", row) + ",," for row in ROWS),
    ),
    "totals": CLEAN + "Total,15,3,2,2,,,\n",
    "Gorilla": CLEAN + "END OF FILE\n",
    "Qualtrics": lines(
        HEADER, "Who,Which,Did you ask?,a,b,c,d,e", ",".join(['"{""ImportId"":""Q""}"'] * 8), *ROWS
    ),
    "older Qualtrics": lines(HEADER, "Who,Which,Did you ask?,a,b,c,d,e", *ROWS),
    "xlsx": workbook(data=TYPED),
    "xlsx with notes": workbook(notes=[["Run in May"]], data=[["Study 2"], [], *TYPED]),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(read, form):
    pd.testing.assert_frame_equal(read(FORMS[form], name="data.txt").table, EXPECTED)


def test_one_file_for_each_participant(tmp_path):
    for person in ("007", "7", "Zoë"):
        rows = [row for row in [HEADER, *ROWS] if row.split(",")[0] in (person, "participant")]
        text = lines(*(row.split(",", 1)[1] for row in rows))
        text = text.replace(",", ";").replace(".", ",") if person == "7" else text
        (tmp_path / f"{person}.csv").write_text(text, encoding="utf-8")
    (tmp_path / "README.txt").write_text("Collected in May, by Ann.\n")
    (tmp_path / "aborted.csv").touch()
    (tmp_path / "7.psydat").write_bytes(b"\0\1")
    reading = read_trials([tmp_path, tmp_path / "7.csv"])
    pd.testing.assert_frame_equal(reading.table, EXPECTED)
    assert all(name in " ".join(reading.notes) for name in ("README", "aborted", "7.psydat"))


def test_every_row_is_a_trial_or_is_accounted_for(read):
    reading = read(lines("Title", HEADER, "007,,,,,,,", *ROWS, "", "7,2,,,,,,", "END OF FILE"))
    rows = {reason.split(",")[0]: numbers for (reason, _), numbers in reading.left_out.items()}
    assert rows == {
        "above the header": [1],
        "no trial number": [3],
        "empty": [9],
        "`asked` is empty": [10],
        "a lone cell of text": [11],
    }
    assert len(reading.table) == 5


def test_a_workbook_s_leading_zeros_count_as_shown(read):
    book = openpyxl.Workbook()
    for row in (["participant", "trial", "asked"], [7, 1, True], [7, 1, False]):
        book.active.append(row)
    book.active["A2"].number_format = "000"
    book.save(content := io.BytesIO())
    table = read(content.getvalue()).table
    assert table[["participant", "asked"]].to_numpy().tolist() == [["007", 1], ["7", 0]]


def test_two_sheets_of_data_need_a_choice(read):
    content = workbook(pilot=TYPED[:2], main=TYPED)
    with pytest.raises(InputError, match="'pilot', 'main' could each be the data"):
        read(content)
    pd.testing.assert_frame_equal(read(content, "sheet: Main").table, EXPECTED)


@pytest.mark.parametrize(
    ("cells", "columns", "expected"),
    [
        (["1,250", "0,5"], None, [1.25, 0.5]),
        (["1,250", "0.5"], None, [1250, 0.5]),
        (["1.250", "2.000,5"], None, [1250, 2000.5]),
        (["1.250", "2.500"], None, [1.25, 2.5]),
        (["1,250", "2,500"], 'decimal: ","', [1.25, 2.5]),
        (["1,250", "2,500"], 'decimal: "."', [1250, 2500]),
        (["−1,5e-1", "12,5 %"], None, [-0.15, 0.125]),
    ],
)
def test_number_spellings(read, cells, columns, expected):
    text = f"participant;trial;asked;difficulty\na;1;0;{cells[0]}\na;2;0;{cells[1]}\n"
    assert read(text, columns).table["difficulty"].tolist() == expected


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_ROWS", 4, "4 rows"), ("MAX_MB", 1e-4, "0.0001 MB"), ("MAX_CELLS", 39, "39 cells")],
)
def test_limits_cover_all_files_together(tmp_path, monkeypatch, limit, value, message):
    (tmp_path / "a.csv").write_text(lines(HEADER, *ROWS[:3]))
    (tmp_path / "b.csv").write_text(lines(HEADER, *ROWS[3:]), encoding="utf-8")
    monkeypatch.setattr(sources, limit, value)
    with pytest.raises(InputError, match=f"over the limit of .*{message}"):
        read_trials(tmp_path)


def test_too_many_rows_are_refused(read):
    with pytest.raises(InputError, match="limit of 2,000,000 rows"):
        read("participant,trial,asked\n" + "a,1,0\n" * 2_100_000)


def test_a_workbook_counts_as_unpacked(read, monkeypatch):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 2_000_000)
    monkeypatch.setattr(sources, "MAX_MB", 1)
    with pytest.raises(InputError, match="1 MB"):
        read(content.getvalue())


def test_a_first_row_of_odd_numbers_is_no_second_header(tmp_path):
    (tmp_path / "items.csv").write_text("item;truth;advice\nfirst;1 232,5;?\nb;2;3\nc;4;5\n")
    assert len(read_data(tmp_path / "items.csv").table) == 3
