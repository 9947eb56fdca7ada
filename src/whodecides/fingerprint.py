"""A digest of a source file and of all the library code that it imports.

Neither Snakemake nor numba's cache notices an edit in an imported module. Both are given this.
"""

import ast
import hashlib
import re
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parent.parent
# Parsing whole files would take a tenth of a short job.
_IMPORT = re.compile(rb"^ *((?:from|import) whodecides[^(\n]*(?:\([^)]*\))?)", re.MULTILINE)


def _module_file(module: str) -> Path | None:
    stem = _SOURCE_ROOT.joinpath(*module.split("."))
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)


@cache
def _imported_files(file: Path) -> frozenset[Path]:
    found: list[Path | None] = []
    for node in ast.parse(b"\n".join(_IMPORT.findall(file.read_bytes()))).body:
        if isinstance(node, ast.ImportFrom):
            module = str(node.module)
            found += [
                _module_file(f"{module}.{n.name}") or _module_file(module) for n in node.names
            ]
        elif isinstance(node, ast.Import):
            found += [_module_file(n.name) for n in node.names if n.name.startswith("whodecides")]
    return frozenset(path for path in found if path)


def dependencies(file: Path) -> set[Path]:
    """The file, and every library module that it imports, directly or not."""
    seen, waiting = {file}, [file]
    while waiting:
        new = _imported_files(waiting.pop()) - seen
        seen |= new
        waiting += new
    return seen


@cache
def fingerprint(*files: Path) -> str:
    """Depends on contents alone, so moving or reinstalling the package reruns nothing."""
    used = set().union(*(dependencies(f) if f.suffix == ".py" else {f} for f in files))
    digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in used)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]
