"""All of a fit's unknowns in one vector, and the matrices that lead from it to the parameters."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse

from whodecides._support.arrays import Floats, Whole
from whodecides.inference.design.linear import LINK_SD, GroupEffect, LinearPredictor


@dataclass(frozen=True)
class Layout:
    """The vector holds standardised coefficients and links, log SDs, and each group's deviations.

    A covariate pattern is a set of one person's trials that share the value of every parameter.
    """

    linear: dict[str, LinearPredictor]
    pattern_rows: Whole
    """A row of the table for each pattern."""

    @cached_property
    def groups(self) -> list[tuple[str, GroupEffect]]:
        """With its parameter. The first parameter comes last, since it leans on the others."""
        return [(name, each) for name in reversed(self.linear) for each in self.linear[name].groups]

    @cached_property
    def _slices(self) -> dict[Any, slice]:
        sizes: dict[Any, int] = {name: len(each.prior_mean) for name, each in self.linear.items()}
        sizes |= {("link", each): 1 for _, each in self.groups if each.intercept}
        sizes |= {("sd", each): 1 for _, each in self.groups if each.prior}
        sizes |= {each: len(each.members) for _, each in self.groups}
        ends = accumulate(sizes.values())
        return {key: slice(end - n, end) for (key, n), end in zip(sizes.items(), ends, strict=True)}

    def of(self, part: str | GroupEffect) -> slice:
        """Where a parameter's coefficients, or a group's deviations, are."""
        return self._slices[part]

    def log_sd(self, group: GroupEffect) -> int:
        """Its place, or −1 where the SD is 1."""
        return self._slices["sd", group].start if group.prior else -1

    def link(self, group: GroupEffect) -> int:
        """Its place, or −1 where the group goes with no intercept."""
        return self._slices["link", group].start if group.intercept else -1

    def expected(self, draws: Floats, group: GroupEffect) -> Floats:
        """[..., member]: a group's deviations as far as they follow from its intercept's."""
        if not group.intercept:
            return np.zeros_like(draws[..., self.of(group)])
        ratio = np.exp(draws[..., self.log_sd(group)] - draws[..., self.log_sd(group.intercept)])
        slope = LINK_SD * draws[..., self.link(group)] * ratio
        return slope[..., None] * draws[..., self.of(group.intercept)]

    @cached_property
    def coefficients(self) -> int:
        return sum(len(each.prior_mean) for each in self.linear.values())

    @cached_property
    def population(self) -> int:
        """How many entries come before the deviations."""
        return self.coefficients + sum(bool(g.prior) + bool(g.intercept) for _, g in self.groups)

    @cached_property
    def size(self) -> int:
        return max(part.stop for part in self._slices.values())

    def predictors(self, name: str) -> dict[str, Floats]:
        """By pattern."""
        return {
            k: each.values[self.pattern_rows] for k, each in self.linear[name].predictors.items()
        }

    def _placed(self, matrix: Any, part: str | GroupEffect) -> Any:
        found = sparse.coo_array(matrix)
        places = found.row, found.col + self.of(part).start
        return sparse.csr_array((found.data, places), shape=(matrix.shape[0], self.size))

    def parts(self, name: str, setting: Mapping[str, float] | None = None) -> Iterator[Any]:
        """The offset by pattern, then [pattern, entry] for the coefficients and for each group.

        `setting` puts some predictors at one value in every pattern.
        """
        linear, patterns = self.linear[name], len(self.pattern_rows)
        values = {**self.predictors(name), **(setting or {})}
        design = linear.matrix(values, patterns)
        yield design @ linear.prior_mean
        yield self._placed(np.round(design @ linear.prior_factor, 12), name)
        for group in linear.groups:
            member = group.member_of_row[self.pattern_rows]
            entries = group.column(values, patterns) * (member >= 0)
            places, shape = (
                (np.arange(patterns), np.maximum(member, 0)),
                (patterns, len(group.members)),
            )
            yield self._placed(sparse.coo_array((entries, places), shape=shape), group)

    def matrix(self, name: str, setting: Mapping[str, float] | None = None) -> tuple[Floats, Any]:
        """A parameter's scaled value by pattern is the first plus the second times the vector."""
        offset, first, *others = self.parts(name, setting)
        return offset, sum(others, first)

    def with_new_members(
        self, draws: Floats, groups: Iterable[GroupEffect], rng: np.random.Generator
    ) -> Floats:
        """[draw, entry], in which the deviations of these groups are drawn afresh."""
        draws = draws.copy()
        for group in groups:
            sd = np.exp(draws[:, [self.log_sd(group)]]) if group.prior else 1
            draws[:, self.of(group)] = sd * rng.standard_normal((len(draws), len(group.members)))
            draws[:, self.of(group)] += self.expected(draws, group)
        return draws

    def draw_from_prior(self, rng: np.random.Generator, draws: int) -> Floats:
        vectors = rng.standard_normal((draws, self.size))
        for _, group in self.groups:
            if group.prior:
                sd = group.prior.draw(rng, draws)
                vectors[:, self.log_sd(group)] = np.log(sd)
                vectors[:, self.of(group)] *= sd[:, None]
                vectors[:, self.of(group)] += self.expected(vectors, group)
        return vectors
