"""Reading back the workflow's tables of simulated people."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from whodecides.advice.task.observer import CONFIDENCE_LEVELS
from whodecides.files import PathLike, unguard_formulas


def read_simulated(paths: Iterable[PathLike]) -> dict[str, pd.DataFrame]:
    """By model, with only the columns that figures and claims use, since tables can be large."""
    numbers = ("trial", "asked", "own_correct", "advice_correct", "final_correct", "feedback")
    kinds = dict.fromkeys(numbers, "int32") | {
        "participant": "category",
        "confidence": pd.CategoricalDtype(CONFIDENCE_LEVELS, ordered=True),
    }
    return {
        Path(path).stem: unguard_formulas(
            pd.read_csv(path, usecols=list(kinds), dtype=kinds, na_filter=False)
        )
        for path in paths
    }
