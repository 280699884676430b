"""The trial of associativity: the first use of a Python operator in a fold tries it on a few of the call's items.

A kernel of its own would double the time of a first call, so the items are copied to the host and the function itself
is called on them. The compiled operator is run only to confirm a counter-example, or if the function cannot run there.
The items are kept, so that other captured values can be tried on them without waiting for a GPU.
"""

from __future__ import annotations

from functools import cache, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

from warpfold._calls.trial.folds import Bins, Fold, Keys, Offsets, Passing, Rows, settled
from warpfold._native import Iter, Op
from warpfold._operators.binding import COperator, Operator, RawOp, builtin_kind
from warpfold._runtime import forks

__all__ = ["Bins", "Fold", "Keys", "Offsets", "Passing", "Rows", "applies_to", "associative", "check", "settled"]

_Operator = TypeVar("_Operator", bound=Operator)

_TRUSTED = "warpfold.associative"  # the last of a function's constants, which its code never loads


def _is_python(op: object) -> bool:
    return builtin_kind(op) is None and not isinstance(op, (COperator, RawOp, str))


def applies_to(op: Any, bound: Op) -> bool:
    is_trusted = isinstance(op, FunctionType) and op.__code__.co_consts[-1:] == (_TRUSTED,)
    return _is_python(op) and not bound.writes and not is_trusted


@lru_cache(maxsize=1024)
def _trusted(code: CodeType, file: str) -> CodeType:
    """The mark is in the code, which a recipe checks anyway. Equal code of another `file` is reported as there."""
    return code.replace(co_consts=(*code.co_consts, _TRUSTED))


def associative(f: _Operator) -> _Operator:
    """An operator that does what `f` does, and that folds take to be associative without trying it."""
    if not _is_python(f):
        return f
    if not callable(f):
        raise TypeError(f"associative takes an operator, not {type(f).__name__}")
    function: Any = f if isinstance(f, FunctionType) else lambda a, b: f(a, b)
    code = _trusted(function.__code__, function.__code__.co_filename)
    copy = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
    for name in ("__kwdefaults__", "__annotations__", "__doc__", "__qualname__", "__module__"):
        setattr(copy, name, getattr(function, name))
    return cast(_Operator, copy)


def _associative_when_compiling(f: Any) -> Any:
    def trusted(a: Any, b: Any) -> Any:
        """warpfold.associative"""
        return f(a, b)

    return trusted if isinstance(f, FunctionType) else f


# `torch.compile` traces this in its place, since it cannot make code. The docstring is the only constant, so the mark.
associative._torchdynamo_inline = _associative_when_compiling  # type: ignore[attr-defined]


@cache
def _attempts() -> ModuleType:
    """Most of the trial waits for its first use, as the translator does."""
    with forks.lock:
        from warpfold._calls.trial import attempts

    return attempts


def check(fold: Fold, items: Iter, sink: Iter | None, device: int | None, stream: int | None) -> None:
    """Raises ValueError for a counter-example. `items` is the call's input, and `sink` an output."""
    _attempts().check(fold, items, sink, device, stream)
