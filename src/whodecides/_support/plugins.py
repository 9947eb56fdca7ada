"""Loading a user's own class from `file.py` or `file.py:Class`."""

import hashlib
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, TypeVar

from whodecides._support.errors import InputError
from whodecides._support.files import existing_file

Base = TypeVar("Base")
_REFERENCE = re.compile(r"(?P<file>.+\.py)(?::(?P<name>\w+))?", re.DOTALL | re.IGNORECASE)
_loaded_files: set[str] = set()


def is_reference(text: str) -> bool:
    return _REFERENCE.fullmatch(text) is not None


def split_reference(reference: str) -> tuple[str, str | None]:
    """The file, and the name of the class if one is given."""
    if not (found := _REFERENCE.fullmatch(reference)):
        raise InputError(f"{reference} is not a Python file. Write file.py or file.py:Class.")
    return found["file"], found["name"]


@contextmanager
def blaming(*let_through: type[Exception]) -> Iterator[None]:
    """Turn a failure inside any file that `load_class` ran into a short error with its line."""
    try:
        yield
    except let_through:
        raise
    except (Exception, SystemExit) as error:
        places = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        message = str(error)
        if isinstance(error, SyntaxError):
            places.append((str(error.filename), error.lineno))
            message = error.msg
        if not (own := [place for place in places if place[0] in _loaded_files]):
            raise
        cause = f"{type(error).__name__}: {message}".removesuffix(": ")
        raise InputError(f"{own[-1][0]}, line {own[-1][1]}: {cause}") from None


def _run(file: str) -> ModuleType:
    """Python's import would trust a .pyc with the file's size and date, whatever its content."""
    source = existing_file(file).read_bytes()
    if b"\0" in source:
        raise InputError(f"{file} is not Python in UTF-8. Save it with that encoding.")
    module = ModuleType(f"whodecides_plugin_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # dataclasses look their module up
    _loaded_files.add(file)
    with blaming():
        exec(compile(source, file, "exec"), vars(module))
    return module


def load_class(reference: str, base: type[Base]) -> type[Base]:
    """Run the file as it is now, and return the subclass of `base` that the reference means."""
    file, name = split_reference(reference)
    module = _run(file)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base) and value is not base
    }
    own = {value for value in found.values() if value.__module__ == module.__name__}
    if name and name not in found:
        raise InputError(f"{file} has no class {name} based on {base.__name__}. Check the name.")
    if not name and len(own) != 1:
        remedy = f" Name one, as in {file}:{min(c.__name__ for c in own)}." if own else ""
        raise InputError(
            f"{file} must define one subclass of {base.__name__}, not {len(own)}.{remedy}"
        )
    chosen = found[name] if name else own.pop()
    if missing := sorted(getattr(chosen, "__abstractmethods__", ())):
        raise InputError(f"{file}: {chosen.__name__} has no method `{missing[0]}`. Define it.")
    return chosen


def load_function(reference: str) -> Callable[..., Any]:
    """The function that `file.py:name` means. Without a name it is `policy`."""
    file, name = split_reference(reference)
    function: Callable[..., Any] | None = getattr(_run(file), name or "policy", None)
    if not callable(function):
        raise InputError(f"{file} has no function `{name or 'policy'}`. Write {file}:NAME.")
    return function
