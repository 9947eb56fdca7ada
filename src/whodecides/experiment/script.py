"""A session, screen by screen.

The server decides every screen and the page only draws it. So nothing reaches the page before it
is due, and feeding the stored replies to a new script brings a person back to where they were.
"""

import base64
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from whodecides.advice.settings import KinematogramSettings
from whodecides.advice.task.dots import CONFIDENCE_LEVELS, kinematogram
from whodecides.experiment.settings import PLACEHOLDER
from whodecides.experiment.study import Block, Study, Trial

Amount = Annotated[float, Field(ge=0, le=1e10)]
Tally = Annotated[int, Field(ge=0, le=10**7)]


class Reply(BaseModel):
    """What the page sends for a screen."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    step: Tally
    button: Tally | None = None
    rt_ms: Amount | None = None
    input: Literal["keyboard", "touch", "mouse"] | None = None
    focus_lost: Tally = 0
    frames: Tally | None = None
    shown_ms: Amount | None = None
    longest_frame_ms: Amount | None = None


@dataclass(frozen=True)
class Screen:
    name: str
    text: list[str] = field(default_factory=list)
    headline: str | None = None
    buttons: list[tuple[str, str]] = field(default_factory=list)
    """Each one's label, and its key as a browser's `KeyboardEvent.code` names it."""
    ms: int | None = None
    """For a screen that moves on by itself."""
    trial: tuple[Block, Trial] | None = None
    link: tuple[str, str] | None = None

    @property
    def is_last(self) -> bool:
        return not self.buttons and self.ms is None


Screens = Generator[Screen, Reply, Any]


def filled(text: str, **values: object) -> str:
    shown = {name: f"{x:.12g}" if isinstance(x, float) else str(x) for name, x in values.items()}
    return PLACEHOLDER.sub(lambda match: shown.get(match[1], match[0]), text)


def _numbered(labels: list[str]) -> list[tuple[str, str]]:
    return [(label, f"Digit{number}") for number, label in enumerate(labels, start=1)]


def packed_dots(film: np.ndarray, settings: KinematogramSettings) -> dict[str, Any]:
    """The first places in 16 bits, and each step's direction in 8, which hold left and right."""
    steps = (np.diff(film, axis=0) + 0.5) % 1 - 0.5
    turns = np.round(np.arctan2(steps[..., 1], steps[..., 0]) / (2 * np.pi) * 256) % 256
    start = (film[0] * 65536).astype("<u2")
    return {
        "start": base64.b64encode(start.tobytes()).decode(),
        "directions": base64.b64encode(turns.astype(np.uint8).tobytes()).decode(),
    } | settings.model_dump(include={"duration_ms", "frame_rate", "speed"})


