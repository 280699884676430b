"""The process's settings, log and tuning."""

import os
from collections.abc import Callable
from typing import TypedDict, Unpack

from warpfold import _native
from warpfold._runtime.devices import Device, device_number


class Settings(TypedDict, total=False):
    """In the order of wf_setting."""

    device: Device | None
    threads: int | str | None
    cc: str | os.PathLike[str] | None
    cache_dir: str | os.PathLike[str] | None
    cache_size: int | str | None
    debug: str | None
    dump_dir: str | os.PathLike[str] | None


_SETTINGS = tuple(Settings.__annotations__)


def configure(**settings: Unpack[Settings]) -> None:
    """Sets `device`, `threads`, `cc`, `cache_dir`, `cache_size`, `debug` or `dump_dir`; None restores the default.

    Each starts as the environment variable of its name: `threads` as WARPFOLD_THREADS.
    """
    if unknown := settings.keys() - _SETTINGS:
        raise TypeError(f"no setting is named {min(unknown)!r}: the names are {', '.join(_SETTINGS)}")
    for name, value in settings.items():
        text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        _native.set_setting(_SETTINGS.index(name), None if value is None else text)


def set_log_function(function: Callable[[str], object] | None) -> None:
    """Receives the lines that `configure(debug="log")` turns on. None restores stderr."""
    _native.set_log_function(function)


def describe_device(device: Device | None = None) -> str:
    """The hardware in words; by default, that which a call without arrays would use."""
    number = device_number(device)
    return _native.describe_device(_native.default_device() if number is None else number)


def tune(
    device: Device | None = None,
    *,
    only: str | None = None,
    megabytes: int = 256,
    progress: Callable[[str], object] = print,
) -> None:
    """Finds the fastest tile shapes for a GPU, and keeps them in the disk cache for later processes.

    `only` is part of the names to try, such as "sort". No result changes.
    """
    if megabytes < 1:
        raise ValueError(f"megabytes must be at least 1, not {megabytes}")
    number = device_number(device)
    name = None if number is None else "cpu" if number == _native.CPU else f"cuda:{number}"
    _native.tune(name, only, megabytes << 20, progress)
