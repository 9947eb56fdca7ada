"""`whodecides check`, `fit` and `power`."""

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


def check(
    data: Annotated[
        list[Path], typer.Argument(help="CSV, .xlsx, JSON, SPSS or ZIP files, or folders.")
    ],
    columns: Annotated[
        Path | None, typer.Option(help="A column map, for files with other column names.")
    ] = None,
    tidy: Annotated[Path | None, typer.Option(help="Write the trial table to this CSV.")] = None,
    all_rows: Annotated[
        bool, typer.Option("--all-rows", help="List every row left out, however many there are.")
    ] = False,
) -> None:
    """Say how data files are understood, and which metrics and models they allow."""
    from whodecides.advice.applicability import applicable_models, models_of_following
    from whodecides.trials import data_files, read_trials
    from whodecides.trials.description.sentences import understood
    from whodecides.trials.tidy import refuse_unsafe_target, write_tidy

    if tidy:
        refuse_unsafe_target(tidy, [*data, *data_files(data), *([columns] if columns else [])])
    reading = read_trials(data, columns)
    if tidy:
        write_tidy(tidy, reading.table)
    models, following = applicable_models(reading.table), models_of_following(reading.table)
    print(understood(reading, models, following, all_rows))
    if tidy:
        print(f"\nWrote the trial table to {tidy}.")


def fit(
    data: Annotated[list[str], typer.Argument(help="Data files, or folders of them.")],
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("fits"),
    columns: Annotated[
        str | None, Option(help="A column map, for files with other column names.")
    ] = None,
    people: options.People = None,
    items: Annotated[
        str | None, Option(help="A file with one row an item, whose columns formulas may use.")
    ] = None,
    predict: Annotated[
        str | None,
        Option(
            help="asking, switching, agreement, weight, accuracy, error, over_reliance, "
            "under_reliance, deviation, or any column."
        ),
    ] = None,
    family: Annotated[
        str | None,
        Option(help="Of a column: binary, normal, lognormal or ordinal. By default it is chosen."),
    ] = None,
    models: Annotated[
        str | None, Option(help="Names or .py files, such as softmax,constant. By default, all.")
    ] = None,
    formula: Formulas = None,
    as_written: options.AsWritten = False,
    by: options.By = None,
    contrast: options.Contrasts = None,
    smallest_effect: options.SmallestEffect = None,
    reference: options.References = None,
    prior: Annotated[
        list[str] | None, Option(help="Such as 'cost: price ~ normal(0, 0.05)'.")
    ] = None,
    fix: Annotated[list[str] | None, Option(help="A parameter's value, such as lapse=0.")] = None,
    forecast: options.Forecast = False,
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
    arguments |= given(models=models, forecast=forecast, family=family)
    arguments |= given(contrasts=contrast, smallest_effect=smallest_effect)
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


def power(
    effect: Annotated[
        str | None,
        Option(
            help="A parameter, ai_accuracy, early_errors, or a coefficient such as 'bias: a[b]'."
        ),
    ] = None,
    size: Annotated[float | None, Option(help="The size of the effect.")] = None,
    design: Annotated[str | None, Option(help="between or within people.")] = None,
    test: Annotated[str | None, Option(help="auto, parameter, rate, accuracy or nuts.")] = None,
    alpha: Annotated[float | None, Option(help="The test's level.")] = None,
    participants: Annotated[
        str | None, Option(help="In each condition between people, such as 20,40.")
    ] = None,
    trials: Annotated[str | None, Option(help="In each session, such as 60,240.")] = None,
    studies: Annotated[int | None, Option(help="Simulated studies at each size.")] = None,
    predict: Predict = None,
    model: Annotated[str | None, Option(help="How people respond: a name or a .py file.")] = None,
    typical: Annotated[
        list[str] | None, Option(help="A typical person's value, such as temperature=0.3.")
    ] = None,
    formula: Formulas = None,
    posterior: Annotated[
        str | None, Option(help="Draw people from a fit or a trace: its models/NAME/posterior.nc.")
    ] = None,
    data: Annotated[
        list[str] | None, Option(help="For a posterior of trace: its data, if they have moved.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("power"),
    seed: Seed = None,
    configfile: ConfigFiles = None,
    cores: Cores = None,
) -> None:
    """How many participants? Simulate studies, and draw curves of power.

    An option left out takes its value from `power` in the config.
    """
    from whodecides._support.provenance import digests_of
    from whodecides.planning import power as planning

    chosen = given(effect=effect, size=size, design=design, test=test, alpha=alpha, studies=studies)
    chosen |= given(participants=participants, trials=trials, predict=predict, formulas=formula)
    chosen |= given(data=data)
    chosen["people"] = given(typical=pairs("--typical", typical, "temperature=0.3"))
    if model or posterior:  # a posterior names its own model, whatever the config says
        chosen |= {"model": model, **given(posterior=posterior)}
    config = options.configured(configfile, {**given(seed=seed), "power": chosen})
    config_files = digests_of(options.config_files(configfile))
    with planning.Power.reserve(out, [*config.power.files, *config_files]) as folder:
        result = planning.power(
            config.power,
            advice=config.advice,
            percept_nodes=config.fit.percept_nodes,
            seed=config.seed,
            cores=cores,
            show_progress=True,
        )
        result.inputs = {**result.inputs, **config_files}
        result.write(folder.staging)
    print(f"{result.summary()}\nThe report is {out / 'report.html'}.")
