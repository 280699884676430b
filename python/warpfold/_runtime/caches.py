"""The package's caches, each of which says here how it is emptied."""

from __future__ import annotations

from collections.abc import Callable

from warpfold import _native
from warpfold._runtime import forks

_clearers: list[Callable[[], None]] = []


def register(clear: Callable[[], None]) -> Callable[[], None]:
    """A decorator: `clear_caches` will call `clear`."""
    _clearers.append(clear)
    return clear


def clear_caches() -> None:
    """Forgets translated operators and built objects, and unloads idle kernels. The disk cache stays."""
    with forks.lock:
        for clear in _clearers:
            clear()
    _native.unload_kernels()
