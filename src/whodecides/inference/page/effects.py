"""The section on the formulas' terms: a sentence and a figure for each effect."""

import textwrap
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whodecides.inference.families import LogNormal
from whodecides.inference.page.figures import MARKERS
from whodecides.inference.page.findings import parameter_name
from whodecides.inference.results.effects import PLANNED, SIMPLE
from whodecides.inference.results.estimates import LITTLE_LEARNED
from whodecides.inference.results.posterior import sampling_problems
from whodecides.inference.results.predictive import missed_differences
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.page import and_list, direction, interval, joined, literal, rounded, yes_no
from whodecides.report.style import BLACK, PALETTE, new_figure

_MOST_LEVELS_IN_WORDS, _MOST_CONTRASTS_IN_WORDS, _MOST_SIMPLE_IN_WORDS = 6, 3, 4
_COLUMN_INCHES, _GOLDEN_RATIO = 3.4, 1.618034


def informed(contrasts: pd.DataFrame) -> pd.DataFrame:
    """The differences of which the data narrowed the size or settled the sign.

    Those in the response count if any other does.
    """
    rows = contrasts[contrasts["kind"] != SIMPLE]
    known = (rows["learned"] >= LITTLE_LEARNED) | rows["clear"].astype(bool)
    return rows[known | (rows["learned"].isna() & known.any())]


def _with_intervals(rows: pd.DataFrame) -> str:
    return and_list(f"{interval(row)} for {literal(row['contrast'])}" for _, row in rows.iterrows())


def _against_runs(rows: pd.DataFrame) -> str:
    return and_list(
        f"{row['observed']:z.2f} for {literal(row['level'])}, where it gives {row['mean']:z.2f} "
        f"({row['low']:z.2f} to {row['high']:z.2f})"
        for _, row in rows.head(_MOST_CONTRASTS_IN_WORDS).iterrows()
    )


