"""Recognises a function that only adds or multiplies two reals or complex numbers.

A fold by the built-in is better: its running sums never fall, and its products carry the exponent apart.
"""

from __future__ import annotations

from warpfold import _native
from warpfold._arrays.item_types import C64, C128, F32, F64, Type
from warpfold._operators.translate.ir import Graph, Node, nodes_of

_PLUS, _MULTIPLIES = 0, 2  # as in wf_builtin_kind
_KINDS = {
    "add(p0, p1)": _PLUS,
    "mul(p0, p1)": _MULTIPLIES,
    "pack(add(p0.re, p1.re), add(p0.im, p1.im))": _PLUS,
    "pack(sub(mul(p0.re, p1.re), mul(p0.im, p1.im)), add(mul(p0.im, p1.re), mul(p0.re, p1.im)))": _MULTIPLIES,
}
_ARITHMETIC = ("add", "sub", "mul", "pack")
_MOST_STEPS = 8


def _spelled(node: Node, type: Type) -> str:
    if node.op == "parameter" and node.type is type:
        return f"p{node.detail}"
    operands = [_spelled(each, type) for each in node.args]
    if node.op == "field":
        return f"{operands[0]}.{node.detail[0]}"
    return f"{node.op}({', '.join(sorted(operands) if node.op in ('add', 'mul') else operands)})"


def as_builtin(graph: Graph, result: Type | None) -> _native.Op | None:
    steps = [node for node in nodes_of(graph) if node.op != "jump"]
    if result is None or result not in (F32, F64, C64, C128) or not 1 < len(steps) <= _MOST_STEPS:
        return None
    if steps[-1].op != "return" or any(node.op not in _ARITHMETIC for node in steps[:-1]):
        return None
    kind = _KINDS.get(_spelled(steps[-1].args[0], result))
    return None if kind is None else _native.builtin(kind, result)
