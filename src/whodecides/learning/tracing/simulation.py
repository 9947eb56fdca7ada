"""IBL agents that face the trials which people faced, and make their own choices."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from whodecides._support.arrays import Floats, Whole
from whodecides._support.checks import require
from whodecides._support.compiled import inlined, kernel
from whodecides._support.streams import stream, stream_key
from whodecides.learning.randomness import Counter, mix, uniform
from whodecides.learning.tracing.fits import BLOCKS, fits_of
from whodecides.learning.tracing.histories import History
from whodecides.learning.tracing.model import Setting, TracedModel, model_of, resolved
from whodecides.learning.tracing.payoffs import Payoffs, Pools, pools_for_agents
from whodecides.learning.tracing.replay import (
    NO_MATCH,
    TIE,
    Instances,
    learn,
    match,
    room_for,
    start,
)
from whodecides.learning.tracing.scores import scores_of

_NOISE, _TEMPERATURE, _PENALTY, _DEFAULT, _CHOICE_TEMPERATURE, _LAPSE, _DECAY, _STICKINESS = range(
    8
)
_MOST_TRIES = 500


@inlined
def _recall(memory: Instances, count: int, now: int, powers: Any, penalty: float, out: Any) -> None:
    """Each matched instance's activation before the noise, and its outcome."""
    for index in range(count):
        strength, use = 0.0, memory.newest_use[memory.matched[index]]
        while use >= 0 and count > 1:
            strength, use = strength + powers[now - memory.times[use]], memory.earlier_use[use]
        out[index, 0] = math.log(strength) - penalty * memory.gaps[index] if count > 1 else 0.0
        out[index, 1] = memory.outcomes[memory.matched[index]]


@inlined
def _noisy_value(recalled: Any, setting: Any, counter: Counter) -> float:
    """The third column of `recalled` ends up holding the activations."""
    anchor, peak = recalled[0, 1], -math.inf
    if len(recalled) == 1:
        return anchor
    for index in range(len(recalled)):
        activation = recalled[index, 0]
        if setting[_NOISE]:
            draw = uniform(counter) + 2.0**-54
            activation += setting[_NOISE] * math.log(draw / max(1 - draw, 2.0**-54))
        recalled[index, 2], peak = activation, max(peak, activation)
    total = difference = 0.0
    for index in range(len(recalled)):
        weight = math.exp((recalled[index, 2] - peak) / setting[_TEMPERATURE])
        total += weight
        difference += weight * (recalled[index, 1] - anchor)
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
    history: History, settings: Any, key: int, luck: Any, pools: Any, choices: Any, outcomes: Any
) -> tuple[int, int]:
    """Fills [run, row]. Trials that the person missed, or got no feedback on, stay so."""
    memory, options, longest = room_for(history), len(history.options), history.delays.max()
    values, counts = np.empty(options), np.zeros(options, np.int64)
    recalled, powers = np.empty((options, len(memory.times), 3)), np.empty(history.clock.max() + 1)
    counter, last, decay = np.zeros(1, np.uint64), np.empty(len(history.choices), np.int64), -1.0
    pool, spans = pools
    for run in range(len(choices)):
        largest, last[:] = 0.0, -1
        for row in range(len(history.choices)):
            now, offered, session = history.clock[row], history.offered[row], history.sessions[row]
            setting = settings[run, row % settings.shape[1]]
            if now == 1:
                start(memory, history)
            if now and history.choices[row] >= 0:
                if setting[_DECAY] != decay:
                    decay = setting[_DECAY]
                    powers[1:] = np.arange(1.0, len(powers)) ** -decay
                for option in range(options):
                    if offered[option]:
                        counts[option] = match(memory, history, row, option, setting[_DEFAULT])
                        if counts[option] == NO_MATCH:
                            return row, option
                        _recall(
                            memory, counts[option], now, powers, setting[_PENALTY], recalled[option]
                        )
                        for index in range(counts[option]):
                            largest = max(largest, abs(recalled[option, index, 1]))
                # A stream for each trial keeps the settings' draws in step.
                counter[0] = mix(np.uint64(key) + mix(np.uint64(luck[run, row] * 2.0**53)))
                pull = (
                    setting[_STICKINESS] if last[session] >= 0 and offered[last[session]] else 0.0
                )
                for _ in range(_MOST_TRIES):  # rejection multiplies the odds of a repeat by e^pull
                    for option in range(options):
                        if offered[option]:
                            values[option] = _noisy_value(
                                recalled[option, : counts[option]], setting, counter
                            )
                    choice = _pick(values, offered, setting, TIE * largest, counter)
                    if (choice == last[session]) == (pull > 0) or uniform(counter) < math.exp(
                        -abs(pull)
                    ):
                        break
                choices[run, row] = choice
                if not np.isnan(history.outcomes[row]):
                    first, size = spans[row, choice, 0], spans[row, choice, 1]
                    outcomes[run, row] = pool[first + int(luck[run, row] * size)]
            if choices[run, row] >= 0:
                last[session] = choices[run, row]
            if now:
                learn(memory, history, row, longest, choices[run], outcomes[run])
    return NO_MATCH, NO_MATCH


