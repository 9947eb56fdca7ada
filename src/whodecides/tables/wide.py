"""One row a person, as Qualtrics and oTree export, turned into one row a trial."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import reduce

import numpy as np
import pandas as pd

from whodecides._support.errors import InputError
from whodecides.tables.cells import Cells
from whodecides.tables.declared import Declared
from whodecides.tables.records import refuse_oversize
from whodecides.tables.spelling import (
    counted,
    is_missing,
    is_number,
    listed,
    name_key,
    plain,
    quoted,
)

_BRACKETED = re.compile(r"\[(.*)\]|c\((.*)\)", re.DOTALL)
_SEPARATORS = (";", "|", ",")
_NOT_BY_CHANCE = 4
"""Shorter lists may be a decimal comma, 1,234,567, or the ticked boxes of a question."""
LISTS = "lists"
"""In place of a pattern, where no header is numbered and each cell lists a person's trials."""
Steps = dict[str, dict[tuple[int, int], str]]
_QUESTIONNAIRE = re.compile(r"trust|scale|survey|quest|attitude|bfi|tipi|nfc|tlx|^q$")
_NUMBER_FIRST = re.compile(r"(\D*)\d{1,6}([\W_]*)[^\W\d_].*", re.DOTALL)
_NUMBER_LAST = re.compile(r".*?[^\W_]([\W_]+(?:[tTrR]|[Tt]rial_?|[Rr]ound_?)?|)\d{1,6}", re.DOTALL)


def items_in(cell: str) -> list[str]:
    """A last separator adds no item."""
    inside = match[match.lastindex or 0] if (match := _BRACKETED.fullmatch(cell)) else cell
    if re.search(r"[\[{<]", inside):
        return [cell]
    spaced = None if all(map(is_number, inside.split())) else ";"
    items = inside.split(next((mark for mark in _SEPARATORS if mark in inside), spaced))
    items = items[:-1] if items and not items[-1].strip() else items
    return [item.strip().strip("'\"") for item in items]


def lists_in(column: pd.Series) -> pd.Series:
    """The items of each cell that is not empty."""
    texts = pd.Series(plain(column.tolist()), index=column.index, dtype=object)
    return texts[~texts.map(is_missing).astype(bool)].map(items_in)


def spread(cells: Cells, key: str, trials: int, wanted: bool) -> list[pd.Series] | None:
    """The column's cells for each trial, if it holds such lists. A map may have `wanted` it."""
    lists = lists_in(cells.text[key])
    lengths = lists.map(len)
    if lists.empty or trials < 2:
        return None
    if wanted:
        numbers = cells.clean(cells.text[key])[lists.index].map(is_number)  # 1,5 or 1,250
        listing = not (trials == 2 and numbers.all()) and (lengths >= min(trials, 3)).mean() >= 0.5
    else:
        listing = trials >= _NOT_BY_CHANCE and (lengths == trials).all()
        listing = listing and not any(" " in item for items in lists for item in items)
    if not listing:
        return None
    cells.refuse(
        lengths != trials,
        lambda row: (
            f"{quoted(cells.headers[key])} lists {counted(lengths[row], 'value')} for "
            f"{trials} trials, so it is not known which is whose. Give one for each trial, with "
            "NA where there is none."
        ),
    )
    table = pd.DataFrame(lists.tolist(), index=lists.index, dtype="str")
    return [table[step].reindex(cells.text.index, fill_value="") for step in table]


def usual_length(cells: Cells, keys: list[str]) -> int:
    """Of the longest lists in these columns."""
    lengths = (lists_in(cells.text[key]).map(len) for key in keys)
    return max((int(each.mode().max()) for each in lengths if len(each)), default=0)


def header_pattern(pattern: str) -> re.Pattern[str]:
    """`{trial}_{column}` as a regular expression. `{block}` is a second number."""
    fields = {"{trial}": r"\d{1,9}", "{block}": r"\d{1,9}", "{column}": ".+?"}
    parts = re.split(r"(\{trial\}|\{block\}|\{column\})", pattern)
    used = sorted(part for part in parts if part in fields)
    if used not in (["{column}", "{trial}"], ["{block}", "{column}", "{trial}"]):
        raise ValueError('should hold {trial} and {column} once each, as in "{trial}_{column}"')
    groups = (f"(?P<{p[1:-1]}>{fields[p]})" if p in fields else re.escape(p) for p in parts)
    return re.compile("".join(groups), re.IGNORECASE | re.DOTALL)


