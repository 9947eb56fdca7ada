"""What all settings share: strict keys, and errors that say how to mend them."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from whodecides._support.errors import InputError
from whodecides._support.files import SETTINGS_FILE, write_text

FORMAT_VERSION = 2
"""Of config files."""
MEMORY_LIMIT_MB = 16_000
"""Settings under which a single job would need more are refused."""


def _refuse_yes_no(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _none_from_text(value: Any) -> Any:
    return None if isinstance(value, str) and value.lower() in ("none", "null", "") else value


Number = Annotated[float, BeforeValidator(_refuse_yes_no)]
Whole = Annotated[int, BeforeValidator(_refuse_yes_no)]
Name = Annotated[str, BeforeValidator(str)]
"""YAML reads some names as numbers, and Python gives files as paths."""
Probability = Annotated[Number, Field(ge=0, le=1)]
Positive = Annotated[Number, Field(gt=0)]
Count = Annotated[Whole, Field(ge=1)]
NoneFromText = BeforeValidator(_none_from_text)
"""For optional settings: `--config` passes nested values as text, and people type `none`."""


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        if values is None:  # a heading whose entries are all commented out
            return {}
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if isinstance(values, Mapping) else ():
            if key not in known:
                close = difflib.get_close_matches(str(key).lower(), known, n=1)
                hint = f"Did you mean `{close[0]}`?" if close else f"Known: {', '.join(known)}."
                raise ValueError(f"unknown key `{key}`. {hint}")
        return values

    @classmethod
    def of(cls, given: Any, **changes: Any) -> Self:
        """From an argument: such settings, a dict of some of them, or None for the defaults."""
        return parse(cls, given).changed(**changes)

    def changed(self, **changes: Any) -> Self:
        """A validated copy. Nested settings change key by key."""
        return parse(type(self), merge(self.model_dump(), changes))


AnySettings = TypeVar("AnySettings", bound=Settings)


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = merge(base[key], value) if both_nested else value
    return merged


def _describe(problem: ErrorDetails) -> str:
    key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in problem["loc"]).lstrip(".")
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ").rstrip(".")
    if problem["type"] == "model_type":
        message = "should hold indented `key: value` lines"
    if problem["type"] not in ("value_error", "missing"):
        message = f"{message}, but is {str(problem['input'])[:60]}"
    ending = "" if message.endswith("?") else "."
    return f"{key}: {message}{ending}" if key else f"{message}{ending}"


def parse(kind: type[AnySettings], values: Any, source: str = "") -> AnySettings:
    """Validate `values`, or raise an `InputError` that names `source` and the first bad key."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        problem = _describe(error.errors()[0])
        raise InputError(f"{source}: {problem}" if source else problem) from None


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


def write_settings(folder: Path, seed: int, **groups: Any) -> None:
    """Write the settings behind a result, as a file that `--configfile` takes."""
    settings = {"version": FORMAT_VERSION, "seed": seed, **groups}
    text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
    write_text(folder / SETTINGS_FILE, text)
