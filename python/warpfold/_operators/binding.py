"""Turns whatever a user passes as an operator into the C library's description of it."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterable
from enum import IntEnum
from functools import lru_cache
from importlib.util import find_spec
from types import BuiltinFunctionType, FunctionType
from typing import Any, TypeAlias, cast

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.annotations import SupportsBuffer
from warpfold._arrays.item_types import Type
from warpfold._operators.c_operator import COperator
from warpfold._operators.translate import Dialect, Untranslatable, specialise
from warpfold._operators.translate.namesakes import SYNONYMS, numpy_name
from warpfold._runtime import caches, forks
from warpfold._runtime.tracing import Transparent, class_of, fixed, recorded, value_of

__all__ = [
    "AGGREGATES",
    "COperator",
    "OpKind",
    "Operator",
    "RawOp",
    "as_function",
    "bind",
    "bind_to_members",
    "builtin_kind",
    "common_type",
    "is_translated",
    "namesake",
]

Bound = tuple[_native.Op, Type | None]


class OpKind(IntEnum):
    """The built-in operators. They have C's semantics: integer division truncates."""

    STATELESS = 0
    STATEFUL = 1
    PLUS = 2  # from here on, in the order of wf_builtin_kind
    MINUS = 3
    MULTIPLIES = 4
    DIVIDES = 5
    MODULUS = 6
    EQUAL_TO = 7
    NOT_EQUAL_TO = 8
    GREATER = 9
    LESS = 10
    GREATER_EQUAL = 11
    LESS_EQUAL = 12
    LOGICAL_AND = 13
    LOGICAL_OR = 14
    LOGICAL_NOT = 15
    BIT_AND = 16
    BIT_OR = 17
    BIT_XOR = 18
    BIT_NOT = 19
    IDENTITY = 20
    NEGATE = 21
    MINIMUM = 22
    MAXIMUM = 23


# Each built-in's name, then the functions that mean the same. Python's division and remainder do not.
_SPELLINGS: dict[OpKind, tuple[object, ...]] = {
    OpKind.PLUS: ("add", "sum", operator.add, np.add),
    OpKind.MINUS: ("sub", operator.sub, np.subtract),
    OpKind.MULTIPLIES: ("mul", "prod", operator.mul, np.multiply),
    OpKind.EQUAL_TO: ("eq", operator.eq, np.equal),
    OpKind.NOT_EQUAL_TO: ("ne", operator.ne, np.not_equal),
    OpKind.GREATER: ("gt", operator.gt, np.greater),
    OpKind.LESS: ("lt", operator.lt, np.less),
    OpKind.GREATER_EQUAL: ("ge", operator.ge, np.greater_equal),
    OpKind.LESS_EQUAL: ("le", operator.le, np.less_equal),
    OpKind.LOGICAL_AND: ("logical_and", "all", np.logical_and),
    OpKind.LOGICAL_OR: ("logical_or", "any", np.logical_or),
    OpKind.LOGICAL_NOT: ("logical_not", operator.not_, np.logical_not),
    OpKind.BIT_AND: ("and", operator.and_, np.bitwise_and),
    OpKind.BIT_OR: ("or", operator.or_, np.bitwise_or),
    OpKind.BIT_XOR: ("xor", operator.xor, np.bitwise_xor),
    OpKind.BIT_NOT: ("invert", operator.invert, np.invert),
    OpKind.IDENTITY: ("identity", operator.pos, np.positive),
    OpKind.NEGATE: ("neg", operator.neg, np.negative),
    OpKind.MINIMUM: ("min", min, np.minimum),
    OpKind.MAXIMUM: ("max", max, np.maximum),
}
# The aggregates, which only folds take, with their numbers and names in C.
AGGREGATES = {
    "count": (22, "WF_AGGREGATE_COUNT"),
    "mean": (23, "WF_AGGREGATE_MEAN"),
    "first": (24, "WF_AGGREGATE_FIRST"),
    "last": (25, "WF_AGGREGATE_LAST"),
    "var": (26, "WF_AGGREGATE_VARIANCE"),
    "std": (27, "WF_AGGREGATE_DEVIATION"),
    "argmin": (28, "WF_AGGREGATE_ARG_MIN"),
    "argmax": (29, "WF_AGGREGATE_ARG_MAX"),
}
_KINDS = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings}
_NAMESAKES: dict[str | None, OpKind] = {
    each.__name__: kind for each, kind in _KINDS.items() if isinstance(each, np.ufunc)
}
_NAMED = (str, np.ufunc, BuiltinFunctionType)
_UNARY = (OpKind.LOGICAL_NOT, OpKind.BIT_NOT, OpKind.IDENTITY, OpKind.NEGATE)


