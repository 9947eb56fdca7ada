"""Self-contained HTML pages, built from sections of text, tables and pictures."""

import base64
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic import BaseModel

from whodecides.files import PathLike, write_text

TEMPLATE = Path(__file__).parent / "templates" / "page.html"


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


class Picture(BaseModel):
    kind: Literal["picture"] = "picture"
    caption: str
    alt: str
    data_url: str


Block = Text | Table | Picture


class Section(BaseModel):
    title: str
    findings: list[str] = []
    """One sentence each, computed from the results. The page leads with them."""
    blocks: list[Block] = []
    made_with: dict[str, Any] = {}
    """The settings behind it, by dotted key, so that a report can tell when it is out of date."""

    def save(self, path: PathLike) -> None:
        write_text(path, self.model_dump_json())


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


def table(frame: pd.DataFrame, caption: str, *, decimals: int = 3, folded: bool = False) -> Table:
    """A `folded` table opens on a click."""
    return Table(
        caption=caption,
        columns=[str(name) for name in frame.columns],
        numeric=[pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes],
        rows=[[_cell(value, decimals) for value in row] for row in frame.itertuples(index=False)],
        folded=folded,
    )


def picture(path: PathLike, caption: str, *, alt: str) -> Picture:
    """Embed a PNG or a GIF."""
    content = base64.b64encode(Path(path).read_bytes()).decode()
    url = f"data:image/{Path(path).suffix.lstrip('.')};base64,{content}"
    return Picture(caption=caption, alt=alt, data_url=url)


def write_page(
    path: PathLike, title: str, sections: Sequence[Section], *, warnings: Sequence[str] = ()
) -> None:
    """The warnings come first, then every section's findings, the contents and the sections."""
    loader = FileSystemLoader(TEMPLATE.parent)
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    page = jinja.get_template(TEMPLATE.name)
    write_text(path, page.render(title=title, sections=sections, warnings=warnings))
