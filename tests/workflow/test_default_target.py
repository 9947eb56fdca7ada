"""The whole workflow at a tiny size: what it builds, what it reruns and what it survives."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from interruptions import SIGNALS, interrupt

from whodecides._support.provenance import digest

LENGTHS = "results/delegation/lengths.csv"
PEOPLE = "results/advice/trials/difficulty.csv"


def test_it_builds_every_figure_and_verdict(built):
    for study, count in (("advice", 6), ("delegation", 3)):
        names = {file.name for file in (built / "results" / study / "figures").iterdir()}
        assert {
            f"fig{n + 1}.{kind}" for n in range(count) for kind in ("png", "pdf", "csv")
        } <= names
    claims = pd.read_csv(built / "results/claims.csv")
    assert list(claims)[:7] == ["study", "claim", "paper", "measured", "low", "high", "verdict"]
    assert set(claims["study"]) == {"advice", "delegation"}
    assert set(claims["verdict"]) == {"reproduced", "not reproduced", "not testable"}
    lengths = pd.read_csv(built / LENGTHS)
    lengths = lengths.pivot(index=["grid", "level"], columns="controller", values="mean_length")
    assert set(lengths) == {"solo_1", "solo_2", "random", "ibl", "optimal"}
    assert (lengths["optimal"] <= lengths.drop(columns="ibl").min(axis=1) + 1e-6).all()


def test_the_report_stands_alone(built):
    page = (built / "results/report.html").read_text()
    pictures = re.findall(r"<img [^>]*>", page)
    assert len(pictures) == 10
    assert all(re.match(r'<img src="data:[^"]+" alt="[^"]{20,}" ', tag) for tag in pictures)
    assert not re.search(r'<script|<link|href="[^#]', page)
    assert page.index("Findings") < page.index("<img") < page.index("Contents")
    assert "Its verdicts are not those of the papers" in page


def test_a_second_run_does_nothing(built, whodecides):
    assert "Nothing to be done" in whodecides(built, "run", "--cores", 2).output


def test_a_figure_needs_only_its_own_jobs(new_project, planned):
    jobs = planned(new_project(), "advice_fig3")
    assert set(jobs) == {
        "generate_stimuli",
        "simulate_people",
        "plot_advice_rasters",
        "advice_fig3",
    }


def test_a_changed_setting_reruns_what_depends_on_it(built, planned):
    jobs = planned(built, "--config", "delegation={q: {gamma: 0.8}}", "advice={temperature: 0.02}")
    assert jobs["train_navigator"] == 2  # the Q agents of two grids
    assert "generate_stimuli" not in jobs
    assert "plot_grid" not in jobs
    assert {"simulate_people", "train_managers", "write_report"} <= set(jobs)


def test_changed_code_reruns_what_depends_on_it_and_a_comment_nothing(
    built, planned, root, tmp_path
):
    shutil.copy(root / "Snakefile", tmp_path)
    for folder in ("src", "workflow", "resources", "profiles"):
        shutil.copytree(root / folder, tmp_path / folder)
    for file in [*tmp_path.glob("workflow/scripts/*.py"), *tmp_path.glob("src/*/[ad]*/**/*.py")]:
        text = file.read_text("utf-8").replace('"""', '"""Edited. ', 1)
        file.write_text(f"# A comment.\n{text}", "utf-8")
    with (tmp_path / "src/whodecides/delegation/teams.py").open("a") as module:
        module.write("EDITED = True\n")
    jobs = planned(built, LENGTHS, PEOPLE, env={"PYTHONPATH": str(tmp_path / "src")})
    assert jobs == {"train_managers": 2, "collect_managers": 1}


def test_a_run_shows_progress_and_ends_with_its_verdicts(built):
    shown = (built.parent / "output.txt").read_text("utf-8")
    assert len(shown.splitlines()) < 120
    assert shown.index("(100%) done") < shown.index("not testable") < shown.index("The report is")
    assert "jobid" in min((built / ".snakemake/log").iterdir()).read_text("utf-8")


@pytest.mark.slow
def test_results_follow_the_content_of_a_users_file(copy, whodecides):
    def run(target, tables="['ai{1}.csv']"):
        advisers = f"advice_advisers: {{pixel_noise: [], tables: {tables}}}"
        (copy / "mine.yaml").write_text(advisers)
        whodecides(copy, "run", target, "-c2", "--configfile", "mine.yaml")
        return (copy / "results/report.html").read_text("utf-8")

    def supply(advice):
        rows = "".join(f"{item},a,{advice}\n" for item in range(40))
        (copy / "ai{1}.csv").write_text(f"item,truth,advice\n{rows}")
        os.utime(copy / "ai{1}.csv", (1e9, 1e9))
        return digest(copy / "ai{1}.csv")

    first = supply("a")
    page = run("advice_advisers")
    assert first in page and "is right on 100 %" in page and "Fuchs" in page
    second = supply("b")
    assert "is out of date: ai{1}.csv has changed" in run("papers")
    page = run("advice_advisers")
    assert second in page and "is right on 0 %" in page and "out of date" not in page
    run("advice_advisers", tables=[])
    assert [file.name for file in copy.glob("results/advice/advisers/[!.]*")] == ["coin.csv"]


def test_tables_depend_on_neither_cores_nor_targets_nor_size(built, new_project, whodecides):
    folder = new_project()
    smaller = "--config", "delegation={grids: 1}", "advice={participants: 5}"
    whodecides(folder, "run", LENGTHS, PEOPLE, "--cores", 1, *smaller)
    for table, rows in ((LENGTHS, 2 * 5), (PEOPLE, 5 * 40)):
        first = (built / table).read_bytes().splitlines(keepends=True)[: 1 + rows]
        assert (folder / table).read_bytes() == b"".join(first)


def test_a_damaged_file_is_named_with_its_remedy(copy, built, whodecides):
    damaged = "results/delegation/managers/grid2.json"
    (copy / damaged).write_bytes((copy / damaged).read_bytes().replace(b"0.25", b"0.75", 1))
    failed = whodecides(copy, "run", LENGTHS, "--cores", 1, "--force", succeeds=False)
    assert f"{damaged} is damaged" in failed.output
    assert not (copy / LENGTHS).exists()
    remedy = re.search(r"`(--forcerun .*)`", failed.output)[1].split()
    whodecides(copy, "run", LENGTHS, "--cores", 1, *remedy)
    assert (copy / LENGTHS).read_bytes() == (built / LENGTHS).read_bytes()


def finished_jobs(log):
    """The outputs of the jobs that Snakemake has reported as done."""
    outputs = {
        job: file for file, job in re.findall(r"output: ([^,\n]+).*\n.*\n +jobid: (\d+)", log)
    }
    return {outputs[job] for job in re.findall(r"Finished jobid: (\d+)", log)}


@pytest.mark.slow
@pytest.mark.parametrize("launcher", ["whodecides", "snakemake"])
def test_interrupted_at_random_moments_it_ends_with_the_same_tables(
    built, new_project, root, launcher
):
    folder, finished = new_project(), {}
    ending = ["run"] if launcher == "whodecides" else ["--snakefile", root / "Snakefile"]
    command = [sys.executable, "-m", launcher, *ending, LENGTHS, PEOPLE, "--cores", "2", "-p"]
    for signal_name in SIGNALS:
        log = interrupt(
            folder, command, signal_name, seed=launcher, after="Finished jobid", within=0.5
        )
        assert not finished_jobs(log) & set(finished)
        finished |= {file: (folder / file).stat().st_mtime_ns for file in finished_jobs(log)}
    subprocess.run(command, cwd=folder, check=True)
    assert len(finished) >= 3
    assert finished == {file: (folder / file).stat().st_mtime_ns for file in finished}
    for table in (LENGTHS, PEOPLE):
        assert (folder / table).read_bytes() == (built / table).read_bytes()


def test_snakemakes_own_report_builds(copy, whodecides):
    whodecides(copy, "run", "--report", "provenance.html")
    assert "fig2.png" in (copy / "provenance.html").read_text()
