"""The page as people use it, in one Chromium against one server. Each test has a study under a
path of its own. With SCREENS=folder, a picture of every screen is saved there."""

import io
import itertools
import json
import os
import shutil
import socket
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

from whodecides.experiment.jspsych import jspsych_script
from whodecides.experiment.status import status_text
from whodecides.trials import read_trials
from whodecides.trials.responses import weight

pytestmark = pytest.mark.slow
TOUCH = {"has_touch": True, "is_mobile": True}
PHONE = {"viewport": {"width": 390, "height": 720}, **TOUCH}
NARROW = {"viewport": {"width": 360, "height": 640}, **TOUCH}
LAPTOP = {"viewport": {"width": 1366, "height": 650}}
BRIEF = {"practice_trials": 0, "fixation_ms": 0, "feedback": False, "double_press_ms": 0}
NO_READING = {"quiz": [], "instructions": []}
WORDS = "The scan shows a small round shadow near the left edge. " * 10
ITEM = {"text": "Is it?", "options": "benign|malignant", "truth": "benign", "advice": "benign"}
_PICTURES = itertools.count()


class Tab:
    def __init__(self, context, address, name):
        self.page, self.name, self.problems = context.new_page(), name, []
        self.page.set_default_timeout(15_000)
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.address = address

    def at(self, screen):
        self.page.wait_for_selector(f"[data-screen={screen}]:not([data-seen])")
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return self.look(screen)

    def look(self, what):
        if folder := os.environ.get("SCREENS"):
            self.page.screenshot(path=Path(folder, f"{next(_PICTURES):03}-{self.name}-{what}.png"))
        return self

    def leave(self):
        """So that `at` waits for the next screen, even one of the same name."""
        self.page.evaluate("document.querySelector('section').dataset.seen = ''")
        return self.page

    def click(self, button=0):
        self.leave().locator(".buttons button").nth(button).click()
        return self

    def key(self, key):
        self.leave().keyboard.press(key)
        return self

    def begin(self):
        return (
            self.at("consent").click().at("instructions").click().at("rules").click().at("answer")
        )

    @property
    def text(self):
        return self.page.inner_text("section")

    def sees(self, selector):
        """Whether all of these are wholly in the window, and under nothing else."""
        return self.page.eval_on_selector_all(
            selector,
            """all => all.length > 0 && all.every(each => {
              const {left, width, top, bottom} = each.getBoundingClientRect();
              return [top + 2, bottom - 2].every(
                y => each.contains(document.elementFromPoint(left + width / 2, y)));
            })""",
        )


@pytest.fixture(scope="module")
def site():
    uvicorn = pytest.importorskip("uvicorn")
    from starlette.applications import Starlette

    app, listener = Starlette(), socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))
    (thread := threading.Thread(target=server.run, args=([listener],))).start()
    yield app, f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.should_exit = True
    thread.join()


@pytest.fixture
def study(browser, site, build_with_jspsych, tmp_path):
    from whodecides.experiment.server import create_app

    class Study:
        folder, tabs = tmp_path / "study", list[Tab]()

        def build(self, items=None, texts=None, **settings):
            if items:
                pd.DataFrame(items).to_csv(tmp_path / "items.csv", index=False)
                settings["items"] = str(tmp_path / "items.csv")
            build_with_jspsych(self.folder, **BRIEF | settings, texts=NO_READING | (texts or {}))
            return self.serve()

        def serve(self):
            site[0].mount(f"/{tmp_path.name}", create_app(self.folder))
            return self

        def open(self, query="id=ann", device=LAPTOP, beside=None, before=None):
            context = beside.page.context if beside else browser.new_context(**device)
            tab = Tab(context, f"{site[1]}/{tmp_path.name}/?{query}", tmp_path.name[5:20])
            self.tabs.append(tab)
            if before:
                before(tab.page)
            tab.page.goto(tab.address)
            return tab

        def replies(self):
            lines = (self.folder / "data/simulated-00001.jsonl").read_text().splitlines()
            return [line["screen"] for line in map(json.loads, lines) if "reply" in line]

        def table(self):
            return read_trials(self.folder / "data").table

    yield (made := Study())
    for tab in made.tabs:
        tab.page.context.close()
    assert not [problem for tab in made.tabs for problem in tab.problems]


def drawing(file, ink, size=(600, 400)):
    image = Image.new("RGBA", size)
    ImageDraw.Draw(image).ellipse([40, 40, size[0] - 40, size[1] - 40], outline=ink, width=8)
    image.save(file)
    return file.name


