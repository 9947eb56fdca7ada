"""What online experiments and statistics packages export gives the table of a clean CSV file."""

import io
import json
import zipfile

import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.tables import sources
from whodecides.trials import as_trials, read_data, read_trials

COLUMNS = ["participant", "trial", "truth", "initial", "confidence", "asked", "advice", "final"]


@pytest.fixture
def people(usual):
    """Each person's trials as JSON objects, without the keys that are empty."""
    rows = json.loads(usual[COLUMNS].to_json(orient="records"))
    rows = [{key: value for key, value in row.items() if value is not None} for row in rows]
    return [rows[:8], rows[8:16], rows[16:]]


def same(table, usual, columns=None):
    columns = columns or list(usual)
    pd.testing.assert_frame_equal(table[columns], usual[columns])


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def without(key, rows):
    return [{name: value for name, value in row.items() if name != key} for row in rows]


def lines(values):
    return "\n".join(map(json.dumps, values))


@pytest.mark.parametrize("name", ["json_lines.txt", "results.zip", "stub_in_folder"])
def test_the_cases_give_the_usual(read, cases, usual, name):
    reading = read(cases / name)
    same(reading.table, usual)
    assert (len(usual), usual["asked"].sum()) == (24, 7)
    assert ("p6.csv was skipped" in " ".join(reading.notes)) == (name == "stub_in_folder")


