"""Deciding which column of the files becomes which column of the trial table."""

import difflib
import json
import re
from dataclasses import dataclass

import numpy as np

from whodecides._support.errors import InputError
from whodecides.tables import wide
from whodecides.tables.cells import ROW_NAMES, Cells
from whodecides.tables.columns import binary_in, by_its_labels, confidence_in
from whodecides.tables.spelling import comparables
from whodecides.trials.design import (
    CORRECTNESS_OF,
    RATINGS,
    REQUIRED,
    SINCE_FORMAT_2,
    STANDARD,
    listed,
    name_key,
    quoted,
    tidy_name,
)
from whodecides.trials.mapping.column_map import FORMAT_VERSION, ColumnMap, Rule, as_yaml

_ALSO_CONDITIONS = ("episode", "item", "adviser")
"""Their columns stay under their own names as well."""
_SAVE = "Save the lines below as map.yaml, correct them, and add `--columns map.yaml`."
_ROW_ORDER = {"row_order": True}
EXPORTED_IDS = ("participant.code", "ResponseId")
"""oTree's and Qualtrics's. oTree's other ids start again at 1 in every session."""

# Patterns for name keys, the likeliest first.
_HINTS = {
    "participant": (
        "an id",
        "^participantcode$",
        r"participant(?!idinsession)|subj|^p?id$|^pp|worker|prolific|person|user",
        "^responseid$|^openlabid$",
        f"^{name_key(ROW_NAMES)}$",
    ),
    "trial": ("the order of play", "roundnumber$", r"^trial(n|i|o|$)|thisn$|round|^t$"),
    "asked": (
        "0 or 1; write {constant: 1} if advice was always shown",
        r"(?<!t)ask|request|sought|seek|consult|delegat|help|rely|again",
    ),
    "own_correct": ("was the first answer right", r"(own|init|first|self).*(cor|acc)|cor.*1"),
    "advice_correct": ("was the advice right", r"(^ai|^playerai|advi|auto|model).*(cor|acc)"),
    "final_correct": ("was the last answer right", r"final.*(cor|acc)|cor.*2|^acc|^correct$"),
    "truth": ("the right answer", r"truth|correct(ans|resp)|solution"),
    "initial": ("the first answer", r"(initial|first)(ans|resp|est|dec|choice|guess|$)"),
    "advice": ("the advice", r"advice$|recommendation$", r"^(model|ai)(val|est|pred|ans)"),
    "final": ("the last answer", r"final(ans|resp|est|dec|choice|guess|pred|$)"),
    "feedback": ("was the outcome shown", r"feedback"),
    "confidence": ("the rating made before the advice", r"conf(?!ig)|certain"),
    "difficulty": ("grows with difficulty", r"diff"),
}


@dataclass(frozen=True)
class ColumnPlan:
    rules: dict[str, Rule]
    """By column of the trial table."""
    order: list[Rule]
    kept: dict[str, str]
    """The name key of each other column, by its name in the trial table."""
    others: list[str]
    """The columns that the map makes under `other`."""
    ordinary: list[str]
    """Standard names that carry no meaning here."""
    order_known: bool
    answers: str | None
    joined: bool
    """Whether a trial may span rows."""
    runs_chosen: bool


def _refuse_absent(cells: Cells, names: list[str]) -> None:
    for file, keys in cells.keys_of_files():
        for name in names:
            unwritten = file in cells.sparse and cells.has(name) and name not in REQUIRED
            if name_key(name) not in keys and not unwritten:
                close = difflib.get_close_matches(name_key(name), keys, n=1)
                hint = f" Did you mean {quoted(cells.headers[close[0]])}?" if close else ""
                raise InputError(
                    f"{file} has no column {quoted(name)}.{hint} Correct the header or the column "
                    f"map. Its columns are {listed((cells.headers[key] for key in keys), 30)}."
                )


def _needs(cells: Cells, column_map: ColumnMap, name: str) -> set[str]:
    rule = getattr(column_map, name)
    return {name_key(n) for n in (rule.columns() if rule else [name]) if cells.has(n)}


