"""The section on the formulas' terms: a sentence and a figure for each effect."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whodecides.advice.models.responses import RESPONSES
from whodecides.inference.results.effects import SIMPLE
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.fitting.figures import MARKERS, panels
from whodecides.report.fitting.wording import (
    LITTLE_LEARNED,
    and_list,
    direction,
    interval,
    joined,
    rounded,
)
from whodecides.report.page import literal
from whodecides.report.style import PALETTE, save_figure

_MOST_LEVELS_IN_WORDS, _MOST_CONTRASTS_IN_WORDS, _MOST_SIMPLE_IN_WORDS = 6, 3, 4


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


def _informed(contrasts: pd.DataFrame) -> pd.DataFrame:
    """Without the parameters that stayed near their prior, and the response if all did."""
    known = contrasts["learned"] >= LITTLE_LEARNED
    rows = contrasts[known | (contrasts["learned"].isna() & known.any())]
    return rows[rows["kind"] != SIMPLE]


def _signs(rows: pd.DataFrame) -> dict[tuple[str, str], int]:
    return {(row["quantity"], row["contrast"]): direction(row) for _, row in rows.iterrows()}


def _of_quantity(quantity: str, rows: pd.DataFrame) -> str:
    scale = rows["scale"].iloc[0]
    name = f"`{quantity}`" if scale != "response" else f"the {quantity}"
    name = f"the {scale} of {name}" if scale in ("log", "logit") else name
    if len(rows) > _MOST_CONTRASTS_IN_WORDS:
        clear = sum(direction(row) != 0 for _, row in rows.iterrows())
        return (
            f"{clear} of {len(rows)} differences in {name} are clear, uncorrected for their number"
        )
    verb = "changes" if rows["kind"].iloc[0] == "main effect" else "has a difference of differences"
    by = "by" if verb == "changes" else "of"
    parts = (f"{interval(row)} for {literal(row['contrast'])}" for _, row in rows.iterrows())
    return f"{name} {verb} {by} {and_list(parts)}"


def _levels_in_words(levels: pd.DataFrame, measure: str) -> str:
    rows = levels[levels["quantity"] == measure]
    if not 0 < len(rows) <= _MOST_LEVELS_IN_WORDS:
        return ""
    first = rows["term"].iloc[0].split(":")[0]
    places = rows["level"] + (" with " + rows["within"].replace("", None)).fillna("")
    parts = (
        f"{rounded(row)} at {literal(at)}"
        for at, (_, row) in zip(places, rows.iterrows(), strict=True)
    )
    return f" By {literal(first)}, the {measure} is {and_list(parts)}."


def _under(results: Results, term: str, model: str, measure: str, in_full: bool) -> str:
    contrasts = results.of("contrasts", model).pipe(lambda rows: rows[rows["term"] == term])
    rows = _informed(contrasts)
    if rows.empty:
        return f"Under `{model}`, these data cannot tell."
    by_quantity = dict(list(rows.groupby("quantity", sort=False)))
    clear = [q for q, own in by_quantity.items() if any(_signs(own).values())]
    if not in_full:
        parts = [_of_quantity(q, by_quantity[q]) for q in clear]
        return f"Under `{model}`, {'; '.join(parts) or 'no effect is clear'}."
    ordered = sorted(by_quantity, key=lambda quantity: (quantity != measure, quantity not in clear))
    levels = results.of("levels", model).pipe(lambda own: own[own["term"] == term])
    text = f"Under `{model}`, {'; '.join(_of_quantity(q, by_quantity[q]) for q in ordered)}."
    weak = [quantity for quantity in contrasts["quantity"].unique() if quantity not in by_quantity]
    text += f" The data say too little of its effect on {joined(weak)}." if weak else ""
    simple = contrasts[contrasts["kind"] == SIMPLE]
    if 0 < len(simple) <= _MOST_SIMPLE_IN_WORDS:
        parts = [f"{interval(row)} for {literal(row['contrast'])}" for _, row in simple.iterrows()]
        return f"{text}{_levels_in_words(levels, measure)} It changes by {and_list(parts)}."
    return text + _levels_in_words(levels, measure)


def effect_finding(results: Results, term: str, models: list[str], measure: str) -> str:
    """The first of `models` is quoted in full, and the others where they tell another story."""
    contrasts = results["contrasts"].pipe(lambda rows: rows[rows["term"] == term])
    signs = {m: _signs(_informed(contrasts[contrasts["model"] == m])) for m in models}
    first, others = models[0], models[1:]

    def differs(model: str) -> bool:
        shared = signs[model].keys() & signs[first].keys()
        found = any(signs[model].values()) != any(signs[first].values())
        return found or any(signs[model][key] != signs[first][key] for key in shared)

    kind, dissent = contrasts["kind"].iloc[0], list(filter(differs, others))
    clear = [quantity for (quantity, _), sign in signs[first].items() if sign]
    on = and_list([f"the {q}" if q == measure else f"`{q}`" for q in dict.fromkeys(clear)] or [""])
    verdict = f"is clear for {on}" if clear else "is not clear"
    if dissent:
        verdict = "depends on the model, as those in contention disagree"
    parts = [f"The {kind} of {literal(term.replace(':', ' × '))} {verdict}."]
    parts.append(_under(results, term, first, measure, in_full=True))
    telling = [m for m in others if m in dissent or any(signs[m].values())]
    parts += [_under(results, term, model, measure, in_full=False) for model in telling]
    if quiet := [model for model in others if model not in telling]:
        parts.append(f"Nor is it under {joined(quiet)}." if not clear else "")
    return " ".join(filter(None, parts))


def effects_section(results: Results, models: list[str], measure: str, stem: Path) -> page.Section:
    """`models` are those that may be quoted. Figures are saved as `stem` and a number."""
    section, contrasts = (
        page.Section(title=f"Effects on the {measure}"),
        results.of("contrasts", *models),
    )
    section.blocks.append(
        page.paragraph(
            "An effect is clear if its 95 % interval, in brackets, leaves out 0. One that is not "
            "clear may still be as large as its interval. A main effect is averaged over the "
            "levels of other factors, with other numbers at their mean. An interaction says how "
            f"much one effect changes with another predictor. The {measure} is averaged over the "
            "real trials, with each person's past as it was."
        )
    )
    for number, term in enumerate(contrasts["term"].unique(), start=1):
        having = list(contrasts.loc[contrasts["term"] == term, "model"].unique())
        section.findings.append(finding := effect_finding(results, term, having, measure))
        section.blocks += [page.heading(literal(term.replace(":", " × "))), page.paragraph(finding)]
        levels = results.of("levels", having[0]).pipe(lambda rows, t=term: rows[rows["term"] == t])
        own = _informed(contrasts[(contrasts["term"] == term) & (contrasts["model"] == having[0])])
        if len(levels := levels[levels["quantity"].isin(own["quantity"])]):
            picture = stem.with_name(f"{stem.name}_{number}.png")
            save_figure(picture, effect_figure(levels), levels)
            caption = f"Medians and 95 % intervals at each level, under `{having[0]}`."
            section.blocks.append(
                page.picture(picture, caption, alt="A dot and a bar for each level.")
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


def effect_sections(results: Results, folder: Path) -> list[page.Section]:
    measure, sections = RESPONSES[results.response].measure, []
    with_terms = set(results["contrasts"]["model"])
    if with_terms & set(results.contenders):
        sections.append(effects_section(results, results.contenders, measure, folder / "effect"))
    elif passed_over := [model for model in results.ranked if model in with_terms]:
        finding = (
            f"No effect is reported: the formulas bear only on {joined(passed_over)}, clearly "
            f"behind `{results.ranked[0]}`. contrasts.csv has the estimates."
        )
        sections.append(
            page.Section(title="Effects", findings=[finding], blocks=[page.paragraph(finding)])
        )
    if beside := sorted(with_terms - set(results.ranked)):
        switching = RESPONSES["switching"].measure
        sections.append(effects_section(results, beside, switching, folder / "use_effect"))
    return sections
