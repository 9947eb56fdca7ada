"""The rows of the files that are not in the table."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from whodecides.tables.names import counted

LeftOut = dict[tuple[str, Path], list[int]]
"""Row numbers, by reason and file."""
IN_PART = "some of its trials: "
"""Leads the reason where a row holds several trials, and the others are kept."""


def row_ranges(numbers: list[int]) -> list[str]:
    """[1, 2, 3, 7] as ["1-3", "7"]."""
    rows = np.sort(numbers)
    breaks = np.diff(rows) > 1
    firsts, lasts = rows[np.r_[True, breaks]], rows[np.r_[breaks, True]]
    return [f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]


def left_out_notes(left_out: LeftOut) -> list[str]:
    counts, first = defaultdict[str, int](int), dict[str, str]()
    for (reason, file), numbers in left_out.items():
        counts[reason] += len(numbers)
        first.setdefault(reason, f"{file}, row {min(numbers)}")
    return [
        f"Left out {'some trials of ' * why.startswith(IN_PART)}{counted(n, 'row')}: "
        f"{why.removeprefix(IN_PART)} (first {first[why]})."
        for why, n in counts.items()
    ]
