import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import whodecides
from whodecides._support.errors import InputError
from whodecides._support.processes import in_parallel
from whodecides.cli import app
from whodecides.inference import analysis, scheduling
from whodecides.learning import fit_people

RNG = np.random.default_rng(1)
TABLE = pd.DataFrame(
    {
        "participant": np.repeat([f"{n:03}" for n in range(10)], 20),
        "trial": np.tile(np.arange(1, 21), 10),
        "choice": RNG.choice(["<b>", "`$x$"], 200),
        "outcome": RNG.choice([0, 1.5], 200),
        "shade": RNG.integers(3, size=200),
        "price": RNG.integers(5, size=200),
    }
)
SHADES = np.array([[1, 0.2, 0.7], [0.2, 1, 0], [0.7, 0, 1]])
SMALL = "--decay 0.1:0.5:0.2 --noise 0.3 --lapse 0.1,0.5 --draws 40 --configfile short.yaml"
SHORT = {
    "sampler": {"chains": 2, "tune": 100, "draws": 100, "second_try": 0},
    "predictive_runs": 20,
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("data.csv", index=False)
    (tmp_path / "short.yaml").write_text(json.dumps({"fit": SHORT}))

    def run(arguments):
        return CliRunner().invoke(app, ["trace", *arguments.split()], catch_exceptions=False).stdout

    return run


def test_a_file_as_people_save_it_gives_the_librarys_fits_and_a_report(run, tmp_path):
    saved = TABLE.rename(columns={"participant": "ID", "choice": "Deck"}).sample(
        frac=1, random_state=1
    )
    saved.to_csv("mine.csv", sep=";", decimal=",", index=False)
    pd.DataFrame(SHADES).to_csv("shades.csv")
    printed = run(
        f"mine.csv --columns participant=id,choice=deck --known trial=1,2 {SMALL} --all-scores "
        "--similarity shade=shades.csv --similarity price=linear --weights price=0.5 "
        "--mismatch-penalty 2 --payoffs-by shade"
    )
    expected = fit_people(
        TABLE,
        similarity={"shade": SHADES, "price": lambda a, b: 1 - abs(a - b) / 4},
        weights={"price": 0.5},
        known=TABLE["trial"] <= 2,
        **{"decay": [0.1, 0.3, 0.5], "noise": 0.3, "lapse": [0.1, 0.5], "draws": 40},
        **{"mismatch_penalty": 2, "default_utility": 1.65},
    )
    found = pd.read_csv("traces/people.csv", dtype={"participant": str}).fillna(
        {"undetermined": ""}
    )
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)
    values = pd.read_csv("traces/blended_values.csv").query("chosen")
    assert np.log(values["probability"]).sum() == pytest.approx(found["log_likelihood"].sum())
    assert len(pd.read_csv("traces/scores.csv")) == 10 * 6
    # These choices are random, and the report has to say so before any parameter.
    assert "Warning: No model predicts clearly better than each person's base rates" in printed
    page = (tmp_path / "traces/report.html").read_text("utf-8")
    assert all(text in page for text in ("&lt;b&gt;", "shades.csv", "learning curve", "recovered"))


