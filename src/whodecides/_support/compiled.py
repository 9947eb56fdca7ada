"""numba decorators whose disk cache is safe to share and never stale.

numba lets us choose only the cache's folder, and not how it is written, so we replace two private
parts. With its own index, jobs that race can file one signature's code under another, and a full
disk or a damaged file is an error. A file lock around its compiler would stall every other job, and
may not hold across a cluster's nodes.
"""

import hashlib
import inspect
import os
import platform
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.runtime import rtsys

from whodecides._support.fingerprint import cache_root, fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _say_that_nothing_is_kept() -> None:
    print(
        f"Note: compiled code cannot be kept in {cache_root()}, so every run compiles it again. "
        "Free some space, or set WHODECIDES_CACHE to a folder that you can write to.",
        file=sys.stderr,
    )


@cache
def _cache_folder(source: Path) -> Path | None:
    """One folder for each version of the code and kind of processor."""
    processor = os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name()
    build = f"{platform.python_version()}-{numba.__version__}-{processor}"
    folder = cache_root() / "numba" / build / fingerprint(source)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    _say_that_nothing_is_kept()
    return None


class _FilePerSignature:
    """numba numbers its files through an index, which two jobs can update at cross purposes.

    A file named by its signature needs no index: jobs that race write the same thing.
    """

    def __init__(self, numbas: Any) -> None:
        self._numbas, self._prefix = numbas, numbas._index_name
        self._save, self._load = numbas._save_data, numbas._load_data

    def __getattr__(self, name: str) -> Any:
        return getattr(self._numbas, name)

    def _name(self, key: Any) -> str:
        return f"{self._prefix}.{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"

    def save(self, key: Any, data: Any) -> None:
        try:
            self._save(self._name(key), data)
        except OSError:
            _say_that_nothing_is_kept()

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, UnpicklingError):  # absent or damaged: it is saved anew
            return self._load(self._name(key))


def _load_unrefreshed(load: Callable[..., Any], signature: Any, context: Any) -> Any:
    """numba would first import all that compiling needs, which slows a short job by half."""
    rtsys.initialize(context)
    return load(signature, context)


def _compile(function: Function, **options: Any) -> Function:
    folder = _cache_folder(Path(inspect.getfile(function)))
    config: Any = numba.config
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        jit = numba.njit(cache=folder is not None, nogil=True, error_model="numpy", **options)
        compiled: Any = jit(function)
    finally:
        config.CACHE_DIR = users_folder
    if folder and not config.DISABLE_JIT:  # these names are private, so numba has an upper bound
        compiled._cache._cache_file = _FilePerSignature(compiled._cache._cache_file)
        compiled._cache.load_overload = partial(_load_unrefreshed, compiled._cache._load_overload)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile a function, keep it on disk, and release the GIL while it runs."""
    return _compile(function)


def hot_kernel(function: Function) -> Function:
    """A `kernel` that allocates nothing, and so can skip counting references to its arrays."""
    return _compile(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A piece of a `hot_kernel`, compiled into its callers. Python cannot call it."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    jit: Any = numba.njit
    return cast(Function, jit(forceinline=True, error_model="numpy", **options)(function))
