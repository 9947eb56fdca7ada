"""Stopping when asked, and starting processes that never outlive us."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing import current_process
from typing import Any, NoReturn, TypeVar

import psutil

from whodecides._support.errors import InputError

GRACE_SECONDS = 3.0
"""How long a process that was told to stop may tidy up."""
STOP_SIGNALS = tuple(
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
)
_PARENT = "WHODECIDES_PARENT"
_POLL_SECONDS = 0.2
_received: list[int] = []
Task = TypeVar("Task")
Done = TypeVar("Done")


class Stopped(BaseException):
    """Ctrl-C or SIGTERM. Samplers catch `KeyboardInterrupt`, and return what they have so far."""


def raise_if_stopped() -> None:
    """Call before saving a result, in case a library swallowed the signal and cut it short."""
    if _received:
        raise Stopped


def in_background(work: Callable[[], object]) -> None:
    threading.Thread(target=work, daemon=True).start()


def kill(processes: Sequence[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def exit_with_descendants(status: int = 1) -> NoReturn:
    """End at once, from any thread, whatever the main one is busy with."""
    with suppress(psutil.Error):
        kill(psutil.Process().children(recursive=True))
    os._exit(status)


def on_stop_signal(react: Callable[[int], object]) -> None:
    """Call `react` in a thread. Python's handlers wait until compiled code returns; this does not.

    It hears only of signals that have a Python handler.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)

    def listen() -> None:
        with reader, writer:
            while (number := reader.recv(1)[0]) not in STOP_SIGNALS:
                pass
            react(number)

    in_background(listen)


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Around a whole command: Ctrl-C and SIGTERM end it within seconds, with one line."""
    said = threading.Lock()

    def say() -> None:
        if said.acquire(blocking=False):
            with suppress(OSError):
                print("\nStopped. Run the same command again to finish.", file=sys.stderr)

    def stop(number: int, _: Any) -> None:
        _received.append(number)
        if len(_received) == 1:  # a second Ctrl-C must not break into the tidying up
            raise Stopped

    def insist(number: int) -> None:
        time.sleep(GRACE_SECONDS)
        say()
        exit_with_descendants(128 + number)

    for number in STOP_SIGNALS:
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            signal.signal(number, stop)
    on_stop_signal(insist)
    try:
        yield
    except BaseException:
        if not _received:  # else it is `Stopped`, or what a library made of it
            raise
        say()
        raise SystemExit(128 + _received[0]) from None


def _identity(process: psutil.Process) -> str:
    return f"{socket.gethostname()} {process.pid}"


def adopt_children() -> None:
    """Processes started from now on can follow this one, through any shell in between."""
    os.environ[_PARENT] = _identity(psutil.Process())


def _is_alive(process: psutil.Process) -> bool:
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def follow_parent(when_gone: Callable[[], object] = exit_with_descendants) -> None:
    """Call `when_gone` in a thread, once the process that adopted this one has ended."""
    host, _, pid = os.environ.get(_PARENT, "").rpartition(" ")
    if host != socket.gethostname() or int(pid) == os.getpid():
        return

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(int(pid))
            while _is_alive(parent):
                time.sleep(_POLL_SECONDS)
        when_gone()

    in_background(watch)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    follow_parent()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """A worker starts with our signal mask, so Ctrl-C cannot break into its imports."""
    if sys.platform == "win32":
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def in_parallel(
    work: Callable[[Task], Done], tasks: Sequence[Task], workers: int
) -> Generator[tuple[Task, Done], None, None]:
    """Each task with its result, as it finishes. Workers end with this process, or this loop."""
    if min(workers, len(tasks)) <= 1 or current_process().daemon:  # which may have no children
        yield from ((task, work(task)) for task in tasks)
        return
    import loky  # unlike Python's own pool, it serves notebooks and scripts with no main guard

    # loky would warn of a leak whenever one task needs more memory than the first.
    env = {_PARENT: _identity(psutil.Process()), "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
    pool = loky.ProcessPoolExecutor(min(workers, len(tasks)), initializer=_start_worker, env=env)
    try:
        with _deaf_to_ctrl_c():
            running = {pool.submit(work, task): task for task in tasks}
        for future in as_completed(running):
            yield running[future], future.result()
    except BrokenProcessPool as error:
        raise InputError(
            "A worker process was killed, most often because memory ran out. "
            "Lower --cores, or close other programs."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def run_child(
    command: Sequence[str], on_line: Callable[[str], object] | None = None, **options: Any
) -> int:
    """Run a command that calls `follow_parent`, and return its exit status.

    `on_line` gets its output, which otherwise goes where ours does. `options` are `Popen`'s.
    """
    environment = options.pop("env", os.environ) | {_PARENT: _identity(psutil.Process())}
    if on_line:
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        options |= {"encoding": "utf-8", "errors": "replace"}
        environment["PYTHONIOENCODING"] = "utf-8"
    child = subprocess.Popen(command, env=environment, **options)
    try:
        if on_line and child.stdout:
            for line in child.stdout:
                on_line(line)
        return child.wait()
    except BaseException:
        if sys.platform != "win32":  # there this would kill it, and Ctrl-C has reached it already
            child.terminate()
        with suppress(subprocess.TimeoutExpired):
            child.communicate(timeout=GRACE_SECONDS - 1)
        raise
    finally:
        if child.stdout:
            child.stdout.close()


def usable_cores(asked: int | None = None) -> int:
    """The number that was `asked` for, or else all that this process may use."""
    if asked is not None:
        from whodecides._support.checks import whole_number  # the Snakefile may lack its NumPy

        return whole_number("cores", asked, 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
