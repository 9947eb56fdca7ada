"""From a row of text for each trial to the typed trial table, of choices or of estimates."""

import numpy as np
import pandas as pd

from whodecides._support.errors import naming
from whodecides.tables.cells import Cells
from whodecides.tables.columns import (
    binary_in,
    confidence_in,
    natural_type,
    numbers_in,
    predictor_in,
    remember_flaws,
    whole_if_possible,
)
from whodecides.tables.declared import Declared
from whodecides.tables.flaws import LARGEST
from whodecides.tables.labels import one_spelling
from whodecides.tables.spelling import is_number, to_numbers
from whodecides.trials.design import (
    ALWAYS,
    ANSWERS,
    KEY,
    MARKERS,
    OUTCOMES,
    RATINGS,
    STANDARD,
    UNSEEN,
    has_estimates,
    in_two_groups,
    listed,
    without_ai,
)
from whodecides.trials.mapping import outcomes
from whodecides.trials.mapping.column_map import Rule, as_yaml
from whodecides.trials.mapping.matching import ColumnPlan
from whodecides.trials.mapping.rules import declared_for
from whodecides.trials.responses import truth_factor

_MANY_OPTIONS = 10


def _compromise(answers: pd.DataFrame) -> bool:
    """Whoever chooses among options ends on their own or the advised one, and seldom in between."""
    if not {"initial", "advice", "final"} <= set(answers):
        return False
    first, advice, final = answers[["initial", "advice", "final"]].dropna().to_numpy().T
    position, differ = (final - first) * (advice - final), first != advice
    between, outside = (position[differ] > 0).sum(), (position[differ] < 0).sum()
    return bool(between >= max(3, 0.1 * differ.sum(), 1.5 * outside))


def _near_misses(answers: pd.DataFrame) -> bool:
    """A wrong option is any other one. A wrong estimate is close, and most estimates are wrong."""
    reference = "truth" if "truth" in answers else "advice"
    if reference not in answers:
        return False
    misses = answers.drop(columns=reference).sub(answers[reference], axis=0).abs().stack().dropna()
    if len(misses) < 6 or (misses == 0).mean() > 0.5:
        return False
    values = np.sort(answers.stack().dropna().to_numpy())
    by_chance = np.subtract(*np.quantile(values, [0.75, 0.25])) * 0.6  # the median gap of any two
    return bool((misses == 0).mean() < 0.15 or misses[misses > 0].median() < 0.6 * by_chance)


def look_like_estimates(answers: pd.DataFrame) -> bool:
    """`answers` holds those of the truth and the three answers that there are, as floats."""
    given = answers.drop(columns="truth", errors="ignore").stack().dropna()
    distinct = given.nunique()
    fractions = distinct > 5 and (given % 1 != 0).any()
    if "truth" in answers and answers["truth"].nunique() == 2:
        truths = answers["truth"].dropna()
        if distinct > 5 and given.isin(truths).mean() < 0.5:
            return True  # chances of an event that came about or did not
    many = distinct > _MANY_OPTIONS or fractions
    return (distinct > 3 and _compromise(answers)) or (bool(many) and _near_misses(answers))


def answer_kind(cells: Cells, text: pd.DataFrame, declared: str | None) -> str | None:
    """What the table must say of its answers. None for choices that nobody would mistake."""
    filled = text[[name for name in ANSWERS if name in text and (text[name] != "").any()]]
    numbers = pd.DataFrame({name: to_numbers(filled[name]) for name in filled})
    numbers = numbers.clip(-LARGEST, LARGEST)  # which is refused later, with its row
    numeric = numbers.count().sum() > 0.9 * (filled != "").sum().sum()
    suspected = numeric and look_like_estimates(numbers)
    if declared:
        return declared if suspected or declared == "estimates" else None
    if suspected:
        cells.warn(
            "The answers look like estimates, and are read so: they have errors and a weight of "
            "advice, and no accuracy by exact match. Confirm it with the line below. If they are "
            "the numbers of options, write `answers: choices` instead.",
            "answers: estimates",
        )
        return "estimates"
    if numeric and numbers.stack().nunique() > _MANY_OPTIONS:
        cells.warn(
            "The answers are many different numbers. They are read as options, so that only an "
            "exact match is right. If they are options, write `answers: choices` in a column map. "
            "If they are quantities:",
            "answers: estimates",
        )
    return None


def check_scales(cells: Cells, table: pd.DataFrame, truth: Rule | None) -> None:
    if not has_estimates(table):
        return
    with naming(str(cells.files[0])):
        factor = truth_factor(table, as_yaml(truth.source if truth and truth.source else "truth"))
    if factor != 1:
        cells.notes.append(
            f"The answers run from 0 to {factor:g} and `truth` is 0 or 1, so errors are distances "
            f"from 0 or {factor:g}."
        )


def _declared(cells: Cells, plan: ColumnPlan, name: str) -> Declared | None:
    if name in plan.kept:
        return cells.declared.get(plan.kept[name])
    return declared_for(cells, plan.rules[name])


