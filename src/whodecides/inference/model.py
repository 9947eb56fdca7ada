"""What a study gives the engine: a model, the response that it predicts, and a history."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Protocol, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from whodecides._support.arrays import Flags, Floats, Values, Whole

_SESSIONS_AT_ONCE = 4000
Batch = tuple[Whole, Flags]


@dataclass(frozen=True)
class Parameter:
    """A free parameter of a model, with its default prior. People's values are normal on `scale`.

    Args:
        typical: The centre of the prior, in natural units. It is also the value simulated where
            no setting or argument gives one.
        uncertainty: The prior SD of the population's mean, on `scale`.
        spread: The prior mean of the SD between people, on `scale`. With 0, all share one value.
        scale: The link: `linear`, `log` for a positive number, or `logit` for one from 0 to 1.
        shapes_beliefs: Whether `start`, `cues` or `learn` use it, as they do a learning rate. A
            fit finds that out for itself, but the mark lets a shared one differ by condition too.
    """

    typical: float
    uncertainty: float = 1.5
    spread: float = 1.0
    scale: Literal["linear", "log", "logit"] = "linear"
    shapes_beliefs: bool = False

    def to_scale(self, natural: Any) -> Any:
        if self.scale == "linear":
            return natural
        return np.log(natural) if self.scale == "log" else logit(natural)

    def to_natural(self, scaled: Any) -> Any:
        """Works on arrays and on symbolic variables alike."""
        if self.scale == "linear":
            return scaled
        return np.exp(scaled) if self.scale == "log" else 1 / (1 + np.exp(-scaled))

    @property
    def centre(self) -> float:
        return float(self.to_scale(self.typical))


@dataclass(frozen=True)
class Response:
    """What a model predicts, and how its log-odds become a likelihood. This one is a yes or a no.

    `log_odds` has one entry for each equally likely value of what is unseen, such as a percept.
    The likelihoods use NumPy's arithmetic alone, so they serve arrays and the compiled fit alike.
    """

    name: str
    title: str
    """Of its report."""
    measure: str
    """What its mean is called in a sentence."""
    rate: str
    """What that mean is called in the table of predictive checks."""
    observe: Callable[[pd.DataFrame], pd.Series]
    """Its value on each trial of a table, and NaN where the trial offered none."""
    why_absent: Callable[[pd.DataFrame], str | None] | None = None
    consequences: tuple[str, ...] = ()
    """Columns that the response itself determines, and that therefore cannot predict it."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    """Those that every model of it has, besides its own."""
    caution: str = ""
    """What every report on it must warn of."""
    note: str = ""
    """What it is and why it has its family, where that was a choice."""
    is_binary: ClassVar[bool] = True
    is_share: ClassVar[bool] = True
    """Whether it is measured from 0 to 1."""
    likelihood: ClassVar[str] = "Bernoulli, with log-odds z"
    """For the methods, where z is what the model gives."""
    all_else: ClassVar[str] = ""
    """What a sentence on an effect must say was held, lest it read as what people did."""

    def why_not(self, table: pd.DataFrame) -> str | None:
        """Why the table does not hold this response, if it does not."""
        if self.why_absent:
            return self.why_absent(table)
        return None if self.observe(table).notna().any() else f"no trial has {self.name}"

    def statistics(self, observed: Floats) -> list[Floats]:
        """All that the likelihood needs of the responses."""
        return [2 * observed - 1]

    def mean(self, log_odds: Sequence[Any], values: Values) -> Any:
        chance = sum(map(expit, log_odds)) * (1 / len(log_odds))
        return chance + values["lapse"] * (0.5 - chance)

    def expected(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        """The `mean`, for a response whose `statistics` bear on it."""
        return self.mean(log_odds, values)

    def log_likelihood(self, log_odds: Sequence[Any], seen: Sequence[Any], values: Values) -> Any:
        return np.log(self.mean([seen[0] * each for each in log_odds], values))

    def draw(self, learner: "CognitiveModel", trial: Any, luck: Floats) -> Any:
        """Each person's response, from a uniform number."""
        return luck < learner.probability(trial)

    def measured(self, observed: Floats) -> Floats:
        """The responses on the scale of `mean`."""
        return observed

    def straightened(self, observed: Floats) -> Floats:
        """The responses on the scale on which a formula draws its line, if they are no shares."""
        return observed

    def shares(self, measured: Floats) -> dict[str, Flags]:
        """Kinds of response whose share a predictive check should match."""
        return {}


