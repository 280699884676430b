"""Groups the rows of a CSV file by some columns, and sums up a column of numbers in one pass.

The file's first line names its columns. Spaces around a field are dropped, and keys are otherwise compared exactly.
"""

import contextlib
import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import warpfold as wf
from common import argument_parser, array_library, blaming, show_table

AGGREGATES = ("count", "add", "mean", "min", "max")


def read_columns(path: Path, names: list[str], delimiter: str) -> list[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [list(map(str.strip, row)) for row in csv.reader(file, delimiter=delimiter, skipinitialspace=True)]
    header, *rows = [row for row in lines if any(row)] or [[]]
    for name in names:
        if name not in header:
            raise ValueError(f"no column is named {name!r}: the first line has {header}")
    for row in rows:
        if len(row) != len(header):
            raise ValueError(f"the row {row} does not have {len(header)} fields")
    return [[row[place] for row in rows] for place in map(header.index, names)]


def as_numbers(name: str, texts: list[str]) -> NDArray[Any]:
    with contextlib.suppress(ValueError, OverflowError):
        return np.array(texts, np.int64)
    try:
        return np.array(texts, np.float64)
    except ValueError as error:
        raise ValueError(f"in the column {name!r}: {error}") from None


def as_keys(texts: list[str]) -> tuple[NDArray[np.int64], list[str] | None]:
    """Plain integers stand for themselves. Other keys are numbered in sorted order, and come with their labels."""
    with contextlib.suppress(ValueError, OverflowError):
        if all(str(int(text)) == text for text in texts):
            return np.array(texts, np.int64), None
    labels, numbers = np.unique(texts, return_inverse=True)
    return numbers, labels.tolist()


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--keys", nargs="+", required=True, metavar="COLUMN")
    parser.add_argument("--value", required=True, metavar="COLUMN")
    parser.add_argument("--delimiter", choices=",;|\t", default=",", metavar="CHARACTER")
    options = parser.parse_args()
    xp = array_library(options.device)
    with blaming(options.file):
        *key_texts, value_texts = read_columns(options.file, [*options.keys, options.value], options.delimiter)
        values = as_numbers(options.value, value_texts)
    keys, labels = zip(*map(as_keys, key_texts), strict=True)

    distinct, totals = wf.group_reduce(tuple(map(xp.asarray, keys)), xp.asarray(values), AGGREGATES)

    groups = [
        [names[key] if names else key for key in column.tolist()]
        for column, names in zip(distinct, labels, strict=True)
    ]
    show_table([*options.keys, *AGGREGATES], zip(*groups, *(total.tolist() for total in totals), strict=True))


if __name__ == "__main__":
    main()
