"""`whodecides fit` and the target `fits`, from a file to the report."""

import hashlib
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from interruptions import SIGNALS, WHODECIDES, interrupt, tables

import whodecides as wd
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


WITH_WORKERS = (
    *(WHODECIDES[0], "-c"),
    "from whodecides.inference import scheduling; scheduling._SECONDS_TO_START_WORKERS = -99; "
    "from whodecides.cli import main; main()",
)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fit", "power"])
def test_interrupted_at_random_moments_it_ends_as_if_undisturbed(folder, whodecides, name):
    options = {
        "fit": ["my data.csv", "--models", "softmax,delta,stay", "--draws", "1500", "--cores", "4"],
        "power": ["--participants", "20", "--trials", "60", "--studies", "40", "--cores", "2"],
    }[name]
    arguments = [name, *options, "--configfile", "short.yaml", "--out"]
    whodecides(folder, *arguments, f"{name} calm")
    command, within = (WITH_WORKERS, 4) if name == "fit" else (WHODECIDES, 6)
    # Small fits may all finish before one signal, which would leave none for the next.
    for signals in [[each] for each in SIGNALS] if name == "fit" else [SIGNALS]:
        out = f"{name} {signals[0]}"
        for signal in signals:
            how = {"seed": SIGNALS.index(signal), "after": "Estimated", "within": within}
            interrupt(folder, [*command, *arguments, out], signal, **how)
        whodecides(folder, *arguments, out)
        assert tables(folder / out) == tables(folder / f"{name} calm")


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


def contents(place, *left_out):
    files = (file for file in place.rglob("*") if file.is_file() and file.name[0] != ".")
    return {str(f.relative_to(place)): f.read_bytes() for f in files if f.name not in left_out}


def test_a_saved_fit_opens_again(command):
    command("--models", "stay,constant", "--formula", "bias ~ coherence")
    saved = wd.load("fits")
    assert saved.summary() + "\n" == Path("fits/summary.txt").read_text("utf-8")
    assert saved.warnings[0].startswith("Do not trust the fit of `") and len(saved.findings) > 3
    assert all(each in saved.summary() for each in (*saved.warnings, *saved.findings))
    pd.testing.assert_frame_equal(saved.comparison, pd.read_csv("fits/comparison.csv"))
    assert list(wd.compare([saved["constant"], saved["stay"]])["elpd"]) == pytest.approx(
        list(saved.comparison["elpd"])
    )
    assert saved["stay"].posterior.posterior["win_stay"].shape == (2, 100, 4)
    saved.save("copy")
    assert contents(Path("copy")) == contents(Path("fits"))
    Path("fits/contrasts.csv").write_text("edited")
    with pytest.raises(InputError, match=r"contrasts\.csv is gone, or was changed"):
        wd.load("fits")
    with pytest.raises(InputError, match="holds no finished result"):
        wd.load(".")


@pytest.mark.slow
def test_the_command_the_rule_and_the_function_give_the_same_power(tmp_path, whodecides):
    asked = {"participants": [5], "trials": [20], "studies": 3}
    (tmp_path / "small.yaml").write_text(yaml.safe_dump({"power": asked}))
    whodecides(tmp_path, "power", "--configfile", "small.yaml", "--cores", 1)
    whodecides(tmp_path, "run", "power", "-c1", "--configfile", "small.yaml")
    wd.power(**asked, cores=2).save(tmp_path / "python")
    by_command = contents(tmp_path / "power", "report.html")  # it names the config file
    assert contents(tmp_path / "python", "report.html") == by_command
    for name in ("power.csv", "figures/power.png"):
        assert (tmp_path / "results/power" / name).read_bytes() == by_command[Path(name).name]
    assert set(wd.load(tmp_path / "python").figures()) == {"power"}


@pytest.mark.slow
def test_the_command_the_rule_and_the_function_give_the_same_fit(folder, whodecides, monkeypatch):
    monkeypatch.chdir(folder)
    shutil.copy("my data.csv", "d{1}.csv")
    pilot = {"data": "d{1}.csv", "models": "stay,advice_use", "formulas": "bias ~ group"}

    def run():
        (folder / "sets.yaml").write_text(yaml.safe_dump({"fit": {"datasets": {"pilot": pilot}}}))
        whodecides(folder, "run", "fits", "-c2", "--configfile", "short.yaml", "sets.yaml")
        return wd.load("results/fits/pilot").coefficients

    options = "--models", pilot["models"], "--formula", pilot["formulas"], "--out", "same"
    whodecides(folder, "fit", "d{1}.csv", *options, "--configfile", "short.yaml")
    first, settings = run(), yaml.safe_load(SHORT)["fit"]
    asked = {"models": ["stay", "advice_use"], "formulas": pilot["formulas"]}
    wd.fit("d{1}.csv", **asked, settings=settings, cores=4).save("python")
    # Only the command is given a config file to name, and the rules write no settings.
    assert contents(Path("python"), "report.html") == contents(Path("same"), "report.html")
    assert contents(Path("python"), "settings.yaml") == contents(Path("results/fits/pilot"))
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
