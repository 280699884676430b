"""Keys in C text, for orders that the built-in one does not give: a direction for each member."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from warpfold import _native
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BF16, BOOL, C64, C128, F16, F32, F64, I128, U8, U16, U32, U64, Type
from warpfold._calls.arguments import flag
from warpfold._calls.promotion import describe
from warpfold._native import Op

Directions: TypeAlias = "bool | tuple[Directions, ...]"  # whether descending: for a whole key, or for each member

_WORDS = {F16: U16, BF16: U16, F32: U32, F64: U64}
_INFINITIES = {F16: "0x7c00", BF16: "0x7f80", F32: "0x7f800000", F64: "0x7ff0000000000000"}
_BITS = {F16: "{}.bits", BF16: "{}.bits", F32: "wf_f32_bits({})", F64: "wf_f64_bits({})"}

# An unsigned number that falls as a real rises. Both zeros have the same, and every NaN has the least.
_FALLING = """
static {word} falling_{kind}({word} bits) {{
    const {word} sign = ({word})1 << {top}, size = bits & (sign - 1);
    return size > {infinity} ? 0 : bits > sign ? bits : sign - 1 - size;
}}
"""


def as_bools(descending: Any) -> Directions:
    if isinstance(descending, (tuple, list)) or (isinstance(descending, np.ndarray) and descending.ndim):
        return tuple(map(as_bools, descending))
    return flag(descending, "descending")


def directions(given: Any, key: Type) -> Directions:
    """The argument `descending`, as one bool if all members agree."""
    if isinstance(given := as_bools(given), bool):
        return given
    members = [field.type for field in key.fields] or [key]
    if len(given) != len(members):
        raise ValueError(f"descending has {len(given)} directions, but the keys are {describe(key)}")
    found = tuple(map(directions, given, members))
    return found[0] if len(set(found)) == 1 and isinstance(found[0], bool) else found


def _numbers(kind: Type, path: str, descending: Directions) -> list[tuple[Type, str, bool]]:
    """The type, the C and the direction of each number in a key, the most significant first."""
    if not kind.fields:
        return [(kind, path, bool(descending))]
    each = descending if isinstance(descending, tuple) else (descending,) * len(kind.fields)
    return [
        number
        for field, direction in zip(kind.fields, each, strict=True)
        for element in [f"[{i}]" for i in range(field.length)] or [""]
        for number in _numbers(field.type, f"{path}.{field.c_name}{element}", direction)
    ]


def _reversed(kind: Type, number: str) -> list[tuple[Type, str]]:
    """Numbers that ascend as this one descends."""
    if kind is C64 or kind is C128:
        part, re, im = F32 if kind is C64 else F64, f"{number}.re", f"{number}.im"
        nans = (U8, f"(uint8_t)(2 * ({re} == {re}) + ({im} == {im}))")
        return [nans, *_reversed(part, re), *_reversed(part, im)]
    if kind in _WORDS:
        return [(_WORDS[kind], f"falling_{kind.kind}({_BITS[kind].format(number)})")]
    return [(kind, f"!{number}" if kind is BOOL else f"({kind.c_name})~{number}")]


def _negated(kind: Type, number: str, other: Type) -> list[tuple[Type, str]]:
    """As `_reversed`, but keeping the magnitude, so that they compare with those of a number of type `other`."""
    if kind is C64 or kind is C128:
        return [_reversed(kind, number)[0], (F64, f"-{number}.re"), (F64, f"-{number}.im")]
    if kind in _WORDS:
        real = f"wf_{kind.kind}_to_f32({number})" if kind is F16 or kind is BF16 else number
        parts = [(U8, f"(uint8_t)(2 * ({real} == {real}) + 1)"), (F64, f"-{real}")]
    else:
        parts = [(U8, "3"), (I128, f"-(wf_i128){number}")]
    return [*parts, (F64, "0")] if other is C64 or other is C128 else parts


def _key_function(name: str, key: Type, parts: list[tuple[Type, str]], helpers: str) -> Op:
    made = item_types.tuple_of(kind for kind, _ in parts)
    stores = "".join(f"    y.field_{position} = {text};\n" for position, (_, text) in enumerate(parts))
    source = f"{helpers}{made.c_name} {name}({key.c_name} x) {{\n    {made.c_name} y;\n{stores}    return y;\n}}"
    return _native.function(made, name, [key], source)


@lru_cache(maxsize=256)
def ascending(key: Type, descending: Directions, beside: Type | None = None) -> Op:
    """Gives keys that ascend where these go in their directions, and that compare with those made from `beside`."""
    parts = []
    pairs = zip(_numbers(key, "x", descending), _numbers(beside or key, "x", descending), strict=True)
    for (kind, path, falls), (other, _, _) in pairs:
        if not falls:
            parts.append((kind, path))
        else:
            parts += _reversed(kind, path) if other is kind else _negated(kind, path, other)
    helpers = (
        _FALLING.format(word=word.c_name, kind=kind.kind, top=8 * word.size - 1, infinity=_INFINITIES[kind])
        for kind, word in _WORDS.items()
        if any(f"falling_{kind.kind}(" in text for _, text in parts)
    )
    return _key_function("ascending", key, parts, "".join(helpers))
