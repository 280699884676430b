"""Statistics of each line of a file of numbers between spaces, where lines have any length and may be empty.

Nothing waits for the device until the results are printed.
"""

import math
from pathlib import Path

import numpy as np

import warpfold as wf
from common import Array, argument_parser, array_library, blaming, show_table

COLUMNS = ("count", "mean", "deviation", "median", "argmin")
Moments = tuple[int, float, float]


def pool(p: Moments, q: Moments) -> Moments:
    """Joins two samples' counts, means and sums of squared deviations, without the cancellation of raw squares."""
    count, gap = p[0] + q[0], q[1] - p[1]
    share = q[0] / max(count, 1)
    return count, p[1] + gap * share, p[2] + q[2] + gap * gap * p[0] * share


def statistics(values: Array, offsets: Array) -> tuple[Array, ...]:
    """A column for each of COLUMNS. An empty row has NaNs, and the position -1."""
    counts, means, squares = wf.reduce((1, values, 0.0), pool, (0, 0.0, 0.0), offsets=offsets)
    ordered = wf.sort(values, offsets=offsets)

    def finish(begin: int, count: int, mean: float, square: float) -> tuple[float, float, float]:
        if count == 0:
            return math.nan, math.nan, math.nan
        median = (ordered[begin + (count - 1) // 2] + ordered[begin + count // 2]) / 2
        return mean, math.sqrt(square / count), median

    return counts, *wf.transform(finish, offsets[:-1], counts, means, squares), wf.argmin(values, offsets=offsets)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("file", type=Path)
    options = parser.parse_args()
    xp = array_library(options.device)
    with blaming(options.file):
        rows = [line.split() for line in options.file.read_text("utf-8-sig").splitlines()]
        values = np.array([word for row in rows for word in row], np.float64)
        if not np.isfinite(values).all():
            raise ValueError("some numbers are not finite")

    columns = statistics(xp.asarray(values), xp.asarray(np.cumsum([0, *map(len, rows)])))
    show_table(COLUMNS, zip(*(column.tolist() for column in columns), strict=True))


if __name__ == "__main__":
    main()
