"""Simulated people as participants, to rehearse a study of dots. Their sessions say so."""

import time
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike
from whodecides._support.streams import stream
from whodecides.advice.task.dots import CONFIDENCE_LEVELS
from whodecides.experiment.questionnaires import Given
from whodecides.experiment.sessions import Answer, Arrival, Refusal, Sessions, TooEarly
from whodecides.experiment.storage import only_writer
from whodecides.experiment.study import DIRECTIONS, Study, load_study
from whodecides.tables.ids import scripted_secret
from whodecides.trials import as_trials

Request = tuple[str, dict[str, Any]]


def _filled_in(study: Study, questions: list[dict[str, Any]], name: str, step: int) -> list[Given]:
    """At random, but for the checks of attention."""
    rng, answers = stream(study.seed, "experiment", "rehearsal", name, step), list[Given]()
    form = next(x for x in study.settings.questionnaires.values() if x.view() == questions)
    for entry in form.questions:
        if labels := form.labels_of(entry):
            drawn = int(rng.integers(len(labels)))
            answers.append(labels.index(entry.expect) if entry.expect else drawn)
        elif entry.min is not None and entry.max is not None:
            answers.append(rng.uniform(entry.min, entry.max))
        else:
            answers.append("simulated")
    return answers


def _right_option(study: Study, screen: dict[str, Any]) -> int:
    groups: list[str | None] = [*study.settings.between] or [None]
    shown = (screen["headline"], [label for label, _ in screen["buttons"]])
    quizzes = (each for group in groups for each in study.instructions_of(group)[1])
    asked = next(each for each in quizzes if (each.question, each.options) == shown)
    return asked.options.index(asked.answer)


def _button(study: Study, screen: dict[str, Any], trial: Any, advised: bool) -> int | None:
    if screen["name"] == "quiz":
        return _right_option(study, screen)
    buttons = {
        "answer": DIRECTIONS.index(trial.final if advised else trial.initial),
        "confidence": CONFIDENCE_LEVELS.index(trial.confidence),
        "choice": 1 - int(trial.asked),
        "final": DIRECTIONS.index(trial.final),
    }
    return buttons.get(screen["name"], 0) if screen["buttons"] else None


def requests_of(study: Study, trials: pd.DataFrame, name: str) -> Generator[Request, dict, None]:
    """Yields each path and body to post, and takes the answer. `trials` are one person's."""
    rows, who = list(trials.itertuples()), {"id": name, "secret": scripted_secret(name)}
    screen = yield "api/start", who | {"simulated": True}
    advised = False
    while screen["name"] not in ("debrief", "failed"):
        done = round(screen.get("progress", {}).get("share", 0) * study.trials)
        reply = {"step": screen["step"], "button": _button(study, screen, rows[done], advised)}
        if "questions" in screen:
            reply["answers"] = _filled_in(study, screen["questions"], name, screen["step"])
        advised = screen["name"] == "advice"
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


def _without_a_network(sessions: Sessions, path: str, body: dict[str, Any]) -> dict[str, Any]:
    if path == "api/start":
        return sessions.start(Arrival.model_validate(body))
    while True:
        try:
            return sessions.reply(Answer.model_validate(body))
        except TooEarly as early:
            time.sleep(early.seconds)


def rehearse(study: PathLike, people: pd.DataFrame) -> None:
    """Let simulated people take part in a study of dots, to try the analysis before recruiting.

    Their sessions are stored in the study's `data`, and marked as simulated. They give the answers
    of the table whatever they are shown, so simulate them with the study's seed and settings.
    They fill in questionnaires at random.

    Args:
        study: The folder that `whodecides experiment build` made. It must not be being served.
        people: What `simulate` gives. People arrive in the table's order, and so are dealt to the
            conditions `between` people in turn.
    """
    folder, checked = Path(study), as_trials(people)
    design, _ = load_study(folder)
    answers = {"initial": DIRECTIONS, "confidence": CONFIDENCE_LEVELS, "final": DIRECTIONS}
    complete = all(name in checked and checked[name].isin(x).all() for name, x in answers.items())
    if (
        design.items
        or not complete
        or (checked.groupby("participant").size() != design.trials).any()
    ):
        raise InputError(
            f"A rehearsal takes a study of dots, and `simulate(..., trials={design.trials})`."
        )
    with only_writer(folder):
        sessions = Sessions(folder)
        if any(session.header["simulated"] for session in sessions.by_id.values()):
            raise InputError(
                f"{folder} holds simulated sessions already. Delete their files first."
            )
        trials_of = checked.groupby("participant")
        for number, name in enumerate(people["participant"].astype(str).unique(), start=1):
            try:
                play(
                    design,
                    trials_of.get_group(name),
                    f"simulated-{number}",
                    partial(_without_a_network, sessions),
                )
            except Refusal as refusal:
                raise InputError(f"{folder}: {refusal} Raise `max_participants`.") from None
