"""What an agent shows of its work. Keys and column names are PyIBL's, since scripts read them."""

import csv
import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from whodecides.pyibl.blending import BASE, ROW
from whodecides.pyibl.memory import Family, Instance, Key
from whodecides.pyibl.parameters import WHOLE_OPTION

if TYPE_CHECKING:
    import pandas as pd

OUTCOME_NAME = "_utility"
AGGREGATE_COLUMNS = (
    *("iteration", "time", "choice", "utility", "option", "blended_value"),
    *("retrieval_probability", "activation", "base_level_activation", "activation_noise"),
)
_LARGEST_EXPONENT = 709


class Recalled(NamedTuple):
    """One instance in one retrieval."""

    instance: Instance
    base: float
    noise: float
    mismatch: float
    probability: float
    similarities: dict[str, float]
    """By attribute, after weighting: 1 + w (similarity − 1)."""

    @property
    def activation(self) -> float:
        return self.base + self.noise + self.mismatch


Option = tuple[Key, Any, list[Recalled]]
"""An option, its blended value, and the instances behind that."""


def recalled(family: Family, key: Key) -> list[Recalled]:
    """Read what the last `blend` of this family left in its rows."""
    similar, size, found = family.similarities(key), len(family.instances) + 1, []
    starts = [(column[1].name, n * size) for n, column in enumerate(family.columns)]
    for place, instance in family.living():
        base, noise, mismatch, probability = family.rows[place * ROW + BASE : (place + 1) * ROW]
        weighted = {name: 1 + similar[at] * (similar[at + 1 + place] - 1) for name, at in starts}
        found.append(Recalled(instance, base, noise, mismatch, probability, weighted))
    return found


def ranking(offered: list[Any], values: list[Any], seen: list[list[Recalled]]) -> list[Any]:
    options = [
        {
            "choice": choice,
            "blended_value": value,
            "retrieval_probabilities": [
                {"utility": each.instance.outcome, "retrieval_probability": each.probability}
                for each in instances
            ],
        }
        for choice, value, instances in zip(offered, values, seen, strict=True)
    ]
    return sorted(options, key=lambda option: -option["blended_value"])


def _named(attributes: Sequence[str], key: Key) -> dict[str, Any]:
    return dict(zip(attributes or ("decision",), key, strict=False))  # it may be short


def details(attributes: Sequence[str], options: list[Option], time: int, noisy: bool) -> list[Any]:
    def described(each: Recalled) -> dict[str, Any]:
        instance = each.instance
        values = tuple(zip(attributes or (WHOLE_OPTION,), instance.values, strict=True))
        matching = {"similarities": each.similarities, "mismatch": each.mismatch}
        return {
            "time": time,
            "name": f"{instance.serial:04d}",
            "creation_time": instance.created,
            "attributes": ((OUTCOME_NAME, instance.outcome), *values),
            "reference_count": instance.uses,
            "references": tuple(instance.times),
            "base_level_activation": each.base,
            **({"activation_noise": each.noise} if noisy else {}),
            **(matching if each.similarities else {}),
            "activation": each.activation,
            "retrieval_probability": each.probability,
        }

    return [
        _named(attributes, key) | {"activations": [*map(described, instances)], "blended": value}
        for key, value, instances in options
    ]


def _ruled(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    from prettytable import PrettyTable

    # The header goes in as a row, because an attribute may share its name with another column.
    table = PrettyTable(header=False)
    table.add_row(list(header), divider=True)
    table.add_rows([list(row) for row in rows])
    return table.get_string()


def trace(
    attributes: Sequence[str], options: list[Option], time: int, tau: float, partly: bool
) -> str:
    header = [
        *("id", *(attributes or ["decision"]), "created", "occurrences", "outcome"),
        *("base activation", "activation noise", *(["mismatch adjustment"] if partly else [])),
        *("total activation", "exp(act / temp)", "retrieval probability"),
    ]

    def row(each: Recalled) -> list[Any]:
        instance, exponent = each.instance, each.activation / tau
        weight = math.exp(exponent) if exponent < _LARGEST_EXPONENT else math.inf
        return [
            *(f"{instance.serial:04d}", *instance.values, instance.created, instance.times),
            *(instance.outcome, each.base, each.noise, *([each.mismatch] if partly else [])),
            *(each.activation, weight, each.probability),
        ]

    blocks = []
    for key, value, instances in options:
        named = ", ".join(f"{name}: {part}" for name, part in _named(attributes, key).items())
        title = f"{named if attributes else key[0]} → {value} @ time={time}"
        blocks.append(f"\n{title}\n{_ruled(header, map(row, instances))}")
    return "\n".join([*blocks, "", "   " + "=" * 140])


def listing(attributes: Sequence[str], instances: Iterable[Instance]) -> list[dict[str, Any]]:
    return [
        _named(attributes, each.values)
        | {"outcome": each.outcome, "created": each.created, "occurrences": tuple(each.times)}
        for each in instances
    ]


def write_listing(listed: list[dict[str, Any]], file: Any, pretty: bool) -> None:
    is_open = hasattr(file, "write")
    with nullcontext(file) if is_open else Path(file).open("w", -1, "utf-8", newline="") as out:
        rows = [list(each.values()) for each in listed]
        if rows and pretty:
            print(_ruled(list(listed[0]), rows), file=out)
        elif rows:
            csv.writer(out).writerows([list(listed[0]), *rows])


class Aggregate:
    """All retrievals of a run of simulated participants."""

    def __init__(self, attributes: Sequence[str]) -> None:
        self.iteration, self._has_attributes = 0, bool(attributes)
        self.decisions: list[tuple[int, int, Any, list[Option]]] = []

    def shown(self, key: Key) -> Any:
        return key if self._has_attributes else key[0]

    def add(self, options: list[Option], time: int, chosen: Key) -> None:
        self.decisions.append((self.iteration, time, self.shown(chosen), options))

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        rows, seen = [], []
        for iteration, time, choice, options in self.decisions:
            for _, value, instances in options:
                seen += instances
                for each in instances:
                    stored = each.instance.outcome, self.shown(each.instance.values), value
                    computed = each.probability, each.activation, each.base, each.noise
                    rows.append((iteration, time, choice, *stored, *computed))
        if not rows:
            return pd.DataFrame()
        table = pd.DataFrame(rows, columns=AGGREGATE_COLUMNS)
        if names := dict.fromkeys(name for each in seen for name in each.similarities):
            table["mismatch"] = [each.mismatch if each.similarities else math.nan for each in seen]
        for name in names if self._has_attributes else ():
            table[f"{name}.similarity"] = [each.similarities.get(name, math.nan) for each in seen]
        return table
