"""What the Snakefile does to Snakemake's own process, so that a run starts and stops cleanly."""

import _thread
import atexit
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from snakemake.shell import shell

from whodecides._support import processes

_RUNNING = Path(".snakemake/whodecides")
_SNAKEMAKES_LOCKS = Path(".snakemake/locks")
_SECONDS_TO_CANCEL_ON_A_CLUSTER = 60


def quoted_for_the_shell(path: str, platform: str = sys.platform) -> str:
    return subprocess.list2cmdline([path]) if platform == "win32" else shlex.quote(path)


def quote_python_for_the_shell() -> None:
    """Snakemake pastes `sys.executable` into commands as it is, so a space there fails all jobs.

    It has no setting for the interpreter, short of conda or a container, and its executors read
    the same variable. A path that needs no quotes is left as it is.
    """
    if Path(sys.executable).exists():  # else it is quoted already
        sys.executable = quoted_for_the_shell(sys.executable)


def _local_jobs() -> list[psutil.Process]:
    """Our scripts, and what they started. A cluster's own commands must be left to finish."""
    jobs = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if ".snakemake/scripts" in " ".join(child.cmdline()).replace("\\", "/"):
                jobs += [*child.children(recursive=True), child]
    return jobs


def _stop_with_jobs(workflow: Any) -> None:
    """Left alone, Snakemake waits for its running jobs, and does not notice its parent's end."""
    stopping = threading.Lock()

    def stop(number: int | None = None) -> None:
        if not stopping.acquire(blocking=False):
            return
        if number != signal.SIGINT:
            _interrupt_main_thread()
        grace = processes.GRACE_SECONDS if workflow.local_exec else _SECONDS_TO_CANCEL_ON_A_CLUSTER
        deadline = time.monotonic() + grace
        while time.monotonic() < deadline:
            processes.kill(_local_jobs())
            time.sleep(0.1)
        processes.exit_with_descendants()

    if sys.platform != "win32":  # Ctrl-C in a job's imports would print a traceback
        shell.prefix("set -eu; trap '' INT; ")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    processes.on_stop_signal(stop)
    processes.follow_parent(stop)


def _interrupt_main_thread() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:  # only a real signal wakes it from a lock
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _is_held(marker: Path) -> bool:
    from filelock import FileLock, Timeout

    with suppress(Timeout), FileLock(marker, blocking=False):
        return False
    return True


def _clear_the_lock_of_killed_runs() -> None:
    """Each run holds a system lock, which ends with it. Snakemake's own lock outlives a kill."""
    from filelock import FileLock

    _RUNNING.mkdir(parents=True, exist_ok=True)
    here = socket.gethostname()
    with FileLock(_RUNNING / "starting.lock"):
        markers = list(_RUNNING.glob("*.run"))
        # Of another machine's run we cannot tell: a shared disk may not share its locks.
        all_ours = all(marker.stem.rpartition("-")[0] == here for marker in markers)
        locked = any(_SNAKEMAKES_LOCKS.glob("*"))
        if markers and (all_ours or not locked) and not any(map(_is_held, markers)):
            shutil.rmtree(_SNAKEMAKES_LOCKS, ignore_errors=True)
            for marker in markers:
                marker.unlink(missing_ok=True)
        _announce(here)


def _announce(place: str) -> None:
    from filelock import FileLock

    marker = (_RUNNING / f"{place}-{os.getpid()}.run").absolute()
    lock = FileLock(marker)
    lock.acquire()
    atexit.register(marker.unlink, missing_ok=True)
    atexit.register(lock.release)


def note_a_cluster(workflow: Any) -> None:
    """For `onstart`. Jobs on a cluster outlive a killed run, so its lock must stay."""
    if not workflow.local_exec and any(_RUNNING.glob("*.run")):
        _announce("a cluster")


def let_the_scheduler_sleep(workflow: Any) -> None:
    """For `onstart`. Local jobs need no limit of 100 a second, and no option turns it off.

    With a limit, each finished job leaves a timer that wakes the scheduler every second for the
    rest of the run. After a few hundred jobs those take much of a core.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and (limit.max_jobs, limit.timespan) == (100, 1):
        workflow.scheduler.job_rate_limiter = None


def supervise(workflow: Any) -> None:
    """Jobs end with the run, and a run that was killed does not lock out the next one."""
    if workflow.is_main_process and threading.current_thread() is threading.main_thread():
        _stop_with_jobs(workflow)
        with suppress(ModuleNotFoundError):  # Snakemake alone can start a run, under conda
            _clear_the_lock_of_killed_runs()
    processes.adopt_children()
