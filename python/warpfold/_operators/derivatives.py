"""The derivatives of operators, from which the operators of a backward pass are made. See docs/python-operators.md."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from warpfold._arrays.item_types import Type
from warpfold._operators import binding, translate
from warpfold._operators.binding import COperator, OpKind, RawOp
from warpfold._operators.translate import TranslationError

_ON_REALS = {OpKind.DIVIDES: np.divide, OpKind.MODULUS: np.fmod}  # which have no namesake, for their integers' sake


def _as_function(op: Any) -> Any:
    if (kind := binding.builtin_kind(op)) is not None:
        return _ON_REALS.get(kind) or binding.as_function(op)
    if binding.is_translated(op):
        return op
    if isinstance(op, COperator | RawOp):
        what = f"{'C text' if isinstance(op, COperator) else 'LTO-IR'}, such as '{op.name}',"
    elif callable(op):
        what = f"a function that Numba compiles, such as '{getattr(op, '__name__', op)}',"
    elif isinstance(op, str):
        what = f"'{op}'"
    else:
        raise binding.not_an_operator(op)
    raise TranslationError(f"{what} has no derivative: write it as a plain Python function")


def pull_back(f: Any, captured: tuple[Any, ...], *arguments: Any) -> tuple[Any, ...]:
    """The translator knows this function by its name."""
    raise TypeError("a pullback runs only as an operator, or inside one")


def pullback(f: Any, captured: tuple[Any, ...] = ()) -> Callable[..., tuple[Any, ...]]:
    """A function of `f`'s operands and its result's cotangent, for operators to call.

    It gives a cotangent for each operand, and then for each of the `captured` arrays, which have one item.
    """
    f, captured = _as_function(f), tuple(captured)

    def pulled_back(*arguments: Any) -> tuple[Any, ...]:
        return pull_back(f, captured, *arguments)

    return pulled_back


def jacobian_pattern(f: Any, types: tuple[Type, ...]) -> tuple[tuple[int, ...], ...]:
    """A row for each number of the result, with an entry for each number of the operands, which have those `types`.

    An entry is 0 or 1 where the derivative always is. Other entries are labels, and equal ones stand for one value.
    """
    return translate.jacobian_pattern(_as_function(f), types)
