"""The variants that the delegation paper omits, set beside its main study, and their section."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whodecides._support.streams import stream
from whodecides.delegation.scenarios import by_scenario, scenario_label
from whodecides.papers.claims import Claim, bootstrap, claims_blocks, claims_table, marked_verdicts
from whodecides.papers.delegation.claims import (
    TOLERANCE,
    Judge,
    beats,
    delegation_claims,
    gains,
    solo_names,
)
from whodecides.report.page import Block, Section, heading, picture, table, warning
from whodecides.report.style import GREY, new_figure

MAIN = "main"
_MEASURES = {
    "gain_over_random": "Gain over the random manager (%)",
    "gain_over_best_agent": "Gain over the best agent alone (%)",
    "gap_to_optimal": "Length above optimal (%)",
}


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


def sweep_figure(sweeps: pd.DataFrame) -> Figure:
    labels = sweeps["variant"] + " " + sweeps["error_rates"]
    rows = list(dict.fromkeys(labels))
    figure, panels = new_figure(1, 3, size=(11.5, 1.2 + 0.23 * len(rows)), sharey=True)
    shaded = sweeps["variant"].factorize()[0] % 2 == 0
    for axes, (measure, label) in zip(panels, _MEASURES.items(), strict=True):
        for place, own in sweeps[sweeps["measure"] == measure].groupby("scenario"):
            y, style = labels[own.index].map(rows.index), {"color": f"C{place - 1}"}
            axes.hlines(y, 100 * own["low"], 100 * own["high"], **style)
            axes.plot(100 * own["measured"], y, "os^vD"[(place - 1) % 5], markersize=4, **style)
        for y in labels[shaded].drop_duplicates().map(rows.index):
            axes.axhspan(y - 0.5, y + 0.5, color="#F0F0F0", linewidth=0, zorder=0)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set(xlabel=label)
    panels[0].set_yticks(range(len(rows)), rows, size=9)
    panels[0].set(ylim=(len(rows) - 0.5, -0.5), ylabel="Variant and error rates")
    return figure


def _verdicts(claims: pd.DataFrame, variants: Sequence[str]) -> pd.DataFrame:
    shown = claims.assign(
        cell=marked_verdicts(claims) + claims["measured"].map(" ({:z.2f})".format)
    )
    shown["cell"] = shown["cell"].str.removesuffix(" (nan)")
    wide = shown.pivot(index="claim", columns="variant", values="cell")
    return wide.loc[claims[claims["variant"] == MAIN]["claim"], [MAIN, *variants]].reset_index()


def _reading_findings(claims: pd.DataFrame, readings: Sequence[str]) -> list[str]:
    verdicts = claims.pivot(index="claim", columns="variant", values="verdict").dropna(subset=MAIN)
    changed = [f"{(verdicts[name] != verdicts[MAIN]).sum()} under `{name}`" for name in readings]
    summary = (
        f"Of the {len(verdicts)} delegation verdicts, other readings change {', '.join(changed)}."
    )
    return [summary] if readings else []


def sweep_section(
    tables: Mapping[str, pd.DataFrame],
    figure: str,
    readings: Sequence[str],
    impossible: Mapping[str, str],
) -> Section:
    omitted, claims = tables["omitted"], tables["claims"]
    readings = [name for name in readings if name not in impossible]
    blocks: list[Block] = [
        warning(f"`{name}` was left out: {why}") for name, why in impossible.items()
    ]
    blocks += [
        picture(
            figure,
            "The IBL manager at each variant's highest level, with 95 % intervals over grids.",
            alt="Dot plots of the IBL manager's gain over the random manager, its gain over the "
            "best agent and its gap to the optimum, with a row for each variant and scenario.",
        ),
        table(tables["sweeps"].drop(columns="scenario"), "The figure's numbers.", folded=True),
        heading("The paper's “similar results”"),
        *claims_blocks(omitted),
        heading("Other readings of the paper"),
        table(_verdicts(claims, readings), "Each verdict, with the value measured."),
        table(
            claims.assign(verdict=marked_verdicts(claims)).loc[:, :"verdict"].drop(columns="study"),
            "Claims in every variant.",
            folded=True,
        ),
    ]
    findings = [
        f"“{claim.claim}”: {claim.verdict} ({claim.measured:.2f})."
        for claim in omitted.assign(verdict=marked_verdicts(omitted)).itertuples()
    ]
    return Section(
        title="The results that the delegation paper omits",
        findings=findings + _reading_findings(claims, readings),
        blocks=blocks,
    )
