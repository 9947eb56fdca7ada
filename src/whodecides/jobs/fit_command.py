"""`whodecides fit`: the steps of the target `fits`, here or through Snakemake on a cluster."""

import os
import shutil
import sys
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.files import SETTINGS_FILE, write_table
from whodecides._support.fingerprint import fingerprint
from whodecides._support.folders import OutputFolder, key_of, output_folder
from whodecides._support.plugins import is_reference, split_reference
from whodecides._support.processes import process_pool
from whodecides._support.progress import duration, progress
from whodecides._support.provenance import digests_of
from whodecides._support.settings import write_settings
from whodecides.config import Config
from whodecides.inference.choosing import choose_models
from whodecides.inference.page.methods import formula_lines, missing_terms
from whodecides.inference.problem import Problem
from whodecides.inference.results.estimates import formula_table
from whodecides.inference.results.names import (
    FIGURES,
    FORECAST_TABLES,
    MODEL_TABLES,
    REPORT_FILES,
    USE_FILE,
)
from whodecides.inference.settings import ADVICE_USE, Dataset, model_files, model_name
from whodecides.jobs import fit_steps
from whodecides.jobs.launch import run_snakemake
from whodecides.jobs.outputs import not_our_settings
from whodecides.report.page import plain
from whodecides.trials import Reading, data_files

_NAMES = (*REPORT_FILES, FIGURES, SETTINGS_FILE, "plan.csv", "description", "models")
_SECONDS_BESIDES_FITS = 10


@dataclass(frozen=True)
class _Task:
    """One model's fit, or its forecast."""

    model: str
    forecast: bool
    key: str

    @property
    def piece(self) -> str:
        return f"models/{self.model}" + "/forecast" * self.forecast

    @property
    def files(self) -> list[str]:
        names = [f"{name}.csv" for name in (FORECAST_TABLES if self.forecast else MODEL_TABLES)]
        return [
            f"models/{self.model}/{name}" for name in names + ["posterior.nc"] * (not self.forecast)
        ]

    def run(self, staging: Path, problem: Problem, config: Config, cores: int) -> "_Task":
        write = fit_steps.write_forecast if self.forecast else fit_steps.write_fit
        write(staging / "models" / self.model, problem, config.seed, config.fit, cores)
        return self


def _run_in_worker(
    task: _Task,
    staging: Path,
    table: pd.DataFrame,
    response: str,
    dataset: Dataset,
    config: Config,
    cores: int,
) -> _Task:
    problem = fit_steps.problem_for(table, task.model, response, dataset, config.fit, config.advice)
    return task.run(staging, problem, config, cores)


def _tasks(
    config: Config,
    dataset: Dataset,
    problems: dict[str, Problem],
    response: str,
    digests: dict[str, str],
) -> Iterator[_Task]:
    """A task's key covers all that its results depend on, and none of the other models."""
    entries = {model_name(entry): entry for entry in dataset.models or ()}
    own_files = model_files(entries.values())
    data = [(Path(file).name, digest) for file, digest in digests.items() if file not in own_files]
    settings = config.fit.model_dump(exclude={"datasets", "here"})
    common = [
        data,
        dataset.question,
        response,
        config.seed,
        settings,
        config.advice.beliefs,
    ]
    code = fingerprint(Path(fit_steps.__file__))
    for name, problem in problems.items():
        source = [digests[file] for file in model_files([entries.get(name, name)])]
        for forecast in (False, True)[
            : 1 + (dataset.forecast and problem.response.name == response)
        ]:
            yield _Task(name, forecast, key_of(*common, code, name, source, forecast))


def _seen_from_anywhere(dataset: Dataset) -> Dataset:
    def absolute(path: str) -> str:
        return os.fspath(Path(path).resolve() if ".." in path else Path(path).absolute())

    def entry(model: str) -> str:
        file = split_reference(model)[0] if is_reference(model) else None
        return absolute(file) + model[len(file) :] if file else model

    return dataset.changed(
        data=list(map(absolute, dataset.data)),
        columns=dataset.columns and absolute(dataset.columns),
        people=dataset.people and absolute(dataset.people),
        items=dataset.items and absolute(dataset.items),
        models=dataset.models and list(map(entry, dataset.models)),
    )


def _write_settings(folder: Path, config: Config, dataset: Dataset) -> None:
    fit = config.fit.model_dump(exclude={"datasets"})
    fit["here"] = _seen_from_anywhere(dataset).model_dump()
    advice = config.advice.beliefs
    write_settings(folder, config.seed, advice=advice, fit=fit)


