"""What people did, before any model: asking, reliance and performance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodecides.trials import exclusions as why
from whodecides.trials import responses
from whodecides.trials.design import (
    OUTCOMES,
    column_named,
    forced,
    has,
    has_estimates,
    order_is_known,
    without_ai,
)
from whodecides.trials.rates import splits_of, summary
from whodecides.trials.reading import as_trials
from whodecides.trials.responses import numbers, seen

PerTrial = Callable[[pd.DataFrame], pd.Series]
COLUMNS = ["metric", "by", "level", "events", "trials", "participants", "rate", "low", "high"]
COLUMNS += ["denominator", "value", "left_out", "why_left_out"]


@dataclass(frozen=True)
class Metric:
    event: PerTrial
    """A number on each trial of the denominator, NaN on the others."""
    denominator: str
    needs: tuple[str, ...] = ()
    kind: str = "share"
    """Or `accuracy`, `mean`, or `median`."""
    without: tuple[str, ...] = ()
    """Why it may leave a trial out, in the order in which the reasons are tried."""
    otherwise: str = "the answers that it compares are not all known"


def _asked_after(outcome: int) -> PerTrial:
    def event(table: pd.DataFrame) -> pd.Series:
        keys = [name for name in ("participant", "episode") if name in table]
        if has(table, "adviser") and table["adviser"].notna().all():
            keys.append("adviser")
        previous = seen(table, "advice_correct").where(table["feedback"] == 1).shift()
        follows = (table[keys] == table[keys].shift()).all(axis=1) & order_is_known(table)
        return responses.asking(table).where(follows & (previous == outcome))

    return event


def _given(response: PerTrial, advice: int, own: int | None = None) -> PerTrial:
    """On the trials where the advice, and the own answer if named, were right (1) or wrong (0)."""

    def event(table: pd.DataFrame) -> pd.Series:
        own_fits = True if own is None else table["own_correct"] == own
        return response(table).where((seen(table, "advice_correct") == advice) & own_fits)

    return event


def _weight_is(test: Callable[[pd.Series], pd.Series]) -> PerTrial:
    def event(table: pd.DataFrame) -> pd.Series:
        weight = responses.weight(table)
        return test(weight).astype(float).where(weight.notna())

    return event


def _accuracies(table: pd.DataFrame) -> pd.DataFrame:
    own, final = numbers(table, "own_correct"), responses.accuracy(table)
    return _set_apart(table, own, seen(table, "advice_correct"), final)


def _errors(table: pd.DataFrame) -> pd.DataFrame:
    """Without advice, the first and the final estimate are one."""
    first = numbers(table, "initial").fillna(numbers(table, "final").where(table["asked"] == 0))
    truth = responses.scaled_truth(table)
    own, advice = ((each - truth).abs() for each in (first, seen(table, "advice")))
    return _set_apart(table, own, advice, responses.error(table))


def scores_of(table: pd.DataFrame) -> pd.DataFrame:
    """Each trial's error or accuracy: `own`, the `AI`'s, the `team`'s, or the `baseline`'s."""
    return _errors(table) if has_estimates(table) else _accuracies(table)


def _set_apart(table: pd.DataFrame, own: pd.Series, ai: pd.Series, last: pd.Series) -> pd.DataFrame:
    """Someone who had no AI was in no team, and is the baseline."""
    apart = without_ai(table)
    scores = {"own": own.mask(apart), "AI": ai, "team": last.mask(apart)}
    return pd.DataFrame(scores | {"baseline": last.where(apart)})


def _score(scores: Callable[[pd.DataFrame], pd.DataFrame], who: str) -> PerTrial:
    return lambda table: scores(table)[who]


def _team_minus(scores: Callable[[pd.DataFrame], pd.DataFrame], who: str) -> Metric:
    """On the trials with advice. Only the comparison with the person needs their own answer."""
    needed = ["AI", "team", *["own"] * (who == "own")]

    def event(table: pd.DataFrame) -> pd.Series:
        each = scores(table)
        return (each["team"] - each[who]).where(each[needed].notna().all(axis=1))

    own = "own answer, " * (who == "own")
    return Metric(
        event,
        f"trials with {'a ' * bool(own)}scored {own}advice and final answer",
        () if scores is _errors else OUTCOMES if own else _ADVICE,
        "mean",
        (*_ADVISED, *[why.NO_OWN] * bool(own), why.NO_FINAL, why.NO_TRUTH),
    )


def _siding_with_wrong_advice(table: pd.DataFrame) -> pd.Series:
    """Where the truth is one of two ends, a rating agrees by lying on the same half."""
    truth = responses.scaled_truth(table)
    if truth.nunique() != 2:
        return truth * np.nan
    middle = (truth.min() + truth.max()) / 2
    advice, final = (np.sign(x - middle) for x in (seen(table, "advice"), numbers(table, "final")))
    wrong = advice == -np.sign(truth - middle)
    return (final == advice).astype(float).where(wrong & final.notna())


def _without_ai(metric: Metric, denominator: str) -> Metric:
    """The same, for the advice that people without an AI would have had."""

    def event(table: pd.DataFrame) -> pd.Series:
        return metric.event(responses.as_if_advised(table))

    otherwise = "the unseen advice was not wrong, or is unknown"
    return Metric(event, denominator, (), metric.kind, (why.WITH_AI, why.NO_FINAL), otherwise)


_RIGHT_ADVICE = "trials with a wrong own answer and right advice"
_WRONG_ADVICE = "trials with a right own answer and wrong advice"
_UNSEEN_WRONG = "trials without an AI on which its advice would have been wrong"
_ADVICE = ("advice_correct", "final_correct")
_LEARNING = ("advice_correct", "feedback")
_ADVISED = (why.NO_AI, why.UNSEEN, why.NO_ADVICE)
_ALL_THREE = (*_ADVISED, why.NO_OWN, why.NO_FINAL)
_TO_CORRECT = (*_ALL_THREE, why.WRONG_ADVICE, why.RIGHT_OWN)
_TO_MISLEAD = (*_ALL_THREE, why.RIGHT_ADVICE, why.WRONG_OWN)
_AGREEING = (*_ADVISED, why.NO_FINAL)
_SCORED = {
    "own": (why.NO_AI, why.NO_OWN, why.NO_TRUTH),
    "AI": (*_ADVISED, why.NO_TRUTH),
    "team": (why.NO_AI, why.NO_FINAL, why.NO_TRUTH),
    "baseline": (why.WITH_AI, why.NO_FINAL, why.NO_TRUTH),
}


def _accuracy(who: str, denominator: str, column: str) -> Metric:
    return Metric(_score(_accuracies, who), denominator, (column,), "accuracy", _SCORED[who])


def _error(who: str, denominator: str) -> Metric:
    return Metric(_score(_errors, who), denominator, kind="mean", without=_SCORED[who])


def _asking_after(kind: str, outcome: int) -> Metric:
    return Metric(
        _asked_after(outcome),
        f"trials that follow advice shown to be {kind}",
        _LEARNING,
        without=(why.FORCED,),
        otherwise=f"the trial before showed no {kind} advice",
    )


METRICS = {
    "ask rate": Metric(responses.asking, "all trials", without=(why.FORCED,)),
    "own accuracy": _accuracy("own", "trials with a known own answer", "own_correct"),
    "AI accuracy": _accuracy("AI", "trials on which advice was seen", "advice_correct"),
    "team accuracy": _accuracy("team", "trials with a known final answer", "final_correct"),
    "switching to the AI": Metric(
        responses.switching,
        "trials on which the advice disagreed with the own answer",
        OUTCOMES,
        without=(*_ALL_THREE, why.AGREED),
    ),
    "asking after right advice": _asking_after("right", 1),
    "asking after wrong advice": _asking_after("wrong", 0),
    "right after own error, right advice": Metric(
        _given(responses.accuracy, advice=1, own=0), _RIGHT_ADVICE, OUTCOMES, without=_TO_CORRECT
    ),
    "right after own right, wrong advice": Metric(
        _given(responses.accuracy, advice=0, own=1), _WRONG_ADVICE, OUTCOMES, without=_TO_MISLEAD
    ),
    "over-reliance": Metric(
        _given(responses.switching, advice=0, own=1), _WRONG_ADVICE, OUTCOMES, without=_TO_MISLEAD
    ),
    "under-reliance": Metric(
        _given(lambda table: 1 - responses.switching(table), advice=1, own=0),
        _RIGHT_ADVICE,
        OUTCOMES,
        without=_TO_CORRECT,
    ),
    "agreement with the AI": Metric(
        responses.agreement, "trials with advice and a final answer", _ADVICE, without=_AGREEING
    ),
    "agreement with right advice": Metric(
        _given(responses.agreement, advice=1),
        "trials with right advice and a final answer",
        _ADVICE,
        without=(*_AGREEING, why.WRONG_ADVICE, why.NO_TRUTH),
    ),
    "agreement with wrong advice": Metric(
        _given(responses.agreement, advice=0),
        "trials with wrong advice and a final answer",
        _ADVICE,
        without=(*_AGREEING, why.RIGHT_ADVICE, why.NO_TRUTH),
    ),
    "team minus own accuracy": _team_minus(_accuracies, "own"),
    "team minus AI accuracy": _team_minus(_accuracies, "AI"),
}


def _weighing(event: PerTrial, kind: str = "share") -> Metric:
    return Metric(
        event,
        "trials on which the advice differed from the first estimate",
        kind=kind,
        without=_ALL_THREE,
        otherwise="the advice equalled the first estimate",
    )


ESTIMATE_METRICS = {
    "weight of advice": _weighing(lambda table: responses.weight(table).clip(0, 1), "mean"),
    "weight of advice, not clipped": _weighing(responses.weight, "mean"),
    "median weight of advice": _weighing(responses.weight, "median"),
    "keeping": _weighing(_weight_is(lambda weight: weight == 0)),
    "compromising": _weighing(_weight_is(lambda weight: weight.between(0, 1, "neither"))),
    "adopting": _weighing(_weight_is(lambda weight: weight == 1)),
    "ending outside both": _weighing(_weight_is(lambda weight: ~weight.between(0, 1))),
    "own error": _error("own", "trials with an own estimate and a truth"),
    "AI error": _error("AI", "trials with advice and a truth"),
    "team error": _error("team", "trials with a final estimate and a truth"),
    "team minus own error": _team_minus(_errors, "own"),
    "team minus AI error": _team_minus(_errors, "AI"),
}
_SIDING = Metric(
    _siding_with_wrong_advice,
    "trials with advice on the wrong half of the scale",
    without=(*_AGREEING, why.NO_TRUTH),
    otherwise="the advice was not on the wrong half of the scale",
)
_BASELINES = {
    "accuracy without AI": _accuracy("baseline", "scored trials without an AI", "final_correct"),
    "agreement with wrong advice without AI": _without_ai(
        METRICS["agreement with wrong advice"], _UNSEEN_WRONG
    ),
}


def metrics_for(table: pd.DataFrame) -> dict[str, Metric]:
    baseline = bool(without_ai(table).any())
    if not has_estimates(table):
        return METRICS | (_BASELINES if baseline else {})
    metrics = METRICS | ESTIMATE_METRICS
    two_ends = "truth" in table and table["truth"].nunique() == 2
    if two_ends:
        metrics["siding with wrong advice"] = _SIDING
    if baseline:
        metrics["error without AI"] = _error("baseline", "trials without an AI, with a truth")
        if table["final_correct"].notna().any():
            metrics["accuracy without AI"] = _BASELINES["accuracy without AI"]
    if baseline and two_ends:
        metrics["siding with wrong advice without AI"] = _without_ai(_SIDING, _UNSEEN_WRONG)
    return metrics


def _why_not(name: str, metric: Metric, table: pd.DataFrame) -> str:
    if "ask" in name and forced(table).all():
        return "every trial was forced"
    if has_estimates(table) and name in METRICS and table[list(OUTCOMES)].isna().all(axis=None):
        return "the answers are estimates"
    if metric.needs == _LEARNING and not order_is_known(table):
        return "the order of play is unknown"
    for column in metric.needs:
        if column == "feedback" and not table[column].any():
            return "no outcome was shown"
        if table[column].isna().all():
            return f"`{column}` is unknown on every trial"
    if metric.needs == OUTCOMES and table["own_correct"][table["asked"] == 1].isna().all():
        return "there is no own answer on the trials with advice"
    if "agreement" in name and (cause := responses.why_no_agreement(table)):
        return cause
    return f"there are no {metric.denominator}"


def unavailable_metrics(table: pd.DataFrame) -> dict[str, str]:
    """Why each metric that these trials cannot give is missing."""
    missing = {
        name: _why_not(name, metric, table)
        for name, metric in metrics_for(table).items()
        if metric.event(table).isna().all()
    }
    if not order_is_known(table):
        missing["any metric by time"] = "the order of play is unknown"
    what = "ask rate" if responses.asking(table).nunique() > 1 else "any metric"
    if "confidence" not in table:
        missing[f"{what} by confidence"] = "there is no `confidence` column"
    if not {"difficulty", "coherence"} & set(table):
        missing[f"{what} by difficulty"] = "there is no `difficulty` or `coherence` column"
    return missing


def unavailable_by_reason(table: pd.DataFrame) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name, cause in unavailable_metrics(table).items():
        grouped.setdefault(cause, []).append(name)
    return grouped


def _parts(
    known: np.ndarray, splits: dict[str, pd.Series]
) -> Iterator[tuple[str, str, np.ndarray]]:
    """The rows of all the known trials, and then of each level that has any."""
    rows = np.flatnonzero(known)
    yield "", "", rows
    for split, levels in splits.items():
        groups = pd.Series(rows).groupby(levels.array[rows], observed=True)
        yield from ((split, str(level), part.to_numpy()) for level, part in groups)


def _left_out(
    reasons: pd.Series, splits: dict[str, pd.Series]
) -> dict[tuple[str, str], dict[str, object]]:
    """By split and level."""
    found, names = (
        {("", ""): why.accounted(reasons.value_counts(sort=False))},
        reasons.cat.categories,
    )
    for split, levels in splits.items():
        counts = np.zeros((len(levels.cat.categories) + 1, len(names) + 1), int)
        np.add.at(counts, (levels.cat.codes, reasons.cat.codes), 1)  # the code −1 is for none
        for level, row in zip(levels.cat.categories, counts, strict=False):
            found[split, str(level)] = why.accounted(pd.Series(row[:-1], index=names))
    return found


def measure(table: pd.DataFrame, splits: dict[str, pd.Series]) -> pd.DataFrame:
    """`describe`, for a table that is checked and sorted."""
    person, rows = pd.factorize(table["participant"])[0], []
    exclusions = why.Exclusions(table)
    for name, metric in metrics_for(table).items():
        values = metric.event(table).to_numpy(float)
        if np.isnan(values).all():
            continue
        denominator, own_splits = metric.denominator, dict(splits)
        if "ask" in name:
            own_splits.pop("advice_confidence", None)  # it is known only where people asked
            denominator += " with a choice to ask" * bool(forced(table).any())
        reasons = exclusions.reasons(metric.without, metric.otherwise, np.isnan(values))
        left_out = _left_out(reasons, own_splits)
        rows += [
            {"metric": name, "by": split, "level": level, "denominator": denominator}
            | summary(metric.kind, values[part], person[part])
            | left_out[split, level]
            for split, level, part in _parts(~np.isnan(values), own_splits)
        ]
    found = pd.DataFrame(rows, columns=COLUMNS)
    return found.astype({"events": "int64"}) if found["events"].notna().all() else found


def describe(table: pd.DataFrame, by: str | Sequence[str] | None = None) -> pd.DataFrame:
    """Work out every metric that a trial table allows, overall and by level.

    Each is split by time, own and adviser's confidence, difficulty and adviser, where the table
    has them.

    Args:
        table: A trial table, with its rows in any order.
        by: A further column to split by, such as a condition, or several.

    Returns:
        A row for each `metric` and each `level` of a split `by`, which are both empty overall.
        `value` is the metric, `low` and `high` its 95 % interval, `trials` and `participants` what
        it rests on, and `denominator` which trials those are. Where the metric is a share, `rate`
        is that share too, and `events` its count. `left_out` counts the level's other trials, and
        `why_left_out` says why.
    """
    table = as_trials(table)
    names = [] if not by else by if isinstance(by, list | tuple) else [by]
    return measure(table, splits_of(table, [column_named(table, str(name)) for name in names]))


def by_participant(table: pd.DataFrame) -> pd.DataFrame:
    """Each person's trials, asks, ask rate and accuracies, and what else the design measured."""
    columns = {"ask_rate": responses.asking(table)}
    columns |= {f"{who.lower()}_accuracy": each for who, each in _accuracies(table).items()}
    more = {name: responses.RESPONSES[name](table) for name in ("switching", "agreement")}
    more["baseline_accuracy"] = columns.pop("baseline_accuracy")
    if has_estimates(table):
        more["weight"] = responses.weight(table).clip(0, 1)
        more |= {f"{who.lower()}_error": each for who, each in _errors(table).items()}
    columns |= {name: each for name, each in more.items() if each.notna().any()}
    people = pd.DataFrame(columns).groupby(table["participant"])
    counts = {"trials": people.size(), "asks": people["ask_rate"].sum().astype("int64")}
    return pd.concat([pd.DataFrame(counts), people.mean()], axis=1).reset_index()
