"""A session, screen by screen.

The server decides every screen and the page only draws it. So nothing reaches the page before it
is due, and feeding the stored replies to a new script brings a person back to where they were.
"""

from collections import Counter
from functools import partial
from typing import Any

from whodecides.advice.task.dots import CONFIDENCE_LEVELS, kinematogram
from whodecides.experiment.screens import (
    Button,
    Reply,
    Screen,
    Screens,
    keyed,
    keys_for,
    packed_dots,
    way_out,
)
from whodecides.experiment.study import Block, Study, Trial, blocks_of
from whodecides.experiment.texts import Words, filled


class Script:
    """One person's way through a study, from the first line of their session."""

    def __init__(self, study: Study, header: dict[str, Any]) -> None:
        self.study, self.number, self.group = study, header["number"], header["group"]
        self.from_prolific = bool(header.get("prolific") or header.get("study_id"))
        self.blocks = blocks_of(study, self.number, self.group, header["order"])
        self.settings, self.texts = study.settings, study.settings.texts
        self.step = self.done = self.attempts = self._forms_done = 0
        self._occasions = study.occasions_of(self.group)
        self.points = 0.0
        self.last_reply: Reply | None = None
        self.reloads = Counter[str]()
        """In this trial, by screen."""
        self._next: Button = (self.texts.next, "Enter")
        self._keys = keys_for([option for item in study.items for option in item.options])
        self._replies: dict[str, Reply] = {}
        self._completed: dict[str, Any] = {}
        self._screens = self._session()
        self.screen = next(self._screens)

    @property
    def finished(self) -> bool:
        """Whether every trial and every questionnaire is answered."""
        return self.done >= self.study.trials and self._forms_done == len(self._occasions)

    def advance(self, reply: Reply) -> dict[str, Any]:
        """Move to the next screen. Gives the trial or the questionnaire that this completed."""
        self._completed, self.last_reply = {}, reply
        self.screen, self.step = self._screens.send(reply), self.step + 1
        return self._completed

    def view(self) -> dict[str, Any]:
        """All that the page gets to know."""
        screen = self.screen
        view = screen.view() | {"step": self.step}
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
        if trial.item and not screen.before_item:
            view["item"] = {"text": trial.item.text, "image": trial.item.image}
        elif screen.name == "answer" and trial.coherence is not None:
            dots = self.study.kinematogram
            whose = {"seed": block.seed, "participant": self.number, "trial": trial.number}
            view["dots"] = packed_dots(kinematogram(trial.coherence, **whose, settings=dots), dots)
        return view

    def _page(self, name: str, *text: Words) -> Screen:
        return Screen(name, list(text), buttons=[self._next])

    def _session(self) -> Screens:
        texts, every = self.texts, self.settings.break_every
        yield from self._questionnaires()
        if not (yield from self._instructions()):
            yield way_out(self.settings, "failed", self.from_prolific)
        for block in self.blocks:
            opening = texts.new_block if self.done else texts.start
            practice = texts.practice_alone if block.advice == "never" else texts.practice
            yield self._page("rules", practice if block.practice else opening, *self._rules(block))
            for index, trial in enumerate(block.trials):
                if every and index and self.done and self.done % every == 0:
                    yield self._page("break", texts.pause)
                yield from self._trial(block, trial)
                if not block.practice:
                    yield from self._questionnaires()
        total = [filled(texts.total, points=self.points)] if self.study.uses("price") else []
        url = self.settings.completion_url
        yield Screen("debrief", [texts.debrief, *total], link=(texts.finish, url) if url else None)

    def _questionnaires(self) -> Screens:
        for occasion in self._occasions:
            if occasion.done == self.done:
                form = occasion.questionnaire
                intro: list[Words] = [form.intro] if form.intro else []
                reply = yield Screen(
                    "questionnaire", intro, buttons=[(self.texts.next, "")], questionnaire=form
                )
                self._completed = {"questionnaire": occasion.record(reply.answers or [])}
                self._forms_done += 1

    def _instructions(self) -> Screens:
        pages, quiz = self.study.instructions_of(self.group)
        back: Button = (self.texts.back, "Backspace")
        for self.attempts in range(1, self.settings.quiz_attempts + 1):  # noqa: B020
            if self.attempts > 1:
                yield self._page("quiz_wrong", self.texts.quiz_wrong)
            page = 0
            while page < len(pages):
                buttons = [self._next, back] if page else [self._next]
                reply = yield Screen("instructions", [pages[page]], buttons=buttons)
                page += -1 if reply.button else 1
            for each in quiz:
                reply = yield Screen("quiz", headline=each.question, buttons=keyed(each.options))
                if reply.button != each.options.index(each.answer):
                    break
            else:
                return True
        return False

    def _rules(self, block: Block) -> list[Words]:
        texts = self.texts
        rules: list[Words] = [*block.notes, getattr(texts, f"{block.advice}_rule")]
        if self.study.takes_numbers and (tolerance := self.settings.scale.tolerance) is not None:
            rules.append(filled(texts.tolerance_rule, tolerance=tolerance))
        if self.study.uses("price") and block.advice == "optional":
            rules.append(filled(texts.price_rule, price=block.price, reward=self.settings.reward))
        if block.delay_ms:
            rules.append(filled(texts.delay_rule, seconds=block.delay_ms / 1000))
        return [*rules, texts.feedback_rule if block.feedback else texts.no_feedback_rule]

    def _said(self, text: str, answer: str | float) -> Words:
        """A text that names an answer, in the participant's words."""
        if not self.study.items:
            answer = self.texts.left if answer == "left" else self.texts.right
        return filled(text, answer=answer)

    def _show(
        self, at: tuple[Block, Trial], name: str, headline: Words | None, *text: Words, **more: Any
    ) -> Screens:
        self._replies[name] = yield Screen(name, list(text), headline, trial=at, **more)
        return self._replies[name].button

    def _ask(
        self, at: tuple[Block, Trial], name: str, headline: Words | None, *text: Words, **more: Any
    ) -> Screens:
        """Put the trial's question, and give the answer."""
        trial, texts = at[1], self.texts
        show = partial(self._show, at, name, headline, *text, **more)
        if self.study.takes_numbers:
            yield from show(buttons=[self._next], scale=self.settings.scale)
            return self._replies[name].number
        sides = [(texts.left, "ArrowLeft"), (texts.right, "ArrowRight")]
        buttons = keyed(trial.options, self._keys) if trial.item else sides
        return trial.options[(yield from show(buttons=buttons))]

    def _advice(self, trial: Trial) -> list[Words]:
        """Its headline, and any line below."""
        sure = trial.item.advice_confidence if trial.item else None
        more = [filled(self.texts.advice_confidence, confidence=sure)] if sure else []
        return [self._said(self.texts.advice, trial.advice), *more]

    def _confidence(self, at: tuple[Block, Trial]) -> Screens:
        if not self.settings.confidence:
            return None
        buttons = keyed(self.texts.confidence_levels)
        level = yield from self._show(at, "confidence", self.texts.confidence, buttons=buttons)
        return CONFIDENCE_LEVELS[level]

    def _question(self) -> str | None:
        if self.study.takes_numbers:
            return self.texts.estimate
        return None if self.study.items else self.texts.which_way

    def _advice_first(self, block: Block, trial: Trial) -> Screens:
        at, advice, question = (block, trial), self._advice(trial), self._question()
        if block.delay_ms:
            waiting = self.texts.waiting
            yield from self._show(at, "wait", None, waiting, ms=block.delay_ms, before_item=True)
        if not trial.item:  # the dots are gone by the time of the question
            yield from self._show(at, "advice", *advice, buttons=[self._next])
        lines = [*advice, question] if question else advice
        final = yield from self._ask(at, "answer", *lines, explanation=block.explanation_of(trial))
        return {
            "asked": True,
            "final": final,
            "final_confidence": (yield from self._confidence(at)),
        }

    def _own_answer_first(self, block: Block, trial: Trial) -> Screens:
        at, texts = (block, trial), self.texts
        final = initial = yield from self._ask(at, "answer", self._question())
        confidence = yield from self._confidence(at)
        own, asked = self._said(texts.own_answer, initial), block.advice == "always"
        if block.advice == "optional":
            ask = filled(texts.ask_price, price=block.price) if block.price else texts.ask
            choices = [(ask, "Q"), (texts.keep, "W")]  # a digit could be read as the price
            asked = (yield from self._show(at, "choice", texts.choice, own, buttons=choices)) == 0
        if asked and block.delay_ms:
            yield from self._show(at, "wait", None, texts.waiting, ms=block.delay_ms)
        if asked:
            lines = [*self._advice(trial), own, texts.final]
            explanation = block.explanation_of(trial)
            final = yield from self._ask(at, "final", *lines, explanation=explanation)
        return {"asked": asked, "initial": initial, "confidence": confidence, "final": final}

    def _is_right(self, answer: Any, truth: Any) -> bool | None:
        if not self.study.takes_numbers:
            return bool(answer == truth)
        tolerance = self.settings.scale.tolerance
        return None if tolerance is None else round(abs(answer - truth), 9) <= tolerance

    def _trial(self, block: Block, trial: Trial) -> Screens:
        texts, self._replies, self.reloads = self.texts, {}, Counter()
        course = self._advice_first if block.advice == "first" else self._own_answer_first
        answers = yield from course(block, trial)
        right = self._is_right(answers["final"], trial.truth)
        points = self.settings.reward * bool(right) - block.price * answers["asked"] + 0.0
        row = self._design(block, trial, answers["asked"]) | answers | self._conduct(trial)
        if not self.study.takes_numbers:
            row["final_correct"] = right
            row["own_correct"] = row["initial"] == trial.truth if "initial" in row else None
            row["advice_correct"] = trial.advice == trial.truth if row["asked"] else None
        self._completed = {"row": {name: x for name, x in row.items() if x is not None}}
        if not block.practice:
            self.done, self.points = self.done + 1, self.points + points
        if block.feedback:
            lines = [] if right is None else [texts.correct if right else texts.wrong]
            said = [*lines, self._said(texts.truth, trial.truth)]
            said += [filled(texts.points, points=points)] if self.study.uses("price") else []
            yield from self._show((block, trial), "feedback", *said, ms=self.settings.feedback_ms)

    def _design(self, block: Block, trial: Trial, asked: bool) -> dict[str, Any]:
        """The columns that say what a trial was."""
        study, item = self.study, trial.item
        row = {"trial": trial.number, "truth": trial.truth, "coherence": trial.coherence}
        row |= {"feedback": block.feedback, **block.labels}
        # What people with no AI would have been told shows how often they agree with it anyway.
        row["advice"] = trial.advice if asked or block.advice == "never" else None
        if item:
            row |= {"item": item.name, **item.other}
            row |= {"advice_confidence": item.advice_confidence if asked else None}
        place = [each for each in self.blocks if not each.practice]
        position = next((n for n, each in enumerate(place, start=1) if each is block), 0)
        optional = {
            "practice": (True, block.practice),
            "forced": (block.advice != "optional", self.settings.met("advice") != {"optional"}),
            "explained": (asked and bool(block.explanation), study.uses("explanation")),
            "price": (block.price, study.uses("price")),
            "delay_ms": (block.delay_ms, study.uses("delay_ms")),
            "block": (position, bool(self.settings.within)),
            # People must learn about a new AI afresh.
            "episode": (position, any(each.adviser for each in self.settings.within.values())),
        }
        return row | {name: value for name, (value, applies) in optional.items() if applies}

    def _conduct(self, trial: Trial) -> dict[str, Any]:
        """The columns that say how it went. A clock that a reload restarted gives no time."""
        replies, answer = self._replies, self._replies["answer"]
        row = {f"{name}_rt_ms": x.rt_ms for name, x in replies.items() if not self.reloads[name]}
        if not trial.item:
            row |= answer.model_dump(include={"frames", "shown_ms", "longest_frame_ms"})
            row |= {"dots_repeated": self.reloads["answer"]}
        return row | {
            "input": answer.input,
            "focus_lost": sum(reply.focus_lost for reply in replies.values()),
            "reloads": self.reloads.total(),
            "quiz_attempts": self.attempts,
        }
