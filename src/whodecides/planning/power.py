"""Power: simulated studies, each tested with the effect and without, and their curves."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from whodecides._support.checks import whole_number
from whodecides._support.files import SETTINGS_FILE, as_stored
from whodecides._support.processes import in_parallel, usable_cores
from whodecides._support.progress import duration, progress
from whodecides._support.provenance import digests_of
from whodecides._support.settings import write_settings
from whodecides.advice.settings import AdviceSettings
from whodecides.choices.response import OnTask
from whodecides.inference.results.stored import load_posterior
from whodecides.inference.settings import FitSettings
from whodecides.planning.by_choices import ChoiceDesign
from whodecides.planning.by_conditions import TwoConditions
from whodecides.planning.by_formula import FormulaDesign
from whodecides.planning.cohorts import real_studies
from whodecides.planning.design import StudyDesign
from whodecides.planning.settings import PowerSettings
from whodecides.report import page
from whodecides.report.page import and_list
from whodecides.report.result import Page, Result
from whodecides.report.style import GREY, new_figure
from whodecides.trials.rates import wilson_interval

P_VALUES = {"power": "p_value", "false_positive": "null_p_value"}
ENOUGH = 0.8
_CHUNKS_PER_CORE = 20


def design_of(
    settings: PowerSettings, advice: AdviceSettings, percept_nodes: int, seed: int
) -> StudyDesign:
    """Two conditions are compared, unless the effect is a coefficient of a formula.

    A pilot of repeated choice keeps its own number of trials, unless others are asked for.
    """
    if (
        settings.posterior
        and load_posterior(settings.posterior).attrs.get("response") == OnTask.response
    ):
        design = ChoiceDesign(settings, advice, percept_nodes, seed)
        if settings.trials != PowerSettings().trials:
            return design
        return ChoiceDesign(settings.changed(trials=[design.longest]), advice, percept_nodes, seed)
    return (FormulaDesign if settings.coefficient else TwoConditions)(
        settings, advice, percept_nodes, seed
    )


def power_table(studies: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """The share of studies that reject, with Wilson's 95 % interval for the Monte Carlo error."""
    rows = []
    for (trials, people), some in studies.groupby(["trials", "participants"]):
        row = {"participants": people, "trials": trials, "studies": len(some)}
        for name, column in P_VALUES.items():
            rejected = some[column] < alpha
            low, high = wilson_interval(rejected.sum(), len(some))
            row |= {name: rejected.mean(), f"{name}_low": low, f"{name}_high": high}
        rows.append(row | {"difference": some["difference"].mean()})
    return pd.DataFrame(rows)


def _who(design: StudyDesign) -> str:
    return f"in each of {design.conditions} conditions" if design.conditions > 1 else "in all"


def power_figure(curves: pd.DataFrame, design: StudyDesign) -> Figure:
    settings = design.settings
    figure, panels = new_figure(1, 2, size=(9.5, 4), width_ratios=(3, 2))
    sizes = sorted(settings.participants)
    for axes, name, line in zip(panels, P_VALUES, (ENOUGH, settings.alpha), strict=True):
        axes.axhline(line, color=GREY, linestyle="--", linewidth=1)
        for index, (trials, rows) in enumerate(curves.groupby("trials")):
            errors = abs(rows[[f"{name}_low", f"{name}_high"]].T - rows[name])
            people = rows["participants"] * 1.02 ** (index - (len(settings.trials) - 1) / 2)
            marker = "os^vD"[index % 5]
            axes.errorbar(people, rows[name], errors, marker=marker, label=f"{trials:,} trials")
        axes.set(xscale="log", xlabel=f"Participants {_who(design)}")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.xaxis.set_minor_locator(NullLocator())
    panels[0].set(title="(a) With the effect", ylabel="Power", ylim=(0, 1.03))
    top = max(3 * settings.alpha, 1.1 * curves["false_positive_high"].max())
    panels[1].set(title="(b) With no effect", ylabel="False-positive rate", ylim=(0, top))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


def _assumptions(design: StudyDesign) -> str:
    def value(name: object, row: pd.Series) -> str:
        scale = "" if row["scale"] == "linear" else f" on the {row['scale']} scale"
        typical = "set by its intercept" if pd.isna(row["typical"]) else f"{row['typical']:.3g}"
        return f"`{name}` {typical}" + (
            f" (SD {row['sd']:.2g}{scale})" if pd.notna(row["sd"]) else ""
        )

    people = and_list(value(name, row) for name, row in design.assumed_people().iterrows())
    source = "Each study draws its own from the posterior of a fit, around those medians."
    if design.pilot is None:
        studies = and_list(list(real_studies(design.model)) or [""])
        source = (
            f"Those are medians: each study draws what you did not set from our fits to the real "
            f"people of {studies}."
            if studies
            else "We have no converged fit of this model to real people, so what you did not set "
            "is what its priors expect."
        ) + " Your own people may differ: take them from a pilot with `--posterior`."
    model = f"{design.model.response} by `{design.model.name}`"
    return f"It assumes {model}{design.setting}, with a typical {people}. {source}"


