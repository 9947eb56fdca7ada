"""What a study measured and how its files were understood, in sentences."""

import textwrap
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from whodecides.tables.cells import row_ranges
from whodecides.trials import responses
from whodecides.trials.design import counted, forced, listed, without_ai
from whodecides.trials.metrics import (
    measure,
    metrics_for,
    unavailable_by_reason,
)
from whodecides.trials.reading import Reading

Rows = dict[str, pd.Series]
"""The overall row of each metric."""
_RIVALS = {"own": ("the person", "people's own"), "AI": ("the AI", "the AI's")}
_MOST_RANGES = 50


def _with_interval(row: pd.Series, scale: float, digits: str, unit: str = "") -> str:
    value, low, high = (f"{scale * row[name]:{digits}}" for name in ("value", "low", "high"))
    interval = f" (95 % interval {low} to {high})" if np.isfinite(row["low"]) else ""
    return f"{value}{unit}{interval}"


def _percent(row: pd.Series) -> str:
    return _with_interval(row, 100, "z.1f", " %")


def _amount(row: pd.Series) -> str:
    size = np.nanmax(np.abs([row["value"], row["low"], row["high"], 1e-9]))
    return _with_interval(row, 1, f"z,.{int(np.clip(2 - np.floor(np.log10(size)), 0, 6))}f")


def _count(row: pd.Series) -> str:
    return f"{int(row['events']):,} of {counted(row['trials'], 'trial')}"


def _left_out(row: pd.Series) -> str:
    count, why = counted(int(row["left_out"]), "trial"), row["why_left_out"]
    return f"{count}: {why}" if "; " in why else f"{count}, {why.partition(' ')[2]}"


def design_sentence(table: pd.DataFrame) -> str | None:
    """For a study in which asking was no matter of choice, or was so only on some trials."""
    choices, shown = responses.asking(table), int(table["asked"].sum())
    if choices.eq(1).sum() == choices.count() and shown == len(table):
        return "Advice was shown on every trial, so there is no asking to describe."
    if count := int(forced(table).sum()):
        return (
            f"There was no choice to ask on {count:,} of {counted(len(table), 'trial')}. Advice "
            f"was shown on {shown - int(choices.sum()):,} of those."
        )
    return None


def asking_varies(table: pd.DataFrame) -> bool:
    return responses.allowed_responses(table)["asking"] is None


def _asking(of: Rows, table: pd.DataFrame) -> Iterator[str]:
    people = responses.asking(table).groupby(table["participant"]).mean().dropna()
    if "ask rate" in of and not table["asked"].all():
        yield (
            f"{counted(len(people), 'participant')} asked on {_count(of['ask rate'])}"
            f"{' with a choice' * bool(forced(table).any())}: {_percent(of['ask rate'])}. "
            f"{(people == 0).sum():,} never asked and {(people == 1).sum():,} always did."
        )
    right, wrong = (of.get(f"asking after {kind} advice") for kind in ("right", "wrong"))
    if right is not None and wrong is not None and asking_varies(table):
        yield (
            f"People asked again on {_percent(right)} of the trials after right advice, "
            f"and on {_percent(wrong)} after wrong advice."
        )


def _following(of: Rows, brief: bool) -> Iterator[str]:
    if (row := of.get("switching to the AI")) is not None:
        yield (
            f"Where the advice disagreed with their own answer, "
            f"{counted(row['participants'], 'participant')} switched to it on "
            f"{_count(row)}: {_percent(row)}."
        )
    words = {
        "over-reliance": "giving up a right answer for wrong advice",
        "under-reliance": "passing over right advice after a wrong answer",
    }
    found = [
        f"{name} ({what}) was {_percent(of[name])} of {counted(of[name]['trials'], 'such trial')}"
        for name, what in words.items()
        if name in of
    ]
    if found:
        yield f"{found[0][0].upper()}{'; '.join(found)[1:]}."
    if (row := of.get("agreement with the AI")) is not None and not (brief and found):
        wrong = of.get("agreement with wrong advice") if "over-reliance" not in of else None
        yield (
            f"The final answer agreed with the advice on {_count(row)}: {_percent(row)}"
            + ("" if wrong is None else f", and on {_percent(wrong)} of those with wrong advice")
            + ". Agreement is not reliance, since people may have given that answer anyway."
        )


def _weighing(of: Rows) -> Iterator[str]:
    if (row := of.get("weight of advice")) is None:
        return
    yield (
        f"The weight of advice, from 0 for keeping an estimate to 1 for adopting the advice, "
        f"averaged {_with_interval(row, 1, 'z.2f')} over {counted(row['trials'], 'trial')} of "
        f"{counted(row['participants'], 'participant')}, once clipped to that range. Unclipped, "
        f"its mean was {of['weight of advice, not clipped']['value']:z.2f} and its median "
        f"{of['median weight of advice']['value']:z.2f}."
    )
    kept, between, adopted, outside = (
        f"{100 * of[name]['rate']:.1f} %"
        for name in ("keeping", "compromising", "adopting", "ending outside both")
    )
    yield (
        f"People kept their estimate on {kept} of those trials, compromised on {between}, adopted "
        f"the advice on {adopted}, and ended outside the two on {outside}."
    )
    if row["left_out"]:
        yield f"There is no weight on {_left_out(row)}."


