"""The figure and the report's section of the sweeps."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.figure import Figure

from whodecides.papers.claims import claims_blocks, marked_verdicts
from whodecides.papers.sweeps.variants import MAIN
from whodecides.report.page import Block, Section, heading, picture, table, warning
from whodecides.report.style import GREY, new_figure

_MEASURES = {
    "gain_over_random": "Gain over the random manager (%)",
    "gain_over_best_agent": "Gain over the best agent alone (%)",
    "gap_to_optimal": "Length above optimal (%)",
}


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
