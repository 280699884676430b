"""The process's settings, log and tuning."""

from __future__ import annotations

import os
from collections.abc import Callable

from warpfold import _native
from warpfold._runtime.devices import device_number

_SETTINGS = ("device", "threads", "cc", "cache_dir", "cache_size", "debug", "dump_dir")  # in the order of wf_setting


def configure(**settings: str | int | os.PathLike[str] | None) -> None:
    """Sets `device`, `threads`, `cc`, `cache_dir`, `cache_size`, `debug` or `dump_dir`; None restores the default.

    Each starts as the environment variable of its name: `threads` as WARPFOLD_THREADS.
    """
    if unknown := settings.keys() - _SETTINGS:
        raise TypeError(f"no setting is named {min(unknown)!r}: the names are {', '.join(_SETTINGS)}")
    for name, value in settings.items():
        text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        _native.set_setting(_SETTINGS.index(name), None if value is None else text)


def set_log_function(function: Callable[[str], None] | None) -> None:
    """Receives the lines that `configure(debug="log")` turns on. None restores stderr."""
    _native.set_log_function(function)


def describe_device(device: object = None) -> str:
    """The hardware in words; by default, that which a call without arrays would use."""
    number = device_number(device)
    return _native.describe_device(_native.default_device() if number is None else number)


def tune(
    device: object = None, *, only: str | None = None, megabytes: int = 256, progress: Callable[[str], object] = print
) -> None:
    """Finds the fastest tile shapes for a GPU, and keeps them in the disk cache for later processes.

    `only` is part of the names to try, such as "sort". No result changes.
    """
    if megabytes < 1:
        raise ValueError(f"megabytes must be at least 1, not {megabytes}")
    number = device_number(device)
    name = None if number is None else "cpu" if number == _native.CPU else f"cuda:{number}"
    _native.tune(name, only, megabytes << 20, progress)
