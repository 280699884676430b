"""What `for` walks over. An iterator is a Group whose first part is the one that changes."""

from __future__ import annotations

from warpfold._translate import access, arithmetic, integers
from warpfold._translate.convert import as_tuple, convert, loaded, whole
from warpfold._translate.errors import TranslationError, beyond
from warpfold._translate.values import Group, Scalar, Value, boolean, describe, integer
from warpfold._translate.writer import Writer
from warpfold._types import I64, U64


def make_range(w: Writer, *arguments: Value) -> Group:
    given = [whole(w, each, "an argument of `range`") for each in arguments]
    start, stop, step = [integer(0)] * (len(given) == 1) + given + [integer(1)] * (len(given) < 3)
    if step.literal == 0:
        raise TranslationError("the step of `range` cannot be zero")
    return Group("range", (convert(w, each, I64) for each in (start, stop, step)))


def _count(w: Writer, start: Scalar, stop: Scalar, step: Scalar) -> Scalar:
    """A step of zero gives no items."""
    up = f"{start} < {stop} ? ((uint64_t){stop} - (uint64_t){start} - 1) / (uint64_t){step} + 1 : 0"
    down = f"{stop} < {start} ? ((uint64_t){start} - (uint64_t){stop} - 1) / (0 - (uint64_t){step}) + 1 : 0"
    return w.let(U64, up if step.low > 0 else down if step.high < 0 else f"{step} > 0 ? {up} : {step} < 0 && {down}")


def iterate(w: Writer, value: Value) -> Group:
    if isinstance(value, Group) and value.kind == "range":
        start, stop, step = (convert(w, each, I64) for each in value.parts)
        if abs(step.literal or 0) == 1:
            return Group("unit range iterator", [start, *value.parts])
        return Group("range iterator", [integer(0, U64), *value.parts, _count(w, start, stop, step)])
    if isinstance(value, Group) and value.kind in ("enumerate", "zip"):
        return value
    value = loaded(w, value)
    if not (as_tuple(value) or access.as_array(value)):
        raise beyond(f"a loop over {describe(value)}")
    return Group("sequence iterator", [integer(0), value])


def make_zip(w: Writer, *sources: Value) -> Group:
    return Group("zip", [iterate(w, each) for each in sources])


def make_enumerate(w: Writer, source: Value, start: Value | None = None) -> Group:
    return Group("enumerate", [convert(w, whole(w, start or integer(0), "a start"), I64), iterate(w, source)])


def _iterators(group: Group) -> list[Group]:
    return [each for each in group.parts if isinstance(each, Group)]


def has_next(w: Writer, iterator: Group) -> Scalar:
    at, *rest = iterator.parts
    match iterator.kind:
        case "unit range iterator":
            return arithmetic.compare(w, "<" if convert(w, rest[2], I64).low > 0 else ">", at, rest[1])
        case "range iterator":
            return arithmetic.compare(w, "<", at, rest[3])
        case "sequence iterator":
            return arithmetic.compare(w, "<", at, access.length(rest[0]))
    made = boolean(True)
    for each in _iterators(iterator):
        made = integers.binary(w, "&", made, has_next(w, each))
    return made


def take_next(w: Writer, iterator: Group) -> tuple[Group, Value]:
    """The advanced iterator, and the item."""
    at, *rest = iterator.parts
    if not isinstance(at, Scalar):
        advanced, items = zip(*(take_next(w, each) for each in _iterators(iterator)), strict=True)
        return Group("zip", advanced), Group("tuple", items)
    item: Value
    step = integer(1, at.type)
    if iterator.kind == "enumerate":
        rest[0], inner = take_next(w, _iterators(iterator)[0])
        item = Group("tuple", [at, inner])
    elif iterator.kind == "sequence iterator":
        last = convert(w, access.length(rest[0]), I64).high - 1
        item = access.item(w, rest[0], at if at.literal is not None else Scalar(I64, at.text, (0, last)))
    else:
        start, stop, stride = (convert(w, each, I64) for each in rest[:3])
        low = start.low if stride.low > 0 else min(start.low, stop.low + 1)
        high = start.high if stride.high < 0 else stop.high - 1 if stride.low > 0 else max(start.high, stop.high)
        is_unit = iterator.kind == "unit range iterator"
        text = at.text if is_unit else f"(uint64_t){start} + (uint64_t){at} * (uint64_t){stride}"
        item = w.let(I64, text, (low, high) if low <= high else None)
        step = stride if is_unit else step
    return Group(iterator.kind, [integers.binary(w, "+", at, step), *rest]), item
