"""Which rows are people's, and which person each belongs to."""

import json
import re
import zipfile

import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.tables import read_data
from whodecides.trials import read_trials

START = "participant,trial,asked"


def totals(table):
    return table["participant"].nunique(), len(table), table["asked"].sum()


def remedy(error):
    return re.search(r"`(participant: .*?)`", str(error.value))[1]


@pytest.mark.parametrize("form", ["as it is", "sorted", "unequal groups"])
def test_ids_that_start_again_in_each_condition(read, cases, form):
    frame = pd.read_csv(cases / "ids_reused.csv")
    frame = frame.sort_values(["participant", "trial"]) if form == "sorted" else frame
    frame = frame[:120] if form == "unequal groups" else frame
    with pytest.raises(InputError, match="come again in each 'condition'") as error:
        read(frame.to_csv(index=False))
    table = read(frame.to_csv(index=False), remedy(error)).table
    assert totals(table) == (len(frame) / 24, len(frame), frame["asked"].sum())
    assert table["participant"][0] == "a-1" and set(table["condition"]) == {"a", "b"}


def test_ids_that_start_again_in_each_file(read, tmp_path):
    (folder := tmp_path / "sites").mkdir()
    for site in ("bonn", "york"):
        (folder / f"{site}.csv").write_text(f"{START}\n1,1,0\n1,2,1\n2,1,0\n2,2,0\n")
    with pytest.raises(InputError, match="come again in each file") as error:
        read(folder)
    ids = read(folder, remedy(error)).table["participant"].unique().tolist()
    assert ids == ["bonn-1", "bonn-2", "york-1", "york-2"]


def test_a_clock_does_not_hide_that_ids_start_again(read):
    text = "participant,time,asked,site\n1,1,0,x\n1,2,1,x\n1,7,0,y\n1,8,0,y\n"
    with pytest.raises(InputError, match="more than one 'site'") as error:
        read(text, "order: time")
    assert totals(read(text, f"order: time\n{remedy(error)}").table) == (2, 4, 1)


def test_blocks_are_not_taken_for_other_people(read):
    rows = "".join(f"{p},{t},0,{b}\n" for p in "ab" for b in (1, 2) for t in (1, 2))
    with pytest.raises(InputError, match=r"order: \[block, trial\]"):
        read(f"{START},block\n{rows}")


def test_parts_that_would_give_two_people_one_id(read):
    with pytest.raises(InputError, match="both get the id 'a-1-2'"):
        read("site,id,trial,asked\na-1,2,1,0\na,1-2,2,0\n", "participant: [site, id]")


def test_an_id_with_a_slip_is_one_person_only_if_the_trials_say_so(read):
    reading = read(f"{START}\nanna,1,0\nAnna,2,1\nanna,3,0\nbo,1,0\nBo,1,1\n")
    assert reading.table["participant"].tolist() == ["Bo", "anna", "anna", "anna", "bo"]
    assert "'Anna' as 'anna'" in reading.warnings[0]


def test_two_exports_from_jatos(cases, tmp_path):
    exports = [cases / "jatos_monday.jrzip", cases / "jatos_tuesday.jrzip"]
    assert totals(read_trials(exports).table) == (6, 24, 12)
    (tmp_path / "again.jrzip").write_bytes(exports[0].read_bytes())
    assert totals(read_trials([*exports, tmp_path / "again.jrzip"]).table) == (6, 24, 12)


@pytest.mark.parametrize("people", [1, 2])
def test_a_person_s_components_are_one_person(tmp_path, people):
    with zipfile.ZipFile(tmp_path / "a.jrzip", "w") as archive:
        for person in range(people):
            for asked, result in enumerate((9 + 2 * person, 10 + 2 * person)):
                path = f"study_result_{person}/comp-result_{result}/data.txt"
                archive.writestr(path, json.dumps([{"asked": asked}] * 2))
    table = read_trials(tmp_path / "a.jrzip", {"trial": {"row_order": True}}).table
    assert table["participant"].nunique() == people
    assert table["asked"].tolist() == [0, 0, 1, 1] * people


@pytest.mark.parametrize("name", ["qualtrics_preview.csv", "qualtrics_two_headers.csv"])
def test_qualtrics_s_previews_are_no_people(cases, name):
    reading = read_trials(cases / name, cases / "qualtrics.yaml")
    assert totals(reading.table) == (5, 60, 29)
    assert "1 row as a preview" in " ".join(reading.notes)


