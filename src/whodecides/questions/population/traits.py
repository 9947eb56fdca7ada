"""A population of people who differ, and the groups of 40 that it gives.

People are independent given the population, so a bank of them is simulated once, with traits
spread widely. Any population's groups are then drawn from the bank by importance weights, far
faster than by simulating them. A pilot fit shows where a second, final bank should lie.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import stats

from whodecides.advice.arrays import Floats
from whodecides.advice.models.asking import AskingModel
from whodecides.advice.models.bandits import Difficulty
from whodecides.advice.models.parameters import Parameter
from whodecides.advice.play import play
from whodecides.advice.simulation import GROUP_SIZE
from whodecides.advice.task.sessions import Sessions, draw_sessions
from whodecides.progress import Advance, unwatched
from whodecides.questions.population.group_statistics import PEOPLE, TRIALS, statistics, tally
from whodecides.questions.population.settings import TRAIT_SCALES, PopulationSettings
from whodecides.settings.advice import AdviceSettings
from whodecides.streams import stream, stream_key

SD_PRIOR_SHAPE = 2
"""A gamma prior of this shape keeps an SD off zero, where the bank would have nobody to offer."""
_MOST_SESSIONS = 5000  # drawing a session costs as much as playing it, so they are reused
_TAIL_DEGREES = 8
_FARTHEST_SD = 6

Traits = dict[str, Parameter]


def traits_of(advice: AdviceSettings, settings: PopulationSettings) -> Traits:
    return {
        trait.name: Parameter(
            getattr(advice, trait.name) if trait.centre is None else trait.centre,
            trait.uncertainty,
            trait.spread,
            TRAIT_SCALES[trait.name],
        )
        for trait in settings.traits
    }


def _sessions(advice: AdviceSettings, seed: int, people: int) -> Sessions:
    size = advice.changed(participants=min(people, _MOST_SESSIONS), trials=TRIALS)
    return draw_sessions(size, seed)


def simulate_tallies(
    model: type[AskingModel],
    advice: AdviceSettings,
    people: int,
    traits: dict[str, Floats],
    seed: int,
    advance: Advance = unwatched,
) -> Floats:
    """[person, tally] of people who have `traits`, and `advice`'s values in all else."""
    sessions, shared, parts = _sessions(advice, seed, people), advice.model_dump(), []
    pool = sessions.truth.shape[1]
    rng = stream(seed, "population", "sessions")
    session = np.concatenate([rng.permutation(pool) for _ in range(0, people, pool)])[:people]
    for first in range(0, people, GROUP_SIZE):
        some = slice(first, first + GROUP_SIZE)
        values = shared | {name: column[some] for name, column in traits.items()}
        parts.append(tally(play(model, sessions.select(session[some]), values)))
        advance(len(parts[-1]))
    return np.concatenate(parts)


def natural(traits: Traits, scaled: Floats) -> dict[str, Floats]:
    """From [person, trait] on each trait's scale to the values that the model takes."""
    return {name: trait.to_natural(scaled[:, i]) for i, (name, trait) in enumerate(traits.items())}


