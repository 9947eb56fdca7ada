"""The report on a data set's fits."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from whodecides._support.files import PathLike, write_text
from whodecides.advice.fitting.aversion_page import aversion_sections
from whodecides.advice.fitting.use import use_section
from whodecides.advice.models.responses import RESPONSES
from whodecides.inference.page import figures, findings
from whodecides.inference.page.effects import effect_sections
from whodecides.inference.page.methods import (
    diagnostics_section,
    formula_sections,
    methods_section,
    missing_terms,
)
from whodecides.inference.results.comparison import SMALLEST_LEAD
from whodecides.inference.results.names import FIGURES
from whodecides.inference.results.together import Results
from whodecides.inference.settings import ADVICE_USE, Question, SamplerSettings
from whodecides.report import page
from whodecides.report.style import save_figure
from whodecides.report.wording import joined, yes_no

_MOST_ROWS = 2000
_TITLES = {
    "asking": "Who asked the AI, and why",
    "switching": "Who switched to the advice, and why",
    "agreement": "Who agreed with the advice, and why",
    "weight": "How far people moved towards the advice",
    "accuracy": "When the final answer was right",
}
_ELPD = "(The elpd scores how well a model predicts choices that it was not shown.)"


def _comparison_table(comparison: pd.DataFrame, caption: str) -> page.Table:
    shown = comparison.drop(columns=["difference_low", "difference_high", "worse", "trusted"])
    shown["clearly worse"], shown["trusted"] = map(
        yes_no, (comparison["worse"], comparison["trusted"])
    )
    return page.table(shown, caption, decimals=1)


def _by_person(results: Results, folder: Path) -> list[page.Block]:
    best, picture = results["best_models"], folder / FIGURES / "best_models.png"
    save_figure(picture, *figures.best_models_figure(best, results.ranked))
    return [
        page.heading("For each person"),
        page.paragraph(findings.best_by_person(best)),
        page.picture(
            picture,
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


def _comparison(results: Results, skipped: Mapping[str, str], folder: Path) -> page.Section:
    comparison, forecast = results["comparison"], results["forecast"]
    save_figure(folder / "ranking.png", *figures.comparison_figure(comparison, forecast))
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
                folder / "ranking.png",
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
        section.blocks += _by_person(results, folder)
    return section


def _estimates(results: Results, folder: Path) -> page.Section:
    shown, others = results.contenders[0], results.contenders[1:]
    people = results.of("parameters", shown)
    save_figure(
        folder / "people.png", *figures.people_figure(people, results.of("population", shown))
    )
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
                folder / "people.png",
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


def _predictions(results: Results, folder: Path) -> page.Section:
    shown, measure = results.contenders[0], RESPONSES[results.response].measure
    fitted, prior = (_statistics(results, name) for name in ("predictive", "prior_predictive"))
    runs = figures.predictive_figure(results["predictive"], results.ranked, measure)
    save_figure(folder / "runs.png", *runs)
    checks = (rows[rows["model"] == shown] for rows in (prior, fitted))
    save_figure(priors := folder / FIGURES / "priors.png", *figures.checks_figure(*checks))
    return page.Section(
        title="Do the models behave like the people?",
        findings=[findings.predictive_misses(results, shown)],
        blocks=[
            page.paragraph(
                "The fitted people play their own trials again, and learn from their own choices. "
                "Where that needs an outcome that the real person never saw, it is drawn at the "
                "accuracy seen on similar trials."
            ),
            page.picture(
                folder / "runs.png",
                f"The {measure} in the data, and in each model's free runs.",
                alt="One panel for each model: the data as dots, and the model as a band.",
            ),
            page.heading("What the priors imply"),
            page.picture(
                priors,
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
    leading = next(section for section in sections if section.answers)
    pictures = [block for block in leading.blocks if isinstance(block, page.Picture)]
    for picture in pictures[-1:] if leading is not comparison else pictures[:1]:
        picture.key = True  # of effects, the last is that of the highest interaction


def write_fit_report(
    folder: PathLike,
    results: Results,
    *,
    description: page.Section,
    skipped: Mapping[str, str],
    question: Question,
    sampler: SamplerSettings,
    inputs: Mapping[str, str],
) -> None:
    """Write the tables, the figures, report.html and summary.txt. `inputs` are files' digests."""
    folder = Path(folder)
    results.write(folder)
    doubts = [b for b in description.blocks if isinstance(b, page.Text) and b.kind == "warning"]
    description = description.model_copy(
        update={"blocks": [block for block in description.blocks if block not in doubts]}
    )
    effects, comparison = (
        effect_sections(results, folder / FIGURES),
        _comparison(results, skipped, folder),
    )
    sections = [*effects[:1], *formula_sections(results["formulas"]), comparison]
    sections += aversion_sections(results, folder / FIGURES)
    sections += [_estimates(results, folder), description, _predictions(results, folder)]
    if ADVICE_USE in set(results["diagnostics"]["model"]) - {*results.ranked} | (
        {ADVICE_USE} & {*results.contenders}
    ):
        sections.append(use_section(results))
    sections += [*effects[1:], diagnostics_section(results), page.inputs_section(inputs)]
    sections.append(methods_section(results, question, sampler))
    _open_with_the_answer(sections, description, comparison, results)
    warnings: Sequence[str] = [
        *(block.text for block in doubts),
        *findings.warnings_of(results),
        *missing_terms(results["formulas"]),
        *_unequal_formulas(results),
    ]
    lines = [f"Warning: {text}" for text in warnings]
    lines += [finding for section in sections for finding in section.findings]
    lines += [f"`{name}` was not fitted: {why}." for name, why in skipped.items()]
    write_text(folder / "summary.txt", page.plain("\n".join(lines)) + "\n")
    page.write_page(folder / "report.html", _TITLES[results.response], sections, warnings=warnings)
