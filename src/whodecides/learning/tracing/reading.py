"""From the user's table and the settings of `trace` to the model that is traced."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whodecides._support.checks import require
from whodecides._support.errors import InputError
from whodecides._support.provenance import digests_of
from whodecides.learning.ibl.similarities import (
    bounded_linear_similarity,
    bounded_quadratic_similarity,
)
from whodecides.learning.tracing.histories import means_no_choice, stray_options
from whodecides.learning.tracing.model import PARAMETERS, TracedModel, model_of
from whodecides.learning.tracing.settings import TraceSettings
from whodecides.tables import UserTable, read_data, read_matrix, refuse_flawed
from whodecides.tables.cells import ROW_NAMES
from whodecides.tables.ids import restart_cause, restarts_in
from whodecides.tables.spelling import counted, is_number, listed, quoted, tidy_name

_FILE = "file"
ROLES = ("participant", "trial", "choice", "outcome")
PENALTIES = (1, 3, 10)
_SCALES = {"linear": bounded_linear_similarity, "quadratic": bounded_quadratic_similarity}


def id_columns(typed: str) -> list[str]:
    """`site+id` names the two columns that make an id."""
    return [part.strip() for part in typed.split("+")]


def _choices(
    data: UserTable, name: str, outcomes: pd.Series, options: list[str], notes: list[str]
) -> pd.Series:
    choices = data.labels(name, options, amounts=True)
    words = [x for x in choices.unique() if x and x not in options and means_no_choice(x)]
    choices = choices.mask(choices.isin([*words, ""]))
    if len(written := data.text(name)[choices.isna()].loc[lambda text: text != ""]):
        notes.append(
            f"{listed(written.unique(), 5)} in {quoted(name)} is taken as a missed trial, "
            f"{counted(len(written), 'time')}. If it is an option, list them all in --options."
        )
    if not options and (strays := stray_options(choices, outcomes)):
        usual = sorted(set(choices.dropna()) - {*strays})
        data.refuse(
            choices.isin(strays),
            lambda row: (
                f"{quoted(choices[row])} is chosen only "
                f"{counted(int((choices == choices[row]).sum()), 'time')}, and would be an option "
                f"for everyone beside {listed(usual, 8)}. Correct such cells, or empty them if the "
                "trial was missed. If it is an option, list them all in --options."
            ),
        )
    return choices


def _participants(data: UserTable, typed: str, notes: list[str]) -> pd.Series:
    if typed == "participant" and not data.has(typed):
        notes.append(
            "There is no column of participants, so each file counts as one person. "
            "If there is one, name it with --columns participant=NAME."
        )
        return data.file_names
    if data.has(typed):
        return data.text(typed)
    parts = [data.file_names if x == _FILE and not data.has(x) else x for x in id_columns(typed)]
    return data.joined(parts)


def _refuse_ids_that_start_again(
    data: UserTable, table: pd.DataFrame, names: dict[str, str]
) -> None:
    repeated = table.duplicated(["participant", "trial"])
    if not repeated.any():
        return
    others = data.texts.drop(columns=[data.column(x) for x in names.values() if data.has(x)])
    others = others.assign(**{_FILE: others.get(_FILE, data.file_names)})
    if column := restarts_in(table["participant"], table["trial"], others):
        data.refuse(
            repeated,
            f"{restart_cause(quoted(column))}: write --columns "
            f"participant={column}+{names['participant']}. If the same people went through each, "
            "number their trials on.",
        )


def choices_table(
    data: UserTable, names: dict[str, str], options: list[str], notes: list[str]
) -> pd.DataFrame:
    """`names` are the user's for the four columns. What is assumed is added to `notes`."""
    data.column(names["choice"])
    outcomes = data.numbers(names["outcome"])
    choices = _choices(data, names["choice"], outcomes, options, notes)
    table = pd.DataFrame({"choice": choices, "outcome": outcomes.where(choices.notna())})
    table["participant"] = _participants(data, names["participant"], notes)
    if names["trial"] != "trial" or data.has("trial"):
        table["trial"] = data.numbers(names["trial"])
        _refuse_ids_that_start_again(data, table, names)
    else:
        notes.append(
            "There is no column of trials, so the order of the rows counts as the order of play. "
            "If there is one, name it with --columns trial=NAME."
        )
    table["participant"] = data.people(table["participant"], table.get("trial")).replace("", None)
    if missing := int((choices.notna() & outcomes.isna()).sum()):
        notes.append(
            f"{missing:,} choices have no outcome, and count as trials without feedback. "
            "If an empty cell means 0, fill it in."
        )
    return table


