"""The pass that differentiates a call in reverse mode.

Every cotangent has a guard: the condition under which the result depends on that number at all. A select narrows the
guards of its operands, and a value counts only where its guard holds. So an infinite or NaN derivative on a path that
is not taken is dropped, where multiplying it by zero would spread it. A number without a cotangent costs nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from operator import is_

from warpfold._arrays.item_types import BOOL, F32, Type
from warpfold._operators.translate import access, calls, frame, slopes
from warpfold._operators.translate.captures import CapturedArray
from warpfold._operators.translate.convert import as_matrix, as_tuple, convert, inside, loaded, members, number
from warpfold._operators.translate.errors import TranslationError, Untranslatable, without_numba
from warpfold._operators.translate.ir import TRUE, Node, constant
from warpfold._operators.translate.promotion import HALVES, PART
from warpfold._operators.translate.tape import REALS, Tape, numbers_in, numbers_of, refusal, with_numbers, zero
from warpfold._operators.translate.ties import Ties, extreme_of, uncast
from warpfold._operators.translate.values import NONE, Group, Known, Scalar, Value, describe
from warpfold._operators.translate.writer import Writer
from warpfold._runtime.tracing import recorded
from warpfold._runtime.tuples import NamedTuple


class _Cotangent(NamedTuple):
    value: Node
    guard: Node


def _work_type(type: Type) -> Type:
    return F32 if type in HALVES else type


class _Sweep:
    """One walk back along a tape, to the steps in `wanted`."""

    def __init__(self, w: Writer, tape: Tape, wanted: Sequence[Node], seeds: Sequence[Node | None]) -> None:
        self.w, self.tape, self.active = w, tape, set(wanted)
        self.ties = Ties(tape.steps)
        self.shares: dict[Node, list[_Cotangent]] = defaultdict(list)
        for step in tape.steps:
            if (step.type in REALS or step.type in PART) and not self.active.isdisjoint(step.args):
                self.active.add(step)
        for output, seed in zip(tape.outputs, seeds, strict=True):
            if seed is not None:
                self._give(output, seed, TRUE)
        for step in reversed(tape.steps):
            if step in tape.parts:
                self._through_complex(step)
            elif step.op not in ("operand", "load", "field") and step in self.shares:
                self._through(step, *self._total(self.shares[step]))

    def cotangent(self, steps: Sequence[Node], type: Type) -> Node:
        """Of one number, which any of `steps` may stand for."""
        shares = [share for step in steps for share in self.shares.get(step, ())]
        return self.w.cast(self._masked(self._total(shares)), type) if shares else zero(type)

    def _give(self, step: Node, value: Node, guard: Node) -> None:
        if step in self.active:
            self.shares[step].append(_Cotangent(value, guard))

    def _masked(self, share: _Cotangent) -> Node:
        return self.w.select(share.guard, share.value, zero(share.value.type))

    def _sum(self, values: Sequence[Node]) -> Node:
        return reduce(partial(self.w.emit, "add", values[0].type), values)

    def _total(self, shares: Sequence[_Cotangent]) -> _Cotangent:
        by_guard: dict[Node, list[Node]] = defaultdict(list)
        for value, guard in shares:
            by_guard[guard].append(value)
        sums = [_Cotangent(self._sum(values), guard) for guard, values in by_guard.items()]
        if len(sums) == 1:
            return sums[0]
        return _Cotangent(self._sum([self._masked(each) for each in sums]), reduce(self.w.either, by_guard))

    def _times(self, a: Node, b: Node) -> Node:
        return b if a.value == 1 else a if b.value == 1 else self.w.emit("mul", a.type, a, b)

    def _negative(self, x: Node) -> Node:
        return self.w.emit("neg", x.type, x)

    def _conjugate(self, z: Node) -> Node:
        re, im = inside(z)
        return self.w.emit("pack", z.type, re, self._negative(im))

    def _choose(self, condition: Node, options: Sequence[Node], g: Node, guard: Node) -> None:
        self._give(options[0], g, self.w.both(guard, condition))
        self._give(options[1], g, self.w.both(guard, self.w.negation(condition)))

    def _through(self, step: Node, g: Node, guard: Node) -> None:
        w, op, args = self.w, step.op, step.args
        values = [self.tape.value(each) for each in args]
        if extreme := extreme_of(step):
            first, second = map(self.tape.value, extreme.operands)
            wins = w.emit(self.ties.comparison(extreme), BOOL, first, second)
            for k in extreme.nans_for_first:
                wins = w.either(wins, w.emit("ne", BOOL, (first, second)[k], (first, second)[k]))
            self._choose(wins, extreme.operands, g, guard)
        elif op == "select":
            self._choose(values[0], args[1:], g, guard)
        elif op == "cast":
            self._give(args[0], w.cast(g, _work_type(args[0].type)), guard)
        elif op == "neg":
            self._give(args[0], self._negative(g), guard)
        elif op in ("add", "sub"):
            self._give(args[0], g, guard)
            self._give(args[1], g if op == "add" else self._negative(g), guard)
        elif op == "mul":
            self._give(args[0], self._times(g, values[1]), guard)
            self._give(args[1], self._times(g, values[0]), guard)
        else:
            for operand, share in self._by_rules(step, g):
                self._give(operand, share, guard)
            if op == "call" and step.detail == "fabs" and (sign := self.ties.sign_of(uncast(args[0]))):
                is_tie = w.emit("eq", BOOL, values[0], zero(args[0].type))  # where the rule gave nothing
                self._give(args[0], g if sign > 0 else self._negative(g), w.both(guard, is_tie))

    def _through_complex(self, step: Node) -> None:
        """The cotangent of a holomorphic function's operand is the result's, times the derivative's conjugate."""
        re, im = (self.shares.get(part, ()) for part in self.tape.parts[step])
        if not (re or im):
            return
        w, guard = self.w, reduce(self.w.either, dict.fromkeys(share.guard for share in (*re, *im)))
        g = w.emit("pack", step.type, *(self.cotangent([part], part.type) for part in self.tape.parts[step]))
        for operand, share in self._by_rules(step, self._conjugate(g)):
            for part, value in zip(inside(operand), inside(self._conjugate(share)), strict=True):
                self._give(part, value, guard)

    def _by_rules(self, step: Node, g: Node) -> Iterator[tuple[Node, Node]]:
        name = "divide" if step.op == "div" else slopes.rule_name(step.detail if step.op == "call" else step.detail[0])
        if name not in slopes.RULES:
            raise refusal(f"`{name.removeprefix('half_')}`", self.tape.places[step])
        given = [*(Scalar(self.tape.value(each)) for each in (*step.args, step)), Scalar(g)]
        for operand, rule in zip(step.args, slopes.RULES[name], strict=True):
            if rule and operand in self.active:
                yield operand, convert(self.w, frame.inline_own(self.w, rule, given), step.type).node


