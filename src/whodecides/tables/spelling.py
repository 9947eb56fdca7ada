"""The many ways to write a header, nothing, yes, no and a number, each brought to one."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal

import numpy as np
import pandas as pd

from whodecides._support.files import unguard_formulas

CONDITION_NAME = re.compile(r"cond|group|treat|^arm$|^between$|^within$|manipulation")
"""Searched for in a name key."""
_MISSING = {"", "na", "n/a", "#n/a", "#na", "<na>", "nan", "null", "none", "undefined", "[]", "\\n"}
# Among words these can be an answer or the name of a condition. Among numbers they cannot.
_MISSING_AMONG_NUMBERS = {"none", "-", "--", "–", "—", ".", "?", "#NULL!", "#DIV/0!", "#VALUE!"}
_YES = ("yes", "true", "wahr", "vrai", "verdadero")  # Excel translates TRUE and FALSE
_NO = ("no", "false", "falsch", "faux", "falso")
YES_NO = dict.fromkeys(_YES, "1") | dict.fromkeys(_NO, "0")

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_DIGITS = r"[+-]?[0-9]*{0}[0-9]+(?:[eE][+-]?[0-9]+)?\s?%?"
_GROUPED = r"[+-]?[1-9][0-9]{{0,2}}(?:[{0} '’\u00a0\u202f][0-9]{{3}})+(?:{1}[0-9]+)?"
_OTHER = {".": ",", ",": "."}
_DECIMAL = {mark: re.compile(_DIGITS.format(re.escape(mark))) for mark in _OTHER}
_THOUSANDS = {m: re.compile(_GROUPED.format(other, re.escape(m))) for m, other in _OTHER.items()}
AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_AS_ASCII = str.maketrans("−－．，０１２３４５６７８９", "--.,0123456789")
RANK = re.compile(r"[0-9]{1,9}(?=\s*[:=)–-]?\s+\D|[:=)]\s|\.\s)")  # as in "1 - guessing"
_NEGATIVE = re.compile(r"\(([0-9][0-9.,]*)\)|([0-9][0-9.,]*)-")
_ONE_ITEM_LIST = re.compile(r"""\[u?(?:'([^']*)'|"([^"]*)"|([0-9.eE+-]+))\]""")


def name_key(header: str) -> str:
    """What is left of a header without its case and spacing."""
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "", unicodedata.normalize("NFC", header)).casefold()


def tidy_name(header: str) -> str:
    return "_".join(unicodedata.normalize("NFC", header).lower().split())


def quoted(text: object) -> str:
    """A user's text for a message: short, with control characters made visible."""
    text = str(text)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listed(texts: Iterable[object], most: int = 12) -> str:
    items = list(texts)
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(quoted(item) for item in items[:most]) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def per_value(column: pd.Series, change: Callable[[list[str]], Iterable[object]]) -> pd.Series:
    """Apply `change` to the distinct values alone, which are few in most columns."""
    codes, values = column.array.factorize()
    changed = pd.Series(list(change(values.tolist())), dtype=None if len(values) else "str")
    return pd.Series(changed.array.take(codes), index=column.index, copy=False)


def is_number(text: str) -> bool:
    return len(text) < 400 and NUMBER.fullmatch(text) is not None


def is_missing(text: str) -> bool:
    return text != "none" and text.lower() in _MISSING


def plain(values: list[str]) -> list[str]:
    """Without padding, or the apostrophe that keeps a spreadsheet from running a formula."""
    values = [value.strip() for value in values]
    if any(value.startswith("'") for value in values):
        values = unguard_formulas(pd.DataFrame({"text": values}))["text"].tolist()
    return [value if value.isascii() else unicodedata.normalize("NFC", value) for value in values]


def decimal_marks(values: Iterable[str]) -> set[str]:
    """The marks that these values use for certain. 1,234 and 1.234 prove nothing."""
    marks = set()
    for value in values:
        for mark in _OTHER:
            if (
                mark in marks
                or mark not in value
                or AMBIGUOUS_NUMBER.fullmatch(text := value.strip())
            ):
                continue
            if _DECIMAL[mark].fullmatch(text) or _THOUSANDS[mark].fullmatch(text):
                marks.add(mark)
    return marks


