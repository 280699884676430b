"""Devices and streams, from the ways in which users and array libraries name them."""

from __future__ import annotations

from typing import Any, Protocol, TypeAlias

import numpy as np

from warpfold import _native
from warpfold._runtime.tracing import class_of, index, recorded


class TorchDevice(Protocol):
    type: str


class SupportsCudaStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


Device: TypeAlias = str | int | TorchDevice
Stream: TypeAlias = int | SupportsCudaStream


def device_number(device: object) -> int | None:
    if device is None or (isinstance(device, int) and device >= 0):
        return device
    name, _, ordinal = str(device).partition(":")
    if name == "cpu" and not ordinal:
        return _native.CPU
    if name == "cuda" and (ordinal.isdecimal() or not ordinal):
        return int(ordinal) if ordinal else _native.current_gpu()
    raise ValueError(f'device must be "cpu", "cuda", "cuda:N" or a GPU\'s number, not {device!r}')


def stream_handle(stream: Any) -> int | None:
    """The handle of a stream of any library, or of a handle."""
    if stream is None:
        return None
    handle = stream if isinstance(stream, int | np.integer) else _handle_of(stream)
    if isinstance(handle, bool) or not 0 <= handle < 1 << 64:
        raise ValueError(f"{handle} is not a stream handle")
    return index(handle)


def _handle_of(stream: Any) -> int:
    protocol = getattr(stream, "__cuda_stream__", None)
    if protocol is not None:
        answer = protocol() if callable(protocol) else protocol
        if not isinstance(answer, tuple) or len(answer) < 2:
            raise TypeError(f"could not obtain __cuda_stream__ protocol version and handle from {stream!r}")
        if answer[0] != 0:
            raise TypeError(f"unsupported __cuda_stream__ version {answer[0]}")
        if not isinstance(answer[1], int):
            raise TypeError(f"invalid stream handle {answer[1]!r}")
        return answer[1]
    for name in ("ptr", "cuda_stream"):  # CuPy's and PyTorch's, in releases without the protocol
        if hasattr(stream, name):
            return index(getattr(stream, name))
    if class_of(stream).__module__.startswith("numba.") and hasattr(stream, "handle"):
        return recorded(int)(stream)
    raise TypeError(f"stream argument {stream!r} does not implement the '__cuda_stream__' protocol")
