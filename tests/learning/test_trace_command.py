import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import whodecides
from whodecides._support.errors import InputError
from whodecides.cli import app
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
SMALL = "--decay 0.1:0.5:0.2 --noise 0.3 --lapse 0.1,0.5 --draws 40"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("data.csv", index=False)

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
    assert printed.startswith("Warning: On held-out trials, the model does not predict clearly")
    page = (tmp_path / "traces/report.html").read_text("utf-8")
    assert all(text in page for text in ("&lt;b&gt;", "shades.csv", "learning curve", "recovered"))


def test_a_task_that_the_file_does_not_reveal_is_not_simulated(run):
    TABLE.assign(price=range(200))[:40].drop(columns="trial").to_csv("data.csv", index=False)
    printed = run(f"data.csv --similarity price=linear --mismatch-penalty 1 {SMALL}")
    assert "Recovery and the learning curve are left out. For 50 %" in printed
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
        ("--curve all", "curve: should be"),
    ],
)
def test_a_refusal_names_the_option_and_writes_nothing(run, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run(f"data.csv {arguments}")
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_options_may_be_numbers_that_match_in_part_and_one_may_go_unchosen(run):
    TABLE.assign(choice=TABLE["shade"]).to_csv("numbers.csv", index=False)
    np.save("alike.npy", np.eye(4))
    for way in ("linear", "alike.npy"):
        printed = run(f"numbers.csv --similarity choice={way} --options 0,1,2,3 {SMALL}")
        assert "No outcome of 3" in printed
        assert pd.read_csv("traces/people.csv")["chance_agreement"].tolist() == [0.25] * 10


def test_the_command_the_function_and_the_saved_settings_give_the_same_files(run, tmp_path):
    run(f"data.csv {SMALL} --known trial=1,2 --similarity price=linear --curve none --out typed")
    run("data.csv --configfile typed/settings.yaml --out again")
    settings = {"decay": np.array([0.1, 0.3, 0.5]), "noise": 0.3, "lapse": [0.1, 0.5], "draws": 40}
    settings |= {"known": {"trial": [1, 2]}, "similarity": {"price": "linear"}, "curve": "none"}
    result = whodecides.trace("data.csv", **settings)
    result.save("called")
    typed, again, called = (
        {file.name: file.read_bytes() for file in (tmp_path / name).rglob("[!.]*.*")}
        for name in ("typed", "again", "called")
    )
    assert {"report.html", "people.csv", "recovery.png"} < typed.keys()
    assert typed == again == called
    assert "does not predict clearly" in result.warnings[0]
    assert whodecides.trace(TABLE, **settings).people.equals(result.people)
