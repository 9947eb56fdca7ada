"""What people did, before any model: asking, accuracy and reliance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodecides.trials.files.spelling import comparables
from whodecides.trials.names import OUTCOMES
from whodecides.trials.rates import rate_of

TIME_BINS, SCALE_BINS, MOST_LEVELS = 10, 5, 12
NO_LEVEL = "(empty)"


@dataclass(frozen=True)
class Metric:
    event: Callable[[pd.DataFrame], pd.Series]
    """1 or 0 on each trial of the denominator, NaN on the others."""
    denominator: str
    needs: tuple[str, ...] = ()


def _advice_seen(table: pd.DataFrame) -> pd.Series:
    return table["advice_correct"].where(table["asked"] == 1)


def _switched(table: pd.DataFrame) -> pd.Series:
    """By the answers where all three are known. Correctness misses two different wrong answers."""
    own, advice, final = table["own_correct"], _advice_seen(table), table["final_correct"]
    switched = (final == advice).astype(float).where(((own - advice).abs() == 1) & final.notna())
    if not {"initial", "advice", "final"} <= set(table):
        return switched
    answers = table[["initial", "advice", "final"]]
    known = answers.notna().all(axis=1) & (table["asked"] == 1)
    first, advised, last = (comparables(answers[name].astype(str).fillna("")) for name in answers)
    return switched.mask(known, (last == advised).astype(float).where(first != advised))


def _asked_after(outcome: int) -> Callable[[pd.DataFrame], pd.Series]:
    def event(table: pd.DataFrame) -> pd.Series:
        run = table[[name for name in ("participant", "episode") if name in table]]
        previous = _advice_seen(table).where(table["feedback"] == 1).shift()
        return table["asked"].where((run == run.shift()).all(axis=1) & (previous == outcome))

    return event


def _right_after(own: int, advice: int) -> Callable[[pd.DataFrame], pd.Series]:
    return lambda table: table["final_correct"].where(
        (table["own_correct"] == own) & (_advice_seen(table) == advice)
    )


METRICS = {
    "ask rate": Metric(lambda table: table["asked"], "all trials"),
    "own accuracy": Metric(
        lambda table: table["own_correct"], "trials with a known own answer", ("own_correct",)
    ),
    "AI accuracy": Metric(_advice_seen, "trials on which advice was seen", ("advice_correct",)),
    "team accuracy": Metric(
        lambda table: table["final_correct"], "trials with a known final answer", ("final_correct",)
    ),
    "switching to the AI": Metric(
        _switched, "trials on which the advice disagreed with the own answer", OUTCOMES
    ),
    "asking after right advice": Metric(
        _asked_after(1),
        "trials that follow advice shown to be right",
        ("advice_correct", "feedback"),
    ),
    "asking after wrong advice": Metric(
        _asked_after(0),
        "trials that follow advice shown to be wrong",
        ("advice_correct", "feedback"),
    ),
    "right after own error, right advice": Metric(
        _right_after(0, 1), "trials with a wrong own answer and right advice", OUTCOMES
    ),
    "right after own right, wrong advice": Metric(
        _right_after(1, 0), "trials with a right own answer and wrong advice", OUTCOMES
    ),
}


def position(table: pd.DataFrame) -> pd.Series:
    """1 on each participant's first recorded trial, 2 on the next, and so on."""
    return table.groupby("participant").cumcount() + 1


