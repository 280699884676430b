"""Python's words for the terms in the C library's messages (`src/support/vocabulary.h`).

A field of a C struct is called after the parameter that it came from, which is found in the function's signature.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from types import CodeType
from typing import Any

from warpfold import _native
from warpfold._arrays.item_types import PRIMITIVES
from warpfold._operators.binding import AGGREGATES, OpKind, name_of
from warpfold._runtime import forks

_BUILT_INS = {f"WF_{name}": kind for name, kind in OpKind.__members__.items()}

_SHARED = {
    **{each.kind: each.name for each in PRIMITIVES},
    **{term: name_of(kind) for term, kind in _BUILT_INS.items()},
    **{term: name for name, (_, term) in AGGREGATES.items()},
    "wf_joined": "a tuple of operators",
    "constructor": "",
    "NULL": "None",
    "wf_zip": "tuple",
    "wf_take": "count=",
    "wf_map": "a TransformIterator",
    "wf_output_map": "a TransformOutputIterator",
    "a map": "a TransformIterator",
    "a zip": "a tuple",
    "a permutation": "a PermutationIterator",
    "a cache-modified array": "a CacheModifiedInputIterator",
    "permuting indices": "a PermutationIterator's 'indices'",
    "counted type": "the dtype of a CountingIterator's 'start'",
    "the built-in plus": "'add'",
    "the plan's": "the one that the object was built for,",
    "no operator": "there is no operator to test with",
    "no outputs": "every member of 'out' is None",
    "host function for the CPU: add one with wf_with_host_function": "code for the CPU",
    "LTO-IR for the GPU: add it with wf_with_ltoir": "code for the GPU",
    "'data'": "an array's address",
    "'iter'": "the iterator",
    "'n'": "an iterator's position",
    "'bits'": "the range ('begin_bit', 'end_bit')",
    "'f32_edges'": "float32 edges",
    "'scratch'": "'temp_storage'",
    "'scratch_bytes'": "the size of 'temp_storage'",
    "'smallest'": "the opposite of 'largest'",
    "'spare'": "the other array of 'd_in_keys'",
    "'spare_values'": "the other array of 'd_in_values'",
}

_IN_COMPUTE = {
    **{term: f"OpKind.{kind.name}" for term, kind in _BUILT_INS.items()},
    "the built-in plus": "OpKind.PLUS",
    "'reproducible'": "Determinism.GPU_TO_GPU",
}

# For each field, the parameters that may give it, of which the first that the call has counts, and what it is called
# in a call that has none. A field that is not here has its parameter's name.
_FIELDS = {
    "in": ("x a values d_in d_in_keys d_values d_samples", "the input"),
    "in_values": ("values d_in_values d_in_items x", "the values"),
    "other": ("b", "the second input"),
    "other_values": ("values b", "the second values"),
    "sorted": ("sorted d_data", "the sorted input"),
    "flags": ("where cond", "the flags"),
    "indices": ("indices keys", "the indices"),
    "op": ("op f", "the operator"),
    "less": ("less comp op", "the comparator"),
    "equal": ("equal op", "the test of equality"),
    "cond": ("where cond select_first_part_op", "the condition"),
    "second_cond": ("second_cond select_second_part_op", "the second condition"),
    "init": ("init h_init init_value", "the initial value"),
    "inits": ("init", "the initial values"),
    "segments": ("offsets start_offsets_in", "the offsets"),
    "begins": ("offsets start_offsets_in", "the offsets"),
    "ends": ("offsets end_offsets_in", "the offsets"),
    "lower": ("lower_level h_lower_level", "the low end of 'range'"),
    "upper": ("upper_level h_upper_level", "the high end of 'range'"),
    "span": ("window", "the window"),
    "edges": ("bins", "the edges"),
    "out": ("out d_out d_out_keys d_first_part_out d_histogram d_in_keys", "the result"),
    "out_index": ("out d_out", "the result"),
    "out_keys": ("out", "the result"),
    "out_values": ("out d_out_values d_out_items d_in_values", "the result"),
    "out_inverse": ("out", "the result"),
    "out_lengths": ("out_lengths out", "the result"),
    "out_second": ("out d_second_part_out", "the result"),
    "out_offsets": ("out_offsets out", "the new offsets"),
    "out_rest": ("out d_unselected_out", "the result"),
    "out_count": ("out_count d_num_selected_out d_out_num_selected", "the number of results"),
    "out_second_count": ("out_count d_num_selected_out", "the number of results"),
}
# A message may ask for an operator or an `init` that is missing. It never names one of these unless it was passed.
_NAMED_IF_GIVEN = ("out", "out_count", "out_lengths", "d_out_keys", "d_out_values", "values")


def _add(words: Mapping[str, str]) -> int:
    return _native.add_vocabulary("".join(f"{term}\0{word}\0" for term, word in words.items()).encode())


_add(_SHARED)


@cache
def _number(function: str, parameters: frozenset[str]) -> int:
    words = {"function": function}
    for field, (candidates, otherwise) in _FIELDS.items():
        word = next((f"'{each}'" for each in candidates.split() if each in parameters), otherwise)
        words[f"'{field}'"] = word
    for field in ("in", "in_values"):  # on which ranks may disagree
        words[f"the type of '{field}'"] = "the dtype of " + words[f"'{field}'"]
    words["the output for the rest"], words["the second output"] = words["'out_rest'"], words["'out_second'"]
    if any(each.startswith("d_") for each in parameters):
        words |= _IN_COMPUTE
    return _add(words)


def of(function: str, rule: Callable[..., Any], named: Mapping[str, object] | None = None) -> int:
    """The vocabulary of a call of `function` with these keywords, or else with all that it takes."""
    code: CodeType = rule.__code__
    keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    missing = () if named is None else [each for each in _NAMED_IF_GIVEN if named.get(each) is None]
    had = [each for each in keywords if each not in missing]
    with forks.lock:
        return _number(function, frozenset((*code.co_varnames[: code.co_argcount], *had)))


class Using:
    """Within it the thread's messages have this vocabulary, unless that is None."""

    __slots__ = ("_outer", "_own")

    def __init__(self, vocabulary: int | None) -> None:
        self._own = vocabulary

    def __enter__(self) -> None:
        self._outer = None if self._own is None else _native.use_vocabulary(self._own)

    def __exit__(self, *_: object) -> None:
        if self._outer is not None:
            _native.use_vocabulary(self._outer)
