"""What drawn rows are drawn from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Space(NamedTuple):
    """Repeats make the common choices likelier."""

    algorithms: Sequence[str]
    layouts: Sequence[str]
    dimensions: Sequence[int]
    powers: Sequence[float] | None  # of two: the fewest and the most items. By default they suit the device.


EVERYTHING = Space(
    ["sum", "sum", "max", "argmax", "cumsum", "sort", "argsort", "top", "add", "select"],
    ["dense", "dense", "dense", "permuted", "sliced", "step2", "misaligned"],
    [1, 2, 2, 2, 3, 3, 4],
    None,
)
# The algorithms that read their input once, and so should run at the speed of memory.
STREAMING = Space(
    ["sum", "max", "argmax", "cumsum", "add", "select"], ["dense", "permuted", "sliced"], [1, 2, 2, 3, 3], [8, 26]
)
