"""The algorithms across the ranks of an mpi4py communicator, whose arrays count as one sequence in rank order.

Each takes the communicator, then the arguments of its namesake in `warpfold`. Every rank must call it. It returns once
all have finished, and if any of them fails, all raise the same exception.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

try:
    from mpi4py.MPI import Intracomm
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('warpfold.mpi needs mpi4py: pip install "warpfold[mpi]"', name="mpi4py") from error

from warpfold._algorithms import folds, histograms, key_maps, keyed, sorts
from warpfold._calls import operands, ranks
from warpfold._calls.counted import CountedCall

__all__ = ["histogram", "is_cuda_aware", "reduce", "reduce_by_key", "scan", "set_cuda_aware", "sort", "top_k"]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _collective(
    function: Callable[Concatenate[Intracomm, _Arguments], _Result],
) -> Callable[Concatenate[Intracomm, _Arguments], _Result]:
    """Even a wrong keyword on one rank must reach the others."""

    @functools.wraps(function)
    def on_all_ranks(comm: Intracomm, /, *arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        with ranks.together(comm):
            return function(comm, *arguments, **options)

    return on_all_ranks


@_collective
def reduce(
    comm: Intracomm,
    /,
    x: Any,
    op: Any = "add",
    init: Any = None,
    *,
    out: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    reproducible: bool = False,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """The reduction of all ranks' items, with the same bits on each. `init` enters once.

    A `reproducible` sum has the same bits on any number of ranks.
    """
    reproducible = operands.flag(reproducible, "reproducible")
    call = folds.WholeCall(operands.as_input(x), out, count, device, stream, ranks.across(comm, op))
    return call.reduce(op, init, dtype, accumulator, reproducible)


@_collective
def scan(
    comm: Intracomm,
    /,
    x: Any,
    op: Any = "add",
    init: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    out: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """This rank's part of the running reductions, as a 1-D array. `init` enters once."""
    exclusive, reverse = operands.flag(exclusive, "exclusive"), operands.flag(reverse, "reverse")
    across = ranks.across(comm, op, scans_backwards=reverse)
    call = folds.WholeCall(operands.as_input(x), out, count, device, stream, across)
    return call.scan(op, init, dtype, accumulator, exclusive, reverse)


@_collective
def sort(
    comm: Intracomm,
    /,
    x: Any,
    *,
    values: Any = None,
    descending: sorts.Descending = False,
    key: Any = None,
    less: Any = None,
    out: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> Any:
    """This rank's part of the stable order: as many items as it gave, 1-D. With `values`, `(items, values)`."""
    across = ranks.across(comm, key, less, key_maps.as_bools(descending))
    call = sorts.open_call(x, values, count, device, stream, across)
    return sorts.sort_inputs(call, descending, key, less, out, cutting=(None, None, None))


@_collective
def top_k(
    comm: Intracomm,
    /,
    x: Any,
    k: int,
    *,
    largest: bool = True,
    key: Any = None,
    out: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """`(values, indices)` on every rank. The indices are positions in the whole sequence."""
    call = sorts.open_call(x, None, count, device, stream, ranks.across(comm, key))
    return sorts.top_k_of_all(call, k, largest, key, out)


@_collective
def histogram(
    comm: Intracomm,
    /,
    x: Any,
    bins: Any = 10,
    range: Any = None,
    *,
    weights: Any = None,
    closed: bool = True,
    out: Any = None,
    dtype: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, Any]:
    """`(counts, edges)` of all ranks' items, on every rank. A missing `range` is that of all the items."""
    call = histograms.open_call(x, weights, count, device, stream, ranks.across(comm))
    return histograms.count_inputs(call, bins, range, closed=closed, out=out, dtype=dtype)


@_collective
def reduce_by_key(
    comm: Intracomm,
    /,
    keys: Any,
    values: Any,
    op: Any = "add",
    init: Any = None,
    *,
    equal: Any = None,
    out: Any = None,
    out_count: Any = None,
    dtype: Any = None,
    accumulator: Any = None,
    count: int | None = None,
    device: object = None,
    stream: object = None,
) -> tuple[Any, ...]:
    """`(keys, totals)` of the runs that begin on this rank, however many ranks they cross."""
    across = ranks.across(comm, op, equal)
    call = CountedCall([*keyed.paired(keys, values, count)], out_count, count, device, stream, across)
    return keyed.reduce_runs(
        call, op, init, equal=equal, out=out, out_count=out_count, dtype=dtype, accumulator=accumulator
    )


def is_cuda_aware(comm: Intracomm, /) -> bool:
    """Whether this rank hands GPU memory straight to MPI, not through pinned memory. Every rank must call it."""
    return ranks.group_of(comm).cuda_aware


def set_cuda_aware(comm: Intracomm, aware: bool, /) -> None:
    """Overrides what the MPI says of itself. Every rank must call it, but they may differ."""
    ranks.group_of(comm).cuda_aware = bool(aware)
