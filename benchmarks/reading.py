"""Time and memory of reading trials, up to the limits: python benchmarks/reading.py [--quick]

Each file is read in a process of its own. Time is CPU time, and memory is the peak above that of
the imports. Both are linear if they stay level for each million rows.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.sources import MAX_ROWS
from whodecides.trials import read_trials

TRIALS = 200


def trials(rows: int) -> pd.DataFrame:
    rng, index = np.random.default_rng(1), np.arange(rows)
    flags = ("asked", "own_correct", "advice_correct")
    return pd.DataFrame(
        {"participant": index // TRIALS, "trial": index % TRIALS + 1}
        | {name: rng.integers(2, size=rows) for name in flags}
        | {"confidence": rng.choice(["low", "medium", "high"], rows)}
        | {"coherence": rng.uniform(-0.3, 0.3, rows).round(6), "rt": rng.integers(3000, size=rows)}
    )


def narrow(folder: Path, rows: int) -> None:
    trials(rows).to_csv(folder / "data.csv", index=False)


def wide(folder: Path, rows: int) -> None:
    """About 265 bytes a row, so that the most rows are over the most megabytes."""
    table = trials(rows)
    logs = {f"screen_{n}": f"<p>screen {n} of the trial</p>" for n in range(8)}
    table.assign(**logs).to_csv(folder / "data.csv", index=False)


def workbook(folder: Path, rows: int) -> None:
    trials(rows).to_excel(folder / "data.xlsx", index=False)


def one_file_each(folder: Path, rows: int) -> None:
    for person, table in trials(rows).groupby("participant"):
        table.drop(columns="participant").to_csv(folder / f"{person}.csv", index=False)


def json_lines(folder: Path, rows: int) -> None:
    """An array for each person, as JATOS writes them."""
    with (folder / "results.txt").open("w") as file:
        for _, table in trials(rows).groupby("participant"):
            print(table.to_json(orient="records"), file=file)


def archive(folder: Path, rows: int) -> None:
    with zipfile.ZipFile(folder / "results.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for person, table in trials(rows).groupby("participant"):
            packed.writestr(f"result_{person}/data.txt", table.to_csv(index=False))


def one_row_each(folder: Path, rows: int) -> None:
    table = trials(rows).pivot(index="participant", columns="trial")
    table.columns = [f"{trial}_{name}" for name, trial in table.columns]
    table.to_csv(folder / "data.csv")


def spss(folder: Path, rows: int) -> None:
    import pyreadstat

    pyreadstat.write_sav(trials(rows), folder / "data.sav")


def measure(folder: Path) -> tuple[float, float, bool]:
    before, started = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    try:
        accepted = len(read_trials(folder).table) > 0
    except InputError:
        accepted = False
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, (peak - before) / 1024, accepted


def run(write: Callable[[Path, int], None], rows: int) -> None:
    spawn = multiprocessing.get_context("spawn")
    with (
        tempfile.TemporaryDirectory() as name,
        ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh,
    ):
        fresh.submit(write, Path(name), rows).result()
        seconds, mb, accepted = fresh.submit(measure, Path(name)).result()
        size = sum(file.stat().st_size for file in Path(name).iterdir()) / 1e6
    each = f"{seconds / rows * 1e6:.1f} s, {mb / rows * 1e6:.0f} MB" if accepted else "refused"
    print(
        f"| {write.__name__} | {rows:,} | {size:.0f} | {seconds:.1f} | {mb:.0f} | {each} |",
        flush=True,
    )


if __name__ == "__main__":
    most = MAX_ROWS // 100 if "--quick" in sys.argv else MAX_ROWS
    print("| Files | Rows | MB on disk | CPU s | MB of memory | For a million rows |")
    print("|---|---|---|---|---|---|")
    for write, shares in {
        narrow: (1 / 8, 1 / 2, 1, 1.1),
        wide: (1 / 8, 1),
        one_file_each: (1 / 32, 1 / 4),
        workbook: (1 / 80, 1 / 20),
        json_lines: (1 / 8, 1),
        archive: (1 / 8, 1),
        one_row_each: (1 / 8, 1),
        spss: (1 / 8, 1),
    }.items():
        for share in shares:
            run(write, round(most * share))
