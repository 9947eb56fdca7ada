"""What a fitted population says, and whether the fit can be trusted."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtr

from whodecides._support.arrays import Floats
from whodecides._support.streams import stream
from whodecides.papers.population.traits import (
    FITTED,
    OVERALL_ACCURACY,
    SD_PRIOR_SHAPE,
    Bank,
    Traits,
    draws_for_groups,
    means_and_sds,
)

FALL = "fall_in_asking"
MOST_CHAIN_GAP = 0.5
"""Between two chains' means, in posterior SDs."""
FEWEST_EFFECTIVE_PEOPLE = 200
MOST_BANK_ERROR = 0.3
"""Between the bank's mean statistic and fresh people's, in predictive SDs."""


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
