"""Logs and tasks as people really save them."""

import pandas as pd
import pytest

from whodecides._support.errors import InputError
from whodecides.delegation import read_task
from whodecides.delegation.logs.episodes import read_episodes

COLUMNS = ["state", "action", "next_state", "reward"]


@pytest.fixture
def logs(root):
    return pd.read_csv(root / "tests/trials/cases/logs_agent_case.csv")


def test_an_agent_spelt_two_ways_is_one(logs):
    found, clean = (read_episodes(each, None, None) for each in (logs, logs.replace("ai", "AI")))
    assert found.agents == ("AI", "person") and "'ai' as 'AI'" in found.notes[0]
    pd.testing.assert_frame_equal(found.steps, clean.steps)


def test_totals_and_a_last_state_of_na_change_nothing(logs):
    total = pd.DataFrame([{"agent": "Total", "reward": logs["reward"].sum()}])
    found = read_episodes(pd.concat([logs.replace("solved", "NA"), total]), None, None)
    clean = read_episodes(logs.replace("solved", ""), None, None)
    pd.testing.assert_frame_equal(found.steps, clean.steps)
    assert found.states == clean.states


def test_none_is_an_action_only_if_it_is_common(logs):
    assert read_episodes(logs.replace("wait", "None"), None, None).actions == ("None", "fix")
    with pytest.raises(InputError, match="row 3: `action` is empty"):
        read_episodes(logs.assign(action=logs["action"].mask(logs.index == 2, "None")), None, None)


def test_a_task_s_states_differ_in_case_only_if_each_is_whole():
    rows = [
        ("a", "go", "A", 0),
        ("a", "stay", "a", 0),
        ("A", "go", "end", 1),
        ("A", "stay", "A", 0),
    ]
    assert read_task(pd.DataFrame(rows, columns=COLUMNS), start="a").states == ("A", "a", "end")
    rows = [("new", "go", "end", 1), ("New", "stay", "NEW", 0)]
    assert len(read_task(pd.DataFrame(rows, columns=COLUMNS), start="New").states) == 2
