"""The everyday face's accumulators: wide enough for the items, for `init` and for what the operator returns."""

from __future__ import annotations

from functools import lru_cache, reduce
from types import FunctionType
from typing import Any

import numpy as np

from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, C64, C128, F32, F64, I64, U64, Type
from warpfold._calls import casting, promotion
from warpfold._calls.promotion import FAMILY, INTEGER, REAL, WIDE, WIDENING, computing, describe
from warpfold._iterators import operands
from warpfold._iterators.operands import Operand
from warpfold._native import Op
from warpfold._operators.binding import COperator, OpKind, RawOp, bind, bind_to_members, builtin_kind, namesake
from warpfold._operators.translate.dialect import FOLD
from warpfold._runtime.tracing import class_of, value_of
from warpfold._runtime.tuples import NamedTuple

_Choice = tuple[Op, Type, Type]  # the operator, the accumulator and the result's type
_OF_WHOLE_ARRAYS: tuple[Any, ...] = (sum, any, all, np.sum, np.prod, np.min, np.max, np.any, np.all)


class Folding(NamedTuple):
    op: Op
    held: Type  # the accumulator
    made: Type  # of a new result


class Asked(NamedTuple):
    """What decides a fold's types, besides its operator. Three are the user's arguments."""

    item: Type
    source: Operand
    sink: Operand | None
    init: Any
    dtype: Any
    accumulator: Any
    device: int | None


class Member(NamedTuple):
    """One of several operators that share a fold."""

    op: Any
    folding: Folding
    place: int | None  # of the member of the items that it takes; None for the whole


_NOT_ASSOCIATIVE = frozenset(map(OpKind, range(OpKind.MINUS, OpKind.LOGICAL_AND))) - {OpKind.MULTIPLIES}
_LOGICAL = (OpKind.LOGICAL_AND, OpKind.LOGICAL_OR)
# Only a sum of one real has kernels that keep its digits in float32.
_SUMMED_AS_MEMBER = {F32: F64, C64: C128}


def _with_fields(like: Type, kinds: list[Type]) -> Type:
    if kinds == [field.type for field in like.fields]:
        return like
    if like.members:
        return item_types.tuple_of(kinds)
    if like.shape:
        return item_types.matrix(reduce(_joined, kinds), like.shape)
    fields = zip(like.fields, kinds, strict=True)
    return item_types.struct(((field.name, kind, field.length) for field, kind in fields), like.name)


def _field_pairs(kind: Type, other: Type) -> list[tuple[Type, Type]]:
    if kind.shape and other.fields:  # which may be nested tuples
        return [(kind.fields[0].type, each) for each in casting.numbers_of(other)]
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
    if promotion.is_plain(init):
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
    if promotion.is_plain(init):
        return stored if 0 <= init < 128 else kind
    return stored if init is None or _joined(stored, promotion.type_of(init)) is stored else kind


def _bind_python(op: Any, held: Type, device: int | None) -> tuple[Op, Type]:
    bound, result = bind(op, (held, held), None, device, FOLD)
    if result is None:
        raise TypeError("the operator of a reduce or scan must return a value")
    return bound, result


def _in_type(op: Any, kind: Type, device: int | None) -> _Choice:
    """For an accumulator that the caller chose."""
    held = computing(kind)
    bound, result = _bind_python(op, held, device)
    if result is held:
        return bound, held, kind
    if _cuts(kind, result):
        raise TypeError(f"the operator gives {describe(result)}, which the accumulator, {describe(kind)}, would cut")
    if not held.fields:
        return bound, held, kind
    return bind(op, (held, held), held, device, FOLD)[0], held, kind


def _in_struct(op: Any, declared: Type, kind: Type, device: int | None) -> _Choice:
    """An operator that builds a struct converts to its fields, so a wider accumulator would gain nothing."""
    if _cuts(declared, kind):
        raise TypeError(
            f"the operator gives {declared}, whose fields, {describe(declared)}, would cut {describe(kind)}"
        )
    return _in_type(op, declared, device)


def _widen(op: Any, kind: Type, declared: Type | None, device: int | None) -> _Choice:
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
            return bound, held, kind
        if declared is not None and result.dtype == declared.dtype and not result.members:
            return _in_struct(op, declared, kind, device)
        if (wider := _joined(kind, result, True)) is kind:
            return _in_type(op, kind, device)
        kind = wider


def _for_python(op: Any, item: Type, init: Any, asked: Type | None, device: int | None) -> _Choice:
    if asked is not None:
        return _in_type(op, asked, device)
    kind = item if init is None else _with_init(item, init)
    if class_of(init) is int and init < 0 and WIDE.get(kind) is U64:
        kind = I64
    if not kind.fields or init is None or isinstance(init, tuple):
        return _widen(op, kind, None, device)
    declared = promotion.type_of(init)
    bound, held, kind = _widen(op, kind, declared, device)
    return bound, held, kind if kind is declared else _rounded(kind, declared)


