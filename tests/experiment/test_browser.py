"""Whole sessions in headless Chromium, against a server on loopback. They are simulated."""

from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

from whodecides.advice import kinematogram, simulate
from whodecides.advice.settings import KinematogramSettings
from whodecides.trials import read_trials

pytestmark = pytest.mark.slow
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
QUICK = {"fixation_ms": 50, "feedback_ms": 50, "double_press_ms": 0}


class Participant:
    def __init__(self, browser, address, script="", **device):
        self.page, self.touch = browser.new_context(**device).new_page(), bool(device)
        self.problems, self.hosts, self.step = [], set(), None
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("request", lambda request: self.hosts.add(urlsplit(request.url).netloc))
        self.page.add_init_script(script)
        self.page.goto(address)

    def screen(self):
        """The name of the next screen that waits for a person."""
        waiting = "section:has(button), [data-screen=debrief], [data-screen=refused]"
        section = self.page.wait_for_selector(f':is({waiting}):not([data-step="{self.step}"])')
        return section.get_attribute("data-screen")

    def press(self, button, key):
        self.step = self.page.get_attribute("section", "data-step")
        if self.touch:
            self.page.locator("button").nth(button).tap()
        else:
            self.page.keyboard.press(key)

    def read_on(self):
        """Through all that comes before or between trials."""
        while (name := self.screen()) not in ("answer", "debrief"):
            self.press(*{"consent": (0, "1"), "quiz": (1, "2")}.get(name, (0, "Enter")))
        return name

    def trial(self, rng, at=lambda screen: None):
        clicked = {"initial": int(rng.integers(2)), "confidence": int(rng.integers(3))}
        clicked |= {"asked": int(rng.integers(2)), "final": int(rng.integers(2))}
        arrows = ("ArrowLeft", "ArrowRight")
        steps = [
            ("answer", clicked["initial"], arrows[clicked["initial"]]),
            ("confidence", clicked["confidence"], str(clicked["confidence"] + 1)),
            ("choice", 1 - clicked["asked"], "wq"[clicked["asked"]]),
            *[("final", clicked["final"], arrows[clicked["final"]])] * clicked["asked"],
        ]
        self.read_on()
        advice = None
        for name, button, key in steps:
            at(name)
            assert self.screen() == name
            if name == "final":
                advice = self.page.inner_text("h1").split()[-1].lower()
            self.press(button, key)
        sides = ("left", "right")
        return {
            "initial": sides[clicked["initial"]],
            "confidence": ("low", "medium", "high")[clicked["confidence"]],
            "asked": clicked["asked"],
            "advice": advice or "",
            "final": sides[clicked["final" if clicked["asked"] else "initial"]],
        }


def test_the_table_is_what_was_clicked(browser, build_with_jspsych, serving, tmp_path, whodecides):
    markup = "<img src=x onerror=alert(1)> & <b>{x}</b> 同意"
    study = tmp_path / "study"
    settings = {"trials": 6, "practice_trials": 1, "break_every": 4, "texts": {"consent": markup}}
    build_with_jspsych(study, **settings, **QUICK, completion_url="https://example.org/?cc=C0DE")
    rng, clicked = np.random.default_rng(3), {"laptop": [], "phone": []}
    with serving(study) as (server, address):
        laptop = Participant(browser, f"{address}?PROLIFIC_PID=laptop&STUDY_ID=s&SESSION_ID=1")
        assert laptop.screen() == "consent" and laptop.page.inner_text("section p") == markup
        laptop.trial(rng)  # the practice
        phone = Participant(browser, f"{address}?id=phone", **PHONE)
        phone.trial(rng)

        def disturb(screen):
            if screen == "choice":
                laptop.screen()
                laptop.page.reload()
            if screen == "confidence":
                laptop.screen()
                laptop.page.evaluate(
                    "document.hasFocus = () => false; dispatchEvent(new Event('blur'))"
                )

        def drop_the_answer(route):
            route.fetch()  # the server stores the reply, and the page never hears of it
            route.abort()

        clicked["laptop"] += [laptop.trial(rng), laptop.trial(rng, disturb)]
        laptop.read_on()
        laptop.page.route("**/api/reply", drop_the_answer, times=1)
        clicked["laptop"].append(laptop.trial(rng))
        clicked["phone"].append(phone.trial(rng))
        laptop.read_on()
        laptop.page.reload()
        assert [laptop.read_on(), phone.read_on()] == ["answer"] * 2
        server.kill()
        server.wait()
        phone.press(1, "")
        phone.page.wait_for_selector("#offline")
    with serving(study, urlsplit(address).port):
        for name, button in (("confidence", 2), ("choice", 1)):
            assert phone.screen() == name
            phone.press(button, "")
        clicked["phone"].append(
            {"initial": "right", "confidence": "high", "asked": 0, "advice": "", "final": "right"}
        )
        for name, person in (("laptop", laptop), ("phone", phone)):
            while person.read_on() != "debrief":
                clicked[name].append(person.trial(rng))
            assert person.page.get_attribute("a", "href").endswith("C0DE")
            assert (person.problems, person.hosts) == ([], {urlsplit(address).netloc})
        second = Participant(browser, f"{address}?PROLIFIC_PID=laptop")
        assert second.screen() == "refused" and "another browser" in second.page.inner_text("p")
        unwilling = Participant(browser, f"{address}?id=unwilling")
        unwilling.screen()
        unwilling.page.keyboard.press("2")
        unwilling.page.wait_for_selector("[data-screen=declined]")
    said = whodecides(tmp_path, "check", "study/data", "--tidy", "tidy.csv").output
    assert "These sessions are simulated" in said and "2 participants and 12 trials" in said
    table, expected = (
        pd.read_csv(tmp_path / "tidy.csv"),
        pd.DataFrame(clicked["laptop"] + clicked["phone"]),
    )
    assert table[list(expected)].fillna("").to_dict("records") == expected.to_dict("records")
    assert 0 < table["asked"].mean() < 1
    assert (
        table["coherence"].tolist()
        == simulate("basic", participants=2, trials=6)["coherence"].tolist()
    )
    assert table["input"].tolist() == ["keyboard"] * 6 + ["touch"] * 6
    assert table["reloads"].tolist() == [0, 1, 0, 1] + [0] * 8
    assert table["dots_repeated"].tolist() == [0, 0, 0, 1] + [0] * 8
    assert "The dots were shown again, after a reload, on 1 of 12 trials" in said
    assert np.flatnonzero(table["choice_rt_ms"].isna()).tolist() == [1]
    assert np.flatnonzero(table["answer_rt_ms"].isna()).tolist() == [3]
    assert table["focus_lost"].tolist() == [0, 1] + [0] * 10
    assert (table[["frames", "confidence_rt_ms"]] > 0).all(axis=None)
    assert "2 started, 2 finished" in whodecides(tmp_path, "experiment", "status", "study").output


