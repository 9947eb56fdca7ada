"""Fonts for users' labels in scripts that matplotlib's own font lacks."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import ScalarFormatter

_HOUSE_FONT = "DejaVu Sans"
_BUNDLED = ("noto_cjk_sans_jp_regular", "NotoSansCJKjp-Regular.otf")  # Chinese and Korean too


def _candidates() -> Iterator[str]:
    """The system is searched afresh: matplotlib's list misses fonts installed after it."""
    with suppress(ModuleNotFoundError):
        yield str(files(_BUNDLED[0]) / _BUNDLED[1])
    installed = font_manager.findSystemFonts()
    yield from sorted(installed, key=lambda path: ("sans" not in path.lower(), len(path), path))


@cache
def _family_with(character: str) -> str | None:
    house = font_manager.get_font(font_manager.findfont(_HOUSE_FONT))
    if not character.isprintable() or house.get_char_index(ord(character)):
        return _HOUSE_FONT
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
    others = sorted({family for family in families.values() if family} - {_HOUSE_FONT})
    if others:
        for text in labels:
            text.set_fontfamily([_HOUSE_FONT, *others])
    if missing := sorted(sign for sign, family in families.items() if not family):
        codes = ", ".join(f"U+{ord(sign):04X}" for sign in missing[:3])
        note = (
            f"No installed font has {len(missing)} of the labels' characters ({codes}). "
            "Install one, such as Noto Sans."
        )
        print(f"Note: {note}", file=sys.stderr)
        figure.supxlabel(f"{figure.get_supxlabel()}\n{note}".strip(), fontsize=8, wrap=True)
    return bool(others)
