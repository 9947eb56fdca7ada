"""Deciding which column of the files becomes which column of the trial table."""

import difflib
import json
import re
from dataclasses import dataclass
from pathlib import Path

from whodecides.errors import InputError
from whodecides.trials.files.cells import Cells
from whodecides.trials.mapping.column_map import FORMAT_VERSION, ColumnMap, Rule
from whodecides.trials.names import REQUIRED, STANDARD, listed, name_key, quoted, tidy_name

# Only for the map that a user is offered to start from. No data are ever read on a guess.
_HINTS = {
    "participant": ("an id", r"participant|subj|^p?id$|^pp|worker|prolific|person|user"),
    "trial": ("the order of play", r"^trial(n|i|o|$)|thisn$|round|^t$"),
    "asked": ("0 or 1", r"ask|request|sought|seek|consult|delegat|help|rely|again"),
    "own_correct": ("was the first answer right", r"(own|init|first|self).*(cor|acc)|cor.*1"),
    "advice_correct": ("was the advice right", r"(^ai|advi|auto|model).*(cor|acc)"),
    "final_correct": ("was the last answer right", r"final.*(cor|acc)|cor.*2|^acc|^correct$"),
    "feedback": ("was the outcome shown", r"feedback"),
    "confidence": ("ordered levels", r"conf|certain"),
    "difficulty": ("grows with difficulty", r"diff"),
}


@dataclass(frozen=True)
class Plan:
    rules: dict[str, Rule]
    """By column of the trial table."""
    order: list[Rule]
    kept: dict[str, str]
    """The name key of each other column, by its name in the trial table."""


def starter_map(cells: Cells) -> str:
    """A column map to edit. Guesses at optional columns are commented out."""
    lines, free = [f"version: {FORMAT_VERSION}"], dict(cells.headers)
    exact = {name: free.pop(name_key(name)) for name in STANDARD if cells.has(name)}
    for name, (meaning, pattern) in _HINTS.items():
        key = next((key for key in free if re.search(pattern, key)), None)
        if name in exact:
            lines.append(f"{name}: {json.dumps(exact[name])}")
        elif key is None:
            lines.append(f"{'' if name in REQUIRED else '# '}{name}:  # {meaning}")
        else:
            seen = listed(cells.text[key].head(1000).unique()[:4])
            line = f"{name}: {json.dumps(free.pop(key), ensure_ascii=False)}"
            lines.append(f"{'' if name in REQUIRED else '# '}{line}  # a guess; it holds {seen}")
    return "\n".join(lines)


def _refuse_absent(cells: Cells, names: list[str]) -> None:
    for file, keys in cells.keys_of_files():
        for name in names:
            if name_key(name) not in keys:
                close = difflib.get_close_matches(name_key(name), keys, n=1)
                hint = f" Did you mean {quoted(cells.headers[close[0]])}?" if close else ""
                raise InputError(
                    f"{file} has no column {quoted(name)}.{hint} Correct the header or the column "
                    f"map. Its columns are {listed((cells.headers[key] for key in keys), 30)}."
                )


def _kept_columns(cells: Cells, used_up: set[str], rules: dict[str, Rule]) -> dict[str, str]:
    taken, kept = {name_key(name) for name in (*STANDARD, *rules)}, {}
    for key, header in cells.headers.items():
        if key not in used_up:
            name = tidy_name(header)
            while name_key(name) in taken:
                name += "_in_file"
            taken.add(name_key(name))
            kept[name] = key
    return kept


def plan_columns(cells: Cells, column_map: ColumnMap, given: list[Path]) -> Plan:
    """The map's rules, and a rule for each column that has a standard name and no other use."""
    _refuse_absent(cells, column_map.columns())
    if absent := [name for name in column_map.ignore if not cells.has(name)]:
        _refuse_absent(cells, absent)
    rules = {tidy_name(name): rule for name, rule in column_map.rules() if name != "order"}
    # An episode is also a useful condition, so its column stays under its own name.
    used_up = {name_key(r.source) for name, r in rules.items() if r.source and name != "episode"}
    used_up |= {name_key(name) for name in column_map.ignore}
    for name in STANDARD:
        ordered = name == "trial" and column_map.order
        if name not in rules and cells.has(name) and name_key(name) not in used_up and not ordered:
            rules[name] = Rule.model_validate(name)
            used_up.add(name_key(name))
            lacking = [file for file, keys in cells.keys_of_files() if name_key(name) not in keys]
            if lacking and name in REQUIRED:
                _refuse_absent(cells, [name])
            elif lacking:
                cells.notes.append(f"`{name}` is taken as empty in {listed(lacking)}.")
    if "participant" not in rules and (len(cells.files) > 1 or given[0].is_dir()):
        rules["participant"] = Rule.model_validate({"file_name": True})
        cells.notes.append("There is no `participant` column, so each file is one participant.")
    missing = [n for n in REQUIRED if n not in rules and not (n == "trial" and column_map.order)]
    if missing:
        raise InputError(
            f"{cells.files[0]} has no column for {', '.join(f'`{name}`' for name in missing)}. "
            f"Its columns are {listed(cells.headers.values(), 30)}.\n"
            "Save the lines below as map.yaml, correct them, and add `--columns map.yaml`.\n\n"
            + starter_map(cells)
        )
    return Plan(rules, column_map.order, _kept_columns(cells, used_up, rules))
