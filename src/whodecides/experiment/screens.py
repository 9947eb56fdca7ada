"""What passes between the server and the page: a screen, and the reply to it."""

import base64
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from whodecides.advice.settings import KinematogramSettings
from whodecides.experiment.questionnaires import Given, Questionnaire
from whodecides.experiment.settings import ExperimentSettings, Scale
from whodecides.experiment.study import Block, Explanation, Trial
from whodecides.experiment.texts import Texts, Words

Amount = Annotated[float, Field(ge=0, le=1e10)]
Tally = Annotated[int, Field(ge=0, le=10**7)]
Button = tuple[Words, str]
"""A label, and its key as a browser's `KeyboardEvent.key` names it, or "" for none."""
_DIGITS, _LETTERS = "123456789", "ABCDEFGHI"


class Reply(BaseModel):
    """What the page sends for a screen."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)
    step: Tally
    button: Tally | None = None
    number: float | None = None
    answers: list[Given] | None = None
    rt_ms: Amount | None = None
    input: Literal["keyboard", "touch", "mouse"] | None = None
    focus_lost: Tally = 0
    frames: Tally | None = None
    shown_ms: Amount | None = None
    longest_frame_ms: Amount | None = None


@dataclass(frozen=True)
class Screen:
    """One thing to read or to answer."""

    name: str
    text: list[Words] = field(default_factory=list)
    headline: Words | None = None
    buttons: list[Button] = field(default_factory=list)
    ms: int | None = None
    """For a screen that moves on by itself."""
    trial: tuple[Block, Trial] | None = None
    link: tuple[str, str] | None = None
    explanation: Explanation | None = None
    scale: Scale | None = None
    """Where the answer is a number."""
    questionnaire: Questionnaire | None = None
    before_item: bool = False

    def accepts(self, reply: Reply) -> bool:
        """Whether the page could have sent this reply."""
        sent = [each is not None for each in (reply.button, reply.number, reply.answers)]
        if sent != [bool(self.buttons), bool(self.scale), bool(self.questionnaire)]:
            return False
        if self.scale and not self.scale.holds(reply.number or 0):
            return False
        if self.questionnaire and not self.questionnaire.accepts(reply.answers or []):
            return False
        return self.ms is not None if reply.button is None else reply.button < len(self.buttons)

    def view(self) -> dict[str, Any]:
        """As the page takes it."""
        plain = ("name", "text", "headline", "buttons", "ms", "link")
        view = {name: getattr(self, name) for name in plain}
        if self.explanation:
            view["explanation"] = self.explanation.model_dump()
        if self.scale:
            view["scale"] = self.scale.model_dump(exclude={"tolerance"})
        if self.questionnaire:
            view["questions"] = self.questionnaire.view()
        return view


Screens = Generator[Screen, Reply, Any]


def keys_for(labels: Sequence[str]) -> str:
    """Keys that cannot be taken for any of these labels: digits, else letters, else none."""
    if not any(sign.isdigit() for label in labels for sign in label):
        return _DIGITS
    words = {word.strip("().:").upper() for label in labels for word in label.split()}
    return "" if words & set(_LETTERS) else _LETTERS


def keyed(labels: Sequence[str], keys: str | None = None) -> list[Button]:
    """Buttons, with the `keys` given or else with those that suit them."""
    keys = keys_for(labels) if keys is None else keys
    return [(label, keys[index : index + 1]) for index, label in enumerate(labels)]


def consent_screen(texts: Texts) -> Screen:
    """What comes before anything is stored."""
    return Screen("consent", [texts.consent], texts.title, keyed([texts.agree, texts.decline]))


def way_out(settings: ExperimentSettings, why: str, from_prolific: bool) -> Screen:
    """The last screen of someone who will not complete the study."""
    texts = settings.texts
    said, url = {
        "declined": (texts.declined, settings.declined_url),
        "withdrawn": (texts.withdrawn, settings.declined_url),
        "failed": (texts.quiz_failed, settings.failed_url),
        "full": (texts.full, settings.full_url),
    }[why]
    if url:
        return Screen(why, [said], link=(texts.leave, url))
    return Screen(why, [said, texts.prolific_return] if from_prolific else [said])


def packed_dots(film: np.ndarray, settings: KinematogramSettings) -> dict[str, Any]:
    """The first places in 16 bits, and each step's direction in 8, which hold left and right."""
    steps = (np.diff(film, axis=0) + 0.5) % 1 - 0.5
    turns = np.round(np.arctan2(steps[..., 1], steps[..., 0]) / (2 * np.pi) * 256) % 256
    start = (film[0] * 65536).astype("<u2")
    return {
        "start": base64.b64encode(start.tobytes()).decode(),
        "directions": base64.b64encode(turns.astype(np.uint8).tobytes()).decode(),
    } | settings.model_dump(include={"duration_ms", "frame_rate", "speed"})