class CognitiveModel:
    """An account of a response. A study subclasses it, and says what its trials and outcomes are.

    It is written once, and serves simulating and fitting alike. An instance, a learner, holds the
    beliefs of a group of people, so its arrays are by person.
    """

    name: ClassVar[str]
    response: ClassVar[str]
    parameters: ClassVar[dict[str, Parameter]]
    needs: ClassVar[tuple[str, ...]] = ()
    latents: ClassVar[tuple[str, ...]] = ()
    groupings: ClassVar[tuple[tuple[str, ...], ...]] = ()
    """Columns by which each of a person's own parameters varies too, whatever its formula."""
    equation: ClassVar[str] = "as the model's own code gives it"
    """What z is, for the methods."""
    tabulated: ClassVar[bool] = False
    """Whether its beliefs are known to need a table, so that a fit need not warn of it."""

    def __init__(self, people: int, values: Values) -> None:
        self.people, self.values = people, values
        self.start()

    def start(self) -> None:
        """Set up the beliefs held before the first trial."""

    def cues(self, trial: Any) -> Sequence[Floats]:
        """What bears on the response now: arrays by person, or by [node, person]."""
        return []

    @staticmethod
    def weights(values: Values) -> Sequence[Any]:
        """The intercept and each cue's weight. Use only arithmetic, as the values are symbolic."""
        raise NotImplementedError

    def learn(self, trial: Any, outcome: Any) -> None:
        """Update the beliefs."""

    def beliefs(self, trial: Any) -> dict[str, Floats]:
        """What to report of people's beliefs on this trial."""
        return {f"cue_{number}": cue for number, cue in enumerate(self.cues(trial), start=1)}

    @staticmethod
    def respond(log_odds: Floats) -> Floats:
        return expit(log_odds)

    def log_odds(self, trial: Any) -> Floats:
        """[node, person]"""
        intercept, *slopes = self.weights(self.values)
        terms = (slope * cue for slope, cue in zip(slopes, self.cues(trial), strict=True))
        return sum(terms, np.zeros((1, self.people)) + intercept)

    def probability(self, trial: Any) -> Floats:
        """Each person's chance of a yes now."""
        chance = self.respond(self.log_odds(trial))
        chance = chance[0] if len(chance) == 1 else chance.mean(axis=0)
        return chance + self.values["lapse"] * (0.5 - chance)

    def draw(self, trial: Any, luck: Floats) -> Any:
        """Each person's response, from a uniform number."""
        return self.predicted().draw(self, trial, luck)

    @classmethod
    def predicted(cls) -> Response:
        """The response that it names."""
        raise NotImplementedError

    @classmethod
    def predicting(cls, response: str) -> type[Self]:
        """The same account, applied to another response."""
        if cls.response == response:
            return cls
        attributes = {"response": response, "__module__": cls.__module__, "__doc__": cls.__doc__}
        return type(cls.__name__, (cls,), attributes)

    @classmethod
    def flaw(cls) -> str | None:
        """What its study finds wrong with a user's model, to follow "the model"."""
        return None

    @classmethod
    def learns(cls) -> bool:
        """Whether its beliefs change from trial to trial."""
        return cls.learn is not CognitiveModel.learn

    @classmethod
    def fitted_parameters(cls) -> dict[str, Parameter]:
        """Its own, and then those of its response."""
        shared = cls.predicted().parameters
        return cls.parameters | {name: cls.parameters.get(name, p) for name, p in shared.items()}


ModelClass = type[CognitiveModel]


class CompiledModel(CognitiveModel):
    """A model that has kernels of its own, and is never walked trial by trial in Python.

    An array among `values` has an entry for each row of the history.
    """

    @classmethod
    def expressions(cls, history: Any, values: Values) -> Any:
        """Its `Beliefs`, from `values` that hold symbols."""
        raise NotImplementedError

    @classmethod
    def play(cls, history: Any, values: Values, rng: np.random.Generator) -> Floats:
        """The responses by row, where it chooses for itself."""
        raise NotImplementedError

    @classmethod
    def readings(cls, history: Any, values: Values) -> pd.DataFrame:
        """What to report of people's beliefs on each row."""
        raise NotImplementedError


def distinct_rows(columns: Sequence[Any]) -> tuple[Whole, Whole]:
    """The first row of each distinct combination, in sorted order, and each row's combination."""
    order = np.lexsort(columns[::-1])
    new = np.append(True, np.any([np.diff(column[order]) != 0 for column in columns], axis=0))
    inverse = np.empty(len(order), dtype=int)
    inverse[order] = np.cumsum(new) - 1
    return order[new], inverse


