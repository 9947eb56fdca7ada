"""What differs between versions: ArviZ 0.23 (with PyMC 5) and 1 (with PyMC 6), and nutpie."""

import sys
import warnings
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

import xarray as xr

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError


def arviz() -> Any:
    """The library. It takes longer to import than a small fit to run."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # ArviZ 0.23 announces its successor
        return import_module("arviz")


class _ArvizOnDemand(ModuleType):
    """What nutpie gets for its `import arviz`, since we take its draws raw."""

    InferenceData = object  # its annotations name this

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(arviz(), name)


def _import_nutpie() -> Any:
    sys.modules.setdefault("arviz", stand_in := _ArvizOnDemand("arviz"))
    try:
        return import_module("nutpie")
    finally:
        if sys.modules["arviz"] is stand_in:
            del sys.modules["arviz"]


nutpie = _import_nutpie()


NUTPIE_VERSIONS = "nutpie>=0.16.8,<=0.16.11"
"""Those whose private class `nutpie_model` knows, as in pyproject.toml."""


def nutpie_model(
    logp: Any, expand: Any, size: int, data: Any, start: Callable[[int], Floats], owner: Any
) -> Any:
    """A model of one vector `x`, whose chains need not wait for Python's lock.

    nutpie has no public way to take machine code: `from_pyfunc` holds that lock, and
    `compile_pymc_model` compiles for each model. So this fills the class that the latter returns.

    Args:
        logp: The log density and its gradient, with the `address` of its machine code.
        expand: Likewise, what copies out a draw.
        size: The length of `x`.
        data: The array that both are given.
        start: Gives a chain's first point from a seed.
        owner: What must stay alive while they run.

    Returns:
        What `nutpie.sample` takes.
    """
    try:
        from nutpie.compile_pymc import CompiledPyMCModel

        has_keys = "shared_var_keys" in CompiledPyMCModel.__dataclass_fields__
        newer: dict[str, Any] = {"shared_var_keys": {}} if has_keys else {}
        return CompiledPyMCModel(
            compiled_logp_func=logp,
            compiled_expand_func=expand,
            initial_point_func=start,
            shared_data={"keep alive": owner},
            user_data=data,
            n_expanded=size,
            shape_info=(["x"], [slice(size)], [(size,)]),
            logp_func=None,
            expand_func=None,
            dims={},
            _n_dim=size,
            _shapes={"x": (size,)},
            _coords={},
            **newer,
        )
    except (ImportError, TypeError, AttributeError) as error:
        raise InputError(
            f"Fits cannot run on nutpie {nutpie.__version__} ({error}). "
            f'Run `pip install "{NUTPIE_VERSIONS}"`.'
        ) from error


def for_arviz(tree: xr.DataTree) -> Any:
    """ArviZ 0.23 wants a class of its own, whose groups are reached in the same way."""
    return arviz().from_datatree(tree) if arviz().__version__.startswith("0.") else tree
