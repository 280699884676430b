"""Items and attributes of tuples, structs and arrays."""

from __future__ import annotations

from warpfold._arrays.item_types import BOOL, F32, F64
from warpfold._operators.translate import arithmetic, ir, merge
from warpfold._operators.translate.convert import (
    as_matrix,
    as_tuple,
    convert,
    known,
    loaded,
    location,
    moved,
    number,
    parts,
    referent,
    store_at,
    whole,
)
from warpfold._operators.translate.errors import TranslationError, beyond
from warpfold._operators.translate.ir import ADDRESS, INT, LIMITS, Node, Wrap
from warpfold._operators.translate.promotion import PART, choice, is_number
from warpfold._operators.translate.values import NONE, Group, Items, Scalar, Static, Unusable, Value, describe, integer
from warpfold._operators.translate.writer import Writer

_NUMBER_METHODS = ("astype", "bit_count", "bit_length", "clip", "conjugate", "is_integer", "item", "round")


def array(items: Items, address: Node, lengths: list[Value], strides: list[Value]) -> Group:
    return Group("array", [Scalar(address), *lengths, *strides], items)


def axes(view: Group) -> tuple[list[Value], list[Value]]:
    """Its lengths, and its strides in bytes."""
    rank = len(view.parts) // 2
    return list(view.parts[1 : 1 + rank]), list(view.parts[1 + rank :])


def as_array(value: Value) -> Group | None:
    return value if isinstance(value, Group) and value.kind == "array" else None


def _constant_position(index: int, length: int) -> int:
    if not -length <= index < length:
        raise TranslationError(f"the index {index} is out of range for a length of {length}")
    return index % length


def _position(w: Writer, key: Value, length: Value) -> Node:
    """Counts a negative index from the end. One that is out of range ends the operator with a fault."""
    index, end = whole(w, key, "an index"), number(w, length)
    if index.literal is not None and end.literal is not None:
        return ir.constant(_constant_position(index.literal, end.literal))
    return w.emit("position", INT, index.node, end.node, detail=w.site(w.place))


def _field_number(names: tuple[str, ...], name: str, owner: Value) -> int:
    if name not in names:
        raise TranslationError(f"{describe(owner)} has no field '{name}'")
    return names.index(name)


def _field_view(w: Writer, view: Group, key: Value) -> Group:
    """One field of every item."""
    item = view.detail.type
    if isinstance(key, Static):
        position = _field_number(tuple(each.name for each in item.fields), key.value, Scalar(Node("load", item)))
    elif (index := known(w, whole(w, key, "an index"))) is not None:
        position = _constant_position(index, len(item.fields))
    else:
        raise beyond("a computed index of a field")
    field = item.fields[position]
    lengths, strides = axes(view)
    if field.length:
        lengths, strides = [*lengths, integer(field.length)], [*strides, integer(field.type.size)]
    address = moved(w, location(w, view)[0], field.offset)
    return array(view.detail._replace(type=field.type), address, lengths, strides)


def subview(w: Writer, view: Group, key: Value) -> Group:
    if isinstance(key, Static) and key.value is Ellipsis:
        return view
    lengths, strides = axes(view)
    if view.detail.type.fields and (isinstance(key, Static) or not (lengths or as_tuple(key))):
        return _field_view(w, view, key)
    group = as_tuple(key)
    keys = group.parts if group else (key,)
    if len(keys) > len(lengths):
        raise TranslationError(f"{len(keys)} indices are too many for an array of {len(lengths)} dimensions")
    address = location(w, view)[0]
    for index, length, stride in zip(keys, lengths, strides, strict=False):
        offset = w.emit("mul", INT, _position(w, index, length), number(w, stride).node, detail=Wrap())
        address = w.emit("offset", ADDRESS, address, offset)
    return array(view.detail, address, lengths[len(keys) :], strides[len(keys) :])


def _read(w: Writer, view: Group) -> Value:
    """As in NumPy, a number is read at once, and a struct stays a view."""
    return view if view.detail.type.fields else loaded(w, view)


def _look_up(w: Writer, group: Group, index: Node) -> Scalar | None:
    """The item of a tuple that is, or can be, an array in C."""
    items = [each for each in group.parts if isinstance(each, Scalar)]
    if group.table:
        return items[0].holding(w.emit("element", group.table.type, group.table, index))
    if len(items) < len(group.parts) or any(each.literal is None for each in items):
        return None
    type, origin, wide = choice(items, w.dialect)
    literals = [each.literal for each in items]
    stored = ir.narrowest(min(literals), max(literals)) if type in LIMITS and type is not BOOL else type
    if stored is None or not (stored in LIMITS or stored in (F32, F64)):
        return None
    table = tuple(convert(w, each, stored).literal for each in items)
    return Scalar(w.emit("lookup", stored, index, detail=table), type, origin, wide)


