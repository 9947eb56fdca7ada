"""The primitive operations as LLVM instructions on eight doubles at once."""

from collections.abc import Iterable, Sequence
from math import factorial, log, sqrt
from typing import Any

from llvmlite import ir

from whodecides.inference.likelihood.graph import Node, in_order

LANES = 8
DOUBLE, INDEX = ir.DoubleType(), ir.IntType(64)
VECTOR, _BITS = ir.VectorType(DOUBLE, LANES), ir.VectorType(INDEX, LANES)
_ROUNDER = 1.5 * 2.0**52
"""Adding this leaves a number's nearest integer in the lowest bits."""
_ARITHMETIC = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}


def splat(value: float) -> Any:
    return ir.Constant(VECTOR, [float(value)] * LANES)


def _bits(value: int) -> Any:
    return ir.Constant(_BITS, [value] * LANES)


class Vectors:
    """Calls into libm would take the lanes one at a time, so exp and log are polynomials here."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder

    def arithmetic(self, op: str, a: Any, b: Any) -> Any:
        a, b = (splat(x) if isinstance(x, int | float) else x for x in (a, b))
        return getattr(self.builder, _ARITHMETIC[op])(a, b, flags=["contract"])

    def _polynomial(self, x: Any, coefficients: Sequence[float]) -> Any:
        """Highest power first."""
        total = splat(coefficients[0])
        for coefficient in coefficients[1:]:
            total = self.arithmetic("add", self.arithmetic("multiply", total, x), coefficient)
        return total

    def _limited(self, x: Any, low: float, high: float) -> Any:
        for test, limit in (("<", splat(low)), (">", splat(high))):
            x = self.builder.select(self.builder.fcmp_ordered(test, x, limit), limit, x)
        return x

    def exp(self, x: Any) -> Any:
        """Within 1e-12 relative, up to ±700."""
        build, do, x = self.builder, self.arithmetic, self._limited(x, -700, 700)
        rounded = do("add", do("multiply", x, 1 / log(2)), _ROUNDER)
        rest = do("subtract", x, do("multiply", do("subtract", rounded, _ROUNDER), log(2)))
        power = build.shl(build.add(build.bitcast(rounded, _BITS), _bits(1023)), _bits(52))
        series = self._polynomial(rest, [1 / factorial(n) for n in range(10, -1, -1)])
        return do("multiply", series, build.bitcast(power, VECTOR))

    def log(self, x: Any) -> Any:
        """Within 1e-12. It is NaN at 0 and below."""
        build, do = self.builder, self.arithmetic
        exponent = build.lshr(build.bitcast(do("multiply", x, sqrt(2)), _BITS), _bits(52))
        scale = build.shl(build.sub(_bits(2046), exponent), _bits(52))
        near_one = do("multiply", x, build.bitcast(scale, VECTOR))
        whole = build.bitcast(build.or_(exponent, _bits(0x433 << 52)), VECTOR)
        s = do("divide", do("subtract", near_one, 1), do("add", near_one, 1))
        series = self._polynomial(do("multiply", s, s), [2 / n for n in range(13, 0, -2)])
        twos = do("multiply", do("subtract", whole, 2.0**52 + 1023), log(2))
        result = do("add", twos, do("multiply", s, series))
        return build.select(build.fcmp_ordered(">", x, splat(0)), result, splat(float("nan")))

    def _take(self, index: Any, table: Any, offset: int) -> Any:
        """An index outside the table, as from a NaN, takes the first entry."""
        build, entries = self.builder, table.entries
        first = build.inttoptr(INDEX(entries.ctypes.data), DOUBLE.as_pointer())
        inside = build.and_(
            build.fcmp_ordered(">=", index, splat(0)),
            build.fcmp_ordered("<", index, splat(entries.size - table.reach)),
        )
        safe = build.fptosi(
            build.select(inside, index, splat(0)), ir.VectorType(ir.IntType(32), LANES)
        )
        taken = splat(0)
        for lane in map(INDEX, range(LANES)):
            corner = build.gep(first, [build.extract_element(safe, lane)])
            taken = build.insert_element(
                taken, build.load(build.gep(corner, [INDEX(offset)])), lane
            )
        return taken

    def _operation(self, each: Node, args: Sequence[Any]) -> Any:
        build, do = self.builder, self.arithmetic
        match each.op:
            case "constant":
                return splat(each.value)
            case "exp" | "log":
                return getattr(self, each.op)(args[0])
            case "expit":
                return do("divide", 1, do("add", 1, self.exp(do("subtract", 0, args[0]))))
            case "less" | "equal":
                holds = build.fcmp_ordered("<" if each.op == "less" else "==", *args)
                return build.select(holds, splat(1), splat(0))
            case "rint":
                return do("subtract", do("add", args[0], _ROUNDER), _ROUNDER)
            case "where":
                return build.select(build.fcmp_ordered("!=", args[0], splat(0)), *args[1:])
            case "take":
                return self._take(args[0], *each.value)
        return do(each.op, *args)

    def evaluate(self, outputs: Iterable[Node], known: dict[Node, Any]) -> list[Any]:
        """`known` holds the inputs, and gains all that is worked out."""
        outputs = list(outputs)
        for each in in_order(outputs):
            if each not in known:
                known[each] = self._operation(each, [known[arg] for arg in each.args])
        return [known[each] for each in outputs]