def _label(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def _spans(numbers: pd.Series, bins: pd.Series, digits: str = ".3g") -> pd.Series:
    """Name each bin by the smallest and largest number in it."""
    ends = numbers.groupby(bins).agg(["min", "max"])
    for form in (digits, ".6g", ".17g"):
        names = [
            f"{a:{form}}" if a == b else f"{a:{form}} to {b:{form}}" for a, b in ends.to_numpy()
        ]
        if len(set(names)) == len(names):
            break
    return bins.map(dict(zip(ends.index, names, strict=True))).astype(pd.CategoricalDtype(names))


def levels_of(column: pd.Series) -> pd.Series:
    """A column as ordered labels. A scale with many values is cut into bins of similar size."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if pd.api.types.is_numeric_dtype(column.cat.categories):
            column = column.astype(float)
        else:
            return column.cat.remove_unused_categories()
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > MOST_LEVELS:
        share_below = (column.rank() - 0.5) / column.count()  # ties stay together
        return _spans(column, np.floor(SCALE_BINS * share_below))
    categories = column.astype("category")
    return categories.cat.rename_categories([_label(value) for value in categories.cat.categories])


def conditions_of(column: pd.Series) -> pd.Series:
    """Like `levels_of`, with a level for the trials that have none, so that all are counted."""
    levels = levels_of(column)
    if levels.isna().any() and NO_LEVEL not in levels.cat.categories:
        levels = levels.cat.add_categories(NO_LEVEL)
    return levels.fillna(NO_LEVEL) if levels.isna().any() else levels


def scales(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The levels by which asking is broken down."""
    step = position(table)
    found = {"time": _spans(step, (step - 1) // -(-step.max() // TIME_BINS), "d")}
    if "confidence" in table:
        found["confidence"] = levels_of(table["confidence"])
    if "difficulty" in table:
        found["difficulty"] = levels_of(table["difficulty"])
    elif "coherence" in table:
        found["|coherence|"] = levels_of(table["coherence"].abs())
    return found


def _why_not(metric: Metric, table: pd.DataFrame) -> str:
    for name in metric.needs:
        if name == "feedback" and not table[name].any():
            return "no outcome was shown"
        if table[name].isna().all():
            return f"`{name}` is unknown on every trial"
    if metric.needs == OUTCOMES and table["own_correct"][table["asked"] == 1].isna().all():
        return "there is no own answer on the trials with advice"
    return f"there are no {metric.denominator}"


def unavailable_metrics(table: pd.DataFrame) -> dict[str, str]:
    """Why each metric that these trials cannot give is missing."""
    missing = {
        name: _why_not(metric, table)
        for name, metric in METRICS.items()
        if metric.event(table).isna().all()
    }
    if "confidence" not in table:
        missing["ask rate by confidence"] = "there is no `confidence` column"
    if not {"difficulty", "coherence"} & set(table):
        missing["ask rate by difficulty"] = "there is no `difficulty` or `coherence` column"
    return missing


def describe(table: pd.DataFrame, by: str | None = None) -> pd.DataFrame:
    """Every metric that a sorted trial table allows, overall and within the levels of `by`.

    A row has `metric`, `by` and `level` (both empty overall), the count of `events` among
    `trials`, the `participants` who contribute, `rate`, its 95 % interval, and `denominator`.
    """
    person = pd.Series(pd.factorize(table["participant"])[0], index=table.index)
    conditions = {by: conditions_of(table[by])} if by else {}
    rows = []
    for name, metric in METRICS.items():
        event = metric.event(table).dropna()
        if event.empty:
            continue
        parts = [("", "", event)]
        for split, levels in ((scales(table) if name == "ask rate" else {}) | conditions).items():
            parts += [(split, str(x), part) for x, part in event.groupby(levels, observed=True)]
        rows += [
            {"metric": name, "by": split, "level": level}
            | rate_of(part, person[part.index])
            | {"denominator": metric.denominator}
            for split, level, part in parts
        ]
    return pd.DataFrame(rows)


def by_participant(table: pd.DataFrame) -> pd.DataFrame:
    """Each person's trials, asks, ask rate and accuracies."""
    people = table.assign(advice_correct=_advice_seen(table)).groupby("participant")
    return people.agg(
        trials=("asked", "size"),
        asks=("asked", "sum"),
        ask_rate=("asked", "mean"),
        own_accuracy=("own_correct", "mean"),
        ai_accuracy=("advice_correct", "mean"),
        team_accuracy=("final_correct", "mean"),
    ).reset_index()
