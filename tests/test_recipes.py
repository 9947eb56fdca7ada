"""Each recipe under "Adding to it" in docs/architecture.md, followed on a copy of the project."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

SETTINGS = '''
from whodecides._support.settings import Count, Settings


class SquareSettings(Settings):
    """Square numbers."""

    count: Count = 3
    """How many to draw."""
'''
FIGURE = """
import pandas as pd

from whodecides.report.style import new_figure


def squares_figure(count):
    figure, axes = new_figure(size=(3, 3))
    numbers = pd.DataFrame({"square": [n * n for n in range(count)]})
    axes.plot(numbers["square"])
    return figure, numbers
"""
SCRIPT = """
from whodecides.jobs.context import workflow_job
from whodecides.report.page import Section, picture
from whodecides.papers.squares.figure import squares_figure
from whodecides.report.style import save_figure

with workflow_job() as job:
    save_figure(job.output.png, *squares_figure(job.params.many))
    blocks = [picture(job.output.png, "Squares.", alt="A curve")]
    Section(title="Do squares grow?", blocks=blocks).save(job.output.section)
"""
RULES = """
rule squares:
    input:
        in_report("squares"),


rule report_squares:
    output:
        **figure("results/squares", "squares", "Squares"),
        section="results/sections/squares.json",
    log:
        "results/logs/squares.log",
    params:
        many=CONFIG.squares.count,
    script:
        "../scripts/report_squares.py"
"""


@pytest.fixture
def copy(root, empty_project):
    for folder in ("src", "workflow", "config", "profiles"):
        shutil.copytree(root / folder, empty_project / folder)
    shutil.copy(root / "Snakefile", empty_project)
    return empty_project


def replace(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), encoding="utf-8")


def example(page, name):
    return re.search(rf"^# {name}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)[1]


def test_a_model(root, copy, whodecides):
    file = copy / "src/whodecides/advice/models/two_rates.py"
    file.write_text(example(root / "docs/fitting.md", file.name), encoding="utf-8")
    replace(file, "    parameters =", '    name = "two_rates"\n    parameters =')
    replace(
        file,
        "from whodecides import AskingModel, Parameter",
        "from whodecides.advice.models.asking import AskingModel\n"
        "from whodecides.inference.model import Parameter",
    )
    registry, imported = file.with_name("__init__.py"), "advice.models.two_rates import TwoRates"
    replace(
        registry,
        "from whodecides.inference",
        f"from whodecides.{imported}\nfrom whodecides.inference",
    )
    replace(registry, '"asking": (', '"asking": (TwoRates, ')
    command = "fit resources/simulated_trials.csv --models two_rates --draws 100 --configfile short"
    (copy / "short").write_text("fit: {sampler: {chains: 2, tune: 100, second_try: 0}}")
    whodecides(copy, *command.split(), env={"PYTHONPATH": "src"})
    assert "rate_down" in set(pd.read_csv("fits/population.csv")["parameter"])


def test_a_response(root, copy, whodecides):
    file = copy / "src/whodecides/advice/models/sureness.py"
    file.write_text(example(root / "docs/architecture.md", file.name), encoding="utf-8")
    registry, imported = file.with_name("responses.py"), "advice.models.sureness import SURE"
    replace(
        registry, "from whodecides.trials", f"from whodecides.{imported}\nfrom whodecides.trials"
    )
    replace(registry, "_ALL = (", "_ALL = (SURE,")
    command = "fit resources/simulated_trials.csv --predict sure --by group --configfile short"
    (copy / "short").write_text("fit: {sampler: {chains: 2, tune: 100, second_try: 0}}")
    assert (
        "chance of being sure"
        in whodecides(copy, *command.split(), env={"PYTHONPATH": "src"}).output
    )
    share = (pd.read_csv("resources/simulated_trials.csv")["confidence"] == "high").mean()
    assert pd.read_csv("fits/predictive.csv")["observed"][0] == pytest.approx(share)


def test_a_manager(root, copy, whodecides):
    file = copy / "src/whodecides/delegation/managers/cautious.py"
    file.write_text(example(root / "docs/maps.md", file.name), encoding="utf-8")
    entry = '"cautious": BuiltIn("whodecides.delegation.managers.cautious:Cautious", "Stalls."),'
    replace(file.with_name("registry.py"), "MANAGERS = {", "MANAGERS = {" + entry)
    command = "manage resources/maps/warehouse.txt --error-rates 0.25,0.75 --managers"
    for managers, out in (("cautious --games 20", "new"), ("new/manager_cautious.npz", "saved")):
        whodecides(copy, *f"{command} {managers} --out {out}".split(), env={"PYTHONPATH": "src"})
    new, saved = (pd.read_csv(f"{out}/lengths.csv") for out in ("new", "saved"))
    assert new["controller"].iloc[-1] == "cautious" and new.equals(saved)


def test_an_open_question_with_a_setting_and_a_figure(copy, whodecides):
    package, env = copy / "src/whodecides", {"PYTHONPATH": str(copy / "src")}
    (package / "papers/squares").mkdir()
    for file, text in {
        package / "papers/squares/__init__.py": "",
        package / "papers/squares/settings.py": SETTINGS,
        package / "papers/squares/figure.py": FIGURE,
        copy / "workflow/scripts/report_squares.py": SCRIPT,
        copy / "workflow/rules/squares.smk": RULES,
        copy / "workflow/report/squares.rst": "Squares.",
    }.items():
        file.write_text(text)
    imported = "from whodecides.papers.squares.settings import SquareSettings\n"
    replace(
        package / "config/__init__.py",
        "from whodecides._support.errors",
        imported + "from whodecides._support.errors",
    )
    group = "    squares: SquareSettings = SquareSettings()\n"
    replace(package / "config/__init__.py", "    experiment:", group + "    experiment:")
    snakefile = copy / "workflow/Snakefile"
    replace(snakefile, 'include: "rules/rep', 'include: "rules/squares.smk"\ninclude: "rules/rep')
    replace(snakefile, "rules.fits.input,", "rules.fits.input, rules.squares.input,")
    subprocess.run([sys.executable, "-m", "whodecides.config"], env=os.environ | env, check=True)
    assert "How many to draw" in (copy / "docs/settings.md").read_text("utf-8")
    whodecides(copy, "run", "squares", "--cores", 1, "--config", "squares={count: 4}", env=env)
    assert pd.read_csv("results/squares.csv")["square"].tolist() == [0, 1, 4, 9]
    assert "Do squares grow?" in (copy / "results/report.html").read_text("utf-8")
