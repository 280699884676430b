"""What `for` walks over. An iterator is a Group whose first part is the one that changes."""

from __future__ import annotations

from warpfold._arrays.item_types import I64
from warpfold._operators.translate import access, arithmetic
from warpfold._operators.translate.arithmetic import compare, exact
from warpfold._operators.translate.convert import as_tuple, loaded, number, pinned, whole
from warpfold._operators.translate.errors import TranslationError, beyond
from warpfold._operators.translate.ir import INT
from warpfold._operators.translate.values import Group, Origin, Scalar, Value, describe, integer
from warpfold._operators.translate.writer import Writer


def _plain(w: Writer, value: Value, role: str) -> Scalar:
    x = whole(w, value, role)
    if w.is_recording and (bound := pinned(w, x)) is not None:  # so that the loop can be unrolled
        return integer(bound)
    return Scalar(x.node, x.type if x.type.size > 8 else I64, Origin.PYTHON)


def make_range(w: Writer, *arguments: Value) -> Group:
    given = [_plain(w, each, "an argument of `range`") for each in arguments]
    start, stop, step = [integer(0)] * (len(given) == 1) + given + [integer(1)] * (len(given) < 3)
    if step.literal == 0:
        raise TranslationError("the step of `range` cannot be zero")
    w.require(compare(w, "!=", step, integer(0)).node, step.node, "the step of `range` cannot be zero")
    return Group("range", (start, stop, step))


def iterate(w: Writer, value: Value) -> Group:
    """Most count from their first part up to their second."""
    if isinstance(value, Group) and value.kind == "range":
        if number(w, value.parts[2]).literal == 1:
            return Group("unit range iterator", [*value.parts[:2], value.parts[0]])
        return Group("range iterator", [integer(0), arithmetic.formula(w, "range_length", *value.parts), *value.parts])
    if isinstance(value, Group) and value.kind in ("enumerate", "zip"):
        return value
    value = loaded(w, value)
    if not (as_tuple(value) or access.as_array(value)):
        raise beyond(f"a loop over {describe(value)}")
    length = access.length(value)
    return Group("sequence iterator", [integer(0), _plain(w, length, "a length") if w.is_recording else length, value])


def make_zip(w: Writer, *sources: Value) -> Group:
    return Group("zip", [iterate(w, each) for each in sources])


def make_enumerate(w: Writer, source: Value, start: Value | None = None) -> Group:
    return Group("enumerate", [_plain(w, start or integer(0), "a start"), iterate(w, source)])


def _iterators(group: Group) -> list[Group]:
    return [each for each in group.parts if isinstance(each, Group)]


def has_next(w: Writer, iterator: Group) -> Scalar:
    if iterator.kind in ("zip", "enumerate"):
        return arithmetic.fold(w, "&", [has_next(w, each) for each in _iterators(iterator)])
    return compare(w, "<", *iterator.parts[:2])


def _within(w: Writer, x: Scalar, low: Scalar, end: Scalar) -> Scalar:
    type = end.type if end.type.size > 8 else I64
    return Scalar(
        x.node if x.literal is not None else w.emit("within", INT, x.node, low.node, end.node), type, x.origin
    )


def take_next(w: Writer, iterator: Group) -> tuple[Group, Value]:
    """The advanced iterator, and the item."""
    at, *rest = iterator.parts
    if not isinstance(at, Scalar):
        advanced, items = zip(*(take_next(w, each) for each in _iterators(iterator)), strict=True)
        return Group("zip", advanced), Group("tuple", items)
    item: Value
    if iterator.kind == "enumerate":
        rest[0], inner = take_next(w, _iterators(iterator)[0])
        item = Group("tuple", [at, inner])
    elif iterator.kind == "unit range iterator":
        item = at = _within(w, at, number(w, rest[1]), number(w, rest[0]))
    else:
        at = _within(w, at, integer(0), number(w, rest[0]))
        item = access.item(w, rest[1], at) if iterator.kind == "sequence iterator" else _stepped(w, at, rest[1:])
    return Group(iterator.kind, [exact(w, "+", at, integer(1)), *rest]), item


def _stepped(w: Writer, position: Scalar, bounds: list[Value]) -> Scalar:
    start, stop, step = (number(w, each) for each in bounds)
    low, end = start, stop
    if (step.literal or 0) <= 0:  # it may count down
        low, end = exact(w, "+", stop, integer(1)), exact(w, "+", start, integer(1))
    if step.literal is None:
        low, end = arithmetic.extreme(w, "min", low, start), arithmetic.extreme(w, "max", end, stop)
    return _within(w, exact(w, "+", start, exact(w, "*", position, step)), low, end)
