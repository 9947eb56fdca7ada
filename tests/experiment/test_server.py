"""The server, through its requests."""

import errno
import json
import os
import re
import time
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from whodecides._support.errors import InputError
from whodecides.advice import simulate
from whodecides.experiment import rehearse, sessions
from whodecides.experiment.scripted import play, requests_of
from whodecides.experiment.status import status_text
from whodecides.experiment.storage import only_writer
from whodecides.experiment.study import block_orders, blocks_of, load_study
from whodecides.trials import read_trials, write_trials

testclient = pytest.importorskip("starlette.testclient")
server = pytest.importorskip("whodecides.experiment.server")
EVERYBODY = {"keep": {"finished": [0, 1]}}
NO_LIMIT = server.Rate(1e9, 1e9)
SHORT = {"trials": 4, "practice_trials": 0, "texts": {"quiz": [], "instructions": []}}


def client_of(folder, rate=NO_LIMIT, arrivals=NO_LIMIT):
    return testclient.TestClient(server.create_app(folder, rate, arrivals))


class Person:
    def __init__(self, client, name, **arrival):
        self.client, self.who = client, {"id": name, "secret": f"the-secret-of-{name}-alone"}
        self.screen = client.post("/api/start", json=self.who | arrival).json()
        self.seen = [self.screen]

    def send(self, button=0, **reply):
        reply = {
            "step": self.screen["step"],
            "button": button if self.screen["buttons"] else None,
        } | reply
        return self.client.post("/api/reply", json=self.who | {"reply": reply})

    def press(self, button=0):
        self.screen = self.send(button).json()
        self.seen.append(self.screen)

    def go_to(self, name, **buttons):
        while self.screen["name"] != name:
            self.press(buttons.get(self.screen["name"], 0))
        return self


def play_all(study, folder, people):
    with client_of(folder) as client:
        for name, trials in people.groupby("participant", sort=False):
            play(study, trials, name, lambda path, body: client.post(path, json=body).json())
    return read_trials(folder / "data")


def test_participant_n_meets_simulated_participant_n(build, tmp_path):
    advice = {"trials": 12, "adviser": {"accuracy": 0.6}}
    study = build(tmp_path, advice, seed=7, practice_trials=2, break_every=5)
    people = simulate("difficulty", seed=7, participants=3, **advice)
    reading = play_all(study, tmp_path, people)
    expected = read_trials(people.drop(columns="percept")).table
    pd.testing.assert_frame_equal(reading.table[list(expected)], expected)
    assert 0 < expected["asked"].mean() < 1
    assert reading.warnings == [
        "These sessions are simulated: a script played them, and no person did."
    ]
    assert "Left out 6 rows: practice" in " ".join(reading.notes)


def test_a_rehearsal_needs_no_server(build, tmp_path):
    build(tmp_path, trials=3, delay_ms=1, between={"a": {}, "b": {}})
    people = simulate("softmax", participants=3, trials=3)
    with pytest.raises(InputError, match="trials=3"):
        rehearse(tmp_path, people[1:])
    rehearse(tmp_path, people)
    table = read_trials(tmp_path / "data").table
    assert table["final_correct"].tolist() == people["final_correct"].tolist()
    assert "".join(table["condition"]) == "aaabbbaaa" and table["simulated"].all()


@pytest.mark.slow
def test_simulated_people_give_back_their_costs_in_fit(build, tmp_path, whodecides):
    costs = pd.Series(np.linspace(-0.05, 0.3, 16), index=range(1, 17))
    study = build(tmp_path, {"trials": 80}, practice_trials=0)
    people = simulate(
        "softmax", participants=16, trials=80, temperature=0.03, cost=costs.to_numpy()
    )
    play_all(study, tmp_path, people)
    whodecides(tmp_path, "fit", "data", "--models", "softmax", "--out", "fits")
    found = pd.read_csv(tmp_path / "fits/parameters.csv").query("parameter == 'cost'")
    found = found.set_index("participant").sort_index()
    assert costs.between(found["low"], found["high"]).sum() >= 13  # 95 % intervals, of 16
    assert costs.corr(found["median"]) > 0.8
    assert "simulated" in (tmp_path / "fits/report.html").read_text("utf-8")


