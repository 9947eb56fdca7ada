"""The claims of Fuchs et al. (2022), each with the rule that judges it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.streams import stream
from whodecides.delegation.choices import STRONG
from whodecides.delegation.scenarios import Rates, by_scenario, rate_columns, scenario_label
from whodecides.delegation.settings import NO_ERROR
from whodecides.papers.claims import Claim, Estimate, above_zero, bootstrap, judge

TOLERANCE = 0.10
OUR_BAR = (
    "That bar is ours. The paper gives no number, and at error rates of 0.25 itself speaks of "
    "“a lack of complete bias”."
)
_GAIN = "Gain is 1 − manager's length / baseline's, paired by grid"
_SHARE = (
    "Share of the test decisions in those cells, over all levels, for each grid; mean over grids"
)


def gains(lengths: pd.DataFrame, baselines: Sequence[str], of: str = "ibl") -> pd.DataFrame:
    """A row for each grid, and a column for each baseline, scenario and level."""
    columns = ["controller", *rate_columns(lengths), "level"]
    wide = lengths.pivot(index="grid", columns=columns, values="mean_length")
    return pd.concat({name: 1 - wide[of] / wide[name] for name in baselines}, axis=1)


def solo_names(size: int) -> list[str]:
    return [f"solo_{number}" for number in range(1, size + 1)]


@dataclass(frozen=True)
class Judge:
    seed: int

    def __call__(
        self, claim: str, by_grid: Any, statistic: Callable[..., Any] = np.mean, **verdict: Any
    ) -> Claim:
        estimate = bootstrap(by_grid, stream(self.seed, "delegation claim", claim), statistic)
        return judge("delegation", claim, estimate=estimate, **verdict)


def _up_to(judged: Judge, baseline: str, gain: pd.DataFrame, paper: float, wording: str) -> Claim:
    claim = judged(
        f"The IBL manager is up to {wording} better than {baseline}",
        gain,
        lambda grids: grids.mean(axis=0).max(),
        paper=f"{paper:.2f}",
        holds=lambda estimate: abs(estimate.measured - paper) <= TOLERANCE,
        bars=(paper - TOLERANCE, paper + TOLERANCE),
        rule=f"{_GAIN}. The largest mean over scenarios and levels is within 0.10 of the paper's.",
    )
    name, *rates, level = gain.mean().idxmax()
    side = "larger" if claim.measured > paper else "smaller"
    note = (
        f"Ours is {100 * abs(claim.measured - paper):.0f} points {side}. It occurs against {name} "
        f"at {scenario_label(tuple(rates))}, level {level}. {claim.note}"
    )
    return replace(claim, note=note.strip())


def beats(
    judged: Judge, claim: str, lengths: pd.DataFrame, baselines: Sequence[str], of: str = "ibl"
) -> Claim:
    """In one scenario, `of` has shorter games than every baseline."""
    gain = gains(lengths, baselines, of)
    by_level = np.stack([gain[name].to_numpy() for name in baselines], axis=1)
    ahead = by_level.mean(axis=0).min(axis=0) > 0
    return judged(
        claim,
        by_level.mean(axis=2),
        lambda grids: grids.mean(axis=0).min(),
        paper="above 0",
        holds=above_zero,
        rule=f"Gain of {of} over {' and '.join(baselines)}, paired by grid and averaged over levels"
        f"{'; the smallest mean counts' * (len(baselines) > 1)}. Its interval is above 0.",
        note=f"The mean gain is positive at {ahead.sum()} of {len(ahead)} levels.",
    )


def _at_equal_rates(judged: Judge, lengths: pd.DataFrame, team: Sequence[str]) -> Iterator[Claim]:
    alone = solo_names(len(team))
    equal = {rates: rows for rates, rows in by_scenario(lengths).items() if len(set(rates)) == 1}
    better = f"The IBL manager beats {'both agents' if len(team) == 2 else 'every agent'} alone at"
    worse, mixed = "IBL alone is worse than Q alone at", {"q", "ibl"} <= set(team)
    for rates, rows in equal.items():
        yield beats(judged, f"{better} {scenario_label(rates)}", rows, alone)
        if mixed:
            ibl, q = alone[team.index("ibl")], alone[team.index("q")]
            yield beats(judged, f"{worse} {scenario_label(rates)}", rows, [ibl], of=q)
    if not equal:
        yield _untestable(f"{better} equal error rates", "No scenario has equal error rates.")
    if not (equal and mixed):
        yield _untestable(
            f"{worse} equal error rates", "Needs a Q and an IBL agent at equal rates."
        )


def _untestable(claim: str, reason: str) -> Claim:
    return judge("delegation", claim, paper="above 0", estimate=Estimate(), holds=None, rule=reason)


def _share(
    judged: Judge, claim: str, rows: pd.DataFrame, agents: Sequence[int], **verdict: Any
) -> Claim:
    decisions = rows.pivot_table(index="grid", columns="agent", values="decisions", aggfunc="sum")
    shares = (decisions[list(agents)].sum(axis=1) / decisions.sum(axis=1)).dropna()
    note = (
        f"{len(decisions) - len(shares)} of {len(decisions)} grids had no visit and are left out."
    )
    return judged(claim, shares, note=note, **verdict)


def _strong(by_chance: float) -> dict[str, Any]:
    """The bar lies as far from a coin's share towards 1 as it does for two agents."""
    bar = 1 - 2 * (1 - STRONG) * (1 - by_chance)
    return {
        "paper": "strong",
        "holds": lambda estimate: estimate.measured >= bar,
        "bars": [bar],
        "rule": f"{_SHARE}. Strong is {bar:.3g} or more. {OUR_BAR}",
    }


