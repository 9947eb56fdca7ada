import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from whodecides._support import provenance
from whodecides._support.errors import InputError
from whodecides._support.files import write_text
from whodecides._support.folders import output_folder
from whodecides._support.provenance import RECORD, Origin

FIRST = {"report.html": "1", "models/a/fit.csv": "1", "models/b/fit.csv": "1"}
SECOND = {"report.html": "2", "models/a/fit.csv": "2", "new.csv": "2"}


def run(out, files, command="fit", **options):
    with output_folder(out, command, **{"names": files} | options) as folder:
        for name, text in files.items():
            write_text(folder.staging / name, text)


def content(out, hidden=False):
    files = {f.relative_to(out).as_posix(): f.read_text() for f in out.rglob("*") if f.is_file()}
    return {name: text for name, text in files.items() if hidden or not name.startswith(".")}


@pytest.fixture
def out(tmp_path):
    run(tmp_path / "out", FIRST)
    return tmp_path / "out"


def test_a_run_replaces_the_last_and_leaves_the_users_files(out):
    own = {"advice_use.yaml": "mine", "models/notes.txt": "mine"}
    for name, text in own.items():
        write_text(out / name, text)
    run(out, SECOND, names=["models"])
    assert content(out) == SECOND | own
    assert not (out / "models/b").exists()


@pytest.mark.parametrize(
    ("written", "options", "message"),
    [
        (None, {"command": "power"}, "holds the results of `whodecides fit`"),
        ("new.csv", {}, "new.csv exists, and whodecides did not write it"),
        ("new.csv", {"names": []}, "new.csv exists, and whodecides did not write it"),
        ("new.csv/mine", {}, "new.csv exists, and whodecides did not write it"),
        ("report.html", {}, "report.html was changed"),
        ("models/b/fit.csv", {}, "fit.csv was changed"),
        (None, {"inputs": ["out/models/a/fit.csv"]}, "would overwrite its input"),
        (None, {"inputs": ["out"]}, "is the data folder"),
    ],
)
def test_a_refusal_changes_nothing(out, monkeypatch, written, options, message):
    monkeypatch.chdir(out.parent)
    if written:
        write_text(out / written, "mine")
    before = content(out, hidden=True)
    with pytest.raises(InputError, match=message):
        run(out, SECOND, **options)
    assert content(out, hidden=True) == before


def test_a_second_command_is_locked_out_and_disturbs_nothing(out):
    with output_folder(out, "fit") as folder:
        write_text(folder.staging / "report.html", "3")
        with pytest.raises(InputError, match="is locked"):
            run(out, SECOND)
    assert content(out) == {"report.html": "3"}


def test_a_failed_first_run_leaves_no_folder(tmp_path):
    with pytest.raises(InputError), output_folder(tmp_path / "a/b", "fit") as folder:
        write_text(folder.staging / "half.csv", "")
        raise InputError("bad")
    assert not list(tmp_path.iterdir())


def test_an_earlier_result_that_is_now_an_input_stays(out):
    run(out, SECOND, inputs=[out / "models/b/fit.csv"])
    assert content(out) == SECOND | {"models/b/fit.csv": "1"}
    run(out, SECOND)
    assert content(out) == SECOND


def test_a_record_cannot_claim_files_outside_its_folder(out):
    write_text(other := out.parent / "other.txt", "mine")
    record = json.loads((out / RECORD).read_text())
    record["files"]["../other.txt"] = [provenance.digest(other)]
    (out / RECORD).write_text(json.dumps(record))
    with pytest.raises(InputError):
        run(out, SECOND)
    assert other.exists()


def test_after_a_kill_at_any_step_the_same_run_ends_right(out, tmp_path, monkeypatch):
    copies, numbers = [], count()

    def copying_first(action):
        def act(*arguments, **options):
            copies.append(shutil.copytree(out, tmp_path / str(next(numbers))))
            return action(*arguments, **options)

        return act

    with monkeypatch.context() as patch:
        for owner, name in ((Path, "replace"), (Path, "unlink"), (shutil, "move")):
            patch.setattr(owner, name, copying_first(getattr(owner, name)))
        run(out, SECOND)
    assert len(copies) > 10
    for killed in copies:
        found = content(killed)
        assert len(set(found.values())) <= 1  # never files of both runs
        assert "report.html" not in found or found in (FIRST, SECOND)
        run(killed, SECOND)
        assert content(killed) == SECOND


def test_a_step_is_reused_only_with_its_origin_and_content(tmp_path):
    def computed(key, interrupted=False):
        with output_folder(tmp_path, "fit") as folder:
            if fresh := not folder.reuse("models/a", Origin(files={"data": key})):
                write_text(folder.staging / "models/a/fit.csv", key)
                folder.keep("models/a", Origin(files={"data": key}), ["models/a/fit.csv"])
            if interrupted:
                raise KeyboardInterrupt
        assert content(tmp_path) == {"models/a/fit.csv": key}
        return fresh

    with pytest.raises(KeyboardInterrupt):
        computed("1", interrupted=True)
    assert [computed(key) for key in "1122"] == [False, False, True, False]
    (tmp_path / "models/a/fit.csv").unlink()
    assert computed("2")


def test_a_folder_of_format_1_loses_nothing(tmp_path):
    own = {"advice_use.yaml": "mine", "models/b/notes.txt": "mine"}
    for name, text in (FIRST | own | {"plan.csv": "perhaps edited"}).items():
        write_text(tmp_path / name, text)
    for name in FIRST:
        provenance.record(tmp_path / name)
    claimed = ["advice_use.yaml", "models", "plan.csv", "report.html"]
    (tmp_path / RECORD).write_text(json.dumps({"version": 1, "names": claimed}))
    with pytest.raises(InputError, match="whodecides fit"):
        run(tmp_path, SECOND, "power")
    with pytest.raises(InputError, match=r"advice_use\.yaml exists"):
        run(tmp_path, {"advice_use.yaml": "2"})
    run(tmp_path, SECOND)
    assert content(tmp_path) == SECOND | own
    assert (tmp_path / ".whodecides-earlier/1/plan.csv").read_text() == "perhaps edited"
