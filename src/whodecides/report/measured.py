"""What a study measured, in sentences, led by the response that its design leaves to people."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from whodecides.trials import responses
from whodecides.trials.design import forced
from whodecides.trials.names import counted

Rows = dict[str, pd.Series]
"""The overall row of each metric."""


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


def _verdict(gains: list[tuple[float, float]], ties: list[bool]) -> str:
    """From the intervals of the team's gain over the person and over the AI, and exact ties."""
    names = "the person", "the AI"
    rivals = list(zip(names, gains, strict=True))
    tied = " and ".join(who for who, tie in zip(names, ties, strict=True) if tie)
    beaten = [who for who, (low, _) in rivals if low > 0]
    better = [who for who, (_, high) in rivals if high < 0]
    if len(beaten) == 2:
        return "The team beat both the person and the AI"
    if better:
        ahead = f", and better than {beaten[0]}" if beaten else ""
        return f"The team did worse than {' and than '.join(better)} alone{ahead}"
    if tied:
        first = f"beat {beaten[0]}, and " if beaten else ""
        return f"The team {first}did exactly as well as {tied}"
    if beaten:
        return f"The team beat {beaten[0]}, but these data cannot tell whether it beat both"
    return "These data cannot tell whether the team beat the person or the AI"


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
    if f"team minus own {score}" in of:
        rows = [of[f"team minus {who} {score}"] for who in ("own", "AI")]
        if score == "accuracy":
            gains = [(row["low"], row["high"]) for row in rows]
            amounts = [_with_interval(row, 100, "+z.1f", " points") for row in rows]
        else:
            gains = [(-row["high"], -row["low"]) for row in rows]
            amounts = [_amount(row) for row in rows]
        verdict = _verdict(gains, [row["value"] == 0 and np.isnan(row["low"]) for row in rows])
        which = "" if all_trials else " with advice, which need not be like the others"
        yield (
            f"{verdict}. Its {score} differed from people's own by {amounts[0]} and from "
            f"the AI's by {amounts[1]}, on the same {counted(rows[0]['trials'], 'trial')}{which}."
        )


def findings(table: pd.DataFrame, metrics: pd.DataFrame, with_asking: bool = True) -> list[str]:
    """`metrics` is what `describe` gives. `with_asking` includes the ask rate and the design."""
    of = {row["metric"]: row for _, row in metrics[metrics["by"] == ""].iterrows()}
    asking = list(_asking(of, table))[0 if with_asking else 1 :]
    following = [*_weighing(of), *_following(of, brief=asking_varies(table))]
    everywhere = bool(table["asked"].all())
    performance = [
        *_performance(of, "accuracy", everywhere),
        *_performance(of, "error", everywhere),
    ]
    design = [sentence] if with_asking and (sentence := design_sentence(table)) else []
    if asking_varies(table):
        return [*asking[:1], *design, *asking[1:], *following, *performance]
    return [*following, *performance, *asking, *design]
