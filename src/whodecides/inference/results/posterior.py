"""A fit's draws, the values that follow from them, and whether they can be trusted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from whodecides._support.arrays import Floats
from whodecides.inference.design.linear import LINK_SD, GroupEffect
from whodecides.inference.likelihood.compiled import Likelihood
from whodecides.inference.problem import Problem
from whodecides.inference.results.convergence import convergence

MOST_RHAT = 1.01
FEWEST_EFFECTIVE_DRAWS = 400
MOST_DIVERGENT = 0.005
MOST_HIGH_PARETO_K = 0.01


def sampling_diagnostics(draws: Floats, diverging: Any) -> dict[str, Any]:
    """The worst over all the quantities of [chain, draw, quantity]."""
    rhat, bulk, tail = convergence(draws)
    return {
        "draws": diverging.size,
        "rhat": float(np.nan_to_num(rhat, nan=np.inf).max()),
        "ess_bulk": float(np.nan_to_num(bulk).min()),
        "ess_tail": float(np.nan_to_num(tail).min()),
        "divergences": int(diverging.sum()),
        "efficiency": float(np.clip(np.nan_to_num(bulk).mean() / diverging.size, 0.05, 1)),
    }


def shortfall(found: Mapping[str, Any]) -> float:
    """How many times as long the chains seem to need to be. R-hat less 1 falls as they grow."""
    effective = max(min(found["ess_bulk"], found["ess_tail"]), 1)
    return max(FEWEST_EFFECTIVE_DRAWS / effective, (found["rhat"] - 1) / (MOST_RHAT - 1))


def diverged(found: Mapping[str, Any]) -> bool:
    return found["divergences"] > MOST_DIVERGENT * found["draws"]


def sampling_problems(found: Mapping[str, Any]) -> list[str]:
    effective = min(found["ess_bulk"], found["ess_tail"])
    checks = {
        f"its chains disagree (R-hat {found['rhat']:.3f}, over {MOST_RHAT})": (
            found["rhat"] > MOST_RHAT
        ),
        f"it has too few effective draws ({effective:.0f}, under {FEWEST_EFFECTIVE_DRAWS})": (
            effective < FEWEST_EFFECTIVE_DRAWS
        ),
        f"{found['divergences']:,} of its {found['draws']:,} draws diverged": diverged(found),
    }
    return [problem for problem, failed in checks.items() if failed]


def problems(found: Mapping[str, Any]) -> list[str]:
    """Reasons to distrust a fit, in words."""
    high, trials = found.get("high_pareto_k", 0), found.get("trials", 0)
    unstable = f"LOO is unreliable on {high:,} of {trials:,} trials (Pareto k too high)"
    return sampling_problems(found) + [unstable] * (high > MOST_HIGH_PARETO_K * trials)


def thinned(draws: Floats, count: int) -> Floats:
    """At most so many along the first axis, spread evenly."""
    return draws[:: -(-len(draws) // count)]


@dataclass(frozen=True)
class Posterior:
    """Arrays are on each parameter's scale, and begin with [chain, draw]."""

    problem: Problem
    draws: Floats
    """Of the vector that `Layout` describes."""
    sample_stats: dict[str, Floats]
    length: int = 0
    """Of each chain, before it was thinned."""
    target_accept: float = np.nan
    restarted: bool = False
    """Whether divergences made the sampler start afresh."""
    jumped: bool = False
    """Whether the chains went on from NUTS, with jumps."""

    def some(self, count: int) -> Floats:
        """[draw, entry]: at most so many, spread evenly over the chains."""
        return thinned(self.draws.reshape(-1, self.draws.shape[2]), count)

    def inputs(
        self, likelihood: Likelihood, draws: Floats, setting: Mapping[str, float] | None = None
    ) -> Iterator[Floats]:
        """The likelihood's inputs at each of [draw, entry], perhaps with some predictors set."""
        parts = [self.problem.layout.matrix(name, setting) for name in likelihood.names]
        offset = np.concatenate([offset for offset, _ in parts])[likelihood.slots]
        matrix = sparse.vstack([matrix for _, matrix in parts], format="csr")[likelihood.slots]
        return (offset + matrix @ draw for draw in draws)

    def coefficients(self, name: str) -> Floats:
        """In the predictors' own units."""
        linear, standard = self.problem.layout.linear[name], self.problem.layout.of(name)
        return linear.prior_mean + self.draws[..., standard] @ linear.prior_factor.T

    def combination(self, name: str, weights: Floats) -> tuple[Floats, float]:
        """A weighted sum of coefficients, and the share of its prior variance that is gone."""
        draws = self.coefficients(name) @ weights
        prior = ((weights @ self.problem.layout.linear[name].prior_factor) ** 2).sum()
        return draws, max(1 - float(draws.var() / prior), 0)

    def typical(self, name: str, setting: Mapping[str, float] | None = None) -> Floats:
        """For the typical person, with other predictors at their average."""
        return self.coefficients(name) @ self.problem.layout.linear[name].matrix(setting or {})[0]

    def _link(self, group: GroupEffect) -> Any:
        return LINK_SD * self.draws[..., self.problem.layout.link(group)] if group.intercept else 0

    def sd(self, group: GroupEffect) -> Floats:
        own = np.exp(self.draws[..., self.problem.layout.log_sd(group)])
        return group.unit * own * np.hypot(1, self._link(group))

    def correlation(self, group: GroupEffect) -> Floats:
        """Of a slope with its group's intercept."""
        return self._link(group) / np.hypot(1, self._link(group))

    def deviations(self, group: GroupEffect) -> Floats:
        return group.unit * self.draws[..., self.problem.layout.of(group)]

    @cached_property
    def personal(self) -> dict[str, Floats]:
        """Parameters that are a person's own, for each of `Problem.units`: the mean over trials."""
        problem, unit = self.problem, self.problem.units[1]
        shape = unit.max() + 1, len(problem.layout.pattern_rows)
        places = unit, problem.pattern_of_row[problem.scored]
        average = sparse.csr_array((1 / np.bincount(unit)[unit], places), shape=shape)
        found, flat = {}, self.draws.reshape(-1, self.draws.shape[2])
        for name, parameter in problem.parameters.items():
            groups = problem.layout.linear[name].groups
            if parameter.spread or any(group.group == "participant" for group in groups):
                offset, matrix = problem.layout.matrix(name)
                values = average @ offset + flat @ (average @ matrix).T
                found[name] = values.reshape(*self.draws.shape[:2], -1)
        return found

    @cached_property
    def convergence(self) -> dict[str, Any]:
        """Over all that is reported: coefficients, SDs, each person's values and other groups."""
        layout = self.problem.layout
        reported = [self.coefficients(name) for name in self.problem.parameters]
        reported += [self.draws[..., layout.coefficients : layout.population]]
        reported += self.personal.values()
        reported += [self.deviations(g) for _, g in layout.groups if g.label != "1 | participant"]
        found = sampling_diagnostics(np.dstack(reported), self.sample_stats["diverging"])
        how = {
            "target_accept": self.target_accept,
            "restarted": self.restarted,
            "jumped": self.jumped,
        }
        return found | {"chain_length": self.length, **how}
