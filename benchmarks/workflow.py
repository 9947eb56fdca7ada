"""The default target on two cores and on one: python benchmarks/workflow.py

Both runs are under results/benchmarks/, and start with nothing compiled.
"""

import filecmp
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pandas as pd
from workloads import OUT, machine

RUN = [sys.executable, "-m", "whodecides", "run"]


@dataclass
class Job:
    rule: str
    started: float
    seconds: float = 0
    says: dict[str, list[str]] = field(default_factory=dict)
    """The lines of Snakemake's log, such as `input` and `output`."""


def children_cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def run_default(folder: Path, cores: int) -> list[Job]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    environment = os.environ | {"WHODECIDES_CACHE": str(folder.resolve() / "cache")}
    jobs, started, before = list[Job](), time.monotonic(), children_cpu_seconds()
    with subprocess.Popen(
        [*RUN, "--cores", str(cores), "-p"],  # so that each job is shown
        cwd=folder,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        for line in process.stderr or ():
            if rule := re.match(r"(?:local)?rule (\w+):", line):
                jobs.append(Job(rule[1], time.monotonic()))
            elif (entry := re.match(r"    (\w+): (.*)", line)) and jobs:
                jobs[-1].says[entry[1]] = entry[2].split(", ")
            elif done := re.match(r"Finished jobid: (\d+)", line):
                job = next(job for job in jobs if job.says["jobid"] == [done[1]])
                job.seconds = time.monotonic() - job.started
    if process.returncode:
        sys.exit(f"The run failed. See {folder}/.snakemake/log.")
    wall, cpu = time.monotonic() - started, children_cpu_seconds() - before
    print(f"--cores {cores}: {len(jobs)} jobs in {wall:.0f} s, with {cpu / wall:.2f} cores busy")
    return jobs


def print_longest_chain(jobs: list[Job]) -> None:
    makers = {file: n for n, job in enumerate(jobs) for file in job.says.get("output", [])}

    def seconds(chain: tuple[int, ...]) -> float:
        return sum(jobs[n].seconds for n in chain)

    @cache
    def chain_to(last: int) -> tuple[int, ...]:
        before = (makers[file] for file in jobs[last].says.get("input", []) if file in makers)
        return (*max(map(chain_to, before), key=seconds, default=()), last)

    chain = max(map(chain_to, range(len(jobs))), key=seconds)
    steps = " → ".join(f"{jobs[n].rule} ({jobs[n].seconds:.1f} s)" for n in chain)
    print(f"The longest chain is {seconds(chain):.0f} s: {steps}")


def print_rules(folder: Path, jobs: list[Job]) -> None:
    rows = []
    for job in jobs:
        for log in job.says.get("log", []):
            used = int(re.findall(r"used (\d+) MB", (folder / log).read_text())[-1])
            asked = int(re.findall(r"mem_mb=(\d+)", " ".join(job.says["resources"]))[0])
            rows.append({"rule": job.rule, "seconds": job.seconds, "used": used, "asked": asked})
    by_rule = pd.DataFrame(rows).groupby("rule")
    table = by_rule.agg(
        jobs=("seconds", "size"),
        total_s=("seconds", "sum"),
        longest_s=("seconds", "max"),
        peak_mb=("used", "max"),
        asked_mb=("asked", "max"),
    )
    print(table.sort_values("total_s", ascending=False).round(1).to_string())


def print_planning_time(folder: Path) -> None:
    for grids in (25, 1000):
        command = [*RUN, "-n", "--quiet", "all", "--config", f"delegation={{grids: {grids}}}"]
        started = time.monotonic()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        print(f"A dry run at {grids:,} grids: {time.monotonic() - started:.1f} s")


if __name__ == "__main__":
    print(machine())
    two, one = OUT / "two_cores", OUT / "one_core"
    run_default(two, 2)
    alone = run_default(one, 1)
    tables = [file.relative_to(one) for file in one.glob("results/**/*.csv")]
    same = sum(filecmp.cmp(one / table, two / table, shallow=False) for table in tables)
    print(f"{same} of {len(tables)} tables are identical in the two runs")
    print_longest_chain(alone)
    print_rules(one, alone)
    print_planning_time(OUT)
