"""The built-in managers. A new one is a file in this folder, and an entry here."""

import re
from importlib import import_module
from typing import Any, NamedTuple

from whodecides._support.errors import InputError
from whodecides._support.plugins import is_reference


class BuiltIn(NamedTuple):
    builder: str
    """`module:name` of a `Manager`, or of what makes a learner from a team, settings and a seed."""
    uses: str
    """What it learns from, for reports."""

    def load(self) -> Any:
        module, _, name = self.builder.partition(":")
        return getattr(import_module(module), name)


MANAGERS = {
    "ibl": BuiltIn(
        "whodecides.delegation.managers.training:ibl_manager",
        "Each game's outcome, for the cells and choices in it. It forgets as memories age.",
    ),
    "q": BuiltIn(
        "whodecides.delegation.managers.training:q_manager",
        "The cost of each step and the cell that it led to, for one update.",
    ),
    "bandit": BuiltIn(
        "whodecides.delegation.managers.bandit:Bandit",
        "Each game's length, for the cells and choices in it, and the step limit.",
    ),
    "planner": BuiltIn(
        "whodecides.delegation.managers.planner:Planner",
        "A stored count of every cell-to-cell step. It is told what steps cost.",
    ),
}
ALWAYS_SHOWN = ("random", "optimal")
_TAKEN = "|".join([*MANAGERS, *ALWAYS_SHOWN, r"solo_\d"])


def known_manager(name: str) -> str:
    if name not in MANAGERS and not is_reference(name):
        raise InputError(
            f"`{name}` is no manager. Use {', '.join(MANAGERS)} or `your_file.py:YourClass`"
        )
    if name not in MANAGERS:
        require_free_name(manager_label(name))
    return name


def require_free_name(label: str) -> None:
    if re.fullmatch(_TAKEN, label):
        raise InputError(f"`{label}` is a built-in name. Rename the class")


def manager_label(name: str) -> str:
    """What tables call it: its name, its class, or for `file.py` the file."""
    return re.split(r"[:/\\]", name)[-1].removesuffix(".py")