def _named_by(init: Any, kind: Type) -> Type:
    """The type that `init` has, as far as it has one."""
    if isinstance(init, tuple):
        return item_types.tuple_of(map(_named_by, init, kind.members)) if len(init) == len(kind.members) else kind
    return _with_init(kind, init) if promotion.is_plain(init) else promotion.type_of(init)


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
    return _in_type((lambda a, b: a == b) if builtin is OpKind.EQUAL_TO else (lambda a, b: a != b), BOOL, device)


def _for_members(
    op: Any, builtin: OpKind, item: Type, init: Any, asked: Type | None, stored: Type | None, device: int | None
) -> _Choice:
    """Each member of a tuple, or entry of a matrix, gets the accumulator that it would get alone."""
    if op is min or op is max:
        name = "min" if op is min else "max"
        raise TypeError(
            f'{name} is ambiguous for tuples: pass "{name}" for that of each member, or lambda a, b: {name}(a, b) to '
            "compare whole tuples"
        )
    count = len(item.fields)
    if asked is not None and (len(asked.members), asked.shape) != (len(item.members), item.shape):
        raise TypeError(f"the accumulator, {describe(asked)}, does not suit the items, {describe(item)}")
    if init is not None and not (len(init) == count if isinstance(init, tuple) else promotion.type_of(init).fields):
        raise TypeError(f"init must be a tuple with a value for each of the {count} members of the items")
    nothing = (None,) * count
    inits = init if isinstance(init, tuple) else nothing
    outs = [field.type for field in stored.fields] if stored is not None and len(stored.fields) == count else nothing
    wishes = [field.type for field in asked.fields] if asked else nothing
    members = zip([field.type for field in item.fields], inits, wishes, outs, strict=True)
    _, helds, kinds = zip(*(fold(op, *member, device) for member in members), strict=True)
    held = _with_fields(item, [_SUMMED_AS_MEMBER.get(each, each) if builtin is OpKind.PLUS else each for each in helds])
    return bind_to_members(builtin, held), held, _with_fields(item, list(kinds))


def fold(op: Any, item: Type, init: Any, asked: Type | None, stored: Type | None, device: int | None) -> _Choice:
    """For a reduce or scan into an output of `stored`."""
    if isinstance(op, FunctionType):
        return _for_python(op, item, init, asked, device)
    if (builtin := builtin_kind(op)) is None:
        if isinstance(op, (COperator, RawOp)):
            return _for_compiled(op, item, init, asked, device)
        for whole in _OF_WHOLE_ARRAYS:
            if value_of(op) is whole:
                name = whole.__name__
                raise TypeError(f'{name}() takes a whole array, but an operator takes two items: pass "{name}"')
        is_logical = op is np.logical_xor or namesake(op) == "logical_xor"
        return _for_python(op, item, init, BOOL if is_logical else asked, device)
    if (item.members or item.shape) and builtin not in _NOT_ASSOCIATIVE:
        return _for_members(op, builtin, item, init, asked, stored, device)
    if builtin in _LOGICAL and item in FAMILY:
        return bind(op, (BOOL, BOOL), BOOL, device)[0], BOOL, BOOL
    kind = asked or (item if init is None else _with_init(item, init))
    if builtin in _NOT_ASSOCIATIVE:
        return _for_parity(op, builtin, kind, device)
    if asked is None and builtin in WIDENING:
        is_negative = class_of(init) is int and init < 0
        kind = I64 if is_negative and kind in WIDE else WIDE.get(kind, kind)
        if stored is not None and stored is not kind:
            kind = _for_output(builtin, kind, stored, item, init)
    held = computing(kind)
    bound, result = bind(op, (held, held), held, device, FOLD)
    return (bound, held, kind) if result is None or result is held else (bound, result, result)


def folding(op: Any, given: Asked) -> Folding:
    """Lowers the arguments that every reduce and scan has."""
    item, source, sink, init, dtype, accumulator, device = given
    made, asked = (None if each is None else promotion.named_type(each) for each in (dtype, accumulator))
    if (item.members and builtin_kind(op) is not None) or item_types.has_matrix(item):
        made, asked = (each and promotion.for_each_number(each, item) for each in (made, asked))
    asked = asked or made
    stored = made if sink is None else operands.stored_type(sink)
    bound, held, natural = fold(op, item, init, asked, stored, device)
    if sink is not None and stored is not (made or natural):
        casting.check_out(sink, made or natural, (asked or item,), bound)
    elif asked is None and natural is not item and (natural is U64 or natural.members or natural.shape):
        natural = casting.for_library(natural, item, source)
    return Folding(bound, held, made or natural)
