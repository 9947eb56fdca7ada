"""One row a person, as Qualtrics and oTree export, turned into one row a trial."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from whodecides.errors import InputError
from whodecides.trials.files.cells import Cells
from whodecides.trials.files.frames import refuse_oversize
from whodecides.trials.names import counted, listed, name_key, quoted

_NUMBER_FIRST = re.compile(r"(\D*)\d{1,6}([\W_]*)[^\W\d_].*", re.DOTALL)
_NUMBER_LAST = re.compile(r".*?[^\W_]([\W_]+(?:[tTrR]|[Tt]rial_?|[Rr]ound_?)?|)\d{1,6}", re.DOTALL)


def header_pattern(pattern: str) -> re.Pattern[str]:
    """`{trial}_{column}` as a regular expression. `{block}` is a second number."""
    fields = {"{trial}": r"\d{1,9}", "{block}": r"\d{1,9}", "{column}": ".+?"}
    parts = re.split(r"(\{trial\}|\{block\}|\{column\})", pattern)
    used = sorted(part for part in parts if part in fields)
    if used not in (["{column}", "{trial}"], ["{block}", "{column}", "{trial}"]):
        raise ValueError('should hold {trial} and {column} once each, as in "{trial}_{column}"')
    groups = (f"(?P<{p[1:-1]}>{fields[p]})" if p in fields else re.escape(p) for p in parts)
    return re.compile("".join(groups), re.IGNORECASE | re.DOTALL)


def _spelt(cells: Cells) -> dict[str, str]:
    """Without the number that sets apart names such as Q1_11 and Q11_1, which share a key."""
    return {k: h.rsplit(" ", 1)[0] if " " in k else h for k, h in cells.headers.items()}


def _split(cells: Cells, pattern: str) -> dict[str, dict[tuple[int, int], str]]:
    """The key of each column in the files, by its name in a trial and by (block, trial)."""
    expression, spelling = header_pattern(pattern), dict[str, str]()
    found = defaultdict[str, dict[tuple[int, int], str]](dict)
    for key, header in _spelt(cells).items():
        if (match := expression.fullmatch(header)) and name_key(match["column"]):
            name = spelling.setdefault(name_key(match["column"]), match["column"])
            step = (int(match.groupdict().get("block", 0)), int(match["trial"]))
            if step in found[name]:
                raise InputError(
                    f"{cells.files[0]} has two columns for {quoted(name)} on trial {step[1]}. "
                    "Rename or remove one."
                )
            found[name][step] = key
    # A question asked once, such as Q7_age, only looks like a trial's.
    repeated = {name: steps for name, steps in found.items() if len(steps) > 1}
    return repeated or found


def guess_pattern(cells: Cells) -> str | None:
    """The pattern that explains most headers, if any column comes for two trials or more."""
    votes = defaultdict[str, set[str]](set)
    for header in _spelt(cells).values():
        if len(header) > 200 or "{" in header:
            continue
        if match := _NUMBER_FIRST.fullmatch(header):
            votes[f"{match[1]}{{trial}}{match[2]}{{column}}"].add(header)
        if match := _NUMBER_LAST.fullmatch(header):
            votes[f"{{column}}{match[1]}{{trial}}"].add(header)
    scores = {}
    for pattern in sorted(votes, key=lambda each: -len(votes[each]))[:5]:
        lengths = [len(steps) for steps in _split(cells, pattern).values() if len(steps) > 1]
        # In 1_Q5 the trial is the number that is set apart, and not the question's.
        apart = 3 if re.search(r"^\{trial\}[\W_]\{|[._ ]\{trial\}[._ ]", pattern) else 1
        scores[pattern] = (apart * sum(lengths), max(lengths, default=0))
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and scores[best][0] else None


def lengthen(cells: Cells, pattern: str) -> None:
    """Give each trial a row, with a column `trial`. A person's other cells are on each of them."""
    found = _split(cells, pattern)
    if not found:
        raise InputError(
            f"{cells.files[0]}: no header fits `wide: {pattern}`. Correct the column map. "
            f"The columns are {listed(cells.headers.values(), 30)}."
        )
    steps = sorted(set().union(*found.values()))
    people, wide = len(cells.text), cells.text
    used = {key for keys in found.values() for key in keys.values()}
    refuse_oversize(cells.files[0], people * len(steps), len(found) + wide.shape[1] - len(used))
    blank, long = pd.Series("", index=wide.index, dtype="str"), {}
    by_person = np.arange(people * len(steps)).reshape(len(steps), people).T.ravel()
    for name, by_step in found.items():
        stacked = pd.concat([wide[by_step[step]] if step in by_step else blank for step in steps])
        long[name] = stacked.take(by_person).reset_index(drop=True)
    played = (pd.DataFrame(long) != "").any(axis=1).to_numpy()
    numbers = {"trial": 1, "block": 0} if "{block}" in pattern else {"trial": 1}
    for name, index in numbers.items():
        if name not in map(name_key, long):
            long[name] = pd.Series(np.tile([step[index] for step in steps], people)).astype("str")
    cells.leave_out(pd.Series(~played.reshape(people, -1).any(axis=1)), "no trial was played")
    keys = {name_key(name): name for name in long}
    rest = [key for key in cells.headers if key not in used and key not in keys]
    cells.text = wide[rest]
    cells.take_rows(np.flatnonzero(played) // len(steps))
    cells.text = cells.text.assign(**{k: long[n][played].to_numpy() for k, n in keys.items()})
    cells.text, cells.lengthened = cells.text.astype("str"), True
    cells.headers = {key: cells.headers[key] for key in rest} | keys
    cells.keys_by_file = [[*(k for k in own if k in rest), *keys] for own in cells.keys_by_file]
    cells.notes.append(
        f"{counted(people, 'row')} with up to {counted(len(steps), 'trial')} each were read as "
        f"one row a trial, with the columns {listed(found)}."
    )
