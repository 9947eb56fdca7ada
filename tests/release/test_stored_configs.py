"""Configs that `init` of an earlier release wrote open with today's defaults and users' choices."""

import re
from pathlib import Path

import pytest
import yaml

from whodecides.config import Config, load_config, migration

FIRST = (Path(__file__).parent / "stored/config.yaml").read_text("utf-8")
SECOND = (Path(migration.__file__).with_name("past_defaults") / "0.2.0.yaml").read_text("utf-8")
each_release = pytest.mark.parametrize("text", [FIRST, SECOND], ids=["0.1.0", "0.2.0"])


@pytest.fixture
def opened(tmp_path):
    def load(text):
        (file := tmp_path / "config.yaml").write_text(text, "utf-8")
        config = load_config([file])
        assert file.read_text("utf-8") == text
        return config

    return load


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def only_the_fit(text):
    return "version: 1\n" + re.search(r"^fit:.*?(?=^\w)", text, re.M | re.S)[0]


@each_release
def test_an_unedited_config_means_todays_defaults(text, opened):
    assert opened(text) == Config()
    assert opened(yaml.safe_dump(yaml.safe_load(text))) == Config()  # without its comments
    assert opened(only_the_fit(text)) == Config()


def test_one_line_says_what_changed_and_how_to_keep_it(opened, capsys):
    opened(FIRST)
    (line,) = capsys.readouterr().err.splitlines()
    assert "config.yaml holds defaults of whodecides 0.1.0" in line
    assert "fit.sampler.engine is now fast (was pymc)" in line
    assert "write `version: 2` to keep them" in line
    sampler = opened(edited(FIRST, "version: 1", "version: 2")).fit.sampler
    assert (sampler.engine, sampler.target_accept) == ("pymc", 0.98)
    assert not capsys.readouterr().err


def test_chosen_values_stay(opened):
    text = edited(edited(FIRST, "accept: 0.98", "accept: 0.99"), "seed: 1", "seed: 5")
    assert opened(text) == Config().changed(seed=5, fit={"sampler": {"target_accept": 0.99}})


def test_an_older_default_that_someone_chose_stays(opened):
    later = edited(SECOND, "    engine: fast", "    engine: pymc")
    for text in (later, only_the_fit(later), "version: 1\nfit: {sampler: {engine: pymc}}"):
        assert opened(text).fit.sampler.engine == "pymc"


def test_a_planned_study_keeps_its_effect_when_its_model_was_chosen(opened):
    power = opened(edited(FIRST, "  model: softmax", "  model: delta")).power
    assert (power.model, power.effect, power.size) == ("delta", "cost", 0.04)


@each_release
def test_later_changes_of_a_default_need_no_more_code(text):
    later = Config().model_dump(mode="json")
    later["power"]["studies"] = 12345
    del later["advice"]["tail"]
    values, said = migration.migrated(yaml.safe_load(text), text, later)
    assert values["power"]["studies"] == 12345 and "tail" not in values["advice"]
    assert "power.studies is now 12345 (was 200)" in said and "advice.tail is gone" in said
