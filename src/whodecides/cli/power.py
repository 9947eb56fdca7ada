"""`whodecides power`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from whodecides.cli.options import ConfigFiles, Cores, Seed, configured, given


def power(
    effect: Annotated[str | None, Option(help="cost, ai_accuracy or early_errors.")] = None,
    size: Annotated[float | None, Option(help="The change in cost or in accuracy.")] = None,
    design: Annotated[str | None, Option(help="between or within people.")] = None,
    test: Annotated[str | None, Option(help="auto, cost, ask_rate, accuracy or nuts.")] = None,
    alpha: Annotated[float | None, Option(help="The test's level.")] = None,
    participants: Annotated[str | None, Option(help="In each condition, such as 20,40.")] = None,
    trials: Annotated[str | None, Option(help="In each session, such as 60,240.")] = None,
    studies: Annotated[int | None, Option(help="Simulated studies at each size.")] = None,
    model: Annotated[str | None, Option(help="How people ask: a name or a .py file.")] = None,
    posterior: Annotated[
        str | None, Option(help="Draw people from a fit: its models/NAME/posterior.nc.")
    ] = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("power"),
    seed: Seed = None,
    configfile: ConfigFiles = None,
    cores: Cores = None,
) -> None:
    """How many participants? Simulate studies of two conditions, and draw curves of power.

    An option left out takes its value from `power` in the config.
    """
    from whodecides.jobs.power_command import run_power, with_model_of_posterior

    chosen = given(effect=effect, size=size, design=design, test=test, alpha=alpha, studies=studies)
    chosen |= given(participants=participants, trials=trials, model=model, posterior=posterior)
    config = configured(configfile, {**given(seed=seed), "power": chosen})
    if posterior and not model:
        config = with_model_of_posterior(config)
    print(*run_power(config, out, cores), sep="\n")
    print(f"The report is {out / 'report.html'}.")