def _verdict(gains: dict[str, list[float]], ties: list[str]) -> str:
    """From the interval of the team's gain over each rival, and exact ties."""
    names = [_RIVALS[who][0] for who in gains]
    tied = " and ".join(_RIVALS[who][0] for who in ties)
    beaten = [_RIVALS[who][0] for who, (low, _) in gains.items() if low > 0]
    better = [_RIVALS[who][0] for who, (_, high) in gains.items() if high < 0]
    if len(beaten) == len(gains):
        return f"The team beat {'both ' * (len(gains) > 1)}{' and '.join(names)}"
    if better:
        ahead = f", and better than {beaten[0]}" if beaten else ""
        return f"The team did worse than {' and than '.join(better)} alone{ahead}"
    if tied:
        first = f"beat {beaten[0]}, and " if beaten else ""
        return f"The team {first}did exactly as well as {tied}"
    if beaten:
        return f"The team beat {beaten[0]}, but these data cannot tell whether it beat both"
    return f"These data cannot tell whether the team beat {' or '.join(names)}"


def _performance(of: Rows, score: str, all_trials: bool) -> Iterator[str]:
    show, wording = (_percent, "{} accuracy") if score == "accuracy" else (_amount, "{} error")
    scores = [
        f"{wording.format(who)} was {show(of[f'{who} {score}'])}"
        for who in ("own", "AI", "team")
        if f"{who} {score}" in of
    ]
    if scores:
        absolute = "" if score == "accuracy" else " and as a mean distance from the truth"
        yield f"Each on the trials where it is known{absolute}, {'; '.join(scores)}."
    if (alone := of.get(f"{score} without AI")) is not None:
        yield (
            f"Those figures leave out {_without_ai(alone)}, which are the baseline. "
            f"There, {score} was {show(alone)}."
            if scores
            else f"On {_without_ai(alone)}, {score} was {show(alone)}."
        )
    rows = {who: of[name] for who in _RIVALS if (name := f"team minus {who} {score}") in of}
    if rows:
        yield _comparison(rows, score, all_trials)


def _without_ai(row: pd.Series) -> str:
    people = counted(row["participants"], "participant")
    return f"the {counted(row['trials'], 'trial')} of {people} without an AI"


def _comparison(rows: Rows, score: str, all_trials: bool) -> str:
    """`rows` hold the team's lead over each rival with whom it can be compared."""
    sign = 1 if score == "accuracy" else -1
    gains = {who: sorted([sign * row["low"], sign * row["high"]]) for who, row in rows.items()}
    tied = [who for who, row in rows.items() if row["value"] == 0 and np.isnan(row["low"])]
    alike = len({row["trials"] for row in rows.values()}) == 1
    parts = [
        f"from {_RIVALS[who][1]} by "
        + (_with_interval(row, 100, "+z.1f", " points") if sign > 0 else _amount(row))
        + ("" if alike else f" on {counted(row['trials'], 'trial')}")
        for who, row in rows.items()
    ]
    trials = f", on {'the same ' * (len(rows) > 1)}{counted(rows['AI']['trials'], 'trial')}"
    which = "" if all_trials else " with advice, which need not be like the others"
    amounts = " and ".join(parts) + trials * alike
    return f"{_verdict(gains, tied)}. Its {score} differed {amounts}{which}."


def _baseline_of_following(of: Rows) -> Iterator[str]:
    if (row := of.get("siding with wrong advice")) is not None:
        yield (
            f"Where the advice was on the wrong half of the scale, the final answer was on that "
            f"half too on {_count(row)}: {_percent(row)}."
        )
    for name in ("agreement", "siding"):
        if (row := of.get(f"{name} with wrong advice without AI")) is not None:
            advised = of.get(f"{name} with wrong advice")
            yield (
                f"Without an AI, people's answers went with the wrong advice that they never saw "
                f"on {_count(row)}: {_percent(row)}."
                + (
                    ""
                    if advised is None
                    else f" That is the baseline for the {100 * advised['value']:.1f} % with it."
                )
            )


def left_out_sentences(metrics: pd.DataFrame) -> list[str]:
    """Which trials each overall metric leaves out. Metrics that leave out the same share a line."""
    rows = metrics[(metrics["by"] == "") & (metrics["left_out"] > 0)]
    return [
        f"{'; '.join(same['metric'])}: not on {_left_out(same.iloc[0])}."
        for _, same in rows.groupby("why_left_out", sort=False)
    ]


