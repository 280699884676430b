"""Faults in the data: the places in operators that report them, and waiting for those that a GPU reports late."""

from __future__ import annotations

import atexit
import warnings
import zlib
from contextlib import suppress

from warpfold import _native
from warpfold._runtime import forks
from warpfold._runtime.devices import Device, Stream, device_number, stream_handle

_SITE_SPREAD = 1 << 29  # so that the greatest site still fits an int32

_first_sites: dict[tuple[str, ...], int] = {}
_places: dict[int, str] = {}


def register_sites(places: tuple[str, ...]) -> int:
    """The first of consecutive site numbers for `places`.

    It comes from a checksum, so that ranks which run one operator agree on it, whatever else they have run.
    """
    if (first := _first_sites.get(places)) is not None:
        return first
    first = _native.FIRST_BINDING_SITE + zlib.crc32("\n".join(places).encode(errors="replace")) % _SITE_SPREAD
    with forks.lock:
        while any(_places.get(site, place) != place for site, place in enumerate(places, first)):
            first += 1
        _places.update(enumerate(places, first))
        for site, place in enumerate(places, first):  # for the messages that XLA's threads word without Python
            _native.name_site(site, place.encode(errors="replace"))
        return _first_sites.setdefault(places, first)


def place_of(site: int) -> str:
    """For the end of a fault's message. The operator may be one that only another rank or process has translated."""
    return _places.get(site, f"site {site}")


def synchronize(device: Device | None = None, stream: Stream | None = None) -> None:
    """Waits for a GPU's queued work, and raises a fault that it found in the data.

    With a `stream` it waits for that alone. Without a `device` it takes every GPU that Warpfold has used.
    Calls on the CPU have finished, and raised their faults, when they return.
    """
    number, handle = device_number(device), stream_handle(stream)
    gpus = _native.used_gpus() if number is None else [number]
    if handle is not None and len(gpus) > 1:
        raise ValueError("several GPUs are in use: pass the stream's `device` too")
    for gpu in gpus:
        _native.wait(gpu, handle)


@atexit.register
def _warn_of_uncollected() -> None:
    """Does not wait: nobody has read the results of work that is still queued."""
    for gpu in _native.used_gpus():
        try:
            with suppress(RuntimeError):  # the GPU is out of reach, as in the child of a fork
                _native.poll_faults(gpu)
        except (IndexError, ValueError) as fault:
            advice = "call warpfold.synchronize() before using results"
            warnings.warn(f"a fault on cuda:{gpu} was never raised ({advice}): {fault}", RuntimeWarning, stacklevel=1)
