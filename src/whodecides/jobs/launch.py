"""The workflow's files, and running Snakemake on them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from whodecides._support.errors import InputError
from whodecides._support.files import SETTINGS_FILE
from whodecides._support.fingerprint import fingerprint
from whodecides._support.processes import run_child

_LIBRARY = Path(__file__).parent.parent


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed package, or the top of a checkout."""
    package = Path(__file__).parent.parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parent.parent


def find_profile(name: str) -> str:
    """`profiles/slurm` means the packaged profile, unless this folder has its own."""
    places = [Path(name), *([workflow_root() / name] if name.startswith("profiles/") else [])]
    return next((str(place.resolve()) for place in places if place.exists()), name)


def run_snakemake(
    arguments: Sequence[str], on_line: Callable[[str], object] | None = None, **options: Any
) -> int:
    """Run the packaged workflow, and return Snakemake's exit status. See `run_child`."""
    snakefile = workflow_root() / "Snakefile"
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(snakefile)]
    return run_child(command, on_line, **options)


def run_on_a_cluster(target: str, folder: Path, profile: str, cores: int | None) -> None:
    """Build a target in `folder`, from the settings.yaml there."""
    causes = []

    def follow(line: str) -> None:
        print(line.rstrip(), file=sys.stderr)
        if line.startswith("Error: "):
            causes.append(line.removeprefix("Error: ").strip())

    options = ["--profile", find_profile(profile), *(["--cores", str(cores)] if cores else [])]
    if run_snakemake([target, *options, "--configfile", SETTINGS_FILE], follow, cwd=folder):
        raise InputError([*causes, f"The jobs failed. See {folder / 'logs'}."][0])


@dataclass(frozen=True)
class WorkflowFiles:
    root: Path = field(default_factory=workflow_root)
    """The folder that holds workflow/ and resources/."""

    def script(self, name: str) -> Path:
        return self.root / "workflow" / "scripts" / f"{name}.py"

    def code_of(self, script: str) -> str:
        """Changes when the code of a script does, or of any library module that it uses."""
        return fingerprint(self.script(script))

    def resource(self, name: str) -> str:
        return str(self.root / "resources" / name)

    def note_unused_source(self) -> None:
        """After `pip install .`, an edit or a pull in the clone's src/ has no effect."""
        source = self.root / "src" / "whodecides"
        for file in source.rglob("*.py") if source.resolve() != _LIBRARY.resolve() else ():
            installed = _LIBRARY / file.relative_to(source)
            if not installed.is_file() or installed.read_bytes() != file.read_bytes():
                print(
                    f"Note: {file} differs from the installed whodecides, which is the one that "
                    f"runs. To run the clone's, use `pip install -e .` in {self.root}.",
                    file=sys.stderr,
                )
                return