def _split(cells: Cells, pattern: str) -> Steps:
    """The key of each column in the files, by its name in a trial and by (block, trial)."""
    expression, spelling = header_pattern(pattern), dict[str, str]()
    found = defaultdict[str, dict[tuple[int, int], str]](dict)
    for key in cells.headers:
        if (match := expression.fullmatch(cells.spelt(key))) and name_key(match["column"]):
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
    for header in map(cells.spelt, cells.headers):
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


def _without_questionnaires(found: Steps, wanted: Collection[str]) -> Steps:
    """Items such as trust1 to trust3 count from 1 like trials, but to another number."""
    sure = [set(steps) for name, steps in found.items() if name_key(name) in wanted]
    likely = [name for name in found if not _QUESTIONNAIRE.search(name_key(name))] or list(found)
    shapes = Counter(frozenset(found[name]) for name in likely)
    commonest = max(shapes, key=lambda each: (len(each) * shapes[each], len(each)))
    trials = set().union(*sure) or set(commonest)

    def is_a_trial_s(name: str, steps: set[tuple[int, int]]) -> bool:
        from_one = steps == {(0, number + 1) for number in range(len(steps))}
        return name_key(name) in wanted or steps == trials or (steps < trials and not from_one)

    return {name: steps for name, steps in found.items() if is_a_trial_s(name, set(steps))}


def _columns_of_trials(cells: Cells, pattern: str, wanted: Collection[str]) -> Steps:
    if pattern == LISTS:
        return {}
    if not (found := _split(cells, pattern)):
        raise InputError(
            f"{cells.files[0]}: no header fits `wide: {pattern}`. Correct the column map. "
            f"The columns are {listed(cells.headers.values(), 30)}."
        )
    kept = _without_questionnaires(found, wanted) if pattern.endswith("{trial}") else found
    if others := [cells.headers[key] for n in found if n not in kept for key in found[n].values()]:
        cells.notes.append(
            f"These are taken as a person's answers, as their numbers are not those of the trials: "
            f"{listed(others)}. If they are trials', name them without the number under `other` "
            "in a column map."
        )
    return kept


def lengthen(
    cells: Cells, pattern: str, wanted: Collection[str] = (), whole: Collection[str] = ()
) -> None:
    """Give each trial a row, with a column `trial`. A person's other cells are on each of them.

    The name keys in `wanted` are known to be about trials, and those in `whole` are no lists.
    """
    found, people, wide = _columns_of_trials(cells, pattern, wanted), len(cells.text), cells.text
    used = {key for keys in found.values() for key in keys.values()}
    free = [key for key in cells.headers if key not in used and key not in whole]
    steps = sorted(set().union(*found.values()))
    if pattern == LISTS:
        count = usual_length(cells, [key for key in free if key in wanted] or free)
        steps = [(0, number + 1) for number in range(count)]
    blank = pd.Series("", index=wide.index, dtype="str")
    by_step = {
        name: [wide[keys[step]] if step in keys else blank for step in steps]
        for name, keys in found.items()
    }
    lists = {key: x for key in free if (x := spread(cells, key, len(steps), key in wanted))}
    if not (found or lists):
        raise InputError(
            f"{cells.files[0]}: no column holds a list with a value for each trial. "
            "Correct `wide` in the column map."
        )
    by_step |= {cells.headers[key]: columns for key, columns in lists.items()}
    used |= set(lists)
    refuse_oversize(cells.files[0], people * len(steps), len(by_step) + wide.shape[1] - len(used))
    by_person = np.arange(people * len(steps)).reshape(len(steps), people).T.ravel()
    long = {n: pd.concat(x).take(by_person).reset_index(drop=True) for n, x in by_step.items()}
    played = (pd.DataFrame(long)[list(found or long)] != "").any(axis=1).to_numpy()
    numbers = {"trial": 1, "block": 0} if "{block}" in pattern else {"trial": 1}
    for name, index in numbers.items():
        if name not in map(name_key, long):
            long[name] = pd.Series(np.tile([step[index] for step in steps], people)).astype("str")
    cells.leave_out(pd.Series(~played.reshape(people, -1).any(axis=1)), "no trial was played")
    _share_labels(cells, found)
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
        f"one row a trial, with the columns {listed(by_step)}."
    )


def _share_labels(cells: Cells, found: Steps) -> None:
    """What the columns of single trials declare holds for the column that they become."""
    for name, keys in found.items():
        if not (each := [cells.declared[key] for key in keys.values() if key in cells.declared]):
            continue
        shared = reduce(Declared.joined, each)
        if any(shared.labels[code] != x for one in each for code, x in one.labels.items()):
            raise InputError(
                f"{cells.files[0]}: the codes of {quoted(name)} have other labels on some trials. "
                "Label them alike."
            )
        cells.declared[name_key(name)] = shared