def builtin_kind(op: object) -> OpKind | None:
    """The built-in that `op` stands for, if any."""
    if type(op) is OpKind:
        return op
    if op is None or isinstance(op, (FunctionType, COperator, RawOp)):
        return None
    if isinstance(op, _NAMED) and (kind := _KINDS.get(fixed(op))):
        return kind
    return _NAMESAKES.get(namesake(op))


def namesake(op: object) -> str | None:
    """NumPy's name for another library's function, if that may be a built-in."""
    name = recorded(getattr)(op, "__name__", None)
    return (
        numpy_name(fixed(op))
        if isinstance(name, str) and (name in _NAMESAKES or name in SYNONYMS or name == "logical_xor")
        else None
    )


def as_function(op: object) -> object:
    """NumPy's ufunc for a built-in that has one; else `op`."""
    kind = builtin_kind(op)
    return op if kind is None else _SPELLINGS.get(kind, (op,))[-1]


def name_of(kind: OpKind) -> str:
    """For messages."""
    return str(_SPELLINGS[kind][0]) if kind in _SPELLINGS else f"OpKind.{kind.name}"


def common_type(kind: OpKind, first: Type, second: Type) -> Type:
    """The type that a built-in takes both operands as."""
    if first is second:
        return first
    dtypes = [item_types.F32.dtype if each is item_types.BF16 else each.dtype for each in (first, second)]
    if first.fields or second.fields or dtypes[0] is None or dtypes[1] is None:
        raise TypeError(f"{name_of(kind)} does not apply to {first} and {second}")
    common = np.promote_types(dtypes[0], dtypes[1])
    compares = OpKind.EQUAL_TO <= kind <= OpKind.LESS_EQUAL
    if compares and common.kind == "f" and {dtypes[0].kind, dtypes[1].kind} == {"i", "u"}:
        return item_types.I128  # u64 with a signed integer, which f64 would round
    return item_types.from_dtype(common)


@lru_cache(maxsize=1024)
def _bind_builtin(kind: OpKind, parameters: tuple[Type, ...]) -> Bound:
    if kind < OpKind.PLUS:
        raise ValueError(f"OpKind.{kind.name} is not a built-in operator")
    arity = 1 if kind in _UNARY else 2
    if arity == 2 and len(parameters) == 1 and parameters[0].fields:
        parameters = tuple(field.type for field in parameters[0].fields)
    if len(parameters) != arity:
        raise TypeError(f"{name_of(kind)} takes {arity} operands, but is given {len(parameters)}")
    operand = common_type(kind, parameters[0], parameters[-1])
    if operand.fields and kind is not OpKind.IDENTITY:
        raise TypeError(f"{name_of(kind)} does not apply to the struct {operand}: pass a function")
    gives_bool = OpKind.EQUAL_TO <= kind <= OpKind.LOGICAL_NOT
    return _native.builtin(kind - OpKind.PLUS, operand), item_types.BOOL if gives_bool else operand


@lru_cache(maxsize=1024)
def bind_to_members(kind: OpKind, tuples: Type) -> _native.Op:
    """For a fold. The logical built-ins need members that are bools."""
    bitwise = {OpKind.LOGICAL_AND: OpKind.BIT_AND, OpKind.LOGICAL_OR: OpKind.BIT_OR}
    return _native.builtin(bitwise.get(kind, kind) - OpKind.PLUS, tuples)


def _module(code: object) -> bytes:
    if isinstance(code, (bytes, bytearray, memoryview)):
        return bytes(code)
    raise TypeError(f"LTO-IR must be bytes, not {type(code).__name__}; for C source use warpfold.COperator")


@lru_cache(maxsize=1024)
def _external(name: str, modules: tuple[bytes, ...], parameters: tuple[Type, ...], result: Type | None) -> _native.Op:
    op = _native.function(result, name, parameters, None)
    for module in modules:
        op = op.with_ltoir(module)
    return op


_WORDS = {word.size: word for word in (item_types.U8, item_types.U16, item_types.U32, item_types.U64, item_types.U128)}


