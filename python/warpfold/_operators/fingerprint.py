"""A number for what operators say, by which ranks that run one release of Python can tell that theirs differ."""

from __future__ import annotations

import dis
import hashlib
from functools import lru_cache, partial
from types import CodeType

from warpfold._operators.binding import COperator, builtin_kind

# The other instructions, and the places of jumps, depend on the scopes around a function as well as on its text.
_WITH_OPERANDS = {*dis.hasconst, *dis.hasname, *dis.haslocal, dis.opmap["LOAD_DEREF"]}
_OPERATIONS = ("BINARY_", "COMPARE_", "CONTAINS_", "IS_", "LOAD_COMMON_CONSTANT", "LOAD_SMALL_INT", "UNARY_")


def _operand(value: object) -> object:
    if isinstance(value, frozenset):  # whose order differs between processes
        return sorted(map(repr, value))
    return _outline(value) if isinstance(value, CodeType) else value


@lru_cache(maxsize=1024)
def _outline(code: CodeType) -> str:
    steps: list[object] = [code.co_varnames[: code.co_argcount]]
    for each in dis.get_instructions(code):
        if each.opcode in _WITH_OPERANDS:
            steps.append(_operand(each.argval))
        elif each.opname.startswith(_OPERATIONS):
            steps.append((each.opname, each.arg))
        elif "JUMP" in each.opname:
            steps.append(each.opname)
    return repr(steps)


def _text(op: object) -> str:
    if op is None or builtin_kind(op) is not None:  # which the C library compares
        return ""
    if isinstance(op, tuple):  # the directions of a key's members, which the C library does not see
        return repr(op)
    if isinstance(op, COperator):
        return op.source
    if isinstance(op, partial):
        return _text(op.func)
    for function in (getattr(op, "py_func", op), type(op).__call__):
        if isinstance(code := getattr(function, "__code__", None), CodeType):
            return _outline(code)
    return str(getattr(op, "__name__", ""))


def fingerprint(*operators: object) -> int:
    """Of 64 bits. What the operators capture or call does not count, since ranks may hold that differently."""
    text = "\0".join(map(_text, operators)).encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest())
