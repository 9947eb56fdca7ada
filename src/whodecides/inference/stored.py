"""Posteriors as netCDF files that ArviZ reads, with a format version and nothing pickled."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from whodecides import __version__
from whodecides.errors import InputError
from whodecides.files import PathLike, writing
from whodecides.inference.posterior import Posterior

FORMAT_VERSION = 1
_SAMPLE = ("chain", "draw")


def _variables(posterior: Posterior, member: str) -> dict[str, Any]:
    layout, draws, variables = posterior.layout, posterior.draws, dict[str, Any]()
    for index, (name, parameter) in enumerate(layout.parameters.items()):
        variables[f"{name}_typical"] = (_SAMPLE, parameter.to_natural(draws["mean"][:, :, index]))
        if index < layout.personal:
            variables[name] = ((*_SAMPLE, member), posterior.natural(name))
        if index < layout.affected:
            by_condition = posterior.typical_by_condition(name)
            variables[f"{name}_by_condition"] = ((*_SAMPLE, "condition"), by_condition)
        for level, suffix in {"person": "sd_between", "cell": "sd_within"}.items():
            if level in layout.levels and index < layout.levels[level][0]:
                variables[f"{name}_{suffix}"] = (_SAMPLE, draws[f"{level}_sd"][:, :, index, 0])
    return variables


def as_tree(posterior: Posterior, made_with: Mapping[str, Any]) -> xr.DataTree:
    """ArviZ's groups `posterior` and `sample_stats`."""
    design, shape = posterior.layout.design, posterior.draws["mean"].shape
    member = "cell" if design.within else "participant"
    samples = {name: np.arange(size) for name, size in zip(_SAMPLE, shape, strict=False)}
    labels: dict[str, Any] = {
        "participant": (member, [design.participants[p] for p in design.person_of_cell])
    }
    if len(design.conditions) > 1:
        labels["condition"] = design.conditions
        labels["condition_of"] = (member, [design.conditions[c] for c in design.condition_of_cell])
    about = {
        "format_version": FORMAT_VERSION,
        "whodecides_version": __version__,
        "model": posterior.layout.model.name,
        "made_with": json.dumps(made_with),
    }
    stats = {name: (_SAMPLE, values) for name, values in posterior.sample_stats.items()}
    return xr.DataTree.from_dict(
        {
            "posterior": xr.Dataset(_variables(posterior, member), samples | labels, about),
            "sample_stats": xr.Dataset(stats, samples),
        }
    )


def save_posterior(path: PathLike, tree: xr.DataTree) -> None:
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
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format {version}, and this whodecides reads {FORMAT_VERSION}. Fit again."
        )
    return posterior
