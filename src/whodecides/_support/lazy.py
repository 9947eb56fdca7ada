"""Exports that are imported on first use, so that importing their package is quick."""

import ast
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any


@cache
def _homes(package: str) -> dict[str, str]:
    tree = ast.parse(Path(str(sys.modules[package].__file__)).read_bytes())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return {each.name: str(node.module) for node in imports for each in node.names}


def lazy_exports(package: str) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package that imports under `if TYPE_CHECKING`."""

    def find(name: str) -> Any:
        if name not in vars(sys.modules[package])["__all__"]:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(_homes(package)[name]), name)

    return find, lambda: sys.modules[package].__all__
