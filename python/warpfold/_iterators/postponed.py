"""Iterators that are made while `torch.compile` traces, which cannot follow their constructors.

Dynamo runs a function's `_torchdynamo_inline` in its place. Here that only notes the arguments, for the staging.
"""

from __future__ import annotations

from importlib import import_module
from typing import Any

ARGUMENTS = "_postponed"


def _note(self: Any, *positional: Any, **named: Any) -> None:
    _prepare()
    self._postponed = positional, named


def postpone(kind: Any) -> None:
    if "__init__" in vars(kind):
        kind.__init__._torchdynamo_inline = _note


def finish(iterator: Any) -> bool:
    """Makes one that has left its graph, and says whether this was one."""
    if arguments := vars(iterator).pop(ARGUMENTS, None):
        iterator.__init__(*arguments[0], **arguments[1])
    return bool(arguments)


def _missing(self: Any, name: str) -> Any:
    if name.startswith("_") and not name.startswith("__") and finish(self):
        return getattr(self, name)
    raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


class _Children:
    """In place of the class's default, which would hide that they are missing."""

    def __get__(self, iterator: Any, owner: type | None = None) -> Any:
        return iterator._children if iterator is not None and finish(iterator) else ()


def _prepare() -> None:
    """`__getattr__` slows every attribute, so only a program that needs it has it."""
    supplied = import_module("warpfold._iterators.base").Supplied
    if "__getattr__" not in vars(supplied):
        supplied.__getattr__, supplied._children = _missing, _Children()


_prepare._dynamo_marked_constant = True  # type: ignore[attr-defined]  # so that it is run, and not traced
