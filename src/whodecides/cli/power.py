"""`whodecides power`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from whodecides.cli import options
from whodecides.cli.options import ConfigFiles, Cores, Formulas, Predict, Seed, given, pairs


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
        str | None, Option(help="Draw people from a fit: its models/NAME/posterior.nc.")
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
