"""Bad settings, bad disks, other engines and other workflows."""

import errno
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from whodecides import __version__
from whodecides._support.errors import explain
from whodecides._support.files import writing

STIMULI = "results/advice/stimuli.csv"
unix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix permissions or links")
WHODECIDES = [sys.executable, "-m", "whodecides"]


def test_a_misspelt_key_stops_the_run_with_one_line(tmp_path, whodecides):
    (tmp_path / "mine.yaml").write_text("delegation:\n  levls: 3\n")
    failed = whodecides(tmp_path, "run", "-c1", "--configfile", "mine.yaml", succeeds=False)
    assert "mine.yaml: delegation: unknown key `levls`. Did you mean `levels`?" in failed.output
    assert not (tmp_path / "results").exists()


def test_a_disk_that_fills_leaves_no_partial_result(new_project):
    resource = pytest.importorskip("resource")
    folder = new_project()
    done = subprocess.run(
        [*WHODECIDES, "run", STIMULI, "-c1", "--config", "advice={participants: 5000}"],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)),
    )
    assert done.returncode == 1
    assert f"Error: {STIMULI}: File too large. Free some space" in done.stderr
    assert "Traceback" not in done.stderr
    assert not list((folder / "results/advice").glob("*"))


def test_a_full_disk_keeps_the_file_that_was_there(tmp_path):
    file = tmp_path / "table.csv"
    file.write_text("whole")
    with pytest.raises(OSError) as failure, writing(file) as draft:
        draft.write_text("ha")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert explain(failure.value).endswith(
        "table.csv: No space left on device. Free some space and run again."
    )
    assert [each.read_text() for each in tmp_path.iterdir()] == ["whole"]


