"""The job that writes results/report.html, and what a run shows of its progress and verdicts.

Only the sections that this run asks for are its inputs: any other would be rebuilt for it.
"""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whodecides._support import provenance
from whodecides._support.provenance import content_digest
from whodecides.jobs.launch import WorkflowFiles

_DETAIL = {"job_info", "group_info", "job_started", "job_finished"}
_CHATTER = ("Select jobs to execute", "Execute ", "Activating conda environment")
_LINES = 20
_SECONDS_BETWEEN_LINES = 30


if TYPE_CHECKING:
    from whodecides.papers.overview import BuiltSection

REPORT = "results/report.html"
PAPERS = ("advice", "delegation")


def _file_of(section: str) -> str:
    return f"results/sections/{section}.json"


def _section_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"))


def _changes_since(origin: provenance.Origin, files: WorkflowFiles) -> Iterator[str]:
    for file, then in origin.files.items():
        if not Path(file).exists() or content_digest(Path(file)) != then:
            yield f"{file} has changed, or is gone"
    if not origin.scripts or any(
        not files.script(script).exists() or files.code_of(script) != then
        for script, then in origin.scripts.items()
    ):
        yield "the code behind it has changed"


def built_sections(folder: Path, files: WorkflowFiles) -> "dict[str, BuiltSection]":
    from whodecides.papers.overview import BuiltSection
    from whodecides.report.page import Section

    built = {}
    for file in _section_files(folder):
        provenance.verify(file)
        section, origin = Section.model_validate_json(file.read_bytes()), provenance.origin_of(file)
        change = next(_changes_since(origin, files), None)
        built[file.stem] = BuiltSection(section, origin, change)
    return built


class ReportJob:
    def __init__(self, workflow: Any, files: WorkflowFiles) -> None:
        self._workflow, self._files = workflow, files
        self._known: set[str] = set()
        self._wanted: set[str] = set()

    def asking_for(self, *sections: str) -> Callable[[Any], list[str]]:
        """For a target's `input`: builds its sections, and the report with them."""
        self._known.update(sections)

        def files(wildcards: Any) -> list[str]:
            self._wanted.update(sections)
            return [*map(_file_of, sections), REPORT]

        return files

    def wanted_sections(self, wildcards: Any) -> list[str]:
        """Snakemake plans one target after another, so the later ones have not asked yet."""
        settings = self._workflow.dag_settings
        targets = {*settings.targets, *settings.forcerun} if settings else set()
        named = {name for name in self._known if targets & {name, _file_of(name)}}
        named |= self._known if "everything" in targets else set()
        named |= set(PAPERS) if targets & {"papers", "write_report", REPORT} else set()
        return list(map(_file_of, sorted(self._wanted | named or PAPERS)))

    def other_sections(self, wildcards: Any) -> dict[str, list[str]]:
        """For `params`, so that the page is written again when one of them changes or goes."""
        wanted = set(map(Path, self.wanted_sections(wildcards)))
        return {
            file.stem: [
                provenance.digest(file),
                *_changes_since(provenance.origin_of(file), self._files),
            ]
            for file in _section_files(Path(REPORT).with_name("sections"))
            if file not in wanted
        }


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
