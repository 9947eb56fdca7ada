"""The look of every figure, its fonts, and how it is saved."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from cycler import cycler
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

from whodecides._support.files import PathLike, write_table, writing

HOUSE_FONT = "DejaVu Sans"
_COMMON = font_manager.FontEntry(
    fname=str(Path(__file__).parent / "fonts/DejaVuSans-common.ttf"),
    name="DejaVu Sans Common",
    weight=400,
)
"""Latin-1, Greek, punctuation and a few signs of that font, cut out by `pyftsubset`. Embedding from
the whole font takes as long as all else in saving a figure."""
font_manager.fontManager.ttflist.append(_COMMON)
_BUNDLED = ("noto_cjk_sans_jp_regular", "NotoSansCJKjp-Regular.otf")  # Chinese and Korean too
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#000000", "#808080"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, GREY, YELLOW)
BOLD: Any = {"weight": "bold", "family": HOUSE_FONT}

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.family": [_COMMON.name, HOUSE_FONT],
    "font.size": 10,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": False,  # a user's label such as $x$ stays text
}


def _candidates() -> Iterator[str]:
    """The system is searched afresh: matplotlib's list misses fonts installed after it."""
    with suppress(ModuleNotFoundError):
        yield str(files(_BUNDLED[0]) / _BUNDLED[1])
    installed = font_manager.findSystemFonts()
    yield from sorted(installed, key=lambda path: ("sans" not in path.lower(), len(path), path))


@cache
def _family_with(character: str) -> str | None:
    house = font_manager.get_font(font_manager.findfont(HOUSE_FONT))
    if not character.isprintable() or house.get_char_index(ord(character)):
        return HOUSE_FONT
    for path in _candidates():
        with suppress(OSError, RuntimeError, NotImplementedError):  # damaged, or only bitmaps
            font = font_manager.get_font(path)
            if font.get_char_index(ord(character)) and "last" not in font.family_name.lower():
                _register(path)
                return str(font.family_name)
    return None


@cache
def _register(path: str) -> None:
    font_manager.fontManager.addfont(path)


def choose_fonts(figure: Figure) -> bool:
    """Give each label fonts that have its characters. Returns whether any needed another font."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if not isinstance(axis.get_major_formatter(), ScalarFormatter):
                axis.get_ticklabels()  # ticks get their text on demand
    labels = [text for text in figure.findobj(Text) if not text.get_text().isascii()]
    families = {sign: _family_with(sign) for text in labels for sign in text.get_text()}
    others = sorted({family for family in families.values() if family} - {HOUSE_FONT})
    if others:
        for text in labels:
            text.set_fontfamily([HOUSE_FONT, *others])
    if missing := sorted(sign for sign, family in families.items() if not family):
        codes = ", ".join(f"U+{ord(sign):04X}" for sign in missing[:3])
        note = (
            f"No installed font has {len(missing)} of the labels' characters ({codes}). "
            "Install one, such as Noto Sans."
        )
        print(f"Note: {note}", file=sys.stderr)
        figure.supxlabel(f"{figure.get_supxlabel()}\n{note}".strip(), fontsize=8, wrap=True)
    return bool(others)


def new_figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float], **options: Any
) -> tuple[Figure, Any]:
    """A figure of `size` inches and its axes, as `Figure.subplots` gives them."""
    mpl.rcParams.update(_STYLE)
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def save_figure(png: PathLike, figure: Figure, numbers: pd.DataFrame) -> None:
    """Write the PNG, and beside it a PDF and a CSV of the numbers drawn."""
    # Type 42 can embed only TrueType outlines, which a font for another script may not have.
    embedding: Any = {"pdf.fonttype": 3} if choose_fonts(figure) else {}
    with warnings.catch_warnings(), mpl.rc_context(embedding):
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # the figure says so itself
        if layout := figure.get_layout_engine():  # `savefig` would draw all of it twice, each time
            figure.set_dpi(_STYLE["savefig.dpi"])
            layout.execute(figure)
            figure.set_layout_engine(None)
        with writing(png) as draft:
            figure.savefig(draft, pil_kwargs={"compress_level": 3})
        with writing(Path(png).with_suffix(".pdf")) as draft:
            figure.savefig(draft, metadata={"CreationDate": None})
    write_table(Path(png).with_suffix(".csv"), numbers)
