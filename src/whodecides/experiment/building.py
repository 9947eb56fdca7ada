"""Making a study's folder from the settings."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from whodecides._support.errors import InputError
from whodecides._support.files import write_text
from whodecides._support.folders import output_folder
from whodecides._support.provenance import files_under
from whodecides.advice.settings import AdviceSettings
from whodecides.experiment.items import read_study_items
from whodecides.experiment.jspsych import jspsych_script
from whodecides.experiment.settings import MOST_TRIALS, ExperimentSettings, Texts
from whodecides.experiment.storage import only_writer, session_files, stored_sessions
from whodecides.experiment.study import DATA, PUBLIC, STUDY_FILE, Item, Study, digest_of
from whodecides.trials.design import counted

_PAGE = Path(__file__).parent / "page"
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


def make_study(
    settings: ExperimentSettings, advice: AdviceSettings, seed: int
) -> tuple[Study, dict[str, Path]]:
    """The study, and the images that it shows by their names in it."""
    for name in (*settings.between, *settings.within):
        if not name.strip():
            raise InputError("experiment: a condition has no name. Call it `control`, say.")
    items, images = read_study_items(Path(settings.items)) if settings.items else ([], {})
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
    return study, images


def _refuse_change(out: Path, staged: Path, study: Study) -> None:
    sessions = session_files(out)
    first = next(stored_sessions(out), None)
    changed = [
        name
        for name in files_under(staged)
        if (out / name).is_file() and (out / name).read_bytes() != (staged / name).read_bytes()
    ]
    if first and (changed or first.header.get("study") != digest_of(study.text())):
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
) -> Study:
    """Write the study into `out`. Its `data` is never touched, and none of `inputs` replaced."""
    study, images = make_study(settings, advice, seed)
    script = jspsych_script()
    inputs = [*inputs, *images.values(), *([Path(settings.items)] if settings.items else [])]
    with output_folder(out, "experiment", inputs=inputs, names=[STUDY_FILE, PUBLIC]) as folder:
        public = folder.staging / PUBLIC
        shutil.copytree(_PAGE, public, copy_function=shutil.copyfile)
        public.chmod(0o755)  # an installed package may be read-only
        (public / "jspsych.js").write_bytes(script)
        for name, source in images.items():
            (public / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(source, public / name)
        write_text(folder.staging / STUDY_FILE, study.text())
        with only_writer(out):
            _refuse_change(out, folder.staging, study)
    return study


def summary(study: Study, out: Path) -> str:
    settings = study.settings
    practice = settings.practice_trials
    if study.items:
        practice = min(practice, sum(item.practice for item in study.items))
    task = f"your {counted(len(study.items), 'item')}" if study.items else "dots"
    lines = [
        f"Built {out}: {counted(study.trials, 'trial')} of {task}, after {practice} for practice."
    ]
    lines += [
        f"Conditions {kind} people: {', '.join(conditions)}."
        for kind, conditions in (("between", settings.between), ("within", settings.within))
        if conditions
    ]
    if settings.texts.consent == Texts().consent:
        lines.append("The consent is our placeholder. Put your own in `experiment.texts.consent`.")
    return "\n".join([*lines, f"Try it with: whodecides experiment serve {shlex.quote(str(out))}"])
