import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # else each of many processes compiles our source
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs real people's data in ../shared/data, which we may not distribute")
    return folder


@pytest.fixture(scope="session")
def whodecides():
    """Run the command in a folder. `output` holds both of its streams."""

    def run(folder, *arguments, succeeds=True, env=None):
        command = [sys.executable, "-m", "whodecides", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, env=os.environ | (env or {})
        )
        done.output = done.stdout + done.stderr
        assert (done.returncode == 0) == succeeds, done.output
        assert "Traceback" not in done.output, done.output
        return done

    return run


@pytest.fixture
def empty_project(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def run_examples(empty_project):
    """Run a page's Python. A block that opens with a file's name is saved as that file."""

    def run(page):
        names = {}
        for block in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
            if file := re.match(r"# (\w+\.py)\n", block):
                Path(file[1]).write_text(block, encoding="utf-8")
            else:
                exec(compile(block, str(page), "exec"), names)

    return run
