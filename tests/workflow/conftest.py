import re
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """A folder with an awkward name, holding the tiny config."""

    def make():
        folder = tmp_path_factory.mktemp("run") / "étude one"
        (folder / "config").mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("tiny.yaml"), folder / "config/config.yaml")
        return folder

    return make


@pytest.fixture(scope="session")
def built(new_project, whodecides):
    folder = new_project()
    output = whodecides(folder, "run", "--cores", 2).output
    (folder.parent / "output.txt").write_text(output, "utf-8")
    return folder


@pytest.fixture
def copy(built, tmp_path):
    """The finished default target, to disturb."""
    return shutil.copytree(built, tmp_path / "copy")


@pytest.fixture(scope="session")
def planned(whodecides):
    """The jobs of a dry run, counted by rule."""

    def count(folder, *arguments, **options):
        output = whodecides(folder, "run", *arguments, "-n", "--quiet", "rules", **options).output
        jobs = re.findall(r"^(\w+) +(\d+)$", output, re.MULTILINE)
        return {rule: int(number) for rule, number in jobs if rule != "total"}

    return count
