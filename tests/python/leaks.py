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
    """Of `memory_in_use`, for each turn."""
    for turn in range(warm_up):
        action(turn)
    before = memory_in_use()
    for turn in range(warm_up, warm_up + turns):
        action(turn)
    return (memory_in_use() - before) / turns
