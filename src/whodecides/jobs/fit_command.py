"""Running the fitting rules in the folder that `whodecides fit` was given."""

import os
import re
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from whodecides.config import Config
from whodecides.errors import InputError
from whodecides.jobs.launch import run_snakemake
from whodecides.jobs.outputs import SETTINGS_FILE, claim_folder, write_settings
from whodecides.progress import Advance, progress
from whodecides.report.fitting.names import OPTIONAL_FILES, REPORT_FILES
from whodecides.settings.advice import BELIEF_KEYS
from whodecides.settings.fitting import Dataset, is_model_file

_NAMES = (
    *REPORT_FILES,
    *OPTIONAL_FILES,
    SETTINGS_FILE,
    "plan.csv",
    "description",
    "models",
    "logs",
)
_LOG = "logs/snakemake.log"
_STEPS_BESIDES_FITS = 3


def _seen_from_anywhere(dataset: Dataset) -> Dataset:
    def absolute(path: str) -> str:
        return os.fspath(Path(path).resolve() if ".." in path else Path(path).absolute())

    return dataset.changed(
        data=list(map(absolute, dataset.data)),
        columns=dataset.columns and absolute(dataset.columns),
        models=[absolute(entry) if is_model_file(entry) else entry for entry in dataset.models],
    )


def _refuse_inputs_inside(out: Path, dataset: Dataset) -> None:
    ours = [(out / name).resolve() for name in _NAMES]
    for path in map(Path, [*dataset.data, *([dataset.columns] if dataset.columns else [])]):
        if path.resolve() == out.resolve():
            raise InputError(f"--out {out} is the data folder. Choose another, such as fits/.")
        if any(map(path.resolve().is_relative_to, ours)):
            raise InputError(f"{path} would be overwritten. Copy it elsewhere, or change --out.")


def _follow(lines: Iterable[str], log: Path, advance: Advance) -> list[str]:
    """Keep Snakemake's output in the log and count its jobs. Return the errors meant for users."""
    errors = []
    with log.open("w", buffering=1, encoding="utf-8") as kept:
        for line in lines:
            kept.write(line)
            if re.match(r"\d+ of \d+ steps", line):
                advance(1)
            elif line.startswith("LockException"):
                errors.append("The folder is locked. If no other fit is using it, add --unlock.")
            elif line.startswith("Error: ") and "cannot be locked" not in line:
                errors.append(line.removeprefix("Error: ").strip())
    return errors


def _run_watched(out: Path, arguments: Sequence[str], steps: int) -> None:
    (out / _LOG).parent.mkdir(exist_ok=True)
    read_end, write_end = os.pipe()
    done = 0

    with (
        progress("Fitting", steps) as advance,
        os.fdopen(read_end, encoding="utf-8", errors="replace") as lines,
        ThreadPoolExecutor(1) as pool,
    ):

        def count(amount: int) -> None:
            nonlocal done
            advance(min(amount, steps - done))
            done = min(done + amount, steps)

        errors = pool.submit(_follow, lines, out / _LOG, count)
        with os.fdopen(write_end) as output:
            status = run_snakemake(arguments, cwd=out, stdout=output, stderr=subprocess.STDOUT)
        if status:
            stopped = f"The fits stopped. See {out / _LOG}. The same command resumes them."
            raise InputError(next(iter(errors.result()), stopped))
        errors.result()
        count(steps)  # jobs that an earlier run finished


def run_fits(
    config: Config, dataset: Dataset, out: Path, jobs: int, options: Sequence[str], unlock: bool
) -> None:
    """`jobs` is the number of fits to expect, and `options` go to Snakemake."""
    _refuse_inputs_inside(out, dataset)
    claim_folder(out, _NAMES)
    fit = config.fit.model_dump(exclude={"datasets"})
    fit["here"] = _seen_from_anywhere(dataset).model_dump()
    advice = config.advice.model_dump(include=set(BELIEF_KEYS))
    write_settings(out, config.version, config.seed, advice=advice, fit=fit)
    arguments = ["report.html", *options, "--configfile", SETTINGS_FILE]
    if unlock:
        run_snakemake([*arguments, "--unlock"], cwd=out, stderr=subprocess.DEVNULL)
    _run_watched(out, arguments, jobs + _STEPS_BESIDES_FITS)
