"""Parses a CSV file in parallel, and sums up the integers in each column.

Whether a comma ends a field depends on every quote before it. So each byte becomes a table of the state that it leads
to from each state, and a scan composes the tables. Quoting is that of Python's csv module, and empty lines are skipped.
An integer is a sign, if any, and up to 18 digits, in quotes or not.
"""

import codecs
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import warpfold as wf
from common import Array, argument_parser, array_library, blaming, show_table

RECORD_START, FIELD_START, PLAIN, QUOTED, CLOSED = range(5)
QUOTE, CR, LF, PLUS, MINUS, ZERO = b'"\r\n+-0'
AGGREGATES = ("count", "min", "max", "mean")

Table = wf.gpu_struct({"next": (np.uint8, 5)}, "Table")
Digits = tuple[int, int, int]  # a value, its scale, and how many characters were not digits


def compose(first: Any, second: Any) -> Any:
    f, g = first.next, second.next
    return Table((g[f[0]], g[f[1]], g[f[2]], g[f[3]], g[f[4]]))


def states_before(xp: ModuleType, text: Array, delimiter: int) -> Array:
    def table_of(byte: int) -> Any:
        if byte == QUOTE:
            return Table((QUOTED, QUOTED, PLAIN, CLOSED, QUOTED))
        to = FIELD_START if byte == delimiter else RECORD_START if byte in (CR, LF) else PLAIN
        return Table((to, to, to, QUOTED, to))

    states = xp.empty(len(text), np.uint8)
    from_the_start = wf.TransformOutputIterator(states, lambda table: table.next[RECORD_START])
    wf.scan(wf.TransformIterator(text, table_of), compose, Table(range(5)), exclusive=True, out=from_the_start)
    return states


def find_fields(text: Array, states: Array, delimiter: int) -> tuple[Array, Array]:
    """Where each field begins, and where it ends."""

    def begins_field(byte: int, state: int) -> bool:
        return state == FIELD_START or (state == RECORD_START and byte not in (CR, LF))

    def ends_field(byte: int, state: int) -> bool:
        return state != QUOTED and (byte == delimiter or (state != RECORD_START and byte in (CR, LF)))

    positions, steps = wf.CountingIterator(0), wf.ZipIterator(text, states)
    begins = wf.select(positions, wf.TransformIterator(steps, begins_field))
    return begins, wf.select(positions, wf.TransformIterator(steps, ends_field))


def append(left: Digits, right: Digits) -> Digits:
    return left[0] * right[1] + right[0], left[1] * right[1], left[2] + right[2]


def read_integers(text: Array, begins: Array, ends: Array) -> tuple[Array, Array]:
    """Each field's value, and whether it is an integer."""

    def strip(begin: int, end: int) -> tuple[int, int, bool]:
        if text[begin] == QUOTE and text[end - 1] == QUOTE:
            begin, end = begin + 1, end - 1
        return begin + (begin < end and text[begin] in (PLUS, MINUS)), end, text[begin] == MINUS

    def finish(value: int, others: int, begin: int, end: int, is_negative: bool) -> tuple[int, bool]:
        return -value if is_negative else value, others == 0 and 1 <= end - begin <= 18

    begins, ends, negative = wf.transform(strip, begins, ends)
    digits = wf.TransformIterator(text, lambda byte: (byte - ZERO, 10, int(not ZERO <= byte <= ZERO + 9)))
    values, _, others = wf.reduce(digits, append, (0, 1, 0), offsets=(begins, ends))
    values, is_integer = wf.transform(finish, values, others, begins, ends, negative)
    return values, is_integer


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--delimiter", choices=",;|\t", default=",", metavar="CHARACTER")
    options = parser.parse_args()
    xp, delimiter = array_library(options.device), ord(options.delimiter)
    with blaming(options.file):
        data = options.file.read_bytes()
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise ValueError("this is UTF-16: save it as UTF-8")
    text = xp.asarray(np.frombuffer(data.removeprefix(codecs.BOM_UTF8) + b"\n", np.uint8))

    states = states_before(xp, text, delimiter)
    if states[-1] == QUOTED:
        sys.exit(f"{options.file}: a quote is never closed")
    begins, ends = find_fields(text, states, delimiter)
    records = wf.scan(wf.TransformIterator(ends, lambda end: int(text[end] != delimiter)), exclusive=True)
    columns = wf.scan_by_key(records, 1, exclusive=True)
    values, is_integer = read_integers(text, begins, ends)
    columns, values = wf.select((columns, values), is_integer)
    columns, totals = wf.group_reduce(columns, values, AGGREGATES)

    print(f"{int(records[-1]) + 1 if len(records) else 0} records, {len(records)} fields")
    show_table(["column", *AGGREGATES], zip(columns.tolist(), *(total.tolist() for total in totals), strict=True))


if __name__ == "__main__":
    main()
