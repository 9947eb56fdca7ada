"""How a header is matched to a name, and how users' text stands in a message."""

import re
import unicodedata
from collections.abc import Iterable

CONDITION_NAME = re.compile(r"cond|group|treat|^arm$|^between$|^within$|manipulation")
"""Searched for in a name key."""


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
