"""A gridworld of walls, a start, a goal and error cells, from our text or a MovingAI map."""

import re
from collections import Counter, deque
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from whodecides._support.checks import LARGEST_WHOLE, require, shown, whole_number
from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, decode, read_text
from whodecides.delegation.settings import MOST_OPEN_CELLS

MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # up, down, left, right
OPEN, WALL, START, GOAL, JOINT = ".#SGJ"
AGENT_SIGNS = "123456789"
UNREACHABLE = -1
_ENDS = {START: "start", GOAL: "goal"}
Cell = tuple[int, int]
Line = tuple[int, int, str]
"""Its number, the blank characters before it, and its signs."""
MOST_MB = 5
_PASSABLE, _BLOCKED = ".GS", "@OTW"  # water cannot be entered from land


@dataclass(frozen=True)
class Grid:
    """A gridworld. Build one with `from_text`. Its states are the open cells, in reading order.

    Args:
        rows: Its signs, as a text for each row.
    """

    rows: tuple[str, ...]

    def __post_init__(self) -> None:
        rows = tuple(self.rows) if isinstance(self.rows, tuple | list) else ()
        text = "".join(row if isinstance(row, str) else "?" for row in rows)
        if "?" in text or not text or len(set(map(len, rows))) != 1:
            raise InputError("These are not the rows of a map. Use Grid.from_text, which says why.")
        object.__setattr__(self, "rows", rows)

    @classmethod
    def from_text(
        cls, text: str, source: str = "The map", start: Cell | None = None, goal: Cell | None = None
    ) -> "Grid":
        """Rows of `. # S G J` and agents' digits, in either case, with any blank space at the ends.

        Args:
            text: The map. In a text of one line, spaces separate the rows.
            source: What messages call it.
            start: A (row, column), from 0, in place of the map's start.
            goal: The same for its goal.

        Returns:
            The grid.
        """
        require(isinstance(text, str), f"`text` must be the map's text, not {shown(text)}.")
        lines = numbered_lines(text)
        if len(lines) == 1:
            number, indent, line = lines[0]
            lines = [(number, indent + row.start(), row[0]) for row in re.finditer(r"\S+", line)]
        if not lines:
            raise InputError(f"{source} is empty. Write rows of . # S G J and digits.")
        check_rows(lines, source, OPEN + WALL + START + GOAL + JOINT + AGENT_SIGNS)
        _refuse_second_ends(lines, source)
        return cls.from_rows(tuple(row.upper() for _, _, row in lines), source, start, goal)

    @classmethod
    def from_rows(
        cls, rows: tuple[str, ...], source: str, start: Cell | None, goal: Cell | None
    ) -> "Grid":
        """Like `from_text`, for rows whose signs are known to be valid.

        Args:
            rows: A text for each row.
            source: What messages call the map.
            start: A (row, column), from 0, in place of the map's start, or None.
            goal: The same for its goal.

        Returns:
            The grid.
        """
        if (count := sum(len(row) - row.count(WALL) for row in rows)) > MOST_OPEN_CELLS:
            raise InputError(
                f"{source} has {count:,} open cells, over the limit of {MOST_OPEN_CELLS:,}. "
                "Crop it."
            )
        for sign, cell in ((START, start), (GOAL, goal)):
            rows = _moved(rows, sign, cell, source) if cell is not None else rows
        for sign, name in _ENDS.items():
            if not any(sign in row for row in rows):
                remedy = f"Mark one cell with {sign}"
                remedy += ", and keep start and goal apart." if start or goal else "."
                raise InputError(f"{source} has no {name}. {remedy}")
        grid = cls(rows)
        if grid.shortest_path == UNREACHABLE:
            row, column = grid.cells[grid.goal] + 1
            raise InputError(
                f"{source}: the goal, in the map's line {row}, column {column}, is unreachable "
                "from the start. Open a wall."
            )
        return grid

    def to_text(self) -> str:
        """The map, as `from_text` reads it."""
        return "\n".join(self.rows) + "\n"

    @cached_property
    def layout(self) -> NDArray[np.str_]:
        """The signs, by row and column."""
        return np.array(self.rows).view("U1").reshape(len(self.rows), -1)

    @cached_property
    def cells(self) -> NDArray[np.int64]:
        """Each state's row and column."""
        return np.argwhere(self.layout != WALL)

    @cached_property
    def signs(self) -> NDArray[np.str_]:
        """Each state's sign."""
        return self.layout[self.layout != WALL]

    @property
    def start(self) -> int:
        """The start's state."""
        return int(np.argmax(self.signs == START))

    @property
    def goal(self) -> int:
        """The goal's state."""
        return int(np.argmax(self.signs == GOAL))

    @cached_property
    def destinations(self) -> NDArray[np.int64]:
        """By state and move. A move into a wall or off the map stays in place."""
        states = np.arange(len(self.cells))
        padded = np.full(np.add(self.layout.shape, 2), -1, np.int32)
        padded[tuple((self.cells + 1).T)] = states
        reached = np.column_stack([padded[tuple((self.cells + 1 + move).T)] for move in MOVES])
        return np.where(reached < 0, states[:, None], reached)

    @cached_property
    def distances(self) -> NDArray[np.int64]:
        """Steps from each state to the goal, or `UNREACHABLE`."""
        distances, neighbours = [UNREACHABLE] * len(self.cells), self.destinations.tolist()
        distances[self.goal], frontier = 0, deque([self.goal])
        while frontier:
            state = frontier.popleft()
            for neighbour in neighbours[state]:
                if distances[neighbour] == UNREACHABLE:
                    distances[neighbour] = distances[state] + 1
                    frontier.append(neighbour)
        return np.array(distances)

    @property
    def shortest_path(self) -> int:
        """The fewest steps from the start to the goal."""
        return int(self.distances[self.start])

    @property
    def shortens(self) -> NDArray[np.bool_]:
        """By state and move: whether it gets nearer the goal."""
        return self.distances[self.destinations] < self.distances[:, None]

    @property
    def bumps(self) -> NDArray[np.bool_]:
        """By state and move: whether it hits a wall or the boundary."""
        return self.destinations == np.arange(len(self.cells))[:, None]

    def has_same_routes(self, other: "Grid") -> bool:
        """Whether a policy for one serves the other.

        Args:
            other: Another grid.

        Returns:
            True if both have the same walls and the same goal.
        """
        return np.array_equal(self.cells, other.cells) and self.goal == other.goal

    def with_signs(self, signs: NDArray[np.str_]) -> "Grid":
        """The same walls with other signs.

        Args:
            signs: One for each state.

        Returns:
            A new grid.
        """
        layout = self.layout.copy()
        layout[layout != WALL] = signs
        return Grid(tuple(map("".join, layout)))


