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

import warpfold
from warpfold._algorithms import key_maps
from warpfold._calls import ranks, vocabulary
from warpfold._calls.algorithm import algorithm
from warpfold._calls.annotations import (
    AnyArray,
    Bins,
    Condition,
    Descending,
    Device,
    DType,
    Integer,
    Operator,
    Range,
    Result,
    Sink,
    Source,
    Stream,
    Value,
)
from warpfold._calls.arguments import flag
from warpfold._calls.call import Call
from warpfold._runtime.tracing import fixed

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


@algorithm
def _on_ranks(call: Call, across: ranks.Collective, namesake: Any, /, **given: Any) -> Any:
    function = fixed(namesake)
    call.ranks, call.vocabulary = across, function._vocabulary_for(given)
    with vocabulary.Using(call.vocabulary):
        return function.rule(call, **given)


def _condition(where: Condition | None) -> object:
    """Each rank has a mask of its own."""
    return where if callable(where) else None


@_collective
def reduce(
    comm: Intracomm,
    /,
    x: Source,
    op: Operator = "add",
    init: Value | None = None,
    *,
    where: Condition | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    reproducible: bool = False,
    count: Integer | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """The reduction of all ranks' items, with the same bits on each. `init` enters once.

    A `reproducible` sum has the same bits on any number of ranks. `where` needs a built-in `op`.
    """
    across = ranks.across(comm, op, _condition(where))
    return _on_ranks(
        across,
        warpfold.reduce,
        x=x,
        op=op,
        init=init,
        where=where,
        out=out,
        dtype=dtype,
        accumulator=accumulator,
        reproducible=reproducible,
        count=count,
        device=device,
        stream=stream,
    )


@_collective
def scan(
    comm: Intracomm,
    /,
    x: Source,
    op: Operator = "add",
    init: Value | None = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    where: Condition | None = None,
    out: Sink | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Integer | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """This rank's part of the running reductions, as a 1-D array. `init` enters once. `where` needs a built-in."""
    across = ranks.across(comm, op, _condition(where), scans_backwards=flag(reverse, "reverse"))
    return _on_ranks(
        across,
        warpfold.scan,
        x=x,
        op=op,
        init=init,
        exclusive=exclusive,
        reverse=reverse,
        where=where,
        out=out,
        dtype=dtype,
        accumulator=accumulator,
        count=count,
        device=device,
        stream=stream,
    )


@_collective
def sort(
    comm: Intracomm,
    /,
    x: Source,
    *,
    values: Source | None = None,
    descending: Descending = False,
    key: Operator | None = None,
    less: Operator | None = None,
    out: Sink | None = None,
    count: Integer | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> Result:
    """This rank's part of the stable order: as many items as it gave, 1-D. With `values`, `(items, values)`."""
    across = ranks.across(comm, key, less, key_maps.as_bools(descending))
    return _on_ranks(
        across,
        warpfold.sort,
        x=x,
        values=values,
        descending=descending,
        key=key,
        less=less,
        out=out,
        count=count,
        device=device,
        stream=stream,
        axis=None,
    )


@_collective
def top_k(
    comm: Intracomm,
    /,
    x: Source,
    k: Integer,
    *,
    largest: bool = True,
    key: Operator | None = None,
    out: Sink | None = None,
    count: Integer | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(values, indices)` on every rank. The indices are positions in the whole sequence."""
    across = ranks.across(comm, key)
    result: tuple[Result, Result] = _on_ranks(
        across,
        warpfold.top_k,
        x=x,
        k=k,
        largest=largest,
        key=key,
        out=out,
        count=count,
        device=device,
        stream=stream,
        axis=None,
    )
    return result


@_collective
def histogram(
    comm: Intracomm,
    /,
    x: Source,
    bins: Bins = 10,
    range: Range | None = None,
    *,
    weights: Source | None = None,
    closed: bool = True,
    out: Sink | None = None,
    dtype: DType | None = None,
    count: Integer | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(counts, edges)` of all ranks' items, on every rank. A missing `range` is that of all the items."""
    across = ranks.across(comm)
    result: tuple[Result, Result] = _on_ranks(
        across,
        warpfold.histogram,
        x=x,
        bins=bins,
        range=range,
        weights=weights,
        closed=closed,
        out=out,
        dtype=dtype,
        count=count,
        device=device,
        stream=stream,
    )
    return result


@_collective
def reduce_by_key(
    comm: Intracomm,
    /,
    keys: Source,
    values: Source,
    op: Operator = "add",
    init: Value | None = None,
    *,
    equal: Operator | None = None,
    out: Sink | None = None,
    out_count: AnyArray | None = None,
    dtype: DType | None = None,
    accumulator: DType | None = None,
    count: Integer | None = None,
    device: Device | None = None,
    stream: Stream | None = None,
) -> tuple[Result, Result]:
    """`(keys, totals)` of the runs that begin on this rank, however many ranks they cross."""
    across = ranks.across(comm, op, equal)
    result: tuple[Result, Result] = _on_ranks(
        across,
        warpfold.reduce_by_key,
        keys=keys,
        values=values,
        op=op,
        init=init,
        equal=equal,
        out=out,
        out_count=out_count,
        dtype=dtype,
        accumulator=accumulator,
        count=count,
        device=device,
        stream=stream,
    )
    return result


def is_cuda_aware(comm: Intracomm, /) -> bool:
    """Whether this rank hands GPU memory straight to MPI, not through pinned memory. Every rank must call it."""
    return ranks.group_of(comm).cuda_aware


def set_cuda_aware(comm: Intracomm, aware: bool, /) -> None:
    """Overrides what the MPI says of itself. Every rank must call it, but they may differ."""
    ranks.group_of(comm).cuda_aware = bool(aware)
