"""A built study, and the trials that each of its participants meets."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ValidationError

from whodecides._support.errors import InputError
from whodecides._support.streams import stream, stream_key
from whodecides.advice.settings import AdviceSettings, AdviserSettings, KinematogramSettings
from whodecides.advice.task.dots import draw_coherences
from whodecides.advice.task.sessions import advise
from whodecides.experiment.questionnaires import Occasion, occasions
from whodecides.experiment.settings import Condition, ExperimentSettings
from whodecides.experiment.texts import Question, Texts, fitted_instructions

STUDY_FILE, PUBLIC, DATA = "study.json", "public", "data"
DIRECTIONS = ["left", "right"]


class Explanation(BaseModel):
    """What the AI shows beside its advice."""

    text: str | None = None
    image: str | None = None


def explanation_column(setting: bool | str) -> str | None:
    """The column of the items that the setting `explanation` shows."""
    return f"explanation_{setting}" if isinstance(setting, str) else "explanation" * setting or None


class Item(BaseModel):
    """A question of the lab's own. Where the answers are numbers, it has no options."""

    name: str
    text: str | None = None
    image: str | None = None
    """The file in `public`, named by its digest so that the name gives nothing away."""
    options: list[str]
    truth: str | float
    advice: str | float
    advice_confidence: str | None = None
    explanations: dict[str, Explanation] = {}
    """By their column."""
    practice: bool = False
    other: dict[str, str] = {}


class Study(BaseModel):
    """All that decides what participants see. It never reaches a browser."""

    version: Literal[1, 2] = 2
    seed: int
    trials: int
    max_coherence: float
    adviser: AdviserSettings
    kinematogram: KinematogramSettings
    settings: ExperimentSettings
    items: list[Item] = []

    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    @property
    def takes_numbers(self) -> bool:
        return self.settings.answers != "options"

    @property
    def checks_attention(self) -> bool:
        forms = self.settings.questionnaires.values()
        return any(entry.expect for form in forms for entry in form.questions)

    def uses(self, key: str) -> bool:
        """Whether anyone meets a price, a delay or an explanation."""
        return any(self.settings.met(key))

    def occasions_of(self, group: str | None) -> list[Occasion]:
        """The questionnaires of the people in a condition."""
        forms = self.settings.questionnaires.items()
        theirs = {name: x for name, x in forms if not x.conditions or group in x.conditions}
        return occasions(theirs, self.trials, len(self.settings.within) or 1)

    def instructions_of(self, group: str | None) -> tuple[list[str], list[Question]]:
        """The pages and the check of the people in a condition."""
        settings, texts, ours = self.settings, self.settings.texts, Texts()
        own = settings.between[group] if group else Condition()
        advice = {own.advice or each.advice or settings.advice for each in settings.within.values()}
        pages, quiz = fitted_instructions(
            {*advice} or {own.advice or settings.advice}, settings.confidence
        )
        pages = pages if texts.instructions == ours.instructions else texts.instructions
        quiz = quiz if texts.quiz == ours.quiz else texts.quiz
        task = texts.numbers_task if self.takes_numbers else texts.items_task
        return (
            [task if self.items else texts.dots_task]
            + (pages if own.instructions is None else own.instructions),
            quiz if own.quiz is None else own.quiz,
        )


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _from_format_1(study: Study) -> Study:
    """It could not say that it recruits by id, and has no words of its own for what came later."""
    settings, texts = study.settings, study.settings.texts
    signs = {"back": "↩", "close": "✕", "enlarge": "🔍", "bad_link": texts.problem}
    changes = {
        "require_id": "prolific." in (settings.completion_url or ""),
        "texts": texts if texts.in_english else texts.model_copy(update=signs),
    }
    return study.model_copy(update={"settings": settings.model_copy(update=changes)})


def load_study(folder: Path) -> tuple[Study, str]:
    """The study, and the digest by which its sessions name it."""
    file = folder / STUDY_FILE
    if not file.is_file():
        raise InputError(f"{folder} is no study. Make one with `whodecides experiment build`.")
    try:
        content = json.loads(text := file.read_text("utf-8"))
        if (version := content["version"]) not in (1, 2):
            raise InputError(
                f"{file} is of format {version}, and this whodecides reads 1 and 2. Upgrade it."
            )
        study = Study.model_validate(content)
        return _from_format_1(study) if version == 1 else study, digest_of(text)
    except InputError:
        raise
    except (ValidationError, ValueError, KeyError, TypeError):
        raise InputError(f"{file} is damaged. Delete it, and build the study again.") from None