def _result(w: Writer, caller: frame.Frame | None, function: Value, operands: list[Value]) -> Value:
    """A built-in takes tuples member by member, as in a fold."""
    keywords: dict[str, Value] = {}
    callee = calls.unwrap(w.captures, function, operands, keywords)
    if isinstance(target := getattr(callee, "value", None), calls.Function):
        bound = target.bind(w.captures, calls.spread(w.captures, target, operands), keywords)
        calls.refuse_recursion(target, bound, caller)
        return frame.merged_result(w, frame.Frame(w, w.captures, target, caller).run(bound))
    groups = [group.parts for each in operands if not as_matrix(each) and (group := as_tuple(each))]
    if isinstance(callee, Known) and callee.value.startswith("numpy.") and groups and len(groups) == len(operands):
        if len(groups) == 1:
            return _result(w, caller, callee, list(groups[0]))
        return Group("tuple", [_result(w, caller, callee, list(each)) for each in zip(*groups, strict=True)])
    return calls.call(w, w.captures, caller, callee, operands, keywords)


def _recorded(w: Writer, caller: frame.Frame | None, function: Value, operands: Sequence[Value]) -> Tape:
    place = w.place
    try:
        return Tape(w, operands, partial(_result, w, caller, function))
    except Untranslatable as error:
        raise without_numba(error, "so the function has no derivative, even if Numba compiles it") from None
    finally:
        w.place = place


