"""Which outputs may take a computed result: NumPy's rule `same_kind`. The C library checks those of moved items."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from warpfold._arrays import item_types
from warpfold._arrays.item_types import I16, I64, U8, U64, Type
from warpfold._arrays.layout import Axes
from warpfold._calls.promotion import FAMILY, describe
from warpfold._iterators import IteratorBase, TransformIterator, ZipIterator, operands
from warpfold._iterators.leaves import ArrayIterator
from warpfold._iterators.operands import Operand, TupleIterator
from warpfold._native import Array, Iter, Op
from warpfold._operators import functions
from warpfold._operators.binding import COperator, RawOp, bind

_DECLARED = (COperator, RawOp)
_ZIPS = (ZipIterator, TupleIterator)


def numbers_of(kind: Type) -> list[Type]:
    return [number for field in kind.fields for number in numbers_of(field.type)] or [kind]


def holds(stored: Type, item: Type) -> bool:
    """Whether it has every value of `item`. The C library refuses types that do not match."""
    if item.fields:
        return all(holds(theirs.type, own.type) for theirs, own in zip(stored.fields, item.fields, strict=False))
    return item not in FAMILY or stored not in FAMILY or stored._holds(item)


def loses_sign(kind: Type, stored: Type) -> bool:
    return kind.kind[0] == "i" and stored.kind[0] == "u"


def _check_types(result: Type, stored: Type, inputs: tuple[Type, ...], captures: bool) -> None:
    for own, theirs in zip(result.fields, stored.fields, strict=False):
        for part in numbers_of(own.type) if theirs.length and not theirs.type.fields else [own.type]:
            _check_types(part, theirs.type, inputs, captures)
    if result not in FAMILY or stored not in FAMILY:
        return
    # An array that the operator captures may be unsigned, whatever its operands are.
    if FAMILY[result] > FAMILY[stored] or (loses_sign(result, stored) and not captures and _is_signed(inputs)):
        raise TypeError(
            f"out stores {describe(stored)}, but the result is {describe(result)}, which NumPy's rule 'same_kind' "
            "does not cast to that: pass another out, or convert the result, as dtype= does"
        )


def _is_signed(inputs: Sequence[Type]) -> bool:
    """Whether NumPy would give signed integers too, where 64-bit arithmetic does."""
    families = {number.kind[0] for kind in inputs for number in numbers_of(kind)}
    return "i" in families and "u" not in families


def _ends(sink: Operand, kind: Type) -> Iterator[tuple[Array | IteratorBase, Type]]:
    """What converts the parts of a `kind` that is written to `sink`: arrays, output maps and others' iterators."""
    if (
        isinstance(sink, Array | operands.Entries)
        and (stored := operands.stored_type(sink))
        and stored.shape != kind.shape
    ):
        raise ValueError(f"the items of out have the shape {stored.shape}, but those of the result have {kind.shape}")
    members = sink if isinstance(sink, tuple) else sink.children if isinstance(sink, _ZIPS) else None
    if members is not None:
        for member, field in zip(members, kind.fields, strict=False):
            yield from _ends(member, field.type)
    elif isinstance(sink, IteratorBase) and sink.children and not isinstance(sink, TransformIterator):
        yield from _ends(sink.children[0], kind)
    elif not isinstance(sink, tuple):
        yield sink, kind


def check_out(sink: Operand, result: Type, inputs: tuple[Type, ...], op: Op | None = None) -> None:
    """`op` computes `result` from `inputs`."""
    captures = op is not None and op.device is not None
    for end, kind in _ends(sink, result):
        if isinstance(end, (Array, ArrayIterator)):
            _check_types(kind, end.type if isinstance(end, Array) else end._stored(), inputs, captures)


def _infer(f: object, parameters: tuple[Type, ...], device: int | None) -> Type | None:
    """What `f` would return for `parameters` if left to itself."""
    try:
        return bind(f, parameters, None, device)[1]
    except TypeError:  # as where its branches agree only once they are converted
        return None


def bind_for(
    f: object, parameters: tuple[Type, ...], made: Type | None, stored: Type | None, device: int | None
) -> tuple[Op, Type, Type]:
    """`f` for a new result of `made` or an output of `stored`, the type that it returns, and the one to check."""
    takes_stored = stored is not None and (stored.fields or isinstance(f, _DECLARED))
    op, result = bind(f, parameters, stored if made is None and takes_stored else made, device)
    if result is None:
        raise functions.no_result("dtype= or out=")
    if made is not None or not takes_stored or isinstance(f, _DECLARED):
        return op, result, made or result
    # Only the operator itself can put a tuple in an array field, which hides what it would have returned.
    return op, result, _infer(f, parameters, device) or result


def _check_maps(sink: Operand, written: Type) -> None:
    for end, kind in _ends(sink, written):
        if isinstance(end, TransformIterator):
            (under,), parameters = end.children, functions.parameters(end._op, end._type or kind)
            op, result, natural = bind_for(end._op, parameters, None, under._stored(), None)
            check_out(under, natural, parameters, op)
            _check_maps(under, result)


def write(sink: Operand, written: Type, axes: Axes = None) -> Iter:
    """As `operands.write`. The result of each TransformOutputIterator in `sink` is computed too, and so is checked."""
    items = operands.write(sink, written, axes)
    _check_maps(sink, written)
    return items


def _signed(kind: Type) -> Type:
    if kind.shape:
        return item_types.matrix(_signed(kind.fields[0].type), kind.shape)
    return item_types.tuple_of(map(_signed, kind.members)) if kind.members else I64 if kind is U64 else kind


def _library(source: Operand) -> str | None:
    array = operands.first_array(source)
    return None if array is None else array.library


def for_library(result: Type, item: Type, source: Operand) -> Type:
    """For a fold. PyTorch can do little with uint64, and widens unsigned integers to int64 instead."""
    if _library(source) != "torch":
        return result
    numbers = numbers_of(item)
    return _signed(result) if U64 not in numbers and any(kind.kind[0] == "u" for kind in numbers) else result


def _bytes_as_signed(kind: Type) -> Type:
    return item_types.tuple_of(map(_bytes_as_signed, kind.members)) if kind.members else I16 if kind is U8 else kind


def _less_unsigned(result: Type, other: Type | None) -> Type:
    if other is not None and result.members and len(other.members) == len(result.members):
        return item_types.tuple_of(map(_less_unsigned, result.members, other.members))
    return I64 if result is U64 and other is I64 else result


def mapped_for_library(f: object, op: Op, parameters: tuple[Type, ...], result: Type, source: Operand) -> Type:
    """The same for a function of each item. It keeps a uint64 that it would give for signed items too."""
    if _library(source) != "torch" or U64 not in numbers_of(result):
        return result
    signed = tuple(map(_bytes_as_signed, parameters))
    return result if signed == parameters else _less_unsigned(result, _infer(f, signed, op.device))