# A screen of any refresh rate, and a record of what is drawn on it.
SCREEN = """
let now = 0;
window.drawn = [];
window.requestAnimationFrame = (then) => setTimeout(() => then(now += 1000 / %d));
const canvas = CanvasRenderingContext2D.prototype, { arc, clearRect, fill } = canvas;
canvas.clearRect = function (...all) { drawn.push({ now, dots: [] }); clearRect.apply(this, all); };
canvas.arc = function (x, y, ...rest) {
  drawn.at(-1).dots.push([x / this.canvas.width, y / this.canvas.height]);
  arc.call(this, x, y, ...rest);
};
canvas.fill = function () {
  fill.call(this);
  const size = this.canvas.width, frame = drawn.at(-1);
  const alpha = ([x, y]) => this.getImageData(x * size, y * size, 1, 1).data[3];
  frame.lit = frame.dots.slice(0, 20).every((dot) => alpha(dot) > 128);
};
"""


def test_the_dots_move_alike_at_any_refresh_rate(browser, build_with_jspsych, serving, tmp_path):
    advice = {"max_coherence": 0.9, "kinematogram": {"dots": 200}}
    build_with_jspsych(tmp_path, advice, trials=1, practice_trials=0, **QUICK)
    coherences = simulate("basic", participants=4, trials=1, max_coherence=0.9)["coherence"]
    with serving(tmp_path) as (_, address):
        for number, (rate, coherence) in enumerate(
            zip((60, 30, 144, 75), coherences, strict=True), 1
        ):
            person = Participant(browser, f"{address}?id=p{number}", SCREEN % rate)
            person.trial(np.random.default_rng(0))
            person.read_on()
            drawn = person.page.evaluate("drawn")
            assert all(frame["lit"] for frame in drawn)
            places, times = (np.array([frame[key] for frame in drawn]) for key in ("dots", "now"))
            velocity = ((np.diff(places, axis=0) + 0.5) % 1 - 0.5) / (np.diff(times)[0] / 1000)
            assert velocity.mean(axis=(0, 1)) == pytest.approx([0.6 * coherence, 0], abs=0.02)
            assert np.hypot(*velocity.T).max() == pytest.approx(0.6)
            if rate == 60:
                film = kinematogram(coherence, settings=KinematogramSettings(dots=200))
                assert np.abs((places - film + 0.5) % 1 - 0.5).max() < 0.002  # a pixel
                together = np.isclose(velocity[..., 0], 0.6 * np.sign(coherence), atol=1e-6).sum(
                    axis=1
                )
                assert 0 <= (together - round(200 * abs(coherence))).min() <= 1
    table = read_trials(tmp_path / "data").table
    assert table["frames"].tolist() in ([30, 15, 72, 37], [30, 15, 72, 38])
    assert table["shown_ms"].tolist() == pytest.approx([500] * 4, abs=1000 / 75 / 2 + 0.1)
