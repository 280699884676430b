"""The intermediate form: a graph of blocks, whose nodes are typed primitive operations.

A node has one value, which is set once. Paths that meet pass values through variables. Nodes of the first group below
are in no block, and may be used anywhere.

| op                         | args               | detail                                                          |
| constant                   |                    | the number                                                      |
| parameter                  |                    | its position                                                    |
| state, state_address       |                    | a field of the launch state: its name, and an index or None     |
| length                     |                    | the same, for an array's length                                 |
| field                      | struct or complex  | the field's name, and an index or None                          |
|                            |                    |                                                                 |
| get; set                   | ; value            | the Variable                                                    |
| add sub mul div            | a, b               | see below                                                       |
| floordiv mod pow shl shr   | a, b               | see below                                                       |
| and or xor min max         | a, b               | see below                                                       |
| neg abs not                | a                  | see below                                                       |
| lt le eq ne ge gt          | a, b               |                                                                 |
| select                     | condition, a, b    |                                                                 |
| within                     | a, low, end        | none; it is `a`, of which `low <= a < end` is known             |
| cast                       | a                  | none; integers wrap, and reals saturate                         |
| truncate                   | a real             | none; gives an INT                                              |
| call                       | any                | the name of a function of <math.h> or of helpers.py             |
| pack                       | each number inside |                                                                 |
| element                    | table, index       | none; the table is a state or field node without its index      |
| lookup                     | index              | the constants                                                   |
| position                   | index, length      | its site; an index from the start, or else a fault              |
| check                      | condition, value   | the cause and site of the fault, which ends the function        |
| offset                     | address, bytes     |                                                                 |
| load; store                | address; and value | the Access                                                      |
| atomic_add, _min, _max     | address, value     | the Access                                                      |
| swap                       | address, old, new  | the Access; stores `new` if `old` is there, and says if it was  |
| back_off                   | nanoseconds        | none; waits before another swap, and gives the next wait        |
| reload                     | address            | the Access; a load that passes by any cache                     |

A block ends with `jump`, `branch` (on a condition) or `return` (of a value or none), whose detail is the next blocks.

Operations on reals and booleans have operands of their own type. An operation on integers takes any integers, gives
Python's result, and has the type INT; its detail is a Wrap. lowering.py turns those into C's operations (with `div` and
`rem`), and `position` into `check`, so that what printer.py sees has machine types alone.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from warpfold._arrays import item_types
from warpfold._arrays.item_types import BOOL, F32, F64, I32, I64, I128, U8, U32, U64, U128, Type
from warpfold._runtime.tuples import NamedTuple

INT = Type.primitive(item_types.PRIMITIVES.index(I64))
INT.kind = INT.name = "int"
ADDRESS = item_types.pointer(U8)

LIMITS: dict[Type, tuple[int, int]] = {BOOL: (0, 1)}
for _each in item_types.PRIMITIVES:
    if _each.kind[0] in "iu":
        _least = -(1 << 8 * _each.size - 1) if _each.kind[0] == "i" else 0
        LIMITS[_each] = (_least, _least + (1 << 8 * _each.size) - 1)
WORK_TYPES = (I32, U32, I64, U64, I128, U128)
ATOMIC_TYPES = (I32, U32, I64, U64, F32, F64)
UNSIGNED_OF = {I32: U32, U32: U32, I64: U64, U64: U64, I128: U128, U128: U128}
SIGNED_OF = {U32: I32, U64: I64, U128: I128}

FREE = ("constant", "parameter", "state", "state_address", "length", "field")
COMPARISONS = ("lt", "le", "eq", "ne", "ge", "gt")
READS = ("load", "reload")
WRITES = ("store", "atomic_add", "atomic_min", "atomic_max", "swap")
INDEX_FAULT, VALUE_FAULT = "WF_FAULT_INDEX", "WF_FAULT_VALUE"


class Wrap(NamedTuple):
    """What becomes of a result that fits neither `word`, which is U64 or U128, nor its signed form."""

    word: Type = U64
    signed: bool | None = None  # None: signed only if it can be negative


class Access(NamedTuple):
    arrays: frozenset[int]  # the captured arrays that the address may be in, by number; none for an iterator's state
    place: str


class Node:
    __slots__ = ("args", "detail", "op", "type")

    def __init__(self, op: str, type: Type, args: tuple[Node, ...] = (), detail: Any = None) -> None:
        self.op, self.type, self.args, self.detail = op, type, args, detail

    @property
    def value(self) -> Any:
        """None unless it is a constant."""
        return self.detail if self.op == "constant" else None


class Variable:
    __slots__ = ("type",)

    def __init__(self, type: Type) -> None:
        self.type = type


class Block:
    __slots__ = ("nodes",)

    def __init__(self) -> None:
        self.nodes: list[Node] = []

    @property
    def successors(self) -> tuple[Block, ...]:
        following: tuple[Block, ...] = self.nodes[-1].detail
        return following


Graph = list[Block]  # the entry is first, and each block comes after those that every path to it passes


def nodes_of(graph: Iterable[Block]) -> Iterator[Node]:
    return (node for block in graph for node in block.nodes)


def arrays_in(nodes: Iterable[Node], ops: tuple[str, ...]) -> frozenset[int]:
    """The captured arrays that those operations access."""
    return frozenset().union(*(node.detail.arrays for node in nodes if node.op in ops))


def is_integer(type: Type) -> bool:
    return type is INT or type in LIMITS


def holds(type: Type, low: int, high: int) -> bool:
    least, most = LIMITS[type]
    return least <= low and high <= most


def narrowest(low: int, high: int, size: int = 0, types: tuple[Type, ...] = WORK_TYPES) -> Type | None:
    """Of at least `size` bytes."""
    return next((each for each in types if holds(each, low, high) and each.size >= size), None)


def wrapped(value: int, type: Type) -> int:
    low, high = LIMITS[type]
    return (value - low) % (high - low + 1) + low


def constant(value: Any, type: Type = INT) -> Node:
    return Node("constant", type, (), value)


FALSE, TRUE = constant(0, BOOL), constant(1, BOOL)
