"""Reading the YAML that users write, with errors that name the line."""

from contextlib import suppress
from typing import Any

import yaml

from whodecides.errors import InputError
from whodecides.files import PathLike, existing_file, read_text

_LIMIT_MB = 1
_MOST_VALUES = 100_000  # aliases can make a short file stand for billions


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
