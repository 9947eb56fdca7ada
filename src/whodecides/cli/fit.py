"""`whodecides fit`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from whodecides._support.errors import InputError
from whodecides._support.processes import usable_cores
from whodecides.cli import options
from whodecides.cli.options import ConfigFiles, Cores, Formulas, Predict, Seed, given, pairs
from whodecides.jobs.launch import run_on_a_cluster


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
    from whodecides._support.provenance import digests_of
    from whodecides._support.settings import parse
    from whodecides.advice.fitting.analysis import Analysis
    from whodecides.advice.fitting.files import files_of
    from whodecides.advice.fitting.fit import Fit
    from whodecides.inference.settings import Dataset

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
    dataset, usable = parse(Dataset, arguments), usable_cores(cores)
    analysis = Analysis.of(dataset, config.fit, config.advice, config.seed)
    with _showing_doubts(analysis.reading.warnings):
        steps = analysis.steps
    config_files = digests_of(options.config_files(configfile))
    inputs = [*dataset.files, *analysis.inputs, *config_files]
    with Fit.reserve(out, inputs, files_of(steps)) as folder:
        if profile:
            print(*analysis.announcement(steps, usable), sep="\n", file=sys.stderr)
            analysis.write_settings(folder.work)
            run_on_a_cluster("fits", folder.work, profile, cores)
        found = analysis.read(folder.work) if profile else analysis.run(usable, True, folder)
        result = Fit(analysis, found)
        result.inputs = analysis.inputs | config_files
        result.write(folder.staging)
    print(f"{result.summary()}\n\nThe report is {out / 'report.html'}.")


@contextmanager
def _showing_doubts(doubts: list[str]) -> Iterator[None]:
    """One of the reader's warnings may be the cause of an error."""
    try:
        yield
    except InputError:
        print(*(f"Warning: {doubt}\n" for doubt in doubts), sep="", end="", file=sys.stderr)
        raise
