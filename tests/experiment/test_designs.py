"""Conditions, explanations, numbers, questionnaires and withdrawal, from config to table."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from whodecides import InputError, read_trials, simulate
from whodecides.advice.settings import AdviceSettings
from whodecides.experiment import rehearse
from whodecides.experiment.building import make_study
from whodecides.experiment.screens import keys_for
from whodecides.experiment.sessions import Answer, Arrival, Refusal, Sessions
from whodecides.experiment.settings import ExperimentSettings
from whodecides.experiment.status import status_text, write_answers
from whodecides.experiment.summary import summary
from whodecides.tables import read_data
from whodecides.trials.design import without_ai
from whodecides.trials.responses import default_response, error, weight

FORMAT_1 = Path(__file__).parent / "format1"
EVERYBODY = {"keep": {"finished": [0, 1]}}
BRIEF = {"practice_trials": 0, "texts": {"quiz": [], "instructions": []}}
ITEMS = [
    {
        "item": f"q{n}",
        "text": f"Case {n}",
        "truth": n % 2,
        "advice": 2 + n,
        "explanation": f"Why {n}",
    }
    for n in range(4)
]
RISK = {"answers": "slider", "scale": {"max": 10}}
AGREE = ["No", "Hardly", "Partly", "Mostly", "Yes"]


class Person:
    def __init__(self, sessions, name):
        self.sessions, self.who = sessions, {"id": name, "secret": f"the-secret-of-{name}-alone"}
        self.seen = [sessions.start(Arrival(**self.who))]

    def send(self, **reply):
        screen = self.seen[-1]
        reply = {"step": screen["step"], "button": 0 if screen["buttons"] else None} | reply
        self.seen.append(self.sessions.reply(Answer(**self.who, reply=reply)))

    def go_to(self, last, forms=(), **given):
        """`given` holds the number or the button for each kind of screen."""
        forms = iter(forms)
        while (screen := self.seen[-1])["name"] != last:
            reply = {"answers": next(forms)} if "questions" in screen else {}
            if screen["name"] in given:
                reply["number" if "scale" in screen else "button"] = given[screen["name"]]
            self.send(**reply)
        return self

    @property
    def names(self):
        return [screen["name"] for screen in self.seen]


@pytest.fixture
def begin(build, tmp_path):
    def begin(items=None, **settings):
        if items:
            pd.DataFrame(items).to_csv(tmp_path / "items.csv", index=False)
            settings["items"] = str(tmp_path / "items.csv")
        build(tmp_path / "study", **settings)
        return Sessions(tmp_path / "study")

    return begin


def test_each_condition_sees_what_it_should_and_no_more(begin):
    between = {
        "alone": {"advice": "never", "explanation": True, "delay_ms": 50},
        "first": {"advice": "first"},
        "why": {"advice": "first", "explanation": True},
        "after": {"advice": "always", "quiz": []},
    }
    sessions = begin(ITEMS, **RISK, between=between, feedback=False)
    people = [Person(sessions, x).go_to("debrief", quiz=1, answer=1, final=2) for x in between]
    alone, first, why, after = people
    assert alone.names[:5] == ["instructions", "instructions", "rules", "answer", "confidence"]
    assert "AI" not in json.dumps(alone.seen) and first.names.count("quiz") == 1
    assert ["Why" in json.dumps(person.seen) for person in people] == [False, False, True, False]
    asked = why.seen[why.names.index("answer")]
    n = int(asked["item"]["text"][-1])
    assert (asked["headline"][1], asked["explanation"]["text"]) == (2 + n, f"Why {n}")
    assert "AI says" not in json.dumps(after.seen[: after.names.index("final")])
    reading = read_trials(sessions.folder / "data")
    table = reading.table.sort_values(["number", "item"])
    assert reading.warnings == [] and "taken as empty" not in " ".join(reading.notes)
    assert without_ai(table).tolist() == [True] * 4 + [False] * 12
    assert table["unseen_advice"].dropna().tolist() == [2, 3, 4, 5]
    assert table["explained"].tolist() == [0] * 8 + [1] * 4 + [0] * 4
    assert table["final_confidence"].notna().tolist() == table["initial"].isna().tolist()
    assert error(table).tolist() == [1, 9, 1, 9] * 3 + [2, 8, 2, 8]
    assert weight(table).dropna().tolist() == [1, 1 / 2, 1 / 3, 1 / 4]


def test_kinds_of_explanation_and_their_images(begin, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "map.png")
    items = [ITEMS[0] | {"options": "0|2", "explanation_heat_image": "map.png"}]
    between = {"words": {"explanation": True}, "heat": {"explanation": "heat"}}
    sessions = begin(items, **BRIEF, between=between)
    words, heat = (Person(sessions, name).go_to("final") for name in between)
    assert words.seen[-1]["explanation"] == {"text": "Why 0", "image": None}
    assert (sessions.folder / "public" / heat.seen[-1]["explanation"]["image"]).is_file()
    assert "explanation" not in json.dumps(words.seen[:-1] + heat.seen[:-1])


def test_a_rehearsal_of_dots_in_every_kind_of_condition(begin):
    check = {"text": "Choose Yes", "expect": "Yes"}
    form = {"labels": AGREE, "questions": ["Fine?", check, {"text": "Why?", "kind": "text"}]}
    within = {kind: {"advice": kind} for kind in ("first", "never", "optional")}
    sessions = begin(trials=6, practice_trials=1, within=within, questionnaires={"mood": form})
    people = simulate("softmax", participants=3, trials=6)
    rehearse(sessions.folder, people)
    table = read_trials(sessions.folder / "data").table
    expected = people["final"].where(table["condition"] != "never", people["initial"])
    assert table["final"].tolist() == expected.tolist() and not table["failed_checks"].any()
    assert without_ai(table).eq(table["condition"] == "never").all()
    ann = Person(Sessions(sessions.folder), "ann").go_to("answer", quiz=1)
    assert ann.names[-2] == "advice" and "dots" not in ann.seen[-2]


def test_a_number_is_right_within_the_tolerance_and_must_be_on_the_scale(begin):
    scale = {"max": 1, "step": 0.1, "tolerance": 0.3}
    item = {"text": "How much?", "truth": "0,4", "advice": 0.9}
    sessions = begin([item], **BRIEF, answers="typed", scale=scale, price=1)
    ann = Person(sessions, "ann").go_to("answer")
    for wrong in ({}, {"number": 1.1}, {"number": 0.25}, {"number": 0.2, "answers": []}):
        with pytest.raises(Refusal):
            ann.send(**wrong)
    assert ann.go_to("debrief", answer=0.3, final=0.1).seen[-1]["text"][-1][1] == 9
    assert (
        Person(sessions, "bob").go_to("debrief", answer=0, final=0.8).seen[-1]["text"][-1][1] == -1
    )
    assert default_response(read_trials(sessions.folder / "data", {}).table) == "weight"


TRUST = {
    "when": ["before", "between", "after"],
    "labels": AGREE,
    "questions": ["Good", {"text": "Bad", "reversed": True}, {"text": "Pick", "expect": "Hardly"}],
}
ABOUT = {
    "when": 1,
    "questions": [
        {"name": "age", "text": "Age", "kind": "number", "min": 18, "max": 99},
        {"name": "hand", "text": "Hand", "options": ["left", "right"], "optional": True},
        {"name": "remark", "text": "More?", "kind": "text", "optional": True},
    ],
}


def test_questionnaires_become_a_persons_columns(begin, tmp_path):
    forms = {"trust": TRUST, "about": ABOUT}
    sessions = begin(**BRIEF, trials=4, within={"a": {}, "b": {}}, questionnaires=forms)
    ann = Person(sessions, "ann")
    assert ann.names == ["questionnaire"]
    assert not any(word in json.dumps(ann.seen) for word in ("reversed", "expect"))
    for wrong in ([0, 0], [0, 0, None], [0, 0, 5], [0, 0, "Hardly"], [0, 0, 1.5]):
        with pytest.raises(Refusal):
            ann.send(answers=wrong)
    ann.go_to("debrief", [[4, 0, 1], [30, 1, "=me@example.org"], [3, 3, 1], [0, 3, 1]])
    Person(sessions, "bob").go_to("debrief", [[0, 0, 0], [41, None, None], [4, 1, 1], [2, 0, 4]])
    with pytest.raises(StopIteration):  # leaves at the last questionnaire
        Person(sessions, "cy").go_to("debrief", [[0, 0, 1], [50, 0, None], [0, 0, 1]])
    reading = read_trials(sessions.folder / "data")
    names = [
        "trust_before",
        "trust_after2",
        "trust_after",
        "trust_q2_after",
        "age",
        "failed_checks",
    ]
    people = reading.table.drop_duplicates(["participant", *names])
    assert people[names].values.tolist() == [[5, 3, 1.5, 4, 30, 0], [3, 4.5, 4, 1, 41, 2]]
    assert reading.table["trust_of_block"].tolist() == [3, 3, 1.5, 1.5, 4.5, 4.5, 4, 4]
    assert people["hand"].dropna().tolist() == ["right"]
    assert "example.org" not in reading.table.to_csv()
    assert "(4 of 4 trials)" in reading.warnings[0]
    assert "1 of 2 participants failed a check" in reading.warnings[1]
    attentive = read_trials(sessions.folder / "data", {"keep": {"failed_checks": 0}})
    assert set(attentive.table["age"]) == {30} and len(attentive.warnings) == 1
    assert write_answers(sessions.folder, tmp_path / "answers.csv") == 2
    assert pd.read_csv(tmp_path / "answers.csv")["remark"][0] == "'=me@example.org"
    with pytest.raises(InputError, match="exists"):
        write_answers(sessions.folder, tmp_path / "answers.csv")


@pytest.mark.parametrize(("labels", "lowest"), [(list("abcdefg"), 1), (list(range(-3, 4)), -3)])
def test_a_score_is_the_mean_whichever_ratings_are_reversed_or_left_out(begin, labels, lowest):
    rng = np.random.default_rng(5)
    flipped = rng.random(8) < 0.5
    questions = [{"text": "Q", "reversed": bool(each), "optional": True} for each in flipped]
    form = {"labels": labels, "questions": questions}
    sessions = begin(**BRIEF, trials=1, questionnaires={"scale": form})
    ratings = pd.DataFrame(rng.integers(1, 8, (12, 8))).mask(rng.random((12, 8)) < 0.5)
    for number, row in ratings.iterrows():
        answers = [None if np.isnan(x) else int(x) - 1 for x in row]
        Person(sessions, f"p{number}").go_to("debrief", [answers])
    ratings.loc[:, flipped] = 8 - ratings.loc[:, flipped]
    expected = ratings.mean(axis=1).where(ratings.count(axis=1) >= 4) - 1 + lowest
    assert 0 < expected.count() < 12
    np.testing.assert_allclose(
        read_trials(sessions.folder / "data").table["scale"], expected, atol=1e-9
    )


def _form(*questions, **more):
    return {"questionnaires": {"trust": {"labels": AGREE, "questions": list(questions), **more}}}


@pytest.mark.parametrize(
    ("items", "settings", "message"),
    [
        (None, {"answers": "typed"}, "dots have no such thing"),
        (None, {"between": {"a": {"explanation": True}}}, "dots have no such thing"),
        (None, {"within": {"a": {"quiz": []}}}, "`within` cannot set it"),
        (None, {"failed_url": "prolific.com"}, "`failed_url` must begin"),
        (ITEMS, {}, "set `experiment.answers`"),
        (ITEMS, {"scale": {"max": 10}}, "`typed` or `slider` too"),
        (ITEMS, RISK | {"price": 1}, "scale.tolerance"),
        (ITEMS, RISK | {"scale": {"max": 4}}, "row 5: `advice` must be a number from 0 to 4"),
        (ITEMS, RISK | {"scale": {"step": 7}}, "whole number of `step`s"),
        (ITEMS, RISK | {"explanation": "heat"}, "needs the column `explanation_heat`"),
        ([ITEMS[0] | {"advice": "70%"}], {"answers": "slider"}, "shares from 0 to 1"),
        ([ITEMS[0] | {"truth": "many"}], RISK, "row 2"),
        (
            [*ITEMS, ITEMS[0] | {"item": "z", "explanation": "NA"}],
            RISK | {"explanation": True},
            "row 6",
        ),
        (None, _form("Q", when="between"), "no blocks"),
        (None, _form("Q", when=999), "only 240 trials"),
        (None, _form("Q", when="end"), "write `before`"),
        (None, _form("Q", conditions=["x"]), "no condition"),
        (None, _form("Q", labels=None), "needs `labels`"),
        (None, _form("Q", {"text": "R", "labels": ["a", "b"]}), "equally many"),
        (None, _form({"text": "Q", "expect": "Maybe"}), "`expect` must be"),
        (None, _form({"text": "Q", "name": "confidence"}), "column `confidence` already"),
        (None, _form({"text": "Q", "name": "trust"}), "column `trust` already"),
        (None, _form({"text": "Q", "options": ["None", "Some"]}), "as no answer"),
        (None, _form({"text": "Q", "kind": "number"}), "needs a `min`"),
    ],
)
def test_a_design_that_cannot_work_is_refused(begin, tmp_path, items, settings, message):
    with pytest.raises(InputError, match=message):
        begin(items, **settings)
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    ("labels", "first"),
    [(["B", "A"], "1"), (["2", "1"], "A"), (["٢", "كثير"], "A"), (["Plan B", "Plan 9"], "")],
)
def test_keys_differ_from_the_options(labels, first):
    assert keys_for(labels)[:1] == first


def test_build_lists_the_english_that_this_study_shows(begin):
    texts = {"language": "de", "ask": "Fragen", "instructions": ["Eine KI hilft."]}
    study = begin(texts=texts, between={"ohne": {"advice": "never"}, "teuer": {"price": 1}}).study
    said = " ".join(summary(study, Path("study"), []).split())
    english = set(said.partition("`experiment.texts`: ")[2].partition(".")[0].split(", "))
    assert {"ask_price", "never_rule", "bad_link", "quiz"} <= english
    assert not {"ask", "instructions", "items_task", "waiting", "first_rule"} & english
    assert "'ohne' have no AI, and get the same `instructions`" in said
    assert "English" not in summary(begin().study, Path("study"), [])


def test_build_says_what_it_assumed_of_the_items(tmp_path):
    (tmp_path / "items.csv").write_text(
        "text,truth,advice,explanation\nA,0,3,x\nB,1,7,y\nTotal,1,10,\n"
    )
    _, table = make_study(
        ExperimentSettings(items=str(tmp_path / "items.csv"), **RISK), AdviceSettings(), 1
    )
    assert [item.truth for item in table.items] == [0, 10]
    for said in ("ends of the scale from 0 to 10", "Nobody sees 'explanation'", "Left out 1 row"):
        assert said in " ".join(table.notes)


def test_whoever_closes_the_page_is_left_out(begin):
    sessions = begin(**BRIEF, trials=2, between={"a": {}, "b": {}})
    Person(sessions, "ann").go_to("feedback")
    with pytest.raises(InputError, match=r"nobody has finished yet.*finished: \[0, 1\]"):
        read_trials(sessions.folder / "data")
    Person(sessions, "bob").go_to("debrief")
    reading = read_trials(sessions.folder / "data")
    assert (
        reading.table["number"].tolist()
        == [2, 2]
        == read_data(sessions.folder / "data").table["number"].tolist()
    )
    assert "1 of 1 in 'a', 0 of 1 in 'b'. Their trials are left out" in reading.warnings[0]
    allowed = read_trials(sessions.folder / "data", EVERYBODY)
    assert (allowed.table["number"].tolist(), allowed.warnings) == ([1, 2, 2], [])


def test_failing_or_withdrawing_frees_the_place_also_after_a_restart(begin):
    sessions = begin(trials=1, quiz_attempts=1, max_participants=2, between={"a": {}, "b": {}})
    Person(sessions, "ann").go_to("failed")
    sessions.withdraw(Arrival(**Person(sessions, "bob").go_to("feedback", quiz=1).who))
    sessions = Sessions(sessions.folder)
    assert [Person(sessions, name).names for name in ("ann", "bob")] == [["failed"], ["withdrawn"]]
    for name in ("cy", "di"):
        Person(sessions, name).go_to("debrief", quiz=1)
    with pytest.raises(Refusal, match="full"):
        Person(sessions, "ed")
    assert read_trials(sessions.folder / "data", EVERYBODY).table["condition"].tolist() == [
        "a",
        "b",
    ]


def test_a_tab_left_behind_counts_as_a_reload_and_a_repeated_request_does_not(begin):
    sessions = begin(**BRIEF, trials=1)
    ann = Person(sessions, "ann").go_to("answer")
    for step in (1, 0):
        sessions.reply(Answer(**ann.who, reply={"step": step, "button": 0}))
    ann.go_to("debrief")
    assert read_trials(sessions.folder / "data").table["dots_repeated"].tolist() == [1]


@pytest.mark.parametrize(
    ("name", "step", "headline"),
    [("dots", 20, "The AI says: Right"), ("items", 9, "The AI says: ja")],
)
def test_format_1_opens_and_resumes(tmp_path, name, step, headline):
    """trials.csv, the step and the headline are what the release that stored them gave."""
    folder = Path(shutil.copytree(FORMAT_1 / name, tmp_path / name))
    then = pd.read_csv(folder / "trials.csv")
    now = read_trials(folder / "data", EVERYBODY).table
    assert now[list(then)].to_csv(index=False) == (folder / "trials.csv").read_text()
    stored = (folder / "data/00002.jsonl").read_bytes()
    sessions = Sessions(folder)
    halfway = Person(sessions, "halfway")
    assert (halfway.seen[0]["step"], halfway.seen[0]["headline"]) == (step, headline)
    halfway.go_to("debrief")
    Person(sessions, "newcomer").go_to("debrief", quiz=1)
    assert (folder / "data/00002.jsonl").read_bytes().startswith(stored)
    reading = read_trials(folder / "data")
    assert reading.table["participant"].nunique() == 3 and "3 finished" in status_text(folder)
    assert ("again, after a reload, on 2 of 6" in str(reading.warnings)) == (name == "dots")


def test_building_a_study_of_format_1_again_changes_nothing(build, tmp_path):
    shutil.copytree(FORMAT_1 / "items", folder := tmp_path / "study")
    texts = {"language": "de", "quiz": [], "next": "Weiter", "problem": "Bitte den Link prüfen."}
    settings = {"items": str(FORMAT_1 / "items/items.csv"), "advice": "always", "texts": texts}
    build(folder, **settings)
    assert (folder / "study.json").read_bytes() == (FORMAT_1 / "items/study.json").read_bytes()
    with pytest.raises(InputError, match="would change"):
        build(folder, **settings, feedback=False)
