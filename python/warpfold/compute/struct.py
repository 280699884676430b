"""Struct classes."""

from warpfold._arrays.structs import gpu_struct

__all__ = ["gpu_struct"]
