"""`recovery`, and its result."""

from collections.abc import Mapping
from functools import partial
from itertools import product, starmap
from typing import Any

import pandas as pd

from whodecides._support.checks import whole_number
from whodecides._support.files import as_stored
from whodecides._support.processes import in_parallel, usable_cores
from whodecides._support.progress import progress
from whodecides._support.provenance import digests_of
from whodecides.advice.settings import AdviceSettings
from whodecides.inference.page.recovery import recovery_section
from whodecides.inference.results.recovery import recovery_tables
from whodecides.inference.settings import FitSettings, model_files
from whodecides.planning.recovery import Attempt, models_to_recover, recover
from whodecides.planning.settings import RecoverySettings
from whodecides.report import page
from whodecides.report.result import Page, Result

TEXT = ("participant", "model", "generating", "fitted")
_PEOPLE = "people like those of our fits to real studies, with any changes in `recovery.people`"


class Recovery(Result):
    """Whether models and parameters came back: `confusion`, `fits`, `parameters`, `estimates`."""

    command, shown = "recovery", "parameters"

    def __init__(self, tables: Mapping[str, pd.DataFrame], participants: int, trials: int) -> None:
        self.tables = {name: as_stored(table, TEXT) for name, table in tables.items()}
        self._size, self.inputs = (participants, trials), {}

    def section(self) -> page.Section:
        lead = (
            f"Each model simulated {self.fits['study'].max():,} studies of {self._size[0]:,} "
            f"people × {self._size[1]:,} trials, and every model was fitted to each. The results "
            f"hold for {_PEOPLE}."
        )
        draws, figure = "`recovery.sampler.draws`", "figures/parameters"
        return recovery_section(self.tables, lead, draws, figure, compares=True)

    def _page(self) -> Page:
        return Page("Recovery", [self.section(), page.inputs_section(self.inputs)])


def recovery(
    settings: RecoverySettings | Mapping[str, Any] | None = None,
    *,
    advice: AdviceSettings | Mapping[str, Any] | None = None,
    percept_nodes: int = FitSettings().percept_nodes,
    seed: int = 1,
    cores: int | None = None,
    show_progress: bool = False,
    **changes: Any,
) -> Recovery:
    """Fit every model to studies that each one simulated, as in `recovery(models=["stay"])`.

    Args:
        settings: Those of `recovery` in the config.
        advice: The task and its size, such as `{"participants": 30, "trials": 100}`.
        percept_nodes: As in the settings of `fit`.
        seed: The source of all randomness.
        cores: How many to use. By default, all. No result depends on it.
        show_progress: Whether to show the progress.
        **changes: Single settings of `recovery`, such as `models` or `studies`.

    Returns:
        The result, with the tables `confusion`, `fits`, `parameters` and `estimates`.
    """
    chosen, task = (
        RecoverySettings.of(settings, **changes),
        AdviceSettings.of(advice),
    )
    (response, entries), found = models_to_recover(chosen), {}
    inputs = digests_of(model_files(entries))
    attempts = list(starmap(Attempt, product(entries, range(1, chosen.studies + 1), entries)))
    shared: Any = {"settings": chosen, "advice": task, "percept_nodes": percept_nodes}
    work = partial(recover, response=response, seed=whole_number("seed", seed), **shared)
    with progress("Fits", len(attempts), show=show_progress) as advance:
        for attempt, fit in in_parallel(work, attempts, usable_cores(cores)):
            found[attempt] = fit
            advance(1)
    result = Recovery(
        recovery_tables(map(found.__getitem__, attempts)), task.participants, task.trials
    )
    result.inputs = inputs
    return result
