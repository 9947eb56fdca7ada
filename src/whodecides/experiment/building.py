"""Making a study's folder from the settings."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from whodecides._support.errors import InputError
from whodecides._support.files import write_text
from whodecides._support.folders import output_folder
from whodecides._support.provenance import files_under
from whodecides.advice.settings import AdviceSettings
from whodecides.experiment.items import Items, read_study_items
from whodecides.experiment.jspsych import jspsych_script
from whodecides.experiment.questionnaires import occasions
from whodecides.experiment.settings import MOST_TRIALS, ExperimentSettings, Scale
from whodecides.experiment.storage import only_writer, session_files, stored_sessions
from whodecides.experiment.study import DATA, PUBLIC, STUDY_FILE, Item, Study, digest_of, load_study
from whodecides.experiment.summary import summary
from whodecides.experiment.texts import Texts
from whodecides.tables.spelling import is_missing
from whodecides.trials.design import MARKERS, STANDARD, UNSEEN, counted, name_key, quoted
from whodecides.trials.responses import RESPONSES

_OWN_COLUMNS = (
    *(*STANDARD, *MARKERS, *UNSEEN.values(), *RESPONSES, "error", "rt", "level_order"),
    *("number", "condition", "between", "within", "group", "block", "practice", "price"),
    *("delay_ms", "explained", "frames", "shown_ms", "longest_frame_ms", "focus_lost", "input"),
    *("reloads", "dots_repeated", "quiz_attempts", "failed_checks", "finished", "simulated"),
    *(f"{name}_rt_ms" for name in ("advice", "answer", "confidence", "choice", "final")),
)
MOST_DOT_STEPS = 500_000


def _trial_count(settings: ExperimentSettings, advice: AdviceSettings, items: list[Item]) -> int:
    there = sum(not item.practice for item in items) or advice.trials
    trials = settings.trials or min(advice.trials, there)
    if items and trials > there:
        raise InputError(f"experiment.trials: {settings.items} has only {there} items. Lower it.")
    if trials > MOST_TRIALS:
        raise InputError(f"advice.trials: a session has {MOST_TRIALS:,} at most. Lower it.")
    if trials % (blocks := len(settings.within) or 1):
        raise InputError(
            f"experiment.within: {trials} trials do not make {blocks} equal blocks. "
            f"Set `experiment.trials` to a multiple of {blocks}."
        )
    return trials


def _check_task(settings: ExperimentSettings) -> None:
    numbers = settings.answers != "options"
    if not settings.items and (numbers or any(settings.met("explanation"))):
        key = "answers" if numbers else "explanation"
        raise InputError(f"experiment.{key}: dots have no such thing. Set `experiment.items`.")
    if not numbers and settings.scale != Scale():
        raise InputError("experiment.scale: set `experiment.answers` to `typed` or `slider` too.")
    if numbers and any(settings.met("price")) and settings.scale.tolerance is None:
        raise InputError(
            "experiment.price: points are for right answers. Say how near a number must be, in "
            "`experiment.scale.tolerance`."
        )


def _check_questionnaires(study: Study) -> None:
    """What could not be asked, or read afterwards, is refused before anybody is tested."""
    blocks = len(study.settings.within) or 1
    taken = {name_key(name) for name in _OWN_COLUMNS}
    taken |= {name_key(name) for item in study.items[:1] for name in item.other}
    for name, form in study.settings.questionnaires.items():
        key, times = (
            f"experiment.questionnaires.{name}",
            occasions({name: form}, study.trials, blocks),
        )
        if "between" in form.when and blocks == 1:
            raise InputError(
                f"{key}.when: there are no blocks `within` people to come between. Give the "
                "number of the trial that it follows."
            )
        if times[-1].done > study.trials:
            raise InputError(f"{key}.when: there are only {study.trials} trials. Lower it.")
        columns = [column for each in times for column in each.columns()]
        if form.scored:
            columns += [name + each.suffix for each in times] + [f"{name}_of_block"]
        for column in columns:
            if name_key(column) in taken:
                raise InputError(f"{key}: the data have a column `{column}` already. Rename it.")
            taken.add(name_key(column))
        options = (option for entry in form.questions for option in entry.options or ())
        if blank := next(filter(is_missing, options), None):
            raise InputError(
                f"{key}: the option {quoted(blank)} would be read from the data as no answer. "
                "Reword it, as in 'None of these'."
            )


def make_study(
    settings: ExperimentSettings, advice: AdviceSettings, seed: int
) -> tuple[Study, Items]:
    """The study, and its table of items as it was read."""
    _check_task(settings)
    for name in (*settings.between, *settings.within):
        if not name.strip():
            raise InputError("experiment: a condition has no name. Call it `control`, say.")
    table = read_study_items(Path(settings.items), settings) if settings.items else Items()
    items = table.items
    if not items and advice.kinematogram.dots * advice.kinematogram.frames > MOST_DOT_STEPS:
        raise InputError(
            f"advice.kinematogram: dots × frames is over {MOST_DOT_STEPS:,}, too much to send to a "
            "browser for each trial. Lower `dots` or `duration_ms`."
        )
    study = Study(
        seed=seed,
        trials=_trial_count(settings, advice, items),
        max_coherence=advice.max_coherence,
        adviser=advice.adviser,
        kinematogram=advice.kinematogram,
        settings=settings.model_copy(update={"items": None}),  # the path may change, the items not
        items=items,
    )
    _check_questionnaires(study)
    return study, table


def _as_stored(out: Path, study: Study) -> str:
    """The study's text. One of format 1 that has data and the same settings keeps its own."""
    if not (session_files(out) and (out / STUDY_FILE).is_file()):
        return study.text()
    stored, _ = load_study(out)
    ours = {name for name, text in study.settings.texts if text == getattr(Texts(), name)}
    unset = {"require_id": True} if study.settings.require_id is None else {}
    apart: dict[str, Any] = {"version": True, "settings": {"texts": ours, **unset}}
    same = stored.version == 1 and stored.model_dump(exclude=apart) == study.model_dump(
        exclude=apart
    )
    return (out / STUDY_FILE).read_text("utf-8") if same else study.text()


