"""Adds nodes to a graph, leaving out those whose value is plain already."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from warpfold._arrays.item_types import BF16, BOOL, F16, F32, F64, Type
from warpfold._operators.translate.ir import (
    FALSE,
    INT,
    LIMITS,
    TRUE,
    Block,
    Graph,
    Node,
    Variable,
    constant,
    is_integer,
    wrapped,
)


def _real_constant(value: float, type: Type) -> Node:
    """Through a float64, as NumPy takes Python's integers."""
    try:
        value = float(value)
        return constant(struct.unpack("f", struct.pack("f", value))[0] if type is F32 else value, type)
    except OverflowError:
        return constant(math.inf if value > 0 else -math.inf, type)


def _fits_half(x: Node, half: Type) -> bool:
    """Whether `x` is such a half in float32, with at most its sign changed."""
    while x.op == "neg" or (x.op == "call" and x.detail == "fabs"):
        x = x.args[0]
    return x.op == "cast" and x.type is F32 and x.args[0].type is half


class Builder:
    def __init__(self) -> None:
        self.block = Block()
        self.graph: Graph = [self.block]

    def emit(self, op: str, type: Type, *args: Node, detail: Any = None) -> Node:
        node = Node(op, type, args, detail)
        self.block.nodes.append(node)
        return node

    # ---- Control ----

    def start(self, block: Block) -> None:
        self.block = block
        self.graph.append(block)

    @contextmanager
    def resuming(self, block: Block) -> Iterator[None]:
        """Goes back to a block that was left without its end."""
        current, self.block = self.block, block
        yield
        self.block = current

    def jump(self, target: Block) -> None:
        self.emit("jump", BOOL, detail=(target,))

    def branch(self, condition: Node, if_true: Block, if_false: Block) -> None:
        self.emit("branch", BOOL, condition, detail=(if_true, if_false))

    def leave(self, *result: Node) -> None:
        self.emit("return", BOOL, *result, detail=())

    def get(self, variable: Variable) -> Node:
        return self.emit("get", variable.type, detail=variable)

    def set(self, variable: Variable, value: Node) -> None:
        self.emit("set", BOOL, value, detail=variable)

    # ---- Values ----

    def cast(self, x: Node, to: Type) -> Node:
        if x.type is to:
            return x
        if x.op == "constant" and to in (F32, F64):
            return _real_constant(x.detail, to)
        if x.op == "constant" and is_integer(x.type) and to in LIMITS:
            return constant(wrapped(x.detail, to), to)
        if x.op == "cast" and to is F32 and x.type in (F16, BF16) and _fits_half(x.args[0], x.type):
            return x.args[0]
        return self.emit("cast", to, x)

    def select(self, condition: Node, a: Node, b: Node) -> Node:
        if condition.op == "constant":
            return a if condition.detail else b
        return a if a is b else self.emit("select", a.type if a.type is b.type else INT, condition, a, b)

    def negation(self, a: Node) -> Node:
        if a.op == "constant":
            return FALSE if a.detail else TRUE
        return a.args[0] if a.op == "not" else self.emit("not", BOOL, a)

    def both(self, a: Node, b: Node) -> Node:
        for x, y in ((a, b), (b, a)):
            if x.op == "constant":
                return y if x.detail else FALSE
        return self.emit("and", BOOL, a, b)

    def either(self, a: Node, b: Node) -> Node:
        for x, y in ((a, b), (b, a)):
            if x.op == "constant":
                return TRUE if x.detail else y
        return self.emit("or", BOOL, a, b)

    def differ(self, a: Node, b: Node) -> Node:
        for x, y in ((a, b), (b, a)):
            if x.op == "constant":
                return self.negation(y) if x.detail else y
        return FALSE if a is b else self.emit("xor", BOOL, a, b)

    def choose(self, condition: Node, a: Node, b: Node) -> Node:
        """`select` for booleans, in the form that compilers vectorise."""
        return self.either(self.both(condition, a), self.both(self.negation(condition), b))
