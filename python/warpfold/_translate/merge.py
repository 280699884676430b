"""Where paths meet: one value that stands for several, and the assignments that give it each of them."""

from __future__ import annotations

from collections.abc import Sequence

from warpfold._translate.convert import as_tuple, convert, loaded, referent
from warpfold._translate.errors import Untranslatable
from warpfold._translate.promotion import is_number, unified
from warpfold._translate.values import LIMITS, Group, Scalar, Static, Unusable, Value, describe
from warpfold._translate.writer import Writer

UNCHANGED = Value()  # in an outline: the part that a loop leaves alone


def _is_same(a: Value, b: Value) -> bool:
    if isinstance(a, Static) and isinstance(b, Static):
        return bool(a.value == b.value)
    if isinstance(a, Scalar) and isinstance(b, Scalar) and a.literal is not None:
        return a.type is b.type and a.text == b.text
    return a is b


def _plain(value: Value) -> Value:
    """An item of an array, as it will be once read."""
    type = referent(value)
    return Scalar(type, "") if type else value


def _group(value: Value) -> Group | None:
    return as_tuple(value) or (value if isinstance(value, Group) else None)


def _shape(group: Group) -> object:
    if as_tuple(group):
        return len(group.parts)
    return group.kind, len(group.parts), group.detail[0] if group.kind == "array" else group.detail


def _join_groups(w: Writer, groups: list[Group]) -> Group:
    first = groups[0]
    detail = next((each.detail for each in groups if each.detail), None)
    if first.kind == "array":
        detail = first.detail[0], all(each.detail[1] for each in groups)
    return Group(first.kind, (join(w, each) for each in zip(*(each.parts for each in groups), strict=True)), detail)


def join(w: Writer, values: Sequence[Value]) -> Value:
    """Has new variables wherever the values differ."""
    values = [each for each in values if each is not UNCHANGED]
    if all(_is_same(values[0], each) for each in values[1:]):
        return values[0]
    for each in values:
        if isinstance(each, Unusable):
            return each
    values = [_plain(each) for each in values]
    scalars = [each for each in values if isinstance(each, Scalar)]
    types = {each.type for each in scalars}
    if len(scalars) == len(values) and (len(types) == 1 or all(map(is_number, types))):
        bounds = min(each.low for each in scalars), max(each.high for each in scalars)
        return w.variable(unified(scalars), bounds, max(each.width for each in scalars))
    groups = [group for each in values if (group := _group(each))]
    if len(groups) == len(values) and len({_shape(each) for each in groups}) == 1:
        return _join_groups(w, groups)
    kinds = " or ".join(dict.fromkeys(map(describe, values)))
    return Unusable(f"is {kinds}, depending on the path taken, which cannot be translated", Untranslatable)


def assign(w: Writer, target: Value, value: Value) -> None:
    """`target` is a join that covers `value`."""
    if _is_same(target, value):
        return
    if isinstance(target, Scalar):
        w.line(f"{target} = {convert(w, value, target.type)};")
    elif isinstance(target, Group) and (group := _group(loaded(w, value))):
        for part, source in zip(target.parts, group.parts, strict=True):
            assign(w, part, source)


def covers(target: Value, value: Value, first_variable: int) -> bool:
    """Whether `assign` can give `value` to a join, whose own variables are those from `first_variable` on."""
    if _is_same(target, value) or isinstance(target, Unusable):
        return True
    value = _plain(value)
    if isinstance(target, Scalar):
        if not (isinstance(value, Scalar) and _is_own(target, first_variable)):
            return False
        if not (is_number(target.type) and is_number(value.type)):
            return target.type is value.type
        within = target.low <= value.low and value.high <= target.high
        fits = target.type not in LIMITS or within or (target.low, target.high) == LIMITS[target.type]
        return fits and unified((target, value)) is target.type
    group = _group(value)
    if not isinstance(target, Group) or group is None or _shape(target) != _shape(group):
        return False
    if target.kind == "array" and target.detail[1] and not group.detail[1]:
        return False
    return all(covers(part, each, first_variable) for part, each in zip(target.parts, group.parts, strict=True))


def _is_own(target: Scalar, first_variable: int) -> bool:
    return target.text[0] == "v" and target.text[1:].isdigit() and int(target.text[1:]) >= first_variable


def outline(target: Value, value: Value) -> Value:
    """What a loop's next attempt must allow for: the types of the parts that change, with any bounds."""
    if _is_same(target, value):
        return UNCHANGED
    value = _plain(value)
    if isinstance(value, Scalar):
        return Scalar(value.type, "")
    if not isinstance(value, Group):
        return value
    matches = isinstance(target, Group) and _shape(target) == _shape(value)
    before = target.parts if isinstance(target, Group) and matches else [UNCHANGED] * len(value.parts)
    return Group(value.kind, map(outline, before, value.parts), value.detail)


def snapshot(w: Writer, value: Value, first_variable: int) -> Value:
    """Copies a join's own variables, so that a loop may assign them in any order."""
    if isinstance(value, Scalar) and _is_own(value, first_variable):
        return w.let(value.type, value.text, (value.low, value.high) if value.low < value.high else None, value.width)
    if isinstance(value, Group):
        parts = [snapshot(w, each, first_variable) for each in value.parts]
        if any(new is not old for new, old in zip(parts, value.parts, strict=True)):
            return Group(value.kind, parts, value.detail)
    return value
