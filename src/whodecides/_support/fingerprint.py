"""A digest of a source file's code, and of all the library code that it imports.

Neither Snakemake nor numba's cache notices an edit in an imported module. Both are given this.
Comments, docstrings, layout and the version of Python do not count.
"""

import ast
import hashlib
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from whodecides._support.files import write_text

_SOURCE_ROOT = Path(__file__).parents[2]
_REFERENCE = re.compile(r"whodecides[.\w]+:\w+")  # as in a registry that imports on demand


def cache_root() -> Path:
    return Path(os.environ.get("WHODECIDES_CACHE") or user_cache_path("whodecides"))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _outline(node: object) -> object:
    """Like `ast.dump`, but the same in every Python: a job's may not be Snakemake's."""
    if isinstance(node, list):
        return [*map(_outline, node)]
    if not isinstance(node, ast.AST):
        return node
    fields = sorted((name, value) for name, value in ast.iter_fields(node) if value != [])
    return type(node).__name__, [(name, _outline(v)) for name, v in fields if v is not None]


def _parsed(source: bytes) -> list[str]:
    tree, imported = ast.parse(source), []
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            imported += [f"{node.module}.{each.name}" for each in node.names]
        elif isinstance(node, ast.Import):
            imported += [each.name for each in node.names]
        elif isinstance(node, ast.Constant) and _REFERENCE.fullmatch(str(node.value)):
            imported.append(str(node.value).replace(":", "."))
    code = _sha256(ascii(_outline(_WithoutDocstrings().visit(tree))).encode())
    return [code, *(name for name in imported if name.startswith("whodecides."))]


@cache
def _summary(file: Path) -> list[str]:
    """The digest of its code, then all that it imports from us. Parsing is slow, so it is kept."""
    source = file.read_bytes()
    if file.suffix != ".py":
        return [_sha256(source)]
    kept = cache_root() / "outlines" / _sha256(source)
    with suppress(OSError, ValueError):
        *summary, checksum = kept.read_text("utf-8").split()
        if checksum == _sha256(" ".join(summary).encode()):
            return summary
    summary = _parsed(source)
    with suppress(OSError):
        write_text(kept, " ".join([*summary, _sha256(" ".join(summary).encode())]))
    return summary


@cache
def _file_defining(name: str) -> Path | None:
    """The module of that name, or else the one that holds it."""
    stem = _SOURCE_ROOT.joinpath(*name.split("."))
    places = (file for s in (stem, stem.parent) for file in (Path(f"{s}.py"), s / "__init__.py"))
    return next((file for file in places if _is_spelt_so(file)), None)


def _is_spelt_so(file: Path) -> bool:
    """On Windows and macOS, the class `Grid` would otherwise pass for grid.py."""
    return file.is_file() and file.name in (each.name for each in file.parent.iterdir())


def dependencies(file: Path) -> set[Path]:
    """The file, and every library module that it imports, directly or not."""
    seen, waiting = {file}, [file]
    while waiting:
        new = {found for name in _summary(waiting.pop())[1:] if (found := _file_defining(name))}
        waiting += new - seen
        seen |= new
    return seen


@cache
def fingerprint(*files: Path) -> str:
    """Depends on contents alone, so moving or reinstalling the package reruns nothing."""
    used = set().union(*map(dependencies, files))
    return _sha256("".join(sorted(_summary(file)[0] for file in used)).encode())[:16]
