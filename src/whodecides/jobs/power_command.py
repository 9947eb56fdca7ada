"""`whodecides power`: the studies of the target `power`, in processes of its own."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from whodecides._support.files import SETTINGS_FILE, write_table
from whodecides._support.folders import output_folder
from whodecides._support.processes import process_pool
from whodecides._support.progress import duration, progress
from whodecides._support.provenance import digests_of
from whodecides._support.settings import write_settings
from whodecides.config import Config
from whodecides.inference.settings import model_files
from whodecides.jobs.outputs import not_our_settings
from whodecides.jobs.planning import PowerJobs
from whodecides.planning.plan import BasePlan
from whodecides.planning.power import plan_of
from whodecides.planning.power_page import write_power
from whodecides.report.page import inputs_section, plain, write_page

_NAMES = ("report.html", "power.csv", "power.png", "power.pdf", "studies.csv")
_CHUNKS_PER_CORE = 20


def _run_some(plan: BasePlan, studies: range) -> pd.DataFrame:
    return pd.concat(map(plan.run, studies))


def _studies(plan: BasePlan, cores: int) -> pd.DataFrame:
    count, tables = plan.settings.studies, []
    size = max(count // (_CHUNKS_PER_CORE * cores), 1)
    chunks = [range(1, count + 1)[first : first + size] for first in range(0, count, size)]
    with process_pool(min(cores, count)) as pool, progress("Studies", count) as advance:
        for chunk, table in zip(
            chunks, pool.map(_run_some, [plan] * len(chunks), chunks), strict=True
        ):
            tables.append(table)
            advance(len(chunk))
    return pd.concat(tables, ignore_index=True)


def run_power(
    config: Config, out: Path, cores: int, config_files: Sequence[Path] = ()
) -> list[str]:
    """Write the results into `out`, and return the findings."""
    settings, jobs = config.power, PowerJobs(config)
    plan = plan_of(settings, config.advice, config.fit.percept_nodes, config.seed)
    plan.check()
    own = [*model_files([settings.model or ""]), *filter(None, [settings.posterior])]
    digests = digests_of([*own, *config_files])
    others = not_our_settings(config_files, out)
    with output_folder(
        out, "power", inputs=[*own, *others], names=[*_NAMES, SETTINGS_FILE]
    ) as folder:
        seconds = jobs.seconds * settings.studies / jobs.batch / min(cores, settings.studies)
        print(f"Estimated time: about {duration(5 + seconds)}.", file=sys.stderr, flush=True)
        studies = _studies(replace(plan), cores)  # a copy, since a loaded model cannot be sent
        used = {"advice": jobs.advice, "power": settings.model_dump(mode="json")}
        nodes, staging = {"percept_nodes": config.fit.percept_nodes}, folder.staging
        write_settings(staging, config.seed, **used, fit=nodes)
        write_table(staging / "studies.csv", studies)
        section = write_power(studies, plan, staging / "power.csv", staging / "power.png")
        write_page(staging / "report.html", "Planning a study", [section, inputs_section(digests)])
    return list(map(plain, section.findings))
