import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from whodecides.config import Config
from whodecides.experiment import building


def _build(folder, dots=None, seed=1, **settings):
    config = Config().changed(experiment=settings, advice=dots or {})
    return building.build_study(folder, config.experiment, config.advice, seed)


@pytest.fixture
def build(monkeypatch):
    """Build a study for tests of the server, which need no jsPsych."""
    monkeypatch.setattr(building, "jspsych_script", bytes)
    return _build


@pytest.fixture(scope="session")
def build_with_jspsych():
    if not shutil.which("npm"):
        pytest.skip("needs npm, to fetch jsPsych")
    return _build


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def serving():
    """Run the command on loopback, and give its process and address."""
    pytest.importorskip("uvicorn")

    @contextmanager
    def serving(folder, port=0):
        command = [
            sys.executable,
            "-m",
            "whodecides",
            "experiment",
            "serve",
            folder,
            "--port",
            str(port),
        ]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield server, re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            finally:
                server.kill()

    return serving
