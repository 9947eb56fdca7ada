"""Finding the packaged workflow, and running Snakemake on it."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from whodecides.processes import run_child


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed package, or the top of a checkout."""
    package = Path(__file__).parent.parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parent.parent


def find_profile(name: str) -> str:
    """`profiles/slurm` means the packaged profile, unless this folder has its own."""
    places = [Path(name), *[workflow_root() / name] * name.startswith("profiles/")]
    return next((str(place.resolve()) for place in places if place.exists()), name)


def run_snakemake(
    arguments: Sequence[str], on_line: Callable[[str], object] | None = None, **options: Any
) -> int:
    """Run the packaged workflow, and return Snakemake's exit status. See `run_child`."""
    snakefile = workflow_root() / "Snakefile"
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(snakefile)]
    return run_child(command, on_line, **options)
