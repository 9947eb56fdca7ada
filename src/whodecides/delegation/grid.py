"""A gridworld: walls, a start, a goal and error cells."""

import re
from collections import deque
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whodecides.errors import InputError
from whodecides.settings.delegation import MOST_OPEN_CELLS

MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # up, down, left, right
OPEN, WALL, START, GOAL, JOINT = ".#SGJ"
AGENT_SIGNS = "123456789"
UNREACHABLE = -1


def _place(source: str, line: int, column: int) -> str:
    return f"{source}, line {line}, column {column}"


@dataclass(frozen=True)
class Grid:
    """Build one with `from_text`. Its states are the open cells, in reading order."""

    rows: tuple[str, ...]

    @classmethod
    def from_text(cls, text: str, source: str = "The map") -> "Grid":
        """Rows of `. # S G J` and agents' digits, in either case, with any blank space at the ends.

        In a text of one line, spaces separate the rows.
        """
        lines = [
            (number, len(line) - len(line.lstrip()), line.strip())
            for number, line in enumerate(text.lstrip("\ufeff").splitlines(), 1)
            if line.strip()
        ]
        if len(lines) == 1:
            number, indent, line = lines[0]
            lines = [(number, indent + row.start(), row[0]) for row in re.finditer(r"\S+", line)]
        if not lines:
            raise InputError(f"{source} is empty. Write rows of . # S G J and digits.")
        _check_rows(lines, source)
        return cls(tuple(row.upper() for _, _, row in lines)).checked(source)

    def checked(self, source: str) -> "Grid":
        if (count := sum(len(row) - row.count(WALL) for row in self.rows)) > MOST_OPEN_CELLS:
            raise InputError(
                f"{source} has {count:,} open cells, over the limit of {MOST_OPEN_CELLS:,}. "
                "Crop it."
            )
        if self.shortest_path == UNREACHABLE:
            raise InputError(f"{source} has no path from the start to the goal. Open a wall.")
        return self

    def to_text(self) -> str:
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
        return int(np.argmax(self.signs == START))

    @property
    def goal(self) -> int:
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
        """Whether a policy for one serves the other: the same walls and the same goal."""
        return np.array_equal(self.cells, other.cells) and self.goal == other.goal

    def with_signs(self, signs: NDArray[np.str_]) -> "Grid":
        layout = self.layout.copy()
        layout[layout != WALL] = signs
        return Grid(tuple(map("".join, layout)))


def _check_rows(lines: list[tuple[int, int, str]], source: str) -> None:
    """Each line is its number, the blank characters before it, and its signs."""
    width, seen = len(lines[0][2]), {}
    for number, indent, row in lines:
        if unknown := re.search(r"[^.#SGJsgj1-9]", row):
            raise InputError(
                f"{_place(source, number, indent + unknown.start() + 1)}: unknown sign "
                f"{unknown[0]!r}. Use . # S G J and the digits 1 to 9."
            )
        if len(row) != width:
            raise InputError(
                f"{_place(source, number, indent + min(len(row), width) + 1)}: this row has "
                f"{len(row)} cells, but the first has {width}. Make all rows the same length."
            )
        for found in re.finditer("[SG]", row.upper()):
            name = "start" if found[0] == START else "goal"
            if name in seen:
                raise InputError(
                    f"{_place(source, number, indent + found.start() + 1)}: a second {name}, "
                    f"after the one on line {seen[name]}. Keep one."
                )
            seen[name] = number
    for name, sign in (("start", START), ("goal", GOAL)):
        if name not in seen:
            raise InputError(f"{source} has no {name}. Mark one cell with {sign}.")
