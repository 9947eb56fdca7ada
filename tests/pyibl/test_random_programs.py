"""Seeded random programs run on PyIBL and on the drop-in, and are compared value by value."""

import copy
import io
import random
import warnings
from numbers import Real

import pandas as pd
import pyibl as theirs
import pytest

from whodecides import pyibl as ours

SHAPES = (), ("size",), ("size", "colour", "age")
ODD_VALUES = None, False, True, 0, -1, 0.001, 0.3, 1, 2.5, "a", [], abs
PARAMETERS = {
    "noise": (0, 0.1, 0.25, 0.8, None),
    "decay": (0, 0.3, 0.5, 0.9, 1, 2.2, None),
    "temperature": (None, 0.2, 1, 3),
    "mismatch_penalty": (None, 0, 0.5, 3),
    "default_utility": (None, 0, 4, 7.5, lambda option: len(str(option)) / 7),
    "default_utility_populates": (True, False),
    "fixed_noise": (True, False),
    "optimized_learning": (False, False, False, True),
}
SIMILARITIES = (
    lambda library: None,
    lambda library: True,
    lambda library: library.positive_linear_similarity,
    lambda library: library.positive_quadratic_similarity,
    lambda library: library.bounded_linear_similarity(0, 5),
    lambda library: library.bounded_quadratic_similarity(1, 4),
    lambda library: lambda x, y: 1 / (1 + abs(x - y)),
)


def assert_same(a, b, where):
    if isinstance(a, pd.DataFrame):
        assert_same(a.to_dict("list"), b.to_dict("list"), where)
    elif isinstance(a, dict):
        assert a.keys() == b.keys(), where
        for key in a.keys() - {"name"}:
            pair = [dict(each[key]) if key == "attributes" else each[key] for each in (a, b)]
            assert_same(*pair, (*where, key))  # PyIBL adds what a short option lacks in any order
    elif isinstance(a, list | tuple):
        assert (type(a), len(a)) == (type(b), len(b)), where
        for index, pair in enumerate(zip(a, b, strict=True)):
            assert_same(*pair, (*where, index))
    elif isinstance(a, Real):
        assert b == pytest.approx(a, rel=1e-9, abs=1e-9, nan_ok=True), where
    else:
        assert a == b, where


