"""Plans that belong to no device until they are called."""

from __future__ import annotations

import operator
import re
from contextlib import suppress
from typing import Any

from warpfold._native import CompileError, Plan
from warpfold._runtime.tracing import Transparent

Arguments = tuple[Any, ...]  # the fields, in order

_MOST_READY = 32


def _is_pair(given: object) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and given[1] in range(10)


def _architecture(given: Any) -> int:
    if _is_pair(given):
        return 10 * operator.index(given[0]) + operator.index(given[1])
    if isinstance(given, str):
        if found := re.fullmatch(r"(\d+)\.?(\d)", given):
            return int(found[1] + found[2])
        raise ValueError(f'a compute capability is written as "90" or "9.0", not {given!r}')
    if not hasattr(given, "__index__"):
        raise TypeError(f'a compute capability is 90, (9, 0), "90" or "9.0", not {given!r}')
    return operator.index(given)


def architectures(compute_capability: Any) -> tuple[int, ...]:
    """In order, with 90 for sm_90."""
    is_several = isinstance(compute_capability, (list, tuple)) and not _is_pair(compute_capability)
    found = set(map(_architecture, compute_capability if is_several else [compute_capability]))
    if not found:
        raise ValueError("compute_capability is empty")
    return tuple(sorted(found))


class PortablePlan(Transparent):
    """A saved plan, and the plans that serve its calls: one for each device and description."""

    __slots__ = ("_ready", "_saved")

    def __init__(self, saved: bytes) -> None:
        self._saved = saved
        self._ready: tuple[Plan, ...] = ()

    def save(self) -> bytes:
        return self._saved

    def find(self, arguments: Arguments) -> Plan | None:
        for plan in self._ready:
            if plan.fits(*arguments):
                return plan
        return None

    def prepare(self, algorithm: int, arguments: Arguments) -> Plan:
        """Another release or Python may lower the same call differently, so the saved plan is only a first choice.

        Threads that race here may lose a plan, which the next call prepares again.
        """
        plan = None
        if self._saved:
            with suppress(ValueError, CompileError):  # its operators may not suit this device, while the call's do
                plan = Plan.load(algorithm, self._saved, *arguments)
        if plan is None or not plan.fits(*arguments):
            try:
                plan = Plan(algorithm, None, *arguments)
            except RuntimeError as error:
                error.add_note("The object has no code for this call's operators and iterators, so it must compile.")
                raise
        self._ready = plan, *self._ready[: _MOST_READY - 1]
        return plan
