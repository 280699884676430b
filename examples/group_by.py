"""Groups the rows of a CSV file by some columns of numbers, and sums up another in one pass.

    python examples/group_by.py sales.csv --keys shop year --value price --device cuda

The file's first line names its columns. The result is checked against NumPy.
"""

import argparse
import importlib
import sys

import numpy as np

import warpfold as wf

AGGREGATES = ("count", "add", "mean", "min", "max")


def group_by(keys, values):
    """The distinct tuples of `keys` in ascending order, as columns, then a column for each aggregate."""
    distinct, totals = wf.group_reduce(keys, values, AGGREGATES)
    return *distinct, *totals


def with_numpy(keys, values):
    distinct, group = np.unique(np.rec.fromarrays(keys), return_inverse=True)
    count = np.bincount(group)
    ordered, starts = values[np.argsort(group, kind="stable")], np.cumsum(count) - count
    total, least, greatest = (ufunc.reduceat(ordered, starts) for ufunc in (np.add, np.minimum, np.maximum))
    return *(distinct[name] for name in distinct.dtype.names), count, total, total / count, least, greatest


def read_columns(path, names):
    table = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8", deletechars="", ndmin=1)
    for name in names:
        if name not in table.dtype.names or table.dtype[name].kind not in "iuf":
            sys.exit(f"{path} has no column of numbers named {name!r}")
    return [table[name].copy() for name in names]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--keys", nargs="+", required=True, metavar="COLUMN")
    parser.add_argument("--value", required=True, metavar="COLUMN")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
    options = parser.parse_args(arguments)
    *keys, values = read_columns(options.file, [*options.keys, options.value])

    xp = np if options.device == "cpu" else importlib.import_module("cupy")
    columns = group_by(tuple(map(xp.asarray, keys)), xp.asarray(values))
    columns = [column if xp is np else column.get() for column in columns]

    rounding = 1e-12 * np.nansum(np.abs(values))  # NumPy adds reals in another order
    for column, expected in zip(columns, with_numpy(keys, values), strict=True):
        np.testing.assert_allclose(column, expected, rtol=0, atol=rounding if column.dtype.kind == "f" else 0)
    print(*options.keys, *AGGREGATES, sep=",")
    for line in zip(*columns, strict=True):
        print(*line, sep=",")


if __name__ == "__main__":
    main()