class Walkable(Protocol):
    """The trials of several sessions, side by side."""

    def learner(self, model: Any, values: Values) -> CognitiveModel:
        """People as they are before the first trial."""

    def walk(self, learner: CognitiveModel, decide: Callable[[int, Any], Any]) -> Floats:
        """The responses by [trial, session]. The learner learns from each."""


@dataclass(frozen=True)
class History(ABC):
    """What people met and did, as arrays by row of the table. A study adds what its models read."""

    table: pd.DataFrame
    row: Whole
    session: Whole
    """Counts up wherever beliefs start afresh: at a new participant or episode."""
    choice: Floats
    """The response that the model must predict. NaN on a trial that offered none."""

    @property
    def nodes(self) -> int:
        """How many equally likely values something unseen, such as a percept, has on a trial."""
        return 1

    @property
    def options(self) -> int:
        """How many log-odds a response rests on. A learner lists its cues option by option."""
        return 1

    @property
    def can_be_played(self) -> bool:
        """Whether it is known what other responses would have led to."""
        return True

    def batches(self) -> Iterator[Batch]:
        """Sessions of similar length, as [trial, session] arrays of rows.

        A shorter session repeats its last row, and the flags say which rows are real.
        """
        lengths = np.bincount(self.session)
        firsts = np.cumsum(lengths) - lengths
        size_class = np.log2(lengths).astype(int)
        for size in np.unique(size_class):
            members = np.flatnonzero(size_class == size)
            for part in np.array_split(members, -(-len(members) // _SESSIONS_AT_ONCE)):
                steps = np.arange(lengths[part].max())[:, None]
                yield firsts[part] + np.minimum(steps, lengths[part] - 1), steps < lengths[part]

    def repeated(self, times: int) -> Self:
        """The same trials so many times over, each time as new sessions."""
        arrays: Any = {
            k: np.tile(v, times) for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        arrays["session"] += np.arange(times).repeat(len(self.row)) * (self.session[-1] + 1)
        return replace(self, **arrays)

    @abstractmethod
    def sequence(self, rows: Whole, values: Values | None = None) -> Walkable:
        """The trials of [trial, session] rows. An array among `values` has one entry a row."""

    def for_free_runs(self, runs: int, rng: np.random.Generator) -> Self:
        """As `repeated`, with outcomes for the choices that people did not make."""
        return self.repeated(runs)

    def occasions(self, measured: Floats, played: Self) -> dict[str, Flags]:
        """Kinds of trial on which a predictive check should match the response, by [run, row]."""
        return {}

    def statistics(self, choice: Floats, played: Self) -> dict[tuple[str, str], Floats]:
        """Further ones for a predictive check, by name and level. `choice` is by [run, row]."""
        return {}

    def follow(
        self,
        learner: CognitiveModel,
        sequence: Walkable,
        rows: Whole,
        visit: Callable[[int, Any], object],
    ) -> None:
        """Take `learner` through what people really did, and call `visit` before each response."""

        def as_observed(now: int, trial: Any) -> Floats:
            visit(now, trial)
            return self.choice[rows[now]]

        sequence.walk(learner, as_observed)


def by_row(batches: Sequence[Batch], parts: Sequence[Floats]) -> Floats:
    """From [..., trial, session] for each batch to [..., row]."""
    rows = np.concatenate([batch[real] for batch, real in batches])
    found = [part[..., real] for part, (_, real) in zip(parts, batches, strict=True)]
    places = np.empty_like(rows)
    places[rows] = np.arange(len(rows))
    return np.concatenate(found, axis=-1)[..., places]


def retrace(
    model: ModelClass,
    history: History,
    values: Values,
    read: Callable[[CognitiveModel, Any], Floats],
) -> Floats:
    """[..., row]: what `read` finds in the model, by person, before each real response.

    An array among `values` has an entry for each row.
    """

    def readings(rows: Whole) -> Floats:
        sequence, found = history.sequence(rows, values), list[Floats]()
        learner = sequence.learner(model, values)
        history.follow(
            learner, sequence, rows, lambda _, t: found.append(np.array(read(learner, t)))
        )
        return np.stack(found, axis=-2)

    batches = list(history.batches())
    return by_row(batches, [readings(rows) for rows, _ in batches])
