"""The report on a data set's fits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from whodecides.inference.page import figures, findings
from whodecides.inference.page.effects import effect_sections, planned_sections
from whodecides.inference.page.methods import (
    diagnostics_section,
    formula_sections,
    methods_section,
    missing_terms,
)
from whodecides.inference.results.scoring import SMALLEST_LEAD
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.page import joined, yes_no
from whodecides.report.result import Page

_MOST_ROWS = 2000
_ELPD = "(The elpd scores how well a model predicts choices that it was not shown.)"


def _comparison_table(comparison: pd.DataFrame, caption: str) -> page.Table:
    shown = comparison.drop(columns=["difference_low", "difference_high", "worse", "trusted"])
    shown["clearly worse"], shown["trusted"] = map(
        yes_no, (comparison["worse"], comparison["trusted"])
    )
    return page.table(shown, caption, decimals=1)


def _by_person(results: Results) -> list[page.Block]:
    best = results["best_models"]
    return [
        page.heading("For each person"),
        page.paragraph(findings.best_by_person(best)),
        page.picture(
            page.Drawing("figures/best_models", *figures.best_models_figure(best, results.ranked)),
            "How many people each model predicts best. The same rule says whether it is clearly "
            "best, with that person's trials as the sample.",
            alt="A bar for each model, split into clear and doubtful cases.",
        ),
        page.table(
            best.head(_MOST_ROWS),
            "Each person's best model, its lead over the next, and the rivals that are not ruled "
            "out.",
            decimals=1,
            folded=True,
        ),
    ]


def _comparison(results: Results, skipped: Mapping[str, str]) -> page.Section:
    comparison, forecast = results["comparison"], results["forecast"]
    ranking = page.Drawing("ranking", *figures.comparison_figure(comparison, forecast))
    section, several = page.Section(title="Which model predicts best"), len(comparison) > 1
    section.findings = [findings.ranking(comparison, "left-out choices")] * several
    section.blocks = [
        page.paragraph(
            "The elpd sums the log of the chance that a model gives each choice when that choice "
            "is left out of the fit (PSIS-LOO). Higher is better. All models are scored on the "
            "same trials, and errors treat participants as the sample. A model is clearly worse if "
            "the 95 % interval of its difference from the best lies below 0, the difference is at "
            f"least {SMALLEST_LEAD}, and its fit passed the checks. Findings come only from models "
            "that are not so far behind."
        ),
        _comparison_table(comparison, "The models, best first."),
        *[
            page.picture(
                ranking,
                "Each model's distance from the best, with its 95 % interval.",
                alt="A dot and an interval for each model's elpd, less the best model's.",
            )
        ]
        * several,
        *(page.paragraph(f"`{name}` was not fitted: {why}.") for name, why in skipped.items()),
        page.paragraph(
            "LOO scores a choice given the observed history. A left-out choice still shapes the "
            "beliefs on later trials, which stay in the fit, so LOO can flatter a model. The "
            "forecast check (`--forecast`) fits each person's early trials and scores the rest."
        ),
    ]
    if len(forecast):
        section.findings += [findings.ranking(forecast, "later trials")] * several
        section.blocks.append(_comparison_table(forecast, "The forecast check."))
    if several:
        section.blocks += _by_person(results)
    else:
        section.unshown = [ranking]
    return section


def _estimates(results: Results) -> page.Section:
    shown, others = results.contenders[0], results.contenders[1:]
    people = results.of("parameters", shown)
    drawn = figures.people_figure(people, results.of("population", shown))
    lead = " ".join(
        [findings.typical_person(results, shown), *findings.not_informed(results, shown)]
    )
    texts = [lead]
    texts += [
        " ".join([findings.typical_person(results, m), *findings.not_informed(results, m)])
        for m in others
    ]
    if "cost" in set(results.of("parameters", *results.contenders)["parameter"]):
        texts.append(
            "A cost is in units of a right answer. Except under `prior` and `sticky` it also "
            "absorbs a person's attitude to AI, since everyone starts with the same beliefs. "
            "Someone who never asks, always asks or quits early only bounds their cost: the "
            "other end of their interval comes from the rest of the people and the prior."
        )
    return page.Section(
        title="What the fits say of people",
        findings=[lead, *findings.disagreements(results)],
        blocks=[
            *map(page.paragraph, texts),
            page.picture(
                page.Drawing("people", *drawn),
                f"Each person's median and 95 % interval under `{shown}`. The dashed line is the "
                "typical person.",
                alt="One panel for each parameter, with a dot and an interval for each person.",
            ),
            page.table(
                results.of("population", *results.ranked),
                "The population under each model. `learned` is the share of the prior's variance "
                "that the data removed.",
                folded=True,
            ),
            page.table(
                people.dropna(axis=1, how="all").head(_MOST_ROWS),
                f"People under `{shown}`, up to {_MOST_ROWS:,} rows. parameters.csv has them all.",
                folded=True,
            ),
        ],
    )


def _statistics(results: Results, name: str) -> pd.DataFrame:
    rows = results.of(name, *results.ranked)
    rows = rows[rows["level"].fillna("") == ""].drop(columns=["level", "term"])
    return rows.assign(inside=yes_no(rows["inside"]))


def _predictions(results: Results, outcomes: str) -> page.Section:
    shown, measure = results.contenders[0], results.response.measure
    is_share = results.response.is_share
    fitted, prior = (_statistics(results, name) for name in ("predictive", "prior_predictive"))
    runs = figures.predictive_figure(results["predictive"], results.ranked, measure, is_share)
    of_priors, of_fit = (rows[rows["model"] == shown] for rows in (prior, fitted))
    return page.Section(
        title="Do the models behave like the people?",
        findings=[findings.predictive_misses(results, shown)],
        blocks=[
            page.paragraph(
                "The fitted people play their own trials again, and learn from their own choices. "
                + outcomes
            ),
            page.picture(
                page.Drawing("runs", *runs),
                f"The {page.literal(measure)} in the data, and in each model's free runs.",
                alt="One panel for each model: the data as dots, and the model as a band.",
            ),
            page.heading("What the priors imply"),
            page.picture(
                page.Drawing("figures/priors", *figures.checks_figure(of_priors, of_fit, is_share)),
                f"95 % of the runs of `{shown}`, with people drawn from the priors alone and from "
                "the fit. The priors should cover all that was plausible, the data included.",
                alt="For each statistic, a wide bar for the priors, a narrow one for the fit, and "
                "a dot for the data.",
            ),
            page.table(fitted, "Runs of the fitted people.", folded=True),
            page.table(prior, "Runs of people drawn from the priors.", folded=True),
        ],
    )


def _unequal_formulas(results: Results) -> list[str]:
    terms = {model: set(results.of("contrasts", model)["term"]) for model in results.ranked}
    lacking = [model for model, own in terms.items() if own != set().union(*terms.values())]
    return [
        f"Some predictors are missing from {joined(lacking or [''])}, for want of the parameter "
        "that their formula names. A lead over those models may be the predictors' doing. To even "
        "that out, leave out --as-written."
    ] * bool(lacking)


def _open_with_the_answer(
    sections: list[page.Section],
    description: page.Section,
    comparison: page.Section,
    results: Results,
) -> None:
    """What was asked leads: the effects, or else the models. One figure goes with it."""
    comparison.answers = [
        f"{text} {_ELPD}" if "elpd" in text else text for text in comparison.findings[:1]
    ]
    description.answers = description.findings[:1]
    if len(results.ranked) == 1 and results["contrasts"].empty:
        people = sections[sections.index(description) - 1]
        people.answers = people.findings[:1]
    leading = next((each for each in sections if each.answers and each.pictures), description)
    for picture in leading.pictures[:1] if leading is comparison else leading.pictures[-1:]:
        picture.key = True  # of effects, the last is that of the highest interaction


class StudySections(NamedTuple):
    """What a study adds to the report."""

    description: page.Section
    methods: str
    citations: Sequence[str]
    free_runs: str
    """Where the outcomes of simulated people come from."""
    leading: Sequence[page.Section] = ()
    on_rivals: Sequence[page.Section] = ()
    on_others: Sequence[page.Section] = ()
    """On models that were fitted beside the rivals."""
    tabulated: Sequence[str] = ()
    """Models that are meant to be tabulated."""
    more_draws: str = "`fit.sampler.draws` (`--draws`)"
    figures: Mapping[str, str] = {}
    """Other paths for those that are saved as `people`, `ranking` and `runs`."""


def fit_page(
    results: Results,
    study: StudySections,
    *,
    skipped: Mapping[str, str],
    inputs: Mapping[str, str],
) -> Page:
    """The whole report. `skipped` says why models were left out, and `inputs` are digests."""
    description, blocks = study.description, study.description.blocks
    doubts = [b for b in blocks if isinstance(b, page.Text) and b.kind == "warning"]
    description.blocks = [block for block in blocks if block not in doubts]
    comparison = _comparison(results, skipped)
    sections = [*planned_sections(results), *study.leading, *effect_sections(results)]
    sections += [*formula_sections(results), comparison]
    sections += [*study.on_rivals, _estimates(results), description]
    sections += [_predictions(results, study.free_runs)] if len(results["predictive"]) else []
    sections += [*study.on_others, diagnostics_section(results), page.inputs_section(inputs)]
    sections.append(methods_section(study.methods, study.citations))
    _open_with_the_answer(sections, description, comparison, results)
    for section in sections:
        section.move_figures(study.figures)
    warnings = [
        *(block.text for block in doubts),
        *findings.warnings_of(results, study.tabulated, study.more_draws),
        *missing_terms(results["formulas"]),
        *_unequal_formulas(results),
    ]
    notes = [f"`{name}` was not fitted: {why}." for name, why in skipped.items()]
    return Page(results.response.title, sections, warnings, notes)
