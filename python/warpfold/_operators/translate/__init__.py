"""Python functions as operators, translated from their bytecode to C. See docs/python-operators.md.

A translation is kept as its reader (captures.py), which checks for itself that it suits a function. So the keys of the
cache only narrow the search, and an identity that Python has reused does no harm.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.errors import TranslationError, Untranslatable
from warpfold._runtime import caches, forks

if TYPE_CHECKING:
    import numpy as np

    from warpfold import _native
    from warpfold._arrays.item_types import Type

__all__ = ["Dialect", "TranslationError", "Untranslatable", "clear_caches", "specialise", "specialise_iterator"]

_MOST_KEYS = 1024
_MOST_READERS = 32  # for one key

# Changed under the lock, and read without it.
_readers: dict[object, tuple[Callable[..., tuple[Any, Type | None] | None], ...]] = {}


def _hint(function: object) -> object:
    code = getattr(function, "__code__", None)
    return id(code) if code else getattr(function, "__name__", None) or id(type(function))


def _first_read(
    key: object, reader: Callable[..., tuple[Any, Type | None] | None], *arguments: object
) -> tuple[Any, Type | None]:
    _readers[key] = (reader, *_readers.pop(key, ())[: _MOST_READERS - 1])
    if len(_readers) > _MOST_KEYS:
        del _readers[next(iter(_readers))]
    found = reader(*arguments)
    if found is None:
        raise TranslationError("a captured value changed its type while the operator was being translated")
    return found


def specialise(
    function: Any, parameters: tuple[Type, ...], result: Type | None, dialect: Dialect = Dialect.PYTHON
) -> tuple[_native.Op, Type | None]:
    """The operator, with the values that `function` captures now, and its result type, inferred if `result` is None."""
    try:
        key: object = (id(function.__code__), parameters, result, dialect)
    except AttributeError:
        key = (_hint(function), parameters, result, dialect)
    for reader in _readers.get(key, ()):
        if found := reader(function):
            return found
    with forks.lock:
        from warpfold._operators.translate import program

        return _first_read(key, program.operator(function, parameters, result, dialect), function)


def specialise_iterator(
    advance: object,
    dereference: object,
    state: np.ndarray[Any, Any],
    written: Type | None,
    dialect: Dialect = Dialect.PYTHON,
) -> tuple[_native.Iter, Type | None]:
    """An endless iterator and the type that it reads.

    `advance(state, n)` changes the state. `dereference(state)` reads, or with `written`, `dereference(state, value)`
    writes.
    """
    key = ("iterator", _hint(advance), _hint(dereference), written, dialect)
    for reader in _readers.get(key, ()):
        if found := reader(advance, dereference, state):
            return found
    with forks.lock:
        from warpfold._operators.translate import program

        reader = program.iterator(advance, dereference, state, written, dialect)
        return _first_read(key, reader, advance, dereference, state)


@caches.register
def clear_caches() -> None:
    _readers.clear()