@dataclass(frozen=True)
class _Effect:
    """One term under one model."""

    results: Results
    term: str
    model: str
    measure: str
    planned: str = ""
    """The name of a planned contrast, which then takes the place of the term's differences."""

    def _rows(self, table: str) -> pd.DataFrame:
        rows = self.results.of(table, self.model)
        return rows[rows["term"] == self.term]

    @cached_property
    def differences(self) -> pd.DataFrame:
        rows = self._rows("contrasts")
        if self.planned:
            return rows[(rows["kind"] == PLANNED) & (rows["contrast"] == self.planned)]
        return rows[~rows["kind"].isin([SIMPLE, PLANNED])]

    @cached_property
    def absent(self) -> bool:
        """Whether all the differences in one quantity lie within the smallest effect."""
        return bool(self.differences.groupby("quantity")["absent"].all().any())

    @cached_property
    def missed(self) -> pd.DataFrame:
        return missed_differences(self._rows("predictive"), self.term)

    @cached_property
    def signs(self) -> dict[tuple[str, str], int]:
        rows = informed(self.differences).iterrows()
        return {(r["quantity"], r["contrast"]): direction(r) * bool(r["clear"]) for _, r in rows}

    @cached_property
    def clear(self) -> list[str]:
        return list(dict.fromkeys(quantity for (quantity, _), sign in self.signs.items() if sign))

    def name(self, quantity: str) -> str:
        if quantity == self.measure:
            return f"the {literal(quantity)}{self.results.response.all_else}"
        return parameter_name(self.results, self.model, quantity)

    def _of_quantity(self, quantity: str) -> str:
        rows = self.differences[self.differences["quantity"] == quantity]
        scale, name = rows["scale"].iloc[0], self.name(quantity)
        name = f"the {scale} of {name}" if scale in ("log", "logit") else name
        if self.planned:
            return f"{name} differs by {interval(rows.iloc[0])}"
        if len(rows) <= _MOST_CONTRASTS_IN_WORDS:
            verb = (
                "changes by" if rows["kind"].iloc[0] == "main effect" else "has an interaction of"
            )
            return f"{name} {verb} {_with_intervals(rows)}"
        clear = rows[rows["clear"].astype(bool)]
        shown = clear if len(clear) else rows
        return (
            f"{len(clear) or 'none'} of the {len(rows)} differences in {name} can be told from 0, "
            f"the largest being {_with_intervals(shown.loc[[shown['median'].abs().idxmax()]])}"
        )

    def misfit(self) -> str:
        return (
            f"`{self.model}` does not reproduce the difference that it would report: in the "
            f"{literal(self.measure)}, the data have {_against_runs(self.missed)}."
        )

    def failed_checks(self) -> str:
        """What must stand beside the finding."""
        fit = self.results.of("diagnostics", self.model).iloc[0]
        problems, text = sampling_problems(fit.to_dict()), ""
        if problems:
            text = f" Do not rely on this: the fit of `{self.model}` failed its checks."
        if len(outside := self._rows("predictive").pipe(lambda r: r[~r["inside"].astype(bool)])):
            text += f" `{self.model}` misses some of the data, which have {_against_runs(outside)}."
        return text

    def _qualified(self) -> str:
        rows, text = self.differences, ""
        clear = rows["clear"].astype(bool)
        if len(bounded := rows.loc[clear & (rows["learned"] < LITTLE_LEARNED), "quantity"]):
            text += (
                f" The data settle the direction in {joined(bounded.unique())}, but only bound its "
                "size: the far end of the interval comes from the prior."
            )
        shown = informed(rows)
        if (~shown["clear"].astype(bool) & (np.sign(shown["low"] * shown["high"]) > 0)).any():
            text += (
                f" An interval may leave out 0 and yet not be clear, since these {len(rows)} "
                "differences share one error rate of 5 %."
            )
        if weak := [q for q in rows["quantity"].unique() if q not in set(shown["quantity"])]:
            text += f" The data say too little of its effect on {joined(weak)}."
        return text

    def levels(self) -> str:
        rows = self._rows("levels").pipe(lambda own: own[own["quantity"] == self.measure])
        if self.planned or not (self.signs and 0 < len(rows) <= _MOST_LEVELS_IN_WORDS):
            return ""
        places = rows["level"] + (" with " + rows["within"].replace("", None)).fillna("")
        parts = (
            f"{rounded(row)} at {literal(at)}"
            for at, (_, row) in zip(places, rows.iterrows(), strict=True)
        )
        factor = literal(self.term.split(":")[0])
        return f" By {factor}, {self.name(self.measure)} is {and_list(parts)}."

    def in_brief(self, quantities: list[str]) -> str:
        return f"Under `{self.model}`, {'; '.join(map(self._of_quantity, quantities))}."

    @property
    def leading(self) -> str:
        """The quantity that a short answer gives: the response, unless only another is clear."""
        order = self.clear or list(self.differences["quantity"])
        return self.measure if self.measure in order else order[0]

    def in_full(self) -> str:
        if not self.signs:
            return (
                f"Under `{self.model}`, these data cannot tell: {self._of_quantity(self.leading)}, "
                "which is mostly the prior."
            )
        quantities = dict.fromkeys(quantity for quantity, _ in self.signs)
        text = self.in_brief(
            sorted(quantities, key=lambda q: (q != self.measure, q not in self.clear))
        )
        text += self._qualified() + self.levels()
        simple = self._rows("contrasts").query(f"kind == {SIMPLE!r}")
        if not self.planned and 0 < len(simple) <= _MOST_SIMPLE_IN_WORDS:
            text += f" It changes by {_with_intervals(simple)}."
        return text

    def disagrees_with(self, other: "_Effect") -> bool:
        shared = self.signs.keys() & other.signs.keys()
        return bool(self.clear) != bool(other.clear) or any(
            self.signs[key] != other.signs[key] for key in shared
        )


def effect_sentences(
    results: Results, term: str, models: list[str], measure: str, planned: str = ""
) -> tuple[str, str]:
    """The answer in short, and in full.

    The first of `models` that reproduces the term's differences is quoted, and the others where
    they tell another story.
    """
    effects = [_Effect(results, term, model, measure, planned) for model in models]
    subject = f"{effects[0].differences['kind'].iloc[0]} of {literal(term.replace(':', ' × '))}"
    if planned:
        subject = f"planned contrast of {literal(planned)}"
    misfits = [each.misfit() for each in effects if len(each.missed)]
    if not (sound := [each for each in effects if each.missed.empty]):
        text = " ".join([f"There is no finding on the {subject}.", *misfits])
        return text, text
    first, *others = sound
    verdict = "is not clear"
    if any(each.disagrees_with(first) for each in others):
        verdict = "depends on the model, as those in contention disagree"
    elif first.clear:
        verdict = f"is clear for {and_list(map(first.name, first.clear))}"
    if all(each.absent for each in sound):
        bound = f"within ±{results.smallest_effect:g}"
        on_logs = " on the log scale" if isinstance(results.response, LogNormal) else ""
        small = f"its effect on the {literal(measure)} lies {bound}{on_logs}, your smallest effect"
        verdict = f"is absent: {small}" if verdict == "is not clear" else f"{verdict}, but {small}"
    opening, checks = f"The {subject} {verdict}.", first.failed_checks()
    parts = [opening, first.in_full() + checks]
    parts += [each.in_brief(each.clear) + each.failed_checks() for each in others if each.clear]
    if quiet := [each.model for each in others if not each.clear]:
        parts.append(f"No effect is clear under {joined(quiet)}.")
    in_short = first.in_brief([first.leading]) + first.levels() if first.signs else first.in_full()
    return f"{opening} {in_short}{checks}", " ".join([*parts, *misfits])


