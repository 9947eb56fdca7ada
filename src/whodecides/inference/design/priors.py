"""Priors that the user sets, and the default ones, which do not depend on a predictor's units."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from whodecides._support.arrays import Floats
from whodecides._support.errors import InputError
from whodecides.trials.names import quoted

_STATEMENT = re.compile(r"\s*(\w+)\s*(?::(.*))?~\s*(\w+)\s*\(([^()]*)\)\s*", re.DOTALL)
_ARGUMENTS = {"normal": 2, "gamma": 2, "exponential": 1, "halfnormal": 1}
_EXAMPLES = (
    "Write it as 'cost ~ normal(0.1, 0.2)', 'cost: price ~ normal(0, 0.05)' or "
    "'cost: sd(1 | item) ~ halfnormal(0.1)'."
)


@dataclass(frozen=True)
class SdPrior:
    """A Gamma, or with `half_normal` the size of a normal with that SD."""

    shape: float = 1
    rate: float = 0
    half_normal: float = np.inf

    @classmethod
    def with_mean(cls, mean: float) -> "SdPrior":
        """The default. Its density falls to 0 at an SD of 0."""
        return cls(2, 2 / mean)

    def scaled(self, factor: float) -> "SdPrior":
        return SdPrior(self.shape, self.rate / factor, self.half_normal * factor)

    @property
    def typical(self) -> float:
        return self.shape / self.rate if self.rate else self.half_normal

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        if self.rate:
            return rng.gamma(self.shape, 1 / self.rate, size)
        return np.abs(rng.normal(0, self.half_normal, size))


@dataclass(frozen=True)
class Statement:
    text: str
    parameter: str
    target: str
    """Empty for the typical value."""
    family: str
    numbers: tuple[float, ...]

    @property
    def sd_prior(self) -> SdPrior:
        if self.family == "halfnormal":
            return SdPrior(half_normal=self.numbers[0])
        return SdPrior(*self.numbers) if self.family == "gamma" else SdPrior(1, self.numbers[0])


def parse_prior(text: str) -> Statement:
    problem = f"The prior {quoted(text)}"
    if not (found := _STATEMENT.fullmatch(text)):
        raise InputError(f"{problem} cannot be read. {_EXAMPLES}")
    target, family = (found[2] or "").strip(), found[3].lower().replace("_", "")
    target = "sd(1 | participant)" if target == "sd" else target
    allowed = [name for name in _ARGUMENTS if (name != "normal") == target.startswith("sd(")]
    if family not in allowed:
        raise InputError(f"{problem} must be {' or '.join(allowed)}. {_EXAMPLES}")
    try:
        numbers = tuple(float(part.replace("−", "-")) for part in found[4].split(","))
    except ValueError:
        numbers = ()
    positive = numbers[family == "normal" :]
    if len(numbers) != _ARGUMENTS[family] or not np.isfinite(numbers).all() or min(positive) <= 0:
        raise InputError(
            f"{problem} needs {_ARGUMENTS[family]} number(s), and a positive SD, shape or rate. "
            f"{_EXAMPLES}"
        )
    return Statement(text, found[1], target, family, numbers)


def coefficient_prior(
    own: Floats,
    standard: Sequence[Floats],
    typical: tuple[float, float],
    effect_sd: float,
    chosen: Mapping[int, tuple[float, ...]],
) -> tuple[Floats, Floats]:
    """The mean m and factor L of the coefficients' prior, which is m + L × standard normals.

    Args:
        own: The design matrix, of full rank.
        standard: Versions of it without units. The first that spans the same columns is used,
            and its coefficients get independent normal priors.
        typical: The mean and SD for a column of ones.
        effect_sd: The SD for any other.
        chosen: A mean and SD by column of `own`, which take the place of that.
    """
    size = np.abs(own).max(axis=0)
    for candidate in standard:
        to_own = np.linalg.lstsq(own / size, candidate, rcond=1e-14)[0] / size[:, None]
        if np.allclose(own @ to_own, candidate, atol=1e-5):
            break
    ones = np.asarray(np.isclose(candidate, 1).all(axis=0))
    centres, sds = np.where(ones, typical[0], 0), np.where(ones, typical[1], effect_sd)
    mean, factor = to_own @ centres, to_own * sds
    if not chosen:
        return mean, factor
    count = len(mean)
    factor = np.hstack([factor, np.zeros_like(factor)])
    for column, (centre, sd) in chosen.items():
        mean[column], factor[column] = centre, sd * np.eye(2 * count)[count + column]
    if ones[0] and (own[:, 0] == 1).all() and 0 not in chosen:  # the typical value keeps its prior
        average = np.linalg.inv(to_own)[0, 1:]
        mean[0] = typical[0] - average @ mean[1:]
        factor[0] = typical[1] * np.eye(2 * count)[count] - average @ factor[1:]
    return mean, np.linalg.qr(factor.T).R.T