JSON_FORMS = {
    "one array": lambda people: json.dumps([row for rows in people for row in rows], indent=2),
    "an object a line": lambda people: lines(row for rows in people for row in rows),
    "arrays end to end": lambda people: "".join(map(json.dumps, people)),
    "an array of arrays": json.dumps,
    "jsPsych's collection": lambda people: lines({"trials": rows} for rows in people),
    "an id beside the rows": lambda people: json.dumps(
        [
            {"participant": rows[0]["participant"], "data": without("participant", rows)}
            for rows in people
        ]
    ),
    "UTF-16": lambda people: lines(people).replace("\n", "\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("form", JSON_FORMS)
def test_each_form_of_json(read, people, usual, form):
    same(read(JSON_FORMS[form](people)).table, usual)


def test_an_id_that_lab_js_gives_once(read, people, usual):
    text = lines(
        [{"url": {"id": rows[0]["participant"]}}, *without("participant", rows)] for rows in people
    )
    same(read(text, "participant: {from: url, key: id, carry: true}").table, usual)
    with pytest.raises(InputError, match="json_array: true") as error:
        read(text)
    ids = read(text, str(error.value).split("\n\n")[1]).table["participant"]
    assert ids.unique().tolist() == ["data-1", "data-2", "data-3"]


def test_json_csv_archives_and_subfolders_together(tmp_path, people, usual):
    (tmp_path / "late").mkdir()
    (tmp_path / "p1.json").write_text(json.dumps(people[0]))
    pd.DataFrame(people[1]).to_csv(tmp_path / "p2.csv", index=False)
    inner = zipped({"a/p3.jsonl": lines(people[2]), "__MACOSX/a/._p3.jsonl": b"\0"})
    (tmp_path / "late/more.zip").write_bytes(zipped({"in.zip": inner, "photo.png": b"\0"}))
    (tmp_path / "p4.json").write_text('[{"participant": "p4", "trial_type": "consent"}]')
    (tmp_path / "package.json").write_text('{"name": "study", "files": ["a"]}')
    (tmp_path / "late/back").symlink_to(tmp_path)
    reading = read_trials(tmp_path)
    same(reading.table, usual)
    assert "subfolders 'late'" in reading.warnings[0]
    assert all(f"{name}.json was skipped" in " ".join(reading.notes) for name in ("p4", "package"))
    assert len(read_trials(tmp_path, {"version": 1}).table) == 16


def test_jatos_s_folders_name_the_people(read, people, usual):
    members = {
        f"study/p{n}/comp-result_{n}/data.txt": json.dumps(without("participant", rows))
        for n, rows in enumerate(people, start=1)
    }
    members["metadata.json"] = '{"data": [{"id": 1, "studyResults": []}]}'
    same(read(zipped(members), name="results.jrzip").table, usual)


def test_a_misspelt_header_is_no_stub(tmp_path, people):
    pd.DataFrame(people[0]).to_csv(tmp_path / "p1.csv", index=False)
    (tmp_path / "p2.csv").write_text("participant,trial,ask\np2,1,1\n")
    with pytest.raises(InputError, match=r"p2\.csv has no column 'asked'"):
        read_trials(tmp_path)


def test_an_archive_writes_nothing(read, tmp_path, people):
    reading = read(zipped({"../../up.json": json.dumps(people[0])}), name="a.zip")
    assert reading.files == [tmp_path / "a.zip/up.json"]
    assert [file.name for file in tmp_path.iterdir()] == ["a.zip"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": " " * 2_000_000}), "limit of 1 MB"),
        (zipped({"a.zip": zipped({"a.csv": " " * 600_000, "b.csv": " " * 600_000})}), "1 MB"),
        (zipped({f"{n}.png": "" for n in range(21)}), "limit of 20 files"),
        (
            zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d.csv": "x"})})})}),
            "3 archives",
        ),
        (zipped({"a/" * 11 + "d.csv": "x"}), "10 levels"),
        (zipped({"a.csv": "x"}, zipfile.ZIP_BZIP2), "Unpack the archive"),
        (zipped({"a.png": "x"}), "an archive with no"),
        ('[{"trial": 1}]\n[{"trial": 2, "ask', "line 2 is not valid JSON"),
        ('[{"asked": 1, "asked": 0}]', "'asked' two values"),
        ('[{"trial": 1}, 7]', "'7' where a row should be"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('// pilot\n[{"trial": 1}]', "line 1 is not valid JSON"),
        ("[]", "no rows of data"),
    ],
    ids=lambda value: value if len(value) < 40 and isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_refused(read, monkeypatch, content, message):
    monkeypatch.setattr(sources, "MAX_MB", 1)
    monkeypatch.setattr(sources, "MAX_FILES", 20)
    with pytest.raises(InputError, match=message):
        read(content)


def test_qualtrics_s_row_for_each_person(settled, cases, usual):
    table = settled(cases / "wide.csv", "one row a person")
    assert table["participant"].unique().tolist() == ["R_p1", "R_p2", "R_p3"]
    assert settled((cases / "wide.csv").read_text().replace("\n", "\n\n"), "one row").equals(table)
    same(table, usual, [name for name in usual if name not in ("participant", "confidence")])


@pytest.mark.parametrize(
    "header", ["task.{n}.player.{name}", "{name}_{n}", "{name}{n}", "T{n} {name}"]
)
def test_the_map_offered_for_a_row_a_person_works_as_printed(read, people, usual, header):
    rows = [
        {"participant.id_in_session": 1, "participant.code": trials[0]["participant"], "age": 30}
        | {header.format(n=t["trial"] + 5, name="asked_ai"): t["asked"] for t in trials[::-1]}
        | {header.format(n=t["trial"] + 5, name="rt"): 9 for t in trials}
        for trials in people
    ]
    text = pd.DataFrame([*rows, {"participant.code": "unused"}]).to_csv(index=False)
    with pytest.raises(InputError, match="one row a person") as error:
        read(text)
    table = read(text, str(error.value).split("\n\n")[1]).table
    same(table, usual, ["participant", "asked"])
    assert set(table["age"]) == {30}


def test_the_loop_s_number_is_not_taken_for_the_question_s(read):
    with pytest.raises(InputError, match=r'wide: "\{trial\}_\{column\}"'):
        read("ResponseId,Q1,1_Q5,1_Q6,2_Q5,2_Q6,Q9_1,Q9_2\nR_1,4,Yes,L,No,R,1,2\n")


def test_blocks_in_a_row_for_each_person(read):
    text = "id,b1_t11_a,b11_t1_a,b1_t2_a\nx,1,0,0\n"
    table = read(text, 'wide: "b{block}_t{trial}_{column}"\nparticipant: id\nasked: a').table
    assert table[["block", "asked"]].to_numpy().tolist() == [[1, 0], [1, 1], [11, 0]]


def test_spss(read, tmp_path, usual):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = usual[COLUMNS].astype({"confidence": float}).fillna("")
    frame.loc[0, "confidence"] = -99
    labels, missing = {"asked": {0: "no", 1: "yes"}}, {"confidence": [-99]}
    pyreadstat.write_sav(
        frame, tmp_path / "a.sav", variable_value_labels=labels, missing_ranges=missing
    )
    table = read(tmp_path / "a.sav").table
    same(table[1:], usual[1:])
    assert table["confidence"].isna()[0]
    with pytest.raises(InputError, match="damaged"):
        read((tmp_path / "a.sav").read_bytes()[:300])


def test_a_dataframe_and_a_dict(usual):
    frame = usual[COLUMNS].rename(columns={"participant": "ID"}).assign(asked=2 - usual["asked"])
    given = frame.set_index("ID").iloc[::-1]
    columns = {"participant": "id", "asked": {"from": "asked", "values": {1: True, 2: False}}}
    pd.testing.assert_frame_equal(read_trials(given, columns).table, usual)
    with pytest.raises(InputError, match="the DataFrame, row 1: `asked` is coded 1/2"):
        read_trials(frame, {"participant": "id"})
    with pytest.raises(InputError, match="Did you mean `participant`"):
        read_trials(frame, {"participnt": "id"})
    for wrong in ([None], [frame, 7], [frame.iloc[:0]], [[frame]]):
        with pytest.raises(InputError):
            read_trials(*wrong)


def test_any_table_keeps_its_places(tmp_path):
    (tmp_path / "survey.csv").write_text("Survey\nID;Trust Score;note\n007;1,5;x\n7;-99;\n8;2;y\n")
    data = read_data(tmp_path / "survey.csv", wanted=["trust score"], text=["id"])
    assert data.table["id"].tolist() == ["007", "7", "8"]
    assert data.numbers("TrustScore").tolist() == [1.5, -99, 2]
    assert "-99" in data.warnings[0]
    with pytest.raises(InputError, match=r"survey\.csv, row 3: `note` is 'x'"):
        data.numbers("note")
    with pytest.raises(InputError, match=r"survey\.csv has no column 'age'"):
        data.column("age")


def test_a_frame_is_checked_and_ordered(usual):
    shuffled = usual.assign(Price=range(24)).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(as_trials(shuffled), usual.assign(Price=range(24)))
    raw = as_trials(shuffled[[*COLUMNS, "Price"]].astype({"asked": bool}))
    same(raw, usual)
    assert raw["Price"].tolist() == list(range(24))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(asked=t["asked"] + 1), "coded 1/2"),
        (lambda t: t.assign(asked=t["asked"].mask(t.index == 4)), "Row 5 .*`asked` is empty"),
        (lambda t: t.assign(own_correct=t["own_correct"] * 100), "`own_correct` is '100'"),
        (lambda t: t.assign(trial=t["trial"] / 2), "not a whole number"),
        (lambda t: t.assign(trial=1), "occurs twice"),
        (lambda t: t.assign(participant=None), "no participant"),
        (lambda t: t.assign(difficulty="hard"), "not a number"),
        (lambda t: t.drop(columns="trial"), "need the column `trial`"),
        (lambda t: t[:0], "no trials"),
        (lambda t: "data.csv", "not as this str"),
    ],
)
def test_a_frame_that_is_no_trial_table_is_refused(usual, change, message):
    with pytest.raises(InputError, match=message):
        as_trials(change(usual))


def test_a_missed_trial_does_not_report_its_whole_row_as_left_out(read):
    text = "id,1_asked,1_rt,2_asked,2_rt,3_asked,3_rt\na,1,5,,9,,9\nb,0,5,1,5,1,5\n"
    reading = read(text, 'wide: "{trial}_{column}"\nparticipant: id')
    assert len(reading.table) == 4 and list(reading.left_out.values()) == [[2]]
    assert any("Left out some trials of 1 row" in note for note in reading.notes)
