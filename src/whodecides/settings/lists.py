"""Checks of settings that are lists."""

from typing import Any

from pydantic import AfterValidator, BeforeValidator, Field


def distinct(values: tuple[Any, ...]) -> tuple[Any, ...]:
    if len(set(values)) < len(values):
        raise ValueError("lists a value twice. Remove the repeat")
    return values


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _split_at_commas(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [value] if isinstance(value, int) else value


Listed = BeforeValidator(_split_at_commas)
OneOrMany = BeforeValidator(as_list)
Filled = Field(min_length=1)
Distinct = AfterValidator(distinct)
