"""The sections that `trace` adds to a fit's report: the task, the predictions and the curve."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from whodecides.choices.history import BY_TRIAL, ChoiceHistory
from whodecides.choices.reading import Study
from whodecides.choices.task import Task
from whodecides.inference.page.figures import panels
from whodecides.inference.results.scoring import behind, compare
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.page import and_list, joined, literal
from whodecides.report.style import BLUE, GREY, PALETTE
from whodecides.tables.spelling import counted

_MOST_OFFERS_IN_WORDS, _MOST_OPTIONS_IN_WORDS, _MOST_ROWS = 4, 12, 200
GUESSING = "guessing"


def offers_table(task: Task) -> pd.DataFrame:
    """Each different `offer`, with its `people` and `trials`, the commonest first."""
    kinds, kind = np.unique(task.option, axis=1, return_inverse=True)
    labels = task.traced.histories.options
    names = np.array([", ".join(str(labels[n]) for n in own if n >= 0) for own in kinds.T])
    people = (
        pd.Series(task.person).groupby(names[kind.ravel()]).agg(people="nunique", trials="size")
    )
    return people.sort_values("trials", ascending=False, kind="stable").reset_index(names="offer")


def _offers_in_words(offers: pd.DataFrame, source: str) -> str:
    def named(offer: str) -> str:
        options = offer.split(", ")
        return (
            f"{len(options)} options"
            if options[_MOST_OPTIONS_IN_WORDS:]
            else literal(and_list(options))
        )

    if len(offers) == 1:
        return f"Everyone was offered {named(offers['offer'].iat[0])} on every trial, {source}."
    parts = [
        f"{named(row['offer'])} ({counted(row['people'], 'participant')}, "
        f"{counted(row['trials'], 'trial')})"
        for _, row in offers.head(_MOST_OFFERS_IN_WORDS).iterrows()
    ]
    more = f"; and {len(offers) - len(parts):,} more, in offers.csv" * (len(offers) > len(parts))
    return f"The offers differed, {source}: {'; '.join(parts)}{more}."


def task_in_words(study: Study, task: Task, offers: pd.DataFrame) -> list[str]:
    """How the task was understood."""
    histories = study.traced.histories
    found = [_offers_in_words(offers, study.offers_from), *study.choices]
    if histories.exact:
        found.append(
            f"Each {and_list(f'`{literal(n)}`' for n in histories.exact)} has beliefs of its own."
        )
    named = [*study.arguments["attributes"], *study.partial]
    if own := [f"`{literal(name)}`" for name in named if name in histories.offers]:
        alone = ", which `ibl` knows by that alone" * ("choice" not in named)
        found.append(f"Each option has its own {and_list(own)}{alone}.")
    return found


def payoffs_in_words(task: Task) -> str:
    """Where simulated people's outcomes come from."""
    pools = task.pools
    within = f" with the same {and_list(f'`{literal(n)}`' for n in pools.by)}" if pools.by else ""
    time = {None: "at any time", 0: "on that trial"}.get(
        pools.reach, f"within {counted(pools.reach or 0, 'trial')}"
    )
    text = (
        "Where the file says what the option paid on that trial, they get that. Otherwise it is "
        f"drawn from what anyone{within} got for it {time}."
    )
    if share := pools.is_borrowed.mean():
        text += f" For {100 * share:.2g} % of the offers there was none, so another stood in."
    return text


def task_section(study: Study, task: Task, offers: pd.DataFrame) -> page.Section:
    """The reader's warnings are its first blocks."""
    findings, blocks = task_in_words(study, task, offers), list[page.Block]()
    blocks += [page.warning(literal(text)) for text in study.warnings]
    if why := task.pools.why_not:
        blocks.append(
            page.warning(
                "Predictive checks, the learning curve and recovery are left out. The file cannot "
                f"say what other choices would have paid: {literal(why)}. Give those payoffs with "
                "`--columns unseen=…`, or name coarser columns with `--payoffs-by`."
            )
        )
    blocks += map(page.paragraph, [*findings, *map(literal, study.notes)])
    blocks.append(page.table(offers.head(_MOST_ROWS), "What was on offer.", folded=len(offers) > 8))
    return page.Section(title="The task", findings=findings, blocks=blocks)


