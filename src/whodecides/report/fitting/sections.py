"""The report on a data set's fits."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import yaml

from whodecides.files import PathLike, write_text
from whodecides.inference import diagnostics
from whodecides.inference.comparison import SMALLEST_LEAD
from whodecides.report import page
from whodecides.report.fitting import figures, findings
from whodecides.report.fitting.names import OPTIONAL_FILES
from whodecides.report.fitting.results import Results
from whodecides.report.style import save_figure
from whodecides.settings.fitting import ADVICE_USE

_MOST_ROWS = 2000
_UNSEEN_PERCEPT = (
    "Under `difficulty`, each person's interval for cost can be too narrow. Their belief about "
    "themselves depends on percepts that nobody records, and the fit uses its average. The target "
    "`recovery` measures by how much."
)


def _comparison_table(comparison: pd.DataFrame, caption: str) -> page.Table:
    shown = comparison.drop(columns=["difference_low", "difference_high", "worse", "trusted"])
    shown["clearly worse"] = comparison["worse"].map({True: "yes", False: "no"})
    shown["trusted"] = comparison["trusted"].map({True: "yes", False: "no"})
    return page.table(shown, caption, decimals=1)


def _comparison(results: Results, skipped: Mapping[str, str], folder: Path) -> page.Section:
    section = page.Section(title="Which model predicts best")
    not_fitted = [page.paragraph(f"`{n}` was not fitted: {why}.") for n, why in skipped.items()]
    if results.comparison.empty:
        section.findings, section.blocks = ["No model of asking was fitted."], [*not_fitted]
        return section
    picture = folder / "ranking.png"
    save_figure(picture, *figures.comparison_figure(results.comparison, results.forecast))
    section.findings.append(findings.ranking(results.comparison, "left-out choices"))
    section.blocks += [
        page.paragraph(
            "The elpd sums the log of the chance that a model gives each choice when that choice "
            "is left out of the fit (PSIS-LOO). Higher is better. All models are scored on the "
            "same trials, and errors treat participants as the sample. A model is clearly worse if "
            f"the 95 % interval of its difference from the best lies below 0, and the difference "
            f"is at least {SMALLEST_LEAD}."
        ),
        _comparison_table(results.comparison, "The models, best first."),
        page.picture(
            picture,
            "Each model's distance from the best, with its 95 % interval.",
            alt="A dot and an interval for each model's difference in elpd from the best model.",
        ),
        *not_fitted,
        page.paragraph(
            "LOO scores a choice given the observed history. A left-out choice still shapes the "
            "beliefs on later trials, which stay in the fit, so LOO can flatter a model. The "
            "forecast check (`--forecast`) fits each person's early trials and scores the rest."
        ),
    ]
    if len(results.forecast):
        section.findings.append(findings.ranking(results.forecast, "later trials"))
        section.blocks.append(_comparison_table(results.forecast, "The forecast check."))
    return section


def _model_with_cost(results: Results) -> str | None:
    costed = set(results.parameters.loc[results.parameters["parameter"] == "cost", "model"])
    return next((model for model in results.comparison["model"] if model in costed), None)


def _rows_of(table: pd.DataFrame, *models: str) -> pd.DataFrame:
    return pd.concat(table[table["model"] == model] for model in models)


def _estimates(results: Results, folder: Path) -> page.Section:
    ranked = list(results.comparison["model"])
    shown = _model_with_cost(results) or ranked[0]
    people, population = _rows_of(results.parameters, shown), _rows_of(results.population, *ranked)
    save_figure(folder / "people.png", *figures.people_figure(people, _rows_of(population, shown)))
    reported = dict.fromkeys([ranked[0], shown])
    return page.Section(
        title="What the fits say of people",
        findings=[findings.leading_parameter(results, model) for model in reported],
        blocks=[
            page.paragraph(
                "A cost is in units of a right answer. A fitted cost also absorbs a person's prior "
                "attitude to AI, since the fit gives everyone the same beliefs at the start. "
                "Someone who never asks, always asks or quits early only bounds their cost: the "
                "other end of their interval comes from the rest of the people and the prior."
            ),
            *[page.warning(_UNSEEN_PERCEPT)] * ("difficulty" in ranked),
            page.picture(
                folder / "people.png",
                f"Each person's median and 95 % interval under `{shown}`. The dashed line is the "
                "typical person.",
                alt="One panel for each parameter, with a dot and an interval for each person.",
            ),
            *map(page.paragraph, findings.mostly_prior(population)),
            page.table(
                population,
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


def _effects(results: Results, by: str) -> page.Section:
    within = results.parameters.duplicated(["model", "participant", "parameter"]).any()
    order = [*results.comparison["model"], ADVICE_USE]
    effects = _rows_of(results.effects, *order)
    reported = dict.fromkeys([effects["model"].iloc[0], _model_with_cost(results)])
    design = (
        "People were in several conditions, so each has an effect of their own around the typical "
        "one. A parameter that shapes beliefs, such as a learning rate, stays the same throughout."
        if within
        else "Each person was in one condition, so the conditions differ in their typical person."
    )
    return page.Section(
        title=f"The effect of {by}",
        findings=[f for m in reported if m for f in findings.effects_on_leaning(effects, m)],
        blocks=[
            page.paragraph(design),
            page.table(
                effects,
                "The typical value in `condition` less that in `against`, with its 95 % interval "
                "and the posterior chance that it is above zero.",
            ),
        ],
    )


def _predictions(results: Results, folder: Path) -> page.Section:
    ranked = list(results.comparison["model"])
    save_figure(folder / "runs.png", *figures.predictive_figure(results.predictive, ranked))
    rows = _rows_of(results.predictive[results.predictive["level"].isna()], *ranked)
    rows = rows.assign(inside=rows["inside"].map({True: "yes", False: "no"})).drop(columns="level")
    return page.Section(
        title="Do the models behave like the people?",
        findings=[findings.predictive_misses(results.predictive, ranked[0])],
        blocks=[
            page.paragraph(
                "The fitted people play their own trials again, and learn from their own choices. "
                "Where that needs an outcome that the real person never saw, it is drawn at the "
                "accuracy seen on similar trials."
            ),
            page.picture(
                folder / "runs.png",
                "Asking over time, in the data and in each model's free runs.",
                alt="One panel for each model: the data's ask rate as dots, the model's as a band.",
            ),
            page.table(rows[rows["model"] == ranked[0]], "The model that scores highest."),
            page.table(rows, "All the models.", folded=True),
        ],
    )


def _advice_use(results: Results, folder: Path) -> page.Section:
    typical = findings.typical_values(results.population, ADVICE_USE)
    values = {name: round(float(value), 4) for name, value in typical["median"].items()}
    overlay = yaml.safe_dump({"advice": {"advice_use": "weigh", **values}})
    write_text(folder / "advice_use.yaml", f"# The typical person of a fit.\n{overlay}")
    population = _rows_of(results.population, ADVICE_USE)
    trials = int(_rows_of(results.diagnostics, ADVICE_USE)["trials"].iloc[0])
    bias, confidence, belief = (findings.interval(row) for _, row in typical.iterrows())
    return page.Section(
        title="How advice was used",
        findings=[
            f"On the {trials:,} trials where the advice disagreed, the log-odds of switching to it "
            f"are {bias}. High confidence changes them by {confidence}, and full belief in the AI "
            f"by {belief}."
        ],
        blocks=[
            page.paragraph(
                "The changes are from middling confidence, or ease where there is no rating, and "
                "from an even belief in the AI. To simulate people who use advice like the "
                "typical person here, pass advice_use.yaml to `whodecides run --configfile`."
            ),
            *map(page.paragraph, findings.mostly_prior(population)),
            page.table(population.drop(columns="model"), "Switching to advice that disagrees."),
        ],
    )


def _diagnostics(results: Results) -> page.Section:
    rows = results.diagnostics.drop(columns="problems")
    rows["trusted"] = rows["trusted"].map({True: "yes", False: "no"})
    counts = ["ess_bulk", "ess_tail", "trials", "high_pareto_k"]
    rows[counts] = rows[counts].round().astype("Int64")
    return page.Section(
        title="Diagnostics",
        blocks=[
            page.paragraph(
                f"A fit is trusted if no parameter has R-hat over {diagnostics.MOST_RHAT} or under "
                f"{diagnostics.FEWEST_EFFECTIVE_DRAWS} effective draws, at most "
                f"{100 * diagnostics.MOST_DIVERGENT:g} % of draws diverged, and at most "
                f"{100 * diagnostics.MOST_HIGH_PARETO_K:g} % of trials have a Pareto k over "
                f"{diagnostics.HIGH_PARETO_K}. That vouches for the sampling, not for the model."
            ),
            page.table(rows, "The worst value over each fit's parameters."),
        ],
    )


def write_fit_report(
    folder: PathLike,
    description: page.Section,
    results: Results,
    skipped: Mapping[str, str],
    by: str | None,
) -> None:
    """Write the tables, the figures, report.html and summary.txt."""
    folder = Path(folder)
    for name in OPTIONAL_FILES:  # an earlier run may have fitted other models
        (folder / name).unlink(missing_ok=True)
    results.write(folder)
    sections = [description, _comparison(results, skipped, folder)]
    if len(results.comparison):
        sections += [_estimates(results, folder), _predictions(results, folder)]
    if by and len(results.effects):
        sections.append(_effects(results, by))
    if ADVICE_USE in set(results.diagnostics["model"]):
        sections.append(_advice_use(results, folder))
    if len(results.diagnostics):
        sections.append(_diagnostics(results))
    warnings = findings.warnings_of(results)
    lines = [f"Warning: {text}" for text in warnings]
    lines += [finding for section in sections for finding in section.findings]
    lines += [f"`{name}` was not fitted: {why}." for name, why in skipped.items()]
    write_text(folder / "summary.txt", "\n".join(lines) + "\n")
    page.write_page(
        folder / "report.html", "Who asked the AI, and why", sections, warnings=warnings
    )
