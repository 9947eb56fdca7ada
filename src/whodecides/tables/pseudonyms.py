"""Names that stand for the ids which our server collected, in everything that may be published."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

_PSEUDONYM = re.compile(r"p\d{4,}-[0-9a-f]{6}")
_UNMISTAKABLE = 8
_PRIVATE: dict[str, tuple[str, ...]] = {}
"""By pseudonym, the person's id and then their session's. This is kept apart from any table, so
that no copy of one can carry it into a file."""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def scripted_secret(name: str) -> str:
    """What a rehearsal's participant sends in place of a browser's random secret."""
    return f"simulated-session-{name}"


def pseudonym(header: Mapping[str, Any]) -> str:
    """From a session's first line. Its secret keeps a list of ids from being matched to results."""
    real, secret = header["participant"], header.get("secret_sha256")
    if header["simulated"] and secret == _digest(scripted_secret(real)):
        return str(real)  # our own script made it up
    name = f"p{header['number']:04}-{_digest(f'{secret} {real}')[:6]}"
    _PRIVATE[name] = (real, *filter(None, [header.get("session_id")]))
    return name


def is_pseudonym(name: str) -> bool:
    return _PSEUDONYM.fullmatch(name) is not None


def private_ids(name: str) -> tuple[str, ...]:
    """The real id and the session's, if this process has read that person's session."""
    return _PRIVATE.get(name, ())


def holds_private_ids(column: pd.Series, names: pd.Series) -> bool:
    """Whether text about people gives any away. `names` is each row's pseudonym, or NaN."""
    secrets = {each for name in names.dropna() for each in private_ids(name)}
    text = "\n".join(column).casefold()
    words = set(re.findall(r"\w[\w.-]*\w", text))
    for secret in map(str.casefold, secrets):
        if (len(secret) >= _UNMISTAKABLE and secret in text) or (
            secret in words and not secret.isdigit()
        ):
            return True
    # An id such as 23 may be somebody's age too, but not everybody's own.
    own = [cell in private_ids(name) for cell, name in zip(column, names.fillna(""), strict=True)]
    return sum(own) > max(1, names.count() / 2)
