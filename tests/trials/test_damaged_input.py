"""Whatever the input, the readers give a valid table or an `InputError`."""

import csv
import io
import json
import random
import zipfile
from contextlib import suppress

import openpyxl
import pandas as pd
import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from whodecides._support.errors import InputError
from whodecides.trials import as_trials, metrics, read_trials, write_trials

pytestmark = pytest.mark.filterwarnings("error")
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

DATA = """\
participant,trial,asked,truth,initial,advice,final,confidence,difficulty,feedback,episode,note
a,1,1,L,R,L,L,low,0.5,1,1,x
a,2,0,R,R,L,R,high,1.5,0,2,y
b,1,1,R,L,L,R,medium,2,1,1,z
"""
MAP = """\
keep: {note: {not: q}, difficulty: {above: 0}}
order: [episode, trial]
join_rows: true
asked: {from: asked, values: {1: yes}, where: {truth: [L, R]}, otherwise: 0}
confidence: {from: confidence, levels: [low, medium, high]}
difficulty: {from: difficulty, reverse: [0, 2]}
other: {kind: {from: note, contains: x}}
"""
AWKWARD = ["", "NA", "none", "0", "1", "2", "-", "007", "1,5", "1,250", "1e999", "1e20", "50%", "٣"]
AWKWARD += ["=1+1", "'=1", "<script>", "$x$", "../a", "['a']", "a\rb", 'a"b', "yes", "#", "1 - a"]
cells = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8"), max_size=4)


@st.composite
def damaged(draw, content):
    content = bytearray(content)
    pieces = st.sampled_from([b'"', b",", b";", b"\n", b":", b"{", b"*", b"\0", b"\xff", b""])
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        length = draw(st.sampled_from([0, 1, 1, 5, 40, 10_000]))
        content[start : start + length] = draw(pieces | st.binary(max_size=3))
    return bytes(content)


def workbook():
    book = openpyxl.Workbook()
    for row in csv.reader(io.StringIO(DATA)):
        book.active.append(row)
    book.save(content := io.BytesIO())
    return zipfile.ZipFile(content)


BOOK, SHEET = workbook(), "xl/worksheets/sheet1.xml"


def assert_valid(table):
    assert len(table)
    assert table["asked"].isin([0, 1]).all()
    assert not table.duplicated(["participant", "trial"]).any()
    assert table["advice_correct"][table["asked"] == 0].isna().all()


@reusing_files
@given(damaged(DATA.encode()))
def test_damaged_text(read, content):
    with suppress(InputError):
        assert_valid(read(content).table)


@reusing_files
@given(damaged(BOOK.read(SHEET)))
def test_damaged_workbook(read, sheet):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in BOOK.namelist():
            archive.writestr(name, sheet if name == SHEET else BOOK.read(name))
    with suppress(InputError):
        assert_valid(read(content.getvalue()).table)


FRAME = pd.read_csv(io.StringIO(DATA))
RECORDS = FRAME.assign(note=[{"a": [1]}, None, "x"]).to_json(orient="records")
WIDE = FRAME.pivot(index="participant", columns="trial")
WIDE.columns = [f"{trial}_{name}" for name, trial in WIDE.columns]


def archive():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr(zipfile.ZipInfo("a/data.txt"), RECORDS, zipfile.ZIP_DEFLATED)
    return content.getvalue()


EXPORTS = {
    "JSON": RECORDS.encode(),
    "JSON lines": FRAME.to_json(orient="records", lines=True).encode(),
    "ZIP": archive(),
    "a row a person": WIDE.to_csv().encode(),
}


@pytest.mark.parametrize("form", EXPORTS)
@settings(reusing_files, max_examples=25)
@given(data=st.data())
def test_damaged_exports(read, form, data):
    with suppress(InputError):
        assert_valid(read(data.draw(damaged(EXPORTS[form]))).table)


def test_damaged_spss(read, tmp_path):
    pytest.importorskip("pyreadstat").write_sav(FRAME, tmp_path / "a.sav")
    whole, rng = (tmp_path / "a.sav").read_bytes(), random.Random(0)
    assert len(read(whole).table) == 3
    for _ in range(12):
        place = rng.randrange(len(whole))
        with suppress(InputError):
            rest = rng.choice([b"", whole[place + 1 :]])
            assert_valid(read(whole[:place] + rng.randbytes(1) + rest).table)


leaves = st.none() | st.booleans() | st.floats() | st.integers() | cells
anything = leaves | st.lists(leaves, max_size=2) | st.dictionaries(cells, leaves, max_size=1)


@pytest.mark.slow
@settings(reusing_files, max_examples=30)
@given(st.integers(0, 2), st.sampled_from(list(FRAME)), anything)
def test_json_and_a_dataframe_agree_on_any_value(read, row, name, value):
    records = FRAME.to_dict("records")
    records[row][name] = value
    try:
        table = read(json.dumps(records)).table
    except InputError:
        with pytest.raises(InputError):
            read_trials(pd.DataFrame(records, dtype=object))
    else:
        pd.testing.assert_frame_equal(read_trials(pd.DataFrame(records, dtype=object)).table, table)


@reusing_files
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 11), cells), max_size=3), st.booleans())
def test_any_cells_give_an_error_or_a_table_that_survives_saving(read, tmp_path, edits, mapped):
    rows = list(csv.reader(io.StringIO(DATA)))
    for row, column, cell in edits:
        rows[row][column] = cell
    csv.writer(text := io.StringIO()).writerows(rows)
    try:
        table = read(text.getvalue(), MAP if mapped else None).table
    except InputError:
        return
    assert_valid(table)
    assert metrics.measure(as_trials(table), {})["rate"].dropna().between(0, 1).all()
    write_trials(tmp_path / "tidy.csv", table)
    pd.testing.assert_frame_equal(read_trials(tmp_path / "tidy.csv").table, table, check_exact=True)


@reusing_files
@given(damaged(MAP.encode()))
def test_damaged_map(read, content):
    with suppress(InputError):
        assert_valid(read(DATA, content.decode(errors="replace")).table)


names = st.sampled_from([*DATA.splitlines()[0].split(","), "0", "1", "L", ""])
tests = names | st.dictionaries(st.sampled_from(["is", "not", "contains", "above"]), names)
conditions = st.dictionaries(names, tests, min_size=1, max_size=1)
origins = st.one_of(
    st.fixed_dictionaries({"from": names}),
    st.fixed_dictionaries({"constant": cells}),
    st.fixed_dictionaries({"starts_at": conditions}),
    st.sampled_from([{"row_order": True}, {"file_name": True}, {"json_array": True}]),
)
steps = st.one_of(
    st.just({}),
    st.fixed_dictionaries({"where": conditions}, optional={"otherwise": cells}),
    st.fixed_dictionaries({"values": st.dictionaries(names, cells, max_size=2)}),
    st.sampled_from([{"contains": "1"}, {"levels": ["0", "1", "2"]}, {"reverse": [0, 2]}]),
    st.sampled_from([{"fold": 1}, {"cut": 0.7}, {"empty": 0}, {"carry": True}, {"key": "a"}]),
)
rules = st.builds(dict.__or__, origins, steps)


@reusing_files
@given(
    st.dictionaries(
        names | st.sampled_from(["order", "forced", "adviser", "final_confidence"]),
        rules,
        min_size=1,
        max_size=2,
    ),
    st.booleans(),
)
def test_any_rules(read, columns, join):
    with suppress(InputError):
        assert_valid(read(DATA, yaml.safe_dump(columns | {"join_rows": join})).table)