def _over_people(values: pd.Series, people: pd.Series) -> dict[str, float]:
    """The mean over trials, and its 95 % interval with people as the sample."""
    sums, mean = (values - values.mean()).groupby(people).sum(), float(values.mean())
    reach = stdtrit(len(sums) - 1, 0.975) * np.sqrt(len(sums) * sums.var()) / len(values)
    return {"mean": mean, "low": mean - reach, "high": mean + reach}


def prediction_table(results: Results, task: Task) -> pd.DataFrame:
    """Each model's share of left-out choices guessed, and its log-likelihood for a trial."""
    scores = {model: results.of("beliefs", model) for model in results.ranked}
    even = 1 / task.offered.sum(axis=0)[~np.isnan(task.response)]
    scores[GUESSING] = scores[results.ranked[0]].assign(guessed=even, elpd=np.log(even))
    rows = [
        (model, *_over_people(own["guessed"], own["participant"]).values(), own["elpd"].mean())
        for model, own in scores.items()
    ]
    return pd.DataFrame(rows, columns=["model", "predicted", "low", "high", "log_likelihood"])


def _against(results: Results, model: str, other: str) -> tuple[str, str]:
    """The verdict on one model against another, and the difference for a trial."""
    scores = {name: results.of("beliefs", name) for name in (model, other)}
    pair, trusted = compare(scores), results["comparison"].set_index("model")["trusted"]
    second, sign = pair.iloc[1], -1 if pair["model"].iat[0] == model else 1
    verdict = ("better", "worse")[sign > 0] if behind(pair).iat[1] else "unclear"
    low, high = sorted(
        sign * second[f"difference_{end}"] / second["trials"] for end in ("low", "high")
    )
    size = f"{sign * second['difference'] / second['trials']:+z.3f}, {low:z.3f} to {high:z.3f}"
    return verdict if trusted[[model, other]].all() else "failed", size


_VERDICTS = {
    "better": "predicts clearly better than",
    "worse": "predicts clearly worse than",
    "unclear": "cannot be told from",
    "failed": "cannot be judged, for a failed check, against",
}


def _verdicts(results: Results) -> Iterator[str]:
    """IBL against each rival, and the other learners against base rates."""
    pairs = [("ibl", m) for m in results.ranked if m != "ibl"]
    pairs += [(m, "constant") for m in results.ranked if m not in ("ibl", "constant")]
    by_model: dict[str, dict[str, list[str]]] = {}
    for model, other in (pair for pair in pairs if set(pair) <= set(results.ranked)):
        verdict, size = _against(results, model, other)
        by_model.setdefault(model, {}).setdefault(verdict, []).append(f"`{other}` ({size})")
    for model, own in by_model.items():
        parts = (f"{_VERDICTS[verdict]} {and_list(others)}" for verdict, others in own.items())
        yield f"`{model}` {', and '.join(parts)}."


def cautions(results: Results, asked: Mapping[str, list[str]]) -> list[str]:
    """`asked` has the models of each parameter that a formula names."""
    found = [
        f"`{name}` belongs to {joined(models)}, which is clearly behind `{results.ranked[0]}`. So "
        f"no effect on `{name}` is reported, though contrasts.csv has its estimate."
        for name, models in asked.items()
        if models and not set(models) & set(results.contenders)
    ]
    if "constant" in results.contenders and len(results.ranked) > 1:
        found.append(
            "No model predicts clearly better than each person's base rates. The others' "
            "parameters are then weak evidence of how these people learn."
        )
    return found


def _prediction_figure(results: Results) -> page.Picture:
    by_person = results["beliefs"].pivot_table("elpd", "participant", "model", sort=False)
    points = np.exp(by_person[results.ranked])
    base = "constant" if "constant" in points else results.ranked[-1]
    others = [model for model in results.ranked if model != base]
    figure, all_axes = panels(len(others) or 1, 3, (3.3, 3.2), sharex=True, sharey=True)
    ends = max(points.min(axis=None) - 0.03, 0), min(points.max(axis=None) + 0.03, 1)
    for axes, model in zip(all_axes, others or [base], strict=True):
        axes.scatter(points[base], points[model], s=16, color=BLUE, alpha=0.6, lw=0)
        axes.plot(ends, ends, color=GREY, lw=1)
        axes.set(xlabel=f"Chance by {base}", ylabel=f"Chance by {model}", xlim=ends, ylim=ends)
    return page.picture(
        page.Drawing("figures/prediction", figure, points.reset_index()),
        "The chance given to a person's left-out choices, as a geometric mean. A dot is a person. "
        "Above the line, the model on the vertical axis predicts them better.",
        alt="A scatter plot for each model, against the simplest.",
    )


