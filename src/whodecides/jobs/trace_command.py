"""`whodecides trace`, from its request to its folder of results."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from whodecides._support.checks import require
from whodecides._support.errors import InputError
from whodecides._support.files import write_table, write_text
from whodecides._support.folders import output_folder
from whodecides._support.provenance import digests_of
from whodecides.jobs.trace_inputs import Inputs, Request, read_inputs
from whodecides.learning.tracing import page as report
from whodecides.learning.tracing.curves import AGENTS, POINTS, curve_fit_of
from whodecides.learning.tracing.fits import BLOCKS, fits_of, values_at_fits
from whodecides.learning.tracing.model import PARAMETERS
from whodecides.learning.tracing.scores import score_table, scores_of
from whodecides.learning.tracing.simulation import Pools, pools_of, recovery_of
from whodecides.learning.tracing.summaries import held_out_summary, parameter_summary
from whodecides.report.page import Section, inputs_section, literal, plain, write_page

_ALWAYS = ("report.html", "summary.txt", "people.csv", "blended_values.csv", "figures")
_MOST_BORROWED = 0.2
_MOST_CURVE_VALUES = 12  # of each parameter: every setting costs hundreds of simulated people
_ARGUMENT = re.compile(f"`({'|'.join([*PARAMETERS, 'similarity', 'known', 'options', 'draws'])})`")


@contextmanager
def _naming_options() -> Iterator[None]:
    """The library's messages name its arguments, which the user typed as options."""
    try:
        yield
    except InputError as error:
        text = _ARGUMENT.sub(lambda found: f"--{found[1].replace('_', '-')}", str(error))
        raise InputError(text) from None


def _pools(inputs: Inputs, warnings: list[str]) -> Pools | None:
    """None, with a warning, if the file says too little about outcomes to simulate the task."""
    histories = inputs.model.histories
    paid = set(histories.table.dropna(subset="outcome")["choice"])
    if unpaid := [option for option in histories.options if option not in paid]:
        warnings.append(
            f"Recovery and the learning curve are left out. No outcome of {literal(unpaid[0])} is "
            "known, so the task cannot be simulated. In Python, you can give a table of payoffs."
        )
        return None
    pools = pools_of(inputs.model, inputs.payoffs_by)
    if pools.borrowed <= _MOST_BORROWED:
        return pools
    warnings.append(
        f"Recovery and the learning curve are left out. For {100 * pools.borrowed:.0f} % of the "
        "options on offer, nobody's outcome in that situation is known, so the task cannot be "
        "simulated. Name coarser columns with `--payoffs-by`, or give a table of payoffs in Python."
    )
    return None


def _analyse(request: Request, inputs: Inputs, folder: Path) -> tuple[list[Section], list[str]]:
    model, figures = inputs.model, folder / "figures"
    warnings = [literal(each) for each in inputs.warnings]
    measure: Any = request.curve or ("outcome" if model.histories.attributes else "choice")
    recovers = request.recovery and bool(model.varied)
    pools = _pools(inputs, warnings) if recovers or measure != "none" else None
    scores = scores_of(model, BLOCKS)
    fits = fits_of(model, scores)
    write_table(folder / "people.csv", fits)
    write_table(folder / "blended_values.csv", values_at_fits(model, fits))
    if request.all_scores:
        write_table(folder / "scores.csv", score_table(model, scores))
    recovery = recovery_of(model, pools) if pools and recovers else None
    held_out, parameters = held_out_summary(fits), parameter_summary(model, fits, recovery)
    sections = [
        report.prediction_section(fits, held_out, figures),
        report.people_section(model, fits, parameters, figures),
    ]
    if recovery is not None:
        sections.append(report.recovery_section(recovery, parameters, figures))
    if pools and measure != "none":
        coarser = model.thinned(_MOST_CURVE_VALUES)
        curve = curve_fit_of(coarser, pools, measure, POINTS, AGENTS)
        write_table(folder / "group.csv", curve.parameters)
        sections.append(report.curve_section(coarser, curve, measure, figures))
    keys = model.histories.attributes if inputs.payoffs_by is None else inputs.payoffs_by
    sections.append(
        report.methods_section(
            model,
            inputs.partial,
            keys if pools else None,
            pools.borrowed if pools else 0,
            inputs.notes,
        )
    )
    return sections, warnings + report.cautions(model, held_out, parameters)


def run(request: Request) -> str:
    """Returns the summary."""
    require(
        request.curve in (None, "choice", "outcome", "none"),
        f"--curve takes choice, outcome or none, not {request.curve!r}.",
    )
    with _naming_options():
        inputs = read_inputs(request)
        digests = digests_of(inputs.files)
        names = [*_ALWAYS, *["scores.csv"] * request.all_scores]
        own = [*request.data, *inputs.files]
        with output_folder(request.out, "trace", inputs=own, names=names) as folder:
            sections, warnings = _analyse(request, inputs, folder.staging)
            page = [*sections, inputs_section(digests)]
            title = "An IBL model fitted to people's choices"
            write_page(folder.staging / "report.html", title, page, warnings=warnings)
            lines = [f"Warning: {each}" for each in warnings]
            lines += [finding for section in sections for finding in section.findings]
            summary = plain("\n".join(lines))
            write_text(folder.staging / "summary.txt", summary + "\n")
    return f"{summary}\n\nThe report is {request.out / 'report.html'}."
