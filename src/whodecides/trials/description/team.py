"""Did the team beat the person alone, and the AI alone, in each condition?"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from whodecides.report import page
from whodecides.trials.design import has_estimates, without_ai
from whodecides.trials.metrics import scores_of

COLUMNS = ["condition", "against", "score", "team", "rival", "difference", "low", "high"]
COLUMNS += ["participants", "verdict"]
_RIVALS = {
    "own": "their own first answers",
    "baseline": "people without an AI",
    "AI": "the AI alone",
}
_MOST_IN_WORDS = 8


def _difference(team: pd.Series, rival: pd.Series, person: pd.Series) -> tuple[float, float, int]:
    """Its jackknife error over people, who may be on one side or both, and the smaller side."""
    sums = pd.DataFrame({"team": team, "rival": rival}).groupby(person).agg(["sum", "count"])
    sums = sums[sums.xs("count", axis=1, level=1).any(axis=1)]
    total, count = (sums.xs(part, axis=1, level=1) for part in ("sum", "count"))
    if (fewest := int((count > 0).sum().min())) < 2:
        return team.mean() - rival.mean(), np.nan, fewest
    without = (total.sum() - total) / (count.sum() - count)
    variance = (without["team"] - without["rival"]).var(ddof=0) * (len(without) - 1)
    return team.mean() - rival.mean(), float(np.sqrt(variance)), fewest


def _rows(table: pd.DataFrame, conditions: pd.Series) -> Iterator[list[Any]]:
    scores, person = scores_of(table), table["participant"]
    score, better = ("error", -1) if has_estimates(table) else ("accuracy", 1)
    names = conditions[scores["team"].notna()].drop_duplicates().sort_values()
    for name, rival in ((name, rival) for name in names for rival in _RIVALS):
        team, other = scores["team"].where(conditions == name), scores[rival]
        if rival != "baseline":  # on the same trials
            team, other = team.where(other.notna()), other.where(team.notna())
        elif (own := other.where(conditions == name)).notna().any():
            other = own
        if team.notna().any() and other.notna().any():
            gap, error, people = _difference(team, other, person)
            reach, shared = (
                stdtrit(max(people - 1, 1), 1 - 0.025 / tests) * error for tests in (1, len(names))
            )
            verdict = "better" if better * gap > 0 else "worse"
            verdict = verdict if abs(gap) > shared > 0 else "not clear"
            found = team.mean(), other.mean(), gap, gap - reach, gap + reach, people, verdict
            yield [str(name), _RIVALS[rival], score, *found]


def team_table(table: pd.DataFrame, conditions: pd.Series | None) -> pd.DataFrame:
    """Empty where people chose when to ask, since those trials are not like the others."""
    if not ((table["asked"] == 1) | without_ai(table)).all():
        return pd.DataFrame(columns=COLUMNS)
    levels = pd.Series("", table.index) if conditions is None else conditions
    return pd.DataFrame(_rows(table, levels), columns=COLUMNS)


def _sentence(against: str, rows: pd.DataFrame, factor: str) -> str:
    def amount(row: pd.Series) -> str:
        gap = (
            page.interval(row.rename({"difference": "median"})) if row["low"] < row["high"] else ""
        )
        where = f" in {page.literal(factor)} {page.literal(row['condition'])}" if factor else ""
        return (gap or f"{row['difference']:z.3g}") + where

    words = {"better": "beat", "worse": "did worse than", "not clear": "cannot be told from"}
    parts = []
    for verdict, own in rows.groupby("verdict", sort=False):
        amounts = page.and_list(amount(row) for _, row in own.iterrows())
        if len(rows) > _MOST_IN_WORDS:
            parts.append(f"The team {words[str(verdict)]} {against} in {len(own)} conditions.")
        else:
            score = own["score"].iloc[0]
            parts.append(
                f"The team {words[str(verdict)]} {against}: its {score} differed by {amounts}."
            )
    return "On these items, t" + " ".join(parts)[1:]


def team_sections(rows: pd.DataFrame, factor: str) -> list[page.Section]:
    """`rows` are a `team_table`, whose conditions are levels of `factor`."""
    if rows.empty:
        return []
    factor = factor if rows["condition"].nunique() > 1 else ""
    found = [_sentence(str(k), own, factor) for k, own in rows.groupby("against", sort=False)]
    if set(rows["against"]) == {_RIVALS["AI"]}:
        found.append("Nobody answered without the AI, so the person alone cannot be judged.")
    note = (
        "Intervals are 95 %, with participants as the sample, so they hold for these items. A "
        "verdict allows for the number of conditions, so an interval may leave out 0 and yet not "
        "be clear."
    )
    blocks: list[page.Block] = [*map(page.paragraph, [*found, note])]
    blocks.append(page.table(rows, "The team less each rival."))
    title = "Did the team beat the person alone and the AI alone?"
    return [page.Section(title=title, findings=found, answers=found, blocks=blocks)]
