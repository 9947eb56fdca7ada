"""A lab's own items, in place of dots."""

import re
from pathlib import Path

from PIL import Image

from whodecides._support.errors import InputError
from whodecides._support.provenance import digest
from whodecides.experiment.settings import MOST_OPTIONS
from whodecides.experiment.study import Item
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
            "`options` with | between them, or in the columns `option_1`, `option_2` and so on."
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
    return ["" if optional and is_missing(cell) else cell for cell in cells]


def read_study_items(path: Path) -> tuple[list[Item], dict[str, Path]]:
    """The items, and the source of each image by its name in the study."""
    data, items, images = read_data(path, wanted=_COLUMNS), [], {}
    _check_table(data, path)
    practice = (
        data.flags("practice").tolist() if data.has("practice") else [False] * len(data.table)
    )
    used = {name_key(name) for name in (*_COLUMNS, ROW_NAMES)}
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
        image = None
        if row.get("image"):
            source = path.parent / row["image"].replace("\\", "/")
            images[image := _public_name(source, place)] = source
        options = _options(row, place)
        items.append(
            Item(
                name=row.get("item", str(index + 1)),
                text=row.get("text") or None,
                image=image,
                options=options,
                truth=_among(options, row, "truth", place),
                advice=_among(options, row, "advice", place),
                advice_confidence=row.get("adviceconfidence") or None,
                practice=practice[index],
                other={name: row[key] for key, name in others.items()},
            )
        )
    if all(practice):
        raise InputError(f"{path}: every item is for `practice`. Add some for the study.")
    return items, images
