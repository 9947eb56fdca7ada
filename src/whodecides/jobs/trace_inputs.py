"""From the options and files of `whodecides trace` to the model that is traced."""

import zipfile
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whodecides._support.checks import require
from whodecides._support.errors import InputError
from whodecides.jobs.trace_choices import choices_table, id_columns
from whodecides.learning.tracing.model import PARAMETERS, Model, model_of
from whodecides.pyibl import bounded_linear_similarity, bounded_quadratic_similarity
from whodecides.tables import read_data, read_matrix, refuse_flawed
from whodecides.tables.cells import ROW_NAMES
from whodecides.tables.names import tidy_name

ROLES = ("participant", "trial", "choice", "outcome")
GRIDS = {
    "decay": (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1, 1.25, 1.5, 2, 2.5, 3, 4, 5),
    "noise": (0.05, 0.1, 0.2, 0.35, 0.6, 1, 1.5),
    "lapse": (0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9),
}
PENALTIES = (1, 3, 10)
_SCALES = {"linear": bounded_linear_similarity, "quadratic": bounded_quadratic_similarity}
_LONGEST_GRID = 100_000


@dataclass(frozen=True)
class Request:
    """The command's options, as they were typed."""

    data: list[Path]
    out: Path
    columns: str | None
    attributes: str | None
    similarity: list[str] | None
    weights: str | None
    known: str | None
    options: str | None
    payoffs_by: str | None
    decay: str | None
    noise: str | None
    temperature: str | None
    mismatch_penalty: str | None
    default_utility: str | None
    choice_temperature: str | None
    lapse: str | None
    draws: int
    curve: str | None
    recovery: bool
    all_scores: bool
    seed: int
    cores: int | None


class Inputs(NamedTuple):
    model: Model
    payoffs_by: list[str] | None
    partial: dict[str, str]
    """How each attribute that matches in part is compared, in words."""
    files: list[Path]
    notes: list[str]
    warnings: list[str]


def _listed(text: str | None) -> list[str]:
    return [part.strip() for part in (text or "").split(",") if part.strip()]


def _pairs(option: str, parts: list[str]) -> dict[str, str]:
    pairs = [tuple(side.strip() for side in part.split("=", 1)) for part in parts]
    for pair in pairs:
        require(len(pair) == 2 and all(pair), f"{option} takes NAME=VALUE, not {'='.join(pair)!r}.")
    found = {pair[0]: pair[1] for pair in pairs}
    require(len(found) == len(pairs), f"{option} names something twice.")
    return found


def _numbers(option: str, text: str) -> list[float]:
    """Decimals, so that 0.1:3:0.01 holds 0.3 and not 0.30000000000000004."""
    values: list[Decimal] = []
    try:
        for part in text.split(","):
            numbers = [Decimal(number.strip()) for number in part.split(":")]
            first, last, step = numbers if len(numbers) > 1 else (*numbers, *numbers, Decimal(1))
            steps = (last - first) / step
            if not 0 <= steps < _LONGEST_GRID:
                raise ValueError
            values += [first + n * step for n in range(int(steps) + 1)]
    except (InvalidOperation, ArithmeticError, ValueError):
        raise InputError(
            f"{option} takes a number, several as 0.1,0.5,1, or FROM:TO:STEP of up to "
            f"{_LONGEST_GRID:,} steps, not {text!r}."
        ) from None
    return [float(value) for value in values]


def _matrices(file: Path) -> dict[str, Any]:
    """By name within the file, which is empty if the file holds just one."""
    require(
        file.is_file(),
        f"--similarity takes linear, quadratic, equal or a file, and there is no file {file}.",
    )
    try:
        if file.suffix.lower() not in (".npy", ".npz"):
            return {"": read_matrix(file)}
        stored = np.load(file, allow_pickle=False)
        if isinstance(stored, np.ndarray):
            return {"": stored}
        with stored:
            return dict(stored)
    except InputError as error:
        raise InputError(f"{file} is not a matrix of similarities. {error}") from None
    except (ValueError, TypeError, EOFError, zipfile.BadZipFile):
        raise InputError(
            f"{file} is not a matrix of similarities. Give a NumPy file, or a CSV of numbers whose "
            "first row and first column hold the attribute's values."
        ) from None


