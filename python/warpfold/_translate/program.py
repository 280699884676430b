"""Whole operators and iterators: their C, and the readers that bind them at each call."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from warpfold import _native, _types
from warpfold._translate import access, calls, merge
from warpfold._translate.captures import Captures, Reader
from warpfold._translate.convert import as_tuple, convert, natural_type
from warpfold._translate.errors import TranslationError, Untranslatable, locate, place
from warpfold._translate.frame import Exit, Frame
from warpfold._translate.values import NONE, Scalar, Value, integer
from warpfold._translate.writer import Writer
from warpfold._types import I64, Type

_LONGEST_NAME = 100


def _c_name(name: str) -> str:
    """What the C library calls a function in its messages. The prefix keeps it apart from C's own names."""
    return "python_" + re.sub(r"\W", "_", name.strip("<>"), flags=re.ASCII)[:_LONGEST_NAME]


class Routine:
    """One C function. Its text waits for the state's type, which is known once all that share it are translated."""

    def __init__(self, program: Program, name: str, parameters: Sequence[Type]) -> None:
        self.captures, self.name, self.parameters = program.captures, name, parameters
        self.w = Writer(program.sites, program.checking)
        self.result: Type | None = None
        self.where = ""
        self.called = name  # in the user's code

    def _run(self, function: object, arguments: list[Value]) -> list[Exit]:
        keywords: dict[str, Value] = {}
        callee = calls.unwrap(self.captures, self.captures.reach(self.name, function), arguments, keywords)
        target = getattr(callee, "value", None)
        if not isinstance(target, calls.Function):
            self.called = str(getattr(target, "__name__", self.name))
            value = calls.call(self.w, self.captures, None, callee, arguments, keywords)
            return [(self.w.gap(), value, "")]
        code = target.code
        self.called, self.where = code.co_name, place(code, code.co_firstlineno)
        try:
            if len(arguments) == 1 and (fields := as_tuple(arguments[0])):
                defaults = target.home.value.__defaults__ or ()
                self.captures.require(f"len({target.home.path}.__defaults__ or ()) == {len(defaults)}")
                if code.co_argcount - len(defaults) > 1:
                    arguments = list(fields.parts)
            bound = target.bind(self.captures, arguments, keywords)
        except TranslationError as error:
            locate(error, self.where)
            raise
        return Frame(self.w, self.captures, target, None).run(bound)

    def translate(self, function: object, result: Type | None, state: Value | None = None, void: bool = False) -> None:
        """Without `result` it is inferred, unless the function is `void`."""
        w = self.w
        arguments = [Scalar(type, f"p{position}") for position, type in enumerate(self.parameters)]
        exits = self._run(function, [state, *arguments] if state else [*arguments])
        main, where = w.lines, self.where
        try:
            if not exits:
                raise TranslationError("the function never returns")
            if result is None and not void and any(value is not NONE for _, value, _ in exits):
                where = exits[-1][2]
                result = natural_type(merge.join(w, [value for _, value, _ in exits]))
            for w.lines, value, where in exits:  # noqa: B007
                w.line(f"return {convert(w, value, result)};" if result else "return;")
        except TranslationError as error:
            if where:
                locate(error, where)
            raise
        w.lines, self.result = main, result

    def finish(self, state: Type | None, fault: str | None, changes_state: bool = False) -> _native.Op:
        w, result = self.w, self.result
        if fault:
            w.lines.insert(0, "uint32_t site;")
            w.line(f"fault:\n    if ({fault})\n        *{fault} = site;")
            if result:
                nothing = w.variable(result)
                w.line(f"memset(&{nothing}, 0, sizeof {nothing});\n    return {nothing};")
        declared = [f"{type.c_name} p{position}" for position, type in enumerate(self.parameters)]
        if state:
            declared.insert(0, f"{'' if changes_state else 'const '}{state.c_name} *state")
        name = _c_name(self.called)
        head = f"{result.c_name if result else 'void'} {name}({', '.join(declared) or 'void'})"
        source = w.source(head, [each for each in (*self.parameters, result, state) if each])
        return _native.function(result, name, self.parameters, source)


class Program:
    """The functions that share one state. The reader's parameters are named after them."""

    def __init__(self, parameters: str) -> None:
        self.captures = Captures(f"{parameters}, device")
        self.sites: list[str] = []
        self.checking = _native.checking()

    def close(self, where: str) -> tuple[Type | None, str | None]:
        """The state's type, and the C for the fault word if indices are checked."""
        captures = self.captures
        if self.sites:
            captures.require(f"{captures.name(_native.checking)}() is {self.checking}")
        fault = captures.add_fault_word(self.sites) if self.sites and self.checking else None
        try:
            return _types.struct(captures.fields, "captured") if captures.fields else None, fault
        except ValueError as error:
            raise TranslationError(
                f"File {where}: too many values are captured; put them in an array: {error}"
            ) from None


def _raise(message: str) -> None:
    raise Untranslatable(message)


def operator(function: object, parameters: tuple[Type, ...], result: Type | None) -> Reader:
    """A refusal has a reader too, so that the way to Numba does not translate at each call."""
    program = Program("function")
    captures, routine = program.captures, Routine(program, "function", parameters)
    try:
        routine.translate(function, result)
    except Untranslatable as error:
        return captures.reader(f"{captures.name(_raise)}({str(error)!r})")
    state, fault = program.close(routine.where)
    op = routine.finish(state, fault)
    if state is None:
        return captures.reader(captures.name((op, routine.result)))
    bound = f"{captures.name(op.with_state)}({captures.name(state)}, {captures.packing(state)})"
    return captures.reader(f"{bound}, {captures.name(routine.result)}")


def iterator(advance: object, dereference: object, state: np.ndarray[Any, Any], written: Type | None) -> Reader:
    if state.ndim != 1 or not state.size:
        raise ValueError("the state of an iterator must be a one-dimensional array of at least one item")
    program = Program("advance, dereference, state")
    captures, item = program.captures, _types.from_dtype(state.dtype)
    captures.require(f"state.shape == {state.shape} and state.dtype == {captures.name(state.dtype)}")
    items = captures.field(item, state.size, f"{state.nbytes}s", "state.tobytes()")
    writable, constant = (
        access.array(item, flag, f"((uint8_t *){items})", [integer(state.size)], [integer(item.size)])
        for flag in (True, False)
    )
    mover = Routine(program, "advance", (I64,))
    mover.translate(advance, None, writable, void=True)
    accessor = Routine(program, "dereference", (written,) if written else ())
    accessor.translate(dereference, None, constant, void=written is not None)
    if not (written or accessor.result):
        raise TranslationError(f"File {accessor.where}: an iterator that is read must return a value")
    type, fault = program.close(accessor.where)
    assert type is not None
    access_op = accessor.finish(type, fault)
    advance_op = mover.finish(type, fault, changes_state=True)
    read, write = (None, access_op) if written else (access_op, None)

    def bind(packed: bytes, *rest: Any) -> _native.Iter:
        return _native.custom(type, packed, advance_op, read, write, *rest)

    return captures.reader(f"{captures.name(bind)}({captures.packing(type)}), {captures.name(accessor.result)}")
