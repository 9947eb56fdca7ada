from pathlib import Path

import pytest

from whodecides._support.errors import InputError
from whodecides.trials.tidy import refuse_unsafe_target, write_tidy

DATA = "Pilot\nparticipant;trial;asked;[red]x\n[b]a;2;no;\n=1+1;1;yes;0,1\n[b]a;1;;\n"


def test_check_reports_and_writes_the_table(whodecides, tmp_path):
    (tmp_path / "data.csv").write_text(DATA)
    said = whodecides(tmp_path, "check", "data.csv", "--tidy", "clean.csv").output
    for part in ("2 participants and 2 trials", "row 1: above", "row 5: `asked` is empty"):
        assert part in said
    assert all(part in said for part in ("Feedback is assumed", "'[red]x'", "softmax", "constant"))
    assert (tmp_path / "clean.csv").read_text() == (
        "participant,trial,asked,own_correct,advice_correct,final_correct,feedback,[red]x\n"
        "'=1+1,1,1,,,,1,0.1\n"
        "[b]a,2,0,,,,1,\n"
    )


def test_warnings_come_first_and_a_folder_is_no_place_for_the_table(whodecides, tmp_path, cases):
    said = whodecides(tmp_path, "check", cases / "blank_means_wrong.csv").output
    assert said.startswith("Warnings\n  `own_correct` holds only 1 and empty")
    assert "\nown_correct: {from: own_correct, empty: 0}\n" in said
    assert "asking          yes, by default" in said and "yes, with the models constant" in said
    for folder in (".", "..", ""):
        with pytest.raises(InputError, match="is a folder"):
            refuse_unsafe_target(Path(folder), [])


def test_a_tidy_table_in_a_subfolder_is_not_read_as_more_data(read, tmp_path):
    write_tidy(tmp_path / "out/clean.csv", read(DATA).table)
    assert read(tmp_path).files == [tmp_path / "data.csv"]


def test_bad_data_leave_no_file(whodecides, tmp_path):
    (tmp_path / "data.csv").write_text("subject,trial,asked\na,1,0\n")
    said = whodecides(tmp_path, "check", "data.csv", "--tidy", "clean.csv", succeeds=False).output
    assert 'participant: "subject"' in said
    assert [file.name for file in tmp_path.iterdir()] == ["data.csv"]


def test_tidy_replaces_only_its_own_unchanged_result(read, tmp_path):
    table, data, clean = read(DATA).table, tmp_path / "data.csv", tmp_path / "clean.csv"
    (tmp_path / "link.csv").symlink_to(data)
    write_tidy(clean, table)
    refuse_unsafe_target(clean, [data])
    for target, inputs, message in [
        (clean, [clean], "overwrite an input"),
        (tmp_path / "link.csv", [data], "overwrite an input"),
        (tmp_path / "new.csv", [tmp_path], "inside the data folder"),
        (data, [clean], "exists"),
        (tmp_path, [data], "exists"),
    ]:
        with pytest.raises(InputError, match=message):
            refuse_unsafe_target(target, inputs)
    clean.write_text(clean.read_text() + "my own row\n")
    with pytest.raises(InputError, match="exists"):
        refuse_unsafe_target(clean, [data])