def skip_stubs(cells: Cells, column_map: ColumnMap) -> None:
    """Someone who quits before the first trial leaves a short file without the trials' columns."""
    responses = ("asked", "initial", "final", CORRECTNESS_OF["initial"], CORRECTNESS_OF["final"])
    needs = [keys for name in responses if (keys := _needs(cells, column_map, name))]
    silent = np.array([not any(need <= {*keys} for need in needs) for keys in cells.keys_by_file])
    rows = np.bincount(cells.file_index, minlength=len(cells.files))
    others = ~silent & (rows > 0)
    if not others.any():
        return
    known = set().union(*(cells.keys_by_file[index] for index in np.flatnonzero(others)))
    numbering = _needs(cells, column_map, "trial")
    stubs = set(np.flatnonzero(rows == 0).tolist())
    for index in np.flatnonzero(silent & (rows <= max(3, np.median(rows[others]) / 2))).tolist():
        keys = set(cells.keys_by_file[index])
        # Numbered rows under names that no other file has are trials with a misspelt header.
        if keys <= known or not (numbering and numbering <= keys):
            stubs.add(index)
    if stubs:
        cells.drop_files(stubs, "it holds no trial, as when someone quits before the first")


def _looks_wide(cells: Cells, column_map: ColumnMap) -> str | None:
    by_order = [rule for rule in column_map.order if rule.source != "unknown"]
    if by_order or column_map.trial or column_map.asked or cells.has("trial") or cells.has("asked"):
        return None
    person = guess_key("participant", list(cells.headers))
    if person and cells.text[person].nunique() < len(cells.text) / 2:
        return None
    return wide.guess_pattern(cells)


def to_one_row_a_trial(cells: Cells, column_map: ColumnMap) -> ColumnMap:
    """Lengthen a table with one row a person. Without `wide`, it needs the standard names."""
    rules = [rule for name, rule in column_map.rules() if name != "participant"]
    wanted = {name_key(name) for name in (*STANDARD[1:], *(r.source or "" for r in rules))}
    whole = {name_key(r.source or "") for r in rules if r.key or r.contains or r.values}
    if column_map.wide:
        wide.lengthen(cells, column_map.wide, wanted, whole)
        if "{block}" in column_map.wide and not (column_map.order or column_map.trial):
            order = [Rule.model_validate(name) for name in ("block", "trial")]
            return column_map.model_copy(update={"order": order})
        return column_map
    if not (pattern := _looks_wide(cells, column_map)):
        return column_map
    wide.lengthen(cells, pattern, wanted, whole)
    person = next(filter(cells.has, ("participant", *EXPORTED_IDS, ROW_NAMES)), None)
    if not (cells.has("asked") and (person or column_map.participant)):
        raise InputError(
            f"{cells.files[0]} seems to have one row a person. Read that way, its columns are "
            f"{listed(cells.headers.values(), 30)}.\n{_SAVE}\n\n{starter_map(cells, pattern)}"
        )
    rule = column_map.participant or Rule.model_validate(person)
    cells.warn(
        f"{cells.files[0]} has one row a person, and the number in each header was taken as the "
        "order of play. If the trials came in a random order, as in a shuffled Loop & Merge, add "
        "`order: unknown`, or name the column that holds it. To confirm the layout:",
        f"wide: {as_yaml(pattern)}",
        *([] if column_map.participant else [f"participant: {as_yaml(person)}"]),
    )
    return column_map.model_copy(update={"participant": rule})


def _marker(cells: Cells, name: str, allowed: set[str], used_up: set[str]) -> list[str]:
    """The words in a column by which a table that we wrote describes itself."""
    if not cells.has(name):
        return []
    words = {word for cell in comparables(cells.raw(name)).unique() for word in cell.split()}
    if not words or not words <= allowed:
        return []
    used_up.add(name_key(name))
    return sorted(words)


def _cannot_carry_meaning(cells: Cells, name: str) -> bool:
    try:
        column = cells.clean(cells.raw(name))
        if name == "forced":
            binary_in(cells, name, by_its_labels(cells, name, column))
        elif name in RATINGS:
            confidence_in(cells, name, column, cells.declared.get(name_key(name)))
    except InputError:
        return True
    return False


