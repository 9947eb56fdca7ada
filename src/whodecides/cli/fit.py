"""`whodecides fit`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from whodecides._support.processes import usable_cores
from whodecides.cli import options
from whodecides.cli.options import ConfigFiles, Cores, Formulas, Predict, Seed, given, pairs
from whodecides.jobs.launch import find_profile


def fit(
    data: Annotated[list[str], typer.Argument(help="Data files, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("fits"),
    columns: Annotated[
        str | None, Option(help="A column map, for files with other column names.")
    ] = None,
    people: Annotated[
        str | None, Option(help="A file with one row a person, whose columns formulas may use.")
    ] = None,
    items: Annotated[
        str | None, Option(help="A file with one row an item, whose columns formulas may use.")
    ] = None,
    predict: Predict = None,
    models: Annotated[
        str | None, Option(help="Names or .py files, such as softmax,constant. By default, all.")
    ] = None,
    formula: Formulas = None,
    as_written: Annotated[
        bool,
        Option("--as-written", help="Add no slopes, items or parameters to the formulas."),
    ] = False,
    by: Annotated[
        str | None, Option(help="A column of conditions, between or within people.")
    ] = None,
    reference: Annotated[
        list[str] | None, Option(help="A factor's reference level, such as group=B.")
    ] = None,
    prior: Annotated[
        list[str] | None, Option(help="Such as 'cost: price ~ normal(0, 0.05)'.")
    ] = None,
    fix: Annotated[list[str] | None, Option(help="A parameter's value, such as lapse=0.")] = None,
    forecast: Annotated[
        bool, Option("--forecast", help="Also fit early trials alone, and score the rest.")
    ] = False,
    draws: Annotated[int | None, Option(help="Kept draws in each chain.")] = None,
    engine: Annotated[
        str | None, Option(help="fast, or pymc: the same model in PyMC, as a slow reference.")
    ] = None,
    seed: Seed = None,
    configfile: ConfigFiles = None,
    cores: Cores = None,
    profile: Annotated[
        str | None, Option(help="A Snakemake profile, to send the fits to a cluster.")
    ] = None,
) -> None:
    """Fit models of asking for advice or of following it, compare them, and write a report."""
    from whodecides._support.settings import parse
    from whodecides.inference.settings import Dataset
    from whodecides.jobs.fit_command import run_fits

    sampler = given(draws=draws, engine=engine)
    config = options.configured(configfile, {**given(seed=seed), "fit": {"sampler": sampler}})
    arguments = given(data=data, columns=columns, people=people, items=items)
    arguments |= given(models=models, forecast=forecast)
    arguments |= given(
        predict=predict, formulas=formula, by=by, priors=prior, as_written=as_written
    )
    arguments |= given(
        reference=pairs("--reference", reference, "group=B"), fixed=pairs("--fix", fix, "lapse=0")
    )
    cluster = []
    if profile:
        cluster = ["--profile", find_profile(profile)]
        cluster += ["--cores", str(cores)] if cores else []
    dataset, files = parse(Dataset, arguments), options.config_files(configfile)
    print(run_fits(config, dataset, out, cores or usable_cores(), files, cluster))
    print(f"The report is {out / 'report.html'}.")
