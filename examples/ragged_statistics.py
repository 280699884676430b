"""Statistics of each line of a file of numbers, where lines have any length and may be empty.

    python examples/ragged_statistics.py energies.txt --device cuda

Nothing waits for the device until the results are printed. They are checked against NumPy.
"""

import argparse
import importlib
import math
from pathlib import Path

import numpy as np

import warpfold as wf

COLUMNS = ("count", "mean", "deviation", "median", "argmin")


def pool(p, q):
    """Joins two samples' counts, means and sums of squared deviations, without the cancellation of raw squares."""
    count, gap = p[0] + q[0], q[1] - p[1]
    share = q[0] / max(count, 1)
    return count, p[1] + gap * share, p[2] + q[2] + gap * gap * p[0] * share


def statistics(values, offsets):
    """A column for each of COLUMNS. An empty row has NaNs, and the position -1."""
    counts, means, squares = wf.reduce((1, values, 0.0), pool, (0, 0.0, 0.0), offsets=offsets)
    ordered = wf.sort(values, offsets=offsets)

    def finish(begin, count, mean, square):
        if count == 0:
            return math.nan, math.nan, math.nan
        median = (ordered[begin + (count - 1) // 2] + ordered[begin + count // 2]) / 2
        return mean, math.sqrt(square / count), median

    return counts, *wf.transform(finish, offsets[:-1], counts, means, squares), wf.argmin(values, offsets=offsets)


def with_numpy(row):
    return (len(row), row.mean(), row.std(), np.median(row), row.argmin()) if len(row) else (0, *[np.nan] * 3, -1)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
    options = parser.parse_args(arguments)
    rows = [np.array(line.split(), np.float64) for line in options.file.read_text().splitlines()]
    values, offsets = np.concatenate([[], *rows]), np.cumsum([0, *map(len, rows)])
    if not np.isfinite(values).all():
        parser.error(f"{options.file} has numbers that are not finite")

    xp = np if options.device == "cpu" else importlib.import_module("cupy")
    columns = statistics(xp.asarray(values), xp.asarray(offsets))
    print(*COLUMNS, sep=",")
    for row, *line in zip(rows, *(column.tolist() for column in columns), strict=True):
        np.testing.assert_allclose(line, with_numpy(row), rtol=0, atol=1e-12 * np.abs(row).sum())
        print(*line, sep=",")


if __name__ == "__main__":
    main()