def _ordinary_names(
    cells: Cells, column_map: ColumnMap, mapped: bool, used_up: set[str]
) -> list[str]:
    """Which of the names that format 2 added have no special meaning in these files."""
    marked = _marker(cells, "ordinary_columns", set(SINCE_FORMAT_2), used_up)
    free = [name for name in SINCE_FORMAT_2 if not getattr(column_map, name)]
    found = [n for n in free if cells.has(n) and name_key(n) not in used_up and n not in marked]
    names = ", ".join(f"`{name}`" for name in found)
    if column_map.version == "1":
        if set(found) - {"item"}:
            said = f"Under a column map of format 1, these are ordinary columns: {names}."
            if not column_map.states_version:
                raise InputError(
                    f"{cells.files[0]} has {names}, and the column map states no version. Add the "
                    "line `version: 2` to give such columns their meaning, or `version: 1` to "
                    "keep them ordinary columns, as in the first release."
                )
            cells.notes.append(f"{said} `version: 2` gives them their meaning.")
        return free
    # Our experiment shows the adviser's confidence in whatever words the study gave it.
    lenient = [n for n in found if not mapped or (cells.real_ids and n == "advice_confidence")]
    unfit = [name for name in lenient if _cannot_carry_meaning(cells, name)]
    for name in unfit:
        if cells.real_ids and name == "advice_confidence":
            cells.notes.append(
                f"The order of the words in `{name}` is not known, so it is a condition. To state "
                f"it, map `{name}: {{from: {name}, levels: [lowest, ..., highest]}}`."
            )
            continue
        cells.warn(
            f"`{name}` is a name that carries meaning, but the column's values do not fit it, so "
            f"it stays ordinary. Recode it under `{name}:` in a column map, or to leave it so:",
            "version: 1",
        )
    if not mapped and (meant := [f"`{name}`" for name in found if name not in unfit]):
        cells.notes.append(
            f"These names now carry meaning: {', '.join(meant)}. To keep them ordinary columns, "
            "as in the first release, use a column map that says `version: 1`."
        )
    return [name for name in free if name in marked or name in unfit]


def _uncalculated_columns(cells: Cells, used_up: set[str], ignored: list[str]) -> set[str]:
    free = (key for key in cells.headers if key not in used_up)
    if keys := [key for key in free if cells.uncalculated(cells.text[key]).any()]:
        names = [cells.headers[key] for key in keys]
        cells.warn(
            f"The formulas in {listed(names)} were never calculated, and have no saved values, so "
            "that is left out. Open the workbook, recalculate it and save it, or to do without:",
            f"ignore: {as_yaml([*ignored, *names])}",
        )
    return set(keys)


def _kept_columns(cells: Cells, used_up: set[str], names: list[str]) -> dict[str, str]:
    taken, kept = {name_key(name) for name in names}, {}
    for key, header in cells.headers.items():
        if key in used_up or (header == ROW_NAMES and cells.text[key].str.isdigit().all()):
            continue
        name = tidy_name(header)
        while name_key(name) in taken:
            name += "_in_file"
        taken.add(name_key(name))
        kept[name] = key
    return kept


def _rules_by_name(cells: Cells, names: list[str], used_up: set[str]) -> dict[str, Rule]:
    rules = {}
    for name in names:
        if cells.has(name) and name_key(name) not in used_up:
            rules[name] = Rule.model_validate(name)
            used_up.add(name_key(name))
            lacking = [file for file, keys in cells.keys_of_files() if name_key(name) not in keys]
            if lacking and name in REQUIRED:
                _refuse_absent(cells, [name])
            elif lacking:
                cells.notes.append(f"`{name}` is taken as empty in {listed(lacking)}.")
    return rules


