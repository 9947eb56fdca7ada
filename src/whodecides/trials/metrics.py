"""What people did, before any model: asking, reliance and performance."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whodecides.trials import responses
from whodecides.trials.checking import as_trials
from whodecides.trials.design import forced, has, has_estimates, order_is_known
from whodecides.trials.names import OUTCOMES, column_named
from whodecides.trials.rates import summary
from whodecides.trials.responses import numbers, seen
from whodecides.trials.splits import splits_of

PerTrial = Callable[[pd.DataFrame], pd.Series]
COLUMNS = ["metric", "by", "level", "events", "trials", "participants", "rate", "low", "high"]
COLUMNS += ["denominator", "value"]


@dataclass(frozen=True)
class Metric:
    event: PerTrial
    """A number on each trial of the denominator, NaN on the others."""
    denominator: str
    needs: tuple[str, ...] = ()
    kind: str = "share"
    """Or `mean`, or `median`."""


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
    return pd.DataFrame({"own": own, "AI": seen(table, "advice_correct"), "team": final})


def _errors(table: pd.DataFrame) -> pd.DataFrame:
    """Without advice, the first and the final estimate are one."""
    first, final, alone = numbers(table, "initial"), numbers(table, "final"), table["asked"] == 0
    answers = {"own": first.fillna(final.where(alone)), "AI": seen(table, "advice")}
    estimates = pd.DataFrame(answers | {"team": final.fillna(first.where(alone))})
    truth = numbers(table, "truth")
    if truth.dropna().isin([0, 1]).all() and 10 < estimates.max(axis=None) <= 100:
        truth = 100 * truth  # chances in per cent, of what did or did not come about
    return estimates.sub(truth, axis=0).abs()


def _score(scores: Callable[[pd.DataFrame], pd.DataFrame], who: str) -> PerTrial:
    return lambda table: scores(table)[who]


def _team_minus(scores: Callable[[pd.DataFrame], pd.DataFrame], who: str) -> Metric:
    """On the same trials for both rivals, so that beating both means one thing."""

    def event(table: pd.DataFrame) -> pd.Series:
        each = scores(table)
        return (each["team"] - each[who]).where(each.notna().all(axis=1))

    denominator = "trials with a scored own answer, advice and final answer"
    return Metric(event, denominator, OUTCOMES if scores is _accuracies else (), "mean")


_RIGHT_ADVICE = "trials with a wrong own answer and right advice"
_WRONG_ADVICE = "trials with a right own answer and wrong advice"
_ADVICE = ("advice_correct", "final_correct")
_LEARNING = ("advice_correct", "feedback")
METRICS = {
    "ask rate": Metric(responses.asking, "all trials"),
    "own accuracy": Metric(
        _score(_accuracies, "own"), "trials with a known own answer", ("own_correct",)
    ),
    "AI accuracy": Metric(
        _score(_accuracies, "AI"), "trials on which advice was seen", ("advice_correct",)
    ),
    "team accuracy": Metric(
        responses.accuracy, "trials with a known final answer", ("final_correct",)
    ),
    "switching to the AI": Metric(
        responses.switching, "trials on which the advice disagreed with the own answer", OUTCOMES
    ),
    "asking after right advice": Metric(
        _asked_after(1), "trials that follow advice shown to be right", _LEARNING
    ),
    "asking after wrong advice": Metric(
        _asked_after(0), "trials that follow advice shown to be wrong", _LEARNING
    ),
    "right after own error, right advice": Metric(
        _given(responses.accuracy, advice=1, own=0), _RIGHT_ADVICE, OUTCOMES
    ),
    "right after own right, wrong advice": Metric(
        _given(responses.accuracy, advice=0, own=1), _WRONG_ADVICE, OUTCOMES
    ),
    "over-reliance": Metric(_given(responses.switching, advice=0, own=1), _WRONG_ADVICE, OUTCOMES),
    "under-reliance": Metric(
        _given(lambda table: 1 - responses.switching(table), advice=1, own=0),
        _RIGHT_ADVICE,
        OUTCOMES,
    ),
    "agreement with the AI": Metric(
        responses.agreement, "trials with advice and a final answer", _ADVICE
    ),
    "agreement with right advice": Metric(
        _given(responses.agreement, advice=1),
        "trials with right advice and a final answer",
        _ADVICE,
    ),
    "agreement with wrong advice": Metric(
        _given(responses.agreement, advice=0),
        "trials with wrong advice and a final answer",
        _ADVICE,
    ),
    "team minus own accuracy": _team_minus(_accuracies, "own"),
    "team minus AI accuracy": _team_minus(_accuracies, "AI"),
}

_DIFFERS = "trials on which the advice differed from the first estimate"
ESTIMATE_METRICS = {
    "weight of advice": Metric(lambda t: responses.weight(t).clip(0, 1), _DIFFERS, kind="mean"),
    "weight of advice, not clipped": Metric(responses.weight, _DIFFERS, kind="mean"),
    "median weight of advice": Metric(responses.weight, _DIFFERS, kind="median"),
    "keeping": Metric(_weight_is(lambda weight: weight == 0), _DIFFERS),
    "compromising": Metric(_weight_is(lambda weight: weight.between(0, 1, "neither")), _DIFFERS),
    "adopting": Metric(_weight_is(lambda weight: weight == 1), _DIFFERS),
    "ending outside both": Metric(_weight_is(lambda weight: ~weight.between(0, 1)), _DIFFERS),
    "own error": Metric(
        _score(_errors, "own"), "trials with an own estimate and a truth", (), "mean"
    ),
    "AI error": Metric(_score(_errors, "AI"), "trials with advice and a truth", (), "mean"),
    "team error": Metric(
        _score(_errors, "team"), "trials with a final estimate and a truth", (), "mean"
    ),
    "team minus own error": _team_minus(_errors, "own"),
    "team minus AI error": _team_minus(_errors, "AI"),
}


def metrics_for(table: pd.DataFrame) -> dict[str, Metric]:
    return METRICS | (ESTIMATE_METRICS if has_estimates(table) else {})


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
    if metric.needs == _ADVICE and (why := responses.why_no_agreement(table)):
        return why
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
    for name, why in unavailable_metrics(table).items():
        grouped.setdefault(why, []).append(name)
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


def measure(table: pd.DataFrame, splits: dict[str, pd.Series]) -> pd.DataFrame:
    """`describe`, for a table that is checked and sorted."""
    person, rows = pd.factorize(table["participant"])[0], []
    for name, metric in metrics_for(table).items():
        values = metric.event(table).to_numpy(float)
        if np.isnan(values).all():
            continue
        denominator, own_splits = metric.denominator, dict(splits)
        if "ask" in name:
            own_splits.pop("advice_confidence", None)  # it is known only where people asked
            denominator += " with a choice to ask" * bool(forced(table).any())
        rows += [
            {"metric": name, "by": split, "level": level, "denominator": denominator}
            | summary(metric.kind, values[part], person[part])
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
        is that share too, and `events` its count.
    """
    table = as_trials(table)
    names = [] if not by else by if isinstance(by, list | tuple) else [by]
    return measure(table, splits_of(table, [column_named(table, str(name)) for name in names]))


def by_participant(table: pd.DataFrame) -> pd.DataFrame:
    """Each person's trials, asks, ask rate and accuracies, and what else the design measured."""
    columns = {"ask_rate": responses.asking(table)}
    columns |= {f"{who.lower()}_accuracy": each for who, each in _accuracies(table).items()}
    more = {name: responses.RESPONSES[name](table) for name in ("switching", "agreement")}
    if has_estimates(table):
        more["weight"] = responses.weight(table).clip(0, 1)
        more |= {f"{who.lower()}_error": each for who, each in _errors(table).items()}
    columns |= {name: each for name, each in more.items() if each.notna().any()}
    people = pd.DataFrame(columns).groupby(table["participant"])
    counts = {"trials": people.size(), "asks": people["ask_rate"].sum().astype("int64")}
    return pd.concat([pd.DataFrame(counts), people.mean()], axis=1).reset_index()