class Twins:
    def __init__(self, seed, short=False):
        self.short = short
        self.rng = rng = random.Random(seed)
        self.names, self.step, self.offered = rng.choice(SHAPES), "", None
        self.sides = []
        for library in (theirs, ours):
            agent, draws = library.Agent(self.names, default_utility=5), random.Random(seed)
            agent.noise_distribution = lambda draws=draws: draws.gauss(0, 1.8)
            agent.details = agent.aggregate_details = True
            self.sides.append((library, agent, []))

    def both(self, act):
        """Returns PyIBL's result, or the type of its error."""
        results = []
        for library, agent, delayed in self.sides:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("ignore")
                warnings.simplefilter("always", UserWarning)
                try:
                    result = act(library, agent, delayed)
                except (ValueError, TypeError, RuntimeError) as error:
                    result = ValueError if isinstance(error, ValueError) else type(error)
            results.append((result, bool(caught), agent.time))
        assert_same(*results, (self.step,))
        return results[0][0]

    def option(self):
        values = [self.rng.choice([1, 2.5, 3]) for _ in self.names]
        if not values:
            return self.rng.randint(1, 4)
        if self.short and self.rng.random() < 0.3:
            return values[: self.rng.randrange(len(values))]
        return self.rng.choice([values, tuple(values), dict(zip(self.names, values, strict=True))])

    def trial(self):
        rng = self.rng
        options = [self.option() for _ in range(rng.randint(1, 3))]
        again = self.offered is not None and rng.random() < 0.3

        def choose(library, agent, delayed):
            choice, ranked = agent.choose(None if again else options, True)
            values = [each["blended_value"] for each in ranked]
            assert values == sorted(values, reverse=True)
            assert next(e for e in ranked if e["choice"] is choice)["blended_value"] == values[0]
            return sorted(ranked, key=lambda each: str(each["choice"])), agent.details.pop()

        result = self.both(choose)
        if isinstance(result, type):  # PyIBL keeps the rows of a choice that failed half way
            self.both(lambda _, agent, delayed: setattr(agent, "aggregate_details", True))
            return
        self.offered = True
        made, outcome = rng.choice(result[0])["choice"], rng.choice([0, 1, 1.0, 2.5, -3, 5])
        # Whether a blend equals a stored outcome to the last bit is up to rounding.
        ranked = next(each for each in result[0] if each["choice"] == made)
        outcomes = [each["utility"] for each in ranked["retrieval_probabilities"]]
        gaps = [abs(ranked["blended_value"] - each) for each in outcomes]
        if rng.random() < 0.25 and (len(gaps) < 2 or min(gaps) > 1e-9) and self.is_exact():
            self.both(lambda _, agent, delayed: delayed.append(agent.respond(None, made)))
        else:
            self.both(lambda _, agent, delayed: agent.respond(outcome, made))

    def is_exact(self):
        """Under partial matching, two options can blend to one value but for rounding."""
        return self.sides[0][1].mismatch_penalty is None or self.rng.random() < 0.5

    def update(self):
        place, outcome = self.rng.random(), self.rng.choice([0, 1, 6])

        def act(library, agent, delayed):
            if delayed:
                one = delayed[int(place * len(delayed))]
                return one.is_resolved, one.update(outcome), one.outcome, one.expectation

        self.both(act)

    def populate(self):
        options, outcome = [self.option(), self.option()], self.rng.choice([0, 1, 8])
        when = self.rng.choice([None, None, 0, -2, 3, 40])
        self.both(lambda _, agent, delayed: agent.populate(options, outcome, when))

    def advance(self):
        arguments = self.rng.choice([(), (0,), (3,), (1000,), (1, 20), (-1,), (0.5,)])
        self.both(lambda _, agent, delayed: agent.advance(*arguments))

    def reset(self):
        keep, self.offered = self.rng.random() < 0.6, None
        self.both(lambda _, agent, delayed: (agent.reset(keep), delayed.clear()))

    def keep_pyibl_from_crashing(self):
        """It fails an assertion on regrouping an empty memory that it has searched."""
        if not self.sides[0][1].instances(None):
            self.offered = None
            self.both(lambda _, agent, delayed: (agent.reset(), delayed.clear()))

    def change(self):
        self.keep_pyibl_from_crashing()
        name = self.rng.choice(list(PARAMETERS))
        odd = self.rng.random() < 0.2 and name not in ("default_utility", "optimized_learning")
        value = self.rng.choice(ODD_VALUES if odd else PARAMETERS[name])
        self.step += f" {name} = {value}"
        self.both(lambda _, agent, delayed: setattr(agent, name, value))
        self.both(lambda _, agent, delayed: [getattr(agent, each) for each in PARAMETERS])

    def similarity(self):
        self.keep_pyibl_from_crashing()
        names = self.rng.sample(self.names, self.rng.randint(bool(self.names), len(self.names)))
        make, weight = self.rng.choice(SIMILARITIES), self.rng.choice([None, None, 0.2, 0.3, 0.6])
        if make is SIMILARITIES[0] and weight is None:  # PyIBL would go on counting their weights
            self.both(lambda _, agent, delayed: agent.similarity(names, None, 1e-6))
        self.step += f" {names} {SIMILARITIES.index(make)} {weight}"
        self.both(lambda library, agent, delayed: agent.similarity(names, make(library), weight))

    def discrete_blend(self):
        name, option = self.rng.choice(self.names or ["_decision"]), self.option()
        self.both(lambda _, agent, delayed: agent.advance())
        self.both(lambda _, agent, delayed: agent.discrete_blend(name, copy.copy(option))[1])

    def run(self, steps):
        actions = {self.trial: 14, self.update: 3, self.populate: 2, self.change: 4}
        actions |= {self.advance: 1, self.reset: 0.5, self.similarity: 2, self.discrete_blend: 1}
        if self.short:  # PyIBL cannot list an instance that lacks an attribute with a similarity
            del actions[self.similarity]
        for number, act in enumerate(self.rng.choices(list(actions), actions.values(), k=steps)):
            self.step = f"step {number}: {act.__name__}"
            act()
            self.both(lambda _, agent, delayed: agent.instances(None))
        # Each breaks ties by its own draws, so `choice` may differ.
        self.both(
            lambda _, agent, __: agent.aggregate_details.drop(columns="choice", errors="ignore")
        )


@pytest.mark.parametrize("seed", range(8))
def test_a_random_program_gives_pyibls_values(seed):
    Twins(seed).run(70)


@pytest.mark.parametrize("seed", range(8))
def test_a_random_program_with_short_options_gives_pyibls_values(seed):
    Twins(seed, short=True).run(70)


@pytest.mark.slow
def test_many_more_programs():
    for seed in range(8, 150):
        Twins(seed).run(70)
        Twins(seed, short=True).run(30)


@pytest.mark.parametrize("pretty", [True, False])
def test_instances_print_as_in_pyibl(pretty):
    printed = []
    for library in (theirs, ours):
        agent, file = library.Agent("size colour"), io.StringIO()
        agent.populate([[1, "red, dark"], [2]], 1.5)
        agent.advance()
        agent.populate([[2]], 1.5)
        agent.instances(file, pretty)
        printed.append(file.getvalue())
    assert printed[0] == printed[1]
