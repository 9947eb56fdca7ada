"""`trace`: each person's fit, its checks, and the group's learning curve."""

from pathlib import Path
from typing import Any

from whodecides._support.files import SETTINGS_FILE
from whodecides._support.settings import parse, write_settings
from whodecides.learning.tracing import page
from whodecides.learning.tracing.curves import AGENTS, POINTS, Measure, curve_fit_of
from whodecides.learning.tracing.fits import (
    BLOCKS,
    fits_of,
    held_out_summary,
    parameter_summary,
    values_at_fits,
)
from whodecides.learning.tracing.reading import Inputs, read_inputs
from whodecides.learning.tracing.scores import score_table, scores_of
from whodecides.learning.tracing.settings import TraceSettings
from whodecides.learning.tracing.simulation import Pools, pools_of, recovery_of
from whodecides.report.page import inputs_section, literal
from whodecides.report.result import Page, Result

_MOST_BORROWED = 0.2
_MOST_CURVE_VALUES = 12  # of each parameter: every setting costs hundreds of simulated people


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


class Tracing(Result):
    """An IBL model fitted to each person, in the tables `people` and `blended_values`.

    Where they were asked for, `group` has the learning curve's setting and `scores` every score.

    Attributes:
        recovery: What `recover_parameters` returns, or None if that was left out.
        curve: What `fit_learning_curve` returns, or None.
    """

    command, shown = "trace", "people"
    files = (SETTINGS_FILE, "people.csv", "blended_values.csv", "figures")

    def __init__(self, read: Inputs) -> None:
        self._read, self.inputs, model, settings = read, read.digests, read.model, read.settings
        self._warnings = [literal(each) for each in read.warnings]
        usual: Measure = "outcome" if model.histories.attributes else "choice"
        self._measure = settings.curve if settings.curve in ("choice", "outcome") else usual
        recovers, follows = settings.recovery and bool(model.varied), settings.curve != "none"
        self._pools = pools = _pools(read, self._warnings) if recovers or follows else None
        scores = scores_of(model, BLOCKS)
        fits = fits_of(model, scores)
        self.tables = tables = {"people": fits, "blended_values": values_at_fits(model, fits)}
        if settings.all_scores:
            tables["scores"] = score_table(model, scores)
        self.recovery = recovery_of(model, pools) if pools and recovers else None
        self._coarser, self.curve = model.thinned(_MOST_CURVE_VALUES), None
        if pools and follows:
            self.curve = curve_fit_of(self._coarser, pools, self._measure, POINTS, AGENTS)
            tables["group"] = self.curve.parameters

    def _page(self) -> Page:
        read, model, fits, pools = self._read, self._read.model, self.people, self._pools
        held_out, parameters = held_out_summary(fits), parameter_summary(model, fits, self.recovery)
        sections = [page.prediction_section(fits, held_out)]
        sections.append(page.people_section(model, fits, parameters))
        if self.recovery is not None:
            sections.append(page.recovery_section(self.recovery, parameters))
        if self.curve:
            sections.append(page.curve_section(self._coarser, self.curve, self._measure))
        keys = model.histories.attributes if read.payoffs_by is None else read.payoffs_by
        within, borrowed = (keys, pools.borrowed) if pools else (None, 0.0)
        sections.append(page.methods_section(model, read.partial, within, borrowed, read.notes))
        sections.append(inputs_section(self.inputs))
        warnings = self._warnings + page.cautions(model, held_out, parameters)
        return Page("An IBL model fitted to people's choices", sections, warnings)

    def _write_others(self, folder: Path) -> None:
        settings = self._read.settings.model_dump(mode="json")
        write_settings(folder, self._read.model.seed, trace=settings)


def trace(data: Any, *, seed: int = 0, cores: int | None = None, **settings: Any) -> Tracing:
    """Fit an instance-based learning model to each person's choices, as `whodecides trace` does.

    Args:
        data: Files, a folder or a DataFrame, with a row for each trial.
        seed: The source of all randomness.
        cores: How many to use. By default, all. The result does not depend on it.
        **settings: The command's options, such as `columns={"choice": "deck"}` or
            `decay=[0.2, 0.5, 1]`. docs/settings.md lists them under `trace`.

    Returns:
        The fits, with their warnings. Its `save(folder)` writes what the command writes.
    """
    return Tracing(read_inputs(data, parse(TraceSettings, settings), seed, cores))
