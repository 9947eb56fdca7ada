"""Interrupt a command at a seeded random moment, and check that it leaves nothing running."""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

SIGNALS = ("SIGINT", "SIGTERM", "SIGKILL")
WHODECIDES = (sys.executable, "-m", "whodecides")
_SECONDS_TO_END = 10  # a few, on a machine that is busy with other tests


def _marked(mark):
    """Orphans too, which are no longer among the command's descendants."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("INTERRUPTED_RUN") == mark:
                found.append(process)
    return found


def interrupt(folder, command, signal_name, *, seed, after, within=1.0, env=None):
    """Start `command`, wait for the text `after`, and signal up to `within` seconds later.

    Ctrl-C goes to the whole group, as from a terminal. The others go to the command alone.
    Returns its output.
    """
    if sys.platform == "win32":
        pytest.skip("sends Unix signals")
    mark, number = uuid.uuid4().hex, getattr(signal, signal_name)
    environment = os.environ | (env or {}) | {"INTERRUPTED_RUN": mark, "PYTHONUNBUFFERED": "1"}
    with tempfile.NamedTemporaryFile() as log:

        def output():
            return Path(log.name).read_text("utf-8", "replace")

        options = {"stdout": log, "stderr": log, "env": environment, "start_new_session": True}
        process = subprocess.Popen(list(map(str, command)), cwd=folder, **options)
        try:
            while after not in output() and process.poll() is None:
                time.sleep(0.02)
            time.sleep(within * random.Random(f"{seed} {signal_name}").random())
            assert process.poll() is None, f"It ended before the signal:\n{output()}"
            (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
            deadline = time.monotonic() + _SECONDS_TO_END
            while process.poll() is None or _marked(mark):
                assert time.monotonic() < deadline, f"{_marked(mark)} live on:\n{output()}"
                time.sleep(0.1)
        finally:
            for left in _marked(mark):
                left.kill()
            process.wait()
        assert process.returncode != 0, output()
        assert "Traceback" not in output(), output()
        return output()


def tables(folder):
    """The bytes of every visible CSV, to compare with those of an undisturbed run."""
    files = (file.relative_to(folder) for file in Path(folder).rglob("*.csv"))
    visible = [file for file in files if not any(part.startswith(".") for part in file.parts)]
    assert visible
    return {file: (folder / file).read_bytes() for file in visible}
