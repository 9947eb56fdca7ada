"""A rule that sends each case to an agent: how it is applied, put into words and stored."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, FiniteFloat, ValidationError, model_validator

from whodecides._support.arrays import Floats, Whole
from whodecides._support.errors import InputError
from whodecides._support.files import PathLike, checked_path, read_text, write_text
from whodecides.delegation.cases.features import Feature, columns_of, encoded
from whodecides.delegation.settings import MOST_AGENTS
from whodecides.tables import UserTable, read_data

RULE_FILE = "rule.json"
Form = Literal["one agent", "threshold", "tree", "sum", "curved sum", "forest"]
_ROWS_AT_ONCE, _MOST_MB, _MOST_TERMS_TOLD = 4096, 50, 8


class Tree(BaseModel, frozen=True, extra="forbid"):
    """By node. A case goes `left` if its feature is at most the `cut`. A leaf's feature is −1."""

    feature: list[int]
    cut: list[FiniteFloat]
    left: list[int]
    right: list[int]
    scores: list[list[FiniteFloat]]
    """For each agent."""

    def fits(self, features: int, agents: int) -> bool:
        nodes = len(self.feature)
        columns = self.feature, self.cut, self.left, self.right, self.scores
        if not nodes or any(len(column) != nodes for column in columns):
            return False
        return all(
            len(scores) == agents
            and (
                feature == -1
                or (0 <= feature < features and n < left < nodes and n < right < nodes)
            )
            for n, (feature, _, left, right, scores) in enumerate(zip(*columns, strict=True))
        )

    def scored(self, table: Floats) -> Floats:
        feature, cut, children = map(np.array, (self.feature, self.cut, (self.left, self.right)))
        node, rows = np.zeros(len(table), np.int64), np.arange(len(table))
        while len(rows := rows[feature[node[rows]] >= 0]):
            here = node[rows]
            node[rows] = children[1 * (table[rows, feature[here]] > cut[here]), here]
        return np.asarray(np.array(self.scores)[node])


class Term(BaseModel, frozen=True, extra="forbid"):
    """A product of up to two features, each less its centre, and its weight for each agent."""

    features: Annotated[list[int], Field(max_length=2)]
    centres: list[FiniteFloat]
    weights: list[FiniteFloat]


def products(table: Floats, terms: list[Term]) -> Floats:
    """By [case, term]."""
    return np.column_stack([(table[:, t.features] - t.centres).prod(axis=1) for t in terms])


def _condition(feature: Feature, cut: float, above: bool) -> str:
    column = feature.column
    if feature.kind == "number":
        return f"{column} is {'above' if above else 'at most'} {cut:.15g}"
    return f"{column} is {'' if above else 'not '}{feature.level or 'empty'}"