def test_a_repeated_reply_and_a_restart_double_nothing(build, tmp_path):
    build(tmp_path, **SHORT)
    ann = Person(client_of(tmp_path), "ann").go_to("final")
    first, again = ann.send(0).json(), ann.send(1).json()
    assert first == again and first["name"] == "feedback"
    with (tmp_path / "data/00001.jsonl").open("ab") as file:
        file.write(b'{"time":1,"row":{"trial":2,"ask')  # the server died while writing
    assert read_trials(tmp_path / "data", EVERYBODY).table["final"].tolist() == ["left"]
    ann = Person(client_of(tmp_path), "ann")
    assert ann.screen == first
    ann.go_to("answer").client.post("/api/resume", json=ann.who)
    ann.client = client_of(tmp_path)
    ann.go_to("debrief")
    reading = read_trials(tmp_path / "data")
    assert read_trials(tmp_path).table.equals(reading.table)
    assert reading.table["reloads"].tolist() == [0, 1, 0, 0]
    assert ["on 1 of 4 trials" in warning for warning in reading.warnings] == [True]


def test_a_reply_that_could_not_be_stored_is_not_acknowledged(build, tmp_path, monkeypatch, capsys):
    build(tmp_path, **SHORT)
    ann = Person(client_of(tmp_path), "ann").go_to("final")
    before = (tmp_path / "data/00001.jsonl").read_bytes()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert ann.send(0).status_code == 503
    assert (tmp_path / "data/00001.jsonl").read_bytes() == before
    assert "Free some space" in capsys.readouterr().err
    ann.press(1)
    assert read_trials(tmp_path / "data", EVERYBODY).table["final"].tolist() == ["right"]


def test_a_participant_reaches_only_their_own_session(build, tmp_path):
    build(tmp_path, **SHORT, completion_url="https://example.org/done?cc=C0DE")
    client = client_of(tmp_path)
    ann = Person(client, "ann", study_id="s1", session_id="x1").go_to("choice")
    stored = (tmp_path / "data/00001.jsonl").read_text()
    other = {"id": "ann", "secret": "another-browser-s-secret"}
    reply = {"reply": {"step": ann.screen["step"], "button": 0}}
    for path, body in (("start", other), ("resume", other), ("reply", other | reply)):
        answer = client.post(f"/api/{path}", json=body)
        assert (answer.status_code, answer.json()["reason"]) == (403, "elsewhere")
    for path in (
        "/data/00001.jsonl",
        "/study.json",
        "/%2e%2e/study.json",
        "/%2e%2e/data/00001.jsonl",
    ):
        assert client.get(path).status_code == 404
    assert (tmp_path / "data/00001.jsonl").read_text() == stored
    assert (
        '"study_id":"s1"' in stored
        and "testclient" not in stored
        and ann.who["secret"] not in stored
    )
    ann.go_to("debrief")
    assert "C0DE" not in json.dumps(ann.seen[:-1]) + client.get("/api/study").text
    assert ann.screen["link"][1].endswith("C0DE")


def test_requests_past_the_limits_are_refused(build, tmp_path):
    build(tmp_path, **SHORT, max_participants=2)
    client = client_of(tmp_path, server.Rate(8, 0.001), server.Rate(3, 0.001))
    ann, bob = Person(client, "ann").go_to("answer"), Person(client, "bob")
    assert [ann.send(2).status_code, ann.send(step=99).status_code] == [409, 409]
    assert [ann.send(rt_ms=-1).status_code, ann.send(truth="left").status_code] == [400, 400]
    assert ann.send(input="x" * 65_000).status_code == 413
    headers = {"content-type": "application/json"}
    assert (
        client.post("/api/reply", content=iter([b" " * 40_000] * 2), headers=headers).status_code
        == 413
    )
    assert client.post("/api/start", data={"id": "x"}).status_code == 415
    assert "id:" in Person(client, "../up").screen["error"]
    assert Person(client, "cy").screen["reason"] == "full"
    assert "new sessions a second" in Person(client, "di").screen["error"]
    assert [ann.send(step=0).status_code for _ in range(6)] == [200] * 4 + [429] * 2
    assert bob.send().status_code == 200


