"""Parallel algorithms over your own types, operators and iterators, on GPUs and CPUs."""

from warpfold._struct import gpu_struct

__all__ = ["gpu_struct"]
