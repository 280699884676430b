"""Parallel algorithms over your own types, operators and iterators, on GPUs and CPUs."""

import importlib as _importlib
import typing as _typing

from warpfold._algorithms.elementwise import fill, for_each, transform
from warpfold._algorithms.extremes import argmax, argmin
from warpfold._algorithms.folds import reduce, scan
from warpfold._arrays import readers  # noqa: F401 (the extension would import it in mid-call)
from warpfold._arrays.structs import gpu_struct
from warpfold._calls.trial import associative
from warpfold._iterators import (
    CacheModifiedInputIterator,
    ConstantIterator,
    CountingIterator,
    DiscardIterator,
    IteratorBase,
    PermutationIterator,
    ReverseIterator,
    ShuffleIterator,
    TransformIterator,
    TransformOutputIterator,
    ZipIterator,
)
from warpfold._native import VERSION as _VERSION
from warpfold._native import CompileError
from warpfold._operators.binding import COperator, OpKind, RawOp
from warpfold._operators.translate import TranslationError, atomic
from warpfold._runtime import forks as _forks
from warpfold._runtime import toolkit  # noqa: F401 (the extension would import it in mid-call)
from warpfold._runtime.caches import clear_caches
from warpfold._runtime.faults import synchronize

# So that the import is quick, these modules wait for the first use of one of their names.
_LATE_MODULES = {
    "_algorithms.groups": ("group_reduce", "unique"),
    "_algorithms.histograms": ("histogram",),
    "_algorithms.keyed": ("reduce_by_index", "reduce_by_key", "scan_by_key"),
    "_algorithms.merges": ("merge", "set_difference", "set_intersection", "set_symmetric_difference", "set_union"),
    "_algorithms.quantiles": ("median", "quantile"),
    "_algorithms.ranges": ("adjacent_difference", "copy_ranges", "repeat"),
    "_algorithms.recurrence": ("linear_recurrence",),
    "_algorithms.rolling": ("rolling",),
    "_algorithms.searches": ("lower_bound", "upper_bound"),
    "_algorithms.selection": ("find", "partition", "run_length_encode", "select", "unique_consecutive"),
    "_algorithms.sorts": ("argsort", "sort"),
    "_algorithms.top_k": ("top_k",),
    "_runtime.settings": ("configure", "describe_device", "set_log_function", "tune"),
}
_DEFERRED = {name: module for module, names in _LATE_MODULES.items() for name in names}

if _typing.TYPE_CHECKING:
    from warpfold._algorithms.groups import group_reduce, unique
    from warpfold._algorithms.histograms import histogram
    from warpfold._algorithms.keyed import reduce_by_index, reduce_by_key, scan_by_key
    from warpfold._algorithms.merges import merge, set_difference, set_intersection, set_symmetric_difference, set_union
    from warpfold._algorithms.quantiles import median, quantile
    from warpfold._algorithms.ranges import adjacent_difference, copy_ranges, repeat
    from warpfold._algorithms.recurrence import linear_recurrence
    from warpfold._algorithms.rolling import rolling
    from warpfold._algorithms.searches import lower_bound, upper_bound
    from warpfold._algorithms.selection import find, partition, run_length_encode, select, unique_consecutive
    from warpfold._algorithms.sorts import argsort, sort
    from warpfold._algorithms.top_k import top_k
    from warpfold._runtime.settings import configure, describe_device, set_log_function, tune
else:

    def __getattr__(name: str) -> object:
        if name not in _DEFERRED:
            raise AttributeError(f"module 'warpfold' has no attribute {name!r}")
        with _forks.lock:
            function = getattr(_importlib.import_module(f"warpfold.{_DEFERRED[name]}"), name)
            function.__module__, globals()[name] = __name__, function
        return function

    def __dir__() -> list[str]:
        return sorted({*globals(), *_DEFERRED})


__version__ = _VERSION
__all__ = [
    "COperator",
    "CacheModifiedInputIterator",
    "CompileError",
    "ConstantIterator",
    "CountingIterator",
    "DiscardIterator",
    "IteratorBase",
    "OpKind",
    "PermutationIterator",
    "RawOp",
    "ReverseIterator",
    "ShuffleIterator",
    "TransformIterator",
    "TransformOutputIterator",
    "TranslationError",
    "ZipIterator",
    "adjacent_difference",
    "argmax",
    "argmin",
    "argsort",
    "associative",
    "atomic",
    "clear_caches",
    "configure",
    "copy_ranges",
    "describe_device",
    "fill",
    "find",
    "for_each",
    "gpu_struct",
    "group_reduce",
    "histogram",
    "linear_recurrence",
    "lower_bound",
    "median",
    "merge",
    "partition",
    "quantile",
    "reduce",
    "reduce_by_index",
    "reduce_by_key",
    "repeat",
    "rolling",
    "run_length_encode",
    "scan",
    "scan_by_key",
    "select",
    "set_difference",
    "set_intersection",
    "set_log_function",
    "set_symmetric_difference",
    "set_union",
    "sort",
    "synchronize",
    "top_k",
    "transform",
    "tune",
    "unique",
    "unique_consecutive",
    "upper_bound",
]

# Pickles, tracebacks and `help` then name this module, and not a private one that may move.
for _name in {*__all__} - {*_DEFERRED, "atomic"}:
    globals()[_name].__module__ = __name__
