"""The look of every figure, and how it is saved."""

import warnings
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from cycler import cycler
from matplotlib.figure import Figure

from whodecides.files import PathLike, write_table, writing
from whodecides.report.fonts import choose_fonts

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#000000", "#808080"
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, BLACK, GREY, YELLOW)

_STYLE: Any = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 10,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 150,
    "text.parse_math": False,  # a user's label such as $x$ stays text
}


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
        with writing(png) as draft:
            figure.savefig(draft, pil_kwargs={"compress_level": 3})
        figure.set_layout_engine("none")  # once is enough
        with writing(Path(png).with_suffix(".pdf")) as draft:
            figure.savefig(draft, metadata={"CreationDate": None})
    write_table(Path(png).with_suffix(".csv"), numbers)
