"""Power curves from simulated studies: their table, figure and section."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from whodecides._support.files import write_table
from whodecides.planning.cohorts import real_studies
from whodecides.planning.plan import BasePlan
from whodecides.planning.power import P_VALUES, power_table
from whodecides.report import page
from whodecides.report.style import GREY, new_figure, save_figure
from whodecides.report.wording import and_list

ENOUGH = 0.8


def power_figure(curves: pd.DataFrame, plan: BasePlan) -> Figure:
    settings = plan.settings
    figure, panels = new_figure(1, 2, size=(9.5, 4), width_ratios=(3, 2))
    sizes = sorted(settings.participants)
    for axes, name, line in zip(panels, P_VALUES, (ENOUGH, settings.alpha), strict=True):
        axes.axhline(line, color=GREY, linestyle="--", linewidth=1)
        for index, (trials, rows) in enumerate(curves.groupby("trials")):
            errors = abs(rows[[f"{name}_low", f"{name}_high"]].T - rows[name])
            people = rows["participants"] * 1.02 ** (index - (len(settings.trials) - 1) / 2)
            marker = "os^vD"[index % 5]
            axes.errorbar(people, rows[name], errors, marker=marker, label=f"{trials:,} trials")
        axes.set(xscale="log", xlabel=f"Participants {plan.who}")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.xaxis.set_minor_locator(NullLocator())
    panels[0].set(title="(a) With the effect", ylabel="Power", ylim=(0, 1.03))
    top = max(3 * settings.alpha, 1.1 * curves["false_positive_high"].max())
    panels[1].set(title="(b) With no effect", ylabel="False-positive rate", ylim=(0, top))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6)
    return figure


def _assumptions(plan: BasePlan) -> str:
    def value(name: object, row: pd.Series) -> str:
        scale = "" if row["scale"] == "linear" else f" on the {row['scale']} scale"
        typical = "set by its intercept" if pd.isna(row["typical"]) else f"{row['typical']:.3g}"
        return f"`{name}` {typical}" + (f" (SD {row['sd']:.2g}{scale})" * pd.notna(row["sd"]))

    people = and_list(value(name, row) for name, row in plan.assumed_people().iterrows())
    source = "Each study draws its own from the posterior of a fit, around those medians."
    if plan.pilot is None:
        studies = and_list(list(real_studies(plan.model)) or [""])
        source = (
            f"Those are medians: each study draws what you did not set from our fits to the real "
            f"people of {studies}."
            if studies
            else "We have no converged fit of this model to real people, so what you did not set "
            "is what its priors expect."
        ) + " Your own people may differ: take them from a pilot with `--posterior`."
    ai = f", on the dots task with an AI that is {100 * plan.ai_accuracy:.0f} % right"
    adviser = plan.advice.adviser
    if adviser.bad_spell != "never" or plan.settings.effect == "early_errors":
        ai += (
            f" outside a bad spell of {adviser.bad_spell_trials} trials at "
            f"{100 * adviser.bad_spell_accuracy:.0f} %"
        )
    ai *= plan.model.response != "weight"
    model = f"{plan.model.response} by `{plan.model.name}`"
    return f"It assumes {model}{ai}, with a typical {people}. {source}"


def _size_needed(rows: pd.DataFrame, plan: BasePlan) -> str:
    reached = rows[rows["power"] >= ENOUGH]
    row = reached.iloc[0] if len(reached) else rows.iloc[-1]
    people = f"{row['participants']:,.0f} participants {plan.who}"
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


def write_power(studies: pd.DataFrame, plan: BasePlan, table: Path, png: Path) -> page.Section:
    settings = plan.settings
    design = f"Power to detect {plan.describe()}, two-sided at α = {settings.alpha:g}."
    curves = power_table(studies, settings.alpha)
    write_table(table, curves)
    save_figure(png, power_figure(curves, plan), curves)
    needed = [_size_needed(rows, plan) for _, rows in curves.groupby("trials")]
    return page.Section(
        title="How many participants?",
        findings=[design, _assumptions(plan), *needed, _false_positives(curves, settings.alpha)],
        blocks=[
            page.paragraph(
                "These studies are simulated, so the curves hold only as far as real people follow "
                "the model. The intervals show the error of simulation, and no doubt about the "
                "model. Smaller studies take the first people of the largest, so neighbouring "
                "points err together."
            ),
            page.picture(
                png,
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
