"""Self-contained HTML pages, built from sections of sentences, tables and pictures."""

import base64
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from pydantic import BaseModel, Field

from whodecides._support.files import PathLike, write_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TEMPLATE = Path(__file__).parent / "templates" / "page.html"
_LITERAL_BACKTICK = "\N{WORD JOINER}`"  # the joiner is invisible wherever it is left in
_CODE = re.compile("(?<!\N{WORD JOINER})`(.*?)(?<!\N{WORD JOINER})`", re.DOTALL)
_MOST_OPEN_INPUTS = 8


class Text(BaseModel):
    """A paragraph, a subheading or a boxed warning. Backticks mark code; nothing else is markup."""

    kind: Literal["paragraph", "heading", "warning"] = "paragraph"
    text: str


class Table(BaseModel):
    kind: Literal["table"] = "table"
    caption: str
    columns: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    folded: bool


class Drawing(NamedTuple):
    """A figure, with the numbers that it shows."""

    name: str
    """Its path in a result's folder, with no suffix."""
    figure: "Figure"
    numbers: pd.DataFrame


class Picture(BaseModel):
    kind: Literal["picture"] = "picture"
    caption: str
    alt: str
    data_url: str = ""
    key: bool = False
    """Whether it is shown beside the findings that open the page, in place of its section."""
    drawing: Any = Field(default=None, exclude=True)
    """The `Drawing` that `Section.save_figures` will make it from."""

    @property
    def pixels(self) -> int:
        """The width of a PNG, from its header, and 0 for anything else."""
        kind, _, content = self.data_url.partition(";base64,")
        return int.from_bytes(base64.b64decode(content[:32])[16:20]) if kind.endswith("png") else 0


Block = Text | Table | Picture


class Section(BaseModel):
    title: str
    findings: list[str] = []
    """One sentence each, computed from the results. The page leads with them."""
    answers: list[str] = []
    """The gist, in fewer words. Where any section has some, the findings are a click away."""
    blocks: list[Block] = []
    unshown: list[Any] = Field(default=[], exclude=True)
    """Drawings that are saved, though the page has no use for them."""

    @property
    def pictures(self) -> list[Picture]:
        return [block for block in self.blocks if isinstance(block, Picture)]

    @property
    def drawings(self) -> list[Drawing]:
        return [*(each.drawing for each in self.pictures if each.drawing), *self.unshown]

    def move_figures(self, paths: Mapping[str, str]) -> None:
        """Give some drawings other names."""

        def moved(drawing: Drawing) -> Drawing:
            return drawing._replace(name=paths.get(drawing.name, drawing.name))

        self.unshown = list(map(moved, self.unshown))
        for each in self.pictures:
            each.drawing = each.drawing and moved(each.drawing)

    def save_figures(self, folder: Path) -> None:
        """Write each drawing into `folder`, and embed those that are shown."""
        from whodecides.report.style import save_figure  # most pages embed finished files

        for name, figure, numbers in self.drawings:
            save_figure(folder / f"{name}.png", figure, numbers)
        for each in self.pictures:
            if each.drawing:
                each.data_url = data_url(folder / f"{each.drawing.name}.png")

    def save(self, path: PathLike) -> None:
        write_text(path, self.model_dump_json())


def literal(value: object) -> str:
    """A user's text, to put into a sentence, a caption or a finding. Its backticks stay text."""
    return plain(str(value)).replace("`", _LITERAL_BACKTICK)


def plain(text: str) -> str:
    """A sentence with `literal` parts, for the terminal or a text file."""
    return text.replace(_LITERAL_BACKTICK, "`")


def as_typed(text: str) -> str:
    """As `plain`, less the backticks that mark code."""
    return plain(_CODE.sub(r"\1", text))


def _prose(text: str) -> Markup:
    return Markup(plain(_CODE.sub(r"<code>\1</code>", str(escape(text)))))


def paragraph(text: str) -> Text:
    return Text(text=text)


def heading(text: str) -> Text:
    return Text(kind="heading", text=text)


def warning(text: str) -> Text:
    return Text(kind="warning", text=text)


def _cell(value: Any, decimals: int) -> str:
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return ""
    return f"{value:z.{decimals}f}" if isinstance(value, float) else str(value)


def table(
    frame: pd.DataFrame,
    caption: str,
    *,
    decimals: int = 3,
    folded: bool = False,
    prose: Collection[str] = (),
) -> Table:
    """A `folded` table opens on a click. Backticks mark code only in the columns of `prose`."""
    shown = [str if name in prose else literal for name in frame.columns]
    return Table(
        caption=caption,
        columns=[str(name) for name in frame.columns],
        numeric=[pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes],
        rows=[
            [show(_cell(value, decimals)) for show, value in zip(shown, row, strict=True)]
            for row in frame.itertuples(index=False)
        ],
        folded=folded,
    )


def data_url(path: PathLike) -> str:
    content = base64.b64encode(Path(path).read_bytes()).decode()
    return f"data:image/{Path(path).suffix.lstrip('.')};base64,{content}"


def picture(source: Drawing | PathLike, caption: str, *, alt: str, key: bool = False) -> Picture:
    """A picture of a drawing, or of a finished PNG or GIF."""
    if isinstance(source, Drawing):
        return Picture(caption=caption, alt=alt, drawing=source, key=key)
    return Picture(caption=caption, alt=alt, data_url=data_url(source), key=key)


def inputs_section(digests: Mapping[str, str]) -> Section:
    """Names the user's files that a report rests on, each with the SHA-256 of its content."""
    if not digests:
        return Section(title="Inputs", blocks=[paragraph("No file of yours was read.")])
    rows = pd.DataFrame(digests.items(), columns=["file", "SHA-256"])
    caption = "The files behind these results. A file with another digest has changed since."
    return Section(
        title="Inputs", blocks=[table(rows, caption, folded=len(rows) > _MOST_OPEN_INPUTS)]
    )


def write_page(
    path: PathLike,
    title: str,
    sections: Sequence[Section],
    *,
    warnings: Sequence[str] = (),
    by_section: bool = False,
) -> None:
    """The warnings come first, then every section's findings, the contents and the sections.

    `by_section` puts the findings under their sections' titles, for a page of several studies.
    """
    loader = FileSystemLoader(TEMPLATE.parent)
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.globals.update(prose=_prose, plain=plain)
    page = jinja.get_template(TEMPLATE.name)
    text = page.render(title=title, sections=sections, warnings=warnings, by_section=by_section)
    write_text(path, text)


def and_list(parts: Iterable[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def joined(names: Iterable[str]) -> str:
    return and_list(f"`{name}`" for name in names)


def rounded(row: pd.Series, column: str = "median") -> str:
    """To about a tenth of the interval's width, and finer if that would hide an end's sign."""
    low, high = row["low"], row["high"]
    decimals = max(-math.floor(math.log10((high - low) / 8)), 0) if high > low else 2
    if (low > 0 or high < 0) and round(nearest := min(abs(low), abs(high)), decimals) == 0:
        decimals = min(-math.floor(math.log10(nearest)), decimals + 3)
    return f"{row[column]:z.{decimals}f}"


def interval(row: pd.Series) -> str:
    return f"{rounded(row)} ({rounded(row, 'low')} to {rounded(row, 'high')})"


def direction(row: pd.Series) -> int:
    """+1 or −1 where the 95 % interval leaves out 0, and else 0."""
    return int(row["low"] > 0) - int(row["high"] < 0)


def yes_no(column: pd.Series) -> pd.Series:
    return column.astype(bool).map({True: "yes", False: "no"})
