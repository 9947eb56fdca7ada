"""How the fits were made and checked, in words that can go into a paper."""

import pandas as pd

from whodecides._support.version import __version__
from whodecides.inference.results import posterior
from whodecides.inference.results.together import Results
from whodecides.inference.settings import Question, SamplerSettings
from whodecides.report import page
from whodecides.report.page import and_list, joined, literal, yes_no

_CITATIONS = (
    "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn Sampler. Journal of Machine Learning "
    "Research, 15, 1593–1623.",
    "Kumar, A., Patel, T., Benjamin, A. S., & Steyvers, M. (2021). Explaining algorithm aversion "
    "with metacognitive bandits. Proceedings of the Annual Meeting of the Cognitive Science "
    "Society, 43.",
    "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using "
    "leave-one-out cross-validation and WAIC. Statistics and Computing, 27, 1413–1432.",
)


def _called_for(table: pd.DataFrame, added: bool) -> pd.DataFrame:
    return table[(table["term"].fillna("") != "") & (table["added"].astype(bool) == added)]


def formula_texts(table: pd.DataFrame) -> list[str]:
    """Each once, but for those that every fit has: one value for all, or one for each person."""
    right = table["formula"].str.partition(" ~ ")[2]
    return list(table.loc[~right.isin(["1", "1 + (1 | participant)"]), "formula"].unique())


def are_linked(table: pd.DataFrame) -> bool:
    return bool((table["term"] == "correlations").any())


def formula_lines(table: pd.DataFrame) -> list[str]:
    """The formulas, and then a sentence for each addition."""
    lines = [f"Formula: {literal(text)}" for text in formula_texts(table)]
    return lines + [literal(why) for why in _called_for(table, added=True)["why"].unique()]


def missing_terms(table: pd.DataFrame) -> list[str]:
    """The warning for formulas that were fitted as written, and lack something."""
    rows = _called_for(table, added=False).drop_duplicates(["parameter", "term"])
    parts = [
        f"{and_list(map(literal, own['term']))} for `{name}`"
        for name, own in rows.groupby("parameter", sort=False)
    ]
    return [
        f"The formulas were fitted as written. The design also calls for {'; '.join(parts)}. "
        "Without those, intervals may be too narrow, or effects credited to the wrong parameter."
    ] * bool(parts)


def formula_sections(table: pd.DataFrame) -> list[page.Section]:
    if not (lines := formula_lines(table)):
        return []
    note = (
        "The notation is lme4's, where || means that a group's effects are uncorrelated. Their "
        "predictors are centred."
    )
    blocks: list[page.Block] = [*map(page.paragraph, [*lines, note])]
    return [page.Section(title="The formulas that were fitted", findings=lines, blocks=blocks)]


def diagnostics_section(results: Results) -> page.Section:
    rows = results["diagnostics"].drop(columns=["problems", "tabulated"])
    rows["trusted"] = yes_no(rows["trusted"])
    counts = ["ess_bulk", "ess_tail", "trials", "high_pareto_k", "refitted"]
    rows[counts] = rows[counts].round().astype("Int64")
    return page.Section(
        title="Diagnostics",
        blocks=[
            page.paragraph(
                "R-hat is 1 where independent chains of the sampler agree, and the effective draws "
                "(ess) say how precise its intervals are. "
                f"A fit is trusted if no parameter has R-hat over {posterior.MOST_RHAT} or under "
                f"{posterior.FEWEST_EFFECTIVE_DRAWS} effective draws, at most "
                f"{100 * posterior.MOST_DIVERGENT:g} % of draws diverged, and at most "
                f"{100 * posterior.MOST_HIGH_PARETO_K:g} % of trials have a score that is "
                "unreliable by its Pareto k, and that no refit has mended. That "
                "vouches for the sampling, not for the model."
            ),
            page.table(rows, "The worst value over each fit's parameters.", folded=True),
        ],
    )


def methods_section(results: Results, question: Question, sampler: SamplerSettings) -> page.Section:
    trials = results.of("beliefs", results.ranked[0])
    varied = list(results.of("effects", *results.ranked)["parameter"].unique())
    chosen = {
        "The formulas, in lme4's notation, were": formula_texts(results["formulas"]),
        "The reference levels were": [f"{k} = {v}" for k, v in question.reference.items()],
        "We fixed": [f"{name} = {value:g}" for name, value in question.fixed.items()],
        f"We let {joined(varied or [''])} differ by": [question.by]
        if varied and question.by
        else [],
        "In place of the default priors, we set": question.priors,
    }
    checks = results.of("diagnostics", *results.ranked).query("fitted_to == 'all trials'")
    clustered = ", with standard errors clustered by participant" * (
        trials["participant"].nunique() > 1
    )
    text = [
        f"We modelled {results.response.name} on {len(trials):,} trials of "
        f"{trials['participant'].nunique():,} participants with whodecides {__version__}, which "
        f"builds on Kumar et al. (2021). We fitted {joined(results.ranked)} as hierarchical "
        "Bayesian models, in which participants' parameters were normal on their "
        "link scales and independent of one another, with the package's weakly informative priors.",
        *(f"{start} {and_list(map(literal, parts))}." for start, parts in chosen.items() if parts),
        "Each slope could also correlate with its own group's intercept."
        * are_linked(results["formulas"]),
        f"We kept {sampler.chains} chains of {sampler.draws:,} draws from the No-U-Turn Sampler "
        f"(Hoffman & Gelman, 2014). The largest R-hat was {checks['rhat'].max():.3f}, and the "
        f"smallest effective sample size {checks[['ess_bulk', 'ess_tail']].min(axis=None):,.0f}.",
        "We compared the models by Pareto-smoothed leave-one-out cross-validation (Vehtari et al., "
        f"2017){clustered}." * (len(results.ranked) > 1),
        "We report posterior medians with central 95 % intervals.",
    ]
    blocks = [" ".join(filter(None, text)), *_CITATIONS]
    return page.Section(title="Methods", blocks=[*map(page.paragraph, blocks)])
