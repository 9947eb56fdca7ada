"""A model that matches the real people: what its fit says, whether to trust it, and the section."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.special import ndtr

from whodecides._support.arrays import Floats
from whodecides._support.files import PathLike
from whodecides._support.streams import stream
from whodecides.papers.population.traits import (
    COMPARED,
    FITTED,
    OVERALL_ACCURACY,
    PEOPLE,
    SD_PRIOR_SHAPE,
    TRIALS,
    Bank,
    Traits,
    draws_for_groups,
    means_and_sds,
)
from whodecides.report import page
from whodecides.report.style import BLACK, BLUE, VERMILION, new_figure

FALL = "fall_in_asking"
MOST_CHAIN_GAP = 0.5
"""Between two chains' means, in posterior SDs."""
FEWEST_EFFECTIVE_PEOPLE = 200
MOST_BANK_ERROR = 0.3
"""Between the bank's mean statistic and fresh people's, in predictive SDs."""
_COVERS = {True: (BLUE, "o", "covers the people"), False: (VERMILION, "X", "misses them")}
_UNINFORMED = 0.8


def predictive_table(
    observed: pd.Series, predicted: Mapping[str, pd.DataFrame], names: Sequence[str]
) -> pd.DataFrame:
    """Each model's central 95 % against the people. `predicted` is [group, statistic]."""
    parts = []
    for model, groups in predicted.items():
        # Taking values that occurred keeps the limits of a count whole.
        low, median, high = np.quantile(
            groups[list(names)], [0.025, 0.5, 0.975], axis=0, method="inverted_cdf"
        )
        seen = observed[list(names)].to_numpy()
        columns = {"model": model, "statistic": names, "observed": seen}
        columns |= {"low": low, "high": high, "median": median, "width": high - low}
        columns |= {"covered": (low <= seen) & (seen <= high)}
        parts.append(pd.DataFrame(columns | {"in_fit": [name in FITTED for name in names]}))
    return pd.concat(parts, ignore_index=True)


