"""A lab's own items, in place of dots."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image

from whodecides._support.errors import InputError
from whodecides._support.provenance import digest
from whodecides.experiment.settings import ExperimentSettings, Scale
from whodecides.experiment.study import Explanation, Item, explanation_column
from whodecides.experiment.texts import MOST_OPTIONS
from whodecides.tables import UserTable, read_data
from whodecides.tables.cells import ROW_NAMES
from whodecides.tables.labels import label_key, whole_numbers_plain
from whodecides.tables.layout import LONE_CELL
from whodecides.tables.spelling import (
    comparable,
    is_missing,
    listed,
    name_key,
    plain,
    plain_among_percentages,
    quoted,
    to_numbers,
)

MOST_ITEMS, MOST_IMAGE_MB = 20_000, 10
_COLUMNS = ("item", "text", "image", "options", "truth", "advice", "advice_confidence", "practice")
_ONE_OPTION = re.compile(r"option(\d+|[a-i])")
_FORMATS = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "GIF": "gif", "WEBP": "webp"}


def _public_name(image: Path, place: str) -> str:
    if not image.is_file():
        raise InputError(
            f"{place}: there is no image {image}. Give its path from the table's folder."
        )
    if image.stat().st_size > MOST_IMAGE_MB * 1e6:
        raise InputError(f"{place}: {image} is over the limit of {MOST_IMAGE_MB} MB. Shrink it.")
    try:
        with Image.open(image) as opened:
            suffix = _FORMATS[str(opened.format)]
            opened.load()
    except (OSError, KeyError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError(
            f"{place}: {image} is no whole PNG, JPEG, GIF or WebP. Save it as one."
        ) from None
    return f"images/{digest(image)[:32]}.{suffix}"


def _options(row: dict[str, str], place: str) -> list[str]:
    numbered = [cell for key, cell in row.items() if _ONE_OPTION.fullmatch(key)]
    options = [each for each in plain(row.get("options", "").split("|") + numbered) if each]
    if not 2 <= len(set(map(comparable, options))) == len(options) <= MOST_OPTIONS:
        raise InputError(
            f"{place}: an item needs 2 to {MOST_OPTIONS} different options. Write them in "
            "`options` with | between them, or in the columns `option_1`, `option_2` and so on. "
            "For answers that are numbers, set `experiment.answers`."
        )
    if blank := [option for option in options if is_missing(option)]:
        raise InputError(
            f"{place}: the option {quoted(blank[0])} would be read from the data as no answer. "
            "Reword it, as in 'None of these'."
        )
    return options


def _among(options: list[str], row: dict[str, str], name: str, place: str) -> str:
    for meaning in (comparable, label_key):
        if (
            len(same := [option for option in options if meaning(option) == meaning(row[name])])
            == 1
        ):
            return same[0]
    raise InputError(
        f"{place}: `{name}` is {quoted(row[name])}, which is none of the options "
        f"{listed(options)}. Correct it."
    )


def _check_table(data: UserTable, path: Path) -> None:
    if not (data.has("truth") and data.has("advice") and (data.has("text") or data.has("image"))):
        raise InputError(
            f"{path} needs the columns `text` or `image`, `options`, `truth` and `advice`. "
            f"Its columns are {listed(data.texts, 30)}."
        )
    if len(data.table) > MOST_ITEMS:
        raise InputError(f"{path} is over the limit of {MOST_ITEMS:,} items. Choose some of them.")
    for (reason, file), rows in data.left_out.items():
        if reason in (LONE_CELL, "a comment"):
            raise InputError(
                f"{file}, row {rows[0]}: this is no whole item. Fill it in, or remove it."
            )
    # What could not be read later must be refused before anybody is tested.
    if data.has("advice_confidence"):
        typed = data.text("advice_confidence")
        numbers = to_numbers(typed.str.replace("%", "").str.strip().str.replace(",", "."))
        data.refuse(
            plain_among_percentages(typed, numbers),
            "`advice_confidence` mixes percentages with plain numbers. Write them all alike.",
        )
    if data.has("difficulty"):
        data.numbers("difficulty")
    if data.has("item"):
        names = whole_numbers_plain(data.text("item"))
        unnamed = names.duplicated() | names.map(is_missing)
        data.refuse(unnamed, "each `item` needs a name of its own.")


def _cells(data: UserTable, name: str) -> list[str]:
    """As they are to be shown. R writes NA in an empty cell."""
    key, cells = name_key(name), [data.label_of(name, cell) for cell in data.text(name)]
    if _ONE_OPTION.fullmatch(key):  # None may be meant as an option, and is refused as one
        return ["" if is_missing(cell) and cell != "None" else cell for cell in cells]
    optional = key in ("text", "image", "options", "adviceconfidence")
    optional = optional or key.startswith("explanation")
    return ["" if optional and is_missing(cell) else cell for cell in cells]


def _numbers(data: UserTable, scale: Scale) -> tuple[list[dict[str, float]], list[str]]:
    """Each item's truth and advice, and what was assumed."""
    numbers, notes = pd.DataFrame({name: data.numbers(name) for name in ("truth", "advice")}), []
    ends = f"{scale.min:.12g} to {scale.max:.12g}"
    if numbers["truth"].isin([0, 1]).all() and (scale.min, scale.max) != (0, 1):
        numbers["truth"] = numbers["truth"].map({0: scale.min, 1: scale.max})
        notes.append(f"`truth` is 0 or 1, which stand for the ends of the scale from {ends}.")
    for name in numbers:
        data.refuse(
            ~numbers[name].between(scale.min, scale.max),
            f"`{name}` must be a number from {ends}. Correct it, or set `experiment.scale`.",
        )
    if scale.max >= 10 and numbers["advice"].between(0, 1).all() and (numbers["advice"] % 1).any():
        raise InputError(
            f"{data.files[0]}: `advice` holds shares from 0 to 1, as 70% is read, and the scale "
            f"runs from {ends}. Write the advice as a number on that scale."
        )
    return numbers.to_dict("records"), notes


