"""Gives a whole call to a framework's binding, if one of its arrays belongs to that framework's machinery."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from warpfold._runtime import forks
from warpfold._staging.staged import Staged, StandIn, form_of, walked
from warpfold._staging.walk import Walk

# For each framework, whether it must see a call on some arrays. Its binding is the package of its name after an
# underscore, whose `call(staged, arrays)` gives the result, or NotImplemented to leave the call as it is.
_CLAIMS: dict[str, Callable[[Sequence[Any]], bool]] = {
    "jax": lambda arrays: _is_jaxs(sys.modules["jax"], arrays),
    "torch": lambda arrays: _is_pytorchs(arrays),
}


def _is_jaxs(jax: Any, arrays: Sequence[Any]) -> bool:
    """The arrays of an older JAX are only read where they lie."""
    return any(isinstance(each, jax.Array) for each in arrays) and jax.version.__version_info__ >= (0, 10)


@cache
def _tensors() -> Any:
    with forks.lock:
        return import_module("warpfold._arrays.tensors")


def _is_pytorchs(arrays: Sequence[Any]) -> bool:
    return bool(_tensors().is_followed(arrays))


@cache
def _binding(framework: str) -> Any:
    with forks.lock:
        return import_module(f"warpfold._{framework}")


def hand_over(function: Any, values: tuple[Any, ...], keywords: tuple[str, ...]) -> Any:
    """The result, or NotImplemented if no framework has a claim."""
    walk = Walk()
    try:
        nodes = walked(walk, function, values, keywords)
    except RecursionError:  # a list that holds itself, which inference may never read
        return NotImplemented
    for framework, claims in _CLAIMS.items():
        if framework in sys.modules and claims(walk.arrays):
            staged = Staged(form_of(walk, function, keywords, nodes), walk.numbers)
            return _binding(framework).call(staged, walk.arrays)
    for each in walk.arrays:
        if isinstance(each, StandIn):
            return each.take_over(Staged(form_of(walk, function, keywords, nodes), walk.numbers), walk.arrays)
    return NotImplemented
