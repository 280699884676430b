"""Python's integer arithmetic in C's: each result in the narrowest machine type that its range allows.

A range that neither the signed nor the unsigned word holds takes the unsigned word and a flag for the sign. The flags
cost nothing unless a comparison, division, shift or conversion reads them, since unused.py removes them.
"""

from __future__ import annotations

import operator

from warpfold._arrays.item_types import BOOL, I32, I64, U32, U64, U128, Type
from warpfold._operators.translate.builder import Builder
from warpfold._operators.translate.errors import beyond
from warpfold._operators.translate.ir import (
    FALSE,
    LIMITS,
    SIGNED_OF,
    TRUE,
    UNSIGNED_OF,
    Node,
    Wrap,
    constant,
    holds,
    narrowest,
    wrapped,
)
from warpfold._operators.translate.ranges import Bounds, Range, wraps_signed
from warpfold._runtime.tuples import NamedTuple

_MIRRORED = {"gt": "lt", "ge": "le"}


class Held(NamedTuple):
    """An integer in machine values."""

    bits: Node
    range: Range
    negative: Node | None = None  # only where the type of `bits` does not hold the range
    wrapped: Node = FALSE
    large: Node | None = None  # whether it is above the int64s, where that is cheaper to find than `negative`

    @property
    def size(self) -> int:
        """Cheap operations keep their operands' width, since vector code pays for each change of it."""
        return 0 if self.bits.op == "constant" else min(self.bits.type.size, 8)


def storage(low: int, high: int, size: int = 0) -> Type:
    """The type of a Held's bits."""
    if LIMITS[I64][0] <= low < 0 and LIMITS[I64][1] < high <= LIMITS[U64][1]:
        return U64
    return narrowest(low, high, size) or U128


def known(value: int) -> Held:
    type = storage(value, value)
    return Held(constant(value, type), Range(value, value))


def _unsigned(most: int, size: int = 0) -> Type:
    return narrowest(0, most, size, (U32, U64, U128)) or U128


def are_int64s(*numbers: Held) -> bool:
    return all(holds(I64, each.range.low, each.range.high) for each in numbers)