def _seeds(w: Writer, result: Value, cotangent: Value) -> list[Node | None]:
    """One for each number of the result; None where it is known to be zero."""
    cotangent, count = loaded(w, cotangent), len(numbers_of(result))
    if cotangent is NONE or not count or (isinstance(cotangent, Scalar) and cotangent.literal == 0):
        return [None] * count
    if group := as_tuple(result):
        given = members(w, cotangent, len(group.parts), f"the cotangent of {describe(result)}")
        return [seed for pair in zip(group.parts, given, strict=True) for seed in _seeds(w, *pair)]
    type = number(w, result).type
    if type not in REALS and type not in PART:
        return [None]
    if type in REALS:  # which a call may have stored as a complex number
        cotangent = access.attribute(w, cotangent, "real")
    return [None if each.value == 0 else each for each in numbers_in(convert(w, cotangent, _work_type(type)).node)]


def _is_same(w: Writer, a: CapturedArray, b: CapturedArray) -> bool:
    """Two objects are two variables to a framework, even if they share their memory."""
    same = a.array.owner is b.array.owner
    w.captures.require(f"{w.captures.name(recorded(is_))}({a.path}.owner, {b.path}.owner) is {same}")
    return same


def _loads_of(w: Writer, tape: Tape, wanted: Value) -> tuple[Type, list[list[Node]]]:
    """The item type of a captured array, and the steps that read each number of its item."""
    view = access.as_array(wanted)
    if view is None or len(view.detail.arrays) != 1 or not (view.detail.type in REALS or view.detail.type in PART):
        raise TranslationError(f"`captured` takes arrays of reals or complex numbers, not {describe(wanted)}")
    arrays, type = w.captures.arrays, view.detail.type
    own, found = arrays[min(view.detail.arrays)], [[] for _ in range(1 + (type in PART))]  # type: ignore[var-annotated]
    for step in tape.steps:
        if step.op != "load" or not any(_is_same(w, own, arrays[each]) for each in sorted(step.detail.arrays)):
            continue
        name, shape = arrays[min(step.detail.arrays)].name, own.array.shape
        if len(step.detail.arrays) > 1:
            raise refusal(f"a choice between `{name}` and another captured array", step.detail.place)
        w.captures.require(f"{own.path}.shape == {shape}")
        if any(extent != 1 for extent in shape):
            advice = f": it needs a gradient and has the shape {shape}, so pass its items as an input"
            raise refusal(f"reading from the captured array `{name}`", step.detail.place, advice)
        address = step.args[0]
        found[address.op == "offset" and bool(address.args[1].value)].append(step)
    return type, found


def pull_back(w: Writer, caller: frame.Frame | None, function: Value, captured: Value, *arguments: Value) -> Value:
    """The `arguments` are the operands, and then the result's cotangent."""
    if not arguments:
        raise TranslationError("a pullback takes the operands, and then the result's cotangent")
    tape = _recorded(w, caller, function, arguments[:-1])
    arrays = [_loads_of(w, tape, each) for each in members(w, captured, None, "`captured`")]
    wanted = [step for step in tape.inputs if step.type in REALS]
    wanted += (step for _, parts in arrays for loads in parts for step in loads)
    sweep, inputs = _Sweep(w, tape, wanted, _seeds(w, tape.result, arguments[-1])), iter(tape.inputs)
    made = [with_numbers(w, each, lambda node: sweep.cotangent([next(inputs)], node.type)) for each in tape.operands]
    for type, parts in arrays:
        nodes = [sweep.cotangent(loads, PART.get(type, type)) for loads in parts]
        made.append(Scalar(w.emit("pack", type, *nodes) if type in PART else nodes[0]))
    return Group("tuple", made)


def jacobian_pattern(w: Writer, function: Value, operands: Sequence[Value]) -> tuple[tuple[int, ...], ...]:
    tape, labels = _recorded(w, None, function, operands), dict[Node, int]()
    wanted = [step for step in tape.inputs if step.type in REALS]

    def row(k: int) -> Iterator[int]:
        seeds = [constant(1.0, _work_type(each.type)) if j == k else None for j, each in enumerate(tape.outputs)]
        sweep = _Sweep(w, tape, wanted, seeds)
        for step in tape.inputs:
            entry = sweep.cotangent([step], _work_type(step.type))
            yield int(entry.value) if entry.value in (0, 1) else labels.setdefault(entry, len(labels) + 2)

    return tuple(tuple(row(k)) for k in range(len(tape.outputs)))
