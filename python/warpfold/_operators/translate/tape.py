"""A call as one list of steps on single numbers, which pullback.py walks forwards and then backwards.

The function is translated aside, with its loops unrolled, and its paths are merged into selects. Structs and complex
numbers are taken apart, so a `pack` only passes numbers to a formula. Besides those of ir.py, there are two operations:

| operand | the number given | stands for it, so that equal arguments and constants get cotangents of their own     |
| formula | its arguments    | a function of formulas.py that has a rule; the detail is its name and the Scalars given |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from warpfold._arrays.item_types import BOOL, F32, F64, Type
from warpfold._operators.translate import flatten
from warpfold._operators.translate.arithmetic import formula
from warpfold._operators.translate.builder import Builder
from warpfold._operators.translate.convert import convert, inside, is_compound, loaded, member_names
from warpfold._operators.translate.errors import TranslationError, locate
from warpfold._operators.translate.ir import FALSE, TRUE, WRITES, Block, Node, Variable, constant
from warpfold._operators.translate.promotion import HALVES
from warpfold._operators.translate.values import Group, Scalar, Value
from warpfold._operators.translate.writer import Writer

REALS = (*HALVES, F32, F64)
_SEQUENCES = ("tuple", "list", "matrix")


def refusal(what: str, place: str, advice: str = "") -> TranslationError:
    error = TranslationError(f"{what} has no derivative{advice}")
    locate(error, place)
    return error


def numbers_in(node: Node) -> Iterator[Node]:
    if is_compound(node.type):
        for member in inside(node):
            yield from numbers_in(member)
    else:
        yield node


def numbers_of(value: Value) -> list[Node]:
    if isinstance(value, Group) and value.kind in _SEQUENCES:
        return [node for part in value.parts for node in numbers_of(part)]
    return list(numbers_in(value.node)) if isinstance(value, Scalar) else []


def with_numbers(w: Writer, value: Value, change: Callable[[Node], Node]) -> Value:
    """The same structure, with what `change` makes of each number, in order."""

    def changed(node: Node) -> Node:
        return w.emit("pack", node.type, *map(changed, inside(node))) if is_compound(node.type) else change(node)

    value = loaded(w, value)
    if isinstance(value, Group) and value.kind in _SEQUENCES:
        return Group(value.kind, [with_numbers(w, part, change) for part in value.parts], value.detail)
    if isinstance(value, Scalar) and (node := changed(value.node)) is not value.node:
        return value.holding(node)
    return value


class Tape(Builder):
    """`operands` and `result` give the structure of `inputs` and `outputs`, which are the steps of their numbers."""

    def __init__(self, w: Writer, operands: Sequence[Value], call: Callable[[list[Value]], Value]) -> None:
        super().__init__()
        self.places: dict[Node, str] = {}
        self.conditions: dict[Node, Node] = {}  # under which the function takes each step
        self.parts: dict[Node, tuple[Node, ...]] = {}  # of complex formulas
        self.values: dict[Node, Node] = {}  # of the steps, in the function that `w` writes
        self._copies: dict[Node, Node] = {}

        def stand_in(node: Node) -> Node:
            return w.emit("operand", node.type, node) if node.type in REALS else node

        with w.recording() as (graph, places):
            self.operands = [with_numbers(w, each, stand_in) for each in operands]
            self.result = with_numbers(w, call(list(self.operands)), lambda node: node)
            w.leave(*numbers_of(self.result))
        for node, condition in flatten.steps(self, graph, self._copies, self._copy):
            self._take(node, condition, places.get(node, w.place))
        self.inputs = [self._copy(node) for each in self.operands for node in numbers_of(each)]
        self.outputs = self.steps.pop().args
        for step in self.steps:
            self.values[step] = self._replay(w, step)

    @property
    def steps(self) -> list[Node]:
        return self.block.nodes

    def value(self, node: Node) -> Node:
        return self.values.get(node, node)

    def select(self, condition: Node, a: Node, b: Node) -> Node:
        if a is b or not is_compound(a.type):
            return super().select(condition, a, b)
        return self.emit(
            "pack", a.type, *(self.select(condition, *pair) for pair in zip(inside(a), inside(b), strict=True))
        )

    def _copy(self, node: Node) -> Node:
        """What comes from outside the function stays itself."""
        if node.op == "field" and (whole := self._copy(node.args[0])).op == "pack" and whole is not node.args[0]:
            names = member_names(whole.type)
            if node.detail in names:
                return whole.args[names.index(node.detail)]
        elif node.op != "field" or whole is node.args[0]:
            return self._copies.get(node, node)
        return Node("field", node.type, (whole,), node.detail)

    def _element(self, table: Node, index: Node) -> Node:
        whole, name = table.args[0], table.detail[0]
        items = [item for item, (own, _) in zip(whole.args, member_names(whole.type), strict=True) if own == name]
        made = items.pop()
        for k, item in enumerate(items):
            made = self.select(self.emit("eq", BOOL, index, constant(k)), item, made)
        return made

    def _take(self, node: Node, condition: Node, place: str) -> None:
        if node.op in WRITES:
            raise refusal("a store to an array", place)
        args = [self._copy(each) for each in node.args]
        if node.op == "select":
            made = self.select(*args)
        elif node.op == "element" and args[0].op == "field" and args[0].args[0].op == "pack":
            made = self._element(*args)
        else:
            made = self.emit(node.op, node.type, *args, detail=node.detail)
            self.places[made], self.conditions[made] = place, condition
        if node.op == "formula" and is_compound(node.type):
            self.parts[made] = inside(made)
            self.steps.extend(self.parts[made])
            made = self.emit("pack", node.type, *self.parts[made])
        self._copies[node] = made

    def _replay(self, w: Writer, step: Node) -> Node:
        args = [self.value(each) for each in step.args]
        if step.op == "operand":
            return args[0]
        if step.op == "field":
            return inside(args[0])[self.parts[step.args[0]].index(step)]
        if step.op == "formula":
            name, given = step.detail
            return convert(w, formula(w, name, *map(Scalar.holding, given, args)), step.type).node
        condition = self.value(self.conditions.get(step, TRUE))
        if step.op == "check":
            args[0] = w.either(w.negation(condition), args[0])
        elif condition is not TRUE and (step.op == "position" or (step.op == "load" and args[0].op != "state")):
            return _only_if(w, condition, step.type, lambda: w.emit(step.op, step.type, *args, detail=step.detail))
        return w.emit(step.op, step.type, *args, detail=step.detail)


def zero(type: Type) -> Node:
    return FALSE if type is BOOL else constant(0.0 if type in REALS else 0, type)


def _only_if(w: Writer, condition: Node, type: Type, make: Callable[[], Node]) -> Node:
    """For a step that could fault, or leave its array, on a path that is not taken."""
    variable, taken, onward = Variable(type), Block(), Block()
    w.set(variable, zero(type))
    w.branch(condition, taken, onward)
    w.start(taken)
    w.set(variable, make())
    w.jump(onward)
    w.start(onward)
    return w.get(variable)
