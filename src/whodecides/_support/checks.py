"""Checks of arguments. Compiled code trusts what it is given, so nothing may reach it unchecked."""

import math
from numbers import Integral, Number, Real
from typing import Any

import numpy as np

from whodecides._support.errors import InputError
from whodecides._support.settings import AnySettings

LARGEST_WHOLE = 2**62


def require(condition: Any, message: str) -> None:
    if condition is not True and not np.all(condition):
        raise InputError(message)


def shown(value: Any) -> str:
    """A user's value, short enough for a message."""
    value = value.item() if isinstance(value, np.generic) else value
    parts = value if type(value) in (tuple, list) and len(value) <= 6 else [value]
    if all(part is None or isinstance(part, str | Number) for part in parts):
        return repr(value)[:100]
    return f"a {type(value).__name__}"


def is_number(value: Any) -> bool:
    finite = isinstance(value, Integral) or (isinstance(value, Real) and math.isfinite(value))
    return finite and not isinstance(value, bool)


def whole_number(name: str, value: Any, least: int = 0, most: int = LARGEST_WHOLE) -> int:
    """`value` as an int. A float such as 1e4 is whole too."""
    if is_number(value) and value == int(value) and least <= value <= most:
        return int(value)
    span = f", {least} or more" if most == LARGEST_WHOLE else f" from {least} to {most:,}"
    raise InputError(f"`{name}` must be a whole number{span}, not {shown(value)}.")


def number_within(name: str, value: Any, least: float, most: float = math.inf) -> float:
    if is_number(value) and least <= value <= most:
        return float(value)
    span = f", {least:g} or more" if most == math.inf else f" from {least:g} to {most:g}"
    raise InputError(f"`{name}` must be a number{span}, not {shown(value)}.")


def checked_seed(seed: Any) -> int:
    if is_number(seed) and seed == int(seed):
        return int(seed)
    raise InputError(f"`seed` must be a whole number, not {shown(seed)}.")


def checked_settings(kind: type[AnySettings], settings: Any) -> AnySettings:
    """`settings`, or the defaults for None."""
    if settings is None:
        return kind()
    if not isinstance(settings, kind):
        raise InputError(
            f"`settings` must be made with {kind.__name__}(...), but is {shown(settings)}."
        )
    return settings
