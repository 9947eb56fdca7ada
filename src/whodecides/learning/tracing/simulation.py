"""IBL agents that face the trials which people faced, and make their own choices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from whodecides._support.checks import require, shown
from whodecides._support.compiled import inlined, kernel
from whodecides._support.errors import InputError
from whodecides._support.streams import stream, stream_key
from whodecides.learning.randomness import Counter, mix, uniform
from whodecides.learning.tracing.fits import BLOCKS, fits_of
from whodecides.learning.tracing.histories import History, numbers_in, require_columns
from whodecides.learning.tracing.model import Setting, TracedModel, model_of, resolved
from whodecides.learning.tracing.replay import (
    NO_MATCH,
    TIE,
    Instances,
    match,
    remember,
    room_for,
    start,
)
from whodecides.learning.tracing.scores import scores_of

Payoffs: TypeAlias = pd.DataFrame | Sequence[str] | None
_NOISE, _TEMPERATURE, _PENALTY, _DEFAULT, _CHOICE_TEMPERATURE, _LAPSE, _DECAY = range(7)


@dataclass(frozen=True)
class Pools:
    """The outcomes from which each option's is drawn on each trial."""

    outcomes: NDArray[np.float64]
    spans: NDArray[np.int64]
    """The start and the length of a pool, by [row of the histories, option]."""
    borrowed: float
    """The share of pools that hold the option's outcomes from anywhere, for lack of their own."""


def pools_of(model: TracedModel, payoffs: Payoffs) -> Pools:
    histories, table = model.histories, model.histories.table
    if isinstance(payoffs, pd.DataFrame):
        source, keys = payoffs, [name for name in payoffs if name not in ("choice", "outcome")]
        require_columns("payoffs", source, ["choice", "outcome"])
    else:
        listed = [payoffs] if isinstance(payoffs, str) else payoffs
        source, keys = table, list(histories.attributes if listed is None else listed)
    require_columns("choices", table, keys)
    outcomes = numbers_in(source, "outcome", lambda row: f"`payoffs`, row {source.index[row]}")
    numbers = {option: number for number, option in enumerate(histories.options)}
    option, options = np.array([numbers.get(each, -1) for each in source["choice"]]), len(numbers)
    both = pd.concat([source[keys], table[keys]], ignore_index=True)
    cell = (
        both.groupby(keys, dropna=False).ngroup().to_numpy() if keys else np.zeros(len(both), int)
    )
    usable, cells = (option >= 0) & ~np.isnan(outcomes), cell.max() + 1
    pool, outcomes = (option * cells + cell[: len(source)])[usable], outcomes[usable]
    order = np.lexsort((outcomes, pool))
    sizes = np.bincount(pool, minlength=options * cells).reshape(options, cells)
    if not sizes.any(axis=1).all():
        missing = histories.options[sizes.any(axis=1).argmin()]
        raise InputError(
            f"To simulate, the option {shown(missing)} needs outcomes. Give `payoffs`."
        )
    starts = (sizes.cumsum() - sizes.ravel()).reshape(sizes.shape)
    own = np.stack([starts, sizes], axis=-1)[:, cell[len(source) :]].swapaxes(0, 1)
    anywhere = np.stack([starts[:, 0], sizes.sum(axis=1)], axis=-1)
    empty, offered = own[..., 1] == 0, np.vstack([each.offered for each in histories.people])
    spans = np.ascontiguousarray(np.where(empty[..., None], anywhere, own), np.int64)
    return Pools(outcomes[order], spans, float(empty[offered].mean()))


