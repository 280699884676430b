"""The algorithms, in one call and as objects. They queue their work on `stream` and do not wait for it."""

from __future__ import annotations

from typing import Any

from warpfold._native import EXCLUSIVE_SCAN, INCLUSIVE_SCAN, REDUCE, TRANSFORM, run
from warpfold.compute._arguments import fold, reduction, stream_handle, transformation
from warpfold.compute._built import BinaryTransform, Reduce, Scan, UnaryTransform
from warpfold.compute.determinism import Determinism

__all__ = [
    "binary_transform",
    "exclusive_scan",
    "inclusive_scan",
    "make_binary_transform",
    "make_exclusive_scan",
    "make_inclusive_scan",
    "make_reduce_into",
    "make_unary_transform",
    "reduce_into",
    "unary_transform",
]


def _check_options(compute_capability: object = None, determinism: int | None = None, **_: object) -> None:
    if compute_capability is not None:
        raise NotImplementedError("compute_capability= is not supported: kernels are built for the arrays' device")
    if determinism is not None and Determinism(determinism) is Determinism.GPU_TO_GPU:
        raise NotImplementedError("Determinism.GPU_TO_GPU is not supported; every reduce is RUN_TO_RUN")


def reduce_into(
    *, d_in: Any, d_out: Any, num_items: int, op: Any, h_init: Any, stream: Any = None, **kwargs: Any
) -> None:
    """`d_out[0] = h_init op d_in[0] op d_in[1] ...`, in the type of `h_init`."""
    if kwargs:
        _check_options(**kwargs)
    run(REDUCE, None, stream_handle(stream), None, *reduction(d_in, d_out, op, h_init, num_items))


def exclusive_scan(*, d_in: Any, d_out: Any, op: Any, init_value: Any, num_items: int, stream: Any = None) -> None:
    """`d_out[i]` is the reduction of `init_value` and the items before `i`."""
    run(EXCLUSIVE_SCAN, None, stream_handle(stream), None, *fold(d_in, d_out, op, init_value, num_items))


def inclusive_scan(
    *, d_in: Any, d_out: Any, op: Any, init_value: Any = None, num_items: int, stream: Any = None
) -> None:
    """`d_out[i]` is the reduction of `init_value`, if any, and the items up to `i`."""
    run(INCLUSIVE_SCAN, None, stream_handle(stream), None, *fold(d_in, d_out, op, init_value, num_items))


def unary_transform(*, d_in: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
    """`d_out[i] = op(d_in[i])`."""
    run(TRANSFORM, None, stream_handle(stream), None, *transformation((d_in,), d_out, op, num_items))


def binary_transform(*, d_in1: Any, d_in2: Any, d_out: Any, op: Any, num_items: int, stream: Any = None) -> None:
    """`d_out[i] = op(d_in1[i], d_in2[i])`."""
    run(TRANSFORM, None, stream_handle(stream), None, *transformation((d_in1, d_in2), d_out, op, num_items))


def make_reduce_into(*, d_in: Any, d_out: Any, op: Any, h_init: Any, **kwargs: Any) -> Reduce:
    """Compiles `reduce_into` for these types and this operator."""
    _check_options(**kwargs)
    return Reduce._for(REDUCE, reduction(d_in, d_out, op, h_init, 0), op, (d_in, d_out, h_init))


def make_exclusive_scan(*, d_in: Any, d_out: Any, op: Any, init_value: Any, compute_capability: object = None) -> Scan:
    """Compiles `exclusive_scan` for these types and this operator."""
    _check_options(compute_capability)
    return Scan._for(EXCLUSIVE_SCAN, fold(d_in, d_out, op, init_value, 0), op, (d_in, d_out, init_value))


def make_inclusive_scan(
    *, d_in: Any, d_out: Any, op: Any, init_value: Any = None, compute_capability: object = None
) -> Scan:
    """Compiles `inclusive_scan` for these types and this operator."""
    _check_options(compute_capability)
    return Scan._for(INCLUSIVE_SCAN, fold(d_in, d_out, op, init_value, 0), op, (d_in, d_out, init_value))


def make_unary_transform(*, d_in: Any, d_out: Any, op: Any, compute_capability: object = None) -> UnaryTransform:
    """Compiles `unary_transform` for these types and this operator."""
    _check_options(compute_capability)
    return UnaryTransform._for(TRANSFORM, transformation((d_in,), d_out, op, 0), op, (d_in, d_out))


def make_binary_transform(
    *, d_in1: Any, d_in2: Any, d_out: Any, op: Any, compute_capability: object = None
) -> BinaryTransform:
    """Compiles `binary_transform` for these types and this operator."""
    _check_options(compute_capability)
    return BinaryTransform._for(TRANSFORM, transformation((d_in1, d_in2), d_out, op, 0), op, (d_in1, d_in2, d_out))
