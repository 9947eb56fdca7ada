"""Reading a table of cases, and what each agent would have earned on each of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides._support.checks import require
from whodecides.delegation.cases.features import (
    MOST_LEVELS,
    Feature,
    columns_of,
    earlier_columns,
    encoded,
    features_of,
    people_column,
    people_of,
)
from whodecides.delegation.settings import MOST_AGENTS
from whodecides.tables import UserTable, read_data, refuse_flawed
from whodecides.tables.spelling import comparables, counted, listed, name_key, quoted

FEWEST_CASES, ENOUGH_CASES, FEWEST_PEOPLE = 20, 200, 3
RIGHT, ERROR, STATED = "accuracy", "negative absolute error", "mean reward"
_ITEMS = re.compile(
    r"(case|item|image|img|question|stimulus|stim|task|ticket|document|example|problem|patient)"
    r"(name|nr|no|number|code|file)?|.*id"
)
_FEWEST_ITEMS, _ODD_TO_WARN, _ODD_TO_REFUSE = 10, 0.01, 0.9


@dataclass(frozen=True)
class Cases:
    agents: tuple[str, ...]
    rewards: Floats
    """By [case, agent], with NaN where the agent did not see the case."""
    measure: str
    """What a mean of them is."""
    features: list[Feature]
    table: Floats
    """By [case, feature]."""
    routing: Floats
    """The same for all that may have decided who saw the case."""
    routing_columns: list[str]
    person: Whole
    """−1 where nobody is named."""
    item: Whole | None
    """Which case each row is, if cases recur, as when many people answer each."""
    warnings: list[str]
    files: list[Path]


def _numbers(data: UserTable, name: str) -> pd.Series:
    if (column := data.column(name)) in data.table:
        refuse_flawed(data.table, column)
    return data.numbers(name)


def _is_quantity(data: UserTable, truth: str) -> bool:
    """Classes are whole numbers or words, and there are not many."""
    column = data.table[data.column(truth)].dropna()
    if not pd.api.types.is_numeric_dtype(column):
        return False
    counts = column.value_counts()
    if (column % 1 != 0).any():
        return True
    # Every class occurs about as often as the next, whereas amounts thin out or leave gaps.
    return len(counts) > MOST_LEVELS and bool(len(counts) < np.ptp(column) or counts.min() == 1)


def _rewards(
    data: UserTable, agents: Sequence[str], truth: str | None, warnings: list[str]
) -> tuple[Floats, str]:
    if truth is None:
        return np.column_stack([_numbers(data, agent) for agent in agents]), STATED
    if _is_quantity(data, truth):
        answers = np.column_stack([_numbers(data, agent) for agent in agents])
        return -abs(answers - _numbers(data, truth).to_numpy()[:, None]), ERROR
    correct, rewards = data.labels(truth), []
    classes, expected = [label for label in correct.unique() if label], comparables(correct)
    for agent in agents:
        answer = data.labels(agent, classes)
        given = comparables(answer)
        rewards.append((given == expected).where((answer != "") & (correct != "")).astype(float))
        odd = answer[(answer != "") & ~given.isin(expected.unique())]
        share, commonest = len(odd) / max((answer != "").sum(), 1), odd.value_counts().index[:3]
        require(
            share <= _ODD_TO_REFUSE,
            f"The answers in {quoted(agent)}, such as {listed(commonest)}, are not written like "
            f"{quoted(truth)}, which holds {listed(classes[:3])}. Write them alike. If the agents' "
            "columns hold rewards, name no truth.",
        )
        if share > _ODD_TO_WARN:
            warnings.append(
                f"{share:.0%} of the answers in {quoted(agent)}, such as {listed(commonest)}, are "
                "never the truth, and count as wrong. If they are other spellings, mend them."
            )
    return np.column_stack(rewards), RIGHT


def _doubt_answers(data: UserTable, agents: Sequence[str]) -> None:
    """Class labels would pass for rewards, and the agent with the higher labels would win."""
    for name in ("truth", "true_label", "ground_truth", "label", "gold", "correct_answer"):
        if data.has(name) and name_key(name) not in map(name_key, agents):
            answers = [text[text != ""] for text in map(data.text, agents)]
            require(
                not any(own.eq(data.text(name)[own.index]).mean() > 0.6 for own in answers),
                f"The agents' columns look like answers, since they mostly equal {quoted(name)}. "
                f"Name the truth, as in --truth {name}. If they are rewards, remove that column.",
            )


def _item_column(data: UserTable, taken: Sequence[str], truth: str | None) -> str | None:
    """An id that recurs, always with the same truth."""
    found = {}
    for name in data.table:
        if _ITEMS.fullmatch(name_key(name)) and name_key(name) not in map(name_key, taken):
            ids = data.table[name]
            truths = data.table[data.column(truth)].groupby(ids).nunique().max() if truth else 1
            if _FEWEST_ITEMS <= ids.nunique() < len(ids) and ids.notna().all() and truths == 1:
                found[str(name)] = ids.nunique()
    return min(found, key=found.__getitem__, default=None)


def read_cases(
    cases: Any,
    agents: Sequence[str],
    truth: str | None,
    features: Sequence[str] | None,
    people: str | None,
) -> Cases:
    require(
        2 <= len(set(map(name_key, agents))) == len(agents) <= MOST_AGENTS,
        f"Name 2 to {MOST_AGENTS} different columns as the agents, as in --agents person,model.",
    )
    outcomes = [*agents, *filter(None, [truth])]
    data = read_data(cases, wanted=outcomes)
    require(
        name_key(truth or "") not in map(name_key, agents), "The truth cannot be an agent as well."
    )
    if truth is None:
        _doubt_answers(data, agents)
    warnings: list[str] = []
    rewards, measure = _rewards(data, agents, truth, warnings)
    seen = ~np.isnan(rewards)
    for agent, count in zip(agents, seen.sum(axis=0), strict=True):
        require(
            count >= FEWEST_CASES,
            f"{quoted(agent)} has a result for {counted(count, 'case')}. A rule needs "
            f"{FEWEST_CASES} of each agent at the very least, and better {ENOUGH_CASES}.",
        )

    used = features_of(data, features or ())
    hidden = [truth] if truth else []
    hidden += [
        a for a, own in zip(agents, seen.T, strict=True) if not truth or not own[seen.any(1)].all()
    ]
    for column in columns_of(used):
        require(
            name_key(column) not in map(name_key, hidden),
            f"{quoted(column)} is not known before a case is sent. Leave it out of the features.",
        )
    taken = [*outcomes, *columns_of(used)]
    people, kept = people_column(data, people, taken, seen), seen.any(axis=1)
    items = _item_column(data, [*taken, people or ""], truth)
    others: list[Feature] = []
    if features is None or not seen[kept].all():
        taken, results = [*taken, people or "", items or ""], pd.DataFrame(rewards)
        names, doubts = earlier_columns(
            data, taken, results, seen, np.zeros(len(seen), np.int64), len(seen)
        )
        others, warnings = features_of(data, names), warnings + doubts
    if features is None:
        used, others = others, []
        warnings.append(
            f"No features were named, so the rule may use {listed(columns_of(used))}. It holds "
            "only if those are known before a case is sent."
        )
    require(
        bool(used),
        "No column says anything about the cases. Name some with --features.",
    )
    warnings += [
        f"{quoted(each.column)} is empty in {counted(data.table[each.column].isna().sum(), 'case')}"
        ", where it counts as its median. The rule may also ask whether it is empty."
        for each in used
        if each.kind == "empty"
    ]
    if not kept.all():
        warnings.append(f"Left out, with no truth or no answer: {counted((~kept).sum(), 'case')}.")
    person = people_of(data, people, seen)[kept]
    require(
        not 0 < len(np.unique(person[person >= 0])) < FEWEST_PEOPLE,
        f"{quoted(people)} names two people, who are too few to be a sample. Give each a column as "
        "an agent, or remove that column for a rule that holds for these two.",
    )
    table = encoded(data, used)[kept]
    return Cases(
        agents=tuple(agents),
        rewards=rewards[kept],
        measure=measure,
        features=used,
        table=table,
        routing=np.hstack([table, encoded(data, others)[kept]]) if others else table,
        routing_columns=columns_of([*used, *others]),
        person=person,
        item=pd.factorize(data.table[items][kept], sort=True)[0] if items else None,
        warnings=[*data.warnings, *data.notes, *warnings],
        files=data.files,
    )
