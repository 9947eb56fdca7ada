"""Asking and beliefs, of real and of simulated people: Figures 2, 3, 4 and 6."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from whodecides._support.arrays import Flags, Values
from whodecides.advice.models.asking import Trial, TrialSequence
from whodecides.advice.models.bandits import Basic
from whodecides.papers.advice.study import People, asks_by_trial, by_confidence, by_person
from whodecides.report.style import BLACK, BLUE, GREEN, ORANGE, VERMILION, new_figure
from whodecides.trials.rates import wilson_interval

Tables = Mapping[str, pd.DataFrame]
CHOICE_RULE = (
    "The rows are the person who asked most; the one at the median of those whose first advice "
    "was right; and the first whose first advice was wrong and who never asked again (or, if there "
    "is none, the person who asked least)."
)


def _titles(people: People, tables: Tables) -> list[str]:
    names = [people.label, *(f"Simulated: {model}" for model in tables)]
    return [f"({letter}) {name}" for letter, name in zip("abcd", names, strict=True)]


def _draw_raster(axes: Axes, table: pd.DataFrame) -> pd.DataFrame:
    asked = by_person(table, "asked")
    order = np.argsort(np.nanmean(asked, axis=1), kind="stable")
    people, trials = asked.shape
    colours = ListedColormap(["white", BLUE]).with_extremes(bad="#dddddd")
    extent = (0.5, trials + 0.5, people + 0.5, 0.5)
    blend = "nearest" if max(people, trials) <= 400 else "auto"
    axes.imshow(
        asked[order], colours, vmin=0, vmax=1, aspect="auto", extent=extent, interpolation=blend
    )
    axes.set_xlabel("Trial (filled: asked)")
    numbers = pd.DataFrame(asked[order], columns=[f"trial_{t + 1}" for t in range(trials)])
    ids = table["participant"].drop_duplicates().to_numpy()[order]
    totals = pd.DataFrame({"participant": ids, "asks": np.nansum(asked[order], axis=1)})
    return pd.concat([totals, numbers.astype("Int8")], axis=1)


def _draw_totals(axes: Axes, totals: pd.DataFrame) -> pd.DataFrame:
    totals = totals.sort_values("asks", kind="stable", ignore_index=True)
    axes.barh(totals.index + 1, totals["asks"], color=ORANGE, height=0.85)
    axes.set(xlim=(0, totals["trials"].max()), ylim=(len(totals) + 0.5, 0.5))
    axes.set_xlabel("Number of trials asked (totals only, not their timing)")
    return totals[["participant", "asks"]]


def draw_rasters(people: People, tables: Tables) -> tuple[Figure, pd.DataFrame]:
    """Figure 3."""
    figure, axes = new_figure(2, 2, size=(10, 7))
    parts = []
    sources = {"people": people.table, **tables}
    for panel, title, source in zip(axes.flat, _titles(people, tables), sources, strict=True):
        table = sources[source]
        if table is None:
            numbers = _draw_totals(panel, people.by_participant)
        else:
            numbers = _draw_raster(panel, table)
        panel.set(title=title, ylabel="Participant, by ask rate")
        panel.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.spines[:].set_visible(True)
        parts.append(
            pd.concat([pd.DataFrame({"source": source, "row": numbers.index + 1}), numbers], axis=1)
        )
    return figure, pd.concat(parts)


def draw_ask_rates(people: People, tables: Tables) -> tuple[Figure, pd.DataFrame]:
    """Figure 4."""
    figure, axes = new_figure(2, 2, size=(10, 6), sharey=True)
    sources = {"people": people.by_trial} | {m: asks_by_trial(t) for m, t in tables.items()}
    parts = []
    for panel, title, source in zip(axes.flat, _titles(people, tables), sources, strict=True):
        rates, colour = sources[source], ORANGE if source == "people" else BLUE
        low, high = wilson_interval(rates["asks"], rates["participants"])
        panel.fill_between(rates["trial"], low, high, color=colour, alpha=0.25, linewidth=0)
        panel.plot(rates["trial"], rates["ask_rate"], color=colour, linewidth=1.2)
        panel.set(title=title, xlabel="Trial", ylim=(0, 1.02))
        parts.append(rates.assign(low=low, high=high, source=source))
    for panel in axes[:, 0]:
        panel.set_ylabel("Share of people who ask")
    return figure, pd.concat(parts)


def draw_confidence(people: People, table: pd.DataFrame) -> tuple[Figure, pd.DataFrame]:
    """Figure 6. `table` is that of `difficulty`."""
    figure, axes = new_figure(1, 2, size=(10, 4.2))
    sources = [("difficulty", "Simulated: difficulty", BLUE, by_confidence(table))]
    if people.by_confidence is not None:
        sources.insert(0, ("people", people.label, ORANGE, people.by_confidence))
    names = [[str(level) for level in numbers["confidence"]] for *_, numbers in sources]
    # Levels with other names get places of their own: nothing says which of ours they match.
    levels = list(dict.fromkeys(name for group in names for name in group))
    panels = {
        "accuracy": ("(a) Accuracy", "Share of first answers that are right"),
        "ask_rate": ("(b) Asking", "Share of trials on which advice is asked"),
    }
    for panel, (measure, (title, label)) in zip(axes, panels.items(), strict=True):
        for place, (_, source, colour, numbers) in enumerate(sources):
            x = np.array([levels.index(name) for name in names[place]])
            value, errors = numbers[measure], None
            if f"{measure}_low" in numbers:
                errors = np.abs([numbers[f"{measure}_{end}"] - value for end in ("low", "high")])
            shift = 0.38 * (place - (len(sources) - 1) / 2)
            bars = panel.bar(
                x + shift, value, 0.38, yerr=errors, color=colour, ecolor=BLACK, label=source
            )
            panel.bar_label(bars, fmt="%.2f", fontsize=9, padding=2)
        panel.set_xticks(range(len(levels)), levels)
        panel.set(title=title, xlabel="Confidence", ylabel=label, ylim=(0, 1.05))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure, pd.concat(numbers.assign(source=source) for source, *_, numbers in sources)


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
