"""What the last release offered keeps working, and what any release stored still opens."""

import importlib
import re
from pathlib import Path

import pytest
import typer
import yaml

from whodecides import load
from whodecides.cli import app
from whodecides.config import Config, load_config
from whodecides.delegation import read_map
from whodecides.trials import read_trials

HERE = Path(__file__).parent
OFFERED = yaml.safe_load((HERE / "offered.yaml").read_text("utf-8"))


@pytest.mark.parametrize("module", OFFERED["names"])
def test_a_package_keeps_its_names(module):
    found = importlib.import_module(module)
    assert [name for name in OFFERED["names"][module].split() if not hasattr(found, name)] == []


@pytest.mark.parametrize("command", OFFERED["commands"])
def test_a_command_keeps_its_flags(command):
    options = typer.main.get_command(app).commands[command].params
    assert set(OFFERED["commands"][command].split()) <= {f for each in options for f in each.opts}


def test_the_targets_remain(whodecides, tmp_path):
    listed = whodecides(tmp_path, "run", "--list-rules").output
    assert set(OFFERED["targets"].split()) <= set(re.findall(r"^\w+", listed, re.M))


@pytest.mark.slow
@pytest.mark.parametrize("page", sorted(HERE.glob("examples/*.txt")), ids=lambda page: page.stem)
def test_the_documented_examples_run(page, run_examples):
    run_examples(page)
    for block in re.findall(r"^```yaml\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        assert Config().changed(**yaml.safe_load(block)) != Config()


def flat(values, prefix=""):
    for key, value in values.items():
        if isinstance(value, dict) and value:
            yield from flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def test_a_stored_config_keeps_the_values_that_were_chosen():
    stored = dict(flat(yaml.safe_load((HERE / "stored/quick.yaml").read_text("utf-8"))))
    loaded = dict(flat(load_config([HERE / "stored/quick.yaml"]).model_dump(mode="json")))
    stored.pop("version", None)
    assert {key: loaded[key] for key in stored} == stored


@pytest.mark.parametrize(
    ("study", "trials", "asks"), [("pearson2019", 3900, 814), ("ferraz2025", 814, 399)]
)
def test_a_stored_column_map_reads_as_it_did(shared_data, study, trials, asks):
    data = next((shared_data / study).glob("*.csv"))
    table = read_trials(data, HERE / "stored" / f"{study}.yaml").table
    assert (len(table), table["asked"].sum()) == (trials, asks)


def test_a_stored_map_opens():
    assert read_map(HERE / "stored/warehouse.txt").shortest_path == 23


def test_a_result_of_the_first_release_opens():
    result = load(HERE / "stored/power")
    assert result.findings[0].startswith("Power to detect a change in cost of +0.04")
    assert list(result.power["participants"]) == [4] and set(result.figures()) == {"power"}
