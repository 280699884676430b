"""The everyday face's accumulators: wide enough for the items, for `init` and for what the operator returns."""

from __future__ import annotations

from functools import lru_cache
from types import FunctionType
from typing import Any

import numpy as np

from warpfold._arrays import host_values, item_types
from warpfold._arrays.item_types import BOOL, F64, I64, U64, Type
from warpfold._calls import casting, operands, promotion
from warpfold._calls.operands import Operand
from warpfold._calls.promotion import FAMILY, INTEGER, REAL, WIDE, WIDENING, computing, describe
from warpfold._native import Iter, Op
from warpfold._operators.binding import COperator, OpKind, RawOp, bind, builtin_kind
from warpfold._operators.translate.dialect import FOLD
from warpfold._operators.translate.namesakes import numpy_name
from warpfold._runtime.tuples import NamedTuple

Folding = tuple[Op, Iter | None, Type, Type]  # the operator, initial value, accumulator and result type
_Choice = tuple[Op, Type, Type]  # the same without the initial value


class _Widened(NamedTuple):
    key: int  # of the operator, since one piece of code may call other functions each time
    kind: Type
    held: Type
    wanted: Type | None


_NOT_ASSOCIATIVE = frozenset(map(OpKind, range(OpKind.MINUS, OpKind.LOGICAL_AND))) - {OpKind.MULTIPLIES}
_MOST_WIDENED = 1024
_widened: dict[tuple[int, Type], _Widened] = {}  # spares a warm call the steps that lead there


def _with_fields(like: Type, kinds: list[Type]) -> Type:
    if kinds == [field.type for field in like.fields]:
        return like
    if like.members:
        return item_types.tuple_of(kinds)
    fields = zip(like.fields, kinds, strict=True)
    return item_types.struct(((field.name, kind, field.length) for field, kind in fields), like.name)


def _field_pairs(kind: Type, other: Type) -> list[tuple[Type, Type]]:
    if len(kind.fields) != len(other.fields):
        return []
    return [(own.type, theirs.type) for own, theirs in zip(kind.fields, other.fields, strict=True)]


@lru_cache(maxsize=1024)
def _joined(kind: Type, other: Type, is_result: bool = False) -> Type:
    """`kind`, widened to hold `other`. Between uint64 and signed integers, the items decide unless it `is_result`."""
    if pairs := _field_pairs(kind, other):
        return _with_fields(kind, [_joined(*pair, is_result) for pair in pairs])
    if kind not in FAMILY or other not in FAMILY or (is_result and other is computing(kind)):
        return kind
    common = item_types.PRIMITIVES[kind._common_kind(other)]
    if FAMILY[common] == INTEGER and common.size > max(kind.size, other.size, 8):
        return U64 if kind is U64 or is_result else I64
    return common


@lru_cache(maxsize=1024)
def _rounded(kind: Type, declared: Type) -> Type:
    """`declared`, but for the fields that would do worse than round those of `kind`."""
    if pairs := _field_pairs(kind, declared):
        return _with_fields(declared, [_rounded(*pair) for pair in pairs])
    return declared if FAMILY.get(declared, INTEGER) >= max(REAL, FAMILY.get(kind, REAL)) else kind


def _cuts(kind: Type, other: Type) -> bool:
    """Whether `other` is of a higher family, in any field."""
    if pairs := _field_pairs(kind, other):
        return any(_cuts(*pair) for pair in pairs)
    return kind in FAMILY and other in FAMILY and FAMILY[other] > FAMILY[kind]


def _with_init(kind: Type, init: Any) -> Type:
    if type(init) in host_values.PLAIN:
        return promotion.with_number(kind, init)
    if isinstance(init, tuple):
        if len(init) != len(kind.fields):
            return kind
        members = zip(kind.fields, init, strict=True)
        return _with_fields(kind, [field.type if field.length else _with_init(field.type, v) for field, v in members])
    own = promotion.type_of(init)
    return _joined(own, kind) if own.fields else _joined(kind, own)