def _with_decimal_point(text: str, marks: set[str]) -> str:
    """`text` as Python spells that number, or unchanged if it is not certainly one."""
    if AMBIGUOUS_NUMBER.fullmatch(text):
        mark = text[-4]
        if marks == {_OTHER[mark]}:
            return text.replace(mark, "")
        return text.replace(",", ".") if mark in marks else text
    if is_number(text):
        return text
    for mark in _OTHER:
        if _THOUSANDS[mark].fullmatch(text):
            return re.sub(rf"[^0-9+\-{mark}]", "", text).replace(",", ".")
    if not is_number(number := text.removesuffix("%").rstrip().replace(",", ".")):
        return text
    return str(Decimal(number) / 100) if text.endswith("%") else number


def _with_its_minus(text: str, marks: set[str]) -> str:
    """Accountants write −20 as (20), and some programs as 20-."""
    if not (match := _NEGATIVE.fullmatch(text)):
        return text
    number = _with_decimal_point(match[1] or match[2], marks)
    return f"-{number}" if is_number(number) else text


def _without_wrapping(text: str) -> str:
    if text.startswith("[") and (match := _ONE_ITEM_LIST.fullmatch(text)):  # PsychoPy's ['left']
        text = match[match.lastindex or 0]
    return "" if is_missing(text) else text


def clean_column(
    column: pd.Series, decimal: str | None, marks_elsewhere: Callable[[], set[str]]
) -> pd.Series:
    """Text in which nothing is "" and a number has a decimal point and no grouping.

    Whether 1,234 is about one or about a thousand is settled by `decimal`, else by the rest of
    the column, else by the other columns. If they are all silent it stays text.
    """

    def clean(values: list[str]) -> list[str]:
        values = [_without_wrapping(value) for value in plain(values)]
        signed = [value if value.isascii() else value.translate(_AS_ASCII) for value in values]
        marks = {decimal} if decimal else set()
        if not marks and any(map(AMBIGUOUS_NUMBER.fullmatch, signed)):
            marks = decimal_marks(signed) or marks_elsewhere()
        numbers = [_with_decimal_point(value, marks) for value in signed]
        words = {value for value in numbers if value and not is_number(value)}
        rest = words - _MISSING_AMONG_NUMBERS
        if rest and all(map(_NEGATIVE.fullmatch, rest)) and any(map(is_number, numbers)):
            numbers = [_with_its_minus(value, marks) for value in numbers]
            words = {value for value in numbers if value and not is_number(value)}
        if all(word in _MISSING_AMONG_NUMBERS or word.lower() in YES_NO for word in words):
            only_words = not any(n and n not in _MISSING_AMONG_NUMBERS for n in numbers)
            if not only_words:
                return ["" if value in _MISSING_AMONG_NUMBERS else value for value in numbers]
        return [old if new in words else new for old, new in zip(values, numbers, strict=True)]

    return per_value(column, clean)


def is_code(text: str) -> bool:
    """Digits that would lose something as a number: 007, or an id too long for a float."""
    return text.isdigit() and ((text[0] == "0" and len(text) > 1) or len(text) > 15)


def comparable(text: str) -> str:
    """Equal for two cells that say the same: 1, 1.0 and TRUE, or Left and left."""
    if is_number(text) and not is_code(text):
        return f"{float(text):z.15g}"
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    folded = folded[:-1] if folded.endswith(".") and folded[-2:-1].isalpha() else folded
    return YES_NO.get(folded, folded)


def comparables(column: pd.Series) -> pd.Series:
    return per_value(column, lambda values: map(comparable, values))


def without_labels(column: pd.Series) -> pd.Series:
    """`1` for `1 - guessing`. Other cells stay as they are."""
    return per_value(column, lambda texts: (m[0] if (m := RANK.match(t)) else t for t in texts))


def to_numbers(column: pd.Series) -> pd.Series:
    """NaN where the text is not a finite number."""
    codes, texts = column.array.factorize()
    numbers = np.array([float(t) if is_number(t) else np.nan for t in texts.tolist()], dtype=float)
    numbers[np.isinf(numbers)] = np.nan
    return pd.Series(numbers[codes], index=column.index)


def plain_among_percentages(typed: pd.Series, numbers: pd.Series) -> pd.Series:
    """The numbers above 1 with no % sign, if others have one."""
    signed = typed.str.contains("%", regex=False) & numbers.notna()
    return ~signed & (numbers.abs() > 1) & signed.any()
