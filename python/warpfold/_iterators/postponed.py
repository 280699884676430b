"""Iterators that are made while `torch.compile` traces, which cannot follow their constructors or their `+`.

Its tracer takes a function's `_torchdynamo_inline` for the function. Here that only notes how to make the iterator.
The staging reads the note, and an iterator that leaves its graph is finished when it is first used.
"""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

_Method = TypeVar("_Method", bound=Callable[..., Any])

NOTE = "_postponed"  # the attribute: whether it is a sum, and the positional and the named arguments


def _note_arguments(self: Any, *positional: Any, **named: Any) -> None:
    _prepare()
    self._postponed = False, positional, named


def _note_sum(self: Any, n: Any) -> Any:
    _prepare()
    moved = object.__new__(type(self))
    moved._postponed = True, (self, n), {}
    return moved


def when_compiling(method: _Method) -> _Method:
    """For `__add__`, and for an `__init__` that calls no other."""
    method._torchdynamo_inline = _note_sum if method.__name__ == "__add__" else _note_arguments  # type: ignore[attr-defined]
    return method


def made(kind: type[Any], is_sum: bool, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """From a note."""
    if is_sum:
        return positional[0] + positional[1]
    noted = next(each for each in kind.__mro__ if hasattr(vars(each).get("__init__"), "_torchdynamo_inline"))
    iterator = object.__new__(kind)
    vars(noted)["__init__"](iterator, *positional, **named)
    return iterator


def finish(iterator: Any) -> bool:
    """Says whether it had a note. The attributes that it was given afterwards stay."""
    own = vars(iterator)
    if note := own.pop(NOTE, None):
        own.update(vars(made(type(iterator), *note)) | own)
    return bool(note)


def _missing(self: Any, name: str) -> Any:
    if name.startswith("_") and not name.startswith("__") and finish(self):
        return getattr(self, name)
    raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


class _Children:
    """In place of the default of all iterators, which would hide that an adaptor's own are missing."""

    def __get__(self, iterator: Any, owner: type | None = None) -> Any:
        return iterator._children if iterator is not None and finish(iterator) else ()


def _prepare() -> None:
    """`__getattr__` slows every attribute a little, so only a program that needs it has it."""
    import_module("warpfold._torch.dynamo")  # which keeps the tracer out of `finish`
    supplied = import_module("warpfold._iterators.base").Supplied
    if "__getattr__" not in vars(supplied):
        supplied.__getattr__ = _missing
        import_module("warpfold._iterators.adaptors")._Adaptor._children = _Children()


_prepare._dynamo_marked_constant = True  # type: ignore[attr-defined]  # so that it is run, and not traced
finish._torchdynamo_disable = True  # type: ignore[attr-defined]  # so that the graph ends there
