"""Struct classes."""

from warpfold._struct import gpu_struct

__all__ = ["gpu_struct"]