def prediction_section(results: Results, table: pd.DataFrame) -> page.Section:
    shares = and_list(
        f"{'guessing' if model == GUESSING else f'`{model}`'} {100 * share:.0f} %"
        for model, share in zip(table["model"], table["predicted"], strict=True)
    )
    verdicts = list(_verdicts(results))
    if verdicts:
        verdicts[0] += " Those are differences in log-likelihood for a trial, with 95 % intervals."
    findings = [
        *verdicts,
        f"By naming its likeliest option, each predicts this share of left-out choices: {shares}.",
    ]
    return page.Section(
        title="How well they predict",
        findings=findings,
        answers=verdicts[:1] if "ibl" in results.ranked else [],
        blocks=[
            *map(page.paragraph, findings),
            page.paragraph(
                "All are scored alike, and a tie between two options counts half. The "
                "log-likelihood also counts how sure a model was, so the verdicts rest on it."
            ),
            page.table(table, "The share predicted, with its 95 % interval over people."),
            _prediction_figure(results),
        ],
    )


def curve_table(results: Results, history: ChoiceHistory) -> pd.DataFrame:
    """The `people`'s learning curve, and each model's. `model` is IBL's, or else the best one's."""
    (point, spans), rows, runs = history.stretches(), [], results["predictive"]
    means = runs.set_index(["statistic", "level", "model"])["mean"]
    for name, (values, counts) in history.series(history.choice[None], history).items():
        seen = pd.DataFrame({"value": values[0], "person": history.task.person}, dtype=float)[
            counts
        ]
        for number, own in seen.groupby(point[counts]):
            span = spans[int(str(number))]
            row = dict(zip(("first_trial", "last_trial"), map(int, span.split("-")), strict=True))
            people = _over_people(own["value"], own["person"])
            models = {model: means[name + BY_TRIAL, span, model] for model in results.ranked}
            first = {
                "block": spans.index(span) + 1,
                **row,
                "series": name,
                "people": people.pop("mean"),
            }
            rows.append(
                first | people | {"model": models.get("ibl", models[results.ranked[0]])} | models
            )
    return pd.DataFrame(rows).sort_values("block", kind="stable", ignore_index=True)


def curve_section(results: Results, curve: pd.DataFrame, of_choices: bool) -> page.Section:
    models = results.ranked
    figure, all_axes = panels(len(models), 2, (4.4, 2.8), sharey=True)
    for axes, model in zip(all_axes, models, strict=True):
        for (name, own), colour, marker in zip(
            curve.groupby("series", sort=False), PALETTE, "osD^vPX<", strict=False
        ):
            trial = (own["first_trial"] + own["last_trial"]) / 2
            errors = (own[["low", "high"]].T - own["people"]).abs().fillna(0)
            axes.errorbar(
                trial, own["people"], errors, fmt=marker, color=colour, ms=4, lw=0.8, label=name
            )
            axes.plot(trial, own[model], color=colour)
        axes.set(
            title=model, xlabel="Trial", ylabel="Share of choices" if of_choices else "Mean outcome"
        )
    if of_choices:
        names = [str(name)[:24] for name in curve["series"].unique()]
        handles: Any = all_axes[0].containers
        figure.legend(handles, names, loc="outside upper right", ncols=4)
    misses = [
        f"{np.sqrt(((curve[m] - curve['people']) ** 2).mean()):.2g} for `{m}`" for m in models
    ]
    finding = (
        f"Choosing freely, the fitted people's learning curve is off by {and_list(misses)} (RMSE)."
    )
    caption = (
        "Dots are the people's means, with 95 % intervals, and lines the model's. RMSE is the root "
        "mean squared difference between the two."
    )
    drawing = page.Drawing("figures/learning_curve", figure, curve)
    return page.Section(
        title="The learning curve",
        findings=[finding],
        blocks=[
            page.picture(drawing, caption, alt="Learning curves of the people and of each model")
        ],
    )
