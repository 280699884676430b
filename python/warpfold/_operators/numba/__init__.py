"""The second route for Python operators: Numba compiles them, to LTO-IR or to a native function."""

from __future__ import annotations

import itertools
from types import FunctionType
from typing import Any, NamedTuple

from warpfold import _native
from warpfold._arrays.item_types import Type
from warpfold._operators.numba import captures, exceptions, extensions, items
from warpfold._operators.numba.copies import Copies
from warpfold._operators.numba.targets import Cpu, Gpu, Target
from warpfold._operators.translate import TranslationError
from warpfold._operators.translate.program import c_name_of
from warpfold._runtime import caches

Bound = tuple[_native.Op, Type | None]

_MOST_KEPT = 1024
_serials = itertools.count()


class _Compiled(NamedTuple):
    bound: Bound
    used: extensions.Used  # the extensions that it was built from, which only compiling finds
    identities: list[object]  # theirs at that time

    def is_fresh(self) -> bool:
        return self.identities == extensions.identities(self.used)


_compiled: dict[object, _Compiled] = {}


def _compile(
    function: FunctionType, parameters: tuple[Type, ...], result: Type | None, targets: list[Target]
) -> _Compiled:
    """Fails only if no target succeeds: a function may use what only one of them has."""
    name = f"{c_name_of(function.__name__)}_{next(_serials):08}"
    parameters = tuple(items.computed(each) for each in parameters)
    result = result and items.computed(result)
    op, errors = None, []
    used: extensions.Used = {}
    for target in targets:
        try:
            copies = Copies(target)
            with extensions.renewed(copies, used):
                jitted = copies.jitted(function)
                if result is None and op is None:
                    result = items.result_of(jitted, parameters)
                entry, signature = items.entry_point(jitted, parameters, result, target)
                op = target.attach(op or _native.function(result, name, parameters, None), name, entry, signature)
        except Exception as error:  # Numba's failures have no common base
            errors.append(error)
    if op is None:
        raise errors[0]
    op = exceptions.reporting(op, function)
    op.mark_transient()  # Numba's symbols depend on what else the process has compiled
    return _Compiled((op, result), used, extensions.identities(used))


def _targets_for(device: int | None) -> list[Target]:
    devices = {_native.CPU, _native.default_device()} if device is None else {device}
    return [Cpu() if each == _native.CPU else Gpu(_native.architecture(each)) for each in sorted(devices, reverse=True)]


def specialise(
    op: Any, parameters: tuple[Type, ...], result: Type | None, device: int | None, cause: str | None
) -> Bound:
    """As `bind`, for a plain or decorated function. `cause` is why the translator could not do it."""
    function = captures.undecorated(op)
    try:
        key = (captures.identity(function, []), function.__code__.co_filename, parameters, result, device)
        found = _compiled.get(key)
        if found is None or not found.is_fresh():
            if len(_compiled) >= _MOST_KEPT:
                _compiled.clear()
            found = _compiled[key] = _compile(function, parameters, result, _targets_for(device))
    except Exception as error:
        code = function.__code__
        place = f"{function.__name__} ({code.co_filename}, line {code.co_firstlineno})"
        opening = f"{cause}\nNumba cannot compile it either" if cause else f"Numba cannot compile {place}"
        raise TranslationError(f"{opening}: {type(error).__name__}: {error}") from error
    return found.bound


@caches.register
def clear_caches() -> None:
    _compiled.clear()
