"""`whodecides fit` and the target `fits`, from a file to the report."""

import pandas as pd
import pytest

from whodecides.advice import simulate
from whodecides.cli import app
from whodecides.errors import InputError
from whodecides.inference.model_files import load_model
from whodecides.trials import write_trials

IDS = ["007", "7", "<script>", "=1+1", "$x$", "../a"]
SHORT = """
fit:
  predictive_runs: 20
  sampler: {engine: fast, chains: 2, tune: 60, draws: 100, target_accept: 0.8, second_try: 0}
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


@pytest.mark.slow
def test_a_second_command_redoes_only_what_changed(folder, whodecides):
    arguments, out = (
        ("fit", "my data.csv", "--configfile", "short.yaml", "--out", "b"),
        folder / "b",
    )
    whodecides(folder, *arguments, "--models", "softmax,constant")
    kept = (out / "models/softmax/posterior.nc").stat().st_mtime_ns
    whodecides(folder, *arguments, "--models", "softmax")
    assert (out / "models/softmax/posterior.nc").stat().st_mtime_ns == kept
    assert list(pd.read_csv(out / "comparison.csv")["model"]) == ["softmax"]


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
def test_data_sets_in_the_config_are_fitted(folder, whodecides):
    listed = "fit={datasets: {pilot: {data: my data.csv, models: stay}}}"
    whodecides(folder, "run", "fits", "-c2", "--config", listed, "--configfile", "short.yaml")
    assert list(pd.read_csv(folder / "results/fits/pilot/comparison.csv")["model"]) == ["stay"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "model", "people", "trials"),
    [
        ("pearson2019", "softmax", 65, 3900),
        ("schulz2020", "confidence", 370, 36923),
        ("ferraz2025", "stay", 21, 814),
    ],
)
def test_real_studies_are_fitted_from_their_raw_files(
    folder, whodecides, root, shared_data, study, model, people, trials
):
    data, columns = next((shared_data / study).glob("*.csv")), f"column_maps/{study}.yaml"
    options = "--models", f"{model},constant", "--configfile", "short.yaml", "--out", study
    whodecides(folder, "fit", data, "--columns", root / "resources" / columns, *options)
    comparison = pd.read_csv(folder / study / "comparison.csv", index_col="model")
    assert list(comparison["trials"]) == [trials] * 2
    assert pd.read_csv(folder / study / "parameters.csv")["participant"].nunique() == people
    if study == "pearson2019":  # from a separate hierarchical logistic fit
        assert comparison["elpd"]["constant"] == pytest.approx(-1470, abs=8)