def test_conditions_stay_balanced_as_people_arrive_and_leave(build, tmp_path, monkeypatch):
    between = {"free": {}, "dear": {"price": 2}}
    within = {
        "own": {},
        "shown": {"advice": "always", "feedback": False, "adviser": {"accuracy": 0}},
    }
    build(tmp_path, **SHORT, between=between, within=within)
    client = client_of(tmp_path)
    people = [Person(client, f"p{n}") for n in range(4)]
    for person in (people[0], people[1], people[3]):
        person.go_to("debrief", choice=1)
    people[2].go_to("feedback")
    monkeypatch.setattr(sessions, "ABANDONED_AFTER_S", 0)
    Person(client, "late").go_to("debrief", choice=1)  # takes the place of p2
    Person(client, "script", simulated=True).go_to("debrief")
    reading = read_trials(tmp_path / "data")
    assert "Left out 1 simulated session" in reading.warnings[0]
    assert re.search(r"'p0003-\w{6}' \(3 of 4 trials\)", reading.warnings[1])
    finished = read_trials(tmp_path / "data", {"keep": {"finished": 1}})
    table = finished.table
    assert len(finished.warnings) == 1
    assert table.query("trial == 1")["condition"].nunique() == 4 == table["participant"].nunique()
    shown = table["within"] == "shown"
    assert (table[["forced", "asked"]].eq(shown, axis=0).all(axis=None)) and table["feedback"].ne(
        shown
    ).all()
    assert not table["advice_correct"].any() and table["episode"].tolist() == [1, 1, 2, 2] * 4
    assert table["price"].eq(2 * (~shown & (table["between"] == "dear"))).all()
    status = " ".join(status_text(tmp_path).split())
    assert "People: 5 started, 4 finished" in status and "free; shown then own 2 1" in status
    assert "3 of 4 unfinished" in status and "Simulated sessions: 1 started" in status


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_each_block_follows_each_other_equally_often(count):
    orders = block_orders(list("abcde"[:count]))
    pairs = Counter(pair for order in orders for pair in pairwise(order))
    places = Counter(place for order in orders for place in enumerate(order))
    assert (len(pairs), len(set(pairs.values()))) == (count * (count - 1), 1)
    assert (len(places), len(set(places.values()))) == (count**2, 1)


def test_a_delay_cannot_be_skipped_and_a_price_is_paid(build, tmp_path):
    build(tmp_path, **SHORT | {"trials": 1}, delay_ms=300, price=1.5)
    ann = Person(client_of(tmp_path), "ann").go_to("choice")
    started = time.time()
    ann.go_to("final")
    assert time.time() - started > 0.29
    assert "AI says" not in json.dumps(ann.seen[:-1])
    ann.go_to("debrief")
    right = read_trials(tmp_path / "data").table["final_correct"].item()
    assert ann.screen["text"][-1] == ["Your points: ", 10 * right - 1.5, ""]


def test_the_check_of_understanding(build, tmp_path):
    build(tmp_path, quiz_attempts=2, trials=1, practice_trials=0)
    client = client_of(tmp_path)
    ann = Person(client, "ann").go_to("quiz_wrong").go_to("debrief", quiz=1)
    assert [screen["name"] for screen in ann.seen].count("instructions") == 4
    assert Person(client, "bob").go_to("failed").send().status_code == 409
    reading = read_trials(tmp_path / "data")
    assert reading.table["quiz_attempts"].tolist() == [2]
    assert re.search(r"'p0002-\w{6}' \(0 of 1 trials\)", " ".join(reading.notes))
    assert "failed the check" in status_text(tmp_path)


ITEMS = "item;text;image;options;truth;advice;advice_confidence;kind\n" + "".join(
    f"q{n};Which, {n}?;a_cat.png;cat|dog|fox;{['Cat', 'dog'][n % 2]};dog;0,{n + 61};pet\n"
    for n in range(20)
)


