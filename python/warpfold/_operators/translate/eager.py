"""Finds the right operands of `and`, `or` and chained comparisons that are cheaper to compute than to branch around.

C compilers do the same with `&&` and `||`, and GCC vectorises a boolean result only once it is done.
"""

from __future__ import annotations

from warpfold._operators.translate.bytecode import Step

# Steps that touch no array and call nothing, with what each adds to the stack.
_HARMLESS = {
    "constant": 1,
    "load": 1,
    "load_global": 1,
    "copy": 1,
    "swap": 0,
    "attribute": 0,
    "unary": 0,
    "binary": -1,
    "compare": -1,
}
_COSTLY = (("binary", "**"), ("binary", "/"))
_END_OF_CHAIN = [("swap", 2), ("pop", None)]


def operand_end(steps: list[Step], targets: set[int], at: int) -> int | None:
    """For the branch `at`, which keeps its condition: where the comparison that it skips ends, if that is harmless."""
    branch = steps[at]
    target = branch[1]
    if steps[at + 1] != ("pop", None) or at + 1 in targets:
        return None
    in_chain, depth = steps[target : target + 2] == _END_OF_CHAIN, 0
    for position in range(at + 2, len(steps)):
        step, end = steps[position], position + 1
        if position in targets or step[0] not in _HARMLESS or step in _COSTLY:
            break
        depth += _HARMLESS[step[0]]
        if step[0] == "compare":
            goes_on = steps[end] == ("copy", 1) and branch in steps[end + 1 : end + 3]
            if (in_chain and depth == 0) or (depth == 1 and (goes_on or (end == target and not in_chain))):
                return end
    return None
