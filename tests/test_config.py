import re
from contextlib import suppress
from functools import reduce
from operator import getitem

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from whodecides._support.errors import InputError
from whodecides.config import Config, load_config
from whodecides.config.reference import config_file, settings_page
from whodecides.jobs.papers import DelegationJobs

DEFAULTS = Config().model_dump(mode="json")


def paths(values, *parents):
    for key, value in values.items():
        yield (*parents, key)
        if isinstance(value, dict):
            yield from paths(value, *parents, key)


def is_a_value(values, path):
    return not isinstance(reduce(getitem, path, values), dict | None)


def test_the_shipped_files_follow_the_schema(root):
    hint = "run `python -m whodecides.config`"
    assert (root / "config/config.yaml").read_text() == config_file(Config()), hint
    assert (root / "docs/settings.md").read_text() == settings_page(Config()), hint
    assert load_config([root / "config/config.yaml"]) == Config()
    assert load_config([root / "config/quick.yaml"]).delegation.grids < 25


def test_the_shipped_config_freezes_no_default(root, tmp_path):
    shipped = root / "config/config.yaml"
    written = yaml.safe_load(shipped.read_text())
    assert [path for path in paths(written) if is_a_value(written, path)] == [("version",)]
    (tmp_path / "all.yaml").write_text(re.sub(r"(?m)^( *)# ", r"\1", shipped.read_text()))
    assert yaml.safe_load((tmp_path / "all.yaml").read_text()) == DEFAULTS


def test_one_entry_leaves_the_defaults_of_its_group():
    for path in paths(DEFAULTS):
        value = reduce(getitem, path, DEFAULTS)
        for key in reversed(path):
            value = {key: value}
        assert Config.model_validate(value) == Config(), path


def test_bare_headings_do_not_undo_an_earlier_file(root, tmp_path):
    (tmp_path / "mine.yaml").write_text("advice: {cost: 0.2, adviser: {accuracy: 0.9}}")
    advice = load_config([tmp_path / "mine.yaml", root / "config/config.yaml"]).advice
    assert (advice.cost, advice.adviser.accuracy) == (0.2, 0.9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sed: 1", "Did you mean `seed`?"),
        ("delegation: {scenarios: [[1.5, 0]]}", r"scenarios\[0\]\[0\]: should be less than or"),
        ("delegation: {levels: [20]}", "60 error cells, but only 58"),
        ("delegation: {team: [q]}", "one error rate for each"),
        ("delegation: {grids: yes}", "not true or false"),
        ("delegation: {ibl: {k: none}, navigator: {games: 99999999}}", "GB, over the limit"),
        ("delegation_managers: {costs: {games: 99999999}}", "GB, over the limit"),
        ("advice: {participants: 1000000000}", "participants"),
        ("delegation_managers: {managers: [best]}", "`best` is no manager"),
        ("engine: pyibl", "needs `k: null`"),
        ("version: 3", "Upgrade"),
        ("seed: 1\nseed: 2", "line 2: the key 'seed' occurs twice"),
        ("advice:\n\tcost: 1", "line 2 is not valid YAML"),
    ],
)
def test_bad_settings_get_one_clear_message(text, message, tmp_path):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"mine.yaml.*{message}"):
        load_config([tmp_path / "mine.yaml"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_editors_save_it(encoding, tmp_path):
    (tmp_path / "mine.yaml").write_bytes("# étude\r\nseed: 7\r\nadvice:\r\n".encode(encoding))
    assert load_config([tmp_path / "mine.yaml"]) == Config(seed=7)


def test_text_from_the_command_line_takes_its_type():
    given_as_text = {"delegation": {"errors_bump": "false", "grids": "3", "ibl": {"k": "null"}}}
    chosen = load_config([], given_as_text).delegation
    assert (chosen.errors_bump, chosen.grids, chosen.ibl.k) == (False, 3, None)


leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
leaves |= st.sampled_from([0, 1, 10**400, 1e300])


@settings(max_examples=400)
@given(st.sampled_from(list(paths(DEFAULTS))), st.recursive(leaves, st.lists, max_leaves=4))
def test_any_value_gives_a_usable_config_or_a_clear_error(path, value):
    for key in reversed(path):
        value = {key: value}
    with suppress(InputError):
        config = load_config([], value)
        assert load_config([], config.model_dump(mode="json")) == config
        assert DelegationJobs(config).rival_seconds > 0


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4)), max_size=3))
def test_a_damaged_file_gives_a_config_or_a_clear_error(tmp_path_factory, edits):
    content = bytearray(yaml.safe_dump({"delegation": DEFAULTS["delegation"]}).encode())
    for place, length, new in edits:
        start = int(place * len(content))
        content[start : start + length] = new
    (file := tmp_path_factory.getbasetemp() / "damaged.yaml").write_bytes(content)
    try:
        assert isinstance(load_config([file]), Config)
    except InputError as error:
        assert "damaged.yaml" in str(error)