def read_inputs(request: Request) -> Inputs:
    names = dict(zip(ROLES, ROLES, strict=True)) | _pairs("--columns", _listed(request.columns))
    require(names.keys() == set(ROLES), f"--columns can name only {', '.join(ROLES)}.")
    how = _pairs("--similarity", request.similarity or [])
    weights = _pairs("--weights", _listed(request.weights))
    require(weights.keys() <= how.keys(), "--weights can name only columns of --similarity.")
    known = _pairs("--known", [request.known] if request.known else [])
    exact, payoffs_by = _listed(request.attributes), _listed(request.payoffs_by)
    files = {name: Path(way) for name, way in how.items() if way not in (*_SCALES, "equal")}
    matrices = {name: _matrices(file) for name, file in files.items()}
    labelled = [name for name in files if isinstance(matrices[name].get(""), pd.DataFrame)]
    text = [names["participant"], *id_columns(names["participant"]), names["choice"], *labelled]
    data = read_data(request.data, wanted=[*names.values(), *exact, *how, *known], text=text)
    options: Any = [data.label_of(names["choice"], each) for each in _listed(request.options)]
    warnings: list[str] = []
    table = choices_table(data, names, options, warnings)

    def copied(name: str, called: str | None = None) -> str:
        """Bring a user's column into the table. Returns its name there."""
        roles = [role for role in table if role in ROLES and name.lower() == names[role].lower()]
        if roles and not called:
            return roles[0]
        called = called or (f"{name} (attribute)" if name in ROLES else name)
        if name in labelled or (own := data.column(name)) in (*map(tidy_name, text), ROW_NAMES):
            stated = matrices[name][""].index.tolist() if name in labelled else ()
            table[called] = data.labels(name, stated, amounts=True).replace("", None)
        else:
            refuse_flawed(data.table, own, as_factor=True)
            table[called] = data.table[own].astype(object).infer_objects()
        return called

    measures: dict[str, Any] = {}
    factors, partial, made = {}, {}, table["choice"].notna()
    for name, way in how.items():
        found: dict[str, Any] = matrices.get(name, {"": True})
        if name in files and name not in labelled and copied(name) == "choice":
            table["choice"] = data.numbers(name).where(made)  # they index the matrix
        if name in labelled and copied(name) == "choice":
            table["choice"] = data.labels(name, found[""].index.tolist(), amounts=True).where(made)
        if way in _SCALES:
            numbers = data.numbers(name).where(made | (copied(name) != "choice"))
            offered = request.options if copied(name) == "choice" else None
            span = [
                numbers.min(),
                numbers.max(),
                *(_numbers("--options", offered) if offered else ()),
            ]
            low, high = min(span), max(span)
            require(low < high, f"`{name}` does not vary, so it has no scale.")
            table[copied(name)] = numbers
            found = {"": _SCALES[way](low, high)}
            way = f"{way} on {low:g} to {high:g}"
        for key, measure in found.items():
            column = copied(name, key and f"{name}: {key}")
            measures[column] = measure
            factors[column], *further = _numbers("--weights", weights.get(name, "1"))
            require(not further, f"--weights: give `{name}` one value. Weights are not fitted.")
            partial[column] = way + f", weight {factors[column]:g}" * (name in weights)
    given: dict[str, Any] = {"attributes": [copied(name) for name in exact]}
    if options and pd.api.types.is_numeric_dtype(table["choice"]):
        options = list(_numbers("--options", ",".join(options)))
    given |= {"similarity": measures, "weights": factors, "options": options or None}
    for name, value in known.items():
        meant = [data.label_of(name, each) for each in _listed(value)]
        column = data.labels(name, meant, amounts=True)
        given["known"] = column.isin(meant)
        require(
            given["known"].any(),
            f"--known: `{name}` is never {value}. It holds {column.iat[0]!r}, for one.",
        )
    largest = table["outcome"].max()
    given |= GRIDS | {
        "default_utility": largest + (abs(largest) or table["outcome"].abs().max()) / 10
    }
    given |= {"mismatch_penalty": PENALTIES} if measures else {}
    for name in PARAMETERS:
        if (typed := getattr(request, name)) is not None:
            given[name] = _numbers(f"--{name.replace('_', '-')}", typed)
    require(
        np.isfinite(largest), f"`{names['outcome']}` is empty, so there is nothing to learn from."
    )
    given |= {"draws": request.draws, "seed": request.seed, "threads": request.cores}
    keys = [copied(name) for name in payoffs_by] if request.payoffs_by is not None else None
    model = model_of(table, given | {"show_progress": True}, data.place)
    return Inputs(
        model,
        keys,
        partial,
        [*data.files, *files.values()],
        data.notes,
        [*data.warnings, *warnings],
    )
