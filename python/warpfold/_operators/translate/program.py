"""Whole operators and iterators: their C, and the readers that bind them at each call."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, C64, C128, F32, F64, I64, U32, Type
from warpfold._operators.translate import access, calls
from warpfold._operators.translate.captures import Captures, Reader
from warpfold._operators.translate.convert import convert
from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.errors import TranslationError, Untranslatable, locate, place
from warpfold._operators.translate.frame import Exit, Frame, merged_result
from warpfold._operators.translate.ir import ADDRESS, COMPARISONS, READS, WRITES, Graph, Node, arrays_in, nodes_of
from warpfold._operators.translate.printer import Printer
from warpfold._operators.translate.results import as_key, inferred_type
from warpfold._operators.translate.unused import remove_unused
from warpfold._operators.translate.values import NONE, Items, Scalar, Value, integer
from warpfold._operators.translate.writer import Writer
from warpfold._runtime import faults

_LONGEST_NAME = 100
_LOWERED_TYPES = (BOOL, F32, F64, C64, C128)


def c_name_of(name: str) -> str:
    """The prefix keeps a function apart from C's own names. The extension leaves it out of messages."""
    return "python_" + re.sub(r"\W", "_", name.strip("<>"), flags=re.ASCII)[:_LONGEST_NAME]


def _is_lowered(node: Node) -> bool:
    """Whether it has only reals of 32 or 64 bits, structs, and booleans that do not act as numbers."""
    if node.op in ("cast", "check", *COMPARISONS) and node.args[0].type is BOOL:
        return False
    return all(each.type in _LOWERED_TYPES or each.type.fields for each in (node, *node.args))


def _lowered(graph: Graph) -> Graph:
    if all(map(_is_lowered, nodes_of(graph))):
        return graph
    from warpfold._operators.translate.lowering import lower  # a fifth of the translator's time to import

    return lower(graph)


def _arguments(parameters: Sequence[Type]) -> list[Value]:
    return [Scalar(Node("parameter", type, (), position)) for position, type in enumerate(parameters)]


class Routine:
    """One C function. Its text waits for the state's type, which is known once all that share it are translated."""

    def __init__(self, program: Program, name: str, parameters: Sequence[Type]) -> None:
        self.captures, self.name, self.parameters = program.captures, name, parameters
        self.w = Writer(program.captures, program.sites, program.dialect)
        self.graph: Graph = []  # once it is lowered
        self.result: Type | None = None
        self.where = ""
        self.called = name  # in the user's code

    def _run(self, function: object, arguments: list[Value]) -> list[Exit]:
        keywords: dict[str, Value] = {}
        callee = calls.unwrap(self.captures, self.captures.reach(self.name, function, self.name), arguments, keywords)
        target = getattr(callee, "value", None)
        if not isinstance(target, calls.Function):
            self.called = str(getattr(target, "__name__", self.name))
            self.w.place = f"in {self.called}"
            value = calls.call(self.w, self.captures, None, callee, arguments, keywords)
            return [(self.w.block, value, "")]
        code = target.code
        self.called, self.where = code.co_name, place(code, code.co_firstlineno)
        try:
            bound = target.bind(self.captures, calls.spread(self.captures, target, arguments), keywords)
        except TranslationError as error:
            locate(error, self.where)
            raise
        return Frame(self.w, self.captures, target, None).run(bound)

    def translate(self, function: object, result: Type | None, state: Value | None = None, void: bool = False) -> None:
        """Without `result` it is inferred, unless the function is `void`."""
        w = self.w
        arguments = _arguments(self.parameters)
        exits = self._run(function, [state, *arguments] if state else arguments)
        where = self.where
        try:
            if not exits:
                raise TranslationError("the function never returns")
            if result is None and not void and any(value is not NONE for _, value, _ in exits):
                where = exits[-1][2]
                value = merged_result(w, exits)
                if w.dialect is Dialect.KEY:
                    value = as_key(w, value)
                result, exits = inferred_type(w, value), [(w.block, value, where)]
            for w.block, value, where in exits:  # noqa: B007
                w.leave(*([convert(w, value, result).node] if result else []))
            where, self.result = self.where, result
            remove_unused(w.graph)
            self._protect_updates()
            self.graph = _lowered(w.graph)
        except TranslationError as error:
            if where:
                locate(error, where)
            raise

    def _protect_updates(self) -> None:
        graph = self.w.graph
        if not any(node.op in WRITES for node in nodes_of(graph)):
            return
        from warpfold._operators.translate.aliases import Aliases  # few operators write
        from warpfold._operators.translate.updates import protect_updates

        aliases = Aliases(self.captures, list(nodes_of(graph)))
        protect_updates(graph, aliases, self.w.site)
        aliases.refuse_races(nodes_of(graph), self.where or self.called)

    def finish(self, state: Type | None, first_site: Node | None, changes_state: bool = False) -> _native.Op:
        result, printer = self.result, Printer(self.graph, self.result, first_site)
        declared = ["const wf_faults *faults"] * printer.reports_faults
        if state:
            declared.append(f"{'' if changes_state else 'const '}{state.c_name} *state")
        declared += (f"{type.c_name} p{position}" for position, type in enumerate(self.parameters))
        name = c_name_of(self.called)
        # GCC inlines only the shortest functions unasked, and a call keeps the loop around it from being vectorised.
        head = f"static inline {result.c_name if result else 'void'} {name}({', '.join(declared) or 'void'})"
        source = printer.source(head, [each for each in (*self.parameters, result, state) if each])
        return _native.function(result, name, self.parameters, source)


