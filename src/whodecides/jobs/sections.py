"""The one job that writes results/report.html, from whichever sections have been built.

Only the sections that this run asks for are its inputs: any other would be rebuilt for it.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whodecides import checksums
from whodecides.jobs.workflow_files import WorkflowFiles
from whodecides.user_files import content_digest

if TYPE_CHECKING:
    from whodecides.report.overview import BuiltSection

REPORT = "results/report.html"
PAPERS = ("advice", "delegation")


def _file_of(section: str) -> str:
    return f"results/sections/{section}.json"


def _section_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.json"))


def _changes_since(origin: checksums.Origin, files: WorkflowFiles) -> Iterator[str]:
    for file, then in origin.files.items():
        if not Path(file).exists() or content_digest(Path(file)) != then:
            yield f"{file} has changed, or is gone"
    if not origin.scripts or any(
        not files.script(script).exists() or files.code_of(script) != then
        for script, then in origin.scripts.items()
    ):
        yield "the code behind it has changed"


def built_sections(folder: Path, files: WorkflowFiles) -> "dict[str, BuiltSection]":
    from whodecides.report.overview import BuiltSection
    from whodecides.report.page import Section

    built = {}
    for file in _section_files(folder):
        checksums.verify(file)
        section, origin = Section.model_validate_json(file.read_bytes()), checksums.origin_of(file)
        change = next(_changes_since(origin, files), None)
        built[file.stem] = BuiltSection(section, origin.files, change)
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
                checksums.digest(file),
                *_changes_since(checksums.origin_of(file), self._files),
            ]
            for file in _section_files(Path(REPORT).with_name("sections"))
            if file not in wanted
        }
