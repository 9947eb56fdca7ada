"""Expressions of a few primitive operations. Equal expressions are one object."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from scipy.special import expit

from whodecides._support.arrays import Floats


@dataclass(frozen=True, eq=False)
class Node:
    op: str
    """A primitive, or an input: `constant`, `parameter`, `data`, `state` or `adjoint`."""
    args: tuple["Node", ...]
    value: Any
    """A constant's number, or an input's name or index. A `Table` is read in three steps: a
    `corner` has the table, `four` numbers in a row their offset from it, and an `entry` its own."""


@dataclass(frozen=True, eq=False)
class Table:
    entries: Floats
    reach: int
    """The largest offset from a corner at which it is read."""
    _copies: dict[tuple[type, bool], Floats] = field(default_factory=dict)

    @property
    def is_by_trial(self) -> bool:
        """Whether it has a row for each trial. Its place in a row follows from parameters alone."""
        return len(self.entries) > 1

    def stored_as(self, dtype: type, abreast: int = 0) -> Floats:
        """Machine code points into this, so it lasts as long as the table.

        To read so many rows `abreast` it is [place, row], with spare rows at the end.
        """
        if (key := (dtype, bool(abreast))) not in self._copies:
            if abreast:
                rows = len(self.entries)
                self._copies[key] = np.zeros((self.entries[0].size, rows + abreast), dtype)
                self._copies[key][:, :rows] = self.entries.reshape(rows, -1).T
            else:
                self._copies[key] = self.entries.astype(dtype, copy=False)
        return self._copies[key]


PRIMITIVES: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "exp": np.exp,
    "log": np.log,
    "expit": expit,
    "less": np.less,
    "equal": np.equal,
    "rint": np.rint,
    "isnan": np.isnan,
    "where": np.where,
}
_made: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def node(op: str, *args: Node, value: Any = None) -> Node:
    return _made.setdefault((op, value, *map(id, args)), Node(op, args, value))


def constant(value: float) -> Node:
    return node("constant", value=float(value))


ZERO, ONE = constant(0), constant(1)


def apply(op: str, *args: Node, value: Any = None) -> Node:
    """The operation, simplified where constants allow."""
    if op in PRIMITIVES and all(arg.op == "constant" for arg in args):
        with np.errstate(all="ignore"):
            return constant(PRIMITIVES[op](*(arg.value for arg in args)))
    if op == "where" and (args[0].op == "constant" or args[1] is args[2]):
        return args[1] if args[0].value else args[2]
    if op == "multiply" and ZERO in args:
        return ZERO
    neutral = {"add": ZERO, "subtract": ZERO, "multiply": ONE, "divide": ONE}.get(op)
    if neutral and args[1] is neutral:
        return args[0]
    if op in ("add", "multiply") and args[0] is neutral:
        return args[1]
    return node(op, *args, value=value)


def in_order(outputs: Iterable[Node]) -> list[Node]:
    """All that the outputs rest on, each after its arguments."""
    done: dict[Node, None] = {}
    waiting = list(outputs)[::-1]
    while waiting:
        if needed := [arg for arg in waiting[-1].args if arg not in done]:
            waiting += reversed(needed)
        else:
            done[waiting.pop()] = None
    return list(done)


def inputs_of(outputs: Iterable[Node], kind: str) -> list[Any]:
    """The names or indices of the inputs of one kind."""
    return sorted(each.value for each in in_order(outputs) if each.op == kind)


def substitute(outputs: Sequence[Node], replacements: Mapping[Node, Node]) -> list[Node]:
    new: dict[Node, Node] = {}
    for each in in_order(outputs):
        args = [new[arg] for arg in each.args]
        new[each] = (
            apply(each.op, *args, value=each.value) if args else replacements.get(each, each)
        )
    return [new[each] for each in outputs]


def without_nan(outputs: Sequence[Node], gaps: Mapping[Node, Node]) -> list[Node]:
    """The same expressions for data whose NaNs were filled in. `gaps` marks where, by column.

    A NaN in a branch that `where` discards would still spoil the gradient.
    """
    new: dict[Node, Node] = {}
    gap: dict[Node, Node] = {}
    for each in in_order(outputs):
        args, holes = [new[arg] for arg in each.args], [gap[arg] for arg in each.args]
        new[each] = apply(each.op, *args, value=each.value) if args else each
        gap[each] = gaps.get(each, ZERO)
        for hole in holes:
            gap[each] = hole if gap[each] is ZERO else apply("where", hole, ONE, gap[each])
        if each.op == "where":
            gap[each] = apply("where", args[0], *holes[1:])
        elif each.op == "isnan":
            new[each], gap[each] = gap[each], ZERO
        elif each.op in ("less", "equal"):
            new[each], gap[each] = apply("where", gap[each], ZERO, new[each]), ZERO
    return [new[each] for each in outputs]


def _pulled_back(result: Node, slope: Node) -> Sequence[Node]:
    """The chain rule: from the slope by a result to the slope by each of its arguments."""
    first, last = result.args[0], result.args[-1]
    match result.op:
        case "add":
            return slope, slope
        case "subtract":
            return slope, apply("subtract", ZERO, slope)
        case "multiply":
            return apply("multiply", slope, last), apply("multiply", slope, first)
        case "divide":
            ratio = apply("multiply", slope, apply("divide", ONE, last))
            return ratio, apply("subtract", ZERO, apply("multiply", ratio, result))
        case "exp":
            return (apply("multiply", slope, result),)
        case "log":
            return (apply("divide", slope, first),)
        case "expit":
            spread = apply("multiply", result, apply("subtract", ONE, result))
            return (apply("multiply", slope, spread),)
        case "where":
            return ZERO, apply("where", first, slope, ZERO), apply("where", first, ZERO, slope)
    return [ZERO] * len(result.args)


def gradient(output: Node, inputs: Sequence[Node]) -> list[Node]:
    """By reverse-mode differentiation, which stops at the `inputs`."""
    slopes, ends = {output: ONE}, set(inputs)
    for each in reversed(in_order([output])):
        if each.args and each not in ends and slopes.get(each, ZERO) is not ZERO:
            for arg, slope in zip(each.args, _pulled_back(each, slopes[each]), strict=True):
                slopes[arg] = apply("add", slopes.get(arg, ZERO), slope)
    return [slopes.get(each, ZERO) for each in inputs]
