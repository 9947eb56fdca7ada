"""The section that says whether not asking is bias or learning."""

import pandas as pd
from matplotlib.figure import Figure

from whodecides.advice.fitting.aversion import CAUSES, EARLY_ADVICE
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.style import BLUE, GREY, new_figure
from whodecides.report.wording import direction, interval, joined

_CAUSES = dict(zip(CAUSES, ("their prior", "the cost", "unlucky early advice"), strict=True))
_BELIEFS = {
    "prior_bound": "Prior's upper bound",
    "ai_accuracy": "AI's accuracy",
    "own_accuracy": "Own accuracy",
}
_NEGLIGIBLE_SHARE, _LARGE_SHARE, _NEGLIGIBLE_ANSWERS = 0.05, 0.25, 1


def scepticism(rows: pd.DataFrame) -> str:
    """`rows` are one model's, by quantity."""
    verdict = {
        -1: "These people start out sceptical of the AI",
        0: "These data cannot tell whether people start out sceptical of the AI",
        1: "These people do not start out sceptical of the AI",
    }[direction(rows.loc["bound_less_ai"])]
    bound = rows.loc["prior_bound"]
    side = {-1: "below", 0: "not clearly above or below", 1: "above"}
    ai, own = (
        f"{side[direction(rows.loc[f'bound_less_{who}'])]} {whose} of "
        f"{rows.loc[f'{who}_accuracy', 'median']:.2f}"
        for who, whose in (("ai", "the AI's real accuracy"), ("own", "their own"))
    )
    return (
        f"{verdict}. Before any advice, the typical person thinks that it could be right at best "
        f"{bound['median']:.2f} ({bound['low']:.2f} to {bound['high']:.2f}) of the time: {ai}, and "
        f"{own}."
    )


def cause(rows: pd.DataFrame, name: str) -> str:
    share, answers, what = rows.loc[f"{name}_share"], rows.loc[f"{name}_answers"], _CAUSES[name]
    if direction(share) < 0:
        return f"Without {what} they would ask less, not more."
    median, low, high = (f"{100 * share[column]:z.0f}" for column in ("median", "low", "high"))
    # Removing a cause seldom lowers asking, so an interval just above 0 shows nothing.
    if share["low"] < _NEGLIGIBLE_SHARE and share["high"] > _LARGE_SHARE:
        return (
            f"These data cannot tell how much of their not asking comes from {what}: anything from "
            f"{low} to {high} %."
        )
    price = f"these data cannot tell what it cost them in right answers: {interval(answers)} each"
    if direction(answers) or max(-answers["low"], answers["high"]) < _NEGLIGIBLE_ANSWERS:
        price = f"without it each person's right answers would change by {interval(answers)}"
    part = f"{median} % ({low} to {high})"
    return f"{what.capitalize()} explains {part} of their not asking, and {price}."


def aversion_figure(rows: pd.DataFrame) -> Figure:
    figure, both = new_figure(1, 2, size=(9.5, 2.6))
    causes = {f"{name}_share": label.capitalize() for name, label in _CAUSES.items()}
    for axes, labels, factor in zip(both, (_BELIEFS, causes), (1, 100), strict=True):
        own = rows.loc[list(labels), ["median", "low", "high"]] * factor
        axes.hlines(range(len(own)), own["low"], own["high"], color=BLUE)
        axes.plot(own["median"], range(len(own)), "o", color=BLUE, clip_on=False)
        axes.set_yticks(range(len(own)), labels.values())
        axes.set_ylim(len(own) - 0.5, -0.5)
    both[1].axvline(0, color=GREY, linewidth=0.8)
    both[0].set(title="(a) Before any advice", xlabel="Chance of being right", xlim=(0, 1))
    both[1].set(title="(b) With one cause removed", xlabel="% of not asking that goes")
    return figure


def aversion_sections(results: Results) -> list[page.Section]:
    fitted = list(results["aversion"]["model"].unique())
    section = page.Section(title="Bias or learning?")
    if not (quoted := [model for model in results.contenders if model in fitted]):
        text = (
            "Whether people start out sceptical is not judged: that rests on "
            f"{joined(fitted or [''])}, clearly behind `{results.ranked[0]}`."
        )
        return [
            section.model_copy(update={"findings": [text], "blocks": [page.paragraph(text)]})
        ] * bool(fitted)
    by_model = {model: results.of("aversion", model).set_index("quantity") for model in quoted}
    rows = by_model[quoted[0]]
    verdict = f"{scepticism(rows)} That is under `{quoted[0]}`."
    for model in quoted[1:]:
        if direction(by_model[model].loc["bound_less_ai"]) != direction(rows.loc["bound_less_ai"]):
            verdict += (
                f" `{model}` is also in contention, and disagrees: {scepticism(by_model[model])}"
            )
    if without := [model for model in results.contenders if model not in fitted]:
        verdict += f" No fitted prior is needed by {joined(without)}, also in contention."
    section.findings = [verdict, " ".join(cause(rows, name) for name in CAUSES)]
    section.answers = section.findings
    picture = page.Drawing("figures/aversion", aversion_figure(rows), rows.reset_index())
    section.blocks = [
        *map(page.paragraph, section.findings),
        page.picture(
            picture, "Medians and 95 % intervals.", alt="Two panels of dots with intervals."
        ),
        page.paragraph(
            "Asking follows the upper bound of a belief, not its mean. The advice paper's prior "
            "has a mean of 0.5 but a bound near 1, and is not sceptical. People count as sceptical "
            "if their bound is clearly below the accuracy that the AI really had."
        ),
        page.paragraph(
            "The fitted people play their trials again, with one cause removed at a time: with the "
            "paper's prior; with no cost; or with no more errors than the AI's own rate among the "
            f"first {EARLY_ADVICE} pieces of advice that they see. Causes overlap, so the shares "
            "need not add up to 100 %. Each further ask is worth the accuracy seen after advice, "
            "less that seen without, on similar trials."
        ),
        page.table(results.of("aversion", *quoted), "The numbers behind this.", folded=True),
    ]
    return [section]
