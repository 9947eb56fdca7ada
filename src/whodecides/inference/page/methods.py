"""How the fits were made and checked, in words that can go into a paper."""

from collections.abc import Sequence
from importlib.metadata import version

import pandas as pd

from whodecides._support.version import __version__
from whodecides.inference.design.linear import LINK_SD
from whodecides.inference.results import posterior
from whodecides.inference.results.together import Results
from whodecides.inference.settings import Question, SamplerSettings
from whodecides.report import page
from whodecides.report.page import and_list, joined, literal, yes_no

_LINKS = (
    ", except that each slope could correlate with its own group's intercept, at κ / √(1 + κ²) "
    f"with a normal(0, {LINK_SD}) prior on κ."
)
CITATIONS = (
    "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn Sampler. Journal of Machine Learning "
    "Research, 15, 1593–1623.",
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


def formula_sections(results: Results) -> list[page.Section]:
    if not (lines := [*filter(None, [results.response.note]), *formula_lines(results["formulas"])]):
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


def _priors(rows: pd.DataFrame) -> str:
    parts = []
    for (name, scale), own in rows.groupby(["parameter", "scale"], sort=False):
        own = own[own["term"] != "Intercept"]
        alike = own.groupby("prior", sort=False)["term"].agg(
            lambda terms: and_list(map(literal, terms))
        )
        on_scale = "" if scale == "linear" else f" ({scale} scale)"
        stated = ", ".join(f"{prior} on {terms}" for prior, terms in alike.items())
        parts.append(
            f"for `{name}`{on_scale}, {stated.replace('on typical', 'on its typical value')}"
        )
    return (
        f"The priors were: {'; '.join(parts)}. Normals are given by mean and SD, and gammas by "
        "shape and rate. Default priors were independent for centred numbers and for orthonormal "
        "contrasts of factors, so no reference level was favoured."
    )


def _sampling(results: Results, sampler: SamplerSettings) -> list[str]:
    checks = results.of("diagnostics", *results.ranked).query("fitted_to == 'all trials'")
    longest, failed = checks["chain_length"].max(), checks.loc[~checks["trusted"], "model"]
    thinned = f", thinned from up to {longest:,.0f}" if longest > sampler.draws else ""
    return [
        f"We kept {sampler.chains} chains of {sampler.draws:,} draws{thinned}, after "
        f"{sampler.tune:,} of warm-up, from the No-U-Turn Sampler (Hoffman & Gelman, 2014) with a "
        f"target acceptance of {and_list(f'{a:g}' for a in checks['target_accept'].unique())}.",
        f"For {joined(checks.loc[checks['jumped'], 'model'])}, the chains went on from NUTS by "
        "Hamiltonian Monte Carlo at its step size, with Metropolis jumps for each participant."
        if checks["jumped"].any()
        else "",
        f"The largest R-hat was {checks['rhat'].max():.3f}, the smallest effective sample size "
        f"{checks[['ess_bulk', 'ess_tail']].min(axis=None):,.0f}, and the most divergent draws in "
        f"a fit {checks['divergences'].max():,}.",
        f"{joined(failed)} failed the checks of convergence or of the scores."
        if len(failed)
        else "",
    ]


def methods_text(
    results: Results, question: Question, sampler: SamplerSettings, seed: int, data: str, model: str
) -> str:
    """One paragraph to refit from. `data` says what was left out, and `model` what z is."""
    shown, response = results.contenders[0], results.response
    trials, formulas = results.of("beliefs", shown), results.of("formulas", shown)
    people, others = trials["participant"].nunique(), [m for m in results.ranked if m != shown]
    chosen = {
        "The formulas, in lme4's notation, were": formulas["formula"].unique(),
        "The reference levels were": [f"{k} = {v}" for k, v in question.reference.items()],
        "We fixed": [f"{name} = {value:g}" for name, value in question.fixed.items()],
        "The trials did not bear on, and we left out,": results.of("left_out", shown)["parameter"],
        "The planned contrasts were": [each.label for each in question.contrasts],
    }
    groups = "Group effects were normal and independent, with centred predictors"
    groups += _LINKS if are_linked(formulas) else "."
    text = [
        f"We modelled {literal(response.name)} in {len(trials):,} observations of {people:,} "
        f"participants. {data} {response.note}",
        f"The likelihood was {response.likelihood}. {model}",
        *(
            f"{start} {and_list(map(literal, each))}."
            for start, each in chosen.items()
            if len(each)
        ),
        groups if formulas["formula"].str.contains("|", regex=False).any() else "",
        _priors(results.of("priors", shown)),
        *_sampling(results, sampler),
    ]
    if others:
        text.append(
            f"We compared `{shown}` with {joined(others)}, fitted alike, by Pareto-smoothed "
            "leave-one-out cross-validation (Vehtari et al., 2017), with standard errors over "
            f"{'participants' if people > 1 else 'trials'}."
        )
    if bound := question.smallest_effect:
        text.append(f"We called an effect absent where its interval lay within ±{bound:g}.")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("nutpie", "numpy"))
    text.append(
        "We report posterior medians with central 95 % intervals. We used whodecides "
        f"{__version__} ({libraries}), with the seed {seed}."
    )
    return " ".join(" ".join(text).split())


def methods_section(text: str, citations: Sequence[str]) -> page.Section:
    note = "tables.docx and tables.tex hold this paragraph, with the tables for a paper."
    return page.Section(
        title="Methods", blocks=[*map(page.paragraph, [text, *sorted(citations), note])]
    )
