"""What the server stores can always be read, and gives away no id."""

import numpy as np
import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.experiment.sessions import Answer, Arrival, Sessions
from whodecides.experiment.status import status_text
from whodecides.trials import read_trials
from whodecides.trials.joining import join_people

SHORT = {"trials": 8, "practice_trials": 0, "texts": {"quiz": [], "instructions": []}}
IDS = [f"5f8a3c2e9b1d4e000{n}c7a6b5" for n in range(7)]
SECRET = "9b1d4e"


def take_part(folder, name, screens=1000, **arrival):
    sessions, who = Sessions(folder), {"id": name, "secret": f"a-browser-s-secret-{name}"}
    screen = sessions.start(Arrival(**who, session_id=f"visit-{name[::-1]}", **arrival))
    rng = np.random.default_rng(list(name.encode()))
    while screen["name"] != "debrief" and screen["step"] < screens:
        options = len(screen["buttons"])
        button = int(rng.integers(options)) if options else None
        screen = sessions.reply(Answer(**who, reply={"step": screen["step"], "button": button}))


@pytest.fixture
def study(build, tmp_path):
    """Five people finish, one stops halfway, and one before the first trial."""
    build(tmp_path / "study", **SHORT, between={"None": {}, "dear": {"price": 2}})
    for name, screens in zip(IDS, [1000] * 5 + [20, 1], strict=True):
        take_part(tmp_path / "study", name, screens)
    people = pd.DataFrame({"Participant id": IDS, "age": range(20, 27)}).assign(
        email=[f"{name}@email.prolific.com" for name in IDS],
        submission=[f"visit-{name[::-1]}" for name in IDS],
    )
    people.to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "study"


def test_results_have_pseudonyms_and_people_join_on_the_real_id(study):
    reading = read_trials(study / "data")
    table, warnings = join_people(reading.table, study.parent / "people.csv")
    assert (table["age"] == 19 + table["number"]).all()
    assert set(table["condition"]) == {"None", "dear"}
    shown = " ".join(
        [table.to_csv(), str(table.attrs), *reading.notes, *reading.warnings, *warnings]
    )
    assert SECRET not in shown and SECRET[::-1] not in shown
    first = table["participant"][0]
    assert read_trials(study / "data/00001.jsonl").table["participant"][0] == first
    assert f"{IDS[0]} {first}" in " ".join(status_text(study).split())
    with pytest.raises(InputError, match="this id has a second row"):
        join_people(reading.table, pd.DataFrame({"participant": IDS[:1] * 2}))


def test_a_map_may_name_the_real_ids(study):
    for test in ({"not": IDS[1:]}, {"contains": "0000"}):
        table = read_trials(study / "data", {"keep": {"participant": test}}).table
        assert set(table["number"]) == {1}


def test_someone_in_two_studies_is_noticed_and_a_bot_keeps_no_id(build, study, tmp_path):
    build(tmp_path / "other", **SHORT)
    take_part(tmp_path / "other", IDS[1], simulated=True)
    assert SECRET not in read_trials(tmp_path / "other/data").table.to_csv()
    take_part(tmp_path / "other", IDS[2])
    with pytest.raises(InputError, match=r"'p0003-\w{6}' has two runs") as error:
        read_trials([study / "data", tmp_path / "other/data"])
    assert SECRET not in str(error.value)


@pytest.mark.slow
def test_no_file_of_a_fit_holds_an_id(whodecides, study):
    folder, arguments = study.parent, ["--people", "people.csv", "--formula", "bias ~ age"]
    printed = whodecides(folder, "fit", "study/data", "--models", "constant", *arguments).output
    printed += whodecides(folder, "check", "study/data", "--tidy", "fits/tidy.csv").output
    files = [file for file in (folder / "fits").rglob("*") if file.is_file()]
    assert {"report.html", "posterior.nc"} <= {file.name for file in files}
    assert SECRET not in printed
    assert not [file for file in files if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize("words", [["unsure", "very sure"], ["so-so", "I would bet on it"]])
def test_a_confidence_in_words_and_advice_that_was_always_wrong(build, tmp_path, words):
    rows = [f"Q{n}?,a{n}|b{n},a{n},b{n},{words[n % 2]}" for n in range(8)]
    (tmp_path / "items.csv").write_text(
        "\n".join(["text,options,truth,advice,advice_confidence", *rows])
    )
    build(tmp_path / "study", **SHORT, items=str(tmp_path / "items.csv"))
    for name in IDS[:3]:
        take_part(tmp_path / "study", name)
    for columns in (None, {"keep": {"finished": 1}}):
        reading = read_trials(tmp_path / "study/data", columns)
        assert set(reading.table["advice_confidence"].dropna()) == set(words)
        assert set(reading.table["advice_correct"].dropna()) == {0} and not reading.warnings