def _select(w: Writer, group: Group, key: Value) -> Value:
    count = len(group.parts)
    if not count:
        raise TranslationError("an empty tuple has no items")
    index = _position(w, key, integer(count))
    if found := _look_up(w, group, index):
        return found
    made = merge.select(w, [w.emit("eq", BOOL, index, ir.constant(k)) for k in range(count - 1)], group.parts)
    if isinstance(made, Unusable):
        raise made.kind(f"the item of a tuple at a computed index {made.reason}")
    return made


def _slice(w: Writer, group: Group, key: Group) -> Group:
    bounds = [None if each is NONE else known(w, whole(w, each, "a slice's bound")) for each in key.parts]
    if any(bound is None and each is not NONE for bound, each in zip(bounds, key.parts, strict=True)):
        raise beyond("a slice with computed bounds")
    if bounds[2:] == [0]:
        raise TranslationError("the step of a slice cannot be zero")
    return Group(group.kind, group.parts[slice(*bounds)])


def item(w: Writer, owner: Value, key: Value) -> Value:
    if view := as_array(owner):
        return _read(w, subview(w, view, key))
    if matrix := as_matrix(owner):
        from warpfold._operators.translate import matrices  # which needs this module

        return matrices.item(w, matrix, key)
    group = as_tuple(owner)
    if group is None:
        raise beyond(f"indexing {describe(owner)}")
    if isinstance(key, Static) and isinstance(key.value, str):
        return group.parts[_field_number(group.detail or (), key.value, owner)]
    if isinstance(key, Group) and key.kind == "slice":
        return _slice(w, group, key)
    index = known(w, whole(w, key, "an index"))
    return _select(w, group, key) if index is None else group.parts[_constant_position(index, len(group.parts))]


def writable_item(w: Writer, owner: Value, key: Value) -> Group:
    view = as_array(owner)
    if view is None:
        raise beyond(f"changing {describe(owner)} in place")
    if not view.detail.writable:
        raise TranslationError("the array is read-only, and cannot be written to")
    return subview(w, view, key)


def store(w: Writer, owner: Value, key: Value, value: Value) -> None:
    target = writable_item(w, owner, key)
    if not referent(target):
        raise beyond("assignment to several items of an array")
    store_at(w, convert(w, value, target.detail.type).node, *location(w, target))


def length(owner: Value) -> Value:
    view = as_array(owner)
    if view and not referent(view):
        return view.parts[1]
    group = as_tuple(Scalar(Node("load", view.detail.type)) if view else owner)
    if group is None:
        raise beyond(f"the length of {describe(owner)}")
    return integer(len(group.parts))


def _array_attribute(w: Writer, view: Group, name: str) -> Value | None:
    lengths, strides = axes(view)
    type = view.detail.type
    if any(each.name == name for each in type.fields) and not (lengths and name in ("size", "shape", "ndim")):
        return _read(w, _field_view(w, view, Static(name)))
    if name == "size":
        size = lengths[0] if lengths else integer(1)
        for each in lengths[1:]:
            size = arithmetic.numeric(w, "*", size, each)
        return size
    return {
        "shape": Group("tuple", lengths),
        "strides": Group("tuple", strides),
        "ndim": integer(len(lengths)),
        "itemsize": integer(type.size),
    }.get(name)


def attribute(w: Writer, owner: Value, name: str) -> Value:
    view = as_array(owner)
    if view and (found := _array_attribute(w, view, name)):
        return found
    if matrix := as_matrix(owner):
        from warpfold._operators.translate import matrices  # which needs this module

        return matrices.attribute(w, matrix, name)
    owner = loaded(w, owner)
    group = as_tuple(owner)
    if group and (isinstance(owner, Scalar) or name in (group.detail or ())):
        return group.parts[_field_number(group.detail, name, owner)]
    if isinstance(owner, Scalar) and is_number(owner.type):
        if name in ("real", "imag"):
            if owner.type in PART:
                return parts(owner)[name == "imag"]
            return owner if name == "real" else convert(w, integer(0), owner.type).of(owner.origin)
        if name in _NUMBER_METHODS:
            return Group("method", [owner], f"number.{name}")
    raise beyond(f"the attribute '{name}' of {describe(owner)}")