def _refuse_change(out: Path, staged: Path, text: str) -> None:
    sessions = session_files(out)
    first = next(stored_sessions(out), None)
    changed = [
        name
        for name in files_under(staged)
        if (out / name).is_file() and (out / name).read_bytes() != (staged / name).read_bytes()
    ]
    if first and (changed or first.header.get("study") != digest_of(text)):
        raise InputError(
            f"{out} holds {counted(len(sessions), 'session')}, and this build would change the "
            f"study. Give --out a new folder, or if those were only trial runs, move {out / DATA} "
            "away. Nothing was changed."
        )


def build_study(
    out: Path,
    settings: ExperimentSettings,
    advice: AdviceSettings,
    seed: int,
    inputs: Sequence[Path] = (),
    say: Callable[[str], None] | None = None,
) -> Study:
    """Write the study into `out`. Its `data` is never touched, and none of `inputs` replaced."""
    study, table = make_study(settings, advice, seed)
    script, images, text = jspsych_script(), table.images, _as_stored(out, study)
    inputs = [*inputs, *images.values(), *([Path(settings.items)] if settings.items else [])]
    with output_folder(out, "experiment", inputs=inputs, names=[STUDY_FILE, PUBLIC]) as folder:
        public = folder.staging / PUBLIC
        public.mkdir()
        (public / "jspsych.js").write_bytes(script)
        for name, source in images.items():
            (public / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(source, public / name)
        write_text(folder.staging / STUDY_FILE, text)
        with only_writer(out):
            _refuse_change(out, folder.staging, text)
    if say:
        say(summary(study, out, table.notes))
    return study
