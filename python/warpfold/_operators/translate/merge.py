"""Where paths meet: one value that stands for several, and the assignments that give it each of them."""

from __future__ import annotations

from collections.abc import Sequence

from warpfold._arrays.item_types import BOOL, Type
from warpfold._operators.translate.convert import as_matrix, as_tuple, convert, loaded, referent
from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.errors import Untranslatable
from warpfold._operators.translate.ir import INT, LIMITS, Node, Variable
from warpfold._operators.translate.promotion import choice, is_number
from warpfold._operators.translate.values import Group, Items, Origin, Scalar, Static, Unusable, Value, describe
from warpfold._operators.translate.writer import Writer

UNCHANGED = Value()  # in an outline: the part that a loop leaves alone


def _traits(x: Scalar) -> tuple[Type, Origin, Type | None]:
    return x.type, x.origin, x.wide


def _is_same(a: Value, b: Value) -> bool:
    if isinstance(a, Static) and isinstance(b, Static):
        return bool(a.value == b.value)
    if isinstance(a, Scalar) and isinstance(b, Scalar) and _traits(a) == _traits(b):
        return a.node is b.node or (a.literal is not None and repr(a.literal) == repr(b.literal))
    return a is b


def _unknown(type: Type, origin: Origin = Origin.ITEM, wide: Type | None = None) -> Scalar:
    """What a new variable will hold."""
    variable = Variable(INT if type in LIMITS and type is not BOOL else type)
    return Scalar(Node("get", variable.type, (), variable), type, origin, wide)


def _plain(value: Value) -> Value:
    """An item of an array, as it will be once read. Each entry of a matrix may get a type of its own."""
    type = referent(value)
    return Scalar(Node("get", type)) if type else as_matrix(value) or value


def _group(value: Value) -> Group | None:
    return as_matrix(value) or as_tuple(value) or (value if isinstance(value, Group) else None)


def _shape(group: Group) -> object:
    if group.kind in ("tuple", "list"):
        return len(group.parts)
    return group.kind, len(group.parts), group.detail.type if group.kind == "array" else group.detail


def _joined_items(groups: Sequence[Group]) -> Items:
    arrays = frozenset().union(*(each.detail.arrays for each in groups))
    return Items(groups[0].detail.type, all(each.detail.writable for each in groups), arrays)


def _as_target(w: Writer, target: Scalar, value: Value) -> Node:
    value = loaded(w, value)
    if target.node.type is INT and isinstance(value, Scalar):
        return value.node
    return convert(w, value, target.type).node


class Join:
    """`values` has a new variable wherever the paths' values differ, and `reads` are the nodes that get those."""

    def __init__(self, dialect: Dialect, paths: Sequence[Sequence[Value]]) -> None:
        self.dialect = dialect
        self.reads: dict[Node, list[Scalar]] = {}  # with the values that each was made for
        self.values = [self._join(each) for each in zip(*paths, strict=True)]

    def _join(self, values: Sequence[Value]) -> Value:
        values = [each for each in values if each is not UNCHANGED]
        if all(_is_same(values[0], each) for each in values[1:]):
            return values[0]
        for each in values:
            if isinstance(each, Unusable):
                return each
        values = [_plain(each) for each in values]
        scalars = [each for each in values if isinstance(each, Scalar)]
        if len(scalars) == len(values) and (traits := self._common(scalars)):
            made = _unknown(*traits)
            self.reads[made.node] = scalars
            return made
        groups = [group for each in values if (group := _group(each))]
        if len(groups) == len(values) and len({_shape(each) for each in groups}) == 1:
            kind = groups[0].kind
            detail = _joined_items(groups) if kind == "array" else next((g.detail for g in groups if g.detail), None)
            return Group(kind, map(self._join, zip(*(each.parts for each in groups), strict=True)), detail)
        kinds = " or ".join(dict.fromkeys(map(describe, values)))
        return Unusable(f"is {kinds}, depending on the path taken, which cannot be translated", Untranslatable)

    def _common(self, scalars: Sequence[Scalar]) -> tuple[Type, Origin, Type | None] | None:
        if all(is_number(each.type) for each in scalars):
            return choice(scalars, self.dialect)
        return _traits(scalars[0]) if all(each.type is scalars[0].type for each in scalars) else None

    def assign(self, w: Writer, path: Sequence[Value]) -> None:
        """For a path that it covers."""
        for target, value in zip(self.values, path, strict=True):
            self._assign(w, target, value)

    def _assign(self, w: Writer, target: Value, value: Value) -> None:
        if isinstance(target, Scalar) and target.node in self.reads:
            w.set(target.node.detail, _as_target(w, target, value))
        elif isinstance(target, Group) and target is not value and (group := _group(loaded(w, value))):
            for part, source in zip(target.parts, group.parts, strict=True):
                self._assign(w, part, source)

    def read(self, w: Writer) -> list[Value]:
        w.block.nodes += self.reads
        return list(self.values)

    def covers(self, path: Sequence[Value]) -> bool:
        return all(map(self._covers, self.values, path))

    def _covers(self, target: Value, value: Value) -> bool:
        if _is_same(target, value) or isinstance(target, Unusable):
            return True
        value = _plain(value)
        if isinstance(target, Scalar) and isinstance(value, Scalar):
            return target.node in self.reads and self._common([*self.reads[target.node], value]) == _traits(target)
        group = _group(value)
        if not isinstance(target, Group) or group is None or _shape(target) != _shape(group):
            return False
        if target.kind == "array" and _joined_items((target, group)) != target.detail:
            return False
        return all(map(self._covers, target.parts, group.parts))


def outline(target: Value, value: Value) -> Value:
    """What a loop's next attempt must allow for: the types of the parts that change."""
    if _is_same(target, value):
        return UNCHANGED
    value = _plain(value)
    if isinstance(value, Scalar):
        return Scalar(Node("get", value.node.type), *_traits(value))
    if not isinstance(value, Group):
        return value
    matches = isinstance(target, Group) and _shape(target) == _shape(value)
    before = target.parts if isinstance(target, Group) and matches else [UNCHANGED] * len(value.parts)
    return Group(value.kind, map(outline, before, value.parts), value.detail)


def select(w: Writer, conditions: Sequence[Node], values: Sequence[Value]) -> Value:
    """The first of `values` whose condition holds, or else the last, which has none."""
    join = Join(w.dialect, [[each] for each in values])

    def chosen(target: Value, options: Sequence[Value]) -> Value:
        if isinstance(target, Scalar) and target.node in join.reads:
            *nodes, made = (_as_target(w, target, each) for each in options)
            for condition, node in zip(reversed(conditions), reversed(nodes), strict=True):
                made = w.select(condition, node, made)
            return target.holding(made)
        if not isinstance(target, Group) or target is options[0]:
            return target
        columns = zip(*(group.parts for each in options if (group := _group(loaded(w, each)))), strict=True)
        return Group(target.kind, map(chosen, target.parts, columns), target.detail)

    return chosen(join.values[0], values)
