"""Noticing columns that may mean something else, and the lines of a map that settle it."""

from typing import Any

import numpy as np
import pandas as pd

from whodecides.tables.columns import BINARY_WORDS
from whodecides.tables.flaws import SURE_CODES, missing_codes, odd_values
from whodecides.tables.ids import damaged_ids, id_doubt
from whodecides.tables.records import keys_in
from whodecides.tables.spelling import (
    comparables,
    is_missing,
    plain_among_percentages,
    to_numbers,
    without_labels,
)
from whodecides.trials.design import (
    ANSWERS,
    CORRECTNESS_OF,
    RATING_OF,
    RATINGS,
    counted,
    listed,
    quoted,
)
from whodecides.trials.mapping.column_map import Rule, as_yaml
from whodecides.trials.mapping.matching import ColumnPlan
from whodecides.trials.mapping.rules import Mapper, declared_for

_MOST_OTHER_COLUMNS = 3
_MOST_LABELS = 1000  # a column with more is free text, not a condition


def _midpoint(numbers: pd.Series) -> float:
    """Of the scale, whose very ends nobody may have used."""
    low, high = numbers.min(), numbers.max()
    if low < 0 < high:
        return 0.0
    if high > 20 or (high <= 1 and low >= 0):
        return 0.5 * 10 ** float(np.ceil(np.log10(high)))
    return float(low + high) / 2


def _share_on_its_side(ratings: pd.Series, answer: pd.Series) -> float:
    """How often an answer goes with the half of the scale, for the answer that does so least."""
    side = np.sign(ratings - _midpoint(ratings))
    known = (answer != "") & side.isin([-1, 1])
    upper = (side[known] > 0).groupby(comparables(answer[known])).agg(["mean", "size"])
    if len(upper) != 2 or upper["size"].min() < 8:
        return 0.0
    return float(min(upper["mean"].max(), 1 - upper["mean"].min()))


