"""What a reduce may be asked to guarantee."""

from enum import IntEnum

__all__ = ["Determinism"]


class Determinism(IntEnum):
    """The first two both give the same bits on every run. The last is for sums, and gives the exact one, rounded."""

    NOT_GUARANTEED = 0
    RUN_TO_RUN = 1
    GPU_TO_GPU = 2