@pytest.mark.parametrize(("device", "length"), [(PHONE, 1), (NARROW, 9), (LAPTOP, 1), (LAPTOP, 9)])
def test_what_is_new_is_in_view(study, tmp_path, device, length):
    item = ITEM | {"text": WORDS * length, "image": drawing(tmp_path / "a.png", "black")}
    item |= {"explanation": WORDS[: 55 * length * 3], "explanation_image": item["image"]}
    study.build([item] * 2, feedback=True, feedback_ms=60_000, explanation=True, price=1)
    tab = study.open(device=device).begin()
    assert tab.sees(".buttons button")
    tab.page.evaluate("scrollTo(0, 1e5)")
    words = tab.page.evaluate("document.querySelector('#item p').getBoundingClientRect().bottom")
    pane = tab.page.locator("#task").bounding_box()
    assert words <= (650 if device is LAPTOP else pane["y"])  # the item's end can be reached
    tab.page.evaluate("scrollTo(0, 30)")
    read_to = tab.page.evaluate("scrollY")
    for screen in ("confidence", "choice", "final", "feedback"):
        tab.click().at(screen)
        assert tab.sees("section > :not(.buttons), .buttons button"), screen
        assert length == 1 or tab.page.evaluate("scrollY") == read_to == 30


def test_keys_that_scroll_never_answer_and_instructions_go_back(study):
    pages = {"items_task": "First page.", "instructions": [WORDS * 8]}
    tab = study.build([ITEM | {"text": WORDS * 8}], pages).open()
    tab.at("consent").key("1").at("instructions").key("Enter").at("instructions")
    tab.page.keyboard.press("Enter")  # its button is out of view
    assert 0 < tab.page.evaluate("scrollY") < 650
    tab.page.evaluate("scrollTo(0, 1e5)")
    assert tab.key("Backspace").at("instructions").text.startswith("First page.")
    tab.key("Enter")
    for screen in ("instructions", "rules", "answer", "confidence", "choice"):
        tab.at(screen)
        for key in ("ArrowUp", "Home", "PageUp", "Space", "PageDown", "End", "ArrowDown"):
            tab.page.keyboard.press(key)
        if screen != "rules":
            tab.page.wait_for_function("() => scrollY > 0")
        tab.click()
    tab.at("final").key("2").at("debrief")
    assert study.replies() == ["instructions"] * 4 + [
        "rules",
        "answer",
        "confidence",
        "choice",
        "final",
    ]
    assert study.table()[["asked", "final"]].values.tolist() == [[1, "malignant"]]


@pytest.mark.parametrize(("device", "apart_ms"), [(LAPTOP, 90), (PHONE, 220)])
def test_a_second_press_does_not_answer_the_next_question(study, device, apart_ms):
    """The page's clock stands still between the presses, so a busy machine changes nothing."""
    clock = "let now = 0; performance.now = () => now; window.pass = ms => { now += ms };"
    study.build([ITEM], double_press_ms=350)
    tab = study.open(device=device, before=lambda page: page.add_init_script(clock))

    def press(after_ms, button=0):
        tab.page.evaluate(f"pass({after_ms})")
        chosen = tab.page.locator(".buttons button").nth(button)
        if device is PHONE:
            chosen.tap(force=True)
        else:
            key = chosen.locator("kbd").inner_text()
            tab.page.keyboard.press("Enter" if key == "↵" else key)

    for screen in ("consent", "instructions", "rules", "answer"):
        tab.at(screen)
        press(1000)
    for screen, meant in (("confidence", 2), ("choice", 1)):
        tab.at(screen)
        press(apart_ms)
        press(apart_ms)  # and a third
        press(400, meant)
    tab.at("debrief")
    assert study.table()[["confidence", "asked"]].values.tolist() == [["high", 0]]


def test_declining_in_another_tab_tells_the_truth(study):
    study.build([ITEM] * 2, declined_url="https://example.org/?cc=NO", max_participants=1)
    second = study.open().at("consent")
    third = study.open(beside=second).at("consent")
    first = study.open(beside=second).begin().click().at("confidence")
    assert "answers so far are stored" in second.click(1).at("already").text
    second.click(0).at("confidence")
    assert "answers are deleted" in third.click(1).at("already").click(1).at("withdrawn").text
    assert third.page.get_attribute("a", "href").endswith("NO")
    first.click().at("withdrawn")
    assert study.replies() == [] and "withdrew" in status_text(study.folder)
    assert "Nothing was recorded" in study.open("id=bob").at("consent").click(1).at("declined").text
    assert len(list((study.folder / "data").iterdir())) == 1


def test_a_time_that_spans_a_reload_is_not_given(study):
    tab = study.build(trials=1, advice="always").open().begin()
    tab.click().at("confidence").click().at("final").page.reload()
    tab.at("final").click().at("debrief")
    row = read_trials(study.folder / "data").table.iloc[0]
    assert (row["reloads"], row["dots_repeated"]) == (1, 0)
    assert "final_rt_ms" not in row and row["confidence_rt_ms"] > 0