@lru_cache(maxsize=1024)
def _opaque(size: int, alignment: int) -> Type:
    return item_types.struct([("words", _WORDS[alignment], -(-size // alignment))], "opaque")


class RawOp(Transparent):
    """LTO-IR that defines `void name([void *state,] void *argument..., void *result)`, for the GPU.

    `state` is read at each call, and new bytes of the same length never recompile.
    """

    __slots__ = ("extra_ltoirs", "ltoir", "name", "state", "state_alignment")

    def __init__(
        self,
        *,
        ltoir: bytes | bytearray | memoryview,
        name: str,
        state: SupportsBuffer | np.ndarray[Any, Any] = b"",
        state_alignment: int = 1,
        extra_ltoirs: Iterable[bytes | bytearray | memoryview] | None = None,
    ) -> None:
        if state_alignment not in _WORDS:
            raise ValueError(f"state_alignment must be 1, 2, 4, 8 or 16, not {state_alignment!r}")
        self.ltoir = _module(ltoir)
        self.name = name
        self.state = bytes(memoryview(cast(bytes, state)))
        self.state_alignment = state_alignment
        self.extra_ltoirs = [_module(each) for each in extra_ltoirs or ()]

    def _parts(self) -> tuple[object, ...]:
        return self.ltoir, self.name, self.state, self.state_alignment, *self.extra_ltoirs

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RawOp) and self._parts() == other._parts()

    def __hash__(self) -> int:
        return hash(self._parts())

    def __repr__(self) -> str:
        return f"<RawOp {self.name}>"

    def _bind(self, parameters: tuple[Type, ...], result: Type | None) -> Bound:
        op = _external(self.name, fixed((self.ltoir, *self.extra_ltoirs)), parameters, result)
        if self.state:
            opaque = _opaque(len(self.state), fixed(self.state_alignment))
            op = op.with_state(opaque, self.state.ljust(opaque.size, b"\0"))
        return op, result


Operator: TypeAlias = Callable[..., Any] | str | OpKind | COperator | RawOp


@recorded
def _bind_by_numba(
    function: object, parameters: tuple[Type, ...], result: Type | None, device: int | None, cause: str | None
) -> Bound:
    """`cause` is why the translator could not do it."""
    if any(map(item_types.has_matrix, parameters)):
        raise Untranslatable(cause or "Numba cannot take matrices as items: pass the plain Python function")
    with forks.lock:
        from warpfold._operators import numba

        return numba.specialise(function, parameters, result, device, cause)


def _is_numbas(op: object) -> bool:
    given = value_of(op)  # whose class, which is checked, decides; `vectorize` holds a `jit`
    return "numba" in sys.modules and hasattr(getattr(given, "_dispatcher", given), "py_func")


def is_translated(op: object) -> bool:
    """Whether it goes to the translator."""
    if isinstance(op, FunctionType):
        return True
    if isinstance(op, (COperator, RawOp)) or builtin_kind(op) is not None:
        return False
    return callable(value_of(op)) and not _is_numbas(op)


def bind(
    op: object, parameters: tuple[Type, ...], result: Type | None, device: int | None, dialect: Dialect = Dialect.PYTHON
) -> Bound:
    """Describes `op` on `parameters`, and gives the type that it returns: None for nothing.

    That is `result` if one is given, except for built-ins and declared results, which their consumer converts.
    """
    if isinstance(op, FunctionType):
        try:
            return specialise(op, parameters, result, dialect)
        except Untranslatable as error:
            with forks.lock:
                if find_spec("numba") is None:
                    raise
            cause = str(error)
        return _bind_by_numba(op, parameters, result, device, cause)
    kind = builtin_kind(op)
    if kind in _SPELLINGS and any(each.shape for each in parameters):  # the translator applies it to each entry
        return specialise(as_function(op), parameters, result, dialect)
    if kind is not None:
        return _bind_builtin(kind, parameters)
    if isinstance(op, (COperator, RawOp)):
        return op._bind(parameters, result)
    if isinstance(op, str):
        if fixed(op) in AGGREGATES:
            raise ValueError(f"{op!r} is an aggregate, which only the reduces and scans of warpfold take")
        names = ", ".join(each for each in _KINDS if isinstance(each, str))
        raise ValueError(
            f"no operator is named {op!r}: the names are {names}, and for folds {', '.join(AGGREGATES)}; for C source "
            "use warpfold.COperator"
        )
    if _is_numbas(op):
        return _bind_by_numba(op, parameters, result, device, None)
    if is_translated(op):
        return specialise(op, parameters, result, dialect)
    raise not_an_operator(op)


def not_an_operator(op: object) -> TypeError:
    kind_given = class_of(op)
    hint = "; an axis is given as axis=" if kind_given in (int, tuple) else ""
    return TypeError(
        f"an operator must be a function, a name, an OpKind, a COperator or a RawOp, not {kind_given.__name__}{hint}"
    )


@caches.register
def clear_caches() -> None:
    _external.cache_clear()
