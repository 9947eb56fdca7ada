"""Checks of settings that are lists."""

from typing import Any

from pydantic import AfterValidator


def distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice. Remove the repeat")
    return values


Distinct = AfterValidator(distinct)