@inlined
def _noisy_value(
    memory: Instances, count: int, now: int, powers: Any, setting: Any, counter: Counter
) -> float:
    """`memory.gaps` ends up holding the activations."""
    anchor, peak = memory.outcomes[memory.matched[0]], -math.inf
    if count == 1:
        return anchor
    for index in range(count):
        strength, use = 0.0, memory.newest_use[memory.matched[index]]
        while use >= 0:
            strength, use = strength + powers[now - memory.times[use]], memory.earlier_use[use]
        activation = math.log(strength) - setting[_PENALTY] * memory.gaps[index]
        if setting[_NOISE]:
            draw = uniform(counter) + 2.0**-54
            activation += setting[_NOISE] * math.log(draw / max(1 - draw, 2.0**-54))
        memory.gaps[index], peak = activation, max(peak, activation)
    total = difference = 0.0
    for index in range(count):
        weight = math.exp((memory.gaps[index] - peak) / setting[_TEMPERATURE])
        total += weight
        difference += weight * (memory.outcomes[memory.matched[index]] - anchor)
    return anchor + difference / total


@inlined
def _pick(values: Any, offered: Any, setting: Any, margin: float, counter: Counter) -> int:
    """`values` ends up holding running sums of the options' weights."""
    top, total, lapses = -math.inf, 0.0, uniform(counter) < setting[_LAPSE]
    for option in range(len(values)):
        top = max(top, values[option]) if offered[option] else top
    for option in range(len(values)):
        if offered[option] and setting[_CHOICE_TEMPERATURE] and not lapses:
            total += math.exp((values[option] - top) / setting[_CHOICE_TEMPERATURE])
        elif offered[option]:
            total += lapses or values[option] >= top - margin
        values[option] = total
    draw, choice = uniform(counter) * total, 0
    while choice < len(values) - 1 and values[choice] <= draw:
        choice += 1
    return choice


@kernel
def _simulate(
    history: History, settings: Any, key: int, pool: Any, spans: Any, choices: Any, outcomes: Any
) -> tuple[int, int]:
    """Fills [setting, run, row]. Trials that the person missed, or got no feedback on, stay so."""
    memory, values = room_for(history), np.empty(len(history.option_gaps))
    counter = np.zeros(1, np.uint64)
    for number in range(len(settings)):
        setting, powers = settings[number], np.empty(len(history.choices) + 1)
        for age in range(1, len(powers)):
            powers[age] = float(age) ** -setting[_DECAY]
        for run in range(choices.shape[1]):
            start(memory, history)
            largest = 0.0
            for row in range(history.known, len(history.choices)):
                if history.choices[row] < 0:
                    continue
                # A stream for each trial keeps the settings' draws in step.
                counter[0] = mix(np.uint64(key) + mix(np.uint64(run * len(powers) + row)))
                now = row - history.known + 1
                situation = history.situations[row]
                luck = uniform(counter)
                for option in range(len(values)):
                    if history.offered[row, option]:
                        count = match(memory, history, situation, option, setting[_DEFAULT])
                        if count == NO_MATCH:
                            return row, option
                        for index in range(count):
                            largest = max(largest, abs(memory.outcomes[memory.matched[index]]))
                        values[option] = _noisy_value(memory, count, now, powers, setting, counter)
                choice = _pick(values, history.offered[row], setting, TIE * largest, counter)
                choices[number, run, row] = choice
                if not np.isnan(history.outcomes[row]):
                    outcome = pool[spans[row, choice, 0] + int(luck * spans[row, choice, 1])]
                    outcomes[number, run, row] = outcome
                    remember(memory, situation, choice, outcome, now)
    return NO_MATCH, NO_MATCH


