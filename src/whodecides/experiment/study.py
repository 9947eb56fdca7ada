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
from whodecides.experiment.settings import Condition, ExperimentSettings

STUDY_FILE, PUBLIC, DATA = "study.json", "public", "data"
DIRECTIONS = ["left", "right"]


class Item(BaseModel):
    name: str
    text: str | None = None
    image: str | None = None
    """The file in `public`, named by its digest so that the name gives nothing away."""
    options: list[str]
    truth: str
    advice: str
    advice_confidence: str | None = None
    practice: bool = False
    other: dict[str, str] = {}


class Study(BaseModel):
    """All that decides what participants see. It never reaches a browser."""

    version: Literal[1] = 1
    seed: int
    trials: int
    max_coherence: float
    adviser: AdviserSettings
    kinematogram: KinematogramSettings
    settings: ExperimentSettings
    items: list[Item] = []

    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def conditions(self) -> list[Condition]:
        return [*self.settings.between.values(), *self.settings.within.values()]

    def uses(self, key: str, value: Any = True) -> bool:
        """Whether the study or any condition sets `key` to `value`, or to more than 0."""
        found = (getattr(each, key, None) for each in (self.settings, *self.conditions()))
        return any(bool(each) if value is True else each == value for each in found)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def load_study(folder: Path) -> tuple[Study, str]:
    """The study, and the digest by which its sessions name it."""
    file = folder / STUDY_FILE
    if not file.is_file():
        raise InputError(f"{folder} is no study. Make one with `whodecides experiment build`.")
    try:
        content = json.loads(text := file.read_text("utf-8"))
        if (version := content["version"]) != 1:
            raise InputError(
                f"{file} is of format {version}, and this whodecides reads 1. Upgrade it."
            )
        return Study.model_validate(content), digest_of(text)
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
    truth: str
    advice: str
    coherence: float | None = None
    item: Item | None = None


@dataclass(frozen=True)
class Block:
    """Trials under one set of rules."""

    trials: list[Trial]
    labels: dict[str, Any]
    """The columns that name its conditions."""
    notes: list[str]
    optional: bool
    price: float
    delay_ms: int
    feedback: bool
    seed: int
    practice: bool = False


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
    optional = rules["advice"] == "optional"
    advised = part if part and name and settings.within[name].adviser else slice(None)
    return Block(
        trials=_trials(study, adviser, seed, participant, not part, advised)[part or slice(None)],
        labels=labels | ({"between": group, "within": name} if group and name else {}),
        notes=[condition.note for condition in chosen if condition.note],
        optional=optional,
        price=rules["price"] if optional else 0,
        delay_ms=rules["delay_ms"],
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
