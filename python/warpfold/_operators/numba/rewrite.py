"""Two passes over Numba's intermediate form, for the functions that Warpfold has it compile and for no others."""

from __future__ import annotations

import math
import operator
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core.utils import OPERATORS_TO_BUILTINS

from warpfold._operators.numba import handlers, operands
from warpfold._operators.numba.exceptions import check_index

MARK = "__warpfold_operator__"  # among the globals of such a function

_ARITHMETIC = ("+", "-", "*", "//", "%", "**", "&", "|", "^", "~", *operands.SHIFTS)
_SYMBOLS = (*_ARITHMETIC, *operands.COMPARISONS)
# Functions of two arguments, which need what the operands of this symbol do.
_LIKE_OPERATORS = {
    **{function: symbol for function, symbol in OPERATORS_TO_BUILTINS.items() if symbol in _SYMBOLS},
    operator.pow: "**", pow: "**", divmod: "//", math.gcd: "//",
}  # fmt: skip
_ROUNDING = (round, math.floor, math.ceil, math.trunc)
_UNKNOWN = object()


def _is(node: Any, *classes: str) -> bool:
    """By name, since each of Numba's compilers has classes of its own."""
    return type(node).__name__ in classes


def _statements(function: Any, kind: str) -> Iterator[Any]:
    return (each for block in function.blocks.values() for each in block.body if _is(each, kind))


def _symbol(value: Any) -> str | None:
    """That of an operator's expression."""
    if not _is(value, "Expr") or value.op not in ("binop", "inplace_binop", "unary"):
        return None
    symbols: dict[Any, str] = OPERATORS_TO_BUILTINS
    return symbols.get(value.immutable_fn if value.op == "inplace_binop" else value.fn)


def _operands_of(value: Any) -> tuple[Any, Any]:
    return (value.value, value.value) if value.op == "unary" else (value.lhs, value.rhs)


class _Definitions:
    """What is assigned to each variable, anywhere in a function."""

    def __init__(self, function: Any) -> None:
        self.of: dict[str, list[Any]] = {}
        for statement in _statements(function, "Assign"):
            self.of.setdefault(statement.target.name, []).append(statement.value)

    def constant(self, value: Any) -> Any:
        if _is(value, "Var") and len(self.of.get(value.name, ())) == 1:
            return self.constant(self.of[value.name][0])
        if _is(value, "Expr") and value.op == "getattr":
            owner = self.constant(value.value)
            return getattr(owner, value.attr, _UNKNOWN) if isinstance(owner, ModuleType) else _UNKNOWN
        return value.value if _is(value, "Global", "FreeVar", "Const") else _UNKNOWN

    def callee(self, value: Any) -> Any:
        return self.constant(value.func) if _is(value, "Expr") and value.op == "call" else None

    def owner(self, method: Any, name: str) -> Any:
        """The variable whose attribute of that name it is, if it is one."""
        value, *others = self.of.get(method.name) or [None]
        is_attribute = _is(value, "Expr") and value.op == "getattr" and value.attr == name and not others
        return value.value if is_attribute else None

    def reached(self, holds: Callable[[Any, set[str]], bool]) -> set[str]:
        """The fewest variables that include each with a definition that `holds`, given those variables."""
        found: set[str] = set()
        while more := {name for name, values in self.of.items() if any(holds(each, found) for each in values)} - found:
            found |= more
        return found