def test_items_give_nothing_away_early(build, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a_cat.png")
    (tmp_path / "items.csv").write_text(ITEMS)
    build(
        tmp_path / "study", items=str(tmp_path / "items.csv"), feedback=False, texts=SHORT["texts"]
    )
    client = client_of(tmp_path / "study")
    ann = Person(client, "ann").go_to("debrief", choice=1, answer=2)
    for screen in ann.seen:
        said = json.dumps({key: value for key, value in screen.items() if key != "buttons"})
        assert not any(word in said for word in ("cat", "dog", "0,6", "pet"))
    assert client.get(ann.seen[2]["item"]["image"]).content == (tmp_path / "a_cat.png").read_bytes()
    assert not any(
        b"Which," in file.read_bytes() for file in (tmp_path / "study/public").glob("*.*")
    )
    assert [label for label, _ in ann.seen[2]["buttons"]] == ["cat", "dog", "fox"]
    Person(client, "bob").go_to("debrief", final=1)
    table = read_trials(tmp_path / "study/data").table
    ann, bob = table[:20], table[20:]
    assert set(ann["item"]) == set(bob["item"]) and ann["item"].tolist() != bob["item"].tolist()
    assert (ann["own_correct"].sum(), bob["own_correct"].sum(), bob["final_correct"].sum()) == (
        0,
        10,
        10,
    )
    assert bob["advice_confidence"].astype(float).max() == 0.8 and set(table["item_kind"]) == {
        "pet"
    }
    write_trials(tmp_path / "tidy.csv", table)
    pd.testing.assert_frame_equal(read_trials(tmp_path / "tidy.csv").table, table)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("fox;Cat", "fox;cow", "row 2: `truth` is 'cow', which is none of the options"),
        ("cat|dog|fox", "cat", "row 2: an item needs 2 to 9"),
        ("cat|dog|fox", "cat|dog|N/A", "would be read from the data as no answer"),
        ("a_cat.png", "lost.png", "row 2: there is no image"),
        ("a_cat.png", "items.csv", "is no whole PNG"),
        ("q1;", "q0;", "row 3: each `item` needs a name of its own"),
        ("truth", "key", "needs the columns"),
    ],
)
def test_bad_items_are_refused_before_anything_is_written(build, tmp_path, old, new, message):
    Image.new("RGB", (8, 8)).save(tmp_path / "a_cat.png")
    (tmp_path / "items.csv").write_text(ITEMS.replace(old, new, 1))
    with pytest.raises(InputError, match=message):
        build(tmp_path / "study", items=str(tmp_path / "items.csv"))
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"within": {"a": {}, "b": {}}, "trials": 5}, "multiple of 2"),
        ({"within": {"a": {"price": 1}}, "between": {"b": {"price": 2}}}, "both .* set `price`"),
        ({"completion_url": "javascript:x"}, "must begin with https"),
        ({"texts": {"advice": "It says {truth}"}}, "cannot show {truth}"),
        ({"texts": {"agree": True}}, "Put it in quotes"),
    ],
)
def test_bad_settings_are_refused(build, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, **settings)


def test_a_study_with_data_cannot_change(build, tmp_path):
    def files():
        return {file: file.read_bytes() for file in tmp_path.rglob("[!.]*.*")}

    build(tmp_path)
    study = build(tmp_path, **SHORT)
    path, body = next(requests_of(study, pd.DataFrame(), "sim"))
    client_of(tmp_path).post(path, json=body)
    before = files()
    with pytest.raises(InputError, match="holds 1 session, and this build would change"):
        build(tmp_path, **SHORT, seed=2)
    with only_writer(tmp_path), pytest.raises(InputError, match="is being served"):
        build(tmp_path, **SHORT)
    (tmp_path / "study.json").unlink()
    with pytest.raises(InputError, match="would change"):
        build(tmp_path, **SHORT, price=1)
    build(tmp_path, **SHORT)
    assert files() == before
    stored = tmp_path / "data/simulated-00001.jsonl"
    stored.write_text(stored.read_text().replace('session":2', 'session":3'))
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        read_trials(tmp_path / "data")


@pytest.mark.parametrize("order", [["early", "late"], ["late", "early"]])
def test_a_conditions_bad_spell_lies_in_its_own_block(build, tmp_path, order):
    spell = {"accuracy": 1, "bad_spell_accuracy": 0, "bad_spell_trials": 2}
    within = {name: {"adviser": spell | {"bad_spell": name}} for name in order}
    build(tmp_path / "study", trials=10, practice_trials=0, within=within)
    blocks = blocks_of(load_study(tmp_path / "study")[0], 1, None, order)
    wrong = {
        block.labels["condition"]: [n for n, t in enumerate(block.trials) if t.advice != t.truth]
        for block in blocks
    }
    assert wrong == {"early": [0, 1], "late": [3, 4]}
