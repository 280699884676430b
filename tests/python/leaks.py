"""Measures what calls leave behind."""

import ctypes
import gc
import sys

import numpy as np


class Info(ctypes.Structure):
    _fields_ = [("counts", ctypes.c_size_t * 10)]


def memory_in_use():
    """Python's small objects, and the bytes of the C heap."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Info
    gc.collect()
    return np.array([sys.getallocatedblocks(), mallinfo().counts[7]])


def growth(action, warm_up, turns):
    """Of `memory_in_use`, for each turn. A leak shows in both halves of the turns, which a table that grows once does
    not: Python's map of its arenas takes 128 KiB at a time."""

    def take(numbers):
        for turn in numbers:
            action(turn)
        return memory_in_use()

    half = turns // 2
    parts = range(warm_up), range(warm_up, warm_up + half), range(warm_up + half, warm_up + turns)
    return np.diff([take(part) for part in parts], axis=0).min(axis=0) / half
