"""`whodecides fit`."""

from pathlib import Path
from typing import Annotated

import typer

from whodecides.cli.options import ConfigFiles, Cores, Seed, configured, given
from whodecides.cores import usable_cores


def fit(
    data: Annotated[list[str], typer.Argument(help="CSV or .xlsx files, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for the results.")] = Path("fits"),
    columns: Annotated[
        str | None, typer.Option(help="A column map, for files with other column names.")
    ] = None,
    models: Annotated[
        str | None,
        typer.Option(help="Names or .py files, such as softmax,constant. By default, all."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(help="A column of conditions, between or within people.")
    ] = None,
    forecast: Annotated[
        bool, typer.Option("--forecast", help="Also fit early trials alone, and score the rest.")
    ] = False,
    draws: Annotated[int | None, typer.Option(help="Kept draws in each chain.")] = None,
    engine: Annotated[
        str | None, typer.Option(help="pymc, or fast: the same model with nothing to compile.")
    ] = None,
    seed: Seed = None,
    configfile: ConfigFiles = None,
    cores: Cores = None,
    profile: Annotated[
        str | None, typer.Option(help="A Snakemake profile, to send the fits to a cluster.")
    ] = None,
    unlock: Annotated[
        bool, typer.Option("--unlock", help="Clear the lock that a killed run left in --out.")
    ] = False,
) -> None:
    """Fit the models of asking to people's trials, compare them, and write a report."""
    from whodecides.inference.choosing import choose_models
    from whodecides.jobs.fit_command import run_fits
    from whodecides.settings.base import parse
    from whodecides.settings.fitting import ADVICE_USE, Dataset
    from whodecides.trials import read_trials

    sampler = given(draws=draws, engine=engine)
    config = configured(configfile, {**given(seed=seed), "fit": {"sampler": sampler}})
    arguments = given(data=data, columns=columns, models=models, by=by, forecast=forecast)
    dataset = parse(Dataset, arguments)
    plan = choose_models(read_trials(data, columns).table, dataset, config.fit)
    fitted = plan.loc[plan["why_not"] == "", "model"]
    jobs = len(fitted) + forecast * int((fitted != ADVICE_USE).sum())
    if profile:
        options = ["--profile", str(Path(profile).resolve()) if Path(profile).exists() else profile]
        options += ["--cores", str(cores)] if cores else []
    else:
        # With more fits than cores, chains side by side would leave cores idle while one compiles.
        cores = cores or usable_cores()
        options = ["--cores", str(cores), "--max-threads", str(max(cores // max(jobs, 1), 1))]
    run_fits(config, dataset, out, jobs, options, unlock)
    print((out / "summary.txt").read_text(encoding="utf-8"))
    print(f"The report is {out / 'report.html'}.")