def further_checks(observed: pd.Series, predicted: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Overall accuracy, and the fall in asking: two wide intervals can hide a miss in their gap."""

    def with_fall(groups: pd.DataFrame) -> pd.DataFrame:
        return groups.assign(**{FALL: groups["ask_rate_first_20"] - groups["ask_rate_last_40"]})

    seen = with_fall(observed.to_frame().T).iloc[0]
    groups = {model: with_fall(table) for model, table in predicted.items()}
    return predictive_table(seen, groups, [OVERALL_ACCURACY, FALL]).drop(columns="in_fit")


def parameter_table(traits: Traits, posterior: pd.DataFrame) -> pd.DataFrame:
    """`sd_over_prior` near 1 means that the statistics say little about the quantity."""
    rows = []
    for name, trait in traits.items():
        mean, sd = posterior[f"{name}_mean"], posterior[f"{name}_sd"]
        prior_sd = trait.spread / np.sqrt(SD_PRIOR_SHAPE)
        unit = "sd" if trait.scale == "linear" else f"sd of {trait.scale}"
        rows.append((name, "median person", trait.to_natural(mean), mean.std() / trait.uncertainty))
        rows.append((name, unit, sd, sd.std() / prior_sd))
        if name == "cost":
            rows.append((name, "share negative", ndtr(-mean / sd), np.nan))
    return pd.DataFrame(
        [(*row[:2], *np.quantile(row[2], [0.5, 0.025, 0.975]), row[3]) for row in rows],
        columns=["trait", "quantity", "median", "low", "high", "sd_over_prior"],
    )


def _bank_error(bank: Bank, means: Floats, sds: Floats, fresh: pd.DataFrame, seed: int) -> float:
    rng = stream(seed, "population", "bank check")
    banked = [
        bank.sampler(20, rng)(mean, sd).mean(axis=0) for mean, sd in zip(means, sds, strict=True)
    ]
    return float(((fresh.mean() - np.mean(banked, axis=0)).abs() / fresh.std()).max())


def diagnostics(
    bank: Bank,
    traits: Traits,
    posterior: pd.DataFrame,
    fresh: pd.DataFrame,
    seed: int,
) -> pd.DataFrame:
    """`fresh` holds the statistics of one newly simulated group for each of `draws_for_groups`."""
    chains = posterior.groupby("chain")
    gap = ((chains.mean().max() - chains.mean().min()) / np.sqrt(chains.var().mean())).max()
    gap = gap if len(chains) > 1 else np.nan
    means, sds = means_and_sds(traits, draws_for_groups(posterior, len(fresh)))
    people = np.median([bank.effective_people(*draw) for draw in zip(means, sds, strict=True)])
    error = _bank_error(bank, means, sds, fresh, seed)
    rows = [
        (
            "largest gap between chains, in posterior SDs",
            gap,
            MOST_CHAIN_GAP,
            gap <= MOST_CHAIN_GAP,
        ),
        (
            "effective people in the bank, at the median draw",
            people,
            FEWEST_EFFECTIVE_PEOPLE,
            people >= FEWEST_EFFECTIVE_PEOPLE,
        ),
        (
            "largest gap between the bank and fresh people, in predictive SDs",
            error,
            MOST_BANK_ERROR,
            error <= MOST_BANK_ERROR,
        ),
    ]
    table = pd.DataFrame(rows, columns=["check", "value", "limit", "passed"])
    return table.assign(setting_to_raise=["`draws` or `chains`", "`bank`", "`bank` or `groups`"])


def _words(statistic: str) -> str:
    text = statistic.replace("_", " ").replace(" percent", " %").replace("sd ", "SD ")
    for part in ("first", "last", "low", "medium", "high"):
        text = text.replace(f" {part} ", f", {part} ")
    return text


def population_figure(table: pd.DataFrame) -> Figure:
    figure, grid = new_figure(5, 3, size=(10.5, 9.5), sharey=True)
    for axes, statistic in zip(grid.flat, COMPARED, strict=False):
        rows = table[table["statistic"] == statistic]
        for place, row in enumerate(rows.itertuples()):
            colour, marker, _ = _COVERS[row.covered]
            axes.plot([row.low, row.high], [place, place], color=colour, linewidth=2.5)
            axes.plot(row.median, place, marker, color=colour)
        axes.axvline(rows["observed"].iloc[0], color=BLACK, linestyle="--", linewidth=1)
        axes.set_yticks(range(len(rows)), rows["model"])
        label = _words(statistic) + ("" if rows["in_fit"].iloc[0] else " (held out)")
        axes.set(xlabel=label[0].upper() + label[1:], ylim=(len(rows) - 0.5, -0.5))
    for axes in grid.flat[len(COMPARED) :]:
        axes.set_axis_off()
    keys = [Line2D([], [], color=BLACK, linestyle="--", label=f"The {PEOPLE} real participants")]
    keys += [
        Line2D([], [], color=colour, marker=marker, label=f"95 % of simulated groups: {meaning}")
        for colour, marker, meaning in _COVERS.values()
    ]
    figure.legend(handles=keys, loc="lower right", bbox_to_anchor=(0.9, 0.06))
    return figure


def _misses(table: pd.DataFrame) -> str:
    return "; ".join(
        f"{_words(row.statistic)} ({row.observed:.3g} against {row.low:.3g} to {row.high:.3g})"
        for row in table[(table["model"] == "population") & ~table["covered"]].itertuples()
    )


def _findings(table: pd.DataFrame, further: pd.DataFrame, parameters: pd.DataFrame) -> list[str]:
    fitted = table[table["model"] == "population"]
    inside, held = fitted[fitted["in_fit"]]["covered"], fitted[~fitted["in_fit"]]["covered"]
    others = table[table["model"] != "population"].groupby("model", sort=False)["covered"].sum()
    misses, other_misses = _misses(table), _misses(further)
    findings = [
        f"A population whose people differ covers {fitted['covered'].sum()} of the real "
        f"participants' {len(fitted)} statistics: {inside.sum()} of the {len(inside)} that it was "
        f"fitted to, and {held.sum()} of the {len(held)} held out. "
        + (f"It misses: {misses}. " if misses else "")
        + (f"Beyond those statistics it misses: {other_misses}. " if other_misses else "")
        + f"The paper's models cover {', '.join(f'{n} (`{name}`)' for name, n in others.items())}."
    ]
    widths = table.pivot(index="statistic", columns="model", values="width")
    ratio = (widths["population"] / widths["difficulty"]).replace(np.inf, np.nan)
    findings.append(
        f"Wide intervals cover more easily: the population's are a median {ratio.median():.1f} "
        f"times as wide as those of `difficulty`, and at most {ratio.max():.1f} times "
        f"({_words(ratio.idxmax())})."
    )
    for row in parameters[parameters["quantity"] == "share negative"].itertuples():
        findings.append(
            f"In that population {100 * row.median:.0f} % of people (95 % interval "
            f"{100 * row.low:.0f} to {100 * row.high:.0f}) have a negative cost, "
            "which is a liking for the AI."
        )
    return findings


def population_section(
    table: pd.DataFrame,
    further: pd.DataFrame,
    parameters: pd.DataFrame,
    checks: pd.DataFrame,
    figure: PathLike,
) -> page.Section:
    warnings = [
        f"The population fit failed a check: {row.check} is {row.value:.3g}, against a limit of "
        f"{row.limit:g}. Raise {row.setting_to_raise} under `advice_population`."
        for row in checks[~checks["passed"]].itertuples()
    ]
    vague = parameters[parameters["sd_over_prior"] > _UNINFORMED]
    named = "; ".join(f"`{row.trait}` ({row.quantity})" for row in vague.itertuples())
    blocks: list[page.Block] = [
        *map(page.warning, warnings),
        page.paragraph(
            f"Each person runs the `difficulty` model with their own "
            f"{', '.join(f'`{name}`' for name in parameters['trait'].unique())}, drawn "
            "independently. The populations of those traits are fitted to nine summaries of the "
            "participants of Kumar et al. (2021), read off the authors' plots, and to their "
            "overall accuracy, by a synthetic likelihood and PyMC's sequential Monte Carlo."
        ),
        page.paragraph(
            "Accuracy by confidence and the changes between trials are held out, but the check is "
            "not a blind one. Overall accuracy fixes the average of the three accuracies, and it "
            "and the confidence thresholds were added to the default model after one without them "
            "had missed those accuracies."
        ),
        page.picture(
            figure,
            f"The central 95 % of simulated groups of {PEOPLE} people over {TRIALS} trials. The "
            "population's intervals include the uncertainty of its fit; the paper's models have "
            "fixed parameters.",
            alt="Thirteen panels, one for each statistic, with an interval for each of four "
            "models and a dashed line at the real participants' value.",
        ),
        page.table(table[table["model"] == "population"], "The fitted population."),
        page.table(table[table["model"] != "population"], "The paper's models.", folded=True),
        page.table(
            further,
            "Two more statistics: overall accuracy, which calibrates perception, and the fall in "
            "asking from the first 20 trials to the last 40.",
        ),
        page.table(
            parameters,
            "The population's parameters, with 95 % intervals. `sd_over_prior` is the posterior's "
            "SD as a share of the prior's.",
        ),
    ]
    if named:
        blocks.append(
            page.paragraph(
                f"The summaries say little about these, whose posteriors are over "
                f"{100 * _UNINFORMED:.0f} % as wide as their priors: {named}. "
                "A held-out statistic that depends on them is covered as much by the prior as by "
                "the fit."
            )
        )
    blocks.append(page.table(checks.drop(columns="setting_to_raise"), "Checks of the fit."))
    return page.Section(
        title="A model that matches the real people",
        findings=[*warnings, *_findings(table, further, parameters)],
        blocks=blocks,
    )
