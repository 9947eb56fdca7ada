import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from whodecides._support.errors import InputError
from whodecides.delegation import (
    Costs,
    Grid,
    Manager,
    Team,
    exact_lengths,
    load_manager,
    load_navigator,
    save_manager,
    train_manager,
)

FORMAT_1 = Path(__file__).parent / "format1"
TEAM = Team(Grid.from_text("S1.2JG"), (0.25, 0.75), costs=Costs(0.5, (0, 0.1)))


class Tally(Manager):
    def start(self):
        self.weights = np.ones((self.states, self.agents))

    def policy(self):
        return self.weights / self.weights.sum(axis=1, keepdims=True)

    def learn(self, game):
        self.weights[game.states, game.actions] += 1 / len(game.actions)


@pytest.mark.parametrize("kind", ["ibl", "q", "bandit", "planner", Tally])
def test_a_loaded_manager_plays_on_as_the_saved_one_does(kind, tmp_path):
    saved = train_manager(kind, TEAM, 50, seed=3)
    save_manager(tmp_path / "m.npz", saved)
    loaded = load_manager(tmp_path / "m.npz", None if isinstance(kind, str) else kind)
    assert (loaded.name, loaded.games) == (saved.name, 50)
    assert np.array_equal(loaded.train(50).rewards, saved.train(50).rewards)
    assert np.array_equal(loaded.policy(), saved.policy())


def test_a_users_manager_opens_without_its_code(tmp_path):
    saved = train_manager(Tally, TEAM, 20)
    save_manager(tmp_path / "m.npz", saved)
    loaded = load_manager(tmp_path / "m.npz")
    assert loaded.score().reward == saved.score().reward
    with pytest.raises(InputError, match="give its class"):
        loaded.train(1)


@pytest.mark.parametrize("kind", ["ibl", "q", "bandit", "planner"])
def test_managers_of_format_1_open_whole(kind):
    manager = load_manager(FORMAT_1 / f"{kind}.npz")
    with np.load(FORMAT_1 / f"{kind}.npz") as stored:
        assert manager.policy() == pytest.approx(stored["policy"], abs=0.03)
    assert (manager.games, manager.team.error_rates) == (30, (0.25, 0.75))
    assert (manager.team.costs.handover, list(manager.team.costs.steps)) == (0.5, [0, 0.1])


def test_a_navigator_of_format_1_opens_whole():
    agent = load_navigator(FORMAT_1 / "navigator.npz")
    assert (agent.kind, len(agent.lengths)) == ("ibl", 300)
    assert exact_lengths(agent.grid, (0, 0), [agent] * 2)["solo_1"] == pytest.approx(6.0173167)


def test_wrong_files_are_named(tmp_path):
    with pytest.raises(InputError, match=r"navigator\.npz is damaged, or is not a saved manager"):
        load_manager(FORMAT_1 / "navigator.npz")
    header = json.dumps({"format": "whodecides navigator", "version": 2})
    np.savez(tmp_path / "later.npz", header=header)
    with pytest.raises(InputError, match="format 2, from a later whodecides"):
        load_navigator(tmp_path / "later.npz")


@given(place=st.floats(0, 0.999), byte=st.integers(0, 255), cut=st.booleans())
def test_a_damaged_file_gives_the_same_manager_or_a_clear_error(tmp_path_factory, place, byte, cut):
    content = bytearray((FORMAT_1 / "planner.npz").read_bytes())
    index, file = int(place * len(content)), tmp_path_factory.getbasetemp() / "damaged.npz"
    content[index] = byte
    file.write_bytes(content[:index] if cut else content)
    with suppress(InputError):
        policy = load_manager(file).policy()
        assert np.array_equal(policy, load_manager(FORMAT_1 / "planner.npz").policy())
