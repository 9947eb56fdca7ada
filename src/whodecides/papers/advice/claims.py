"""The claims of Kumar et al. (2021), and the rule that decides each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from whodecides._support.arrays import Flags, Floats
from whodecides._support.streams import stream
from whodecides.advice.settings import PAPER_MODELS, AdviceSettings
from whodecides.papers.advice.study import by_person, opening_and_close
from whodecides.papers.claims import RESAMPLES, Claim, Estimate, above_zero, bootstrap, judge
from whodecides.trials.rates import wilson_interval

Tables = Mapping[str, pd.DataFrame]
EARLY_TRIALS = 5
PEOPLES_ACCURACY = 0.69
NOISE_THAT_MATCHES_PEOPLE = 0.2895

_judge = partial(judge, "advice")


@dataclass(frozen=True)
class _Resampler:
    seed: int
    resamples: int

    def __call__(
        self, name: str, people: Floats, statistic: Callable[..., float] = np.mean
    ) -> Estimate:
        """Over participants, leaving out those for whom the measure does not exist."""
        rng = stream(self.seed, "advice", "claim", name)
        return bootstrap(people[np.isfinite(people)], rng, statistic, self.resamples)


def _rates(table: pd.DataFrame, column: str) -> Floats:
    return np.nanmean(by_person(table, column), axis=1)


def _accuracy(
    table: pd.DataFrame, settings: AdviceSettings, estimate: _Resampler
) -> Iterator[Claim]:
    ai, own = _rates(table, "advice_correct"), _rates(table, "own_correct")
    yield _judge(
        "The AI is right 81 % of the time",
        paper="0.81",
        estimate=estimate("ai", ai),
        holds=None,
        rule="Share of right advice on all trials. It is an input, so it cannot be tested.",
        note="The adviser's default `scale` was chosen to give 0.81.",
    )
    noise = settings.perceptual_noise
    calibrated = settings.replay or abs(noise - NOISE_THAT_MATCHES_PEOPLE) < 0.005
    yield _judge(
        "People's first answers are right 69 % of the time",
        paper="0.69",
        estimate=estimate("own", own),
        holds=None if calibrated else lambda e: e.low <= PEOPLES_ACCURACY <= e.high,
        bars=(),
        rule="Share of right first answers. The interval must contain 0.69. Not testable if the "
        "noise is set to give 0.69, or if real outcomes are replayed.",
        note=f"It follows from an input, the perceptual noise of {noise:g}. The paper gives 0.2; "
        f"{NOISE_THAT_MATCHES_PEOPLE} would give 0.69.",
    )
    yield _judge(
        "The AI beats the person",
        paper="0.12 (0.81 against 0.69)",
        estimate=estimate("gap", ai - own),
        holds=None,
        rule="The AI's accuracy minus that of first answers. Both follow from inputs, so it cannot "
        "be tested.",
        note="The inputs are the adviser's accuracy and the perceptual noise.",
    )


def _falls(model: str, table: pd.DataFrame, estimate: _Resampler) -> Claim:
    opening, close = opening_and_close(by_person(table, "asked"))
    return _judge(
        f"Asking falls over time ({model})",
        paper="falls; by 0.27 in the real people",
        estimate=estimate(f"falls {model}", opening - close),
        holds=above_zero,
        rule="Ask rate in the first twelfth of the session minus that in the last sixth (20 and 40 "
        "trials of 240). The interval must lie above 0.",
        note=f"From {opening.mean():.2f} to {close.mean():.2f}.",
    )


def _people_differ(table: pd.DataFrame, estimate: _Resampler) -> Claim:
    rates = _rates(table, "asked")
    chance = 0.5 / np.sqrt(len(table) / len(rates))
    return _judge(
        "Identical priors give widely different people",
        paper="strongly diverging; SD 0.33 in the real people",
        estimate=estimate("spread", rates, np.std),
        holds=lambda e: e.low > 3 * chance,
        bars=[3 * chance],
        rule="SD of people's ask rates under `basic`. The interval must lie above three times the "
        "largest SD that asking at one shared rate could give (0.5 / √trials).",
        note=f"The bar is {3 * chance:.3f}. Rates span {rates.min():.2f} to {rates.max():.2f}.",
    )


def _difference_of_shares(first: Flags, second: Flags) -> Estimate:
    """With Newcombe's interval, which unlike a bootstrap has a width at shares of 0 and 1."""
    if not (len(first) and len(second)):
        return Estimate()
    counts, sizes = np.array([first.sum(), second.sum()]), np.array([len(first), len(second)])
    shares, (low, high) = counts / sizes, wilson_interval(counts, sizes)
    gap, down, up = shares[0] - shares[1], shares - low, high - shares
    return Estimate(gap, gap - np.hypot(down[0], up[1]), gap + np.hypot(up[0], down[1]))


