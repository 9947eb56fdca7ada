"""`whodecides power`: the studies of the target `power`, in processes of its own."""

import multiprocessing
import signal
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd

from whodecides.config import Config
from whodecides.cores import usable_cores
from whodecides.files import write_table
from whodecides.inference.stored import load_posterior
from whodecides.jobs.outputs import SETTINGS_FILE, claim_folder, write_settings
from whodecides.jobs.planning import PowerJobs
from whodecides.planning.power import Plan
from whodecides.progress import progress
from whodecides.report.page import write_page
from whodecides.report.planning.power import write_power
from whodecides.settings.fitting import ASKING_MODELS

_NAMES = ("report.html", "power.csv", "power.png", "power.pdf", "studies.csv", SETTINGS_FILE)


def with_model_of_posterior(config: Config) -> Config:
    name = load_posterior(str(config.power.posterior)).attrs["model"]
    return config.changed(power={"model": name}) if name in ASKING_MODELS else config


def _studies(plan: Plan, cores: int) -> pd.DataFrame:
    count, tables = plan.settings.studies, []
    spawn, ignore_ctrl_c = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    pool = ProcessPoolExecutor(min(cores, count), spawn, signal.signal, ignore_ctrl_c)
    try:
        with progress("Studies", count) as advance:
            for table in pool.map(plan.run, range(1, count + 1)):
                tables.append(table)
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)
    return pd.concat(tables, ignore_index=True)


def run_power(config: Config, out: Path, cores: int | None) -> list[str]:
    """Write the results into `out`, and return the findings."""
    plan = Plan(config.power, config.advice, config.fit.percept_nodes, config.seed)
    replace(plan).check()  # on a copy, since a loaded model cannot go to another process
    claim_folder(out, _NAMES)
    studies = _studies(plan, cores or usable_cores())
    used = {"advice": PowerJobs(config).advice, "power": config.power.model_dump(mode="json")}
    write_settings(
        out, config.version, config.seed, **used, fit={"percept_nodes": config.fit.percept_nodes}
    )
    write_table(out / "studies.csv", studies)
    section = write_power(studies, config.power, out / "power.csv", out / "power.png")
    write_page(out / "report.html", "Planning a study of asking an AI", [section])
    return section.findings
