"""An effect of the formulas in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from whodecides.inference.page.findings import parameter_name
from whodecides.inference.results.diagnostics import sampling_problems
from whodecides.inference.results.effects import SIMPLE
from whodecides.inference.results.predictive import missed_differences
from whodecides.inference.results.together import Results
from whodecides.inference.results.verdicts import LITTLE_LEARNED
from whodecides.report.page import literal
from whodecides.report.wording import and_list, direction, interval, joined, rounded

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
