"""The section on the formulas' terms: a sentence and a figure for each effect."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whodecides.inference.page.figures import MARKERS, panels
from whodecides.inference.page.findings import parameter_name
from whodecides.inference.results.effects import SIMPLE
from whodecides.inference.results.estimates import LITTLE_LEARNED
from whodecides.inference.results.posterior import sampling_problems
from whodecides.inference.results.predictive import missed_differences
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.page import and_list, direction, interval, joined, literal, rounded, yes_no
from whodecides.report.style import PALETTE

_MOST_LEVELS_IN_WORDS, _MOST_CONTRASTS_IN_WORDS, _MOST_SIMPLE_IN_WORDS = 6, 3, 4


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

    def _rows(self, table: str) -> pd.DataFrame:
        rows = self.results.of(table, self.model)
        return rows[rows["term"] == self.term]

    @cached_property
    def differences(self) -> pd.DataFrame:
        return self._rows("contrasts").query(f"kind != {SIMPLE!r}")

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
            return f"the {quantity}"
        return parameter_name(self.results, self.model, quantity)

    def _of_quantity(self, quantity: str) -> str:
        rows = self.differences[self.differences["quantity"] == quantity]
        scale, name = rows["scale"].iloc[0], self.name(quantity)
        name = f"the {scale} of {name}" if scale in ("log", "logit") else name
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
            f"{self.measure}, the data have {_against_runs(self.missed)}."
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
        if not (self.signs and 0 < len(rows) <= _MOST_LEVELS_IN_WORDS):
            return ""
        places = rows["level"] + (" with " + rows["within"].replace("", None)).fillna("")
        parts = (
            f"{rounded(row)} at {literal(at)}"
            for at, (_, row) in zip(places, rows.iterrows(), strict=True)
        )
        return f" By {literal(self.term.split(':')[0])}, the {self.measure} is {and_list(parts)}."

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
        if 0 < len(simple) <= _MOST_SIMPLE_IN_WORDS:
            text += f" It changes by {_with_intervals(simple)}."
        return text

    def disagrees_with(self, other: "_Effect") -> bool:
        shared = self.signs.keys() & other.signs.keys()
        return bool(self.clear) != bool(other.clear) or any(
            self.signs[key] != other.signs[key] for key in shared
        )


def effect_sentences(
    results: Results, term: str, models: list[str], measure: str
) -> tuple[str, str]:
    """The answer in short, and in full.

    The first of `models` that reproduces the term's differences is quoted, and the others where
    they tell another story.
    """
    effects = [_Effect(results, term, model, measure) for model in models]
    subject = f"{effects[0].differences['kind'].iloc[0]} of {literal(term.replace(':', ' × '))}"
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
    opening, checks = f"The {subject} {verdict}.", first.failed_checks()
    parts = [opening, first.in_full() + checks]
    parts += [each.in_brief(each.clear) + each.failed_checks() for each in others if each.clear]
    if quiet := [each.model for each in others if not each.clear]:
        parts.append(f"No effect is clear under {joined(quiet)}.")
    in_short = first.in_brief([first.leading]) + first.levels() if first.signs else first.in_full()
    return f"{opening} {in_short}{checks}", " ".join([*parts, *misfits])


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