def _on_a_cluster(folder: OutputFolder, options: Sequence[str]) -> None:
    causes = []

    def follow(line: str) -> None:
        print(line.rstrip(), file=sys.stderr)
        if line.startswith("Error: "):
            causes.append(line.removeprefix("Error: ").strip())

    if run_snakemake(["fits", *options, "--configfile", SETTINGS_FILE], follow, cwd=folder.work):
        raise InputError([*causes, f"The fits failed. See {folder.work / 'logs'}."][0])
    hidden = shutil.ignore_patterns(".*", "logs")
    shutil.copytree(folder.work, folder.staging, ignore=hidden, dirs_exist_ok=True)


@dataclass(frozen=True)
class _Run:
    config: Config
    dataset: Dataset
    reading: Reading
    plan: pd.DataFrame
    problems: dict[str, Problem]
    cores: int

    @property
    def response(self) -> str:
        return str(self.plan["predict"].iloc[0])

    def say_time(self, tasks: list[_Task]) -> None:
        models = list(dict.fromkeys(task.model for task in tasks))
        at_once = min(self.cores, len(tasks) * self.config.fit.sampler.threads)
        seconds = self.plan.set_index("model")["seconds"][models].sum() / max(at_once, 1) ** 0.75
        what = f"Fitting {', '.join(models)} to {self.response}" if tasks else "Reusing every fit"
        print(
            f"{what}. Estimated time: about {duration(_SECONDS_BESIDES_FITS + seconds)}"
            + ", and more if a fit needs a second try" * bool(tasks),
            end=".\n",
            file=sys.stderr,
            flush=True,
        )

    def finished(self, tasks: list[_Task], staging: Path) -> Generator[_Task, None, None]:
        """Chains fill the cores first. Any that are left over take further models."""
        threads = self.config.fit.sampler.threads
        if (workers := min(self.cores // threads, len(tasks))) <= 1:
            for task in tasks:
                yield task.run(staging, self.problems[task.model], self.config, self.cores)
            return
        shared = staging, self.reading.table, self.response, self.dataset, self.config, threads
        with process_pool(workers) as pool:
            for done in as_completed([pool.submit(_run_in_worker, t, *shared) for t in tasks]):
                yield done.result()

    def here(self, folder: OutputFolder, tasks: list[_Task], digests: dict[str, str]) -> None:
        staging = folder.staging
        tasks = [task for task in tasks if not folder.reuse(task.piece, task.key)]
        self.say_time(tasks)
        write_table(staging / "plan.csv", self.plan)
        fit_steps.write_description(staging / "description", self.reading, self.dataset)
        with (
            progress("Fits", len(tasks), show=len(tasks) > 1) as advance,
            closing(self.finished(tasks, staging)) as finished,
        ):
            for task in finished:
                folder.keep(task.piece, task.key, task.files)
                advance(1)
        results = fit_steps.write_report(staging, self.plan, self.dataset, self.config.fit, digests)
        if ADVICE_USE in self.problems:
            fit_steps.write_use_config(staging, self.dataset.fixed, results)


def run_fits(
    config: Config,
    dataset: Dataset,
    out: Path,
    cores: int,
    config_files: Sequence[Path] = (),
    cluster: Sequence[str] = (),
) -> str:
    """Write all results into `out`, and return the summary. `cluster` are Snakemake's options."""
    others = [*filter(None, [dataset.columns]), *model_files(dataset.models or ())]
    given = [*dataset.data, *filter(None, [dataset.people, dataset.items])]
    digests = digests_of([*data_files(given), *(file for file in others if Path(file).is_file())])
    reading = fit_steps.read_dataset(dataset)
    try:
        plan, problems = choose_models(reading.table, dataset, config.fit, config.advice)
    except InputError:
        for doubt in reading.warnings:  # one of them may be the cause
            print(f"Warning: {plain(doubt)}", file=sys.stderr)
        raise
    used = pd.concat(map(formula_table, problems.values()))
    for line in [*formula_lines(used), *(f"Warning: {text}" for text in missing_terms(used))]:
        print(plain(line), file=sys.stderr)
    run = _Run(config, dataset, reading, plan, problems, cores)
    tasks = list(_tasks(config, dataset, problems, run.response, digests))
    inputs = [*given, *digests, *map(str, not_our_settings(config_files, out))]
    names = [*_NAMES, *[USE_FILE] * (ADVICE_USE in problems)]
    digests |= digests_of(config_files)
    with output_folder(out, "fit", inputs=inputs, names=names) as folder:
        _write_settings(folder.work if cluster else folder.staging, config, dataset)
        if cluster:
            run.say_time(tasks)
            _on_a_cluster(folder, cluster)
        else:
            run.here(folder, tasks, digests)
        return (folder.staging / "summary.txt").read_text(encoding="utf-8")
