"""Reading users' text and YAML, and writing files that are either whole or absent."""

import io
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from whodecides._support.errors import InputError

_LIMIT_MB = 1
_MOST_VALUES = 100_000  # aliases can make a short file stand for billions


if TYPE_CHECKING:
    import pandas as pd

FIGURE_KINDS = ("png", "pdf", "csv")
SETTINGS_FILE = "settings.yaml"
"""What a command leaves in its output folder, to be run again with."""
PathLike = str | os.PathLike[str]

# Unicode, and what Excel writes for "CSV" in each region.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *(f"cp{page}" for page in (932, 949, *range(1250, 1258))),
    *("gb18030", "big5"),
)
# Text that a spreadsheet would run as a formula, or that is already guarded. Numbers are harmless.
_FORMULA = r"(?![+-]\d+(?:\.\d+)?$)'*[=+\-@\t\r]"


def checked_path(path: Any) -> PathLike:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"`path` must be a file's name, not a {type(path).__name__}.")
    return path


def decode(raw: bytes, source: object) -> tuple[str, str]:
    """The text in a file's bytes, and the name of its encoding."""
    import chardet  # under `--sdm conda`, the Snakefile imports this module without it

    encoding = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{source} is neither text nor a format that we read. Save it as text.")
    return raw.decode(encoding, errors="replace"), encoding


def existing_file(path: PathLike) -> Path:
    file = Path(checked_path(path))
    if not file.is_file():
        problem = "is not a file" if file.exists() else "does not exist"
        raise InputError(f"{file} {problem}. Check the path.")
    return file


def read_text(path: PathLike, limit_mb: float) -> str:
    file = existing_file(path)
    if file.stat().st_size > limit_mb * 1e6:
        raise InputError(f"{file} is over the limit of {limit_mb:g} MB. Is it the right file?")
    return decode(file.read_bytes(), file)[0]


@contextmanager
def writing(path: PathLike) -> Iterator[Path]:
    """Yield a hidden file to write, which takes the place of `path` once it is whole."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.stem}.{os.getpid()}.part{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with writing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def copy_file(source: Path, target: Path) -> None:
    with writing(target) as draft:
        shutil.copyfile(source, draft)


def _replace_in_text(table: "pd.DataFrame", pattern: str, replacement: str) -> "pd.DataFrame":
    compiled = re.compile(pattern)

    def replace(value: Any) -> Any:
        return compiled.sub(replacement, value) if isinstance(value, str) else value

    table = table.copy()
    for name in table.select_dtypes(include=["object", "string", "category"]):
        changes = {
            old: new for old in table[name].dropna().unique() if (new := replace(old)) != old
        }
        if changes:
            table[name] = table[name].astype(object).replace(changes)
    return table.rename(columns=replace)


def guard_formulas(table: "pd.DataFrame") -> "pd.DataFrame":
    """Put an apostrophe before text such as `=1+1`, so that a spreadsheet shows it as text."""
    return _replace_in_text(table, f"^(?={_FORMULA})", "'")


def unguard_formulas(table: "pd.DataFrame") -> "pd.DataFrame":
    return _replace_in_text(table, f"^'(?={_FORMULA})", "")


def _to_csv(table: "pd.DataFrame", target: Any) -> None:
    guard_formulas(table).to_csv(target, index=False, lineterminator="\n", float_format="%.10g")


def write_table(path: PathLike, table: "pd.DataFrame") -> None:
    with writing(path) as draft:
        _to_csv(table, draft)


def as_stored(table: "pd.DataFrame", text_columns: tuple[str, ...] = ()) -> "pd.DataFrame":
    """The table as a later job would read it, so that every route goes on from the same digits."""
    _to_csv(table, text := io.StringIO())
    return read_table(io.StringIO(text.getvalue()), text_columns)


def read_table(path: Any, text_columns: tuple[str, ...] = ("participant",)) -> "pd.DataFrame":
    """Read back what `write_table` wrote. People's own files go through `whodecides.tables`."""
    import pandas as pd

    as_text = dict.fromkeys(text_columns, str)
    return unguard_formulas(pd.read_csv(path, dtype=as_text, keep_default_na=False, na_values=[""]))


def _check(root: yaml.Node, path: PathLike) -> None:
    """Refuse a repeated key, where YAML would silently keep the last, and runaway aliases."""
    waiting = [root]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                name = key.value if isinstance(key, yaml.ScalarNode) else id(key)
                if name in seen:
                    raise InputError(
                        f"{path}, line {key.start_mark.line + 1}: the key {name!r} occurs twice. "
                        "Join the two, or remove one."
                    )
                seen.add(name)
                waiting.append(value)
    raise InputError(f"{path} holds over {_MOST_VALUES:,} values. Is it the right file?")


def yaml_text(path: PathLike) -> str:
    """UTF-8, which is YAML's own encoding, needs no library that Snakemake alone would lack."""
    file = existing_file(path)
    if file.stat().st_size <= _LIMIT_MB * 1e6 and b"\0" not in (raw := file.read_bytes()):
        with suppress(UnicodeDecodeError):
            return raw.decode("utf-8-sig")
    return read_text(file, _LIMIT_MB)


def read_yaml(path: PathLike, *, all_text: bool = False) -> dict[str, Any]:
    """The mapping in a file. With `all_text`, `yes` and `007` stay the text that was typed."""
    text = yaml_text(path)
    loader = yaml.BaseLoader if all_text else yaml.SafeLoader
    try:
        if (root := yaml.compose(text, loader)) is None:
            return {}
        _check(root, path)
        content = yaml.load(text, loader)
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or str(error).splitlines()[0]
        raise InputError(
            f"{path}{line} is not valid YAML: {problem}. "
            "Indent with spaces, and write each entry as `key: value`."
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines of the form `key: value`.")
    return content
