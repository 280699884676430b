"""The few choices in which one use of a Python function differs from another."""

from __future__ import annotations

from enum import IntFlag


class Dialect(IntFlag):
    PYTHON = 0
    # As in `cuda.compute`, Python's floats are float64, where otherwise they take the type of the real beside them.
    COMPUTE = 1
    # `min` and `max` propagate NaN. Python's own depend on the order of their operands, so no fold can use them.
    FOLD = 2
    COMPUTE_FOLD = COMPUTE | FOLD
    # Only the order of the results matters, so the negative of a uint64, which no 64-bit type holds, may be shifted.
    KEY = 4


# Quicker to look up than the class's members, for the calls that pass them.
PYTHON, COMPUTE, FOLD, COMPUTE_FOLD = Dialect.PYTHON, Dialect.COMPUTE, Dialect.FOLD, Dialect.COMPUTE_FOLD
