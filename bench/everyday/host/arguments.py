"""The inputs of the cases, which ask for them by the names of their parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Function = Callable[..., Any]
BINS = 8


class Case(NamedTuple):
    name: str
    ours: Function
    in_numpy: Function  # gives the result to expect, and is the peer on the CPU
    output: str | None = None  # the argument that holds the result, if the call does not return it
    build: Function | None = None  # makes the arguments `run` and `scratch`


def parameters(function: Function) -> list[str]:
    return list(inspect.signature(function).parameters)


class Arguments:
    """Arrays of `n` items in one library, which `convert` makes from NumPy's."""

    def __init__(self, n: int, convert: Function) -> None:
        random = np.random.default_rng(1)
        reals = random.standard_normal((3, n), np.float32)
        starts = np.arange(0, n, n // BINS)
        arrays = {
            "x": reals[0],
            "y": reals[1],
            "decay": random.random(n, np.float32),
            "ascending": np.sort(reals[2]),
            "mask": reals[1] > 0,
            "indices": random.permutation(n) % BINS,
            "runs": np.arange(n) // (n // BINS),
            "lengths": random.integers(3, size=n),
            "offsets": np.append(starts, n),
            "starts": starts,
            "ends": starts + n // BINS,
            "sizes": np.full(BINS, n // BINS),
            "table": reals[2, :BINS],
            "out": np.zeros(n, np.float32),
            "other_out": np.zeros(n, np.float32),
            "spare_out": np.zeros(n, np.float32),
            "total": np.zeros((), np.float32),
            "totals": np.zeros(BINS, np.float32),
            "positions": np.zeros(n, np.uint64),
            "keys_out": np.zeros(n, np.int64),
            "counts": np.zeros(BINS, np.int64),
            "count": np.zeros(1, np.int64),
            "two_counts": np.zeros(2, np.int64),
        }
        self.n = n
        self.fixed: dict[str, Any] = {name: convert(array.copy()) for name, array in arrays.items()}
        matrix = self.fixed["x"].reshape(BINS, -1)
        self.fixed |= {"matrix": matrix, "transposed": matrix.T, "sliced": matrix[:, 1:], "row": matrix[0]}
        self.fixed |= {"stepped": self.fixed["x"][::2], "n": n, "zero": np.zeros(1, np.float32)}

    def value(self, name: str, call: int) -> Any:
        """Two of them differ from one call to the next."""
        if name == "gain":
            return 0.5 + call / 256
        if name == "prefix":
            return self.fixed["x"][: self.n - call % (self.n // 2)]
        return self.fixed[name]

    def of(self, function: Function, call: int) -> tuple[Any, ...]:
        return tuple(self.value(name, call) for name in parameters(function))
