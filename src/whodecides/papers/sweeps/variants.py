"""The variants that the delegation paper omits, set beside its main study."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from whodecides._support.streams import stream
from whodecides.delegation.scenarios import by_scenario, scenario_label
from whodecides.papers.claims import Claim, bootstrap, claims_table
from whodecides.papers.delegation.claims import (
    TOLERANCE,
    Judge,
    beats,
    delegation_claims,
    gains,
    solo_names,
)

MAIN = "main"


@dataclass(frozen=True)
class Variant:
    lengths: pd.DataFrame
    preferences: pd.DataFrame
    team: tuple[str, ...]


def _measures(rows: pd.DataFrame, size: int) -> dict[str, pd.DataFrame]:
    means = rows.groupby("controller")["mean_length"].mean()
    return {
        "gain_over_random": gains(rows, ["random"]),
        "gain_over_best_agent": gains(rows, [means[solo_names(size)].idxmin()]),
        "gap_to_optimal": -gains(rows, ["optimal"]),
    }


def sweep_table(variants: Mapping[str, Variant], seed: int) -> pd.DataFrame:
    """The IBL manager at each variant's highest level. The best agent is the best over grids."""
    table = []
    for name, variant in variants.items():
        level = variant.lengths["level"].max()
        hardest = variant.lengths[variant.lengths["level"] == level]
        for place, (rates, rows) in enumerate(by_scenario(hardest).items(), 1):
            where = {"variant": name, "scenario": place, "error_rates": scenario_label(rates)}
            for measure, by_grid in _measures(rows, len(variant.team)).items():
                estimate = bootstrap(by_grid, stream(seed, "sweep", name, place, measure))
                table.append(where | {"level": level, "measure": measure} | asdict(estimate))
    return pd.DataFrame(table)


def _similar(judged: Judge, name: str, variant: Variant, main: Variant) -> Claim:
    baselines = [*solo_names(len(main.team)), "random"]
    difference = (gains(variant.lengths, baselines) - gains(main.lengths, baselines)).dropna(axis=1)
    by_case = difference.T.groupby(level=list(range(difference.columns.nlevels - 1))).mean().T
    note = "The two have no level in common."
    if not by_case.empty:
        baseline, *rates = by_case.mean().abs().idxmax()
        note = f"The largest is against {baseline} at {scenario_label(tuple(rates))}."
    return judged(
        f"Results are similar with {name.removeprefix('walls_')} % walls",
        [] if by_case.empty else by_case,
        lambda grids: np.abs(grids.mean(axis=0)).max(),
        paper="similar",
        holds=lambda estimate: estimate.measured <= TOLERANCE,
        bars=[TOLERANCE],
        rule="The IBL manager's gain over each agent and the random manager, by scenario, averaged "
        f"over the shared levels. None differs from the main study's by over {TOLERANCE:.2f}.",
        note=note,
    )


def _omitted(variants: Mapping[str, Variant], seed: int) -> Iterator[Claim]:
    judged = Judge(seed)
    for name, variant in variants.items():
        if name.startswith("walls_"):
            yield _similar(judged, name, variant, variants[MAIN])
        elif name.startswith("rates_"):
            claim = (
                f"At equal error rates of {name.removeprefix('rates_')} too, the IBL manager beats "
                "each agent alone and the random manager"
            )
            yield beats(judged, claim, variant.lengths, [*solo_names(len(variant.team)), "random"])


def omitted_claims(variants: Mapping[str, Variant], seed: int) -> pd.DataFrame:
    """What the paper says of the results that it leaves out."""
    return claims_table(_omitted(variants, seed))


def claims_by_variant(variants: Mapping[str, Variant], seed: int) -> pd.DataFrame:
    tables = {
        name: claims_table(
            delegation_claims(variant.lengths, variant.preferences, variant.team, seed)
        )
        for name, variant in variants.items()
    }
    return pd.concat(tables, names=["variant"]).reset_index("variant")
