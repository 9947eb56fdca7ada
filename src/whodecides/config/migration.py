"""Opening configs of format 1, into which `init` wrote every default as if it had been chosen.

past_defaults/ holds the file that each such release wrote. Those files never change.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from whodecides._support.files import read_yaml, yaml_text
from whodecides.config.reference import inline

Key = tuple[str, ...]

_RELEASES = ("0.2.0", "0.1.0")  # newest first, which wins a tie
_TELLING_COMMENTS = 3
_MEANT_TOGETHER = [{("power", "effect"), ("power", "size"), ("power", "model")}]
"""Whoever changed one of these relied on the others: a size is the size of that effect."""
_GONE = object()


class _Written(NamedTuple):
    values: dict[Key, Any]
    comments: set[str]


def _leaves(values: Mapping[str, Any], *parents: str) -> Iterator[tuple[Key, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _leaves(value, *parents, name)
        else:
            yield (*parents, name), value


def _written(values: Mapping[str, Any], text: str) -> _Written:
    comments = {line for line in map(str.strip, text.splitlines()) if line.startswith("#")}
    return _Written({key: v for key, v in _leaves(values) if key != ("version",)}, comments)


@cache
def _by_init(release: str) -> _Written:
    file = Path(__file__).with_name("past_defaults") / f"{release}.yaml"
    return _written(read_yaml(file), yaml_text(file))


def _untouched(stored: _Written, release: str) -> list[Key]:
    defaults = _by_init(release).values
    return [key for key, value in stored.values.items() if defaults.get(key, _GONE) == value]


def _release_behind(stored: _Written) -> str | None:
    """Whose `init` wrote it, going by its values and comments. None if a person wrote it."""
    likeness = {}
    for release in _RELEASES:
        original = _by_init(release)
        values, comments = len(_untouched(stored, release)), stored.comments & original.comments
        if 2 * values > len(original.values) or len(comments) >= _TELLING_COMMENTS:
            likeness[release] = values + len(comments)
    return max(likeness, key=likeness.__getitem__, default=None)


def _now(defaults: Any, key: Key) -> Any:
    for name in key:
        defaults = defaults.get(name, _GONE) if isinstance(defaults, Mapping) else _GONE
    return defaults


def migrated(
    values: Mapping[str, Any], text: str, defaults: Mapping[str, Any]
) -> tuple[Mapping[str, Any], str]:
    """Replace the values that were only the defaults of their day.

    Args:
        values: What a config holds.
        text: Its file, whose comments help to tell which release wrote it.
        defaults: Today's defaults, as plain data.

    Returns:
        The values to use, and a sentence on what changed, which is empty if nothing did.
    """
    stored = _written(values, text)
    may_be_old = stored.values and str(values.get("version", 1)) == "1"
    if not (may_be_old and (release := _release_behind(stored))):
        return values, ""
    untouched = _untouched(stored, release)
    chosen = stored.values.keys() - untouched
    relied_on = {key for group in _MEANT_TOGETHER if group & chosen for key in group}
    updated: dict[str, Any] = {}
    changes = []
    for key, value in _leaves(values):
        if key in untouched and key not in relied_on and (now := _now(defaults, key)) != value:
            fate = "is gone" if now is _GONE else f"is now {inline(now)}"
            changes.append(f"{'.'.join(key)} {fate} (was {inline(value)})")
            value = now
        if value is not _GONE:
            group = updated
            for name in key[:-1]:
                group = group.setdefault(name, {})
            group[key[-1]] = value
    if not changes:
        return values, ""
    return updated, (
        f"holds defaults of whodecides {release}, so today's are used: {'; '.join(changes)}. "
        "Delete those lines, or write `version: 2` to keep them."
    )