@dataclass(frozen=True)
class Bank:
    scaled: Floats
    """[person, trait]"""
    log_density: Floats
    """Of the wide distribution that the traits were drawn from."""
    tallies: Floats

    @cached_property
    def _powers(self) -> Floats:
        return np.vstack([self.scaled.T**2, self.scaled.T, self.log_density])

    def weights(self, mean: Floats, sd: Floats) -> Floats:
        """How likely each person is to be drawn from this population, up to a constant."""
        log_weights = np.r_[-0.5 / sd**2, mean / sd**2, -1] @ self._powers
        return np.exp(np.maximum(log_weights - log_weights.max(), -60))

    def effective_people(self, mean: Floats, sd: Floats) -> float:
        weights = self.weights(mean, sd)
        return float(weights.sum() ** 2 / np.sum(weights**2))

    def sampler(self, groups: int, rng: np.random.Generator) -> Callable[[Floats, Floats], Floats]:
        """A function from a population to [group, statistic], with its randomness fixed."""
        # Sorted, evenly spaced draws make the search quick and the mean of the groups precise.
        draws = (np.arange(groups * PEOPLE) + rng.random()) / (groups * PEOPLE)
        members = rng.permutation(len(draws)).reshape(PEOPLE, groups)

        def sample(mean: Floats, sd: Floats) -> Floats:
            cumulative = np.cumsum(self.weights(mean, sd))
            people = np.searchsorted(cumulative, draws * cumulative[-1])
            return statistics(self.tallies.take(people[members], axis=0).sum(axis=0))

        return sample

    def to_table(self, traits: Traits) -> pd.DataFrame:
        tallies = pd.DataFrame(self.tallies).add_prefix("tally_")
        people = pd.DataFrame(self.scaled, columns=list(traits))
        return pd.concat([people.assign(log_density=self.log_density), tallies], axis=1)

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        values, middle = table.to_numpy(dtype=float), list(table).index("log_density")
        return cls(values[:, :middle], values[:, middle], values[:, middle + 1 :].copy())


def simulate_bank(
    advice: AdviceSettings,
    traits: Traits,
    people: int,
    seed: int,
    pilot: pd.DataFrame | None = None,
    advance: Advance = unwatched,
) -> Bank:
    """People about as varied as the priors allow, or a `pilot` posterior, with heavy tails."""
    if pilot is None:
        centres = np.array([trait.centre for trait in traits.values()])
        widths = np.array([np.hypot(trait.uncertainty, trait.spread) for trait in traits.values()])
    else:
        means, sds = means_and_sds(traits, pilot)
        centres, widths = means.mean(axis=0), np.sqrt(means.var(axis=0) + np.mean(sds**2, axis=0))
        seed = stream_key(seed, "population", "after the pilot")
    wide = stats.t(_TAIL_DEGREES)
    edge = wide.cdf(-_FARTHEST_SD)
    shares = stream(seed, "population", "bank").uniform(edge, 1 - edge, (people, len(traits)))
    standard = wide.ppf(shares)
    scaled, key = centres + widths * standard, stream_key(seed, "population", "bank people")
    tallies = simulate_tallies(Difficulty, advice, people, natural(traits, scaled), key, advance)
    return Bank(scaled, wide.logpdf(standard).sum(axis=1), tallies)


def means_and_sds(traits: Traits, posterior: pd.DataFrame) -> tuple[Floats, Floats]:
    """Two arrays of [draw, trait]."""
    return (
        posterior[[f"{name}_mean" for name in traits]].to_numpy(),
        posterior[[f"{name}_sd" for name in traits]].to_numpy(),
    )


def _by_group(tallies: Floats) -> Floats:
    return statistics(tallies.reshape(-1, PEOPLE, tallies.shape[1]).sum(axis=1))


def predict_alike(
    model: type[AskingModel],
    advice: AdviceSettings,
    groups: int,
    seed: int,
    advance: Advance = unwatched,
) -> Floats:
    """[group, statistic] when everyone has the same parameters, as in the paper."""
    key = stream_key(seed, "population", "predicted people")
    return _by_group(simulate_tallies(model, advice, groups * PEOPLE, {}, key, advance))


def draws_for_groups(posterior: pd.DataFrame, groups: int) -> pd.DataFrame:
    """One draw for each group, spread evenly over the chains."""
    return posterior.iloc[np.arange(groups) * len(posterior) // groups]


def predict_population(
    advice: AdviceSettings,
    traits: Traits,
    draws: pd.DataFrame,
    seed: int,
    advance: Advance = unwatched,
) -> Floats:
    """[group, statistic], one group for each draw. They are simulated afresh, without the bank."""
    mean, sd = (part.repeat(PEOPLE, axis=0) for part in means_and_sds(traits, draws))
    people = natural(traits, stream(seed, "population", "traits").normal(mean, sd))
    key = stream_key(seed, "population", "predicted people")
    return _by_group(simulate_tallies(Difficulty, advice, len(mean), people, key, advance))