def _size_needed(rows: pd.DataFrame, design: StudyDesign) -> str:
    reached = rows[rows["power"] >= ENOUGH]
    row = reached.iloc[0] if len(reached) else rows.iloc[-1]
    people = f"{row['participants']:,.0f} participants {_who(design)}"
    if design.conditions > 1:
        people += f" ({design.conditions * row['participants']:,.0f} in all)"
    power = f"{row['power']:.2f} (95 % interval {row['power_low']:.2f} to {row['power_high']:.2f})"
    verdict = f"the smallest size tried that reaches {ENOUGH} is {people}, with {power}"
    if reached.empty:
        verdict = f"no size tried reaches {ENOUGH}: {people} give {power}"
    return f"With {row['trials']:,.0f} trials, {verdict}."


def _false_positives(curves: pd.DataFrame, alpha: float) -> str:
    rates, over = curves["false_positive"], int((curves["false_positive_low"] > alpha).sum())
    return (
        f"With no effect, the test rejects in {100 * rates.min():.1f} to {100 * rates.max():.1f} % "
        f"of studies. At {over} of the {len(curves)} sizes, that rate's interval lies above α."
    )


def _section(curves: pd.DataFrame, design: StudyDesign) -> page.Section:
    settings = design.settings
    aim = f"Power to detect {design.describe()}, two-sided at α = {settings.alpha:g}."
    needed = [_size_needed(rows, design) for _, rows in curves.groupby("trials")]
    return page.Section(
        title="How many participants?",
        findings=[aim, _assumptions(design), *needed, _false_positives(curves, settings.alpha)],
        blocks=[
            page.paragraph(
                "These studies are simulated, so the curves hold only as far as real people follow "
                "the model. The intervals show the error of simulation, and no doubt about the "
                "model. Smaller studies take the first people of the largest, so neighbouring "
                "points err together."
            ),
            page.picture(
                page.Drawing("power", power_figure(curves, design), curves),
                f"The share of {settings.studies:,} simulated studies that reject, with 95 % "
                f"intervals. The dashed lines mark {ENOUGH} and α.",
                alt="Power and the false-positive rate against the number of participants, with a "
                "line for each number of trials.",
                key=True,
            ),
            page.table(
                curves, "`difference` is the mean of what the test compares, with the effect."
            ),
        ],
    )


class Power(Result):
    """Curves of power. Its tables are `power`, by size, and `studies`, with every test."""

    command, shown = "power", "power"
    files = ("power.csv", "power.png", "power.pdf", "studies.csv", SETTINGS_FILE)

    def __init__(self, design: StudyDesign, studies: pd.DataFrame) -> None:
        self._design, self.inputs = design, digests_of(design.settings.files)
        curves = power_table(as_stored(studies), design.settings.alpha)
        self.tables = {"power": curves, "studies": studies}

    def section(self) -> page.Section:
        return _section(self.tables["power"], self._design)

    def _page(self) -> Page:
        return Page("Planning a study", [self.section(), page.inputs_section(self.inputs)])

    def _write_others(self, folder: Path) -> None:
        design, nodes = self._design, {"percept_nodes": self._design.percept_nodes}
        groups = {"advice": design.advice, "power": design.settings}
        used = {name: group.model_dump(mode="json") for name, group in groups.items()}
        write_settings(folder, design.seed, **used, fit=nodes)


def power(
    settings: PowerSettings | Mapping[str, Any] | None = None,
    *,
    advice: AdviceSettings | Mapping[str, Any] | None = None,
    percept_nodes: int = FitSettings().percept_nodes,
    seed: int = 1,
    cores: int | None = None,
    show_progress: bool = False,
    **changes: Any,
) -> Power:
    """Simulate studies to find their power, as in `power(size=0.3, participants=[20, 40])`.

    Args:
        settings: Those of `power` in the config.
        advice: The task, the AI and people's beliefs. By default, the paper's.
        percept_nodes: As in the settings of `fit`.
        seed: The source of all randomness.
        cores: How many to use. By default, all. No result depends on it.
        show_progress: Whether to show the estimated time and the progress.
        **changes: Single settings of `power`, such as `effect`, `trials` or `posterior`.

    Returns:
        The result, with the tables `power` and `studies`.
    """
    chosen, task = PowerSettings.of(settings, **changes), AdviceSettings.of(advice)
    design = design_of(chosen, task, percept_nodes, whole_number("seed", seed))
    design.check()
    numbers, cores = range(1, chosen.studies + 1), min(usable_cores(cores), chosen.studies)
    if show_progress:
        seconds = 5 + design.seconds * chosen.studies / cores
        print(f"Estimated time: about {duration(seconds)}.", file=sys.stderr, flush=True)
    size = max(chosen.studies // (_CHUNKS_PER_CORE * cores), 1)
    chunks, found = [numbers[first : first + size] for first in range(0, len(numbers), size)], {}
    with progress("Studies", chosen.studies, show=show_progress) as advance:
        for chunk, rows in in_parallel(design.run, chunks, cores):
            found[chunk] = rows
            advance(len(chunk))
    return Power(design, pd.concat([found[chunk] for chunk in chunks], ignore_index=True))
