"""What a file says of a column itself: SPSS's labels, or the levels of a pandas Categorical."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from whodecides.tables.flaws import MISSING_CODES
from whodecides.tables.spelling import YES_NO, comparable, is_missing, is_number

LEVEL_ORDER = "level_order"
"""The column in which a CSV file of ours keeps its factors' levels, as JSON."""
MOST_LEVELS = 30
_LEVEL_ORDER_VERSION = 1
_NO_ANSWER = re.compile(
    r"missing|refus|declin|skip|time.?out|no (answer|response)|not (answered|applicable)"
    r"|(don.?t|do not) know|prefer not|keine angabe",
    re.IGNORECASE,
)
_GRADED = re.compile(
    r"^\d|agree|likely|never|always|often|\b(very|strongly|somewhat|extremely|slightly|at all)\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(
    r"\b(no|not|never|none|without|wrong|error|false|free|nein|nicht|falsch|non|nee|nie)\b|n['’]t\b"
    r"|\b(in(correct|accurate)|un(asked|aided|forced))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Declared:
    labels: Mapping[str, str]
    """By the text of the cell, in the file's order."""
    factor: bool
    """Otherwise the cells are numbers, of which some have a name."""
    ordered: bool
    coded: bool = False
    """Whether the cells are SPSS's codes, and not the labels themselves."""

    @classmethod
    def of_levels(cls, levels: list[str], ordered: bool) -> "Declared":
        return cls({level: level for level in levels if level}, True, ordered)

    def code_of(self, text: str) -> str:
        """The cell that a user means by a code or by a label."""
        if text in self.labels:
            return text
        codes = (c for c, label in self.labels.items() if label.casefold() == text.casefold())
        return next(codes, text)

    def levels(self, column: pd.Series) -> pd.Series:
        """As a Categorical. Values that were not declared come last."""
        labels = dict(self.labels)
        labels |= {text: text for text in sorted(set(column.unique()) - {*labels, ""})}
        kind = pd.CategoricalDtype(list(dict.fromkeys(labels.values())), self.ordered)
        return column.map(labels).astype("str").astype(kind)

    def yes_and_no(self) -> dict[str, str] | None:
        """1 or 0 by code, if the labels say which is which."""
        if not self.coded:
            return None
        said = {code: YES_NO.get(label.lower()) for code, label in self.labels.items()}
        if len(said) == 2 and None in said.values():
            said = {c: "0" if _NEGATED.search(x) else "1" for c, x in self.labels.items()}
        return {c: str(x) for c, x in said.items()} if set(said.values()) == {"0", "1"} else None

    def joined(self, later: "Declared") -> "Declared":
        """With the levels that only a later file has."""
        more = {code: label for code, label in later.labels.items() if code not in self.labels}
        return replace(self, labels={**self.labels, **more})


def spss_declaration(
    cells: set[str], labels: Mapping[str, str], measure: str
) -> tuple[Declared | None, list[str]]:
    """What a variable declares, and its codes whose label says that there was no answer."""
    numeric = all(map(is_number, [*cells, *labels]))
    unanswered = [
        code
        for code, label in labels.items()
        if (_NO_ANSWER.search(label) or (is_missing(label) and label != "None"))
        and is_number(code)
        and (float(code) < 0 or float(code) in MISSING_CODES or not cells <= set(labels))
        and label
    ]
    named = {code: label for code, label in labels.items() if label and code not in unanswered}
    codes = sorted({*named, *cells} - {*unanswered}, key=float if numeric else str)
    whole = bool(named) and set(codes) == set(named)
    graded = 2 * sum(bool(_GRADED.search(label)) for label in named.values()) > len(named)
    nominal = measure == "nominal" and numeric and len(codes) <= MOST_LEVELS
    factor = nominal or (whole and not (measure == "scale" and graded))
    if not (factor or named):
        return None, unanswered
    if factor:
        named = {code: named.get(code, code) for code in codes}
        if len(set(map(comparable, named.values()))) < len(named):
            named = {code: f"{code}: {label}" for code, label in named.items()}
    in_order = {code: named[code] for code in codes if code in named}
    return Declared(in_order, factor, measure == "ordinal", coded=True), unanswered


def level_order_text(columns: Mapping[str, Declared]) -> str:
    levels = {name: list(each.labels) for name, each in columns.items()}
    ordered = [name for name, each in columns.items() if each.ordered]
    content = {"version": _LEVEL_ORDER_VERSION, "levels": levels, "ordered": ordered}
    return json.dumps(content, ensure_ascii=False)


def is_level_order(text: str) -> bool:
    return text.startswith('{"version"')


def read_level_order(text: str) -> dict[str, Declared]:
    """Raises `ValueError`, with the cause, for anything but what `level_order_text` wrote."""
    try:
        content = json.loads(text)
        if content["version"] != _LEVEL_ORDER_VERSION:
            raise ValueError("is of a later format. Upgrade whodecides")
        return {
            name: Declared.of_levels(list(map(str, levels)), name in content["ordered"])
            for name, levels in content["levels"].items()
        }
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError, RecursionError):
        raise ValueError("is damaged. Write the table again, or delete that column") from None