class Program:
    """The functions that share one state. The reader's parameters are named after them."""

    def __init__(self, parameters: str, dialect: Dialect) -> None:
        self.captures, self.dialect = Captures(parameters), dialect
        self.sites: list[str] = []

    def close(self, *routines: Routine) -> tuple[Type | None, Node | None, str]:
        """The state's type, its field for the first site if anything can fault, and the Python that packs it."""
        captures, first_site = self.captures, None
        nodes = [node for each in routines for node in nodes_of(each.graph)]
        if any(node.op == "check" for node in nodes):
            number = faults.register_sites(tuple(self.sites))
            first_site = Node("state", U32, (), (captures.field(U32, 0, "I", str(number)), None))
        if not captures.fields:
            return None, None, ""
        try:
            state = item_types.struct(captures.fields, "captured")
        except ValueError as error:
            advice = "too many values are captured; put them in an array"
            raise TranslationError(f"{routines[-1].where}: {advice}: {error}") from None
        read, written = arrays_in(nodes, READS), arrays_in(nodes, WRITES)
        if written and len(routines) > 1:  # what one writes, the other may read
            from warpfold._operators.translate.aliases import Aliases

            Aliases(captures, nodes).refuse_races(nodes, routines[-1].where)
        return state, first_site, captures.packing(state, read, written)

    def reader(self, routine: Routine, beside: object) -> Reader:
        """For a program of one function. It gives the operator, and `beside`."""
        captures = self.captures
        state, first_site, packing = self.close(routine)
        op = routine.finish(state, first_site)
        if state is None:
            return captures.reader(captures.name((op, beside)))
        bound = f"{captures.name(op.with_state)}({captures.name(state)}, {packing})"
        return captures.reader(f"{bound}, {captures.name(beside)}")


def _raise(message: str) -> None:
    raise Untranslatable(message)


def operator(function: object, parameters: tuple[Type, ...], result: Type | None, dialect: Dialect) -> Reader:
    """A refusal has a reader too, so that the way to Numba does not translate at each call."""
    program = Program("function", dialect)
    captures, routine = program.captures, Routine(program, "function", parameters)
    try:
        routine.translate(function, result)
    except Untranslatable as error:
        return captures.reader(f"{captures.name(_raise)}({str(error)!r})")
    if dialect & Dialect.FOLD:
        from warpfold._operators.translate.plain import as_builtin

        if builtin := as_builtin(routine.graph, routine.result):
            return captures.reader(captures.name((builtin, routine.result)))
    return program.reader(routine, routine.result)


def comparator_key(function: object, item: Type, result: Type | None, dialect: Dialect, compares: bool) -> Reader:
    """The reader gives a key and whether it descends. The first is None for the item itself, and both for no key."""
    from warpfold._operators.translate.comparators import comparator_of_key, key_of_comparator  # few operators compare

    program = Program("function", dialect)
    captures, routine = program.captures, Routine(program, "function", (item, item))
    with suppress(Untranslatable):
        routine.translate(function, result)
    key = key_of_comparator(routine.w.graph, item) if routine.graph and routine.result is BOOL else None
    if key is None or not key.graph:
        return captures.reader(captures.name((None, key and key.descending)))
    if compares:
        routine.graph = _lowered(comparator_of_key(key.graph, item))
    else:
        routine.parameters, routine.result, routine.graph = (item,), key.type, _lowered(key.graph)
    return program.reader(routine, key.descending)


def jacobian_pattern(function: object, parameters: tuple[Type, ...]) -> Reader:
    from warpfold._operators.translate import pullback  # only a backward pass needs it

    captures = Captures("function")
    callee = captures.reach("function", function, "function")
    pattern = pullback.jacobian_pattern(Writer(captures, [], Dialect.PYTHON), callee, _arguments(parameters))
    return captures.reader(captures.name((pattern, None)))


def iterator(
    advance: object, dereference: object, state: np.ndarray[Any, Any], written: Type | None, dialect: Dialect
) -> Reader:
    if state.ndim != 1 or not state.size:
        raise ValueError("the state of an iterator must be a one-dimensional array of at least one item")
    program = Program("advance, dereference, state", dialect)
    captures, item = program.captures, item_types.from_dtype(state.dtype)
    captures.require(f"state.shape == {state.shape} and state.dtype == {captures.name(state.dtype)}")
    field = captures.field(item, state.size, f"{state.nbytes}s", "state.tobytes()")
    address = Node("state_address", ADDRESS, (), (field, None))
    writable, constant = (
        access.array(Items(item, flag, frozenset()), address, [integer(state.size)], [integer(item.size)])
        for flag in (True, False)
    )
    mover = Routine(program, "advance", (I64,))
    mover.translate(advance, None, writable, void=True)
    accessor = Routine(program, "dereference", (written,) if written else ())
    accessor.translate(dereference, None, constant, void=written is not None)
    if not (written or accessor.result):
        raise TranslationError(f"{accessor.where}: an iterator that is read must return a value")
    type, first_site, packing = program.close(mover, accessor)
    assert type is not None
    access_op = accessor.finish(type, first_site)
    advance_op = mover.finish(type, first_site, changes_state=True)
    read, write = (None, access_op) if written else (access_op, None)

    def bind(packed: bytes, *rest: Any) -> _native.Iter:
        return _native.custom(type, packed, advance_op, read, write, *rest)

    return captures.reader(f"{captures.name(bind)}({packing}), {captures.name(accessor.result)}")
