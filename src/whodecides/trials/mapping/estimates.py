"""Telling estimates, such as years or probabilities, from options that are merely numbered."""

import numpy as np
import pandas as pd

from whodecides.errors import naming
from whodecides.tables.cells import Cells
from whodecides.tables.flaws import LARGEST
from whodecides.tables.spelling import to_numbers
from whodecides.trials.design import has_estimates
from whodecides.trials.mapping.column_map import Rule, as_yaml
from whodecides.trials.names import ANSWERS
from whodecides.trials.scales import truth_factor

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
