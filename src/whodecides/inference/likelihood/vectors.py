"""Expressions as LLVM instructions on many numbers at once, in double or single precision."""

from collections.abc import Callable, Iterable, Sequence
from math import factorial, log, sqrt
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from whodecides.inference.likelihood.graph import Node, Table, in_order

LANES = 16
INDEX, _LANE = ir.IntType(64), ir.IntType(32)
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}


class Precision(NamedTuple):
    """A kind of floating-point number, and how far the series must go to exhaust it."""

    dtype: type
    number: Any
    largest_exponent: int
    """Of e. A larger one is taken as this."""
    exp_terms: int
    log_terms: int

    @property
    def vector(self) -> Any:
        return ir.VectorType(self.number, LANES)


DOUBLE = Precision(np.float64, ir.DoubleType(), 700, 11, 7)
SINGLE = Precision(np.float32, ir.FloatType(), 80, 7, 4)


class Vectors:
    """Calls into libm would take the lanes one at a time, so exp and log are polynomials here."""

    def __init__(self, builder: Any, precision: Precision, abreast: bool = False) -> None:
        self.builder, self.precision, self._vector = builder, precision, precision.vector
        self._abreast = abreast
        about: Any = np.finfo(precision.dtype)
        self._digits, self._bias = int(about.nmant), int(about.maxexp) - 1
        self._whole = ir.VectorType(ir.IntType(about.bits), LANES)
        self._rounder = 1.5 * 2.0**self._digits
        """Adding this leaves a number's nearest integer in the lowest bits."""

    def splat(self, value: float) -> Any:
        with np.errstate(over="ignore"):
            return ir.Constant(self._vector, [float(self.precision.dtype(value))] * LANES)

    def _bits(self, value: int) -> Any:
        return ir.Constant(self._whole, [value] * LANES)

    def arithmetic(self, op: str, a: Any, b: Any) -> Any:
        a, b = (self.splat(x) if isinstance(x, int | float) else x for x in (a, b))
        return getattr(self.builder, _ARITHMETIC[op])(a, b, flags=["contract"])

    def _polynomial(self, x: Any, coefficients: Sequence[Any]) -> Any:
        """Lowest power first. Estrin's scheme, whose steps need not wait for each other."""
        do = self.arithmetic
        while len(coefficients) > 1:
            pairs = zip(coefficients[::2], coefficients[1::2], strict=False)
            odd = coefficients[-1:] if len(coefficients) % 2 else []
            coefficients = [*(do("add", a, do("multiply", b, x)) for a, b in pairs), *odd]
            x = do("multiply", x, x)
        return coefficients[0]

    def _limited(self, x: Any, most: float) -> Any:
        for test, limit in (("<", self.splat(-most)), (">", self.splat(most))):
            x = self.builder.select(self.builder.fcmp_ordered(test, x, limit), limit, x)
        return x

    def exp(self, x: Any) -> Any:
        """Within 1e-12 relative in double precision."""
        build, do = self.builder, self.arithmetic
        x = self._limited(x, self.precision.largest_exponent)
        rounded = do("add", do("multiply", x, 1 / log(2)), self._rounder)
        rest = do("subtract", x, do("multiply", do("subtract", rounded, self._rounder), log(2)))
        exponent = build.add(build.bitcast(rounded, self._whole), self._bits(self._bias))
        power = build.bitcast(build.shl(exponent, self._bits(self._digits)), self._vector)
        terms = [1 / factorial(n) for n in range(self.precision.exp_terms)]
        return do("multiply", self._polynomial(rest, terms), power)

    def log(self, x: Any) -> Any:
        """Within 1e-12 in double precision. It is NaN at 0 and below."""
        build, do, digits = self.builder, self.arithmetic, self._bits(self._digits)
        exponent = build.lshr(build.bitcast(do("multiply", x, sqrt(2)), self._whole), digits)
        scale = build.shl(build.sub(self._bits(2 * self._bias), exponent), digits)
        near_one = do("multiply", x, build.bitcast(scale, self._vector))
        as_lowest = build.or_(exponent, self._bits(self._bias + self._digits << self._digits))
        whole = do(
            "subtract", build.bitcast(as_lowest, self._vector), 2.0**self._digits + self._bias
        )
        s = do("divide", do("subtract", near_one, 1), do("add", near_one, 1))
        terms = [2 / (2 * n + 1) for n in range(self.precision.log_terms)]
        series = do("multiply", s, self._polynomial(do("multiply", s, s), terms))
        result = do("add", do("multiply", whole, log(2)), series)
        return build.select(build.fcmp_ordered(">", x, self.splat(0)), result, self.splat(np.nan))

    def _shuffled(self, a: Any, b: Any, places: Iterable[int]) -> Any:
        mask = list(places)
        return self.builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_LANE, len(mask)), mask))

    def _transposed(self, fours: Sequence[Any]) -> list[Any]:
        """From four numbers for each lane to four vectors, by steps that AVX has."""
        mix, octets = self._shuffled, []
        for first in range(0, LANES, 8):
            a, b, c, d = (mix(fours[n], fours[n + 4], range(8)) for n in range(first, first + 4))
            woven = [
                [
                    mix(x, y, [half + n for n in (0, 8, 1, 9, 4, 12, 5, 13)])
                    for x, y in ((a, b), (c, d))
                ]
                for half in (0, 2)
            ]
            halves = [[half + n for n in (0, 1, 8, 9, 4, 5, 12, 13)] for half in (0, 2)]
            octets.append([mix(x, y, half) for x, y in woven for half in halves])
        while len(octets) > 1:
            both = range(2 * octets[0][0].type.count)
            pairs = zip(octets[::2], octets[1::2], strict=True)
            octets = [[mix(x, y, both) for x, y in zip(*pair, strict=True)] for pair in pairs]
        return octets[0]

    def _corner(self, row: Any, place: Any, table: Table) -> Callable[[int], list[Any]]:
        """A reader of four vectors at an offset. A place outside its row is the row's first."""
        build, size = self.builder, table.entries[0].size
        abreast = self._abreast and table.is_by_trial
        entries = table.stored_as(self.precision.dtype, LANES * abreast)
        first = build.inttoptr(INDEX(entries.ctypes.data), self.precision.number.as_pointer())
        inside = build.and_(
            build.fcmp_ordered(">=", place, self.splat(0)),
            build.fcmp_ordered("<", place, self.splat(size - table.reach)),
        )
        whole, place = ir.VectorType(_LANE, LANES), build.select(inside, place, self.splat(0))
        by_row, by_place = (1, entries.shape[-1]) if abreast else (size, 1)
        index = build.add(
            build.mul(build.fptosi(row, whole), ir.Constant(whole, [by_row] * LANES)),
            build.mul(build.fptosi(place, whole), ir.Constant(whole, [by_place] * LANES)),
        )
        lanes = range(1 if abreast else LANES)
        corners = [build.gep(first, [build.extract_element(index, INDEX(n))]) for n in lanes]

        def load(corner: Any, offset: int, count: int) -> Any:
            kind = ir.VectorType(self.precision.number, count).as_pointer()
            address = build.gep(corner, [INDEX(offset * by_place)])
            return build.load(build.bitcast(address, kind), align=4)

        if abreast:
            return lambda offset: [load(corners[0], offset + n, LANES) for n in range(4)]
        return lambda offset: self._transposed([load(corner, offset, 4) for corner in corners])

    def _operation(self, each: Node, args: Sequence[Any]) -> Any:
        build, do = self.builder, self.arithmetic
        match each.op:
            case "constant":
                return self.splat(each.value)
            case "exp" | "log":
                return getattr(self, each.op)(args[0])
            case "expit":
                return do("divide", 1, do("add", 1, self.exp(do("subtract", 0, args[0]))))
            case "less" | "equal":
                holds = build.fcmp_ordered("<" if each.op == "less" else "==", *args)
                return build.select(holds, self.splat(1), self.splat(0))
            case "rint":
                return do("subtract", do("add", args[0], self._rounder), self._rounder)
            case "where":
                return build.select(build.fcmp_ordered("!=", args[0], self.splat(0)), *args[1:])
            case "corner":
                return self._corner(args[0], args[1], each.value)
            case "four":
                return args[0](each.value)
            case "entry":
                return args[0][each.value]
        return do(each.op, *args)

    def evaluate(self, outputs: Iterable[Node], known: dict[Node, Any]) -> list[Any]:
        """`known` holds the inputs, and gains all that is worked out."""
        outputs = list(outputs)
        for each in in_order(outputs):
            if each not in known:
                known[each] = self._operation(each, [known[arg] for arg in each.args])
        return [known[each] for each in outputs]
