"""A lab's own items, in place of dots."""

import re
from pathlib import Path

from PIL import Image

from whodecides.checksums import digest
from whodecides.errors import InputError
from whodecides.experiment.study import Item
from whodecides.settings.experiment import MOST_OPTIONS
from whodecides.trials.files.cells import Cells
from whodecides.trials.files.collecting import read_cells
from whodecides.trials.files.layout import LONE_CELL
from whodecides.trials.files.spelling import comparable, is_missing, plain
from whodecides.trials.mapping.values import binary_in, confidence_in, numbers_in
from whodecides.trials.names import listed, name_key, quoted, tidy_name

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
    for option in options:
        if comparable(option) == comparable(row[name]):
            return option
    raise InputError(
        f"{place}: `{name}` is {quoted(row[name])}, which is none of the options "
        f"{listed(options)}. Correct it."
    )


def _check_table(cells: Cells, path: Path) -> None:
    if not (
        cells.has("truth") and cells.has("advice") and (cells.has("text") or cells.has("image"))
    ):
        raise InputError(
            f"{path} needs the columns `text` or `image`, `options`, `truth` and `advice`. "
            f"Its columns are {listed(cells.headers.values(), 30)}."
        )
    if len(cells.text) > MOST_ITEMS:
        raise InputError(f"{path} is over the limit of {MOST_ITEMS:,} items. Choose some of them.")
    for (reason, file), rows in cells.left_out.items():
        if reason in (LONE_CELL, "a comment"):
            raise InputError(
                f"{file}, row {rows[0]}: this is no whole item. Fill it in, or remove it."
            )
    for key in cells.headers:
        cells.refuse_uncalculated(cells.raw(key.split()[0]))
    # What could not be read later must be refused before anybody is tested.
    if cells.has("advice_confidence"):
        confidence_in(cells, "advice_confidence", cells.clean(cells.raw("advice_confidence")))
    if cells.has("difficulty"):
        numbers_in(cells, "difficulty", cells.clean(cells.raw("difficulty")), mapped=False)
    if cells.has("item"):
        names = cells.raw("item").str.strip()
        cells.refuse(names.duplicated() | (names == ""), "each `item` needs a name of its own.")


def read_study_items(path: Path) -> tuple[list[Item], dict[str, Path]]:
    """The items, and the source of each image by its name in the study."""
    cells, items, images = read_cells(path, _COLUMNS), [], {}
    _check_table(cells, path)
    practice = [False] * len(cells.text)
    if cells.has("practice"):
        practice = (binary_in(cells, "practice", cells.clean(cells.raw("practice"))) == 1).tolist()
    used = {name_key(name) for name in _COLUMNS}
    others = {
        key: f"item_{tidy_name(header)}" if key != "difficulty" else key
        for key, header in cells.headers.items()
        if key not in used and not _ONE_OPTION.fullmatch(key)
    }
    columns = {key: plain(cells.text[key].tolist()) for key in cells.headers}
    for index in range(len(cells.text)):
        row, place = {key: column[index] for key, column in columns.items()}, cells.place(index)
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