class Inputs(NamedTuple):
    """All that `trace` has read and checked before its work."""

    model: TracedModel
    settings: TraceSettings
    payoffs_by: list[str] | None
    partial: dict[str, str]
    """How each attribute that matches in part is compared, in words."""
    digests: dict[str, str]
    notes: list[str]
    warnings: list[str]


def _numbers(options: Sequence[str]) -> list[float]:
    require(all(map(is_number, options)), "--options must be numbers here, as the choices are.")
    return [float(option) for option in options]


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


def read_inputs(source: Any, settings: TraceSettings, seed: int, cores: int | None) -> Inputs:
    names = dict(zip(ROLES, ROLES, strict=True)) | settings.columns
    require(names.keys() == set(ROLES), f"--columns can name only {', '.join(ROLES)}.")
    how, weights, known = settings.similarity, settings.weights, settings.known
    require(weights.keys() <= how.keys(), "--weights can name only columns of --similarity.")
    exact, payoffs_by = settings.attributes, settings.payoffs_by
    files = {name: Path(way) for name, way in how.items() if way not in (*_SCALES, "equal")}
    matrices = {name: _matrices(file) for name, file in files.items()}
    labelled = [name for name in files if isinstance(matrices[name].get(""), pd.DataFrame)]
    text = [names["participant"], *id_columns(names["participant"]), names["choice"], *labelled]
    data = read_data(source, wanted=[*names.values(), *exact, *how, *known], text=text)
    options: Any = [data.label_of(names["choice"], each) for each in settings.options]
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
            offered = _numbers(settings.options) if copied(name) == "choice" else []
            span = [numbers.min(), numbers.max(), *offered]
            low, high = min(span), max(span)
            require(low < high, f"`{name}` does not vary, so it has no scale.")
            table[copied(name)] = numbers
            found = {"": _SCALES[way](low, high)}
            way = f"{way} on {low:g} to {high:g}"
        for key, measure in found.items():
            column = copied(name, key and f"{name}: {key}")
            measures[column] = measure
            factors[column] = weight = weights.get(name, 1.0)
            partial[column] = f"{way}, weight {weight:g}" if name in weights else way
    given: dict[str, Any] = {"attributes": [copied(name) for name in exact]}
    if options and pd.api.types.is_numeric_dtype(table["choice"]):
        options = _numbers(options)
    given |= {"similarity": measures, "weights": factors, "options": options or None}
    for name, values in known.items():
        meant = [data.label_of(name, each) for each in values]
        column = data.labels(name, meant, amounts=True)
        given["known"] = column.isin(meant)
        require(
            given["known"].any(),
            f"--known: `{name}` is never {','.join(values)}. It holds {column.iat[0]!r}, for one.",
        )
    largest = table["outcome"].max()
    given["default_utility"] = largest + (abs(largest) or table["outcome"].abs().max()) / 10
    given["mismatch_penalty"] = PENALTIES if measures else None
    given |= {name: grid for name, grid in settings if name in PARAMETERS and grid}
    require(
        np.isfinite(largest), f"`{names['outcome']}` is empty, so there is nothing to learn from."
    )
    given |= {"draws": settings.draws, "seed": seed, "threads": cores}
    keys = [copied(name) for name in payoffs_by] if payoffs_by is not None else None
    model = model_of(table, given | {"show_progress": True}, data.place)
    digests = digests_of([*data.files, *files.values()])
    return Inputs(model, settings, keys, partial, digests, data.notes, [*data.warnings, *warnings])
