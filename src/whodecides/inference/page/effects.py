"""The section on the formulas' terms: a sentence and a figure for each effect."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whodecides.inference.page.effect_sentences import effect_sentences, informed
from whodecides.inference.page.figures import MARKERS, panels
from whodecides.inference.results.predictive import missed_differences
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.page import literal
from whodecides.report.style import PALETTE
from whodecides.report.wording import joined, yes_no


def effect_figure(levels: pd.DataFrame) -> Figure:
    """One term under one model: the mean response first, and then each parameter."""
    quantities = list(levels["quantity"].unique())
    quantities = [quantities[-1], *quantities[:-1]]
    figure, all_axes = panels(len(quantities), 3, (3.9, 3.1))
    labels, groups = list(levels["level"].unique()), list(levels["within"].fillna("").unique())
    for axes, quantity in zip(all_axes, quantities, strict=True):
        for index, group in enumerate(groups):
            rows = levels[(levels["quantity"] == quantity) & (levels["within"].fillna("") == group)]
            places = np.arange(len(labels)) + 0.3 * (index - (len(groups) - 1) / 2) / len(groups)
            errors = abs(rows[["low", "high"]].T - rows["median"]).to_numpy(dtype=float)
            look: Any = {
                "color": PALETTE[index % len(PALETTE)],
                "marker": MARKERS[index % len(MARKERS)],
            }
            axes.errorbar(places, rows["median"], errors, lw=1.2, label=group[:40], **look)
        slanted: Any = {"rotation": 30, "ha": "right"} if sum(map(len, labels)) > 32 else {}
        axes.set_xticks(range(len(labels)), [label[:24] for label in labels], **slanted)
        axes.set(xlim=(-0.5, len(labels) - 0.5), ylabel=quantity)
        axes.set_xlabel(levels["term"].iloc[0].split(":")[0])
    if len(groups) > 1:
        names = [group[:40] for group in groups]
        lines: Any = all_axes[0].containers
        figure.legend(lines, names, loc="outside lower center", ncols=3)
    return figure


def effects_section(results: Results, models: list[str], measure: str, stem: str) -> page.Section:
    """`models` are those that may be quoted. Figures are saved as `stem` and a number."""
    section, contrasts = (
        page.Section(title=f"Effects on the {measure}"),
        results.of("contrasts", *models),
    )
    section.blocks.append(
        page.paragraph(
            "An effect is clear if its 95 % interval, in brackets, leaves out 0, and still does "
            "when all the differences that are given for one term share that 5 %. An effect that "
            "is not clear may still be as large as its interval. A main effect is averaged over "
            "the levels of other factors, with other numbers at their mean. An interaction says "
            f"how much one effect changes with another predictor. The {measure} is averaged over "
            "the real trials, with each person's past as it was."
        )
    )
    for number, term in enumerate(contrasts["term"].unique(), start=1):
        having = list(contrasts.loc[contrasts["term"] == term, "model"].unique())
        in_short, finding = effect_sentences(results, term, having, measure)
        section.answers.append(in_short)
        section.findings.append(finding)
        section.blocks += [page.heading(literal(term.replace(":", " × "))), page.paragraph(finding)]
        levels = results.of("levels", having[0]).pipe(lambda rows, t=term: rows[rows["term"] == t])
        own = informed(contrasts[(contrasts["term"] == term) & (contrasts["model"] == having[0])])
        levels = levels[levels["quantity"].isin([*own["quantity"], measure])]
        misfit = len(missed_differences(results.of("predictive", having[0]), term))
        if len(own) and len(levels) and not misfit:
            picture = page.Drawing(f"figures/{stem}_{number}", effect_figure(levels), levels)
            caption = f"Medians and 95 % intervals at each level, under `{having[0]}`."
            section.blocks.append(
                page.picture(picture, caption, alt="A dot and a bar for each level.")
            )
    checks = results.of("predictive", *models).dropna(subset="term").query("term != ''")
    section.blocks.append(
        page.table(
            checks.drop(columns="term").assign(inside=yes_no(checks["inside"])),
            "The data by each term, against 95 % of the fitted people's free runs.",
            folded=True,
        )
    )
    captions = {
        "contrasts": "Main effects and interactions. `above_zero` is the chance of a rise.",
        "coefficients": "Coefficients, on each parameter's scale and in the predictors' units. "
        "Unlike a main effect, each holds where the other predictors are at their reference or 0.",
        "effects": "The typical value in `condition` less that in `against`, in natural units.",
    }
    tables = {name: results.of(name, *models) for name in captions}
    section.blocks += [page.table(t, captions[n], folded=True) for n, t in tables.items() if len(t)]
    return section


def effect_sections(results: Results) -> list[page.Section]:
    measure, sections = results.response.measure, []
    with_terms = set(results["contrasts"]["model"])
    if with_terms & set(results.contenders):
        sections.append(effects_section(results, results.contenders, measure, "effect"))
    elif passed_over := [model for model in results.ranked if model in with_terms]:
        finding = (
            f"No effect is reported: the formulas bear only on {joined(passed_over)}, clearly "
            f"behind `{results.ranked[0]}`. contrasts.csv has the estimates."
        )
        sections.append(
            page.Section(
                title="Effects",
                answers=[finding],
                findings=[finding],
                blocks=[page.paragraph(finding)],
            )
        )
    return sections
