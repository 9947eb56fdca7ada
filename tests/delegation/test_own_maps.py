from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from interruptions import SIGNALS, WHODECIDES, interrupt, tables
from PIL import Image

from whodecides._support.errors import InputError
from whodecides.cli import app
from whodecides.delegation import Grid, read_map

MAP = "S.1.#\n#J#2.\n..2.G\n"
MOVINGAI = "type octile\nheight 3\nwidth 4\nmap\n.GS@\nTW.O\n....\n"


@pytest.mark.parametrize(
    "content",
    [
        MAP.replace("\n", "\r\n").encode(),
        MAP.replace("\n", "\r").encode(),
        MAP.lower().encode("utf-8-sig"),
        MAP.encode("utf-16"),
        ("\n\n" + MAP.replace("\n", " \t\n  ") + "\n\n").encode(),
        MAP.strip().encode(),
    ],
)
def test_a_map_as_people_save_it(content, tmp_path):
    (tmp_path / "map.txt").write_bytes(content)
    assert read_map(tmp_path / "map.txt").to_text() == MAP


def test_in_a_movingai_map_s_and_g_are_terrain(tmp_path):
    (tmp_path / "a.map").write_text(MOVINGAI)
    assert read_map(tmp_path / "a.map", (0, 0), (2, 0)).rows == ("S..#", "##.#", "G...")


