"""The column map: what a user writes to say how a file becomes the trial table."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from whodecides.errors import InputError
from whodecides.files import PathLike
from whodecides.settings.base import Settings, parse
from whodecides.trials.files.spelling import comparable
from whodecides.trials.names import STANDARD, name_key, quoted
from whodecides.yaml_files import read_yaml

FORMAT_VERSION = "1"


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Texts = Annotated[list[str], BeforeValidator(_as_list)]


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


class Rule(Settings):
    """Where a column's values come from. A bare name stands for `from`."""

    source: str | None = Field(default=None, alias="from", min_length=1)
    constant: str | None = None
    file_name: bool = False
    row_order: bool = False
    starts_at: Condition = Field(default={})
    values: dict[str, str] = Field(default={})
    contains: str | None = Field(default=None, min_length=1)
    levels: list[str] = Field(default=[])
    reverse: tuple[float, float] | None = None
    where: Condition = Field(default={})
    otherwise: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare_name(cls, value: Any) -> Any:
        if value == "":
            raise ValueError("is empty. Name a column of the file, or remove the line")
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
        if sum(map(bool, origins)) != 1 and not (self.starts_at and not any(origins)):
            raise ValueError("needs exactly one of `from`, `constant`, `file_name` and `row_order`")
        if sum(map(bool, (self.values, self.contains, self.levels))) > 1:
            raise ValueError("takes only one of `values`, `contains` and `levels`")
        if self.otherwise is not None and not self.where:
            raise ValueError("`otherwise` needs a `where`")
        for texts in (self.values, self.levels):
            if len({comparable(text) for text in texts}) < len(texts):
                raise ValueError("lists one value twice, perhaps in two spellings. Remove one")
        return self

    def columns(self) -> list[str]:
        return [*([self.source] if self.source else []), *self.where, *self.starts_at]


class ColumnMap(Settings):
    version: str = FORMAT_VERSION
    sheet: str | None = None
    decimal: Literal[".", ","] | None = None
    keep: Condition = Field(default={})
    join_rows: bool = False
    ignore: Texts = Field(default=[])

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

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.trial and self.order:
            raise ValueError("give `trial` or `order`, not both")
        taken = {name_key(name) for name in STANDARD} | {""}
        for name in self.other:
            if name_key(name) in taken:
                raise ValueError(f"other: the name {quoted(name)} is taken. Choose another")
            taken.add(name_key(name))
        for name, rule in self.rules():
            if rule.starts_at and name != "trial":
                raise ValueError(f"{name}: `starts_at` belongs under `trial`")
        return self

    def rules(self) -> Iterator[tuple[str, Rule]]:
        yield from ((name, rule) for name in STANDARD if (rule := getattr(self, name)))
        yield from (("order", rule) for rule in self.order)
        yield from self.other.items()

    def columns(self) -> list[str]:
        """Every column that the files must have."""
        return [*self.keep, *(name for _, rule in self.rules() for name in rule.columns())]


def read_column_map(path: PathLike) -> ColumnMap:
    if not (content := read_yaml(path, all_text=True)):
        raise InputError(f"{path} is empty. A column map has lines such as `participant: id`.")
    # Before all else, since a later format may have keys that this one lacks.
    if comparable(version := str(content.get("version", FORMAT_VERSION))) != FORMAT_VERSION:
        raise InputError(
            f"{path}: version: this whodecides reads column maps of format {FORMAT_VERSION}, "
            f"not {quoted(version)}. Upgrade it."
        )
    return parse(ColumnMap, content, str(path))