class Integers(Builder):
    # ---- Parts of a number ----

    def bits(self, x: Held, type: Type) -> Node:
        """Modulo the size of `type`."""
        if x.bits.op == "constant" and not holds(x.bits.type, x.bits.detail, x.bits.detail):
            raise beyond("this use of an integer of more than 128 bits")
        if x.negative is None or type.size <= x.bits.type.size:
            return self.cast(x.bits, type)
        return self.select(x.negative, self.cast(self.cast(x.bits, I64), type), self.cast(x.bits, type))

    def _top(self, bits: Node) -> Node:
        signed = SIGNED_OF[UNSIGNED_OF[bits.type]]
        return self.emit("lt", BOOL, self.cast(bits, signed), constant(0, signed))

    def _by(self, op: str, a: Node, b: Node | int, type: Type | None = None) -> Node:
        return self.emit(op, type or a.type, a, b if isinstance(b, Node) else constant(wrapped(b, a.type), a.type))

    def is_negative(self, x: Held) -> Node:
        if x.range.low >= 0 or x.range.high < 0:
            return FALSE if x.range.low >= 0 else TRUE
        return x.negative or self._by("lt", x.bits, 0, BOOL)

    def _mask(self, condition: Node, type: Type) -> Node:
        """Compilers would branch on a flag that selects, and a sign is hard to predict."""
        return self.emit("sub", type, constant(0, type), self.cast(condition, type))

    def _inverted_if(self, condition: Node, bits: Node) -> Node:
        return bits if condition.value == 0 else self._by("xor", bits, self._mask(condition, bits.type))

    def _negated_if(self, condition: Node, bits: Node) -> Node:
        if condition.value == 0:
            return bits
        return self._by("add", self._inverted_if(condition, bits), self.cast(condition, bits.type))

    def magnitude(self, x: Held, type: Type) -> Node:
        if x.bits.op == "constant":
            return self.bits(known(abs(x.range.low)), type)
        return self._negated_if(self.is_negative(x), self.bits(x, type))

    def held(self, bits: Node, range: Range, negative: Node, wrapped: Node = FALSE, size: int = 0) -> Held:
        """`bits` is at least as wide as the range needs."""
        type = storage(range.low, range.high, size)
        return Held(self.cast(bits, type), range, None if holds(type, range.low, range.high) else negative, wrapped)

    # ---- Operations whose low bits need only their operands' low bits ----

    def _low_bits(self, op: str, a: Held, b: Held, type: Type) -> Node:
        """`type` is signed only if nothing can overflow."""
        if op == "pow":
            exponent = self.bits(b, _unsigned(b.range.high, 8))
            return self.emit("call", type, self.bits(a, type), exponent, detail="integer_power")
        if op == "shl":
            return self._shift("shl", self.bits(a, type), b)
        return self._by(op, self.bits(a, type), self.bits(b, type))

    def _shift(self, op: str, bits: Node, count: Held) -> Node:
        """Zero for a count that is negative or too large."""
        inside = self.is_below(count, known(8 * bits.type.size))
        zero = constant(0, bits.type)
        if inside.value == 0:
            return zero
        return self.select(
            inside, self._by(op, bits, self._by("and", self.bits(count, U32), 8 * bits.type.size - 1)), zero
        )

    def outside(self, x: Held, low: int, high: int) -> Node:
        return self.either(self.compare("lt", x, known(low)), self.compare("gt", x, known(high)))

    def _product_outcome(self, a: Held, b: Held, bits: Node) -> tuple[Node, Node]:
        word, most = bits.type, LIMITS[bits.type][1]
        if factor := b.bits.value:
            limit = most // abs(factor)
            return self.compare("lt" if factor > 0 else "gt", a, known(0)), self.outside(a, -limit, limit)
        may_overflow = a.range.magnitude * b.range.magnitude > most
        if may_overflow and word is U64 and are_int64s(a, b):
            high = self.emit("call", I64, self.bits(a, I64), self.bits(b, I64), detail="high_product")
            return self._by("lt", high, 0, BOOL), self.outside(Held(high, Range(*LIMITS[I64])), -1, 0)
        negative = self.both(self.differ(self.is_negative(a), self.is_negative(b)), self._by("ne", bits, 0, BOOL))
        sizes = self.magnitude(a, word), self.magnitude(b, word)
        return negative, self.emit("call", BOOL, *sizes, detail="product_overflows")

    def _outcome(self, op: str, a: Held, b: Held, bits: Node) -> tuple[Node, Node]:
        """Whether the exact result is negative, and whether its magnitude is beyond the word."""
        word = bits.type
        if op in ("add", "mul") and a.bits.op == "constant":
            a, b = b, a
        if op == "mul":
            return self._product_outcome(a, b, bits)
        if op in ("add", "sub") and b.bits.op == "constant":
            zero, most = -b.range.low if op == "add" else b.range.low, LIMITS[word][1]
            return self.compare("lt", a, known(zero)), self.outside(a, zero - most, zero + most)
        a_negative, b_negative = self.is_negative(a), self.is_negative(b)
        differ = self.differ(a_negative, b_negative)
        if op == "add":
            carry, any_negative = self._by("lt", bits, self.bits(a, word), BOOL), self.either(a_negative, b_negative)
            negative = self.either(self.both(a_negative, b_negative), self.both(differ, self.negation(carry)))
            return negative, self.both(carry, self.negation(any_negative))
        if op == "sub":
            borrow = self._by("lt", self.bits(a, word), self.bits(b, word), BOOL)
            return self.choose(differ, a_negative, borrow), self.both(differ, self.differ(b_negative, borrow))
        if op == "pow":
            is_odd = self._by("ne", self._by("and", self.bits(b, U32), 1), 0, BOOL)
            operands = self.magnitude(a, word), self.bits(b, _unsigned(b.range.high, 8))
            return self.both(a_negative, is_odd), self.emit("call", BOOL, *operands, detail="power_overflows")
        if op == "shl":
            size = self.magnitude(a, word)
            return a_negative, self._by("ne", self._shift("shr", self._shift("shl", size, b), b), size, BOOL)
        return {"and": self.both, "or": self.either, "xor": self.differ}[op](a_negative, b_negative), FALSE

    def _is_negative_sum(self, op: str, a: Held, b: Held, bits: Node, before: Node) -> Node:
        """Of two int64s: the top bit is the sign, unless both terms are positive."""
        second = self.bits(b, U64) if op == "add" else self._by("xor", self.bits(b, U64), -1)
        negative = self._top(self._by("and", bits, self._by("or", self.bits(a, U64), second)))
        return self.either(negative, self.both(before, self._top(bits)))

    def _is_large(self, op: str, a: Held, b: Held) -> Node | None:
        """Whether the exact result of two int64s is at least 2**63 and below 2**64."""
        if op in ("add", "mul") and a.bits.op == "constant":
            a, b = b, a
        if op not in ("add", "sub", "mul"):
            return None
        if not (number := b.bits.value):
            operands = self.bits(a, I64), self.bits(b, I64)
            return self.emit("call", BOOL, *operands, detail="product_is_large") if op == "mul" else None
        least, most = LIMITS[I64][1] + 1, LIMITS[U64][1]
        if op == "mul":
            low, high = -(-least // abs(number)), most // abs(number)
            low, high = (low, high) if number > 0 else (-high, -low)
        else:
            term = number if op == "add" else -number
            low, high = least - term, most - term
        return self.both(self.compare("ge", a, known(low)), self.compare("le", a, known(high)))

    def ring(self, op: str, a: Held, b: Held, exact: Bounds, range: Range, wrap: Wrap) -> Held:
        before = FALSE if op == "and" else self.either(a.wrapped, b.wrapped)
        size, word = max(a.size, 0 if op in ("shl", "pow") else b.size), wrap.word
        type = storage(range.low, range.high, size)
        if exact == range[:2] and holds(type, *exact):
            cannot_overflow = op not in ("shl", "pow") and all(holds(type, *each.range[:2]) for each in (a, b))
            bits = self._low_bits(op, a, b, type if cannot_overflow else UNSIGNED_OF[type])
            return Held(self.cast(bits, type), range, None, before)
        bits = self._low_bits(op, a, b, word)
        (negative, overflows), top = self._outcome(op, a, b, bits), self._top(bits)
        negative = negative if exact[0] < 0 else FALSE
        overflows = overflows if max(exact[1], -exact[0]) > LIMITS[word][1] else FALSE
        too_low = self.both(negative, self.negation(top)) if exact[0] < LIMITS[SIGNED_OF[word]][0] else FALSE
        wraps = self.either(before, self.either(overflows, too_low))
        if op in ("add", "sub") and wraps_signed(wrap, exact[0]) and are_int64s(a, b) and word is U64:
            negative = self._is_negative_sum(op, a, b, bits, before)
        elif wraps is not FALSE and wraps_signed(wrap, exact[0]):
            negative = self.both(top, self.either(wraps, negative))
        else:
            negative = self.both(negative, self.negation(wraps))
        made = self.held(bits, range, negative, wraps, size)
        is_first_overflow = before is FALSE and word is U64 and are_int64s(a, b) and wraps_signed(wrap, exact[0])
        return made._replace(large=self._is_large(op, a, b)) if made.negative and is_first_overflow else made

    # ---- Operations that need their operands' signs ----

    def shift_right(self, a: Held, count: Held, range: Range) -> Held:
        type = storage(a.range.low, a.range.high, a.size)
        if a.negative is None and count.range.low >= 0 and count.range.high < 8 * type.size:
            return Held(self._by("shr", self.bits(a, type), self.bits(count, U32)), range)
        negative = self.is_negative(a)
        bits = self._shift("shr", self._inverted_if(negative, self.bits(a, UNSIGNED_OF[type])), count)
        return self.held(self._inverted_if(negative, bits), range, negative, size=min(type.size, 8))

    def divide(self, op: str, a: Held, b: Held, range: Range) -> Held:
        """`op` is "floordiv" or "mod". A divisor of zero gives zero."""
        divisor = b.bits.value
        if divisor and divisor > 0 and divisor.bit_count() == 1:
            if op == "floordiv":
                return self.shift_right(a, known(divisor.bit_length() - 1), range)
            type = _unsigned(divisor - 1, a.size)
            return self.held(self._by("and", self.bits(a, type), divisor - 1), range, FALSE, size=a.size)
        type = _unsigned(max(a.range.magnitude, b.range.magnitude))
        a_negative, b_negative = self.is_negative(a), self.is_negative(b)
        is_zero, zero = self.compare("eq", b, known(0)), constant(0, type)
        y = self.select(is_zero, constant(1, type), self.magnitude(b, type))
        if b.range.low >= 0:  # for a negative a, a // b is ~(~a // b)
            x = self.bits(a, type)
            size = self._by("div", self._inverted_if(a_negative, x), y)
            if op == "mod":
                product = self._by("mul", self._inverted_if(a_negative, size), y)
                return self._signed(self._by("sub", x, product), FALSE, range)
            size = self.select(is_zero, zero, size)
            negative = self.both(a_negative, self.negation(is_zero))
            bits = self._inverted_if(negative, self._widened(size, range))
            return self.held(bits, range, negative)
        x, differ = self.magnitude(a, type), self.differ(a_negative, b_negative)
        rest = self._by("rem", x, y)
        rounds = self.both(differ, self._by("ne", rest, 0, BOOL))
        if op == "mod":
            return self._signed(self.select(rounds, self._by("sub", y, rest), rest), b_negative, range)
        size = self._by("add", self._by("div", x, y), self.cast(rounds, type))
        return self._signed(self.select(is_zero, zero, size), differ, range)

    def _widened(self, size: Node, range: Range) -> Node:
        return self.cast(size, UNSIGNED_OF[storage(range.low, range.high, min(size.type.size, 8))])

    def _signed(self, size: Node, negate: Node, range: Range) -> Held:
        bits = self._negated_if(negate, self._widened(size, range))
        return self.held(bits, range, self.both(negate, self._top(bits)))

    def is_multiple(self, a: Held, b: Held) -> Node:
        """For a positive `b`. Compilers find this without the remainder."""
        low, high = min(a.range.low, 0), max(a.range.high, b.range.high)
        type = storage(low, high)
        x = self.bits(a, type) if holds(type, low, high) else self.magnitude(a, type)
        return self._by("eq", self._by("rem", x, self.bits(b, type)), 0, BOOL)

    def absolute(self, x: Held, range: Range) -> Held:
        if x.range.low >= 0:
            return x._replace(wrapped=FALSE)
        return Held(self.magnitude(x, _unsigned(range.high, x.size)), range)

    def compare(self, op: str, a: Held, b: Held) -> Node:
        if op in _MIRRORED:
            return self.compare(_MIRRORED[op], b, a)
        x, y, test = a.range, b.range, getattr(operator, op)
        if op in ("eq", "ne"):
            if x.high < y.low or y.high < x.low or x.low == x.high == y.low == y.high:
                return TRUE if test(x.low, y.low) else FALSE
        elif test(x.low, y.high) == test(x.high, y.low):
            return TRUE if test(x.low, y.high) else FALSE
        low, high = min(x.low, y.low), max(x.high, y.high)
        type = storage(low, high, max(a.size, b.size))
        if not holds(type, low, high) and all(each.large or are_int64s(each) for each in (a, b)):
            return self._compare_as_int64s(op, a, b)
        made = self._by(op, self.bits(a, type), self.bits(b, type), BOOL)
        if holds(type, low, high):
            return made
        a_negative = self.is_negative(a)
        unlike = {"eq": FALSE, "ne": TRUE}.get(op, a_negative)
        return self.choose(self.differ(a_negative, self.is_negative(b)), unlike, made)

    def _compare_as_int64s(self, op: str, a: Held, b: Held) -> Node:
        """That is right unless just one is above the int64s."""
        made = self._by(op, self.bits(a, I64), self.bits(b, I64), BOOL)
        a_large, b_large = a.large or FALSE, b.large or FALSE
        differ = self.differ(a_large, b_large)
        if op == "ne" or (op != "eq" and a_large is FALSE):
            return self.either(differ, made)
        if op == "eq" or b_large is FALSE:
            return self.both(self.negation(differ), made)
        return self.choose(differ, b_large, made)

    def is_below(self, x: Held, end: Held) -> Node:
        """Whether `0 <= x < end`, where `end` fits an int64."""
        if x.range.low >= 0 or x.range.high < 0:
            return self.compare("lt", x, end) if x.range.low >= 0 else FALSE
        type = _unsigned(2 * max(x.range.magnitude, end.range.high) - 1, x.size)
        type = U64 if x.negative and x.bits.type is U64 else type
        return self._by("lt", self.bits(x, type), self.bits(end, type), BOOL)

    def pick(self, condition: Node, a: Held, b: Held, range: Range) -> Held:
        type = storage(range.low, range.high, max(a.size, b.size))
        bits = self.select(condition, self.bits(a, type), self.bits(b, type))
        if holds(type, range.low, range.high):
            return Held(bits, range)
        return Held(bits, range, self.choose(condition, self.is_negative(a), self.is_negative(b)))

    # ---- To and from reals ----

    def to_real(self, x: Held, to: Type) -> Node:
        if x.negative is None:  # few processors convert vectors of 64 bits
            return self.cast(self.bits(x, storage(x.range.low, x.range.high)), to)
        # Few convert unsigned words at all. Halving keeps the last bit, which may decide the rounding.
        is_large = self.cast(self.both(self._top(x.bits), self.negation(x.negative)), U32)
        bits = self._by(
            "or", self._by("shr", x.bits, is_large), self._by("and", x.bits, self.cast(is_large, x.bits.type))
        )
        scale = self.cast(self.cast(self._by("add", is_large, 1), I32), to)
        return self._by("mul", self.cast(self.cast(bits, SIGNED_OF[x.bits.type]), to), scale)

    def from_real(self, x: Node, range: Range) -> Held:
        """Beyond the range it saturates as an int64, and NaN gives 0."""
        half, whole = (constant(float(1 << bits), x.type) for bits in (63, 64))
        is_large = self.both(self._by("ge", x, half, BOOL), self._by("lt", x, whole, BOOL))
        bits = self.cast(self.select(is_large, self._by("sub", x, whole), x), I64)
        return Held(self.cast(bits, U64), range, self._by("le", x, constant(-1.0, x.type), BOOL))