def played(
    model: TracedModel, pools: Pools, person: int, settings: Mapping[str, Any], luck: Floats
) -> tuple[Whole, Floats]:
    """The choices and outcomes of agents on one person's trials, by [run, row].

    `settings` has arrays by [run, 1] or [run, row] for each of `Setting`, and perhaps for
    `stickiness`. The uniform numbers of `luck` settle each payoff, and seed each choice.
    """
    history = model.histories.people[person]
    columns = [*(settings[name] for name in Setting._fields), settings.get("stickiness", 0.0)]
    numbers = np.stack(np.broadcast_arrays(*columns, luck[:, :1])[:-1], axis=-1).astype(float)
    numbers[..., _PENALTY] = np.nan_to_num(numbers[..., _PENALTY])
    choices = np.tile(history.choices, (len(luck), 1))
    outcomes = np.tile(history.outcomes, (len(luck), 1))
    key, own = stream_key(model.seed, "playing"), (pools.outcomes, pools.by_person[person])
    stuck = _simulate(history, numbers, key, np.ascontiguousarray(luck), own, choices, outcomes)
    if stuck[0] != NO_MATCH:
        raise model.unmatched(person, *stuck)
    return choices, outcomes


def simulated(
    model: TracedModel, pools: Pools, person: int, settings: pd.DataFrame, runs: int, purpose: str
) -> tuple[Whole, Floats]:
    """As `played`, by [setting, run, row]. All the settings have the same luck."""
    history, name = model.histories.people[person], model.histories.participants[person]
    luck = stream(model.seed, purpose, str(name)).random((runs, len(history.choices)))
    own = {
        str(name): np.repeat(column.to_numpy(), runs)[:, None] for name, column in settings.items()
    }
    choices, outcomes = played(model, pools, person, own, np.tile(luck, (len(settings), 1)))
    return choices.reshape(len(settings), runs, -1), outcomes.reshape(len(settings), runs, -1)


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
        payoffs: Where an agent's outcomes come from. By default each is drawn from what people got
            for that option under the same attributes, in the same group and at about that time, as
            far as those matter. A list of columns says which matter. A table with `choice`,
            `outcome` and any such columns replaces people's outcomes.
        **model: The other arguments of `trace`. If a parameter has several values, each agent draws
            its own from between them.

    Returns:
        The table in the order of play, with the agents' choices and outcomes, and `true_NAME` for
        each parameter that was drawn.
    """
    real = model_of(choices, model)
    agents, settings = _with_simulated_people(
        real, pools_for_agents(real.histories, payoffs), "simulation"
    )
    people, labels = agents.histories.people, pd.Series(real.histories.options)
    made = np.concatenate([np.append(each.options, -1)[each.choices] for each in people])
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
    return recovery_of(real, pools_for_agents(real.histories, payoffs))
