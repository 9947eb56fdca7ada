"""The statistics by which a group of people is compared with the paper's participants."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from whodecides._support.arrays import Floats
from whodecides._support.progress import Advance, unwatched
from whodecides._support.streams import stream, stream_key
from whodecides.advice.models.asking import AskingModel
from whodecides.advice.models.bandits import Difficulty
from whodecides.advice.settings import AdviceSettings
from whodecides.advice.simulation import GROUP_SIZE, Play, play
from whodecides.advice.task.dots import CONFIDENCE_LEVELS
from whodecides.advice.task.sessions import Sessions, draw_sessions
from whodecides.inference.model import Parameter
from whodecides.papers.population.settings import TRAIT_SCALES, PopulationSettings

PEOPLE, TRIALS, OPENING, CLOSE = 40, 240, 20, 40
"""The published study's size, and the trials that count as its opening and its close."""

ASKING = ("ask_rate", "ask_rate_first_20", "ask_rate_last_40", "sd_between_people")
COUNTS = ("people_under_10_percent", "people_over_90_percent")
ASK_BY_CONFIDENCE = tuple(f"ask_rate_{level}_confidence" for level in CONFIDENCE_LEVELS)
ACCURACY = tuple(f"accuracy_{level}_confidence" for level in CONFIDENCE_LEVELS)
OVERALL_ACCURACY = "accuracy_overall"
FITTED = (*ASKING, *COUNTS, *ASK_BY_CONFIDENCE, OVERALL_ACCURACY)
HELD_OUT = ("changes_between_trials", *ACCURACY)
STATISTICS = (*FITTED, *HELD_OUT)
COMPARED = tuple(name for name in STATISTICS if name != OVERALL_ACCURACY)
"""The thirteen. Overall accuracy only calibrates perception, of which asking says little."""

PRECISION = np.array([1e-3] * len(ASKING) + [12**-0.5] * len(COUNTS) + [0.01] * 3 + [0.003])
"""The SD added to each fitted statistic: counts are whole, and rates were read off or rounded."""
SD_PRIOR_SHAPE = 2
"""A gamma prior of this shape keeps an SD off zero, where the bank would have nobody to offer."""
_MOST_SESSIONS = 5000  # drawing a session costs as much as playing it, so they are reused
_TAIL_DEGREES = 8
_FARTHEST_SD = 6

Traits = dict[str, Parameter]


def _of_asking(asks: Floats, opening: Floats, close: Floats, changes: Floats) -> list[Any]:
    rate = asks / TRIALS
    extremes = [10 * asks < TRIALS, 10 * asks > 9 * TRIALS]
    return [rate, opening / OPENING, close / CLOSE, rate**2, *extremes, changes / (TRIALS - 1)]


def tally(played: Play) -> Floats:
    """[person, tally]. A group's statistics depend only on the sum of its people's tallies."""
    asked = played.asked
    counts = (asked, asked[:OPENING], asked[-CLOSE:], asked[1:] != asked[:-1])
    levels = [played.confidence == level for level in range(len(CONFIDENCE_LEVELS))]
    by_level = [at & event for event in (True, asked, played.own_correct) for at in levels]
    asking = _of_asking(*(flags.sum(axis=0) for flags in counts))
    return np.column_stack([*asking, *(flags.sum(axis=0) for flags in by_level)]).astype(float)


def statistics(sums: Floats, people: int = PEOPLE) -> Floats:
    """[..., tally] summed over a group, to [..., statistic] in the order of `STATISTICS`."""
    rate, opening, close, squares, under, over, changes = np.moveaxis(sums[..., :7], -1, 0)
    trials, asks, right = np.split(sums[..., 7:], 3, axis=-1)
    sd = np.sqrt(np.maximum(squares - rate**2 / people, 0) / people)
    asking = np.stack([rate / people, opening / people, close / people, sd, under, over], axis=-1)
    overall = right.sum(axis=-1, keepdims=True) / trials.sum(axis=-1, keepdims=True)
    trials = np.maximum(trials, 1)
    parts = [asking, asks / trials, overall, changes[..., None] / people, right / trials]
    return np.concatenate(parts, axis=-1)


def published_statistics(
    by_participant: pd.DataFrame, by_confidence: pd.DataFrame, accuracy: float
) -> pd.Series:
    """From the two tables of those names in resources/kumar2021, and the overall accuracy."""
    counts = by_participant[["asks", "asks_first_20", "asks_last_40", "changes"]].to_numpy().T
    levels = by_confidence.set_index("confidence").loc[list(CONFIDENCE_LEVELS)]
    sums = [*np.sum(_of_asking(*counts), axis=1), 1, 1, 1, *levels["ask_rate"], *levels["accuracy"]]
    published = pd.Series(statistics(np.array(sums), len(by_participant)), index=STATISTICS)
    published[OVERALL_ACCURACY] = accuracy
    return published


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