def _answers_by_label(cells: Cells, plan: ColumnPlan, text: pd.DataFrame) -> pd.DataFrame:
    """SPSS's codes serve as answers, unless another column has words, or codes them otherwise."""
    names = [name for name in ANSWERS if name in text]
    coded = {n: each for n in names if (each := _declared(cells, plan, n)) and each.coded}
    pairs = {(x.casefold(), code) for each in coded.values() for code, x in each.labels.items()}
    words = (to_numbers(text[n][text[n] != ""]).isna().any() for n in names if n not in coded)
    if not coded or (len(dict(pairs)) == len(pairs) and not any(words)):
        return text
    return text.assign(**{n: text[n].replace(dict(each.labels)) for n, each in coded.items()})


def _with_unseen_advice(cells: Cells, table: pd.DataFrame, text: pd.DataFrame) -> pd.DataFrame:
    """What the AI would have said to people who had none shows how often they agree by chance."""
    apart = without_ai(table)
    if in_two_groups(table):
        cells.notes.append(
            "Everyone saw advice either always or never, so those who never did are described "
            "apart. If that was not their choice, write `forced: {constant: 1}` in a column map."
        )
    for name, unseen in UNSEEN.items():
        column = text[name].where(apart, "") if name in text else None
        if column is not None and unseen not in table and (column != "").any():
            typed = binary_in(cells, name, column) if name in OUTCOMES else natural_type(column)
            table[unseen] = typed
    last = [name for name in table if name in MARKERS]
    others = sorted(name for name in table if name not in (*STANDARD, *last))
    return table[[*(n for n in table if n in STANDARD), *others, *last]] if apart.any() else table


def _typed_column(
    cells: Cells, plan: ColumnPlan, name: str, column: pd.Series, estimates: bool
) -> pd.Series:
    declared = _declared(cells, plan, name)
    if name == "adviser" or name not in STANDARD or (name in plan.ordinary and name != "item"):
        return predictor_in(cells, name, column, declared)
    if name in RATINGS:
        return confidence_in(cells, name, column, declared)
    if name in ("coherence", "difficulty"):
        ranks = column.str.partition(":")[0] if plan.rules[name].levels else column
        if declared and declared.ordered and not all(map(is_number, declared.labels)):
            ranks = column.replace({x: str(n) for n, x in enumerate(declared.labels, start=1)})
        return numbers_in(cells, name, ranks)
    if name in ANSWERS and estimates:
        return whole_if_possible(numbers_in(cells, name, column))
    if name == "forced":
        return binary_in(cells, name, column).fillna(0).astype("int64")
    if name == "episode":
        cells.refuse(column == "", "`episode` is empty. Say which episode every trial is in.")
        cells.notes.append("Beliefs start afresh whenever a participant's `episode` changes.")
        return natural_type(one_spelling(cells, name, column))
    return natural_type(column)


def _markers(
    cells: Cells, plan: ColumnPlan, names: list[str], kind: str | None
) -> dict[str, object]:
    if not plan.order_known:
        cells.notes.append(
            "The order of play is unknown. `trial` only tells rows apart, and no metric or model "
            "that looks back at earlier trials is offered."
        )
    # An item is only ever a label, so it makes no difference whether it is ordinary.
    ordinary = " ".join(name for name in plan.ordinary if name in names and name != "item")
    markers = {"answer_kind": kind, "ordinary_columns": ordinary}
    return ({} if plan.order_known else {"order_known": 0}) | {
        n: v for n, v in markers.items() if v
    }


def typed_table(cells: Cells, text: pd.DataFrame, plan: ColumnPlan) -> pd.DataFrame:
    meant = [name for name in STANDARD if name not in plan.ordinary]
    asked = binary_in(cells, "asked", text["asked"]).astype("int64")
    advice = [name for name in meant if name.startswith("advice")]
    whole = _answers_by_label(cells, plan, text)
    text = outcomes.hide_unseen_advice(cells, whole, asked == 1, advice)
    kind = answer_kind(cells, text, plan.answers)
    scored, estimates = text, kind == "estimates"
    if estimates:
        scored = text if plan.answers else outcomes.without_exact_matches(cells, text)
        scored = scored.drop(columns=list(ANSWERS), errors="ignore")
    columns = {name: text[name] for name in KEY} | {"asked": asked}
    columns |= outcomes.outcomes(cells, scored, asked == 1)
    columns["feedback"] = outcomes.feedback(cells, text)
    rest = [name for name in meant if name in text and name not in ALWAYS]
    rest += sorted(name for name in text if name not in meant)
    if empty := [name for name in rest if (text[name] == "").all()]:
        cells.notes.append(f"Not kept, as they are empty on every trial: {listed(empty)}.")
    for name in rest:
        if name not in empty:
            columns[name] = _typed_column(cells, plan, name, text[name], estimates)
    if "confidence" in columns:
        cells.notes.append(
            "`confidence` is taken as the rating made before the advice. Map a rating made after "
            "it as `final_confidence`, and the adviser's own as `advice_confidence`."
        )
    table = pd.DataFrame(columns).assign(**_markers(cells, plan, list(columns), kind))
    table = _with_unseen_advice(cells, table, whole)
    remember_flaws(cells, table)
    return table.sort_values(KEY, ignore_index=True)