@unix_only
def test_an_unwritable_folder_is_named(tmp_path):
    obey_permissions = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    if obey_permissions and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not installed")
    tmp_path.chmod(0o555)
    command = [*obey_permissions, *WHODECIDES, "run", "-c1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"Cannot write to {tmp_path}" in done.stderr
    assert "Traceback" not in done.stderr


def test_another_workflow_can_use_ours_as_a_module(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(
        "samples: [a]\nwhodecides: {advice: {participants: 3}}"
    )
    page = (Path(__file__).parents[2] / "docs/clusters.md").read_text()
    (tmp_path / "Snakefile").write_text(page.split("```snakemake\n")[1].split("```")[0])
    subprocess.run([sys.executable, "-m", "snakemake", "-c1"], cwd=tmp_path, check=True)
    people = pd.read_csv(tmp_path / "whodecides/results/advice/trials/basic.csv")
    assert people["participant"].nunique() == 3


@unix_only
def test_python_itself_may_lie_in_a_folder_with_a_space(new_project):
    folder = new_project()
    (folder / "my venv").symlink_to(sys.prefix)
    python = folder / "my venv" / Path(sys.executable).relative_to(sys.prefix)
    subprocess.run([python, "-m", "whodecides", "run", STIMULI, "-c1"], cwd=folder, check=True)
    assert len(pd.read_csv(folder / STIMULI)) == 12 * 40


def test_init_never_overwrites(tmp_path, whodecides, root):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text("seed: 7\n")
    whodecides(tmp_path, "init")
    assert (tmp_path / "config/config.yaml").read_text() == "seed: 7\n"
    assert (tmp_path / "config/quick.yaml").read_text() == (root / "config/quick.yaml").read_text()


def test_an_old_config_is_migrated_as_a_configfile_too(tmp_path, whodecides, root):
    old = (root / "tests/release/stored/config.yaml").read_text("utf-8")
    (tmp_path / "old.yaml").write_text(old, "utf-8")
    (tmp_path / "Snakefile").write_text(
        f"include: {str(root / 'workflow/Snakefile')!r}\nprint(CONFIG.fit.sampler.engine)\n"
    )
    done = snakemake(tmp_path, "--list-rules", "--configfile", "old.yaml")
    assert done.stdout.startswith("fast\n")
    assert done.stderr.count("holds defaults of whodecides 0.1.0") == 1


def test_a_snakefile_that_includes_ours_can_set_the_config(tmp_path, root):
    (tmp_path / "Snakefile").write_text(
        f"config['seed'] = 7\ninclude: {str(root / 'workflow/Snakefile')!r}\nprint(CONFIG.seed)\n"
    )
    assert snakemake(tmp_path, "--list-rules").stdout.startswith("7\n")


def snakemake(folder, *arguments):
    command = [sys.executable, "-m", "snakemake", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.fixture
def clone(root, new_project):
    """A workflow that does not lie beside the library, as after `pip install .`."""
    folder = new_project()
    for part in ("workflow", "resources", "profiles", "src"):
        shutil.copytree(root / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(root / "Snakefile", folder)
    return folder


def test_a_clone_runs_its_own_scripts_under_an_install_elsewhere(clone):
    done = snakemake(clone, STIMULI, "-c1")
    assert done.returncode == 0 and "Note:" not in done.stderr, done.stderr
    assert len(pd.read_csv(clone / STIMULI)) == 12 * 40
    for edited in ("workflow/scripts/generate_stimuli.py", "src/whodecides/_support/streams.py"):
        with (clone / edited).open("a") as file:
            file.write("EDITED = True\n")
    done = snakemake(clone, "advice", "-n")
    assert re.search(r"^generate_stimuli +1$", done.stdout, re.M)
    assert str(clone / "resources/kumar2021/by_trial.csv") in done.stdout
    assert "streams.py differs from the installed whodecides" in done.stderr


def test_a_clone_of_another_version_stops_with_one_line(clone):
    rules = clone / "workflow/rules/common.smk"
    rules.write_text(rules.read_text().replace(f'"{__version__}"', '"99.0"'))
    done = snakemake(clone, "-c1")
    assert done.returncode == 1
    assert [line for line in done.stderr.splitlines() if "profile" not in line] == [
        f"Error: this workflow is of whodecides 99.0, but {__version__} is installed. "
        f"Run `pip install .` in {clone}."
    ]


def test_help_imports_no_science():
    probe = "import sys, whodecides.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"numpy", "pandas", "numba", "pydantic", "snakemake"} & set(loaded)


@pytest.mark.slow
def test_the_pyibl_engine_runs_the_same_rules(new_project, whodecides):
    small = (
        "delegation={grids: 1, team: [ibl], scenarios: [[0]], levels: [0], ibl: {k: null}, "
        "grid: {rows: 1, columns: 3, walls: 0, start: [0, 0], goal: [0, 2]}, "
        "navigator: {games: 40, draws: 20}, manager: {games: 10, test_games: 10}}"
    )
    folder, table = new_project(), "results/delegation/lengths.csv"
    whodecides(folder, "run", table, "-c1", "--config", "engine=pyibl", small)
    assert pd.read_csv(folder / table)["mean_length"].between(2, 2.5).all()


@pytest.mark.slow
def test_everything_builds_and_joins_the_report(new_project, whodecides, root):
    folder, tiny = new_project(), Path(__file__).with_name("tiny_questions.yaml")
    arguments = "run", "everything", "--cores", 2, "--configfile", tiny
    whodecides(folder, *arguments)
    page = (folder / "results/report.html").read_text()
    assert (
        page.count("<section") == len(list((folder / "results/sections").glob("[!.]*"))) + 3 == 13
    )
    assert "was built with other settings" not in page
    manual = (root / "docs/outputs.md").read_text("utf-8")
    for table in [*folder.glob("results/*/*.csv"), *folder.glob("results/power/*/*.csv")]:
        columns = pd.read_csv(table, nrows=0).columns.str.replace(
            r"_(low|high|uniform)$", "", regex=True
        )
        assert table.stem == "sensitivity" or not [c for c in columns if f"`{c}`" not in manual], (
            table
        )
    assert "Nothing to be done" in whodecides(folder, *arguments).output
    whodecides(folder, *arguments, "--report", "provenance.html")
