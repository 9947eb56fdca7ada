"""Bias or learning? Whether people start out sceptical, and what keeps them from asking."""

from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import betaincinv

from whodecides._support.arrays import Floats, Whole
from whodecides._support.streams import stream
from whodecides.advice.history import AdviceHistory
from whodecides.advice.models.asking import Outcome
from whodecides.advice.models.bandits import Prior
from whodecides.inference.results.estimates import SUMMARY, summarise_effect
from whodecides.inference.results.posterior import Posterior
from whodecides.inference.results.predictive import Change, free_runs
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.page import direction, interval, joined
from whodecides.report.style import BLUE, GREY, new_figure

COLUMNS = ["quantity", *SUMMARY, "above_zero"]
EARLY_ADVICE = 10
_TRIALS_FOR_EACH_DRAW, _MOST_REPEATS = 30_000, 10
"""Each draw is run several times, so that the runs' own luck widens the intervals little."""
_PRIOR = ("prior_mean", "prior_weight")
CAUSES = ("prior", "cost", "luck")


def without_bad_luck(error_rate: float, people: int) -> Callable[[Outcome], Outcome]:
    """Among the first advice seen, an error beyond the AI's own rate is shown as right."""
    seen, errors = np.zeros(people), np.zeros(people)

    def reveal(outcome: Outcome) -> Outcome:
        seen[:] += ~np.isnan(outcome.advice_correct)
        wrong = outcome.advice_correct == 0
        unlucky = wrong & (seen <= EARLY_ADVICE) & (errors + 1 > error_rate * seen + 1e-9)
        errors[:] += wrong & ~unlucky
        return outcome._replace(advice_correct=np.where(unlucky, 1, outcome.advice_correct))

    return reveal


def _accuracy(correct: pd.Series, person: Whole, kind: Whole, weights: Floats) -> Floats:
    """[draw, kind], with people weighted by [draw, person]. An unseen kind gets the mean."""
    known, shape = correct.notna().to_numpy(), (weights.shape[1], kind.max() + 1)
    right, trials = np.zeros(shape), np.zeros(shape)
    np.add.at(right, (person[known], kind[known]), correct[known].to_numpy(dtype=float))
    np.add.at(trials, (person[known], kind[known]), 1)
    right, trials = weights @ right, weights @ trials
    with np.errstate(invalid="ignore"):
        overall = right.sum(axis=1, keepdims=True) / trials.sum(axis=1, keepdims=True)
        return np.where(trials > 0, right / trials, overall)


def _beliefs_at_start(posterior: Posterior, own: Floats, ai: Floats) -> dict[str, Floats]:
    problem = posterior.problem

    mean, weight = (
        problem.parameters[name].to_natural(posterior.typical(name).ravel())
        if name in problem.parameters
        else problem.values[name]
        for name in _PRIOR
    )
    typical = betaincinv(mean * weight, (1 - mean) * weight, 1 - problem.values["tail"]) + 0 * ai
    return {
        "prior_bound": typical,
        "own_accuracy": own,
        "ai_accuracy": ai,
        "bound_less_own": typical - own,
        "bound_less_ai": typical - ai,
    }


def aversion_estimates(posterior: Posterior, runs: int, seed: int) -> pd.DataFrame:
    """Each cause is removed in turn from runs that are otherwise the same, luck included.

    Accuracies carry the doubt of a Bayesian bootstrap over people, or over trials for one person.
    """
    problem, rng = posterior.problem, stream(seed, "bootstrap")
    if not issubclass(problem.model, Prior) or problem.parameters.keys().isdisjoint(_PRIOR):
        return pd.DataFrame(columns=COLUMNS)
    history = cast(AdviceHistory, problem.history)
    table, asked, kind = problem.table, history.asked, history.kinds_of_trial()
    person, ids = pd.factorize(table["participant"])
    person = person if len(ids) > 1 else np.arange(len(table)) * 200 // len(table)
    weights = rng.exponential(size=(posterior.draws[..., 0].size, person.max() + 1))
    own, ai = (
        _accuracy(table[name], person, 0 * kind, weights)[:, 0]
        for name in ("own_correct", "advice_correct")
    )
    if np.isnan(ai).any() or np.isnan(own).any():
        return pd.DataFrame(columns=COLUMNS)
    found, draws = _beliefs_at_start(posterior, own, ai), posterior.some(runs // 2)
    repeats = int(np.clip(_TRIALS_FOR_EACH_DRAW // len(table), 1, _MOST_REPEATS))
    advised = table["final_correct"].where(asked).fillna(table["advice_correct"].where(asked))
    gain = np.subtract(
        *(
            _accuracy(c, person, kind, weights[: len(draws)])
            for c in (advised, table["own_correct"])
        )
    )
    right, wrong = problem.values["ai_prior_right"], problem.values["ai_prior_wrong"]
    unbiased = {"prior_mean": right / (right + wrong), "prior_weight": right + wrong}
    lucky = replace(history, revealer=lambda people: without_bad_luck(1 - ai.mean(), people))
    removals: dict[str, tuple[AdviceHistory, Change]] = {
        "nothing": (history, dict),
        "prior": (history, lambda values: values | unbiased),
        "cost": (history, lambda values: values | {"cost": np.minimum(values["cost"], 0)}),
        "luck": (lucky, dict),
    }
    asks, by_kind = {}, np.eye(kind.max() + 1)[kind]
    for cause, (met, change) in removals.items():
        repeated = draws.repeat(repeats, axis=0)
        played = free_runs(replace(problem, history=met), repeated, stream(seed, "runs"), change)
        counts = np.vstack([(each.choice == 1) @ by_kind for each in played])
        asks[cause] = counts.reshape(len(draws), repeats, -1).mean(axis=1)
    not_asked = problem.scored.sum() - asks["nothing"].sum(axis=1)
    found["not_asked"] = not_asked / problem.scored.sum()
    for cause in CAUSES:
        more = asks[cause] - asks["nothing"]
        found[f"{cause}_share"] = more.sum(axis=1) / np.maximum(not_asked, 1)
        found[f"{cause}_answers"] = (more * gain).sum(axis=1) / len(ids)
    rows = [[name, *summarise_effect(values[None]).values()] for name, values in found.items()]
    return pd.DataFrame(rows, columns=COLUMNS)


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
