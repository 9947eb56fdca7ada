"""Which cells of a column of words are one label, and which words for nothing name a level."""

import re
import unicodedata
from collections import defaultdict

import pandas as pd

from whodecides.tables.cells import Cells
from whodecides.tables.declared import MOST_LEVELS
from whodecides.tables.spelling import (
    CONDITION_NAME,
    is_number,
    listed,
    name_key,
    per_value,
    plain,
    quoted,
)

_WHOLE = re.compile(r"(-?\d+)[.,]0+")
_FEW = 0.1
_MAY_BE_A_LEVEL = ("None", "NONE", "NA", "na", "N/A", "n/a")


def whole_numbers_plain(column: pd.Series) -> pd.Series:
    """A spreadsheet's 3.0 is the label 3."""
    return per_value(column, lambda xs: (m[1] if (m := _WHOLE.fullmatch(x)) else x for x in xs))


def label_key(text: str) -> str:
    """Equal for labels that differ only in case, spacing or a final full stop."""
    text = match[1] if (match := _WHOLE.fullmatch(text)) else text
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".") or text


def _case_is_meant(spellings: list[str]) -> bool:
    """As in aB and Ab, or in random ids. Nobody types a word so by mistake."""
    odd = {
        x.rstrip(".")
        for x in spellings
        if x not in (x.lower(), x.upper(), x.title(), x.capitalize())
    }
    return len({" ".join(x.split()) for x in odd}) > 1 or any(len(x) <= 2 for x in odd)


def one_spelling(
    cells: Cells, name: str, column: pd.Series, meaning: pd.Series | None = None
) -> pd.Series:
    """Each label in its commonest spelling, with a warning. `meaning` is a cleaner `column`."""
    counts, groups = column.value_counts(), defaultdict[str, list[str]](list)
    first = ~column.duplicated()
    meant = dict(zip(column[first], (column if meaning is None else meaning)[first], strict=True))
    for label in sorted(counts.index, key=lambda x: (x.endswith("."), -counts[x], x)):
        groups[label_key(meant[label])].append(label)
    alike = [each for each in groups.values() if len(each) > 1 and not _case_is_meant(each)]
    if not alike:
        return column
    usual = {label: each[0] for each in alike for label in each[1:]}
    changed = column.isin(usual)
    examples = "; ".join(f"{listed(each[1:], 3)} as {quoted(each[0])}" for each in alike[:5])
    cells.warn(
        f"In {quoted(name)}, labels that differ only in spelling are read as one: {examples}, "
        f"first in {cells.place(int(changed.idxmax()))}. If they do differ, rename them."
    )
    return column.mask(changed, column.map(usual))


def with_level_words(
    cells: Cells, name: str, typed: pd.Series, cleaned: pd.Series, person: pd.Series | None = None
) -> pd.Series:
    """`cleaned`, with None or NA put back where it names a condition and is no gap.

    A condition is had by whole people, or is as common as the others. Without `person`, each row
    stands alone.
    """
    if not (gaps := cleaned == "").any() or not typed[gaps].str.contains("[nN]").any():
        return cleaned
    typed, others = per_value(typed, plain), cleaned[~gaps].value_counts()
    named = bool(CONDITION_NAME.search(name_key(name)))
    numbers = any(map(is_number, others.index[:MOST_LEVELS]))
    if not 0 < len(others) <= MOST_LEVELS or (numbers and not named):
        return cleaned
    for word in _MAY_BE_A_LEVEL:
        if not (has := gaps & (typed == word)).any():
            continue
        common, none = has.sum() >= others.mean() / 2, word.lower() == "none"
        written_for_gaps = word in cells.gap_words(str(typed.name))
        # A few people's unanswered question is no condition.
        plausible = not numbers and (named or has.mean() >= _FEW or (none and not written_for_gaps))
        if person is None:
            is_level = common or plausible
        else:
            own = has[typed != ""].groupby(person).agg(["mean", "sum"]).query("sum > 0")
            whole = (own["mean"] == 1).all() and own["sum"].max() > 1
            is_level = whole and (common or plausible or (none and named))
            is_level = is_level or (common and (named or none) and not written_for_gaps)
        if is_level:
            cleaned = cleaned.mask(has, word)
            said = f"{quoted(word)} in {quoted(name)} is read as a level, and not as a gap."
            if none:
                cells.notes.append(said)
            else:
                cells.warn(f"{said} If it stands for missing, empty those cells.")
    return cleaned