class Rule(BaseModel, frozen=True, extra="forbid"):
    """Which agent gets a case: the one whose score is highest.

    A score is the sum of the `terms`, the mean of the `trees`, and the agent's offset.

    Attributes:
        version: Of the stored format.
        form: `one agent`, `threshold`, `tree`, `sum`, `curved sum` or `forest`.
        agents: Their names.
        features: What it reads from a case.
        offsets: For each agent, minus the price that keeps it within its budget.
        trees: Of a threshold, a tree or a forest.
        terms: Of a sum.
    """

    version: Literal[1] = 1
    form: Form
    agents: Annotated[list[str], Field(min_length=2, max_length=MOST_AGENTS)]
    features: list[Feature]
    offsets: list[FiniteFloat]
    trees: list[Tree] = []
    terms: list[Term] = []

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        features, agents = len(self.features), len(self.agents)
        fits = [len(self.offsets) == agents, *(tree.fits(features, agents) for tree in self.trees)]
        for term in self.terms:
            fits += [len(term.weights) == agents, len(term.centres) == len(term.features)]
            fits += [0 <= feature < features for feature in term.features]
        if not all(fits):
            raise ValueError("its parts do not fit together")
        return self

    def _used(self) -> list[int]:
        used = {f for tree in self.trees for f in tree.feature if f >= 0}
        return sorted(used.union(*(term.features for term in self.terms)))

    @property
    def columns(self) -> list[str]:
        """The columns that a new case needs."""
        return columns_of([self.features[number] for number in self._used()])

    def _scores(self, table: Floats) -> Floats:
        scores = np.tile(self.offsets, (len(table), 1))
        for tree in self.trees:
            scores += tree.scored(table) / len(self.trees)
        for first in range(0, len(table) * bool(self.terms), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            scores[some] += products(table[some], self.terms) @ [t.weights for t in self.terms]
        return scores

    def _choices(self, table: Floats) -> Whole:
        return np.asarray(self._scores(table).argmax(axis=1))

    def _assigned(self, data: UserTable) -> tuple[pd.Series, list[str]]:
        """With warnings about cells that the rule has not met."""
        needed = [n for n, each in enumerate(self.features) if each.column in self.columns]
        table, warnings = np.zeros((len(data.table), len(self.features))), []
        table[:, needed] = encoded(data, [self.features[number] for number in needed])
        for column in self.columns:
            own = [n for n in needed if self.features[n].column == column]
            if (first := self.features[own[0]]).kind == "level":
                odd = int((table[:, own] == 0).all(axis=1).sum())
                what = "a category that the rule does not know. It counts as none of the others"
            else:
                odd = int(data.numbers(column).isna().sum()) * (len(own) == 1)
                what = f"no value. They count as {first.fill:g}, the median when it was learned"
            warnings += [f"In `{column}`, {odd:,} of the cases have {what}."] * bool(odd)
        return pd.Series(np.array(self.agents)[self._choices(table)], name="agent"), warnings

    def assign(self, cases: Any) -> pd.Series:
        """Send new cases to their agents.

        Args:
            cases: Files or a DataFrame, with the rule's `columns`. An empty number counts as the
                median when the rule was learned, and a new category as none of the known ones.

        Returns:
            Each case's agent, with a DataFrame's index.
        """
        if isinstance(cases, pd.DataFrame):  # a column of ids keeps rows whose cells are all empty
            data = read_data(cases.assign(**{"(row)": range(len(cases))}), wanted=self.columns)
            return self._assigned(data)[0].set_axis(cases.index)
        return self._assigned(read_data(cases, wanted=self.columns))[0]

    def _branches(self, node: int) -> list[tuple[dict[tuple[int, bool], float], int]]:
        """The cuts that lead to each agent. Leaves of one agent are merged."""
        tree = self.trees[0]
        if tree.feature[node] < 0:
            return [({}, int(np.argmax(np.add(tree.scores[node], self.offsets))))]
        sides = self._branches(tree.left[node]), self._branches(tree.right[node])
        if len({agent for side in sides for _, agent in side}) == 1:
            return [({}, sides[0][0][1])]
        return [
            ({(tree.feature[node], above): tree.cut[node]} | cuts, agent)
            for above, side in zip((False, True), sides, strict=True)
            for cuts, agent in side
        ]

    def _tree_words(self) -> str:
        branches = self._branches(0)
        agents, lines = [agent for _, agent in branches], []
        rest = max(reversed(agents), key=agents.count)
        for agent in dict.fromkeys(each for each in agents if each != rest):
            ways = [
                " and ".join(_condition(self.features[f], c, up) for (f, up), c in cuts.items())
                for cuts, own in branches
                if own == agent
            ]
            lines.append(f"to {self.agents[agent]} if {', or if '.join(ways)}")
        if not lines:
            return f"Send every case to {self.agents[rest]}."
        return f"Send a case {'; '.join(lines)}, and otherwise to {self.agents[rest]}."

    def _sum_words(self) -> str:
        def written(agent: int) -> str:
            constant, parts = self.offsets[agent] - self.offsets[0], []
            for term in self.terms:
                if not term.features:
                    constant += term.weights[agent]
                    continue
                weight, feature = term.weights[agent], self.features[term.features[0]]
                name = (
                    feature.column
                    if feature.kind == "number"
                    else f"[{_condition(feature, 0, True)}]"
                )
                parts.append(f"{'−' if weight < 0 else '+'} {abs(weight):.3g} × {name}")
            return " ".join([f"{constant:.15g}".replace("-", "−", constant < 0), *parts])

        first, *others = self.agents
        if len(others) == 1:
            return (
                f"Send a case to {others[0]} if {written(1)} is above 0, and otherwise to {first}."
            )
        scores = "; ".join(f"{name}: {written(n)}" for n, name in enumerate(others, 1))
        return f"Send a case to the agent with the highest score. {first}: 0; {scores}."

    def __str__(self) -> str:
        """The rule in words."""
        if self.form == "one agent":
            return f"Send every case to {self.agents[int(np.argmax(self.offsets))]}."
        if self.form in ("threshold", "tree"):
            return self._tree_words()
        if self.form == "sum" and len(self.terms) <= _MOST_TERMS_TOLD:
            return self._sum_words()
        how = {"sum": "a weighted sum of", "forest": "a forest of trees on"}.get(
            self.form, "a weighted sum of the values, squares and products of"
        )
        return (
            f"Send a case to the agent that should do best, by {how} {', '.join(self.columns)}. "
            "It is too long to print."
        )

    def save(self, path: PathLike) -> None:
        """Write the rule as JSON to `path`, for `load_rule` and `manage --rule`."""
        write_text(path, self.model_dump_json() + "\n")


def rule_file(path: PathLike) -> Path:
    place = Path(checked_path(path))
    return place / RULE_FILE if place.is_dir() else place


def load_rule(path: PathLike) -> Rule:
    """Open a rule that `manage --cases` or `Rule.save` stored.

    Args:
        path: The file, or the folder that holds `rule.json`.

    Returns:
        The rule, whose `assign` takes new cases.
    """
    file = rule_file(path)
    try:
        return Rule.model_validate_json(read_text(file, _MOST_MB))
    except ValidationError as error:
        if any(each["loc"] == ("version",) for each in error.errors()):
            raise InputError(f"{file} is from a later version. Upgrade whodecides.") from None
        raise InputError(
            f"{file} is not a rule, or is damaged. Give the {RULE_FILE} that `manage` wrote."
        ) from None
