"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import yaml

from whodecides.config import Config
from whodecides.papers.overview import DEPARTURES

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("[cr]*/README.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def each_page(language=None):
    pages = [page for page in PAGES if not language or blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@each_page("python")
def test_python_examples_run(page, run_examples):
    run_examples(page)


@each_page("yaml")
def test_yaml_examples_are_valid_settings(page):
    for block in blocks(page, "yaml"):
        assert Config().changed(**yaml.safe_load(block)) != Config()


def opening(text):
    """Its lines, up to the first number, since MCMC's last digits differ between processors."""
    return [re.split(r"\d", line)[0].strip() for line in text.splitlines()]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/planning.md",
        "docs/tutorials/ibl.md",
        "docs/tutorials/task.md",
        "docs/tutorials/file-to-conclusion.md",
    ],
)
def test_commands_that_need_no_data_of_ones_own_run(page, empty_project, whodecides):
    commands = re.findall(r"^(?:uv run )?whodecides (.*)", "".join(blocks(ROOT / page, "sh")), re.M)
    assert commands
    printed = ""
    for command in commands:
        fewer = ["--studies", 2] * command.startswith("power")
        if "--posterior" not in command:
            printed += whodecides(
                empty_project, *shlex.split(command, comments=True), *fewer
            ).output
    assert list(empty_project.glob("*/report.html"))
    quoted = "".join(blocks(ROOT / page, "text"))
    lines = opening(quoted) if page.endswith(("conclusion.md", "ibl.md")) else quoted.splitlines()
    assert not [line for line in lines if line not in printed]


@each_page()
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_the_readme_installs_by_a_recipe_that_ci_follows():
    command = blocks(ROOT / "README.md", "sh")[0].split("#")[0].strip()
    assert f"{command}\n" in blocks(ROOT / "docs/install.md", "sh")


def test_the_page_of_departures_is_the_reports():
    page = (ROOT / "docs/departures.md").read_text("utf-8").replace(r"\|", "|")
    for rows in DEPARTURES.values():
        assert not [row for row in rows if " | ".join(row[:3]) not in page]