def findings(table: pd.DataFrame, metrics: pd.DataFrame, with_asking: bool = True) -> list[str]:
    """`metrics` is what `describe` gives. `with_asking` includes the ask rate and the design."""
    of = {row["metric"]: row for _, row in metrics[metrics["by"] == ""].iterrows()}
    asking = list(_asking(of, table))[0 if with_asking else 1 :]
    following = [*_weighing(of), *_following(of, brief=asking_varies(table))]
    following += _baseline_of_following(of)
    everywhere = bool(((table["asked"] == 1) | without_ai(table)).all())
    performance = [
        *_performance(of, "accuracy", everywhere),
        *_performance(of, "error", everywhere),
    ]
    design = [sentence] if with_asking and (sentence := design_sentence(table)) else []
    if asking_varies(table):
        return [*asking[:1], *design, *asking[1:], *following, *performance]
    return [*following, *performance, *asking, *design]


def _visible(text: str) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _item(text: str) -> str:
    return textwrap.fill(
        _visible(text),
        100,
        initial_indent="  ",
        subsequent_indent="      ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def warning_lines(warnings: list[str]) -> list[str]:
    """For a terminal. The lines of a map are neither wrapped nor indented, ready to be copied."""
    lines = ["Warnings"] if warnings else []
    for warning in warnings:
        cause, *settling = warning.split("\n`")
        lines += [_item(cause), ""]
        lines += [*(_visible(line[:-1]) for line in settling), ""] if settling else []
    return lines


def _totals(reading: Reading) -> Iterator[str]:
    table = reading.table
    choices = responses.asking(table)
    people = choices.groupby(table["participant"]).agg(["size", "mean"])
    fewest, most = people["size"].min(), people["size"].max()
    each = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    yield (
        f"Read {counted(len(people), 'participant')} and {counted(len(table), 'trial')} "
        f"({each} each) from {counted(len(reading.files), 'file')}."
    )
    never, always = (people["mean"] == 0).sum(), (people["mean"] == 1).sum()
    design = design_sentence(table)
    if choices.count() and not table["asked"].all():
        free = f" of the {choices.count():,} with a choice" if design else ""
        yield (
            f"Asked on {counted(int(choices.sum()), 'trial')}{free} "
            f"({100 * choices.mean():.1f} %). {never:,} never asked and {always:,} always did."
        )
    if design:
        yield design


def _columns(reading: Reading) -> Iterator[str]:
    for name, source in reading.sources.items():
        column, details = reading.table[name], []
        if 0 < column.count() < len(column):
            details.append(f"known on {counted(column.count(), 'trial')}")
        if isinstance(column.dtype, pd.CategoricalDtype):
            order = "from lowest to highest" if column.cat.ordered else "levels"
            details.append(f"{order}: {listed(column.cat.categories)}")
        yield "; ".join([f"{name:<15} <- {source}", *details])


def _rows_left_out(reading: Reading, all_rows: bool) -> Iterator[str]:
    for (reason, file), numbers in reading.left_out.items():
        ranges = row_ranges(numbers)
        if not all_rows and len(ranges) > _MOST_RANGES:
            ranges = [*ranges[:_MOST_RANGES], f"... ({len(numbers):,} in all; see --all-rows)"]
        yield f"{file}, row{'s' * (len(numbers) > 1)} {', '.join(ranges)}: {reason}"


def _metrics(table: pd.DataFrame) -> Iterator[str]:
    by_reason = unavailable_by_reason(table)
    missing = {name for names in by_reason.values() for name in names}
    yield f"yes: {'; '.join(name for name in metrics_for(table) if name not in missing) or 'none'}"
    for why, names in by_reason.items():
        yield f"no, as {why}: {'; '.join(names)}"


def _responses(table: pd.DataFrame, following: Mapping[str, list[str]]) -> Iterator[str]:
    default = responses.default_response(table)
    for name, why in responses.allowed_responses(table).items():
        models = f", with the models {', '.join(following[name])}" if name in following else ""
        yes = f"{'yes, by default' if name == default else 'yes'}{models}"
        yield f"{name:<15} {f'no: {why}' if why else yes}"


def understood(
    reading: Reading,
    models: Mapping[str, str | None],
    following: Mapping[str, list[str]],
    all_rows: bool = False,
) -> str:
    """`models` says why each cannot be fitted, or None. `following` lists each response's."""
    table, metrics = reading.table, measure(reading.table, {})
    unmeasured = left_out_sentences(metrics)
    parts = {
        "What people did": findings(table, metrics, with_asking=False),
        "Columns": list(_columns(reading)),
        "Assumptions and notes": reading.assumptions,
        "Rows left out": list(_rows_left_out(reading, all_rows)) or ["none"] * (not unmeasured),
        "Trials that a metric leaves out": unmeasured,
        "Metrics": list(_metrics(reading.table)),
        "Responses, for `fit --predict`": list(_responses(table, following)),
        "Models": [f"{name:<15} {f'no: {why}' if why else 'yes'}" for name, why in models.items()],
    }
    lines = [*warning_lines(reading.warnings), *_totals(reading)]
    for title, items in parts.items():
        lines += ["", title, *map(_item, items)] if items else []
    return "\n".join(lines)