def plan_columns(cells: Cells, column_map: ColumnMap, mapped: bool, several: bool) -> ColumnPlan:
    """The map's rules, and a rule for each column that has a standard name and no other use.

    `mapped` says whether the user gave the map, and `several` whether a folder or many files.
    """
    unknown = [rule.source for rule in column_map.order] == ["unknown"]
    if unknown := unknown and not (column_map.version == "1" and cells.has("unknown")):
        column_map = column_map.model_copy(update={"order": [Rule.model_validate(_ROW_ORDER)]})
    _refuse_absent(cells, column_map.columns())
    if absent := [name for name in column_map.ignore if not cells.has(name)]:
        _refuse_absent(cells, absent)
    rules = {tidy_name(name): rule for name, rule in column_map.rules() if name != "order"}
    others = [tidy_name(name) for name in column_map.other]
    used_up = {name_key(name) for name in column_map.ignore}
    for name, rule in rules.items():
        renamed = name == "episode" or name_key(name) != name_key(rule.source or "")
        # A column of conditions may also say who had advice, and then has more to tell.
        pools = name in ("asked", "forced") and len(rule.values) > 2
        stays = (name in _ALSO_CONDITIONS or pools) and name not in others and renamed
        if rule.source and not stays:
            used_up.add(name_key(rule.source))
    if "participant" in rules:
        parts = {name_key(name) for part in rules["participant"].parts for name in part.columns()}
        used_up |= parts & {"participant"}
    ordinary = _ordinary_names(cells, column_map, mapped, used_up)
    meant = [name for name in STANDARD if name not in ordinary]
    free = [n for n in meant if n not in rules and not (n == "trial" and column_map.order)]
    rules |= _rules_by_name(cells, free, used_up)
    if "participant" not in rules and several:
        if cells.has(EXPORTED_IDS[0]):
            rules["participant"] = Rule.model_validate(EXPORTED_IDS[0])
        else:
            rules["participant"] = Rule.model_validate({"file_name": True})
            cells.notes.append("There is no `participant` column, so each file is one participant.")
    missing = [n for n in REQUIRED if n not in rules and not (n == "trial" and column_map.order)]
    if missing:
        raise InputError(
            f"{cells.files[0]} has no column for {', '.join(f'`{name}`' for name in missing)}. "
            f"Its columns are {listed(cells.headers.values(), 30)}.\n{_SAVE}\n\n"
            + starter_map(cells, column_map.wide)
        )
    unknown = bool(_marker(cells, "order_known", {"0"}, used_up)) or unknown
    kinds = _marker(cells, "answer_kind", {"choices", "estimates"}, used_up)
    used_up |= _uncalculated_columns(cells, used_up, column_map.ignore)
    return ColumnPlan(
        rules=rules,
        order=column_map.order,
        kept=_kept_columns(cells, used_up, [*meant, *rules]),
        others=others,
        ordinary=ordinary,
        order_known=not unknown,
        answers=column_map.answers or next(iter(kinds), None),
        joined=column_map.join_rows or bool(column_map.trial and column_map.trial.starts_at),
        runs_chosen=bool(column_map.runs),
    )


def guess_key(name: str, keys: list[str]) -> str | None:
    found = (key for pattern in _HINTS[name][1:] for key in keys if re.search(pattern, key))
    return next(found, None)


def starter_map(cells: Cells, wide: str | None = None) -> str:
    """Guesses at optional columns are commented out."""
    lines, free = [f"version: {FORMAT_VERSION}"], dict(cells.headers)
    lines += [f"wide: {json.dumps(wide, ensure_ascii=False)}"] if wide else []
    exact = {name: free.pop(name_key(name)) for name in STANDARD if cells.has(name)}
    for name, (meaning, *_) in _HINTS.items():
        key, mark = guess_key(name, list(free)), "" if name in REQUIRED else "# "
        if name in exact:
            lines.append(f"{name}: {json.dumps(exact[name])}")
        elif key is not None:
            seen = listed(cells.text[key].head(1000).unique()[:4])
            line = f"{name}: {json.dumps(free.pop(key), ensure_ascii=False)}"
            lines.append(f"{mark}{line}  # a guess ({meaning}); it holds {seen}")
        elif name == "participant" and len(set(cells.array)) > len(set(cells.files)) == 1:
            lines.append(f"{name}: {{json_array: true}}  # a guess: each array is one person")
        else:
            lines.append(f"{mark}{name}:  # {meaning}")
    return "\n".join(lines)
