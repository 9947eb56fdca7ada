"""The loops over trials, compiled by LLVM for this processor.

A run is a sequence of trials in one lane. A block has a run in each lane, and a step is one trial
of each. All functions take (blocks, starts, data, inputs, results, tape). `starts` has each
block's first step, and `data` is [step, column, lane], in the function's precision. `inputs` is
[block, steady parameter, lane] and then [step, changing parameter, lane]. It holds doubles, as
`results` does.
"""

import ctypes
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core.registry import cpu_target

from whodecides.inference.likelihood.graph import ZERO, Node, apply, gradient, in_order, node
from whodecides.inference.likelihood.vectors import DOUBLE, INDEX, LANES, Precision, Vectors

_CALLABLE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, *[ctypes.c_void_p] * 5)


@dataclass(frozen=True)
class Program:
    """One trial."""

    log_likelihood: Node
    mean: Node
    weight: Node
    """How many scored trials the step stands for."""
    start: tuple[Node, ...]
    update: tuple[Node, ...]
    data: tuple[Node, ...]
    steady: tuple[Node, ...]
    """Parameters that keep one value through a run."""
    changing: tuple[Node, ...]
    by_trial: bool
    """Whether it reads a table that has a row for each trial."""
    abreast: bool
    """Whether a step's lanes are trials that follow each other and share all their parameters."""


def _dot(first: Sequence[Node], second: Sequence[Node]) -> Node:
    products = (apply("multiply", *pair) for pair in zip(first, second, strict=True))
    return reduce(lambda total, term: apply("add", total, term), products, ZERO)


def _shared(output: Node, steady: Sequence[Node]) -> list[Node]:
    """The last expressions on the way to `output` that rest on `steady` parameters alone."""
    same, found = set(steady), dict[Node, None]()
    for each in in_order([output]):
        own = [arg for arg in each.args if arg.op != "constant"]
        if own and same.issuperset(own) and each.op != "corner":
            same.add(each)
        elif each.op not in ("corner", "less", "equal"):
            found |= dict.fromkeys(arg for arg in own if arg in same)
    return list(found)


