"""The frame around every workflow script."""

import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from whodecides.errors import exit_on_bad_input
from whodecides.jobs import checksums


@contextmanager
def workflow_job() -> Iterator[Any]:
    """Yield the script's `snakemake` object, with inputs verified and output sent to its log.

    An error goes both to the log and to the terminal.
    """
    job = sys.modules["__main__"].snakemake
    started = time.monotonic()
    with exit_on_bad_input(), Path(job.log[0]).open("w", buffering=1, encoding="utf-8") as log:
        try:
            with redirect_stdout(log), redirect_stderr(log):
                for file in job.input:
                    checksums.verify(Path(file))
                yield job
                for file in job.output:
                    checksums.record(Path(file))
                print(f"{job.rule} finished in {time.monotonic() - started:.1f} s")
        except Exception as error:
            with suppress(OSError):
                traceback.print_exception(error, file=log)
            raise
