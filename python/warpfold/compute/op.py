"""Operators."""

from collections.abc import Callable
from typing import TypeVar

from warpfold._operators.binding import COperator, Operator, OpKind, RawOp

__all__ = ["OpAdapter", "OpKind", "RawOp", "make_op_adapter"]

OpAdapter = OpKind | RawOp | COperator | Callable  # type: ignore[type-arg]
_Adapted = TypeVar("_Adapted", bound=Operator)


def make_op_adapter(op: _Adapted) -> _Adapted:
    """Checks `op` and returns it: the algorithms take every form as it is."""
    if not isinstance(op, OpAdapter):
        raise TypeError(f"an operator must be a function, an OpKind, a COperator or a RawOp, not {type(op).__name__}")
    if op is OpKind.STATELESS or op is OpKind.STATEFUL:
        raise ValueError(f"OpKind.{op.name} is not a built-in operator")
    return op
