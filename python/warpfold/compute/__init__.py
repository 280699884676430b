"""The interface of `cuda.compute`, on GPUs and CPUs."""

from warpfold._settings import clear_caches as clear_all_caches
from warpfold.compute import algorithms, determinism, iterators, op, struct, types, typing
from warpfold.compute.algorithms import (
    binary_transform,
    exclusive_scan,
    inclusive_scan,
    make_binary_transform,
    make_exclusive_scan,
    make_inclusive_scan,
    make_reduce_into,
    make_unary_transform,
    reduce_into,
    unary_transform,
)
from warpfold.compute.determinism import Determinism
from warpfold.compute.iterators import (
    CacheModifiedInputIterator,
    ConstantIterator,
    CountingIterator,
    DiscardIterator,
    PermutationIterator,
    ReverseIterator,
    ShuffleIterator,
    TransformIterator,
    TransformOutputIterator,
    ZipIterator,
)
from warpfold.compute.op import OpKind
from warpfold.compute.struct import gpu_struct

__all__ = [
    "CacheModifiedInputIterator",
    "ConstantIterator",
    "CountingIterator",
    "Determinism",
    "DiscardIterator",
    "OpKind",
    "PermutationIterator",
    "ReverseIterator",
    "ShuffleIterator",
    "TransformIterator",
    "TransformOutputIterator",
    "ZipIterator",
    "algorithms",
    "binary_transform",
    "clear_all_caches",
    "determinism",
    "exclusive_scan",
    "gpu_struct",
    "inclusive_scan",
    "iterators",
    "make_binary_transform",
    "make_exclusive_scan",
    "make_inclusive_scan",
    "make_reduce_into",
    "make_unary_transform",
    "op",
    "reduce_into",
    "struct",
    "types",
    "typing",
    "unary_transform",
]
