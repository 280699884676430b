"""Items and attributes of tuples, structs and arrays."""

from __future__ import annotations

from warpfold._translate import arithmetic, merge
from warpfold._translate.convert import as_tuple, convert, field_of, loaded, lvalue, number, parts, referent, whole
from warpfold._translate.errors import TranslationError, beyond
from warpfold._translate.promotion import PART, is_number
from warpfold._translate.values import (
    LIMITS,
    NONE,
    Group,
    Scalar,
    Static,
    Unusable,
    Value,
    describe,
    integer,
    narrowest,
)
from warpfold._translate.writer import Writer
from warpfold._types import I64, U8, Type, pointer

ADDRESS = pointer(U8)
LENGTHS = (0, LIMITS[I64][1])


def array(item: Type, writable: bool, address: str, lengths: list[Value], strides: list[Value]) -> Group:
    return Group("array", [Scalar(ADDRESS, address), *lengths, *strides], (item, writable))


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


def _position(w: Writer, key: Value, length: Value) -> Scalar:
    """Counts a negative index from the end. A checked one that is out of range ends the operator."""
    index = whole(w, key, "an index")
    if index.literal is not None and isinstance(length, Scalar) and length.literal is not None:
        return integer(_constant_position(index.literal, length.literal))
    if index.low < 0:
        index = w.let(I64, f"{index} < 0 ? (int64_t){index} + {length} : (int64_t){index}")
    if w.place not in w.sites:
        w.sites.append(w.place)
    if w.checking:
        w.line(f"if ((uint64_t){index} >= (uint64_t){length}) {{ site = {w.sites.index(w.place) + 1}; goto fault; }}")
    return index


def _field_number(names: tuple[str, ...], name: str, owner: Value) -> int:
    if name not in names:
        raise TranslationError(f"{describe(owner)} has no field '{name}'")
    return names.index(name)


def _field_view(w: Writer, view: Group, key: Value) -> Group:
    """One field of every item."""
    item, writable = view.detail
    if isinstance(key, Static):
        position = _field_number(tuple(each.name for each in item.fields), key.value, Scalar(item, ""))
    elif (index := whole(w, key, "an index").known()) is not None:
        position = _constant_position(index, len(item.fields))
    else:
        raise beyond("a computed index of a field")
    field = item.fields[position]
    lengths, strides = axes(view)
    if field.length:
        lengths, strides = [*lengths, integer(field.length)], [*strides, integer(field.type.size)]
    return array(field.type, writable, f"({view.parts[0]} + {field.offset})", lengths, strides)


def subview(w: Writer, view: Group, key: Value) -> Group:
    lengths, strides = axes(view)
    if view.detail[0].fields and (isinstance(key, Static) or not (lengths or as_tuple(key))):
        return _field_view(w, view, key)
    group = as_tuple(key)
    keys = group.parts if group else (key,)
    if len(keys) > len(lengths):
        raise TranslationError(f"{len(keys)} indices are too many for an array of {len(lengths)} dimensions")
    terms = [f" + (int64_t){_position(w, *each[:2])} * {each[2]}" for each in zip(keys, lengths, strides, strict=False)]
    address = w.let(ADDRESS, f"{view.parts[0]}{''.join(terms)}")
    return Group("array", [address, *lengths[len(keys) :], *strides[len(keys) :]], view.detail)


def _read(w: Writer, view: Group) -> Value:
    """As in NumPy, a number is read at once, and a struct stays a view."""
    return view if view.detail[0].fields else loaded(w, view)


def _select(w: Writer, group: Group, key: Value) -> Value:
    """An index out of range gives the last item."""
    count = len(group.parts)
    if not count:
        raise TranslationError("an empty tuple has no items")
    index = _position(w, key, integer(count))
    made = merge.join(w, group.parts)
    if isinstance(made, Unusable):
        raise made.kind(f"the item of a tuple at a computed index {made.reason}")
    if isinstance(made, Scalar) and made is not group.parts[0]:
        table = group.table
        if not table and all(isinstance(each, Scalar) and each.literal is not None for each in group.parts):
            stored = narrowest(made.low, made.high) if made.type in LIMITS else made.type
            items = [convert(w, each, made.type) for each in group.parts]
            table = w.table(stored, items) if stored and all(each.literal is not None for each in items) else None
        if table:
            inside = index.low >= 0 and index.high < count
            w.line(f"{made} = {table}[{index if inside else f'(uint64_t){index} < {count} ? {index} : {count - 1}'}];")
            return made
    merge.assign(w, made, group.parts[-1])
    for position, part in enumerate(group.parts[:-1]):
        w.line(f"if ({index} == {position}) {{")
        merge.assign(w, made, part)
        w.line("}")
    return made


def _slice(w: Writer, group: Group, key: Group) -> Group:
    bounds = [None if each is NONE else whole(w, each, "a slice's bound").known() for each in key.parts]
    if any(bound is None and each is not NONE for bound, each in zip(bounds, key.parts, strict=True)):
        raise beyond("a slice with computed bounds")
    if bounds[2:] == [0]:
        raise TranslationError("the step of a slice cannot be zero")
    return Group(group.kind, group.parts[slice(*bounds)])


def item(w: Writer, owner: Value, key: Value) -> Value:
    if view := as_array(owner):
        return _read(w, subview(w, view, key))
    group = as_tuple(owner)
    if group is None:
        raise beyond(f"indexing {describe(owner)}")
    if isinstance(key, Static) and isinstance(key.value, str):
        return group.parts[_field_number(group.detail or (), key.value, owner)]
    if isinstance(key, Group) and key.kind == "slice":
        return _slice(w, group, key)
    index = whole(w, key, "an index").known()
    return _select(w, group, key) if index is None else group.parts[_constant_position(index, len(group.parts))]


def writable_item(w: Writer, owner: Value, key: Value) -> Group:
    view = as_array(owner)
    if view is None:
        raise beyond(f"changing {describe(owner)} in place")
    if not view.detail[1]:
        raise TranslationError("the array is read-only, and cannot be written to")
    return subview(w, view, key)


def store(w: Writer, owner: Value, key: Value, value: Value) -> None:
    target = writable_item(w, owner, key)
    if not referent(target):
        raise beyond("assignment to several items of an array")
    w.line(f"{lvalue(w, target)} = {convert(w, value, target.detail[0])};")


def length(owner: Value) -> Value:
    view = as_array(owner)
    if view and not referent(view):
        return view.parts[1]
    group = as_tuple(Scalar(view.detail[0], "") if view else owner)
    if group is None:
        raise beyond(f"the length of {describe(owner)}")
    return integer(len(group.parts))


def _array_attribute(w: Writer, view: Group, name: str) -> Value | None:
    lengths, strides = axes(view)
    type = view.detail[0]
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
    owner = loaded(w, owner)
    if isinstance(owner, Scalar) and owner.type.fields:
        fields = owner.type.fields
        return field_of(owner, fields[_field_number(tuple(each.name for each in fields), name, owner)])
    if isinstance(owner, Group) and as_tuple(owner) and name in (owner.detail or ()):
        return owner.parts[_field_number(owner.detail, name, owner)]
    if isinstance(owner, Scalar) and is_number(owner.type):
        if name in ("real", "imag"):
            x = number(w, owner)
            return (parts(x) if x.type in PART else (x, convert(w, integer(0), x.type)))[name == "imag"]
        if name in ("conjugate", "bit_count", "bit_length"):
            return Group("method", [owner], f"number.{name}")
    raise beyond(f"the attribute '{name}' of {describe(owner)}")
