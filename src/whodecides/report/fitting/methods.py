"""How the fits were made and checked, in words that can go into a paper."""

from whodecides import __version__
from whodecides.inference.results import diagnostics
from whodecides.inference.results.together import Results
from whodecides.report import page
from whodecides.report.fitting.formulas import are_linked, formula_texts
from whodecides.report.fitting.wording import and_list, joined, yes_no
from whodecides.report.page import literal
from whodecides.settings.fitting import Question, SamplerSettings

_CITATIONS = (
    "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn Sampler. Journal of Machine Learning "
    "Research, 15, 1593–1623.",
    "Kumar, A., Patel, T., Benjamin, A. S., & Steyvers, M. (2021). Explaining algorithm aversion "
    "with metacognitive bandits. Proceedings of the Annual Meeting of the Cognitive Science "
    "Society, 43.",
    "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model evaluation using "
    "leave-one-out cross-validation and WAIC. Statistics and Computing, 27, 1413–1432.",
)


def diagnostics_section(results: Results) -> page.Section:
    rows = results["diagnostics"].drop(columns=["problems", "tabulated"])
    rows["trusted"] = yes_no(rows["trusted"])
    counts = ["ess_bulk", "ess_tail", "trials", "high_pareto_k"]
    rows[counts] = rows[counts].round().astype("Int64")
    return page.Section(
        title="Diagnostics",
        blocks=[
            page.paragraph(
                "R-hat is 1 where independent chains of the sampler agree, and the effective draws "
                "(ess) say how precise its intervals are. "
                f"A fit is trusted if no parameter has R-hat over {diagnostics.MOST_RHAT} or under "
                f"{diagnostics.FEWEST_EFFECTIVE_DRAWS} effective draws, at most "
                f"{100 * diagnostics.MOST_DIVERGENT:g} % of draws diverged, and at most "
                f"{100 * diagnostics.MOST_HIGH_PARETO_K:g} % of trials have a Pareto k over "
                f"{diagnostics.HIGH_PARETO_K}, which marks a trial whose score is unreliable. That "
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
        f"We modelled {results.response} on {len(trials):,} trials of "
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
