"""The column map: what a user writes to say how a file becomes the trial table."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, read_yaml
from whodecides._support.settings import OneOrMany, Settings, as_list, parse
from whodecides.tables.spelling import comparable, is_missing
from whodecides.tables.wide import LISTS, header_pattern
from whodecides.trials.design import FORMAT_1, STANDARD, name_key, quoted

FORMAT_VERSION = "2"
RUN_CHOICES = ("longest", "first", "last", "all")


def as_yaml(value: Any) -> str:
    """On one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_yaml(k)}: {as_yaml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    if isinstance(value, bool | int | float):
        return f"{value:.15g}" if isinstance(value, float) else str(value).lower()
    if re.fullmatch(r"-?\w[\w.]*", value):
        return str(value)
    return json.dumps(value, ensure_ascii=not value.isprintable()).replace("`", "\\u0060")


Texts = Annotated[list[str], OneOrMany]


class Test(Settings):
    """What a cell must be. A bare value or list stands for `is`."""

    is_: Texts | None = Field(default=None, alias="is")
    not_: Texts | None = Field(default=None, alias="not")
    contains: str | None = Field(default=None, min_length=1)
    above: float | None = None
    below: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_value(cls, value: Any) -> Any:
        return {"is": value} if isinstance(value, str | list) else value


Condition = dict[str, Test]
"""Tests by column. All must hold."""


class Cut(Settings):
    """A threshold, and what lies on each side of it. A bare number stands for `at`."""

    at: float
    below: str = "0"
    above: str = "1"
    equal: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_number(cls, value: Any) -> Any:
        return {"at": value} if isinstance(value, str) else value


class Rule(Settings):
    """Where a column's values come from. A bare name stands for `from`, and a list for `parts`."""

    source: str | None = Field(default=None, alias="from", min_length=1)
    parts: list["Rule"] = Field(default=[])
    constant: str | None = None
    file_name: bool = False
    row_order: bool = False
    json_array: bool = False
    starts_at: Condition = Field(default={})
    key: str | None = Field(default=None, min_length=1)
    values: dict[str, str] = Field(default={})
    contains: str | None = Field(default=None, min_length=1)
    levels: list[str] = Field(default=[])
    percent_above: float | None = None
    reverse: tuple[float, float] | None = None
    fold: float | None = None
    cut: Cut | None = None
    empty: str | None = None
    carry: bool = False
    where: Condition = Field(default={})
    otherwise: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        if value == "":
            raise ValueError("is empty. Name a column of the file, or remove the line")
        if isinstance(value, list):
            return {"parts": value}
        return {"from": value} if isinstance(value, str) else value

    @field_validator("reverse", mode="before")
    @classmethod
    def _two_ends(cls, value: Any) -> Any:
        if not isinstance(value, list) or len(value) != 2:
            raise ValueError("should be the two ends of the scale, such as [1, 7]")
        return value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        origins = [self.source, self.constant is not None, self.file_name, self.row_order]
        origins += [self.json_array, bool(self.parts)]
        if sum(map(bool, origins)) != 1 and not (self.starts_at and not any(origins)):
            raise ValueError(
                "needs exactly one of `from`, `constant`, `file_name`, `row_order` and `json_array`"
            )
        if (self.key or self.percent_above is not None) and not self.source:
            raise ValueError("`key` and `percent_above` need a `from`")
        if self.contains and (self.values or self.levels):
            raise ValueError("takes `contains`, or `values` and `levels`, but not both")
        if self.otherwise is not None and not self.where:
            raise ValueError("`otherwise` needs a `where`")
        for texts in (self.values, self.levels):
            if len({comparable(text) for text in texts}) < len(texts):
                raise ValueError("lists one value twice, perhaps in two spellings. Remove one")
        return self

    def columns(self) -> list[str]:
        sources = [self.source] if self.source else [n for x in self.parts for n in x.columns()]
        return [*sources, *self.where, *self.starts_at]

    def changes_values(self) -> bool:
        """Whether it does more to its column than to leave cells out or fill them in."""
        steps = (self.key, self.contains, self.levels, self.reverse, self.cut)
        numeric = self.fold is not None or self.percent_above is not None
        return any(steps) or numeric or not all(map(is_missing, self.values.values()))

    def written(self) -> dict[str, Any]:
        """The rule as a map would state it."""
        return self.model_dump(by_alias=True, exclude_defaults=True)


class ColumnMap(Settings):
    version: str = "1"
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    keep: Condition = Field(default={})
    join_rows: bool = False
    ignore: Texts = Field(default=[])
    subfolders: bool | None = None
    wide: str | None = None
    runs: str | dict[str, Texts] | None = None
    answers: Literal["choices", "estimates"] | None = None

    participant: Rule | None = None
    trial: Rule | None = None
    order: list[Rule] = Field(default=[])
    asked: Rule | None = None
    own_correct: Rule | None = None
    advice_correct: Rule | None = None
    final_correct: Rule | None = None
    feedback: Rule | None = None
    truth: Rule | None = None
    initial: Rule | None = None
    advice: Rule | None = None
    final: Rule | None = None
    confidence: Rule | None = None
    coherence: Rule | None = None
    difficulty: Rule | None = None
    episode: Rule | None = None
    forced: Rule | None = None
    item: Rule | None = None
    adviser: Rule | None = None
    advice_confidence: Rule | None = None
    final_confidence: Rule | None = None
    other: dict[str, Rule] = Field(default={})

    @field_validator("trial", mode="before")
    @classmethod
    def _point_to_order(cls, value: Any) -> Any:
        if isinstance(value, list):
            raise ValueError("takes one column. For several, write `order: [block, trial]` instead")
        return value

    @field_validator("order", mode="before")
    @classmethod
    def _order_as_list(cls, value: Any) -> Any:
        return value if isinstance(value, list) else [value]

    @field_validator("wide")
    @classmethod
    def _is_a_pattern(cls, value: str) -> str:
        if value != LISTS:
            header_pattern(value)
        return value

    @field_validator("wide", mode="before")
    @classmethod
    def _is_quoted(cls, value: Any) -> Any:
        if not isinstance(value, str):
            raise ValueError('should be a pattern in quotes, such as "{trial}_{column}"')
        return value

    @field_validator("runs", mode="before")
    @classmethod
    def _chooses_runs(cls, value: Any) -> Any:
        each = [as_list(v) for v in value.values()] if isinstance(value, dict) else [value]
        for choice in each:
            numbers = isinstance(choice, list) and choice and isinstance(value, dict)
            numbers = numbers and all(re.fullmatch("[1-9][0-9]{0,8}", str(n)) for n in choice)
            if not numbers and as_list(choice) not in [[word] for word in RUN_CHOICES]:
                raise ValueError(
                    f"should be one of {', '.join(RUN_CHOICES)}, or give each id the number of "
                    "its run, as in {p2: 2}"
                )
        return value

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.trial and self.order:
            raise ValueError("give `trial` or `order`, not both")
        meant = [n for n in STANDARD if n in FORMAT_1 or self.version != "1" or getattr(self, n)]
        taken = {name_key(name) for name in meant} | {""}
        for name in self.other:
            if name_key(name) in taken:
                raise ValueError(f"other: the name {quoted(name)} is taken. Choose another")
            taken.add(name_key(name))
        for name, rule in self.rules():
            if rule.starts_at and name != "trial":
                raise ValueError(f"{name}: `starts_at` belongs under `trial`")
            if rule.parts and name not in ("participant", "item"):
                raise ValueError(f"{name}: takes one column. Only an id can be made of several")
            if rule.carry and name in ("trial", "order"):
                raise ValueError(f"{name}: `carry` would give all of a person's trials one place")
        return self

    @property
    def states_version(self) -> bool:
        return "version" in self.model_fields_set

    def rules(self) -> Iterator[tuple[str, Rule]]:
        yield from ((name, rule) for name in STANDARD if (rule := getattr(self, name)))
        yield from (("order", rule) for rule in self.order)
        yield from self.other.items()

    def columns(self) -> list[str]:
        """Every column that the files must have."""
        return [*self.keep, *(name for _, rule in self.rules() for name in rule.columns())]


def _as_typed(value: Any, depth: int = 0) -> Any:
    """A dict's values as the text that a file would hold."""
    if depth > 10:
        raise InputError("The column map is nested too deeply. Does it hold itself?")
    if isinstance(value, Mapping):
        return {"" if k is None else str(k): _as_typed(v, depth + 1) for k, v in value.items()}
    if isinstance(value, list | tuple | range):
        return [_as_typed(each, depth + 1) for each in value]
    return "" if value is None else str(value)


def read_column_map(given: PathLike | Mapping[str, Any]) -> ColumnMap:
    """A file that states no version is of format 1. A dict is of the current format."""
    if isinstance(given, Mapping):
        source, content = "The column map", {"version": FORMAT_VERSION} | _as_typed(given)
    elif isinstance(given, str | os.PathLike):
        source, content = str(given), read_yaml(given, all_text=True)
    else:
        raise InputError(f"A column map is a file or a dict, not this {type(given).__name__}.")
    if not content:
        raise InputError(f"{source} is empty. A column map has lines such as `participant: id`.")
    # Before all else, since a later format may have keys that this one lacks.
    if (version := comparable(str(content.get("version", "1")))) not in ("1", FORMAT_VERSION):
        raise InputError(
            f"{source}: version: this whodecides reads column maps of formats 1 and "
            f"{FORMAT_VERSION}, not {quoted(version)}. Upgrade it."
        )
    return parse(
        ColumnMap, content | ({"version": version} if "version" in content else {}), source
    )
