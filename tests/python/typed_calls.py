"""Calls for mypy, which `make lint` runs on this file. Nothing runs them.

Each wrong call ignores its error by name, and mypy reports an ignore that is not needed.
"""

from typing import assert_type

import jax
import numpy as np
import torch
from mpi4py import MPI
from numpy.typing import NDArray

import warpfold as wf
import warpfold.mpi
from warpfold import compute
from warpfold.compute.typing import DeviceArrayLike, GpuStruct, Operator, StreamLike


@wf.gpu_struct
class Least(GpuStruct):
    value: np.float32
    index: np.int64


def right(x: NDArray[np.float32], n: np.int64) -> None:
    wf.reduce(x, "max", 0.5, n, dtype=np.float64, device="cpu")
    wf.reduce((x, wf.CountingIterator(0)), lambda p, q: p, Least(np.inf, -1), out=np.empty((), Least.dtype))
    wf.scan(wf.TransformIterator((x, 2), np.multiply, "f8") + n, offsets=[0, 2], out=(x, None), count=x)
    wf.transform(wf.COperator("", "f", parameters=[np.int32], state={"table": x, "k": 1}), x, 1.5)
    wf.for_each(lambda i: wf.atomic.add(x, (i, 0), 1), wf.ZipIterator([x, x]))
    _values, _indices = wf.top_k(x, n)
    _counts, _edges = wf.histogram((x, x), [[0, 0.5], x])
    wf.histogram(x, n, (x.min(), 1))
    wf.gpu_struct({"at": (np.float32, 3), "inner": {"n": "i4"}})
    wf.configure(threads=4, debug=None)
    warpfold.mpi.sort(MPI.COMM_WORLD, (x, x), descending=(False, True))


def other_libraries(tensor: torch.Tensor, array: jax.Array, stream: torch.cuda.Stream) -> None:
    """These are `Any` unless mypy is told to follow those packages."""
    wf.reduce(tensor, torch.add, dtype=torch.float64, device=tensor.device, stream=stream, out=tensor)
    wf.sort(array, values=wf.PermutationIterator(tensor, array), count=tensor)
    wf.scan(array, jax.numpy.maximum, dtype=jax.numpy.float32, accumulator=array.dtype)
    wf.synchronize(torch.device("cuda"), stream)


def drop_in(x: DeviceArrayLike, op: Operator, stream: StreamLike) -> None:
    compute.reduce_into(d_in=x, d_out=x, num_items=3, op=op, h_init=x, determinism=compute.Determinism.GPU_TO_GPU)
    built = compute.make_reduce_into(d_in=compute.ProxyArray(np.int32), d_out=x, op=op, h_init=x)
    assert_type(built(temp_storage=None, d_in=x, d_out=x, num_items=3, op=op, h_init=x, stream=stream), int)

    built(temp_storage=None, d_in=x, d_out=x, num_items=3, op=op, h_init=x, steam=stream)  # type: ignore[call-arg]
    built(temp_storage=None, d_in=x, d_out=x, num_items="3", op=op, h_init=x)  # type: ignore[arg-type]
    compute.reduce_into(d_in=x, d_out=x, num_items=3, op=op, h_init=x, steam=stream)  # type: ignore[call-arg]
    compute.DoubleBuffer(x, None)  # type: ignore[arg-type]


def wrong(x: NDArray[np.float32]) -> None:
    wf.reduce(x, axis="0")  # type: ignore[arg-type]
    wf.reduce(x, axes=0)  # type: ignore[call-arg]
    wf.reduce([1, 2, 3])  # type: ignore[arg-type]
    wf.reduce(x, 0)  # type: ignore[arg-type]
    wf.reduce(x, dtype=8)  # type: ignore[arg-type]
    wf.sort(x, out=0)  # type: ignore[arg-type]
    wf.sort(x, stream="default")  # type: ignore[arg-type]
    wf.top_k(x, 1.5)  # type: ignore[arg-type]
    wf.histogram(x, "auto")  # type: ignore[arg-type]
    wf.TransformIterator(abs, x)  # type: ignore[arg-type]
    wf.configure(thread=4)  # type: ignore[call-arg]
    warpfold.mpi.reduce(MPI.COMM_WORLD, x, axis=0)  # type: ignore[call-arg]