class Doubts:
    """Each remedy repeats the user's own rule, and the remedies for that column before it."""

    def __init__(self, mapper: Mapper, plan: ColumnPlan) -> None:
        self.mapper, self.cells, self.plan = mapper, mapper.cells, plan
        self.rules = dict(plan.rules)
        self.others = {name: plan.rules[name].written() for name in plan.others}
        for name, key in plan.kept.items():
            self.rules[name] = Rule.model_validate(self.cells.headers[key])

    def _amended(self, name: str, **steps: Any) -> str:
        self.rules[name] = self.rules[name].model_copy(update=steps)
        if name not in self.plan.kept and name not in self.plan.others:
            return f"{name}: {as_yaml(self.rules[name].written())}"
        self.others[name] = self.rules[name].written()
        return f"other: {as_yaml(self.others)}"

    def about_ids(self, participant: pd.Series) -> None:
        if damaged := damaged_ids(participant):
            self.cells.warn(
                f"{id_doubt(damaged)} If each is one person, name them in a column map:",
                self._amended(
                    "participant",
                    values={name: f"id {name}" for name in damaged[:20]}
                    | self.rules["participant"].values,
                ),
            )
        ids = pd.Series(participant.unique())
        if odd := [name for name in ids if is_missing(name)]:
            self.cells.notes.append(
                f"The id {listed(odd)} is taken as a participant, not as missing."
            )

    def about_blanks(self, text: pd.DataFrame) -> None:
        """A box that is ticked or left empty is often exported as 1 or nothing."""
        asked = comparables(text["asked"].fillna("")).map(BINARY_WORDS)
        answer_of = {name: answer for answer, name in CORRECTNESS_OF.items()}
        for name in ("asked", *answer_of, "feedback"):
            if name not in text or self.rules[name].empty is not None:
                continue
            rows = asked == 1 if name == "advice_correct" else asked.notna() | (name == "asked")
            column = text[name][rows].dropna()
            blank = column == ""
            values = comparables(column[~blank]).map(BINARY_WORDS).unique()
            # Many designs record the own answer only without advice, or the final only with it.
            by_design = {"own_correct": asked == 1, "final_correct": asked == 0}.get(name)
            if by_design is not None and blank.equals(by_design[column.index]):
                continue
            derived = {answer_of.get(name), "truth"} <= set(text)
            if (
                derived
                or len(values) != 1
                or not blank.any()
                or (~blank).sum() < 2
                or len(blank) < 4
            ):
                continue
            if (only := values[0]) != 1 and not (only == 0 and name != "feedback"):
                continue
            taken = {"asked": "a missed trial", "feedback": "1"}.get(name, "unknown")
            steps: dict[str, Any] = {"empty": f"{1 - only:g}"}
            if by_design is not None and blank[by_design[column.index]].all():
                steps |= self._only_where_recorded(name, text, ~by_design & asked.notna())
            self.cells.warn(
                f"`{name}` holds only {only:g} and empty. An empty cell was taken as {taken}, "
                f"{counted(int(blank.sum()), 'time')}. If that is right, write `empty: NA` in its "
                f"rule. If empty means {1 - only:g}:",
                self._amended(name, **steps),
            )

    def _only_where_recorded(
        self, name: str, text: pd.DataFrame, rows: pd.Series
    ) -> dict[str, Any]:
        """A test on the column of asking, so that a blank on the other trials stays unknown."""
        source = self.rules["asked"].source
        if not source or rows.all() or self.rules["asked"].where or self.rules["asked"].key:
            return {}
        cells = self.cells.clean(self.cells.raw(source).loc[text.index[rows]]).unique().tolist()
        test = Rule.model_validate({"from": source, "where": {source: cells}})
        return {"where": self.rules[name].where | test.where}

    def about_numbers(self, rows: pd.Index, estimates: bool) -> None:
        """These look at the numbers as the file has them, before a rule folds or cuts them."""
        quantities = ["coherence", "difficulty", *(ANSWERS if estimates else ())]
        about_others: list[str] = []
        for name, rule in list(self.rules.items()):
            rating = name in RATINGS and name not in self.plan.ordinary
            scaled = rating or rule.fold is not None or rule.cut is not None
            used = scaled or name in quantities
            other = name in self.plan.kept or name in self.plan.others
            if not rule.source or rule.levels or rule.contains or not (used or other):
                continue
            if (declared := declared_for(self.cells, rule)) and declared.factor:
                continue
            if name in self.plan.kept:
                head = self.cells.text[self.plan.kept[name]].loc[rows[:200]].str.strip()
                if " " in self.plan.kept[name] or head.str.match(r"[^\W\d_]{5}|[<{]").any():
                    continue
            bare = rule.model_copy(update={"reverse": None, "fold": None, "cut": None})
            text = self.mapper.apply(bare, rows).dropna()
            numbers = to_numbers(without_labels(text) if rating else text)
            if numbers.count() < (text != "").sum() or not numbers.count():
                continue
            before = len(self.cells.doubts)
            if not self._about_percentages(name, numbers, used, scaled):
                self._about_odd_values(name, numbers, scaled)
            if other and len(self.cells.doubts) > before:
                about_others.append(name)
                if len(about_others) > _MOST_OTHER_COLUMNS:  # a survey may have hundreds
                    self.cells.doubts.pop()
        if more := about_others[_MOST_OTHER_COLUMNS:]:
            self.cells.warn(f"The like holds for {listed(more)}. Mend those that you use.")

    def _about_percentages(self, name: str, numbers: pd.Series, used: bool, scaled: bool) -> bool:
        rule = self.rules[name]
        if rule.percent_above is not None:
            return False
        numbers = numbers.mask(numbers.isin(SURE_CODES))
        typed = self.mapper.typed(rule, numbers.index)
        mixed, fractions = plain_among_percentages(typed, numbers), (numbers > 0) & (numbers < 1)
        if mixed.any():
            row, unsigned = int(mixed.idxmax()), ~typed.str.contains("%", regex=False)
            line = self._amended(name, percent_above=float((fractions & unsigned).any()))
            cause = (
                f"`{name}` mixes percentages with plain numbers such as {numbers[row]:g}, and 50% "
                "is read as 0.5. Write them all alike, or if the plain ones are percentages too"
            )
            if used:
                self.cells.refuse(mixed, f"{cause}, put `{line}` in a column map.")
            self.cells.warn(f"{self.cells.place(row)}: {cause}:", line)
            return True
        large = numbers > 10
        split = (
            not numbers.between(1, 5, "right").any()
            and numbers.between(0, 100).sum() == numbers.count()
        )
        if scaled and split and min(fractions.sum(), large.sum()) > max(1, 0.02 * numbers.count()):
            self.cells.warn(
                f"`{name}` holds both shares from 0 to 1 and numbers up to {numbers.max():g}, "
                "with none just above 1. They are read as one scale. If those above 1 are "
                "percentages:",
                self._amended(name, percent_above=1.0),
            )
            return True
        return False

    def _about_odd_values(self, name: str, numbers: pd.Series, scaled: bool) -> None:
        rule, codes = self.rules[name], missing_codes(numbers)
        odd = odd_values(numbers) if scaled else [code for code in codes if code in SURE_CODES]
        settled = set(to_numbers(pd.Series(list(rule.values), dtype="str")))
        if not (odd := [value for value in odd if value not in settled]):
            return
        rows, rest = numbers.isin(odd), numbers[~numbers.isin(odd)]
        looks = "like a code for missing" if set(odd) <= set(codes) else "like a slip"
        rating = name in RATINGS and name not in self.plan.ordinary
        unrated = rating and rule.cut is None and rule.fold is None
        effect = "Models take it as no rating" if unrated else "It is read as a number"
        typed = self.mapper.typed(rule, numbers.index[rows]).str.strip().unique()[:10]
        self.cells.warn(
            f"`{name}` is {' or '.join(f'{value:g}' for value in odd[:10])} on "
            f"{counted(int(rows.sum()), 'row')}, first in {self.cells.place(int(rows.idxmax()))}. "
            f"That looks {looks}, as the others run from {rest.min():g} to {rest.max():g}. "
            f"{effect}. To leave it empty:",
            self._amended(
                name, values=rule.values | dict.fromkeys(comparables(pd.Series(typed)), "NA")
            ),
        )

    def about_directions(self, text: pd.DataFrame) -> None:
        """A slider from "surely B" to "surely R" is no scale from unsure to sure."""
        for answer, name in RATING_OF.items():
            if name not in text or name in self.plan.ordinary or self.rules[name].fold is not None:
                continue
            ratings = to_numbers(without_labels(text[name]))
            ratings = ratings.mask(ratings.isin(odd_values(ratings)))
            guide = next((n for n in (answer, "final", "truth") if n in text), None)
            if guide is None or ratings.nunique() < 4:
                continue
            if _share_on_its_side(ratings, text[guide]) >= (0.75 if guide == answer else 0.65):
                midpoint = _midpoint(ratings)
                self.cells.warn(
                    f"`{name}` follows `{guide}`: one answer has the low ratings and the other "
                    "the high ones. It seems to run from one answer to the other, and is read as "
                    f"running from unsure to sure. If its midpoint is {midpoint:g}, fold it there:",
                    self._amended(name, fold=midpoint),
                )

    def about_labels(self, table: pd.DataFrame) -> None:
        notes = self.cells.notes
        for name in self.plan.kept:
            if name not in table or not pd.api.types.is_string_dtype(table[name].dtype):
                continue
            if keys := keys_in(table[name].dropna().iloc[0]):
                notes.append(
                    f"{quoted(name)} holds JSON with the keys {listed(keys, 6)}. A column map can "
                    f"read one, as in `confidence: {{from: {as_yaml(name)}, "
                    f"key: {as_yaml(next((k for k in keys if 'conf' in k.lower()), keys[0]))}}}`."
                )
        # Among items and other labels that are many, case may be meant.
        for name in table.select_dtypes("str").columns.difference(["participant", *ANSWERS]):
            labels = pd.Series(table[name].dropna().unique())
            if len(labels) <= _MOST_LABELS:
                alike = labels[comparables(labels).str.rstrip(".").duplicated(keep=False)]
                if len(alike):
                    notes.append(
                        f"These labels in {quoted(name)} look alike, and are kept apart: "
                        f"{listed(alike)}. If they are one, correct them or use `values` in a map."
                    )
