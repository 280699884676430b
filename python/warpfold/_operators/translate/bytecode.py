"""CPython's instructions as one small set. Every difference between Python versions is here.

A step is the name of a method of `Frame` and its argument. A jump's argument is the position of a step. A call finds
two entries under its arguments, as in CPython: the callee and NULL in either order, or the callee and a first argument.
"""

from __future__ import annotations

import dis
import sys
from types import CodeType
from typing import Any

Step = tuple[str, Any]
JUMPS = ("jump", "jump_if", "jump_unless", "next")

_VERSION = sys.version_info[:2]
_NULL: Step = ("null", None)
_POP: Step = ("pop", None)
_IS_NONE: list[Step] = [("constant", None), ("identical", None)]
_NOT: Step = ("unary", "not")
_NEWEST = (3, 15)
# From 3.15 a loop keeps an index above its iterator. Here that slot is NULL.
_LOOP_INDEX = _VERSION >= (3, 15)

_IGNORED = "RESUME NOP PRECALL EXTENDED_ARG MAKE_CELL COPY_FREE_VARS NOT_TAKEN KW_NAMES"
_FIXED: dict[str, list[Step]] = {
    **{name: [] for name in _IGNORED.split()},
    "POP_TOP": [_POP],
    "POP_ITER": [_POP] * (1 + _LOOP_INDEX),
    "PUSH_NULL": [_NULL],
    "END_FOR": [_NULL] * ((_VERSION >= (3, 13)) + _LOOP_INDEX),  # "next" has dropped what 3.13 is about to pop
    "RETURN_VALUE": [("leave", None)],
    "TO_BOOL": [("unary", "bool")],
    "UNARY_NOT": [_NOT],
    "UNARY_NEGATIVE": [("unary", "-")],
    "UNARY_INVERT": [("unary", "~")],
    "UNARY_POSITIVE": [("unary", "+")],
    "INTRINSIC_UNARY_POSITIVE": [("unary", "+")],
    "LIST_TO_TUPLE": [("freeze", None)],
    "INTRINSIC_LIST_TO_TUPLE": [("freeze", None)],
    "LIST_APPEND": [("tuple_of", 1), ("extend", None)],
    "LIST_EXTEND": [("extend", None)],
    "BINARY_SUBSCR": [("item", None)],
    "BINARY_SLICE": [("slice_of", 2), ("item", None)],
    "STORE_SUBSCR": [("store_item", None)],
    "GET_ITER": [("iterate", None)] + [_NULL] * _LOOP_INDEX,
}
_WITH_ARGUMENT = {
    "LOAD_CONST": "constant",
    "LOAD_SMALL_INT": "constant",
    "LOAD_DEREF": "load",
    "LOAD_CLOSURE": "cell",
    "STORE_FAST": "store",
    "STORE_DEREF": "store",
    "DELETE_FAST": "delete",
    "STORE_ATTR": "store_attribute",
    "COMPARE_OP": "compare",
    "COPY": "copy",
    "SWAP": "swap",
    "BUILD_TUPLE": "tuple_of",
    "BUILD_LIST": "list_of",
    "BUILD_SLICE": "slice_of",
    "UNPACK_SEQUENCE": "unpack",
    "JUMP_FORWARD": "jump",
    "JUMP_BACKWARD": "jump",
    "JUMP_BACKWARD_NO_INTERRUPT": "jump",
}
# By a part of the instruction's name; the first match wins.
_CONSTRUCTS = {
    "ASSERTION": "`assert`",
    "RAISE": "`raise`",
    "IMPORT": "`import`",
    "GENERATOR": "a generator or coroutine",
    "AND_CLEAR": "a comprehension",
    "WITH": "`with`",
    "LOAD_SPECIAL": "`with`",
    "EXC": "`try`",
    "_GLOBAL": "assignment to a global",
    "MAP": "a dict",
    "DICT": "a dict",
    "SET": "a set",
    "FORMAT": "an f-string",
    "CONVERT_VALUE": "an f-string",
    "MATCH": "a structural pattern",
    "CLASS": "a class definition",
    "STORE_SLICE": "assignment to a slice",
    "DELETE": "`del`",
}
_FUNCTION_PARTS = {8: "cells", 4: "annotations", 2: "keyword_defaults", 1: "defaults", 16: "annotations"}


def _unknown(name: str) -> str:
    """What to call an instruction that has no steps. In a newer Python, its name may not say what it is for."""
    if _VERSION <= _NEWEST:
        return next((words for part, words in _CONSTRUCTS.items() if part in name), f"the instruction {name}")
    running, newest = (".".join(map(str, each)) for each in (_VERSION, _NEWEST))
    return f"this release of Warpfold supports Python up to {newest}, so the instruction {name} of Python {running}"