def _one_error(table: pd.DataFrame) -> Claim:
    asked = by_person(table, "asked") == 1
    first = by_person(table, "advice_correct")[np.arange(len(asked)), asked.argmax(axis=1)]
    asks = asked.sum(axis=1)
    misled, helped = (asks[(asks > 0) & (first == outcome)] == 1 for outcome in (0, 1))
    return _judge(
        "One early wrong advice can end asking",
        paper="shown for one simulated person",
        estimate=_difference_of_shares(misled, helped),
        holds=above_zero,
        rule="Under `basic`, the share who never ask again among those whose first advice was "
        "wrong, minus that among those whose first advice was right. The interval (Newcombe's) "
        "must lie above 0.",
        note=f"{misled.sum()} of {len(misled)} against {helped.sum()} of {len(helped)}.",
    )


def _cost_alone(tables: Tables, estimate: _Resampler) -> Claim:
    spared = np.nanmin(by_person(tables["basic"], "advice_correct")[:, :EARLY_TRIALS], axis=1) == 1
    costly, free = (
        opening_and_close(by_person(tables[name], "asked"))[1][spared] == 0
        for name in ("basic", "basic_no_cost")
    )
    return _judge(
        "Cost alone can end asking, without an early error",
        paper="predicted",
        estimate=estimate("cost", costly.astype(float) - free),
        holds=above_zero,
        rule=f"Among sessions whose AI is right on the first {EARLY_TRIALS} trials, the share with "
        "no asking in the last sixth under `basic`, minus that share in the same sessions at no "
        "cost. The interval must lie above 0.",
        note=f"{costly.sum()} of {len(costly)} stop, against {free.sum()} at no cost.",
    )


def _confidence(table: pd.DataFrame, estimate: _Resampler) -> Iterator[Claim]:
    def high_minus_low(column: str) -> Floats:
        low, high = (
            table[column]
            .where(table["confidence"] == level)
            .groupby(pd.factorize(table["participant"])[0])
            .mean()
            for level in ("low", "high")
        )
        return (high - low).to_numpy()

    yield _judge(
        "Confidence tracks accuracy",
        paper="0.23 in the real people",
        estimate=estimate("tracks", high_minus_low("own_correct")),
        holds=above_zero,
        rule="Each person's accuracy at high confidence minus that at low. The interval of the "
        "mean must lie above 0.",
    )
    yield _judge(
        "People ask more when unsure",
        paper="0.49 in the real people",
        estimate=estimate("unsure", -high_minus_low("asked")),
        holds=above_zero,
        rule="Under `difficulty`, each person's ask rate at low confidence minus that at high. "
        "The interval of the mean must lie above 0.",
    )


def advice_claims(
    settings: AdviceSettings, seed: int, tables: Tables, resamples: int = RESAMPLES
) -> list[Claim]:
    """The verdicts on `tables`, which are those of `advice.study.study_tables`."""
    estimate = _Resampler(seed, resamples)
    return [
        *_accuracy(tables["basic"], settings, estimate),
        *(_falls(model, tables[model], estimate) for model in PAPER_MODELS),
        _people_differ(tables["basic"], estimate),
        _one_error(tables["basic"]),
        _cost_alone(tables, estimate),
        *_confidence(tables["difficulty"], estimate),
    ]
