"""What a rule works with: the arguments, results and cotangents of one call, and the gradients that it gives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from math import prod
from types import SimpleNamespace
from typing import Any, Protocol

from warpfold._algorithms.elementwise import transform
from warpfold._algorithms.folds import reduce
from warpfold._arrays import item_types
from warpfold._arrays.item_types import BF16, C64, C128, F16, F32, F64, Type
from warpfold._arrays.layout import Shape
from warpfold._arrays.sketches import Sketch
from warpfold._staging import Staged

REALS, COMPLEX = (F16, BF16, F32, F64), (C64, C128)
INEXACT = REALS + COMPLEX


class Ops(Protocol):
    """What each framework supplies. Its arrays also have `shape`, `dtype`, `reshape` and basic slices."""

    def zeros(self, shape: Shape, like: Any) -> Any: ...
    def arange(self, n: int, like: Any) -> Any: ...
    def broadcast_to(self, x: Any, shape: Shape) -> Any: ...
    def moveaxis(self, x: Any, source: Any, destination: Any) -> Any: ...
    def flip(self, x: Any, axis: int) -> Any: ...
    def roll(self, x: Any, shift: int, axis: int) -> Any: ...
    def is_differentiated(self) -> bool:
        """Whether the backward pass is known to need a gradient in its turn."""


class Unsupported(NotImplementedError):
    """Names a mode of a call, which `check` puts in a sentence."""


def is_array(value: Any) -> bool:
    return hasattr(value, "shape")


def shape_of(value: Any) -> Shape:
    return tuple(getattr(value, "shape", ()))


@cache
def _named(dtype: Any) -> Type:
    return item_types.of(dtype)


def type_of(array: Any) -> Type:
    return _named(array.dtype)


def broadcast(shapes: Iterable[Shape]) -> Shape:
    """Of shapes that are known to suit each other. Their extents may be symbols."""
    whole: Shape = ()
    for shape in shapes:
        longer, shorter = (whole, shape) if len(whole) > len(shape) else (shape, whole)
        extra = len(longer) - len(shorter)
        whole = longer[:extra] + tuple(a if b == 1 else b for a, b in zip(longer[extra:], shorter, strict=True))
    return whole


def leading_shape(values: Sequence[Any], item_ndims: Sequence[int]) -> Shape:
    """That of the items."""
    shapes = map(shape_of, values)
    return broadcast(shape[: len(shape) - ndim] for shape, ndim in zip(shapes, item_ndims, strict=True))


def positions(ops: Ops, shape: Shape, like: Any) -> Any:
    """In C order."""
    return ops.arange(prod(shape), like).reshape(shape)


@cache
def _defaults(function: Any) -> dict[str, Any]:
    rule = function.rule
    names = rule.__code__.co_varnames[: rule.__code__.co_argcount]
    return dict(zip(reversed(names), reversed(rule.__defaults__ or ()), strict=False)) | (rule.__kwdefaults__ or {})


def arguments(staged: Staged, arrays: Sequence[Any]) -> SimpleNamespace:
    return SimpleNamespace(**(_defaults(staged.function) | staged.named(arrays)))


def _summed_to(gradient: Any, like: Any) -> Any:
    """Undoes broadcasting and promotion."""
    shape, whole, kind = shape_of(like), shape_of(gradient), type_of(like)
    if kind in REALS and type_of(gradient) in COMPLEX:
        gradient = transform(lambda z: z.real, gradient)
    if whole != shape:
        if prod(shape) == 1:
            gradient = reduce(gradient)
        elif prod(shape) != prod(whole) or not prod(shape):
            axes = [axis for axis in range(-len(whole), 0) if axis < -len(shape) or shape[axis] == 1]
            gradient = reduce(gradient, axis=tuple(axes)) if axes else gradient
        gradient = gradient.reshape(shape)
    return gradient if type_of(gradient) is kind else transform(lambda v: v, gradient, dtype=kind)


class Backward:
    """`given` has the arguments by name. `results` and `cotangents` are flat, and None where they were not kept or are
    zero; `structure` is that of the results.
    """

    def __init__(
        self,
        staged: Staged,
        arrays: Sequence[Any],
        needs: Sequence[bool],
        structure: Any,
        results: Sequence[Any],
        cotangents: Sequence[Any],
        ops: Ops,
    ) -> None:
        self.staged, self.arrays, self.given, self.ops = staged, arrays, arguments(staged, arrays), ops
        self.structure, self.results = structure, list(results)
        self.cotangents = [each if each is not None and type_of(each) in INEXACT else None for each in cotangents]
        self.gradients: list[Any] = [None] * len(arrays)
        self._places: dict[int, int] = {}
        captured = {}
        for place, (array, is_needed, source) in enumerate(zip(arrays, needs, staged.sources, strict=True)):
            if is_needed:
                self._places.setdefault(id(array), place)
                if source in (("op", True), ("f", True)):
                    captured[id(array)] = array
        self.captured = tuple(captured.values())  # by the operator, and in need of a gradient

    def wants(self, value: Any) -> bool:
        return id(value) in self._places

    def give(self, value: Any, gradient: Any) -> None:
        """Adds to the gradient of an argument, if it needs one. `gradient` may have its broadcast shape."""
        if gradient is None or (place := self._places.get(id(value))) is None:
            return
        gradient, earlier = _summed_to(gradient, value), self.gradients[place]
        self.gradients[place] = gradient if earlier is None else transform("add", earlier, gradient)

    def sketched(self) -> SimpleNamespace:
        """The arguments, with operators that can be translated whatever the framework's arrays are."""
        pairs = zip(self.arrays, self.staged.sources, strict=True)
        return arguments(
            self.staged, [Sketch(shape_of(each), type_of(each)) if source[1] else each for each, source in pairs]
        )
