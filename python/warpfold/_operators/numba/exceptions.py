"""Turns an exception in compiled code into a fault. A function with C's convention would drop it, and give a result.

On a GPU an exception has no class, so each of Warpfold's own checks leaves with a status code of its own.
"""

from __future__ import annotations

import struct
from enum import IntEnum
from types import FunctionType
from typing import Any

from numba import types
from numba.extending import intrinsic

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import Type
from warpfold._runtime import faults

# The state of an external operator that can report a fault, and the values of wf_cause.
_FIELDS = [("cause", item_types.I32, 0), ("site", item_types.U32, 0), ("value", item_types.I64, 0)]
REPORT, _REPORT_IN_C = item_types.struct(_FIELDS, "Report"), Type.struct("wf_fault_report", _FIELDS)
_NO_FAULT, _FAULT_INDEX, _FAULT_VALUE = range(3)
_FIRST_CODE = 1 << 30  # Numba takes any positive code for an exception of the user's
_NO_VALUE = -(1 << 63)


class Reason(IntEnum):
    """Each has a site, at this distance from the first."""

    RAISED, INDEX, NEGATIVE, SHIFT, TOO_LARGE = range(5)


_WORDS = {
    Reason.RAISED: ": it raised an exception",
    Reason.INDEX: "",
    Reason.NEGATIVE: ": a negative number is an integer's exponent, or is in arithmetic with a uint64",
    Reason.SHIFT: ": a shift is by less than 0 or more than 63",
    Reason.TOO_LARGE: ": a number is NaN or too large for the type that it is converted to",
}


def reporting(op: _native.Op, function: FunctionType) -> _native.Op:
    code = function.__code__
    place = f'File "{code.co_filename}", line {code.co_firstlineno}, in {code.co_name}, or what it calls, under Numba'
    first_site = faults.register_sites(tuple(place + _WORDS[each] for each in Reason))
    return op.with_state(_REPORT_IN_C, struct.pack("=iIq", _NO_FAULT, first_site, _NO_VALUE))


def attempt(jitted: Any, parameters: tuple[Any, ...]) -> Any:
    """An intrinsic that calls `jitted` with the members of a tuple, and gives the cause and reason of its fault."""
    jitted.get_call_template(parameters, {})
    compiled, pair = jitted.overloads[parameters], types.UniTuple(types.int32, 2)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        context.add_linking_libs([compiled.library])
        members = [builder.extract_value(arguments[0], k) for k in range(len(parameters))]
        status, _ = context.call_internal_no_propagate(builder, compiled.fndesc, compiled.signature, members)
        number = status.code.type
        is_check = builder.icmp_signed(">=", status.code, number(_FIRST_CODE))
        reason = builder.select(is_check, builder.sub(status.code, number(_FIRST_CODE)), number(Reason.RAISED.value))
        is_index = builder.icmp_signed("==", reason, number(Reason.INDEX.value))
        cause = builder.select(is_index, number(_FAULT_INDEX), number(_FAULT_VALUE))
        return context.make_tuple(builder, pair, [builder.select(status.is_error, cause, number(_NO_FAULT)), reason])

    return intrinsic(lambda _context, arguments: (pair(arguments), generate))


def require(context: Any, builder: Any, holds: Any, reason: Reason) -> None:
    """A handler cannot tell the exception's class."""
    with builder.if_then(builder.not_(holds), likely=False):
        convention = getattr(context.fndesc, "call_conv", None) or context.call_conv
        if getattr(builder, "_in_try_block", False):
            convention.return_user_exc(builder, Exception)
            return
        if hasattr(convention, "set_static_user_exc"):  # for a handler in a caller
            convention.set_static_user_exc(builder, Exception)
        convention._return_errcode_raw(builder, context.get_constant(types.int32, _FIRST_CODE + reason))


def _require_within(context: Any, builder: Any, index: Any, kind: Any, length: Any) -> None:
    if not isinstance(kind, types.Integer):
        return
    wide = context.cast(builder, index, kind, types.int64)
    if kind.signed:
        wide = builder.select(builder.icmp_signed("<", wide, wide.type(0)), builder.add(wide, length), wide)
    require(context, builder, builder.icmp_unsigned("<", wide, length), Reason.INDEX)


@intrinsic  # type: ignore[untyped-decorator]
def check_index(_context: Any, container: Any, index: Any) -> Any:
    """For a tuple or an array. On a GPU, Numba does not check an index into the second."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        lengths = []
        if isinstance(container, types.BaseTuple):
            lengths = [context.get_constant(types.int64, len(container))]
        elif hasattr(container, "ndim") and hasattr(container, "layout"):
            shape = context.make_array(container)(context, builder, arguments[0]).shape
            lengths = [builder.extract_value(shape, k) for k in range(container.ndim)]
        indices = [(arguments[1], index)]
        if isinstance(index, types.BaseTuple):
            is_plain = all(isinstance(each, (types.Integer, types.SliceType)) for each in index)
            indices = [(builder.extract_value(arguments[1], k), each) for k, each in enumerate(index) if is_plain]
        for (value, kind), length in zip(indices, lengths, strict=False):
            _require_within(context, builder, value, kind, length)
        return context.get_dummy_value()

    return types.none(container, index), generate