@pytest.mark.parametrize(
    ("text", "ends", "message"),
    [
        ("S..\n..\n..G", (), "line 2, column 3: this row has 2"),
        ("S.\n...\n..G", (), "line 1, column 3: this row has 2"),
        ("\nS..\n .x.\n..G", (), "line 3, column 3: unknown sign 'x'"),
        ("S..\n.s.\n..G", (), "line 2, column 2: a second start"),
        ("S#.\n##G", (), "line 2, column 3, is unreachable"),
        ("S..", (), "no goal"),
        (" \n", (), "is empty"),
        ("SG" + "." * 9999, (), "10,001 open cells"),
        (MOVINGAI, (), "Give --start"),
        (MOVINGAI, ((0, 3), (2, 0)), "column 3 is a wall"),
        (MOVINGAI, ((0, 0), (3, 0)), "outside its 3 rows"),
        (MOVINGAI, ((0, 0), (0, 0)), "keep start and goal apart"),
        (MOVINGAI[:-5], ((0, 0), (0, 1)), "line 2: the height is given as 3"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_maps_are_refused_with_their_place(text, ends, message, tmp_path):
    (tmp_path / "map.txt").write_text(text)
    with pytest.raises(InputError, match=f"map.txt.*{message}"):
        read_map(tmp_path / "map.txt", *ends)


@settings(max_examples=300)
@given(
    text=st.sampled_from([MAP, MOVINGAI]),
    edits=st.lists(st.tuples(st.integers(0, 50), st.integers(0, 3), st.binary(max_size=3))),
)
def test_a_damaged_map_gives_a_grid_or_a_clear_error(tmp_path_factory, text, edits):
    content, file = bytearray(text.encode()), tmp_path_factory.getbasetemp() / "damaged.map"
    for start, length, new in edits:
        content[start : start + length] = new
    file.write_bytes(content)
    with suppress(InputError):
        grid = read_map(file, *(((0, 0), (2, 0)) if text == MOVINGAI else ()))
        assert Grid.from_text(grid.to_text()).shortest_path == grid.shortest_path > 0


@pytest.fixture
def manage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "map.txt").write_text(MAP)

    def run(options, games="--games 200"):
        usual = f"manage map.txt --error-rates 0.25,0.75 --out out {games}"
        app(f"{usual} {options}".split(), standalone_mode=False)
        return pd.read_csv("out/lengths.csv", index_col="controller")

    return run


def test_manage_gives_the_reference_lengths_and_its_pictures(manage, capsys):
    lengths = manage("--managers planner")["mean_length"]
    expected = [6.444444, 11.666667, 7.549333, 6.210526]
    assert lengths[["solo_1", "solo_2", "random", "optimal"]].tolist() == pytest.approx(expected)
    assert lengths["planner"] == pytest.approx(6.210526, rel=0.01)
    assert "6.211" in capsys.readouterr().out
    should = pd.read_csv("out/who_acts.csv").query("controller == 'optimal'").groupby("sign")
    assert should["agent_1"].mean()[["1", "2", "J"]].tolist() == [0, 1, 1]
    with Image.open("out/game.gif") as animation:
        assert animation.n_frames >= 7


def test_saved_agents_and_own_managers_serve_again(manage, tmp_path, capsys):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\nfrom whodecides.delegation import Manager\n"
        "class Second(Manager):\n"
        "    def start(self): pass\n"
        "    def policy(self): return np.tile([0, 1], (self.states, 1))\n"
        "    def learn(self, game): pass\n"
    )
    first = manage("--agents q,ibl --navigator-games 3 --managers q,mine.py:Second")
    assert "has not learnt the map" in capsys.readouterr().err
    assert first.loc["Second"].tolist() == first.loc["solo_2"].tolist()
    saved = "--managers out/manager_q.npz,out/manager_Second.npz"
    assert manage(f"--agents out/agent_1.npz,out/agent_2.npz {saved}", "").equals(first)
    with pytest.raises(InputError, match="would overwrite its input"):
        manage("--agents q,out/agent_1.npz")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--error-rates 0.25", "give 2 error rates"),
        ("--error-rates 25%,75%", r"error_rates\[0\]: should be a valid number"),
        ("--error-rates nan,0", "error_rates"),
        ("--agents q,human", "`human` is no agent"),
        ("--agents q", "1 agents but 2 error rates"),
        ("--managers best", "`best` is no manager"),
        ("--managers q,q", "two called `q`"),
        ("--managers none.py:Mine", "--managers: none.py does not exist"),
        ("--max-steps 3", "shortest path is 6"),
        ("--handover-cost -1", "handover_cost: should be greater"),
        ("--navigator-games 5", "needs a `q` or `ibl` agent"),
        ("--managers optimal", "--games needs a manager that has yet to learn"),
        ("--error-share 0.5", "does not go with a map"),
        ("--handover-cost 1 --games 99999999", "could need"),
        ("--error-cells 9", "--error-cells: 9 error cells of each kind need 27"),
        ("--start 1", "not two numbers"),
        ("--out map.txt", "is a file"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(manage, options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        manage(options)
    assert [file.name for file in tmp_path.iterdir()] == ["map.txt"]


def test_out_never_destroys_a_users_file(manage, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/lengths.csv").write_text("mine")
    with pytest.raises(InputError, match="did not write it"):
        manage("")
    assert (tmp_path / "out/lengths.csv").read_text() == "mine"


def test_a_folder_holds_one_run_and_an_edited_result_is_kept(manage, tmp_path):
    manage("--managers q")
    manage("--managers bandit")
    assert [file.name for file in tmp_path.glob("out/*.npz")] == ["manager_bandit.npz"]
    (tmp_path / "out/lengths.csv").write_text("edited")
    with pytest.raises(InputError, match=r"lengths\.csv was changed"):
        manage("--managers q")
    assert (tmp_path / "out/lengths.csv").read_text() == "edited"


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("np.ones((self.states, 2)) / 2", r"mine\.py, line 6: ZeroDivisionError"),
        ("np.ones(3)", "--managers: the policy of Mine must hold"),
    ],
)
def test_a_fault_in_a_users_manager_is_named(manage, tmp_path, policy, message):
    (tmp_path / "mine.py").write_text(
        "import numpy as np\nfrom whodecides.delegation import Manager\nclass Mine(Manager):\n"
        f"    def start(self): pass\n    def policy(self): return {policy}\n"
        "    def learn(self, game): 1 / 0\n"
    )
    with pytest.raises(InputError, match=message):
        manage("--managers mine.py:Mine")
    assert not (tmp_path / "out").exists()


def test_a_map_without_error_cells_is_warned_of_before_training(manage, tmp_path, capsys):
    (tmp_path / "map.txt").write_text("S..G")
    manage("--managers q")
    shown = capsys.readouterr().err
    assert shown.index("no error cells") < shown.index("Manager q")


@pytest.mark.slow
def test_interrupted_at_random_moments_it_ends_with_the_same_tables(tmp_path, whodecides):
    (tmp_path / "map.txt").write_text(MAP)
    arguments = ["manage", "map.txt", "--error-rates", "0.25,0.75", "--managers", "bandit,q"]
    arguments += ["--games", 10_000, "--out"]
    whodecides(tmp_path, *arguments, "calm")
    for signal_name in SIGNALS:
        command = [*WHODECIDES, *arguments, "out"]
        interrupt(tmp_path, command, signal_name, seed=1, after="Manager bandit", within=0.8)
    whodecides(tmp_path, *arguments, "out")
    assert tables(tmp_path / "out") == tables(tmp_path / "calm")
