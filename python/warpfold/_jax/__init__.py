"""The binding to JAX, which `_staging` hands a call to if it has one of JAX's arrays. See docs/jax.md."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import jax
import numpy as np

from warpfold._jax.derivatives import run_differentiably
from warpfold._jax.operands import is_traced, prepared
from warpfold._jax.recording import Unsuited
from warpfold._jax.running import needs_no_data
from warpfold._runtime import caches
from warpfold._staging import Staged, split

_WRITTEN = ("out", "out_count", "out_lengths")
_PLACING = ("stream", "device")
_READ_ON_HOST = ("axis", "bins", "k", "key_range", "num_segments", "q", "range", "size", "window")
_MOST_SHORTCUTS = 1024

# For the eager calls that have been made before, by their staged call and their arrays' types.
_shortcuts: dict[tuple[Any, ...], Callable[..., Any]] = {}
caches.register(_shortcuts.clear)


def _given(staged: Staged, arrays: Sequence[Any], parameters: Sequence[str]) -> list[str]:
    if not any(each in parameters for each in staged.form.parameters):
        return []
    return [name for name, value in staged.named(arrays).items() if name in parameters and value is not None]


def _first_input(staged: Staged, arrays: Sequence[Any]) -> Any:
    """Whose library the results are of."""
    for parameter in staged.function.rule.__code__.co_varnames:
        if (parameter, False) in staged.sources:
            return arrays[staged.sources.index((parameter, False))]
    return arrays[0]


def _is_for_host(array: Any, parameter: str) -> bool:
    """A histogram's edges may stay on the device."""
    return parameter in _READ_ON_HOST and not (parameter == "bins" and isinstance(array, jax.Array) and array.ndim)


def _on_host(array: Any, parameter: str) -> Any:
    if is_traced([array]):
        raise TypeError(f"{parameter} must be known while JAX traces the call: make it a static argument")
    host = np.asarray(array)
    return list(host) if host.ndim else host[()]


def _run(staged: Staged, arrays: Sequence[Any]) -> Any:
    name = staged.function.__name__
    if name == "for_each" or _given(staged, arrays, _WRITTEN):
        raise Unsuited(f"{name} cannot write to an array while JAX traces it: use a call that returns its results")
    if placing := _given(staged, arrays, _PLACING):
        raise Unsuited(f"{placing[0]}= is for JAX to choose while it traces a call")
    pairs = [(each, parameter) for each, (parameter, _) in zip(arrays, staged.sources, strict=True)]
    if any(_is_for_host(*pair) for pair in pairs):
        settled = [_on_host(*pair) if _is_for_host(*pair) else pair[0] for pair in pairs]
        staged, arrays = split(staged.function, *staged.bind(settled))
    return run_differentiably(staged, prepared(arrays))


def _compiled(staged: Staged) -> Callable[..., Any]:
    def warpfold(*arrays: Any) -> Any:
        return _run(staged, arrays)

    compiled: Callable[..., Any] = jax.jit(warpfold)
    return compiled


def _run_eagerly(staged: Staged, arrays: Sequence[Any]) -> Any:
    pairs = zip(arrays, staged.sources, strict=True)
    if any(parameter in _READ_ON_HOST or not isinstance(each, jax.Array) for each, (parameter, _) in pairs):
        return _run(staged, arrays)
    kind = staged, *map(jax.typeof, arrays)
    if shortcut := _shortcuts.get(kind):
        return shortcut(*arrays)
    result = _run(staged, arrays)
    if needs_no_data(staged, prepared(arrays)):
        if len(_shortcuts) >= _MOST_SHORTCUTS:
            _shortcuts.clear()
        _shortcuts[kind] = _compiled(staged)
    return result


def call(staged: Staged, arrays: Sequence[Any]) -> Any:
    """NotImplemented leaves an eager call to read JAX's arrays where they lie."""
    if is_traced(arrays):
        return _run(staged, arrays)
    if isinstance(_first_input(staged, arrays), jax.Array):
        with suppress(Unsuited):
            return _run_eagerly(staged, arrays)
    return NotImplemented
