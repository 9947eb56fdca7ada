"""What a run of the workflow shows: its progress, its errors, and at the end its verdicts."""

import json
import logging
import sys
import time
from pathlib import Path
from typing import Any

from whodecides.jobs.sections import PAPERS, REPORT

_DETAIL = {"job_info", "group_info", "job_started", "job_finished"}
_CHATTER = ("Select jobs to execute", "Execute ", "Activating conda environment")
_LINES = 20
_SECONDS_BETWEEN_LINES = 30


class _Progress(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._share, self._time = -1, time.monotonic()
        self._stopped = False

    def filter(self, record: logging.LogRecord) -> bool:
        if self._stopped:  # the jobs that we end are no errors
            return False
        self._stopped, fields = str(record.msg).startswith("Terminating processes"), vars(record)
        if (event := str(fields.get("event"))) != "progress":
            return not (event in _DETAIL or str(record.msg).startswith(_CHATTER))
        share, now = _LINES * fields["done"] // max(fields["total"], 1), time.monotonic()
        if due := share != self._share or now - self._time > _SECONDS_BETWEEN_LINES:
            self._share, self._time = share, now
        return due


def _is_ours_to_shape(workflow: Any) -> bool:
    """Whoever asks Snakemake for more or for less gets just that."""
    asked = workflow.output_settings
    return workflow.is_main_process and not (asked.quiet or asked.verbose or asked.printshellcmds)


def show_only_progress(workflow: Any) -> None:
    """For `onstart`. The log file keeps every line."""
    from snakemake.logging import logger

    if _is_ours_to_shape(workflow) and workflow.local_exec:
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler":
                handler.addFilter(_Progress())
        logger.info("Each job's details go to .snakemake/log/ and results/logs/.")


def announce_results(workflow: Any) -> None:
    """For `onsuccess`, in a run that built the report."""
    files = {str(file) for job in workflow.dag.jobs for file in job.output}
    if REPORT in files and Path(REPORT).exists() and _is_ours_to_shape(workflow):
        sections = sorted(Path(file) for file in files if file.startswith("results/sections/"))
        for file in sorted(sections, key=lambda file: file.stem not in PAPERS):
            section = json.loads(file.read_bytes())
            lines = [section["title"], *(f"  {line}" for line in section["findings"])]
            print("", *lines, sep="\n", file=sys.stderr)
        print(f"\nThe report is {REPORT}.", file=sys.stderr)
