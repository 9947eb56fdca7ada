"""Writing the trial table, so that reading it gives the same table again."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, guard_formulas, write_text
from whodecides._support.provenance import digest
from whodecides.tables.columns import states_its_order
from whodecides.tables.declared import LEVEL_ORDER, Declared, level_order_text
from whodecides.tables.records import cell_text
from whodecides.tables.sources import SUFFIXES, receipt_of
from whodecides.trials.design import OUTCOMES, RATINGS, STANDARD


def _with_level_order(table: pd.DataFrame) -> pd.DataFrame:
    """CSV knows no factors. Each person's first row states them, so any people may be dropped."""
    factors = {}
    for name, kind in table.dtypes.items():
        if isinstance(kind, pd.CategoricalDtype):
            levels = list(map(cell_text, kind.categories))
            rating = name in RATINGS and kind.ordered and not states_its_order(levels)
            if rating or name == "adviser" or name not in STANDARD:
                factors[str(name)] = Declared.of_levels(levels, bool(kind.ordered))
    if not factors or LEVEL_ORDER in table:
        return table
    first = ~table.get("participant", pd.Series(0, index=table.index)).duplicated()
    return table.assign(**{LEVEL_ORDER: np.where(first, level_order_text(factors), "")})


def _as_csv(table: pd.DataFrame) -> str:
    """Unlike `files.write_table`, this keeps every digit of the user's numbers."""
    whole = _with_level_order(table).astype({name: "Int8" for name in OUTCOMES if name in table})
    text = guard_formulas(whole).to_csv(index=False, lineterminator="\r\n")  # quotes a lone \r too
    return text if text.count("\r") > len(table) + 1 else text.replace("\r\n", "\n")


def write_trials(path: PathLike, table: pd.DataFrame) -> None:
    """Save a trial table as CSV, in a form that `read_trials` gives back unchanged.

    Args:
        path: The file to write, whole or not at all.
        table: The trials.
    """
    if not isinstance(path, str | os.PathLike) or not isinstance(table, pd.DataFrame):
        raise InputError("`write_trials` takes a path, and then a DataFrame of trials.")
    _refuse_folder(Path(path))
    for name in table.columns.intersection(OUTCOMES):
        if not table[name].dropna().isin([0, 1]).all():
            raise InputError(f"`{name}` must be 0, 1 or empty. `read_trials` can recode it.")
    write_text(path, _as_csv(table))


def _refuse_folder(path: Path) -> None:
    if path.is_dir() or path.name in ("", ".."):
        raise InputError(
            f"{path} exists, and is a folder. Name a file, such as {path / 'tidy.csv'}."
        )


def refuse_unsafe_target(path: Path, inputs: Sequence[Path]) -> None:
    """Only an empty file, or one that `write_tidy` wrote and nobody has edited, may be replaced."""
    _refuse_folder(path)
    if path.suffix.lower() in {".xls", *SUFFIXES} - {".csv", ".tsv", ".txt", ".dat"}:
        raise InputError(f"--tidy writes CSV, not {path.suffix}. Use {path.with_suffix('.csv')}.")
    for given in filter(Path.exists, inputs):
        if path.exists() and path.samefile(given):
            raise InputError(f"--tidy {path} would overwrite an input. Choose another name.")
        if path.suffix.lower() in SUFFIXES and path.parent.resolve() == given.resolve():
            raise InputError(
                f"--tidy {path} is inside the data folder, where it would be read as more data. "
                "Choose a place outside it."
            )
    if os.path.lexists(path):
        receipt, regular = receipt_of(path), path.is_file() and not path.is_symlink()
        ours = regular and receipt.is_file() and receipt.read_bytes() == digest(path).encode()
        if not (ours or (regular and path.stat().st_size == 0)):
            raise InputError(
                f"--tidy {path} exists, and is not an unchanged result of --tidy. "
                "Choose another name, or delete it first."
            )


def write_tidy(path: Path, table: pd.DataFrame) -> None:
    """Write the table, with a hidden receipt by which a later run knows it may be replaced."""
    write_trials(path, table)
    write_text(receipt_of(path), digest(path))
