"""What the run of the whole workflow on a tiny config leaves out: a user's own files."""

import json

import pandas as pd
import pytest

from whodecides.advice import simulate
from whodecides.trials import write_trials


def test_a_missing_file_is_named_with_its_key(whodecides, tmp_path):
    (tmp_path / "c.yaml").write_text("advice: {empirical: people.csv}")
    done = whodecides(
        tmp_path, "run", "advice_fig3", "-n", "--configfile", "c.yaml", succeeds=False
    )
    assert "advice.empirical: people.csv does not exist" in done.output


@pytest.mark.slow
def test_a_user_s_people_are_drawn_and_replayed(whodecides, tmp_path):
    people = simulate("basic", participants=5, trials=30, seed=9).iloc[:-7]
    people["participant"] = people["participant"].replace({"1": "007", "2": "=1+1", "3": "NA"})
    write_trials(tmp_path / "my people.csv", people)
    (tmp_path / "c.yaml").write_text("advice: {empirical: my people.csv, replay: true}")
    whodecides(tmp_path, "run", "advice", "--cores", 2, "--configfile", "c.yaml")
    raster = pd.read_csv(tmp_path / "results/advice/figures/fig3.csv", keep_default_na=False)
    real, replayed = (
        raster[raster["source"] == source].drop(columns="source").to_numpy().tolist()
        for source in ("people", "basic")
    )
    assert real == replayed
    assert {row[1] for row in real} == {"007", "'=1+1", "NA", "4", "5"}


@pytest.mark.slow
def test_a_user_s_classifier_is_compared(whodecides, tmp_path):
    (tmp_path / "$x$.csv").write_text("truth,advice\na,a\nb,a\nb,b\nc,c\n")
    config = {
        "advice": {"participants": 3, "trials": 20},
        "advice_advisers": {"pixel_noise": [0.5], "tables": ["$x$.csv"]},
    }
    (tmp_path / "c.yaml").write_text(json.dumps(config))
    whodecides(tmp_path, "run", "advice_advisers", "--cores", 2, "--configfile", "c.yaml")
    table = pd.read_csv(tmp_path / "results/advice/advisers.csv", index_col=[0, 1])
    assert table.loc[("$x$.csv", "ai_accuracy"), "value"] == 0.75
    assert "motion energy, noise 0.5" in (tmp_path / "results/report.html").read_text("utf-8")