def block_orders(names: list[str]) -> list[list[str]]:
    """Williams's square: each comes in each place, and after each other, equally often."""
    count = len(names)
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(count)]
    orders = [[names[(index + shift) % count] for index in first] for shift in range(count)]
    return orders + [order[::-1] for order in orders if count % 2 and count > 1] or [[]]


@dataclass(frozen=True)
class Trial:
    number: int
    options: list[str]
    truth: str | float
    advice: str | float
    coherence: float | None = None
    item: Item | None = None


@dataclass(frozen=True)
class Block:
    """Trials under one set of rules."""

    trials: list[Trial]
    labels: dict[str, Any]
    """The columns that name its conditions."""
    notes: list[str]
    advice: str
    explanation: str | None
    price: float
    delay_ms: int
    feedback: bool
    seed: int
    practice: bool = False

    def explanation_of(self, trial: Trial) -> Explanation | None:
        return trial.item.explanations.get(self.explanation or "") if trial.item else None


def _dot_trials(settings: AdviceSettings, seed: int, participant: int, part: slice) -> list[Trial]:
    coherence = draw_coherences(settings.trials, settings.max_coherence, seed, participant)
    drawn = advise(coherence, seed, participant, settings, part)
    truth, advice = (
        np.where(each > 0, "right", "left").tolist() for each in (drawn.truth, drawn.advice)
    )
    rows = zip(truth, advice, coherence.tolist(), strict=True)
    return [Trial(number, DIRECTIONS, *row) for number, row in enumerate(rows, start=1)]


def _trials(
    study: Study,
    adviser: AdviserSettings,
    seed: int,
    participant: int,
    practice: bool,
    advised: slice,
) -> list[Trial]:
    """`advised` is the part of the session that is this adviser's."""
    count = study.settings.practice_trials if practice else study.trials
    if study.items:
        items = [item for item in study.items if item.practice == practice]
        order = stream(seed, "advice", "items", participant).permutation(len(items))[:count]
        return [
            Trial(number, item.options, item.truth, item.advice, item=item)
            for number, item in enumerate((items[index] for index in order), start=1)
        ]
    top = study.settings.practice_coherence if practice else study.max_coherence
    settings = AdviceSettings(
        participants=1, trials=max(count, 1), max_coherence=top, adviser=adviser
    )
    return _dot_trials(settings, seed, participant, advised)[:count]


def _block(
    study: Study, participant: int, group: str | None, name: str | None, part: slice | None
) -> Block:
    """`part` is the block's share of the session's trials, and None for the practice."""
    settings = study.settings
    chosen = [settings.between[group]] if group else []
    chosen += [settings.within[name]] if name else []
    rules: dict[str, Any] = {"adviser": study.adviser} | dict(settings)
    for condition in chosen:
        rules |= {key: value for key, value in condition if value is not None}
    seed = study.seed if part else stream_key(study.seed, "experiment", "practice")
    # Practice must not teach anyone about the study's AI, or differ between its conditions.
    adviser = rules["adviser"] if part else AdviserSettings(accuracy=0.75, with_coherence="flat")
    labels = {"condition": ", ".join(filter(None, (group, name)))} if chosen else {}
    advice = rules["advice"]
    advised = part if part and name and settings.within[name].adviser else slice(None)
    return Block(
        trials=_trials(study, adviser, seed, participant, not part, advised)[part or slice(None)],
        labels=labels | ({"between": group, "within": name} if group and name else {}),
        notes=[condition.note for condition in chosen if condition.note],
        advice=advice,
        explanation=explanation_column(rules["explanation"]),
        price=rules["price"] if advice == "optional" else 0,
        delay_ms=0 if advice == "never" else rules["delay_ms"],
        feedback=rules["feedback"],
        seed=seed,
        practice=not part,
    )


def blocks_of(study: Study, participant: int, group: str | None, order: list[str]) -> list[Block]:
    """The practice, if any, and then a block for each condition within people.

    The coherences and the advice are those of the simulated participant with the same number.
    """
    names: list[str | None] = [*order] or [None]
    size = study.trials // len(names)
    blocks = [_block(study, participant, group, names[0], None)] + [
        _block(study, participant, group, name, slice(index * size, (index + 1) * size))
        for index, name in enumerate(names)
    ]
    return [block for block in blocks if block.trials]
