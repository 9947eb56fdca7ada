"""How well each setting predicts each person's choices."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from whodecides._support.checks import require
from whodecides._support.streams import stream_key
from whodecides.learning.ibl.matching import Measure
from whodecides.learning.tracing.histories import History
from whodecides.learning.tracing.model import DEFAULTS, DRAWS, PARAMETERS, TracedModel, model_of
from whodecides.learning.tracing.replay import Replay, Tables, replay, tables_for

_MOST_LANES = 2**19  # decays × draws × options in one call, which bounds its memory
_MOST_DECAYS = 512
_MOST_ROWS = 20_000_000


class Scores(NamedTuple):
    """Sums over the trials of each block, by [person, block, setting]."""

    trials: NDArray[np.float64]
    """By [person, block]."""
    predicted: NDArray[np.float64]
    tied: NDArray[np.float64]
    log_likelihood: NDArray[np.float64]


def traced_trials(history: History) -> NDArray[np.int64]:
    """Their places after the known ones."""
    return np.flatnonzero(history.choices[history.known :] >= 0)


def block_members(history: History, blocks: int) -> list[NDArray[np.int64]]:
    return np.array_split(traced_trials(history), blocks)


def _with_lapse(history: History, probability: NDArray[Any], lapse: float) -> NDArray[Any]:
    options = np.maximum(history.offered[history.known :].sum(axis=1), 1)
    return (1 - lapse) * probability + lapse / options[:, None, None]


def replays(
    model: TracedModel, digest: Any, every_option: bool, label: str = "Tracing"
) -> Iterator[tuple[Any, ...]]:
    """Each (person, setting of `model.blends()`, slice of decays, `digest` of that replay)."""
    people, decays = model.histories.people, model.axes["decay"]
    longest = max(len(each.choices) for each in people)
    draws = model.draws if model.axes["noise"][-1] else 1
    step = max(
        1, min(_MOST_DECAYS, _MOST_LANES // (draws * max(len(each.options) for each in people)))
    )
    spans = [slice(first, first + step) for first in range(0, len(decays), step)]
    keys = [stream_key(model.seed, "tracing", str(name)) for name in model.histories.participants]

    def jobs() -> Iterator[tuple[int, int, slice, Tables]]:
        for blend, setting in enumerate(model.blends()):
            for span in spans:
                tables = tables_for(setting, decays[span], longest, model.draws, model.seed)
                yield from ((person, blend, span, tables) for person in range(len(people)))

    def work(job: tuple[int, int, slice, Tables]) -> tuple[Any, ...]:
        person, blend, span, tables = job
        found, stuck = replay(people[person], tables, keys[person], every_option)
        if stuck:
            raise model.unmatched(person, *stuck)
        return person, blend, span, digest(people[person], found)

    count = len(people) * len(spans) * math.prod(model.shape[:-2])
    return model.across_threads(label, work, jobs(), count)


class Tally:
    """Gathers the `Scores` of a model from its replays."""

    def __init__(self, model: TracedModel, blocks: int) -> None:
        self._model, self._blocks, people = model, blocks, len(model.histories.people)
        self._sums = np.empty((3, people, blocks, math.prod(model.shape[:-2]), *model.shape[-2:]))

    def summed(self, history: History, chosen: Replay) -> NDArray[np.float64]:
        """From a replay of just the chosen options."""
        chances = [_with_lapse(history, chosen.probability, p) for p in self._model.axes["lapse"]]
        with np.errstate(divide="ignore"):
            parts = chosen.agreement, chosen.tied, np.log(np.hstack(chances))
        blocks = block_members(history, self._blocks)
        return np.array(
            np.broadcast_arrays(*([p[own].sum(axis=0) for own in blocks] for p in parts))
        )

    def add(self, person: int, blend: int, span: slice, sums: NDArray[np.float64]) -> None:
        self._sums[:, person, :, blend, :, span] = sums

    @property
    def scores(self) -> Scores:
        people = self._model.histories.people
        trials = [list(map(len, block_members(each, self._blocks))) for each in people]
        return Scores(
            np.array(trials, float), *self._sums.reshape(3, len(people), self._blocks, -1)
        )


def scores_of(model: TracedModel, blocks: int, label: str = "Tracing") -> Scores:
    tally = Tally(model, blocks)
    for found in replays(model, tally.summed, False, label):
        tally.add(*found)
    return tally.scores


def score_table(model: TracedModel, scores: Scores) -> pd.DataFrame:
    settings, trials = model.settings(), scores.trials.sum(axis=1)
    people, size = len(trials), len(settings)
    return pd.DataFrame(
        {"participant": pd.Series(model.histories.participants).repeat(size).to_numpy()}
        | {name: np.tile(settings[name], people) for name in PARAMETERS}
        | {
            "trials": np.repeat(trials.astype(int), size),
            "agreement": (scores.predicted.sum(axis=1) / trials[:, None]).ravel(),
            "ties": scores.tied.sum(axis=1).ravel(),
            "log_likelihood": scores.log_likelihood.sum(axis=1).ravel(),
        }
    )


def trial_table(model: TracedModel) -> pd.DataFrame:
    histories, settings = model.histories, model.settings()
    rows = sum(each.offered.sum() for each in histories.people) * len(settings)
    require(rows <= _MOST_ROWS, f"`per_trial` would give {rows:,} rows. Ask for fewer settings.")
    numbered = np.arange(len(settings)).reshape(-1, *model.shape[-2:])
    parts = []
    for person, blend, span, found in replays(model, lambda _, found: found, every_option=True):
        history = histories.people[person]
        trial, option, decay = at = np.nonzero(~np.isnan(found.values))
        for index, lapse in enumerate(model.axes["lapse"]):
            keys = [
                np.full(len(trial), person),
                numbered[blend, index, span][decay],
                trial,
                history.options[option],
            ]
            chosen = history.choices[history.known + trial] == option
            row = histories.rows[person].start + history.known + trial
            probability = _with_lapse(history, found.probability, lapse)[at]
            parts.append([*keys, row, chosen, found.values[at], probability])
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    order = np.lexsort(columns[3::-1])
    _, setting, trial, option, row, chosen, value, probability = (c[order] for c in columns)
    table = histories.table
    return pd.DataFrame(
        {"participant": table["participant"].to_numpy()[row]}
        | {name: settings[name].to_numpy()[setting] for name in PARAMETERS}
        | {
            "trial": table["trial"].to_numpy()[row] if "trial" in table else trial + 1,
            "option": pd.Series(histories.options).to_numpy()[option],
            "chosen": chosen,
            "blended_value": value,
            "probability": probability,
        }
    )


def trace(
    choices: pd.DataFrame,
    *,
    attributes: Sequence[str] | None = None,
    similarity: Mapping[str, Measure] | None = None,
    weights: Mapping[str, float] | None = None,
    known: ArrayLike | None = None,
    options: Sequence[Hashable] | str | pd.DataFrame | None = None,
    afresh: str | None = None,
    delay: int | str = 0,
    decay: ArrayLike = DEFAULTS["decay"],
    noise: ArrayLike = DEFAULTS["noise"],
    temperature: ArrayLike | None = None,
    mismatch_penalty: ArrayLike | None = None,
    default_utility: ArrayLike | None = None,
    choice_temperature: ArrayLike = DEFAULTS["choice_temperature"],
    lapse: ArrayLike = DEFAULTS["lapse"],
    draws: int = DRAWS,
    seed: int = 0,
    threads: int | None = None,
    show_progress: bool = False,
    per_trial: bool = False,
) -> pd.DataFrame:
    """Model tracing: on each trial an IBL model predicts, then stores what the person did.

    Each parameter is a number or a list, and every combination is traced, in float64 and keeping
    every use. The probability of a choice is the share of `draws` of the activation noise in which
    its blended value is highest. Tied options share a draw. With the chance `lapse`, the person
    instead picks at random.

    Args:
        choices: A row for each trial, with `participant`, `trial`, `choice`, `outcome` and any
            attributes. `trial` gives the order, and the clock ticks once a row. A row without a
            choice is not scored, and one without an outcome is not stored.
        attributes: Columns that describe the situation and must match exactly.
        similarity: Columns that match in part, each with its measure from 0 to 1: a function of two
            values, a matrix that the column's numbers index, a DataFrame labelled with its values,
            or True for equality. `choice` matches exactly unless it is among them.
        weights: By such a column, a factor on its penalty. By default 1.
        known: True for each row that is in memory from time 0, and is not predicted.
        options: What could be chosen: a list, or the name of a column with a list for each trial.
            By default it is worked out from the choices. A table has a row for each option of each
            trial: that trial's position as `row`, the `option`, any attributes of its own, and its
            payoff as `forgone` if that was shown, or as `unseen`.
        afresh: A column at each change of which memory starts afresh.
        delay: After how many more trials an outcome is seen, or a column that says so.
        decay: d: a use of age t adds t^-d to its instance's strength.
        noise: σ, the scale of the logistic noise on each activation.
        temperature: τ of blending. None means σ√2.
        mismatch_penalty: What a similarity of 0 takes off an activation.
        default_utility: The outcome of an instance that is stored, at time 0, for an option that
            matches none.
        choice_temperature: Above 0, a softmax of the blended values over this number replaces
            taking the highest. It is in the units of the outcomes.
        lapse: The chance of a random choice. At 0, a choice that no draw makes has a log-likelihood
            of −∞.
        draws: How often the noise is drawn on each trial. All settings share these draws.
        seed: Fixes them.
        threads: How many to use. None takes every core. The result does not depend on it.
        show_progress: Whether to show a progress bar.
        per_trial: Return each trial's blended values in place of the scores.

    Returns:
        A row for each participant and setting: `participant`, the seven parameters, `trials`,
        `agreement`, `ties` and `log_likelihood`. `agreement` is the share of choices whose option
        had the highest value, with a tie of two as half. `ties` counts trials with a tie for the
        highest. Under noise, both are means over the draws. With `per_trial`, there is a row for
        each trial and option too: `trial`, `option`, `chosen`, `blended_value` and `probability`.
    """
    given = {
        name: value for name, value in locals().items() if name not in ("choices", "per_trial")
    }
    model = model_of(choices, given)
    return trial_table(model) if per_trial else score_table(model, scores_of(model, 1))