class Script:
    """One person's way through a study."""

    def __init__(self, study: Study, number: int, blocks: list[Block]) -> None:
        self.study, self.number, self.blocks = study, number, blocks
        self.settings, self.texts = study.settings, study.settings.texts
        self.step = self.reloads = self.done = self.attempts = 0
        self.points = 0.0
        self._row: dict[str, Any] | None = None
        self._screens = self._session()
        self.screen = next(self._screens)

    def accepts(self, reply: Reply) -> bool:
        if self.screen.buttons:
            return reply.button is not None and reply.button < len(self.screen.buttons)
        return reply.button is None and not self.screen.is_last

    def advance(self, reply: Reply) -> dict[str, Any] | None:
        """Move to the next screen. Gives a trial's row if this reply completed one."""
        self._row = None
        self.screen, self.step = self._screens.send(reply), self.step + 1
        return self._row

    def view(self) -> dict[str, Any]:
        """All that the page gets to know."""
        screen = self.screen
        view = {name: getattr(screen, name) for name in ("name", "text", "headline", "buttons")}
        view |= {"step": self.step, "ms": screen.ms, "link": screen.link}
        if not screen.trial:
            return view
        block, trial = screen.trial
        words = filled(self.texts.progress, trial=trial.number, trials=self.study.trials)
        view["progress"] = {
            "text": self.texts.practice_progress if block.practice else words,
            "share": 0 if block.practice else (trial.number - 1) / self.study.trials,
        }
        if screen.name == "answer":
            view["fixation_ms"] = self.settings.fixation_ms
        if trial.item:
            view["item"] = {"text": trial.item.text, "image": trial.item.image}
        elif screen.name == "answer" and trial.coherence is not None:
            dots = self.study.kinematogram
            whose = {"seed": block.seed, "participant": self.number, "trial": trial.number}
            view["dots"] = packed_dots(kinematogram(trial.coherence, **whose, settings=dots), dots)
        return view

    def _page(self, name: str, *text: str) -> Screen:
        return Screen(name, list(text), buttons=[(self.texts.next, "Space")])

    def _session(self) -> Screens:
        texts, every = self.texts, self.settings.break_every
        if not (yield from self._instructions()):
            yield Screen("failed", [texts.quiz_failed])
        for block in self.blocks:
            opening = texts.new_block if self.done else texts.start
            yield self._page(
                "rules", texts.practice if block.practice else opening, *self._rules(block)
            )
            for index, trial in enumerate(block.trials):
                if every and index and self.done and self.done % every == 0:
                    yield self._page("break", texts.pause)
                yield from self._trial(block, trial)
        total = [filled(texts.total, points=self.points)] if self.study.uses("price") else []
        url = self.settings.completion_url
        yield Screen("debrief", [texts.debrief, *total], link=(texts.finish, url) if url else None)

    def _instructions(self) -> Screens:
        texts = self.texts
        for self.attempts in range(1, self.settings.quiz_attempts + 1):  # noqa: B020
            if self.attempts > 1:
                yield self._page("quiz_wrong", texts.quiz_wrong)
            for page in (
                texts.items_task if self.study.items else texts.dots_task,
                *texts.instructions,
            ):
                yield self._page("instructions", page)
            for each in texts.quiz:
                reply = yield Screen(
                    "quiz", headline=each.question, buttons=_numbered(each.options)
                )
                if reply.button != each.options.index(each.answer):
                    break
            else:
                return True
        return False

    def _rules(self, block: Block) -> list[str]:
        texts = self.texts
        rules = [*block.notes, texts.optional_rule if block.optional else texts.always_rule]
        if self.study.uses("price") and block.optional:
            rules.append(filled(texts.price_rule, price=block.price, reward=self.settings.reward))
        if block.delay_ms:
            rules.append(filled(texts.delay_rule, seconds=block.delay_ms / 1000))
        return [*rules, texts.feedback_rule if block.feedback else texts.no_feedback_rule]

    def _trial(self, block: Block, trial: Trial) -> Screens:
        texts, item, replies = self.texts, trial.item, dict[str, Reply]()
        labels = trial.options if item else [texts.left, texts.right]
        options = (
            _numbered(labels) if item else [*zip(labels, ("ArrowLeft", "ArrowRight"), strict=True)]
        )
        label_of = dict(zip(trial.options, labels, strict=True))

        def show(name: str, headline: str | None, *text: str, **more: Any) -> Screens:
            replies[name] = yield Screen(name, list(text), headline, trial=(block, trial), **more)
            return replies[name].button

        first = yield from show("answer", None if item else texts.which_way, buttons=options)
        level = yield from show(
            "confidence", texts.confidence, buttons=_numbered(texts.confidence_levels)
        )
        own, asked, last = filled(texts.own_answer, answer=labels[first]), True, first
        if block.optional:
            ask = filled(texts.ask_price, price=block.price) if block.price else texts.ask
            choices = [(ask, "ArrowUp"), (texts.keep, "ArrowDown")]
            asked = (yield from show("choice", texts.choice, own, buttons=choices)) == 0
        if asked and block.delay_ms:
            yield from show("wait", None, texts.waiting, ms=block.delay_ms)
        if asked:
            sure = item.advice_confidence if item else None
            more = [filled(texts.advice_confidence, confidence=sure)] if sure else []
            advice = filled(texts.advice, answer=label_of[trial.advice])
            last = yield from show("final", advice, *more, own, texts.final, buttons=options)
        right = trial.options[last] == trial.truth
        points = self.settings.reward * right - block.price * asked + 0.0
        self._row = self._columns(block, trial, asked, replies) | {
            "initial": trial.options[first],
            "confidence": CONFIDENCE_LEVELS[level],
            "final": trial.options[last],
            "own_correct": trial.options[first] == trial.truth,
            "advice_correct": trial.advice == trial.truth if asked else None,
            "final_correct": right,
        }
        if not block.practice:
            self.done, self.points = self.done + 1, self.points + points
        self.reloads = 0
        if block.feedback:
            lines = [filled(texts.truth, answer=label_of[trial.truth])]
            lines += [filled(texts.points, points=points)] if self.study.uses("price") else []
            verdict = texts.correct if right else texts.wrong
            yield from show("feedback", verdict, *lines, ms=self.settings.feedback_ms)

    def _columns(
        self, block: Block, trial: Trial, asked: bool, replies: dict[str, Reply]
    ) -> dict[str, Any]:
        """A trial's row, but for the person's answers."""
        study, item, answer = self.study, trial.item, replies["answer"]
        row = {"trial": trial.number, "truth": trial.truth, "asked": asked, **block.labels}
        row |= {"advice": trial.advice if asked else None, "feedback": block.feedback}
        if item:
            row |= {"item": item.name, **item.other}
            row |= {"advice_confidence": item.advice_confidence if asked else None}
            row = {name: value for name, value in row.items() if value is not None}
        else:
            row |= answer.model_dump(include={"frames", "shown_ms", "longest_frame_ms"})
            row |= {"coherence": trial.coherence}
        place = [each for each in self.blocks if not each.practice]
        position = next((n for n, each in enumerate(place, start=1) if each is block), 0)
        optional = {
            "practice": (True, block.practice),
            "forced": (not block.optional, study.uses("advice", "always")),
            "price": (block.price, study.uses("price")),
            "delay_ms": (block.delay_ms, study.uses("delay_ms")),
            "block": (position, bool(self.settings.within)),
            # People must learn about a new AI afresh.
            "episode": (position, any(each.adviser for each in self.settings.within.values())),
        }
        row |= {name: value for name, (value, applies) in optional.items() if applies}
        row |= {f"{name}_rt_ms": reply.rt_ms for name, reply in replies.items() if name != "wait"}
        return row | {
            "input": answer.input,
            "focus_lost": sum(reply.focus_lost for reply in replies.values()),
            "reloads": self.reloads,
            "quiz_attempts": self.attempts,
        }
