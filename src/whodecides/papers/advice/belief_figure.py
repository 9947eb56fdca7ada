"""Figure 2: three simulated people's beliefs under `basic`, trial by trial."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whodecides._support.arrays import Flags, Values
from whodecides.advice.models.asking import Trial, TrialSequence
from whodecides.advice.models.bandits import Basic
from whodecides.papers.advice.summaries import by_person
from whodecides.report.style import BLACK, BLUE, GREEN, VERMILION, new_figure

CHOICE_RULE = (
    "The rows are the person who asked most; the one at the median of those whose first advice "
    "was right; and the first whose first advice was wrong and who never asked again (or, if there "
    "is none, the person who asked least)."
)


def choose_three(table: pd.DataFrame) -> list[tuple[str, str]]:
    """Ids and titles by `CHOICE_RULE`. Ties go by the order of the table."""
    ids = table["participant"].drop_duplicates().tolist()
    asked, advice = by_person(table, "asked"), by_person(table, "advice_correct")
    asks = np.nansum(asked, axis=1)
    first_right = advice[np.arange(len(ids)), (asked == 1).argmax(axis=1)] == 1
    ranked = np.argsort(asks, kind="stable")
    encouraged = ranked[first_right[ranked]] if first_right.any() else ranked
    averse = np.flatnonzero(~first_right & (asks == 1))
    last = (averse[0], "averse after one error") if len(averse) else (ranked[0], "asks least")
    chosen = [(asks.argmax(), "asks most"), (encouraged[len(encouraged) // 2], "typical"), last]
    return [(ids[person], title) for person, title in chosen]


def utilities(rows: pd.DataFrame, values: Values) -> pd.DataFrame:
    """Both arms' beliefs before each of one person's trials, less the cost on the AI's side."""
    asked = by_person(rows, "asked").T == 1
    shown = np.where(by_person(rows, "feedback").T == 1, 1, np.nan)
    own, advice = (by_person(rows, name).T * shown for name in ("own_correct", "advice_correct"))
    learner, records = Basic(1, values), []

    def record(now: int, trial: Trial) -> Flags:
        seen = advice[now, 0] if asked[now, 0] else np.nan
        arms = (("AI", learner.ai, values["cost"], seen), ("self", learner.own, 0, own[now, 0]))
        for arm, belief, cost, reward in arms:
            bounds = (belief.quantile(values["tail"]), belief.mean(), belief.upper_bound())
            records.append((arm, now + 1, reward, *(np.ravel(bounds) - cost)))
        return asked[now]

    blank = np.zeros(asked.shape)
    TrialSequence(blank[:, None], blank, own, advice).walk(learner, record)
    return pd.DataFrame(records, columns=["arm", "trial", "reward", "low", "mean", "high"])


def _draw_arm(axes: Axes, arm: pd.DataFrame, other: pd.DataFrame, floor: float, top: float) -> None:
    trial, reward = arm["trial"], arm["reward"]
    axes.fill_between(
        trial, arm["low"], arm["high"], color=BLUE, alpha=0.25, lw=0, label="λ to 1 − λ quantile"
    )
    axes.plot(trial, arm["mean"], color=BLUE, label="mean")
    axes.plot(trial, other["high"], ":", color=BLACK, lw=1, label="the other arm's upper bound")
    marks = (
        (reward == 1, top, "o", GREEN, "right"),
        (reward == 0, floor, "x", VERMILION, "wrong"),
        (reward.isna(), floor - 0.08, ".", "#b0b0b0", "not seen"),
    )
    for which, height, marker, colour, label in marks:
        axes.plot(
            trial[which], np.full(which.sum(), height), marker, color=colour, ms=2.5, label=label
        )


def draw_beliefs(table: pd.DataFrame, values: Values) -> tuple[Figure, pd.DataFrame]:
    figure, axes = new_figure(3, 2, size=(10, 7.5), sharex=True, sharey=True)
    floor, top = min(-values["cost"], 0) - 0.08, max(-values["cost"], 0) + 1.05
    parts: list[pd.DataFrame] = []
    for (left, right), (participant, title) in zip(axes, choose_three(table), strict=True):
        rows = table[table["participant"] == participant]
        numbers = utilities(rows, values)
        ai, own = (numbers[numbers["arm"] == arm] for arm in ("AI", "self"))
        _draw_arm(left, ai, own, floor, top)
        _draw_arm(right, own, ai, floor, top)
        asks = f"{rows['asked'].sum()} of {len(rows)} trials"
        left.set(title=f"AI arm. Participant {participant}: {title} ({asks})", ylabel="Utility")
        right.set_title("Self arm")
        parts.append(numbers.assign(row=len(parts) + 1, participant=participant))
    for panel in axes[-1]:
        panel.set_xlabel("Trial")
    handles = axes[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=6, markerscale=2)
    return figure, pd.concat(parts)