def _common_constant(number: int, value: object) -> Step:
    """Python 3.14 has only classes and functions there, and its `dis` gives their numbers."""
    if _VERSION >= (3, 15) and not callable(value):
        return "constant", value
    return "refuse", "a generator" if number else "`assert`"


def _branch(name: str, target: int) -> list[Step]:
    jump = ("jump_unless" if "FALSE" in name or "NOT_NONE" in name else "jump_if", target)
    if name.endswith("OR_POP"):
        return [("copy", 1), jump, _POP]
    return [*_IS_NONE, jump] if name.endswith("NONE") else [jump]


def _locals(name: str, variables: str | tuple[str, ...], code: CodeType) -> list[Step]:
    """From 3.13, one instruction may do two moves, and a plain load of a cell's variable gives the cell."""
    verbs = [word.lower() for word in name.split("_") if word in ("LOAD", "STORE")]
    cells = code.co_cellvars + code.co_freevars
    pairs = zip(verbs, (variables,) if isinstance(variables, str) else variables, strict=True)
    return [("cell" if verb == "load" and variable in cells else verb, variable) for verb, variable in pairs]


def _steps(instruction: dis.Instruction, code: CodeType, keywords: tuple[str, ...]) -> list[Step]:
    name, value, flags = instruction.opname, instruction.argval, instruction.arg or 0
    if name == "CALL_INTRINSIC_1":
        name = instruction.argrepr
    if name in _FIXED:
        return _FIXED[name]
    if name in _WITH_ARGUMENT:
        return [(_WITH_ARGUMENT[name], value)]
    if "JUMP" in name and "_IF_" in name:
        return _branch(name, value)
    if name.startswith(("LOAD_FAST", "STORE_FAST")) and name != "LOAD_FAST_AND_CLEAR":
        return _locals(name, value, code)
    match name:
        case "FOR_ITER":
            return [_POP, ("next", value), _NULL, ("swap", 2)] if _LOOP_INDEX else [("next", value)]
        case "LOAD_COMMON_CONSTANT":
            return [_common_constant(flags, value)]
        case "RETURN_CONST":
            return [("constant", value), ("leave", None)]
        case "LOAD_GLOBAL":
            steps = [("load_global", value)] + [_NULL] * (flags & 1)
            return steps if _VERSION >= (3, 13) else steps[::-1]
        case "LOAD_ATTR" | "LOAD_METHOD":
            return [("attribute", value)] + [_NULL] * (name == "LOAD_METHOD" or (_VERSION >= (3, 12) and flags & 1))
        case "BINARY_OP":
            symbol = instruction.argrepr
            return [
                ("item", None) if symbol == "[]" else ("augment" if "=" in symbol else "binary", symbol.rstrip("="))
            ]
        case "IS_OP" | "CONTAINS_OP":
            return [("identical" if name == "IS_OP" else "contains", None)] + [_NOT] * flags
        case "UNPACK_EX":
            return [("unpack_around", (flags & 255, flags >> 8))]
        case "CALL":
            return [("constant", keywords), ("call", flags)]
        case "CALL_KW":
            return [("call", flags)]
        case "CALL_FUNCTION_EX":  # keywords would have needed a dict, which is refused before this
            return [_POP] * (_VERSION >= (3, 14)) + [("call_spread", None)]
        case "MAKE_FUNCTION" | "SET_FUNCTION_ATTRIBUTE":
            parts: list[Step] = [("function_part", part) for bit, part in _FUNCTION_PARTS.items() if flags & bit]
            return [("function", None), *parts] if name == "MAKE_FUNCTION" else parts
    return [("refuse", _unknown(name))]


def decode(code: CodeType) -> tuple[list[Step], list[int]]:
    """The steps, and the line of each."""
    steps: list[Step] = []
    lines: list[int] = []
    positions: dict[int, int] = {}
    line, keywords = code.co_firstlineno, ()
    for instruction in dis.get_instructions(code):
        positions[instruction.offset] = len(steps)
        line = (instruction.positions and instruction.positions.lineno) or line
        steps += _steps(instruction, code, keywords)
        lines += [line] * (len(steps) - len(lines))
        if instruction.opname == "KW_NAMES":
            keywords = code.co_consts[instruction.arg or 0]
        elif instruction.opname == "CALL":
            keywords = ()
    if code.co_exceptiontable:  # no jump leads to a handler, so the walk would never meet it
        first = next(position for position, step in enumerate(steps) if step[0] == "refuse")
        return [steps[first]], [lines[first]]
    steps = [(name, positions[value] if name in JUMPS else value) for name, value in steps]
    return steps, lines
