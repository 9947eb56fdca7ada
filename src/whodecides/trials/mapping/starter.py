"""A column map to start from. It is only ever offered: no data are read on these guesses."""

import json
import re

from whodecides.tables.cells import ROW_NAMES, Cells
from whodecides.trials.mapping.column_map import FORMAT_VERSION
from whodecides.trials.names import REQUIRED, STANDARD, listed, name_key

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