def _for_output(op: OpKind, kind: Type, stored: Type, item: Type, init: Any) -> Type:
    """A sum or product is as precise as its output. Wrapping commutes with both, so it need be no wider either."""
    if kind not in FAMILY or stored not in FAMILY:
        return kind
    if FAMILY[stored] >= REAL:
        if FAMILY[kind] >= REAL:
            return _joined(kind, F64) if stored._digits > computing(kind)._digits else kind
        return F64 if op is OpKind.MULTIPLIES or item.size >= 8 else kind
    if not FAMILY[kind] == FAMILY[stored] == INTEGER or stored.size >= kind.size or casting.loses_sign(item, stored):
        return kind
    if type(init) in host_values.PLAIN:
        return stored if 0 <= init < 128 else kind
    return stored if init is None or _joined(stored, promotion.type_of(init)) is stored else kind


def _bind_python(op: Any, held: Type, device: int | None) -> tuple[Op, Type]:
    bound, result = bind(op, (held, held), None, device, FOLD)
    if result is None:
        raise TypeError("the operator of a reduce or scan must return a value")
    return bound, result


def _in_type(op: Any, kind: Type, device: int | None) -> tuple[_Choice, Type | None]:
    """For an accumulator that the caller chose. Also gives the result type that `op` was asked for."""
    held = computing(kind)
    bound, result = _bind_python(op, held, device)
    if result is held:
        return (bound, held, kind), None
    if _cuts(kind, result):
        raise TypeError(f"the operator gives {describe(result)}, which the accumulator, {describe(kind)}, would cut")
    if not held.fields:
        return (bound, held, kind), None
    return (bind(op, (held, held), held, device, FOLD)[0], held, kind), held


def _in_struct(op: Any, declared: Type, kind: Type, device: int | None) -> tuple[_Choice, Type | None]:
    """An operator that builds a struct converts to its fields, so a wider accumulator would gain nothing."""
    if _cuts(declared, kind):
        raise TypeError(
            f"the operator gives {declared}, whose fields, {describe(declared)}, would cut {describe(kind)}"
        )
    return _in_type(op, declared, device)


def _widen(op: Any, kind: Type, declared: Type | None, device: int | None) -> tuple[_Choice, Type | None]:
    """Until the accumulator holds what `op` makes of two of them."""
    while True:
        held = computing(kind)
        try:
            bound, result = _bind_python(op, held, device)
        except TypeError:  # it may give now an operand and now a struct that it builds, which must then be alike
            if declared is None or declared is kind:
                raise
            return _in_struct(op, declared, kind, device)
        if result is held:
            return (bound, held, kind), None
        if declared is not None and result.dtype == declared.dtype and not result.members:
            return _in_struct(op, declared, kind, device)
        if (wider := _joined(kind, result, True)) is kind:
            return _in_type(op, kind, device)
        kind = wider


def _for_function(op: Any, kind: Type, declared: Type | None, device: int | None) -> _Choice:
    hint = id(getattr(op, "__code__", op)), kind
    if known := _widened.get(hint):
        bound, _ = bind(op, (known.held, known.held), known.wanted, device, FOLD)
        if bound.key == known.key:
            return bound, known.held, known.kind
    choice, wanted = _widen(op, kind, declared, device)
    if len(_widened) >= _MOST_WIDENED:
        _widened.clear()
    _widened[hint] = _Widened(choice[0].key, choice[2], choice[1], wanted)
    return choice


def _for_python(op: Any, item: Type, init: Any, asked: Type | None, device: int | None) -> _Choice:
    if asked is not None:
        return _in_type(op, asked, device)[0]
    kind = item if init is None else _with_init(item, init)
    if type(init) is int and init < 0 and WIDE.get(kind) is U64:
        kind = I64
    if not kind.fields or init is None or isinstance(init, tuple):
        return _for_function(op, kind, None, device)
    declared = promotion.type_of(init)
    bound, held, kind = _for_function(op, kind, declared, device)
    return bound, held, kind if kind is declared else _rounded(kind, declared)