def test_a_status_is_a_preview_only_in_qualtrics():
    frame = pd.DataFrame({"ResponseId": ["R_1", "R_2"], "Status": [1, 0]})
    assert read_data(frame).table["responseid"].tolist() == ["R_2"]
    assert len(read_data(frame.rename(columns={"ResponseId": "id"})).table) == 2


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("who,kind,n\na,x,1\nb,y,2\nTotal,,3\nMean,,1.5\n", 2),
        ("n,who,m\n1,a,1\n2,b,2\n,Sum:,3\n", 2),
        ("who,kind,n\na,x,1\na total,,1\nb,y,2\nb,y,2\nb total,,4\n", 3),
        ("who,kind,n\n,,(ms)\na,x,1\nb,y,2\n", 2),
        ("skill,n\naverage,1\ngood,2\naverage,3\n", 3),
        ("skill,n\ngood,2\naverage,1\naverage,3\n", 3),
        ("state,action,n\na,go,1\ntotal,go,2\n", 2),
    ],
)
def test_totals_and_units_are_skipped_and_labels_are_not(tmp_path, text, rows):
    (tmp_path / "a.csv").write_text(text)
    assert len(read_data(tmp_path / "a.csv").table) == rows


def test_a_row_a_person_from_r(read, cases):
    with pytest.raises(InputError, match="one row a person") as error:
        read(cases / "wide_from_r.csv")
    offered = str(error.value).split("\n\n")[1].replace("# advice:", "advice:")
    columns = offered.replace("asked: ", "asked: {constant: 1}") + "\nfinal: guess"
    table = read(cases / "wide_from_r.csv", columns).table
    assert table["participant"].tolist() == [str(1 + n // 4) for n in range(16)]
    assert table["advice"][:8].tolist() == [156, 186, 152, 294, 135, 279, 259, 268]
    assert table["final"][:4].tolist() == [234, 193, 295, 214]
    assert table.query("trial == 3")[["trust1", "trust2"]].sum().tolist() == [8, 11]


@pytest.mark.parametrize("items", [2, 5])
def test_a_questionnaire_is_not_taken_for_trials(items):
    row = {"id": "a", "asked1": 1, "asked2": 0, "asked3": 1, "rt2": 5, "rt3": 6}
    row |= {f"trust{n + 1}": n for n in range(items)}
    columns = {"wide": "{column}{trial}", "participant": "id"}
    table = read_trials(pd.DataFrame([row]), columns).table
    assert table["rt"].fillna(0).tolist() == [0, 5, 6] and table["trust2"].tolist() == [1, 1, 1]


def test_lists_alone_make_trials():
    frame = pd.DataFrame({"id": ["a", "b"], "asked": ["[1, 0, 1]", "0;0;1"], "age": [20, 30]})
    columns = {"wide": "lists", "participant": "id"}
    assert read_trials(frame, columns).table["asked"].tolist() == [1, 0, 1, 0, 0, 1]
    with pytest.raises(InputError, match="row 2: 'asked' lists 2 values for 3 trials"):
        read_trials(frame.assign(asked=["1,0,1", "0,1"]), columns)


def test_a_map_must_state_its_version_where_that_matters(read, cases, tmp_path):
    with pytest.raises(InputError, match=r"states no version.*`version: 2`"):
        read_trials(cases / "no_version.csv", cases / "no_version.yaml")
    free = read(cases / "no_version.csv", "version: 2\nparticipant: who").table.query("forced == 0")
    assert (free["asked"].sum(), len(free)) == (3, 18)
    (tmp_path / "data/pilot").mkdir(parents=True)
    for name, person in (("data/a.csv", "a"), ("data/pilot/b.csv", "b")):
        (tmp_path / name).write_text(f"{START}\n{person},1,0\n")
    with pytest.raises(InputError, match="subfolders too, and the column map states no version"):
        read(tmp_path / "data", "trial: trial")


@pytest.mark.parametrize("ignored", [[], ["advice_correct"]])
def test_advice_that_was_always_wrong(cases, ignored):
    table = read_trials(cases / "advice_all_wrong.csv", {"ignore": ignored}).table
    assert table["advice_correct"].dropna().tolist() == [0, 0]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Łukasz", "Małgorzata", "Paweł Żółć"]),
        ("cp932", ["田中さくら", "佐藤", "統制群"]),
        ("cp1251", ["Иван", "Ольга", "Сергей"]),
        ("cp1252", ["Zoë", "Müller", "José"]),
        ("utf-16-le", ["Zoë", "田中", "Иван"]),
    ],
)
def test_text_as_excel_saves_it_anywhere(read, encoding, names):
    rows = "".join(f"{name},{trial},0\r\n" for name in names for trial in range(8))
    reading = read(f"{START}\r\n{rows}".encode(encoding))
    assert set(reading.table["participant"]) == set(names)
    assert ("was read as" in reading.notes[0]) == encoding.startswith("cp")


@pytest.mark.parametrize(
    ("first", "is_wording"),
    [
        ("Your id,Would you like help?,And now?,Your age", True),
        ("id,Help,Help again,Age", True),
        ("a,no,maybe,twenty", False),
        ("a,no,maybe,NA", False),
    ],
)
def test_the_questions_wording_is_told_from_a_first_person(tmp_path, first, is_wording):
    (tmp_path / "a.csv").write_text(f"id,q1,q2,age\n{first}\nb,yes,no,20\nc,yes,yes,21\n")
    assert len(read_data(tmp_path / "a.csv").table) == 3 - is_wording
