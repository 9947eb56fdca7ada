"""Reading a map from a file: our own text, or MovingAI's benchmark format."""

import re
from pathlib import Path

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, decode, read_text
from whodecides.delegation.grids.grid import (
    OPEN,
    WALL,
    Cell,
    Grid,
    Line,
    check_rows,
    numbered_lines,
)

MOST_MB = 5
_PASSABLE, _BLOCKED = ".GS", "@OTW"  # water cannot be entered from land


def _movingai_rows(lines: list[Line], source: str) -> tuple[str, ...]:
    words = [text.lower() for _, _, text in lines]
    if "map" not in words[:4]:
        raise InputError(f"{source} starts as a MovingAI map, but has no line `map`. Add it.")
    body = lines[words.index("map") + 1 :]
    if not body:
        raise InputError(f"{source} has no rows after the line `map`. Is the file cut short?")
    check_rows(body, source, _PASSABLE + _BLOCKED)
    for number, _, text in lines[: words.index("map")]:
        for name, found in (("height", len(body)), ("width", len(body[0][2]))):
            if (given := re.fullmatch(rf"{name}\s+0*(\S+)", text.lower())) and given[1] != str(
                found
            ):
                raise InputError(
                    f"{source}, line {number}: the {name} is given as {given[1][:20]}, but the "
                    f"map's is {found}. Is the file cut short?"
                )
    signs = str.maketrans(dict.fromkeys(_PASSABLE, OPEN) | dict.fromkeys(_BLOCKED, WALL))
    return tuple(text.upper().translate(signs) for _, _, text in body)


def is_map(source: str) -> bool:
    """Else it is a table of transitions, whose header names a state, or a Gymnasium id."""
    path = Path(source)
    if not path.exists():
        return not re.fullmatch(r"([\w.]+:)?(\w+/)?\w+(-[\w-]+)?", source)
    if path.is_dir() or path.suffix.lower() in (".xlsx", ".zip", ".sav"):
        return False
    with path.open("rb") as file:
        head = decode(file.read(4096), path)[0].lower()
    return not ("state" in head or (path.suffix.lower() == ".csv" and re.search("[,;]", head)))


def read_map(path: PathLike, start: Cell | None = None, goal: Cell | None = None) -> Grid:
    """Read a text map, or one of MovingAI's.

    Args:
        path: The file.
        start: A (row, column), from 0, in place of the map's start. MovingAI's maps need it.
        goal: The same for the goal.

    Returns:
        The grid.
    """
    text, source = read_text(path, MOST_MB), str(path)
    if not re.match(r"[\s\ufeff]*(type|height|width)\s", text, re.IGNORECASE):
        return Grid.from_text(text, source, start, goal)
    rows = _movingai_rows(numbered_lines(text), source)
    if start is None or goal is None:
        raise InputError(
            f"{source} is a MovingAI map, where S and G are terrain. "
            "Give --start ROW,COLUMN and --goal ROW,COLUMN, counting from 0."
        )
    return Grid.from_rows(rows, source, start, goal)
