"""`whodecides fit` and the target `fits`, from a file to the report."""

import hashlib
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from interruptions import SIGNALS, WHODECIDES, interrupt, tables

from whodecides._support.errors import InputError
from whodecides.advice import simulate
from whodecides.cli import app
from whodecides.inference.model_files import load_model
from whodecides.trials import write_trials

IDS = ["007", "7", "<script>", "=1+1", "$x$", "../a"]
SHORT = """
fit:
  predictive_runs: 20
  sampler: {chains: 2, tune: 60, draws: 100, target_accept: 0.8, second_try: 0}
"""
MODEL = """
from whodecides import AskingModel, Parameter

class Mine(AskingModel):
    parameters = {"leaning": Parameter(0)}
    weights = staticmethod(lambda values: [values["leaning"]])
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("fit") / "ma étude"
    table = simulate("softmax", participants=6, trials=40, temperature=0.05)
    number = table["participant"].astype(int) - 1
    table["group"] = number.mod(2).map({0: "<b>", 1: r"$\oops$"})
    write_trials(place / "my data.csv", table.assign(participant=number.map(IDS.__getitem__)))
    (place / "short.yaml").write_text(SHORT)
    return place


def test_from_a_file_to_the_report(folder, whodecides):
    arguments = "fit", "my data.csv", "--configfile", "short.yaml", "--by", "group", "--forecast"
    done = whodecides(folder, *arguments, "--models", "softmax,constant")
    assert done.stdout.startswith("Warning: Do not trust the fit of")
    out = folder / "fits"
    comparison = pd.read_csv(out / "comparison.csv")
    assert list(comparison)[:2] == ["model", "elpd"]
    assert comparison["elpd"].is_monotonic_decreasing
    assert list(comparison["trials"]) == [240, 240]
    assert list(pd.read_csv(out / "forecast.csv")["trials"]) == [60, 60]
    parameters = pd.read_csv(out / "parameters.csv", dtype=str).query("parameter == 'cost'")
    assert {"model", "participant", "parameter", "mean", "low", "high"} <= set(parameters)
    assert set(parameters["participant"]) == set(IDS) - {"=1+1"} | {"'=1+1"}
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page and "<b>" not in page
    assert page.index("Do not trust") < page.index("Findings")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """In this process, and without the time that saving figures takes."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **rest: file.touch())
    write_trials("d{1}.csv", simulate("constant", participants=4, trials=30, bias=-2))
    Path("short.yaml").write_text(SHORT)

    def run(*options):
        capsys.readouterr()
        app(["fit", "d{1}.csv", "--configfile", "short.yaml", *options], standalone_mode=False)
        return capsys.readouterr().err

    return run


def typical():
    return pd.read_csv("fits/population.csv")["median"][0]


def test_results_follow_the_content_of_each_file_and_nothing_stale_stays(command):
    Path("prior.py").write_text(MODEL)
    assert "Fitting prior, advice_use to asking. Estimated time" in command(
        "--models", "prior.py,advice_use"
    )
    assert typical() < -1 and Path("fits/advice_use.yaml").exists()
    assert "Reusing every fit" in command("--models", "prior.py")
    assert not [*Path("fits").rglob("advice_use*")]
    write_trials("d{1}.csv", simulate("constant", participants=4, trials=30, bias=2))
    os.utime("d{1}.csv", (0, 0))
    command("--models", "prior.py")
    assert typical() > 1
    assert hashlib.sha256(Path("d{1}.csv").read_bytes()).hexdigest() in Path(
        "fits/report.html"
    ).read_text("utf-8")
    Path("prior.py").write_text(MODEL.replace("[values", "[-values"))
    os.utime("prior.py", (0, 0))
    command("--models", "prior.py")
    assert typical() < -1


def test_what_is_the_users_or_another_commands_is_never_replaced(command):
    Path("fits").mkdir()
    Path("fits/advice_use.yaml").write_text("mine")
    command("--models", "constant")
    before = {file: file.read_bytes() for file in Path("fits").rglob("*") if file.is_file()}
    with pytest.raises(InputError, match=r"advice_use\.yaml exists"):
        command("--models", "advice_use", "--seed", "2")
    with pytest.raises(InputError, match="holds the results of `whodecides fit`"):
        app(["power", "--out", "fits", "--studies", "1"])
    assert before == {file: file.read_bytes() for file in Path("fits").rglob("*") if file.is_file()}
    assert Path("fits/advice_use.yaml").read_text() == "mine"