def _named_by(init: Any, kind: Type) -> Type:
    """The type that `init` has, as far as it has one."""
    if isinstance(init, tuple):
        return item_types.tuple_of(map(_named_by, init, kind.members)) if len(init) == len(kind.members) else kind
    return _with_init(kind, init) if type(init) in host_values.PLAIN else promotion.type_of(init)


def _for_compiled(op: Any, item: Type, init: Any, asked: Type | None, device: int | None) -> _Choice:
    """C source and LTO-IR are written for one type, which `init` may name."""
    kind = asked or (item if init is None else _named_by(init, item))
    if asked is None and kind is not item and _cuts(kind, item):
        raise TypeError(f"init is {describe(kind)}, which would cut the items, {describe(item)}: pass accumulator=")
    held = computing(kind)
    bound, result = bind(op, (held, held), held, device, FOLD)
    return (bound, held, kind) if result is None or result is held or asked is not None else (bound, result, result)


def _for_parity(op: Any, builtin: OpKind, kind: Type, device: int | None) -> _Choice:
    """Of the other built-ins, only `==` and `!=` of bools are associative."""
    if kind is not BOOL or builtin not in (OpKind.EQUAL_TO, OpKind.NOT_EQUAL_TO):
        name = getattr(op, "__name__", getattr(op, "name", op))
        raise ValueError(
            f"the operator {name} is not associative on {describe(kind)}, and a parallel fold also combines partial "
            "results with each other"
        )
    return _in_type((lambda a, b: a == b) if builtin is OpKind.EQUAL_TO else (lambda a, b: a != b), BOOL, device)[0]


def fold(op: Any, item: Type, init: Any, asked: Type | None, stored: Type | None, device: int | None) -> _Choice:
    """For a reduce or scan into an output of `stored`."""
    if type(op) is FunctionType:
        if asked is None and init is None:
            return _for_function(op, item, None, device)
        return _for_python(op, item, init, asked, device)
    if (builtin := builtin_kind(op)) is None:
        if isinstance(op, (COperator, RawOp)):
            return _for_compiled(op, item, init, asked, device)
        is_logical = op is np.logical_xor or numpy_name(op) == "logical_xor"
        return _for_python(op, item, init, BOOL if is_logical else asked, device)
    kind = asked or (item if init is None else _with_init(item, init))
    if builtin in _NOT_ASSOCIATIVE:
        return _for_parity(op, builtin, kind, device)
    if asked is None and builtin in WIDENING:
        is_negative = type(init) is int and init < 0
        kind = I64 if is_negative and kind in WIDE else WIDE.get(kind, kind)
        if stored is not None and stored is not kind:
            kind = _for_output(builtin, kind, stored, item, init)
    held = computing(kind)
    bound, result = bind(op, (held, held), held, device, FOLD)
    return (bound, held, kind) if result is None or result is held else (bound, result, result)


# For an operator's name and no init, where nothing can change between calls.
named_fold = lru_cache(maxsize=1024)(fold)


def folding(
    source: Operand,
    item: Type,
    sink: Operand | None,
    device: int | None,
    op: Any,
    init: Any,
    dtype: Any,
    accumulator: Any,
    lowers_init: bool = True,
) -> Folding:
    """Lowers the arguments that every reduce and scan has."""
    made = None if dtype is None else promotion.named_type(dtype)
    asked = made if accumulator is None else promotion.named_type(accumulator)
    stored = made if sink is None else operands.stored_type(sink)
    choose = named_fold if init is None and type(op) is str else fold
    bound, held, natural = choose(op, item, init, asked, stored, device)
    if sink is not None and stored is not (made or natural):
        casting.check_out(sink, made or natural, (asked or item,), bound)
    elif asked is None and natural is not item and (natural is U64 or natural.members):
        natural = casting.for_library(natural, item, source)
    start = promotion.value_of(init, held, "init") if init is not None and lowers_init else None
    return bound, start, held, made or natural
