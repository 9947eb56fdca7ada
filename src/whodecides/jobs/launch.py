"""Finding the packaged workflow, and running Snakemake on it."""

import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed package, or the top of a checkout."""
    package = Path(__file__).parent.parent
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parent.parent


def run_snakemake(arguments: Sequence[str], **popen_options: Any) -> int:
    """Run the packaged workflow in the current folder, and return Snakemake's exit status."""
    snakefile = workflow_root() / "Snakefile"
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", str(snakefile)]
    with subprocess.Popen(command, **popen_options) as process:
        # Ctrl-C reaches Snakemake too. Let it stop its jobs and release its lock.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            return process.wait()
        finally:
            signal.signal(signal.SIGINT, handler)
