"""Why a function cannot be translated."""

from __future__ import annotations

from types import CodeType


class TranslationError(TypeError):
    """Names the file, the line and the construct."""

    __module__ = "warpfold"  # as tracebacks and pickles name it
    _places: tuple[str, ...] = ()  # those that the message has so far


class Untranslatable(TranslationError):
    """Valid Python beyond the subset."""


def beyond(construct: str) -> Untranslatable:
    return Untranslatable(f"{construct} cannot be translated")


def place(code: CodeType, line: int) -> str:
    return f'File "{code.co_filename}", line {line}, in {code.co_name}'


def locate(error: TranslationError, where: str) -> None:
    """The innermost place leads the message, and its callers follow."""
    if where in error._places:
        return
    if error._places:
        error.args = (f"{error}\n  called from {where.removeprefix('File ')}",)
    else:
        error.args = (f"{where}: {error}",)
    error._places += (where,)


def without_numba(error: Untranslatable, reason: str) -> TranslationError:
    """The same refusal, in a form that does not send the caller to Numba."""
    made = TranslationError(f"{error}\n  {reason}")
    made._places = error._places
    return made