class _Writer:
    def __init__(self, program: Program, module: Any, precision: Precision) -> None:
        own, doubles = precision.vector.as_pointer(), DOUBLE.vector.as_pointer()
        arguments = [INDEX, INDEX.as_pointer(), own, doubles, doubles, own]
        function = ir.Function(module, ir.FunctionType(DOUBLE.number, arguments), "run")
        self.program, self.build = program, ir.IRBuilder(function.append_basic_block())
        self.blocks, self.starts, self.data, self.inputs, self.results, self.tape = function.args
        # One aligned variable aligns the stack. Else spilled vectors straddle cache lines.
        (slot := self.build.alloca(INDEX)).align = 64
        self.build.store_atomic(INDEX(0), slot, "monotonic", align=8)
        self.vectors = Vectors(self.build, precision, program.abreast)
        self.state, self.adjoints = (
            [node(kind, value=index) for index in range(len(program.start))]
            for kind in ("state", "adjoint")
        )

    def places(self, array: Any, row: Any, width: int) -> list[Any]:
        first = self.build.gep(array, [self.build.mul(row, INDEX(width))])
        return [self.build.gep(first, [INDEX(column)]) for column in range(width)]

    def cast(self, value: Any, kind: Any) -> Any:
        if value.type == kind:
            return value
        return (self.build.fpext if kind == DOUBLE.vector else self.build.fptrunc)(value, kind)

    def load(self, array: Any, row: Any, inputs: Sequence[Node]) -> dict[Node, Any]:
        places = self.places(array, row, len(inputs))
        values = (self.build.load(place, align=4) for place in places)
        own = (self.cast(value, self.vectors.precision.vector) for value in values)
        return dict(zip(inputs, own, strict=True))

    def store(self, array: Any, row: Any, values: Sequence[Any]) -> None:
        for value, place in zip(values, self.places(array, row, len(values)), strict=True):
            self.build.store(self.cast(value, array.type.pointee), place, align=4)

    def add(self, first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
        """In the precision of the first."""
        pairs = zip(first, second, strict=True)
        return [self.vectors.arithmetic("add", a, self.cast(b, a.type)) for a, b in pairs]

    def by_step(self, array: Any) -> Any:
        """The part of `inputs`, or of their slopes, that belongs to the changing parameters."""
        return self.build.gep(array, [self.build.mul(self.blocks, INDEX(len(self.program.steady)))])

    def repeat(
        self, times: Any, carried: Sequence[Any], body: Callable[[Any, list[Any]], Sequence[Any]]
    ) -> list[Any]:
        """A loop that runs at least once. `body` takes the count and what is carried."""
        build, before = self.build, self.build.block
        build.branch(top := build.append_basic_block())
        build.position_at_end(top)
        phis = [build.phi(value.type) for value in (INDEX(0), *carried)]
        after = [build.add(phis[0], INDEX(1)), *body(phis[0], phis[1:])]
        for phi, first, later in zip(phis, (INDEX(0), *carried), after, strict=True):
            phi.add_incoming(first, before)
            phi.add_incoming(later, build.block)
        end = build.append_basic_block()
        build.cbranch(build.icmp_signed("<", after[0], times), top, end)
        build.position_at_end(end)
        return after[1:]

    def enter(self, block: Any, outputs: Sequence[Node]) -> Any:
        """Work out once what stays the same through the block. Returns its number of steps."""
        self.known = self.load(self.inputs, block, self.program.steady)
        for each in in_order(outputs):
            if each.op == "constant" or (each.args and all(a in self.known for a in each.args)):
                self.vectors.evaluate([each], self.known)
        self.first, stop = (
            self.build.load(self.build.gep(self.starts, [self.build.add(block, INDEX(next_one))]))
            for next_one in (0, 1)
        )
        return self.build.sub(stop, self.first)

    def at(self, count: Any, outputs: Sequence[Node], given: dict[Node, Any]) -> list[Any]:
        step = self.build.add(self.first, count)
        known = self.known | given | self.load(self.data, step, self.program.data)
        known |= self.load(self.by_step(self.inputs), step, self.program.changing)
        return self.vectors.evaluate(outputs, known)

    def forward(
        self, steps: Any, outputs: Sequence[Node], keep: Callable[..., None] | None = None
    ) -> list[Any]:
        """Through a block's trials. Without `keep`, which gets each one's outputs, it sums them."""
        sums = [] if keep else [ir.Constant(DOUBLE.vector, None)] * len(outputs)

        def body(count: Any, carried: list[Any]) -> list[Any]:
            given = dict(zip(self.state, carried[len(sums) :], strict=True))
            found = self.at(count, [*outputs, *self.program.update], given)
            if keep:
                keep(count, found[: len(outputs)])
            return [*self.add(carried[: len(sums)], found[: len(sums)]), *found[len(outputs) :]]

        start = self.at(INDEX(0), self.program.start, {})
        return self.repeat(steps, [*sums, *start], body)[: len(sums)]

    def pointwise(self, block: Any, totals: list[Any]) -> list[Any]:
        outputs = [self.program.log_likelihood, self.program.mean]

        def keep(count: Any, found: list[Any]) -> None:
            self.store(self.results, self.build.add(self.first, count), found)

        self.forward(self.enter(block, [*outputs, *self.program.update]), outputs, keep)
        return totals

    def by_run(self, block: Any, totals: list[Any]) -> list[Any]:
        score = [apply("multiply", self.program.weight, self.program.log_likelihood)]
        steps = self.enter(block, [*score, *self.program.update])
        self.store(self.results, block, self.forward(steps, score))
        return totals

    def gradient(self, block: Any, totals: list[Any]) -> list[Any]:
        """Forward to note each trial's state, and then backward through the trials."""
        program, slopes = self.program, self.by_step(self.results)
        score = apply("multiply", program.weight, program.log_likelihood)
        objective = apply("add", score, _dot(self.adjoints, program.update))
        # The slopes by what stays the same through a run are summed, and pulled back just once.
        shared = _shared(objective, program.steady)
        outputs = [score, *gradient(objective, [*shared, *program.changing, *self.state])]
        steps, steady = self.enter(block, [*outputs, *shared]), len(shared)
        split = 1 + steady + len(program.changing)
        if self.state:
            self.forward(steps, self.state, lambda n, state: self.store(self.tape, n, state))

        def backward(done: Any, carried: list[Any]) -> list[Any]:
            count = self.build.sub(self.build.sub(steps, INDEX(1)), done)
            given = dict(zip(self.adjoints, carried[1 + steady :], strict=True))
            found = self.at(count, outputs, given | self.load(self.tape, count, self.state))
            self.store(slopes, self.build.add(self.first, count), found[1 + steady : split])
            return [*self.add(carried[: 1 + steady], found[: 1 + steady]), *found[split:]]

        zeros = [self.vectors.splat(0)] * (steady + len(self.state))
        total, *carried = self.repeat(steps, [*totals, *zeros], backward)
        sums = [node("adjoint", value=-1 - index) for index in range(steady)]
        rest = _dot([*sums, *self.adjoints], [*shared, *program.start])
        given = dict(zip([*sums, *self.adjoints], carried, strict=True))
        found = self.at(INDEX(0), gradient(rest, program.steady + program.changing), given)
        self.store(self.results, block, found[: len(program.steady)])
        at_first = list(self.load(slopes, self.first, program.changing).values())
        self.store(slopes, self.first, self.add(at_first, found[len(program.steady) :]))
        return [total]

    def write(self, for_block: Callable[[Any, list[Any]], list[Any]]) -> None:
        (total,) = self.repeat(self.blocks, [ir.Constant(DOUBLE.vector, None)], for_block)
        lanes = [self.build.extract_element(total, INDEX(lane)) for lane in range(LANES)]
        self.build.ret(reduce(self.build.fadd, lanes))


class Function:
    """`gradient` returns the log-likelihood, and leaves its slopes by `inputs` in `results`.

    `pointwise` leaves there each step's log-likelihood and mean response, as [step, 2, lane].
    `by_run` leaves each run's log-likelihood, as [block, lane].
    """

    def __init__(self, program: Program, kind: str, precision: Precision = DOUBLE) -> None:
        writer = _Writer(program, module := ir.Module(), precision)
        writer.write(getattr(writer, kind))
        # numba has already found out what this processor can do.
        triple, cpu, features = cpu_target.target_context.codegen().magic_tuple()
        machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, jit=True)
        module.triple = triple
        self._program = program  # the code points into its tables
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), machine)
        self._engine.finalize_object()
        self.address = self._engine.get_function_address("run")
        self.call = _CALLABLE(self.address)


_SMALL, _WITH_TABLES = (lru_cache(maxsize=size)(Function) for size in (32, 4))


def compile_program(program: Program, kind: str, precision: Precision = DOUBLE) -> Function:
    """Recent code is kept, but little of that which holds a large table of one study's trials."""
    return (_WITH_TABLES if program.by_trial else _SMALL)(program, kind, precision)