@pytest.mark.parametrize("ink", ["black", "white"])
def test_a_drawing_on_nothing_is_visible_and_large(study, tmp_path, ink):
    study.build([ITEM | {"image": drawing(tmp_path / "a.png", ink, (1200, 800))}])
    tab = study.open().begin()
    shown = np.array(Image.open(io.BytesIO(tab.page.locator("img").screenshot())).convert("L"))
    middle = shown[len(shown) // 2].astype(int)
    assert np.abs(middle[5:60] - middle[len(middle) // 2]).max() > 200  # the line, on its ground
    assert len(shown) > 480
    tab.page.click("#item img")
    assert tab.page.locator("dialog img").bounding_box()["width"] == 1200
    tab.look("enlarged").page.keyboard.press("1")  # the question is hidden
    tab.page.click("dialog button")
    tab.key("2").at("confidence").click().at("choice").click(1).at("debrief")
    assert study.table()["initial"].item() == "malignant"


GERMAN = {
    "language": "de",
    "confidence_levels": ["Unsicher", "Einigermaßen sicher", "Hundertprozentig"],
    "ask_price": "Die KI fragen ({price} Punkte)",
    "total": "{points} Punkte",
    "bad_link": "Dieser Link ist unvollständig.",
}
BROKEN_WORDS = """spans => spans.flatMap(span =>
  [...span.textContent.matchAll(/\\S+/g)].filter(word => {
    const range = new Range(), box = span.parentNode.getBoundingClientRect();
    range.setStart(span.firstChild, word.index);
    range.setEnd(span.firstChild, word.index + word[0].length);
    const [line, ...more] = range.getClientRects();
    return more.length || line.left < box.left || line.right > box.right;
  }).map(word => word[0]))"""


def test_german_has_whole_words_and_its_own_numbers(study):
    tab = study.build([ITEM], GERMAN, price=0.5).open(device=NARROW).begin()
    tab.click().at("confidence")
    assert tab.page.eval_on_selector_all("button span", BROKEN_WORDS) == []
    assert tab.page.inner_text("#progress") == "Trial 1 of 1"
    assert "Die KI fragen (0,5 Punkte)" in tab.click().at("choice").text
    assert tab.click().at("final").click().at("debrief").text.endswith("9,5 Punkte")


def test_only_a_good_id_or_the_researcher_gets_as_far_as_consent(study):
    study.build([ITEM], GERMAN, completion_url="https://example.org/?cc=C0DE")
    tab = study.open("PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}", NARROW)
    for query in ("id=müller01", "PROLIFIC_PID=", "", "simulated", "simulated=1&id=ann", None):
        assert tab.at("refused").text == GERMAN["bad_link"]
        key = (study.folder / ".rehearsal-key").read_text()
        tab.page.goto(
            tab.address.partition("?")[0] + f"?{f'simulated={key}' if query is None else query}"
        )
    assert not (study.folder / "data").exists()
    tab.begin().click().at("confidence").click().at("choice").click(1).at("debrief")
    assert tab.page.get_attribute("a", "href").endswith("C0DE")


def test_keys_cannot_be_mistaken_for_options(study):
    tab = study.build([ITEM | {"options": "2|1|3", "truth": 1, "advice": 1}]).open().begin()
    assert tab.page.locator("kbd").all_inner_texts() == ["A", "B", "C"]
    tab.page.keyboard.press("1")
    tab.key("b").at("confidence").key("3").at("choice").key("w").at("debrief")
    assert study.table()[["initial", "confidence"]].values.tolist() == [[1, "high"]]


@pytest.mark.parametrize("links", [False, True])
def test_each_way_out_leads_back_and_takes_no_place(study, links):
    urls = {f"{way}_url": f"https://example.org/{way}" for way in ("declined", "failed", "full")}
    quiz = {"quiz": [{"question": "Ready?", "options": ["Sure", "Never"], "answer": "Sure"}]}
    study.build([ITEM], quiz, quiz_attempts=1, max_participants=1, **urls if links else {})
    tab = study.open("PROLIFIC_PID=ann", PHONE)

    def leads_back(way, then):
        tab.at(way)
        assert ("return your submission" in tab.text) != links
        assert not links or tab.page.get_attribute("a", "href") == urls[f"{way}_url"]
        tab.page.goto(tab.address.replace("=ann", f"={then}"))

    tab.at("consent").click(1)
    leads_back("declined", "bob")
    tab.at("consent").click().at("instructions").click().at("quiz").click(1)
    leads_back("failed", "cy")
    tab.at("consent").click().at("instructions").page.goto(tab.address)
    leads_back("full", "cy")
    tab.at("instructions")


NUMBER = {"text": "How long is it?", "truth": 7.5, "advice": 8}


def test_typed_numbers_give_a_weight_of_advice(study):
    scale = {"min": 0, "max": 2000, "step": 0.5}
    study.build([NUMBER], GERMAN, answers="typed", scale=scale, advice="always", confidence=False)
    tab = study.open().begin()
    assert "in steps of 0,5" in tab.text
    for wrong in ("", "viel", "2001", "2,2", "1.000", "1e1"):
        tab.page.fill("input", wrong)
        tab.page.keyboard.press("Enter")
    tab.look("lacking").page.fill("input", "2")
    assert "You said: 2" in tab.key("Enter").at("final").text
    tab.page.keyboard.type("3,5")
    tab.key("Enter").at("debrief")
    assert weight(study.table()).tolist() == [0.25]


ARABIC = {
    "language": "ar-EG",
    "direction": "rtl",
    "title": "دراسة عن القرارات",
    "consent": "في هذه الدراسة تتخذ قرارات بسيطة. المشاركة طوعية.",
    "agree": "أوافق",
    "decline": "لا أوافق",
    "numbers_task": "قدّر الإجابة في كل محاولة.",
    "start": "تبدأ الدراسة الآن.",
    "always_rule": "سترى النصيحة في كل محاولة.",
    "no_feedback_rule": "لن تعرف الإجابات الصحيحة.",
    "next": "متابعة",
    "estimate": "ما إجابتك؟",
    "slider_hint": "اضغط على الخط للإجابة.",
    "advice": "النصيحة: {answer}",
    "own_answer": "إجابتك: {answer}",
    "final": "ما إجابتك النهائية؟",
    "progress": "المحاولة {trial} من {trials}",
    "unanswered": "يرجى الإجابة عن هذا السؤال.",
    "debrief": "شكرًا لك.",
}


@pytest.mark.parametrize("device", [PHONE, LAPTOP])
def test_a_slider_and_ratings_from_right_to_left_hold_only_what_was_set(study, device):
    questions = ["أثق بالنظام.", {"text": "أشك في النظام.", "reversed": True}] * 3
    trust = {"labels": ["لا أوافق", "محايد", "أوافق"], "questions": questions}
    scale = {"max": 10, "min_label": "قصير", "max_label": "طويل"}
    settings = {"scale": scale, "advice": "always", "questionnaires": {"trust": trust}}
    study.build(
        [NUMBER | {"text": "كم طوله؟"}], ARABIC, answers="slider", confidence=False, **settings
    )
    tab = study.open(device=device).begin()
    for share, then in ((0.8, "final"), (0.5, "questionnaire")):
        tab.page.click(".buttons button")
        assert tab.look("unset").sees(".lacking")
        track = tab.page.locator(".track")
        place = {"x": 16 + share * (track.bounding_box()["width"] - 32), "y": 20}
        (track.tap if device is PHONE else track.click)(position=place)
        tab.page.keyboard.press("ArrowDown")
        tab.look("set").click().at(then)
        assert then != "final" or "النصيحة: ٨" in tab.text
    tab.page.click(".buttons button")
    assert tab.page.locator(".lacking").count() == 6 and tab.look("lacking").sees(
        "fieldset:first-of-type"
    )
    for box, rating in zip(tab.page.locator("fieldset").all(), (3, 1, 2, 1, 3, 3), strict=True):
        box.locator("label").nth(rating - 1).click()
        tab.page.keyboard.press("ArrowDown")
    tab.click().at("debrief")
    found = study.table()[["initial", "final", "trust", "trust_q2"]]
    assert found.values.tolist() == [[2, 5, (3 + 3 + 2 + 3 + 3 + 1) / 6, 1]]


def test_a_session_of_format_1_goes_on_in_todays_page(study):
    shutil.copytree(Path(__file__).parent / "format1/items", study.folder)
    (study.folder / "public").mkdir()
    (study.folder / "public/jspsych.js").write_bytes(jspsych_script())
    (study.folder / "public/task.js").write_text("throw new Error('the page of that time')")
    key = "`whodecides ${location.pathname} halfway`"
    secret = f"localStorage.setItem({key}, 'the-secret-of-halfway-alone')"
    tab = study.serve().open("id=halfway", before=lambda page: page.add_init_script(secret))
    assert "Its confidence: 62%" in tab.at("final").text
    tab.click(1).at("feedback")
    rows = read_trials(study.folder / "data/00002.jsonl", {"keep": {"finished": 0}}).table
    assert rows["final"].tolist() == ["ja", "nein"]