def _draw_people(axes: Axes, place: float, values: pd.Series, width: float, colour: str) -> None:
    """Spread evenly beside the estimate, in an order that has nothing to do with their values."""
    spread = (np.arange(len(values)) * _GOLDEN_RATIO % 1 - 0.5) * width
    faint = float(np.clip(4 / np.sqrt(len(values) + 1), 0.12, 0.5))
    axes.plot(
        place + spread, values, ".", color=colour, alpha=faint, ms=3 + 5 * faint, mew=0, zorder=1
    )


def effect_figure(levels: pd.DataFrame, observed: pd.DataFrame) -> Figure:
    """One term under one model, a column wide: the response with its people, and parameters."""
    *parameters, response = levels["quantity"].unique()
    quantities = [response, *(parameters if len(parameters) > 1 else ())]
    labels, groups = list(levels["level"].unique()), list(levels["within"].fillna("").unique())
    heights = [2.4, *[1.1] * (len(quantities) - 1)]
    size = _COLUMN_INCHES, sum(heights) + 0.4 + 0.2 * (len(groups) if groups[1:] else 0)
    options: Any = {"height_ratios": heights, "sharex": True, "squeeze": False}
    figure, grid = new_figure(len(quantities), size=size, **options)
    term, width = levels["term"].iloc[0], 0.7 / len(groups)
    people = observed[observed["term"] == term].fillna({"within": ""})
    for axes, quantity in zip(grid[:, 0], quantities, strict=True):
        for index, group in enumerate(groups):
            rows = levels[(levels["quantity"] == quantity) & (levels["within"].fillna("") == group)]
            places = np.arange(len(labels)) + width * (index - (len(groups) - 1) / 2)
            errors = abs(rows[["low", "high"]].T - rows["median"]).to_numpy(dtype=float)
            colour, marker = PALETTE[index % len(PALETTE)], MARKERS[index % len(MARKERS)]
            look: Any = {"mfc": colour, "color": BLACK, "marker": marker, "ms": 5, "mew": 0.6}
            axes.errorbar(places, rows["median"], errors, ls="", lw=1.2, label=group[:40], **look)
            for place, label in zip(places, labels, strict=True) if quantity == response else ():
                own = people[(people["level"] == label) & (people["within"] == group)]
                _draw_people(axes, place, own["value"], 0.8 * width, colour)
        axes.set_ylabel(textwrap.fill(quantity, 30 if quantity == response else 15), size=9)
        axes.tick_params(labelsize=8)
    slanted: Any = {"rotation": 35, "ha": "right"} if sum(map(len, labels)) > 26 else {}
    axes.set_xticks(range(len(labels)), [label[:24] for label in labels], **slanted)
    axes.set_xlim(-0.5, len(labels) - 0.5)
    axes.set_xlabel(term.split(":")[0], size=9)
    if len(groups) > 1:
        names = [group[:40] for group in groups]
        figure.legend(axes.containers, names, loc="outside lower center", fontsize=8)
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
            f"how much one effect changes with another predictor. The {literal(measure)} is "
            "averaged over the real trials, with each person's past as it was."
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
            drawn = effect_figure(levels, results.of("observed", having[0]))
            picture = page.Drawing(f"figures/{stem}_{number}", drawn, levels)
            caption = (
                f"Medians and 95 % intervals at each level, under `{having[0]}`. Each faint dot is "
                "one person's mean."
            )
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


def planned_sections(results: Results) -> list[page.Section]:
    """The user's own hypotheses, under the models in contention."""
    rows = results.of("contrasts", *results.contenders).query(f"kind == {PLANNED!r}")
    section, measure = page.Section(title="Planned contrasts"), results.response.measure
    for (term, name), own in rows.groupby(["term", "contrast"], sort=False):
        models = list(own["model"].unique())
        in_short, finding = effect_sentences(results, str(term), models, measure, str(name))
        section.answers.append(in_short)
        section.findings.append(finding)
    note = "Each has an error rate of 5 % of its own, so plan few, and before you see the data."
    section.blocks = [*map(page.paragraph, [*section.findings, note])]
    section.blocks.append(page.table(rows.drop(columns="kind"), "The contrasts.", folded=True))
    return [section] if len(rows) else []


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
