"""The frame around every workflow script."""

import gc
import signal
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import psutil

from whodecides._support import provenance
from whodecides._support.errors import exit_on_bad_input
from whodecides._support.plugins import blaming
from whodecides._support.processes import follow_parent

gc.disable()  # scripts import this first: collecting during their imports is a tenth of a short job


def _peak_mb() -> float:
    if sys.platform == "win32":
        return float(psutil.Process().memory_info().peak_wset / 1e6)
    import resource

    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def _verified_origin(job: Any) -> provenance.Origin:
    script = Path(str(sys.modules["__main__"].__file__)).stem
    origin = provenance.Origin(
        files=job.params.get("files", {}),
        scripts={script: job.params.code},
        settings=job.params.get("made_with", {}),
    )
    for file in job.input:
        if file not in origin.files:
            provenance.verify(Path(file))
            origin = origin.after(provenance.origin_of(Path(file)))
    return origin


@contextmanager
def workflow_job() -> Iterator[Any]:
    """Yield the script's `snakemake` object, with inputs verified and output sent to its log.

    An error goes both to the log and to the terminal.
    """
    job = sys.modules["__main__"].snakemake
    gc.freeze()
    gc.enable()
    follow_parent()
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a sampler would catch it, and save half
    started = time.monotonic()
    with exit_on_bad_input(), Path(job.log[0]).open("w", buffering=1, encoding="utf-8") as log:
        try:
            with redirect_stdout(log), redirect_stderr(log), blaming():
                origin = _verified_origin(job)
                yield job
                for file in job.output:
                    provenance.record(Path(file), origin)
                seconds = time.monotonic() - started
                print(f"{job.rule} finished in {seconds:.1f} s, and used {_peak_mb():.0f} MB")
                gc.freeze()  # Python's last collection would be a tenth of a short job
        except Exception as error:
            with suppress(OSError):
                traceback.print_exception(error, file=log)
            raise
