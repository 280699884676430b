"""Compiles every operator of the translator's tests for a GPU, running none, so that the stand-in driver will do."""

import sys
import types

import numpy as np
import pytest

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._operators.translate import program, specialise_iterator

# Uses every byte of a result, so that the compiler drops none of the work.
DIGEST = """uint8_t digest(TYPE x) {
    uint8_t bytes[sizeof x], sum = 0;
    memcpy(bytes, &x, sizeof x);
    for (int k = 0; k < sizeof x; k++) sum += bytes[k];
    return sum;
}"""
NO_BYTES = types.SimpleNamespace(
    __cuda_array_interface__={"shape": (0,), "typestr": "|u1", "data": (0, False), "version": 3}
)

translated = []
finish = program.Routine.finish


def remember(routine, state, first_site, changes_state=False):
    op = finish(routine, state, first_site, changes_state)
    if routine.name == "function" and (sum(len(block.nodes) for block in routine.graph) > 24 or state):
        translated.append(
            (op.with_state(state, bytes(state.size)) if state else op, routine.parameters, routine.result)
        )
    return op


program.Routine.finish = remember
assert pytest.main(["-q", *sys.argv[1:]]) == 0
assert translated
for op, parameters, result in translated:
    members = [_native.constant(type, bytes(type.size)) for type in parameters]
    items = _native.zip(*members) if len(members) > 1 else members[0]
    if result is None:
        _native.Plan(_native.FOR_EACH, 0, items.take(1), op)
    else:
        digest = _native.function(item_types.U8, "digest", [result], DIGEST.replace("TYPE", result.c_name))
        _native.Plan(_native.TRANSFORM, 0, items.take(0), _native.Array(NO_BYTES).flat().output_map(digest), op)


def advance(state, n):
    state[0] += n


items, _ = specialise_iterator(advance, lambda state: state[state[0] % 2], np.arange(2), None)
_native.Plan(_native.TRANSFORM, 0, items.take(0), _native.Array(NO_BYTES).flat())