def _preferences(judged: Judge, rates: Rates, rows: pd.DataFrame) -> Iterator[Claim]:
    at, even, numbers = scenario_label(rates), 1 / len(rates), range(1, len(rates) + 1)
    indifferent: dict[str, Any] = {
        "paper": f"{even:.2f}",
        "holds": lambda estimate: even - 0.1 <= estimate.low and estimate.high <= even + 0.1,
        "bars": (even - 0.1, even + 0.1),
        "rule": f"{_SHARE}, for agent 1. Its interval lies inside "
        f"{even - 0.1:.2g}–{even + 0.1:.2g}.",
    }
    cells = dict(list(rows[rows["controller"] == "ibl"].groupby("cell")))
    for number, rate in zip(numbers, rates, strict=True):
        cell, others = f"E-{number}", [other for other in numbers if other != number]
        if rate > 0:
            claim = f"The manager strongly prefers an error-free agent in {cell} at {at}"
            yield _share(judged, claim, cells[cell], others, **_strong(len(others) * even))
        else:
            claim = f"The manager is indifferent in {cell} at {at}, where no agent errs"
            yield _share(judged, claim, cells[cell], [1], **indifferent)
    if len(set(rates)) > 1:
        safest = [number for number in numbers if rates[number - 1] == min(rates)]
        claim = f"The manager strongly prefers the safer agent in E-J at {at}"
        yield _share(judged, claim, cells["E-J"], safest, **_strong(len(safest) * even))
    tossed = rows[(rows["controller"] == "random") & (rows["cell"] != NO_ERROR)]
    claim = f"The random manager picks each agent equally often in error cells at {at}"
    coin = f"{_SHARE}, for agent 1. It only says that a coin is fair, so it cannot be tested."
    yield _share(judged, claim, tossed, [1], paper=f"{even:.2f}", holds=None, rule=coin)


def delegation_claims(
    lengths: pd.DataFrame, preferences: pd.DataFrame, team: Sequence[str], seed: int
) -> list[Claim]:
    """Intervals are bootstrapped over grids."""
    if len(team) == 1:
        return [_untestable("A manager helps a team", "A team of one leaves nothing to manage.")]
    judged = Judge(seed)
    claims = [
        _up_to(judged, "an agent alone", gains(lengths, solo_names(len(team))), 0.80, "about 80 %"),
        _up_to(judged, "the random manager", gains(lengths, ["random"]), 0.38, "38 %"),
        *_at_equal_rates(judged, lengths, team),
    ]
    for rates, rows in by_scenario(preferences).items():
        claims += _preferences(judged, rates, rows)
    return claims