class _Checking:
    """Before types are inferred: converts operands, and checks indices."""

    def __init__(self, function: Any) -> None:
        self.ir = sys.modules[type(function).__module__]
        self.definitions = _Definitions(function)
        self.typed = self.definitions.reached(self._is_typed)
        self.body: list[Any] = []

    def _is_typed(self, value: Any, typed: set[str]) -> bool:
        """Whether it comes from an explicit NumPy integer, and so wraps in its type."""
        if _symbol(value) in _ARITHMETIC:
            return any(each.name in typed for each in _operands_of(value))
        callee = self.definitions.callee(value)
        if isinstance(callee, type) and issubclass(callee, np.integer):
            return True
        return isinstance(self.definitions.constant(value), np.integer) or (_is(value, "Var") and value.name in typed)

    def _assign(self, value: Any, near: Any) -> Any:
        variable = near.scope.redefine("$warpfold", near.loc)
        self.body.append(self.ir.Assign(value, variable, near.loc))
        return variable

    def _call(self, function: Any, *arguments: Any) -> Any:
        callee = self._assign(self.ir.Global("check", function, arguments[0].loc), arguments[0])
        return self._assign(self.ir.Expr.call(callee, arguments, (), callee.loc), callee)

    def _operate(self, statement: Any, symbol: str) -> None:
        value = statement.value
        given = _operands_of(value)
        wraps = symbol in _ARITHMETIC and self._is_typed(value, self.typed)
        if value.op == "unary":
            value.value = self._call(operands.operand(symbol, 0), *given)
        else:
            value.lhs, value.rhs = (self._call(operands.operand(symbol, position), *given) for position in (0, 1))
        if wraps:
            is_weak = tuple(type(self.definitions.constant(each)) is int for each in given)
            statement.value = self._call(operands.wrapped(is_weak), self._assign(value, statement.target), *given)

    def _check_call(self, statement: Any) -> None:
        value = statement.value
        callee, given = self.definitions.callee(value), list(value.args)
        symbol = next((symbol for function, symbol in _LIKE_OPERATORS.items() if function is callee), None)
        if value.kws or value.vararg:
            return
        if len(given) == 2 and symbol:
            value.args = [self._call(operands.operand(symbol, position), *given) for position in (0, 1)]
        elif len(given) == 2 and isinstance(callee, np.ufunc):  # where Python's own integers are weak
            value.args = list(given)
            for position, each in enumerate(given):
                if type(constant := self.definitions.constant(each)) is int and constant >= 0:
                    value.args[position] = self._call(operands.operand("+", position), *given)
        elif len(given) != 1:
            return
        elif callee is int or callee is float:
            value.args = [self._call(operands.for_int if callee is int else operands.for_float, *given)]
        elif any(callee is each for each in _ROUNDING):
            statement.value = self._call(operands.made_whole, self._assign(value, statement.target), *given)
        elif callee is sum:
            value.args = [*given, self._call(operands.start_of_sum, *given)]
        elif owner := self.definitions.owner(value.func, "append"):
            self._call(operands.check_item, owner, *given)

    def _check(self, statement: Any) -> None:
        if _is(statement, "SetItem", "StaticSetItem"):
            self._call(check_index, statement.target, getattr(statement, "index_var", statement.index))
            self._call(operands.check_item, statement.target, statement.value)
        if not _is(statement, "Assign") or not _is(value := statement.value, "Expr"):
            return
        if (symbol := _symbol(value)) in _SYMBOLS:
            self._operate(statement, symbol)
        elif value.op == "call":
            self._check_call(statement)
        elif value.op == "getitem":
            self._call(check_index, value.value, value.index)
        elif value.op == "static_getitem" and value.index_var is not None:
            self._call(check_index, value.value, value.index_var)

    def _raise_as_python(self, statement: Any) -> None:
        """After a statement that has a handler, which NumPy's value in place of an exception would pass by."""
        if not _is(statement, "Assign") or not _is(value := statement.value, "Expr"):
            return
        if _symbol(value) in ("/", "//", "%"):
            self._call(operands.check_divisor, value.lhs, value.rhs)
        elif (callee := self.definitions.callee(value)) is divmod and len(value.args) == 2:
            self._call(operands.check_divisor, *value.args)
        elif getattr(callee, "__module__", None) == "math" and value.args:
            self._call(operands.check_domain, statement.target, value.args[0], value.args[-1])

    def rewrite(self, block: Any) -> None:
        self.body, first_handled = [], handlers.first_handled(block)
        for position, statement in enumerate(block.body):
            if _is(statement, "Raise"):  # the arguments would be allocated for each item, and never freed
                self.body.append(self.ir.StaticRaise(ValueError, None, statement.loc))
            elif not _is(statement, "Del"):  # Numba places those anew
                self._check(statement)
                self.body.append(statement)
                if position >= first_handled:
                    self._raise_as_python(statement)
        block.body = self.body


def _add_checks(state: Any) -> None:
    checking = _Checking(state.func_ir)
    for block in state.func_ir.blocks.values():
        checking.rewrite(block)
    handlers.recount(state.func_ir)
    state.func_ir._definitions = defaultdict(list, _Definitions(state.func_ir).of)
    state.typingctx.refresh()  # for intrinsics that are new


def _sources(value: Any, definitions: _Definitions) -> Sequence[Any] | None:
    """The variables whose common type a value has; None if it has a type of its own."""
    if _is(value, "Var"):
        return [value]
    if _symbol(value) in _ARITHMETIC:
        return _operands_of(value)
    if _is(value, "Expr") and value.op == "phi":
        return [each for each in value.incoming_values if _is(each, "Var")]
    if _is(value, "Expr") and value.op == "cast":
        return [value.value]
    callee = definitions.callee(value)
    if callee is min or callee is max:
        return list(value.args)
    position = getattr(callee, "warpfold_position", None)
    return None if position is None else [value.args[position]]


def _refuse_rounded_integers(state: Any) -> None:
    """Where a uint64 and a signed integer flow together, Numba makes both float64."""
    definitions = _Definitions(state.func_ir)

    def is_real(name: str) -> bool:
        return isinstance(state.typemap.get(name), types.Float)

    def is_whole(name: str) -> bool:
        return isinstance(state.typemap.get(name), (types.Integer, types.Boolean))

    def is_meant(value: Any, meant: set[str]) -> bool:
        sources = _sources(value, definitions)
        return sources is None or any(each.name in meant and not is_whole(each.name) for each in sources)

    meant = definitions.reached(is_meant)
    returned = [each.value.name for each in _statements(state.func_ir, "Return")]
    is_rounded = isinstance(state.return_type, types.Float) and returned and all(map(is_whole, returned))
    for statement in _statements(state.func_ir, "Assign"):
        if _is(value := statement.value, "Expr") and value.op == "build_list":
            kinds = {types.unliteral(state.typemap[each.name]) for each in value.items}
            is_mixed = types.uint64 in kinds and all(isinstance(each, types.Integer) for each in kinds)
            is_rounded = is_rounded or (is_mixed and any(each.signed for each in kinds))
    if is_rounded or any(is_real(name) and name not in meant for name in definitions.of):
        raise TypeError(
            f"in {state.func_id.func_name}, a uint64 and a signed integer meet in one value or list, and Numba"
            " would round both to float64: give them one type, as with numpy.uint64(0)"
        )


@cache
def register(rewrites: Any) -> None:
    """With the module of that name in one of Numba's compilers."""
    for stage, apply in (("before-inference", _add_checks), ("after-inference", _refuse_rounded_integers)):

        class WholeFunction(rewrites.Rewrite):  # type: ignore[misc]
            """Numba makes one for each function, and then offers it the blocks one at a time."""

            def __init__(self, state: Any, apply: Callable[[Any], None] = apply) -> None:
                super().__init__(state)
                is_part = state.typingctx is None  # a closure on its way into a function, which comes here next
                if not is_part and MARK in getattr(state.func_ir.func_id.func, "__globals__", ()):
                    apply(state)

        rewrites.register_rewrite(stage)(WholeFunction)