def test_the_released_tables_keep_their_columns(command, root):
    command("--models", "softmax,constant", "--forecast", "--by", "truth")
    for name, columns in yaml.safe_load(
        (root / "tests/release/fit_columns.yaml").read_text()
    ).items():
        assert set(columns.split()) <= set(pd.read_csv(f"fits/{name}.csv")), name


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fit", "power"])
def test_interrupted_at_random_moments_it_ends_as_if_undisturbed(folder, whodecides, name):
    options = {
        "fit": ["my data.csv", "--models", "softmax,delta,stay", "--draws", "1500", "--cores", "4"],
        "power": ["--participants", "20", "--trials", "60", "--studies", "40", "--cores", "2"],
    }[name]
    arguments = [name, *options, "--configfile", "short.yaml", "--out"]
    whodecides(folder, *arguments, f"{name} calm")
    for seed, signal in enumerate(SIGNALS):
        interrupt(
            folder, [*WHODECIDES, *arguments, name], signal, seed=seed, after="Estimated", within=6
        )
    whodecides(folder, *arguments, name)
    assert tables(folder / name) == tables(folder / f"{name} calm")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "theirs"], "report.html exists, and whodecides did not write it"),
        (["--out", "new", "--models", "sofmax"], "there is no model `sofmax`"),
        (["--out", "new", "--by", "grop"], "grop"),
    ],
)
def test_a_mistake_stops_it_before_anything_is_written(folder, monkeypatch, options, message):
    (folder / "theirs").mkdir(exist_ok=True)
    (folder / "theirs/report.html").write_text("mine")
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match=message):
        app(["fit", "my data.csv", *options])
    assert [file.read_text() for file in (folder / "theirs").iterdir()] == ["mine"]
    assert not (folder / "new").exists()


def test_a_fault_in_a_users_model_is_named_with_its_line(tmp_path):
    (tmp_path / "mine.py").write_text("import numpy\nnumpy.nothing\n")
    with pytest.raises(InputError, match=r"mine\.py, line 2: AttributeError"):
        load_model(str(tmp_path / "mine.py"))


@pytest.mark.slow
def test_the_workflow_gives_the_commands_tables_and_follows_its_files(folder, whodecides):
    shutil.copy(folder / "my data.csv", folder / "d{1}.csv")
    pilot = {"data": "d{1}.csv", "models": "stay,advice_use", "formulas": "bias ~ group"}

    def run():
        (folder / "sets.yaml").write_text(yaml.safe_dump({"fit": {"datasets": {"pilot": pilot}}}))
        whodecides(folder, "run", "fits", "-c2", "--configfile", "short.yaml", "sets.yaml")
        return pd.read_csv(folder / "results/fits/pilot/coefficients.csv")

    options = (
        "--models",
        pilot["models"],
        "--formula",
        pilot["formulas"],
        "--configfile",
        "short.yaml",
    )
    whodecides(folder, "fit", "d{1}.csv", *options, "--out", "same")
    first = run()
    pd.testing.assert_frame_equal(first, pd.read_csv(folder / "same/coefficients.csv"))
    assert (folder / "results/fits/pilot/advice_use.yaml").exists()
    pd.read_csv(folder / "my data.csv", dtype=str).head(200).to_csv(
        folder / "d{1}.csv", index=False
    )
    os.utime(folder / "d{1}.csv", (0, 0))
    pilot["models"] = "stay"
    assert run()["mean"][0] != first["mean"][0]
    assert not [*(folder / "results/fits/pilot").glob("**/advice_use*[!g]")]


@pytest.mark.slow
def test_a_profile_sends_the_fits_through_snakemake(folder, whodecides):
    options = "--models", "constant", "--configfile", "short.yaml", "--profile", "profiles/default"
    done = whodecides(folder, "fit", "my data.csv", *options, "--cores", "2", "--out", "sent")
    assert (
        "the typical person" in done.stdout
        and (folder / "sent/models/constant/posterior.nc").exists()
    )
