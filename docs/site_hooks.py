"""What the site adds to docs/: the pages that live elsewhere, the reference, and the menu."""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File

ROOT = Path(__file__).parent.parent
OUTSIDE = {
    "README.md": "index.md",
    "config/README.md": "configuring.md",
    "resources/README.md": "resources.md",
    "CHANGELOG.md": "changelog.md",
    "LICENSE": "LICENSE.txt",
    "src/whodecides/report/fonts/LICENSE": "FONT-LICENSE.txt",
    "CITATION.cff": "CITATION.txt",
}
"""Each file's place in the site."""
_LINK = re.compile(r"\]\(([^)#:]+)(?=[)#])")


def _place(path: str) -> str:
    return OUTSIDE.get(path, path.removeprefix("docs/"))


def _packages() -> list[str]:
    return re.findall(
        r"^\| `(whodecides[\w.]*)` \|", (ROOT / "docs/api.md").read_text("utf-8"), re.M
    )


def on_config(config: Any) -> None:
    """The menu lists the pages in the order in which the README's manual links to them."""
    readme = (ROOT / "README.md").read_text("utf-8")
    linked = _LINK.findall(readme.partition("\n## Manual")[2] + readme)
    found = [file.relative_to(ROOT).as_posix() for file in sorted(ROOT.glob("docs/**/*.md"))]
    pages = [_place(path) for path in dict.fromkeys([*linked, *found, *OUTSIDE])]
    pages = [page for page in pages if page.endswith(".md") and page not in ("index.md", "api.md")]
    titled = {"configuring.md": {"Changing a setting": "configuring.md"}}
    tutorials = [page for page in pages if page.startswith("tutorials/")]
    config.nav = [
        {"Home": "index.md"},
        {"Tutorials": tutorials},
        {"Manual": [titled.get(page, page) for page in pages if page not in tutorials]},
        {"Python": ["api.md", *({name: f"api/{name}.md"} for name in _packages())]},
    ]


def on_files(files: Any, config: Any) -> None:
    for path, place in OUTSIDE.items():
        files.append(File.generated(config, place, abs_src_path=str(ROOT / path)))
    for name in _packages():
        text = f"# `{name}`\n\n::: {name}\n"
        files.append(File.generated(config, f"api/{name}.md", content=text))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Links are written for the repository. Point them at the same files in the site."""
    place = page.file.src_uri
    source = next((path for path in OUTSIDE if OUTSIDE[path] == place), f"docs/{place}")

    def moved(link: re.Match[str]) -> str:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[1]))
        return "](" + posixpath.relpath(_place(target), posixpath.dirname(place) or ".")

    return _LINK.sub(moved, markdown)