def require_grid(grid: object) -> None:
    if not isinstance(grid, Grid):
        raise InputError(f"`grid` must come from Grid.from_text or read_map, but is {shown(grid)}.")
    text = "".join(grid.rows)
    known = set(text) <= set(OPEN + WALL + START + GOAL + JOINT + AGENT_SIGNS)
    if not (known and text.count(START) == text.count(GOAL) == 1 and grid.shortest_path > 0):
        raise InputError("`grid` is not a valid map. Make it with Grid.from_text, which says why.")


def numbered_lines(text: str) -> list[Line]:
    return [
        (number, len(line) - len(line.lstrip()), line.strip())
        for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1)
        if line.strip()
    ]


def _place(source: str, line: Line, offset: int) -> str:
    return f"{source}, line {line[0]}, column {line[1] + offset + 1}"


def check_rows(lines: list[Line], source: str, signs: str) -> None:
    stranger = re.compile(f"[^{re.escape(signs + signs.lower())}]")
    width = Counter(len(row) for _, _, row in lines).most_common(1)[0][0]
    for line in lines:
        if unknown := stranger.search(row := line[2]):
            raise InputError(
                f"{_place(source, line, unknown.start())}: unknown sign {unknown[0]!r}. "
                f"Use {' '.join(signs)}."
            )
        if len(row) != width:
            raise InputError(
                f"{_place(source, line, min(len(row), width))}: this row has {len(row)} cells, "
                f"where others have {width}. Make all rows the same length."
            )


def _refuse_second_ends(lines: list[Line], source: str) -> None:
    seen: dict[str, int] = {}
    for line in lines:
        for found in re.finditer(f"[{START}{GOAL}]", line[2].upper()):
            if found[0] in seen:
                raise InputError(
                    f"{_place(source, line, found.start())}: a second {_ENDS[found[0]]}, "
                    f"after the one on line {seen[found[0]]}. Keep one."
                )
            seen[found[0]] = line[0]


def _moved(rows: tuple[str, ...], sign: str, cell: Cell, source: str) -> tuple[str, ...]:
    require(np.shape(cell) == (2,), f"`{_ENDS[sign]}` must be (row, column), not {shown(cell)}.")
    row, column = (whole_number(_ENDS[sign], number, -LARGEST_WHOLE) for number in cell)
    inside = 0 <= row < len(rows) and 0 <= column < len(rows[0])
    if not inside or rows[row][column] == WALL:
        problem = "a wall" if inside else f"outside its {len(rows)} rows and {len(rows[0])} columns"
        raise InputError(
            f"{source}: the {_ENDS[sign]} at row {row}, column {column} is {problem}. "
            "Choose an open cell, counting from 0."
        )
    moved = [text.replace(sign, OPEN) for text in rows]
    moved[row] = moved[row][:column] + sign + moved[row][column + 1 :]
    return tuple(moved)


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
