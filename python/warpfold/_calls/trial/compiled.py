"""Calls the compiled operator on one pair at a time. The operands are launch state, so one kernel serves."""

from __future__ import annotations

from warpfold import _native
from warpfold._arrays import host_values
from warpfold._arrays.item_types import BF16, C64, F16, F32, Type
from warpfold._calls.trial.items import Reader, Unreadable
from warpfold._calls.trial.leaves import Value, converted, leaves_of, nested, rows_of
from warpfold._native import Iter, Op

_EPSILONS = {BF16: 2.0**-7, F16: 2.0**-10, F32: 2.0**-23, C64: 2.0**-23}


class Compiled:
    """An operator for the judge."""

    overflows = 0

    def __init__(self, op: Op, held: Type, reader: Reader) -> None:
        self._op, self._held, self._reader = op, held, reader
        self._is_available = True
        self.epsilon = max(_EPSILONS.get(leaf.type, 2.0**-52) for leaf in leaves_of(held))

    def _constant(self, value: Value) -> Iter:
        return _native.constant(
            self._held, host_values.pack(self._held, nested(self._held, iter(converted(value, self._held))))
        )

    def __call__(self, *operands: Value) -> Value | None:
        if not self._is_available:
            return None
        try:
            pair = _native.zip(*list(map(self._constant, operands)))
            return rows_of(self._reader.evaluated(pair.map(self._op), self._held))[0]
        except Unreadable:
            self._is_available = False
        except (ArithmeticError, IndexError, ValueError):  # an operand does not fit, or the operator objects to it
            pass
        return None