def test_a_task_that_the_file_does_not_reveal_is_not_simulated(run):
    TABLE.assign(price=range(200))[:40].drop(columns="trial").to_csv("data.csv", index=False)
    printed = run(f"data.csv --similarity price=linear --mismatch-penalty 1 {SMALL}")
    assert "recovery are left out" in printed and "for 50 %" in printed
    assert "Running freely" not in printed
    assert "the order of the rows counts" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--columns choice=deck", "no column .deck"),
        ("--columns deck=choice", "--columns can name only"),
        ("--columns trial=shade", r"data.csv, row \d+: this participant has this `trial` twice"),
        ("--columns outcome=choice", "data.csv, row 2"),
        ("--decay 1:0:0.1", "decay: takes"),
        ("--decay 0:1:0", "decay: takes"),
        ("--decay nan", "decay"),
        ("--noise 0", "give a `temperature`"),
        ("--similarity shade", "NAME=VALUE"),
        ("--similarity shade=cosine", "linear, quadratic, equal or a file"),
        ("--similarity shade=data.csv", "not a matrix"),
        ("--known shade=7", "is never 7"),
        ("--models ibl,qlearning", "no model `qlearning`"),
        ("--models delta --formula decay~shade", "no model being fitted has that"),
        ("--models stay --formula win_stay~outcome", "determined by the choice"),
        ("--memory afresh", "needs blocks"),
        ("--delay late", "no column .late"),
        ("--columns offer=shade+price", "is not on offer"),
        ("--curve all", "curve: should be"),
    ],
)
def test_a_refusal_names_the_option_and_writes_nothing(run, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run(f"data.csv {arguments}")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.csv", "short.yaml"]


def test_options_may_be_numbers_that_match_in_part_and_one_may_go_unchosen(run):
    TABLE.assign(choice=TABLE["shade"]).to_csv("numbers.csv", index=False)
    np.save("alike.npy", np.eye(4))
    for way in ("linear", "alike.npy"):
        printed = run(
            f"numbers.csv --similarity choice={way} --options 0,1,2,3 {SMALL} --models ibl"
        )
        assert "needs outcomes, and none is known" in printed
        assert pd.read_csv("traces/people.csv")["chance_agreement"].tolist() == [0.25] * 10


def test_the_command_the_function_and_the_saved_settings_give_the_same_files(run, tmp_path):
    run(
        f"data.csv {SMALL} --known trial=1,2 --similarity price=linear "
        "--mismatch-penalty 2 --models ibl,stay --curve none --out typed"
    )
    run("data.csv --configfile typed/settings.yaml --out again")
    settings = {"decay": np.array([0.1, 0.3, 0.5]), "noise": 0.3, "lapse": [0.1, 0.5], "draws": 40}
    settings |= {"known": {"trial": [1, 2]}, "similarity": {"price": "linear"}, "curve": "none"}
    settings |= {"mismatch_penalty": 2, "models": ["ibl", "stay"], "settings": SHORT}
    result = whodecides.trace("data.csv", **settings)
    result.save("called")
    typed, again, called = (
        {file.name: file.read_bytes() for file in (tmp_path / name).rglob("[!.]*.*")}
        for name in ("typed", "again", "called")
    )
    assert {"report.html", "people.csv", "recovery.png"} < typed.keys()
    assert typed == again == called
    assert whodecides.load("called")["stay"].posterior.posterior["win_stay"].shape == (2, 100, 10)


@pytest.mark.slow
def test_models_side_by_side_give_the_same_files(run, tmp_path, monkeypatch):
    asked, used = f"data.csv {SMALL} --similarity price=linear --mismatch-penalty 2 --forecast", []

    def counting(work, tasks, workers):
        used.append(workers)
        return in_parallel(work, tasks, workers)

    monkeypatch.setattr(analysis, "in_parallel", counting)
    monkeypatch.setattr(analysis, "workers_that_fit", lambda memory: 2)
    monkeypatch.setattr(scheduling, "_SECONDS_TO_START_WORKERS", 0)
    run(f"{asked} --cores 1 --out 1")
    run(f"{asked} --cores 2 --out 2")
    alone, shared = (
        {file.relative_to(place): file.read_bytes() for file in place.rglob("[!.]*.*")}
        for place in (tmp_path / "1", tmp_path / "2")
    )
    assert used == [1, 2] and alone == shared


def test_a_reversal_is_followed_and_groups_are_compared(run, bandit):
    def arms(person, trial):
        return dict(zip("AB", (0.9, 0.1) if not 30 < trial <= 60 else (0.1, 0.9), strict=True))

    table = bandit(12, 90, arms)
    table.to_csv("data.csv", index=False)
    pd.DataFrame({"participant": table["participant"].unique(), "arm": ["x", "y"] * 6}).to_csv(
        "who.csv", index=False
    )
    run(
        "data.csv --models ibl,delta,constant --people who.csv --formula decay~arm --forecast "
        "--fix stickiness=0 --draws 100 --configfile short.yaml --no-recovery"
    )
    found = whodecides.load("traces")
    curve = found.tables["figures/learning_curve"].query("series == 'A'")
    assert curve["model"].corr(curve["people"]) > 0.9 and curve["constant"].std() < 0.02
    assert {"decay", "lapse", "learning_rate"} < set(found.contrasts["quantity"])
    assert "stickiness" not in set(found.coefficients["parameter"])
    assert found.comparison["model"].iat[-1] == found.forecast["model"].iat[-1] == "constant"

    plan = {"posterior": "traces/models/delta/posterior.nc", "participants": [12], "studies": 2}
    studies = whodecides.power(effect="sensitivity", size=-2, cores=1, **plan).studies
    assert (studies["difference"] < -1).all() and (studies["null_difference"].abs() < 1).all()
    assert (studies["trials"] == 90).all()
    table[1:].to_csv("data.csv", index=False)
    with pytest.raises(InputError, match="The data changed"):
        whodecides.power(effect="learning_rate: arm[y]", **plan)


def test_models_are_fitted_to_each_others_people(bandit):
    table = bandit(10, 60, lambda person, trial: {"A": 0.6, "B": 0.4})
    found = whodecides.trace(
        table, models="stay,constant", recovery_studies=1, settings=SHORT, cores=1
    )
    best = found.tables["recovery/confusion"].set_index(["generating", "fitted"])["best"]
    assert best["stay", "stay"] == 1 and len(best) == 4
