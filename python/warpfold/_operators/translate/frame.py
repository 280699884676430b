"""One call of a Python function: its steps are run on what is known of the values, and add to the graph as they go.

Blocks are visited in order, so all forward paths into one are known by then. A jump back that brings new types starts
the function again, allowing for them. Calls are inlined. While the writer is recording, a jump back starts a new copy
of the loop's blocks instead.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from types import CodeType
from typing import Any

from warpfold._operators.translate import access, arithmetic, bytecode, calls, eager, loops, merge
from warpfold._operators.translate.arithmetic import entry_by_entry
from warpfold._operators.translate.captures import Captures
from warpfold._operators.translate.convert import as_matrix, constant, members, number, referent, truth
from warpfold._operators.translate.dialect import Dialect
from warpfold._operators.translate.errors import TranslationError, Untranslatable, beyond, locate, place
from warpfold._operators.translate.ir import Block
from warpfold._operators.translate.values import NULL, UNSET, Group, Reached, Scalar, Static, Unusable, Value
from warpfold._operators.translate.writer import Writer

Exit = tuple[Block, Value, str]  # the block that a `return` leaves open, its value, and its place in the Python

_MOST_UNROLLED = 256  # steps of all the loops of one call


class _Widened(Exception):
    """A loop needs wider variables than it was given."""


class _Target:
    """A step that jumps lead to."""

    def __init__(self) -> None:
        self.block = Block()
        self.arrivals: list[tuple[Block, list[Value]]] = []  # each is left open, for the assignments
        self.join: merge.Join | None = None  # once it is written
        self.is_repeat = False  # of the start of a loop that is being unrolled


class Frame:
    def __init__(self, w: Writer, captures: Captures, function: calls.Function, caller: Frame | None) -> None:
        self.w, self.captures, self.callee, self.caller = w, captures, function, caller
        self.code = code = function.code
        self.steps, self.line_numbers = bytecode.decode(code)
        self.targets = {target for name, target in self.steps if name in bytecode.JUMPS}
        self.slots = {name: k for k, name in enumerate(dict.fromkeys(code.co_varnames + code.co_cellvars))}
        self.stack: list[Value] = []  # the variables, then the operands
        self.blocks: dict[int, _Target] = {}
        self.outlines: dict[int, list[list[Value]]] = {}
        self.exits: list[Exit] = []
        self.reachable, self.position = True, 0  # of the next step
        self.repeats = 0

    # ---- The walk ----

    def run(self, arguments: dict[str, Value]) -> list[Exit]:
        w = self.w
        w.jump(first := Block())
        count = len(w.graph)
        while True:
            w.start(first)
            self.stack = [arguments.get(name, UNSET) for name in self.slots]
            self.blocks, self.exits = {}, []
            try:
                self._go(0)
                while waiting := [start for start, target in self.blocks.items() if target.join is None]:
                    self._write_block(min(waiting, key=self._turn))
            except _Widened:
                del w.graph[count:], first.nodes[:]
            else:
                if len(self.exits) != 1 or self.outlines:  # a closure that outlives the call has no one value to see
                    self.stack = [_ESCAPED] * len(self.slots)
                return self.exits

    def _turn(self, start: int) -> tuple[int, int]:
        """The next copy of a loop waits for all the paths through this one."""
        if not self.blocks[start].is_repeat:
            return start, 0
        return max(k for k, step in enumerate(self.steps) if step[0] in bytecode.JUMPS and step[1] == start), 1

    def _write_block(self, start: int) -> None:
        w = self.w
        target = self.blocks.pop(start) if w.is_recording else self.blocks[start]
        target.join = merge.Join(w.dialect, [state for _, state in target.arrivals] + self.outlines.get(start, []))
        self.stack = _meet(w, target.join, target.arrivals, target.block)
        self.reachable, self.position = True, start
        while self.reachable:
            self._step()
            if self.reachable and self.position in self.targets:
                self.jump(self.position)

    def _step(self) -> None:
        name, argument = self.steps[self.position]
        if self.captures is self.w.captures:  # a formula counts as part of the line that uses it
            self.w.place = place(self.code, self.line_numbers[self.position])
        where = self.w.place
        self.position += 1
        try:
            getattr(self, name)(argument)
        except TranslationError as error:
            locate(error, where)
            raise

    def _go(self, position: int) -> None:
        target = self.blocks.setdefault(position, _Target())
        if self.w.is_recording and position < self.position and not target.is_repeat:
            target.is_repeat, self.repeats = True, self.repeats + 1
            if self.repeats > _MOST_UNROLLED:
                raise TranslationError(
                    f"a loop of unknown length, or of over {_MOST_UNROLLED} steps, has no derivative"
                )
        if target.join is None:
            target.arrivals.append((self.w.block, list(self.stack)))
        elif position in self.outlines and target.join.covers(self.stack):
            target.join.assign(self.w, self.stack)
            self.w.jump(target.block)
        else:
            self.outlines.setdefault(position, []).append(list(map(merge.outline, target.join.values, self.stack)))
            raise _Widened

    def _go_if(self, condition: Scalar, wanted: bool, target: int) -> None:
        if condition.literal is None:
            taken, onward = Block(), Block()
            self.w.branch(condition.node, *((taken, onward) if wanted else (onward, taken)))
            self.w.start(taken)
            self._go(target)
            self.w.start(onward)
        elif condition.literal == wanted:
            self.jump(target)

    def _branch(self, wanted: bool, target: int) -> None:
        condition = truth(self.w, self.stack.pop())
        kept = self.stack[-1] if len(self.stack) > len(self.slots) else None
        is_kept = condition.literal is None and isinstance(kept, Scalar) and kept.node is condition.node
        end = eager.operand_end(self.steps, self.targets, self.position - 1) if is_kept else None
        if end is None:
            self._go_if(condition, wanted, target)
            return
        while self.position < end:
            self._step()
        self.stack.append(arithmetic.binary(self.w, "|" if wanted else "&", condition, self.stack.pop()))

    def _take(self, count: int) -> list[Value]:
        start = len(self.stack) - count
        taken = self.stack[start:]
        del self.stack[start:]
        return taken

    def _push_all(self, values: Sequence[Value]) -> None:
        self.stack += reversed(values)

    def variable(self, name: str) -> Value:
        if name not in self.slots:
            return self.callee.free_variable(self.captures, name)
        value = self.stack[self.slots[name]]
        if isinstance(value, Unusable):
            raise value.kind(f"the variable '{name}' {value.reason}")
        return value

    def inline(self, function: calls.Function, arguments: dict[str, Value]) -> Value:
        where = self.w.place
        result = merged_result(self.w, Frame(self.w, self.captures, function, self).run(arguments))
        self.w.place = where
        return result

    # ---- Steps: control ----

    def jump(self, target: int) -> None:
        self._go(target)
        self.reachable = False

    def jump_if(self, target: int) -> None:
        self._branch(True, target)

    def jump_unless(self, target: int) -> None:
        self._branch(False, target)

    def iterate(self, _: None) -> None:
        self.stack.append(loops.iterate(self.w, self.stack.pop()))

    def next(self, target: int) -> None:
        iterator = self.stack.pop()
        assert isinstance(iterator, Group)
        has_next = loops.has_next(self.w, iterator)
        if self.w.is_recording and has_next.literal is None:
            raise TranslationError("a loop of unknown length has no derivative")
        self._go_if(has_next, False, target)
        if self.reachable:
            self.stack += loops.take_next(self.w, iterator)

    def leave(self, _: None) -> None:
        self.exits.append((self.w.block, self.stack.pop(), self.w.place))
        self.reachable = False

    def refuse(self, construct: str) -> None:
        raise beyond(construct)

    # ---- Steps: moving values ----

    def constant(self, value: object) -> None:
        self.stack.append(constant(self.w, value))

    def null(self, _: None) -> None:
        self.stack.append(NULL)

    def pop(self, _: None) -> None:
        self.stack.pop()

    def copy(self, depth: int) -> None:
        self.stack.append(self.stack[-depth])

    def swap(self, depth: int) -> None:
        self.stack[-1], self.stack[-depth] = self.stack[-depth], self.stack[-1]

    def load(self, name: str) -> None:
        self.stack.append(self.variable(name))

    def load_global(self, name: str) -> None:
        self.stack.append(self.captures.global_of(self.callee.home, name))

    def store(self, name: str) -> None:
        if name not in self.slots:
            raise beyond("assignment to a `nonlocal` variable")
        value = self.stack.pop()
        if isinstance(value, Group) and value.kind in ("zip", "enumerate"):  # a second loop would start it again
            raise beyond(f"keeping the result of `{value.kind}` in a variable")
        self.stack[self.slots[name]] = value

    def delete(self, name: str) -> None:
        self.stack[self.slots[name]] = UNSET

    # ---- Steps: operators ----

    def unary(self, symbol: str) -> None:
        apply, value = partial(arithmetic.unary, self.w, symbol), self.stack.pop()
        self.stack.append(apply(value) if symbol in ("bool", "not") else entry_by_entry(self.w, apply, value))

    def binary(self, symbol: str) -> None:
        self.stack.append(arithmetic.binary(self.w, symbol, *self._take(2)))

    def augment(self, symbol: str) -> None:
        """An array without dimensions changes in place, as in NumPy."""
        target = self.stack[-2]
        if as_matrix(target):  # NumPy would change it under its other names too
            raise TranslationError(f"a matrix cannot be changed in place: write `m = m {symbol} x`")
        self.binary(symbol)
        if referent(target):
            access.store(self.w, target, Group("tuple", ()), self.stack.pop())
            self.stack.append(target)

    def compare(self, symbol: str) -> None:
        self.stack.append(entry_by_entry(self.w, partial(arithmetic.compare, self.w, symbol), *self._take(2)))

    def identical(self, _: None) -> None:
        self.stack.append(arithmetic.identical(self.w, *self._take(2)))

    def contains(self, _: None) -> None:
        self.stack.append(arithmetic.contains(self.w, *self._take(2)))

    # ---- Steps: tuples, structs and arrays ----

    def tuple_of(self, count: int) -> None:
        self.stack.append(Group("tuple", self._take(count)))

    def list_of(self, count: int) -> None:
        self.stack.append(Group("list", self._take(count)))

    def slice_of(self, count: int) -> None:
        self.stack.append(Group("slice", self._take(count)))

    def extend(self, _: None) -> None:
        self.stack.append(Group("list", [x for each in self._take(2) for x in members(self.w, each, None, "`*`")]))

    def freeze(self, _: None) -> None:
        self.stack.append(Group("tuple", members(self.w, self.stack.pop(), None, "`*`")))

    def unpack(self, count: int) -> None:
        self._push_all(members(self.w, self.stack.pop(), count, "unpacking"))

    def unpack_around(self, counts: tuple[int, int]) -> None:
        items = members(self.w, self.stack.pop(), None, "unpacking")
        first, last = counts[0], len(items) - counts[1]
        if last < first:
            raise TranslationError(f"unpacking needs at least {sum(counts)} values, not {len(items)}")
        self._push_all([*items[:first], Group("list", items[first:last]), *items[last:]])

    def item(self, _: None) -> None:
        owner, key = self._take(2)
        name = key.value if isinstance(key, Static) else None
        if isinstance(owner, Reached) and type(owner.value) is dict and isinstance(name, str):
            self.stack.append(self.captures.entry_of(owner, name))
        else:
            self.stack.append(access.item(self.w, owner, key))

    def store_item(self, _: None) -> None:
        value, owner, key = self._take(3)
        access.store(self.w, owner, key, value)

    def attribute(self, name: str) -> None:
        owner = self.stack.pop()
        if isinstance(owner, Reached):
            self.stack.append(self.captures.attribute_of(owner, name))
        else:
            self.stack.append(calls.limit(self.w, owner, name) or access.attribute(self.w, owner, name))

    def store_attribute(self, name: str) -> None:
        value, owner = self._take(2)
        access.store(self.w, owner, Static(name), value)

    # ---- Steps: functions ----

    def call(self, count: int) -> None:
        keywords: Any = self.stack.pop()
        values = [each for each in self._take(count + 2) if each is not NULL]
        split = len(values) - len(keywords.parts)
        named = {name.value: value for name, value in zip(keywords.parts, values[split:], strict=True)}
        self.stack.append(calls.call(self.w, self.captures, self, values[0], values[1:split], named))

    def call_spread(self, _: None) -> None:
        arguments = members(self.w, self.stack.pop(), None, "`*`")
        self.stack += [*arguments, Group("tuple", ())]
        self.call(len(arguments))

    def cell(self, name: str) -> None:
        self.stack.append(Static(lambda: self.variable(name)))

    def function(self, _: None) -> None:
        code: CodeType = getattr(self.stack.pop(), "value")  # noqa: B009
        if code.co_name in ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"):
            raise beyond("a comprehension")
        self.stack.append(Static(calls.Function(code, self.callee.home, nested=True)))

    def function_part(self, part: str) -> None:
        value, function = self._take(2)
        assert isinstance(function, Static)
        if isinstance(value, Group):
            function.value.parts[part] = value.parts
        self.stack.append(function)


_ESCAPED = Unusable("belongs to a call that has returned, which cannot be translated", Untranslatable)


def _meet(w: Writer, join: merge.Join, arrivals: Sequence[tuple[Block, list[Value]]], block: Block) -> list[Value]:
    for source, values in arrivals:
        with w.resuming(source):
            join.assign(w, values)
            w.jump(block)
    w.start(block)
    return join.read(w)


def merged_result(w: Writer, exits: list[Exit]) -> Value:
    """Leads every `return` to a new block."""
    if not exits:
        raise TranslationError("the function never returns")
    arrivals = [(block, [value]) for block, value, _ in exits]
    return _meet(w, merge.Join(w.dialect, [values for _, values in arrivals]), arrivals, Block())[0]


def inline_own(w: Writer, function: Any, arguments: Sequence[Value]) -> Value:
    """What one of the translator's own functions looks up never changes, so no reader needs to hear of it."""
    captures, callee = Captures(""), calls.Function(function.__code__, Reached(function, "own"))
    dialect, w.dialect = w.dialect, Dialect.PYTHON
    result = merged_result(w, Frame(w, captures, callee, None).run(callee.bind(captures, list(arguments), {})))
    w.dialect = dialect
    return result


def inline_formula(w: Writer, name: str, arguments: Sequence[Value]) -> Value:
    from warpfold._operators.translate import formulas  # most operators need none

    if w.is_recording:
        from warpfold._operators.translate import slopes

        if slopes.rule_name(name) in slopes.RULES or name in slopes.WITHOUT_RULE:
            given = [number(w, each) for each in arguments]
            return Scalar(w.emit("formula", given[0].type, *(x.node for x in given), detail=(name, given)))
    return inline_own(w, getattr(formulas, name), arguments)
