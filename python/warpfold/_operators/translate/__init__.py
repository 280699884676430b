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
from warpfold._runtime.tracing import value_of

if TYPE_CHECKING:
    import numpy as np

    from warpfold import _native
    from warpfold._arrays.item_types import Type

__all__ = [
    "Dialect",
    "TranslationError",
    "Untranslatable",
    "clear_caches",
    "jacobian_pattern",
    "specialise",
    "specialise_as_key",
    "specialise_iterator",
]

_Reader = Callable[..., "tuple[Any, Any] | None"]

_MOST_KEYS = 1024
_MOST_READERS = 32  # for one key

# Changed under the lock, and read without it.
_readers: dict[object, tuple[_Reader, ...]] = {}


def _hint(function: object) -> object:
    code = getattr(function, "__code__", None)
    return id(code) if code else getattr(function, "__name__", None) or id(type(function))


def _suits(reader: _Reader, given: tuple[object, ...]) -> bool:
    try:
        return reader(*given) is not None
    except Untranslatable:
        return True


def _read(key: object, arguments: tuple[object, ...], translate: Callable[[Any], _Reader]) -> tuple[Any, Any]:
    """Only the reader that suits is given traced arguments, so a recipe checks what that one does and no more."""
    given = value_of(arguments)
    reader = next((each for each in _readers.get(key, ()) if _suits(each, given)), None)
    if reader is None:
        with forks.lock:
            from warpfold._operators.translate import program

            reader = translate(program)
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
    given = value_of(function)
    key = _hint(given), parameters, result, dialect
    return _read(key, (function,), lambda program: program.operator(given, parameters, result, dialect))


def specialise_as_key(
    less: Any, item: Type, result: Type | None, dialect: Dialect, compares: bool
) -> tuple[_native.Op | None, bool] | None:
    """The key whose built-in order is the comparator's, and whether it descends. The item itself needs no operator.

    If it `compares`, the operator is a comparator of two items by that key.
    """
    given = value_of(less)
    key = "comparator", _hint(given), item, result, dialect, compares
    op, descending = _read(key, (less,), lambda program: program.comparator_key(given, item, result, dialect, compares))
    return None if descending is None else (op, descending)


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
    given = value_of((advance, dereference, state))
    key = "iterator", _hint(given[0]), _hint(given[1]), written, dialect
    return _read(key, (advance, dereference, state), lambda program: program.iterator(*given, written, dialect))


def jacobian_pattern(function: Any, parameters: tuple[Type, ...]) -> tuple[tuple[int, ...], ...]:
    """See derivatives.py."""
    given = value_of(function)
    key = "pattern", _hint(given), parameters
    pattern: tuple[tuple[int, ...], ...] = _read(
        key, (function,), lambda program: program.jacobian_pattern(given, parameters)
    )[0]
    return pattern


@caches.register
def clear_caches() -> None:
    _readers.clear()