def simulated(
    model: TracedModel, pools: Pools, person: int, settings: pd.DataFrame, runs: int, purpose: str
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The choices and outcomes of agents on one person's trials, by [setting, run, row]."""
    history, name = model.histories.people[person], model.histories.participants[person]
    numbers = np.array(settings[list(Setting._fields)], float, order="C")
    numbers[:, _PENALTY] = np.nan_to_num(numbers[:, _PENALTY])
    repeats = len(settings), runs, 1
    choices, outcomes = np.tile(history.choices, repeats), np.tile(history.outcomes, repeats)
    key = stream_key(model.seed, purpose, str(name))
    spans = pools.spans[model.histories.rows[person]]
    stuck = _simulate(history, numbers, key, pools.outcomes, spans, choices, outcomes)
    if stuck[0] != NO_MATCH:
        raise model.unmatched(person, *stuck)
    return choices, outcomes


def _with_simulated_people(
    model: TracedModel, pools: Pools, purpose: str
) -> tuple[TracedModel, pd.DataFrame]:
    """One agent for each person, and its setting, drawn evenly along each axis of the grid."""
    drawn = []
    for name in model.histories.participants:
        places = stream(model.seed, purpose, "setting", str(name)).random(len(model.axes))
        axes = zip(places, model.axes.values(), strict=True)
        drawn.append([np.interp(at * (len(axis) - 1), range(len(axis)), axis) for at, axis in axes])
    settings, people = resolved(pd.DataFrame(drawn, columns=list(model.axes))), []
    for person, history in enumerate(model.histories.people):
        choices, outcomes = simulated(model, pools, person, settings.iloc[[person]], 1, purpose)
        people.append(history._replace(choices=choices[0, 0], outcomes=outcomes[0, 0]))
    return replace(model, histories=replace(model.histories, people=people)), settings


def simulate_choices(choices: pd.DataFrame, payoffs: Payoffs = None, **model: Any) -> pd.DataFrame:
    """Replace each person by an IBL agent that faces the same trials and chooses for itself.

    Args:
        choices: As for `trace`. Rows that are `known` or missed stay as they are.
        payoffs: Where an agent's outcomes come from. By default each is drawn from all that people
            got for that option under the same attributes, or under any if nobody tried it there.
            A list of columns replaces the attributes in this. A table with `choice`, `outcome` and
            any such columns replaces people's outcomes.
        **model: The other arguments of `trace`. If a parameter has several values, each agent draws
            its own from between them.

    Returns:
        The table in the order of play, with the agents' choices and outcomes, and `true_NAME` for
        each parameter that was drawn.
    """
    real = model_of(choices, model)
    agents, settings = _with_simulated_people(real, pools_of(real, payoffs), "simulation")
    people, labels = agents.histories.people, pd.Series(real.histories.options)
    made = np.concatenate([each.choices for each in people])
    lengths = [len(each.choices) for each in people]
    return real.histories.table.reset_index(drop=True).assign(
        choice=labels.reindex(made).to_numpy(),
        outcome=np.concatenate([each.outcomes for each in people]),
        **{f"true_{name}": np.repeat(settings[name].to_numpy(), lengths) for name in real.varied},
    )


def recovery_of(model: TracedModel, pools: Pools) -> pd.DataFrame:
    require(len(model.varied) > 0, "Give some parameter several values, so that it can be fitted.")
    agents, true = _with_simulated_people(model, pools, "recovery")
    fits = fits_of(agents, scores_of(agents, BLOCKS, "Recovery"))
    parts = [
        pd.DataFrame(
            {"participant": fits["participant"], "parameter": name, "true": true[name]}
            | {"fitted": fits[name], "low": fits[f"{name}_low"], "high": fits[f"{name}_high"]}
        )
        for name in model.varied
    ]
    table = pd.concat(parts, ignore_index=True)
    return table.assign(covered=table["true"].between(table["low"], table["high"]))


def recover_parameters(
    choices: pd.DataFrame, payoffs: Payoffs = None, **model: Any
) -> pd.DataFrame:
    """Could these trials reveal a person's parameters, if the model were true?

    An agent with known parameters takes each person's place, and is then fitted like a person. The
    true values are drawn from between the points of the grid.

    Args:
        choices: As for `trace`.
        payoffs: As for `simulate_choices`.
        **model: The other arguments of `trace`. A parameter with several values is recovered.

    Returns:
        A row for each agent and such parameter: `participant`, `parameter`, `true`, `fitted`, the
        95 % interval `low` to `high`, and whether that `covered` the true value.
    """
    real = model_of(choices, model)
    return recovery_of(real, pools_of(real, payoffs))
