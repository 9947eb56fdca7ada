from pathlib import Path

import pandas as pd
import pytest

import whodecides
from whodecides.cli import app
from whodecides.delegation import Grid, Team, read_task

TICKETS, LOGS = "resources/tasks/tickets.csv", "resources/simulated_logs.csv"


def files(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("[!.]*")}


@pytest.mark.parametrize(
    ("source", "options", "keywords"),
    [
        (
            "map.txt",
            "--error-rates 0.25,0.75 --agents q,shortest --navigator-games 50 --start 0,1",
            {"error_rates": [0.25, 0.75], "agents": ["q", "shortest"]}
            | {"source": Path("map.txt"), "navigator_games": 50, "start": (0, 1)},
        ),
        (
            TICKETS,
            "--agents best,random --handover-cost 0.5 --seed 4",
            {"source": TICKETS, "agents": ["best", "random"], "handover_cost": 0.5, "seed": 4},
        ),
        pytest.param(
            f"--logs {LOGS}",
            "--fallback person",
            {"logs": LOGS, "fallback": "person"},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_command_the_function_and_the_saved_settings_give_the_same_files(
    empty_project, source, options, keywords
):
    Path("map.txt").write_text("S.12G")
    if "source" in keywords:
        options += " --managers q --games 20"
        keywords = keywords | {"managers": "q", "games": 20}
    app(f"manage {source} {options} --out typed".split(), standalone_mode=False)
    again = f"manage {source} --configfile typed/settings.yaml --out again"
    app(again.split(), standalone_mode=False)
    whodecides.manage(**keywords).save("called")
    assert {"report.html", "states.csv", "who_acts.png"} < files("typed").keys()
    assert files("typed") == files("again") == files("called")


def test_objects_serve_in_place_of_files(empty_project):
    grid, quick = Grid.from_text("S1.2JG"), {"managers": "q", "games": 20}
    lengths = whodecides.manage(grid, error_rates=(0.25, 0.25), **quick).lengths
    assert lengths.set_index("controller")["mean_length"]["optimal"] == pytest.approx(49 / 9)
    assert whodecides.manage(Team(grid, (0.25, 0.25)), **quick).lengths.equals(lengths)
    file, *others = (
        whodecides.manage(task, agents="best,random", **quick).states
        for task in (TICKETS, pd.read_csv(TICKETS), read_task(TICKETS))
    )
    assert all(map(file.equals, others))
    with pytest.raises(whodecides.InputError, match="cannot change a task"):
        whodecides.manage(read_task(TICKETS), agents="best,random", max_steps=3)
    with pytest.raises(whodecides.InputError, match="Did you mean `error_rates`"):
        whodecides.manage(grid, error_rate=0.5)
