"""Posteriors as netCDF files that ArviZ reads, with a format version and nothing pickled."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, writing
from whodecides._support.version import __version__
from whodecides.inference.design.predictors import labels_of
from whodecides.inference.results.estimates import (
    condition_of,
    sd_name,
    sds_of,
    typical_by_condition,
)
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.scoring import MOST_KEPT, Pointwise

FORMAT_VERSION = 2
"""Format 1 has no coefficients, log-likelihood or design, and opens as it is."""
_SAMPLE = ("chain", "draw")


def _parameters(posterior: Posterior) -> xr.Dataset:
    problem, units = posterior.problem, posterior.problem.units[0]
    member = "participant" if units["participant"].is_unique else "cell"
    labels: dict[str, Any] = {"participant": (member, units["participant"].tolist())}
    if problem.by:
        labels["condition_of"] = (member, units["condition"].tolist())
    found: dict[str, Any] = {}
    for name, parameter in problem.parameters.items():
        linear = problem.layout.linear[name]
        found[f"{name}_typical"] = (_SAMPLE, parameter.to_natural(posterior.typical(name)))
        labels[f"{name}_term"] = linear.names
        found[f"{name}_coefficients"] = ((*_SAMPLE, f"{name}_term"), posterior.coefficients(name))
        if name in posterior.personal:
            found[name] = ((*_SAMPLE, member), parameter.to_natural(posterior.personal[name]))
        if condition := condition_of(problem, name):
            labels["condition"] = list(condition.levels)
            by_condition = typical_by_condition(posterior, name, condition)
            found[f"{name}_by_condition"] = ((*_SAMPLE, "condition"), by_condition)
        for quantity, sd in sds_of(posterior, name).items():
            found[sd_variable(name, quantity)] = (_SAMPLE, sd)
        for group in linear.groups:
            if sd_name(problem, group).startswith("sd("):
                variable = f"{name}({group.label})".replace("/", "_")
                labels[f"{variable}_member"] = group.members
                found[variable] = ((*_SAMPLE, f"{variable}_member"), posterior.deviations(group))
    return xr.Dataset(found, labels)


def sd_variable(parameter: str, quantity: str) -> str:
    return f"{parameter}_{quantity}".replace("/", "_")


def _design(posterior: Posterior) -> xr.Dataset:
    """The columns that the formulas name, so that `power` can plan a study like this one."""
    problem = posterior.problem
    table = problem.table[["participant", "trial", *problem.design_columns]]
    columns = {}
    for number, (name, column) in enumerate(table.items()):
        values, about = np.asarray(column.astype(object).infer_objects()), {"name": name}
        if values.dtype.kind not in "iuf" or column.dtype == "category":
            labels = labels_of(column).cat
            values, about["levels"] = labels.codes.to_numpy(), json.dumps(list(labels.categories))
        columns[f"column_{number}"] = ("row", values, about)
    return xr.Dataset(columns)


def as_tree(posterior: Posterior, scores: Pointwise, made_with: Mapping[str, Any]) -> xr.DataTree:
    """ArviZ's groups. The log-likelihood is of the draws that LOO used, so that it stays small."""
    problem, likelihood = posterior.problem, scores.likelihood
    samples = {name: np.arange(n) for name, n in zip(_SAMPLE, posterior.draws.shape, strict=False)}
    about = {
        "format_version": FORMAT_VERSION,
        "whodecides_version": __version__,
        "model": problem.model.name,
        "response": problem.response.name,
        "built_in": int(problem.model.__module__.startswith("whodecides.")),
        "made_with": json.dumps(made_with),
    }
    stats = {name: (_SAMPLE, values) for name, values in posterior.sample_stats.items()}
    groups = {
        "posterior": _parameters(posterior).assign_coords(samples).assign_attrs(about),
        "sample_stats": xr.Dataset(stats, samples),
        "observed_data": xr.Dataset({"choice": ("trial", problem.history.choice[likelihood.rows])}),
        "constant_data": _design(posterior),
    }
    if len(scores.log_likelihood) * len(likelihood.rows) <= MOST_KEPT:
        by_trial = scores.log_likelihood.take(likelihood.distinct_of_row, axis=1)
        by_chain = by_trial.reshape(-1, len(scores.draws), len(likelihood.rows))
        choices = {"choice": ((*_SAMPLE, "trial"), by_chain)}
        groups["log_likelihood"] = xr.Dataset(choices, samples | {"draw": scores.draws})
    return xr.DataTree.from_dict(groups)


def save_posterior(path: PathLike, tree: Any) -> None:
    # Built in memory, since HDF5 fails obscurely on a full disk and locks files on a shared one.
    with writing(path) as draft:
        draft.write_bytes(tree.to_netcdf(engine="h5netcdf"))


def load_posterior(path: PathLike) -> xr.Dataset:
    with Path(path).open("rb") as content:
        try:
            posterior = xr.load_dataset(content, group="posterior", engine="h5netcdf")
            version = posterior.attrs["format_version"]
        except (OSError, ValueError, KeyError, RuntimeError):
            raise InputError(
                f"{path} is damaged, or is not a posterior.nc of `whodecides fit`. Fit again."
            ) from None
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path} has format {version}, of a later whodecides. Upgrade this one.")
    return posterior


def open_posterior(path: PathLike) -> xr.DataTree:
    """All of a file's groups."""
    load_posterior(path)
    with Path(path).open("rb") as content, xr.open_datatree(content, engine="h5netcdf") as tree:
        return tree.load()


def load_design(path: PathLike) -> pd.DataFrame:
    """`participant`, `trial` and the columns of the formulas, from a posterior of format 2."""
    with Path(path).open("rb") as content:
        stored = xr.load_dataset(content, group="constant_data", engine="h5netcdf")
    columns: dict[str, Any] = {each.attrs["name"]: each for each in stored.values()}
    for name, each in columns.items():
        columns[name] = each.to_numpy()
        if "levels" in each.attrs:
            columns[name] = pd.Categorical.from_codes(each.to_numpy(), json.loads(each.levels))
    return pd.DataFrame(columns)
