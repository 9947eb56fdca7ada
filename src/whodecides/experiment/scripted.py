"""Simulated people as participants, to rehearse a study of dots. Their sessions say so."""

from collections.abc import Callable, Generator
from typing import Any

import pandas as pd

from whodecides.advice.task.observer import CONFIDENCE_LEVELS
from whodecides.experiment.study import DIRECTIONS, Study

Request = tuple[str, dict[str, Any]]


def _button(study: Study, screen: dict[str, Any], trial: Any) -> int | None:
    if screen["name"] == "quiz":
        asked = next(q for q in study.settings.texts.quiz if q.question == screen["headline"])
        return asked.options.index(asked.answer)
    buttons = {
        "answer": DIRECTIONS.index(trial.initial),
        "confidence": CONFIDENCE_LEVELS.index(trial.confidence),
        "choice": 1 - int(trial.asked),
        "final": DIRECTIONS.index(trial.final),
    }
    return buttons.get(screen["name"], 0) if screen["buttons"] else None


def requests_of(study: Study, trials: pd.DataFrame, name: str) -> Generator[Request, dict, None]:
    """Yields each path and body to post, and takes the answer. `trials` are one person's."""
    rows, who = list(trials.itertuples()), {"id": name, "secret": f"simulated-session-{name}"}
    screen = yield "api/start", who | {"simulated": True}
    while screen["name"] not in ("debrief", "failed"):
        done = round(screen.get("progress", {}).get("share", 0) * study.trials)
        reply = {"step": screen["step"], "button": _button(study, screen, rows[done])}
        screen = yield "api/reply", who | {"reply": reply}


def play(study: Study, trials: pd.DataFrame, name: str, post: Callable[[str, dict], dict]) -> None:
    """Give one simulated person's answers, through a function that posts JSON to the server."""
    requests = requests_of(study, trials, name)
    request = next(requests)
    while True:
        try:
            request = requests.send(post(*request))
        except StopIteration:
            return
