"""Questionnaires: how they are written, when they are asked, and how they are scored."""

import math
import re
from dataclasses import dataclass
from statistics import fmean
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from whodecides._support.settings import Number, Settings
from whodecides.experiment.texts import Name, Text

MOST_LETTERS, _MOST_FREE_TEXTS = 2000, 5
ColumnName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
Labels = Annotated[list[Text], Field(min_length=2, max_length=30)]
Given = int | float | str | None
"""The index of a label, a number, free text, or no answer."""


class Entry(Settings):
    """One question of a questionnaire."""

    text: Text
    name: ColumnName | None = None
    kind: Literal["rating", "choice", "number", "text"] = "rating"
    labels: Labels | None = None
    options: Labels | None = None
    min: Number | None = None
    max: Number | None = None
    reversed: bool = False
    expect: Text | None = None
    optional: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_short_forms(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("options"):
            return {"kind": "choice"} | values
        return {"text": values} if isinstance(values, str) else values

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        own = {"labels": "rating", "options": "choice", "min": "number", "max": "number"}
        for key, kind in own.items():
            if getattr(self, key) is not None and self.kind != kind:
                raise ValueError(f"only a question of the kind `{kind}` has `{key}`")
        if self.reversed and (self.kind != "rating" or self.expect):
            raise ValueError("only a rating that is no check can be `reversed`")
        if self.expect and self.optional:
            raise ValueError("a check of attention cannot be `optional`")
        if self.kind == "choice" and not self.options:
            raise ValueError("a choice needs `options`")
        if self.kind == "number" and (self.min is None or self.max is None or self.min >= self.max):
            raise ValueError("a number needs a `min`, and a `max` above it")
        return self


def _as_occasions(value: Any) -> Any:
    occasions = value if isinstance(value, list) else [value]
    for each in occasions:
        if each not in ("before", "between", "after") and not (type(each) is int and each > 0):
            raise ValueError("write `before`, `between`, `after`, a trial's number, or a list")
    return occasions


class Questionnaire(Settings):
    """A page of questions. Its ratings make one scale."""

    questions: Annotated[list[Entry], Field(min_length=1, max_length=60)]
    when: Annotated[list[str | int], BeforeValidator(_as_occasions), Field(min_length=1)] = Field(
        default=["after"]
    )
    intro: Text | None = None
    labels: Labels | None = None
    conditions: list[Name] = Field(default=[])

    def labels_of(self, entry: Entry) -> list[str]:
        """What there is to choose from, which is nothing for a number or free text."""
        return (
            (entry.labels or self.labels or []) if entry.kind == "rating" else entry.options or []
        )

    def points_of(self, entry: Entry) -> tuple[int, ...]:
        """What a rating's labels count as: themselves if all are whole numbers, else 1, 2, 3."""
        labels = self.labels_of(entry)
        if all(re.fullmatch(r"[+-]?\d{1,9}", label) for label in labels):
            return tuple(map(int, labels))
        return tuple(range(1, len(labels) + 1))

    @property
    def scored(self) -> list[Entry]:
        """The ratings that make the scale."""
        return [entry for entry in self.questions if entry.kind == "rating" and not entry.expect]

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        for number, entry in enumerate(self.questions, start=1):
            labels = self.labels_of(entry)
            if entry.kind == "rating" and not labels:
                raise ValueError(f"question {number} is a rating, so it needs `labels`")
            if len(set(labels)) < len(labels):
                raise ValueError(f"question {number} has the same label twice")
            if entry.expect and entry.expect not in labels:
                raise ValueError(
                    f"question {number}: `expect` must be one of its labels or options"
                )
        if len(set(map(self.points_of, self.scored))) > 1:
            raise ValueError(
                "its ratings are averaged, so they need equally many `labels`, which count alike. "
                "Put the others in a questionnaire of their own"
            )
        if sum(entry.kind == "text" for entry in self.questions) > _MOST_FREE_TEXTS:
            raise ValueError(f"a questionnaire has {_MOST_FREE_TEXTS} free texts at most")
        return self

    def after_trials(self, trials: int, blocks: int) -> list[int]:
        """How many trials are done each time that it is asked."""
        size = trials // blocks
        named = {"before": [0], "between": [*range(size, trials, size)], "after": [trials]}
        return sorted({n for x in self.when for n in (named[x] if isinstance(x, str) else [x])})

    def view(self) -> list[dict[str, Any]]:
        """What the page gets to know: not which questions are checks, or reversed."""
        return [
            entry.model_dump(include={"text", "kind", "min", "max", "optional"})
            | {"labels": self.labels_of(entry), "most_letters": MOST_LETTERS}
            for entry in self.questions
        ]

    def accepts(self, answers: list[Given]) -> bool:
        """Whether the page could have sent these."""
        return len(answers) == len(self.questions) and all(
            map(self._is_answer, self.questions, answers)
        )

    def _is_answer(self, entry: Entry, given: Given) -> bool:
        if given is None:
            return entry.optional
        if isinstance(given, str):
            return entry.kind == "text" and 0 < len(given.strip()) <= MOST_LETTERS
        if entry.min is not None and entry.max is not None:
            return entry.min <= given <= entry.max
        return isinstance(given, int) and 0 <= given < len(self.labels_of(entry))


@dataclass(frozen=True)
class Occasion:
    """One time that a questionnaire is asked."""

    name: str
    questionnaire: Questionnaire
    done: int
    """The trials before it."""
    suffix: str
    """What tells its columns from those of the other times."""
    block: int | None
    """The block that it follows, if it follows every block."""

    def columns(self) -> list[str]:
        """One for each question."""
        numbered = enumerate(self.questionnaire.questions, start=1)
        return [(entry.name or f"{self.name}_q{n}") + self.suffix for n, entry in numbered]

    def record(self, answers: list[Given]) -> dict[str, Any]:
        """What is stored. Ratings are as they were given, and only the score reverses any."""
        form, scores, checks = self.questionnaire, list[float](), list[bool]()
        columns: dict[str, Any] = {}
        free_text = {}
        for entry, column, given in zip(form.questions, self.columns(), answers, strict=True):
            labels, points = form.labels_of(entry), form.points_of(entry)
            if entry.kind == "text":
                free_text[column] = given
            elif not labels or not isinstance(given, int):
                columns[column] = given
            else:
                columns[column] = labels[given] if entry.kind == "choice" else points[given]
                if entry.expect:
                    checks.append(labels[given] == entry.expect)
                elif entry.kind == "rating":
                    scores.append(points[-1 - given if entry.reversed else given])
        record = {"columns": columns, "free_text": free_text, "checks": checks}
        if form.scored:
            enough = len(scores) >= math.ceil(len(form.scored) / 2)
            columns[self.name + self.suffix] = score = fmean(scores) if enough else None
            if self.block:
                record["of_block"] = {str(self.block): {f"{self.name}_of_block": score}}
        return record


def occasions(questionnaires: dict[str, Questionnaire], trials: int, blocks: int) -> list[Occasion]:
    """Every time that any of them is asked, in a session of equal blocks."""
    found, size = [], trials // blocks
    for name, questionnaire in questionnaires.items():
        times = questionnaire.after_trials(trials, blocks)
        each_block = blocks > 1 and set(times) >= set(range(size, trials + 1, size))
        for done in times:
            suffix = {0: "_before", trials: "_after"}.get(done, f"_after{done}") * (len(times) > 1)
            block = done // size if each_block and done and not done % size else None
            found.append(Occasion(name, questionnaire, done, suffix, block))
    return found