def _explanation_columns(data: UserTable, settings: ExperimentSettings) -> list[str]:
    columns = sorted(filter(None, map(explanation_column, settings.met("explanation"))))
    for column in columns:
        if not (data.has(column) or data.has(f"{column}_image")):
            raise InputError(
                f"{data.files[0]} needs the column `{column}` or `{column}_image`, since the "
                f"study shows it. Its columns are {listed(data.texts, 30)}."
            )
    return columns


@dataclass
class Items:
    """A table of items, read."""

    items: list[Item] = field(default_factory=list)
    images: dict[str, Path] = field(default_factory=dict)
    """The source of each, by its name in the study."""
    notes: list[str] = field(default_factory=list)

    def shown(
        self, text: str | None, image: str | None, folder: Path, place: str
    ) -> dict[str, Any]:
        """A text and an image as the study keeps them."""
        if image:
            source = folder / image.replace("\\", "/")
            self.images[image := _public_name(source, place)] = source
        return {"text": text or None, "image": image or None}


def read_study_items(path: Path, settings: ExperimentSettings) -> Items:
    """Read and check the items, for the answers and explanations that the settings ask for."""
    data, found = read_data(path, wanted=_COLUMNS), Items()
    _check_table(data, path)
    practice = (
        data.flags("practice").tolist() if data.has("practice") else [False] * len(data.table)
    )
    numbers, found.notes = (
        ([], []) if settings.answers == "options" else _numbers(data, settings.scale)
    )
    explained = _explanation_columns(data, settings)
    used = {name_key(name) for name in (*_COLUMNS, ROW_NAMES)}
    used |= {name_key(column + end) for column in explained for end in ("", "_image")}
    names = {name_key(name): name for name in data.texts}
    others = {
        key: f"item_{name}" if key != "difficulty" else key
        for key, name in names.items()
        if key not in used and not _ONE_OPTION.fullmatch(key)
    }
    columns = {key: _cells(data, name) for key, name in names.items()}
    for index in range(len(practice)):
        row, place = {key: column[index] for key, column in columns.items()}, data.place(index)
        if not (row.get("text") or row.get("image")):
            raise InputError(f"{place}: the item has neither a `text` nor an `image`. Give it one.")
        explanations = {}
        for column in explained:
            text, image = (row.get(name_key(column + end)) for end in ("", "_image"))
            if text or image:
                explanations[column] = Explanation(**found.shown(text, image, path.parent, place))
            elif not practice[index]:
                raise InputError(f"{place}: the item has no `{column}` to show. Give it one.")
        options = [] if numbers else _options(row, place)
        truth, advice = (
            numbers[index][name] if numbers else _among(options, row, name, place)
            for name in ("truth", "advice")
        )
        found.items.append(
            Item(
                name=row.get("item", str(index + 1)),
                **found.shown(row.get("text"), row.get("image"), path.parent, place),
                options=options,
                truth=truth,
                advice=advice,
                explanations=explanations,
                advice_confidence=row.get("adviceconfidence") or None,
                practice=practice[index],
                other={name: row[key] for key, name in others.items()},
            )
        )
    if all(practice):
        raise InputError(f"{path}: every item is for `practice`. Add some for the study.")
    if unseen := [names[key] for key in others if key.startswith("explanation")]:
        found.notes.append(f"Nobody sees {listed(unseen)}. A condition's `explanation` shows it.")
    found.notes += data.warnings + data.notes
    return found
