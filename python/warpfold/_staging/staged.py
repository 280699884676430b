"""A call without its arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from inspect import CO_VARARGS
from typing import Any, NoReturn

from warpfold._runtime import caches
from warpfold._staging import rebuilding
from warpfold._staging.walk import Node, Walk

Arguments = tuple[tuple[Any, ...], dict[str, Any]]
Sources = tuple[tuple[str, bool], ...]


@lru_cache(maxsize=1024)
def parameters_of(function: Any, count: int, keywords: tuple[str, ...]) -> tuple[str, ...]:
    """The parameter that each of `count` arguments is for. The last ones have `keywords`."""
    code = function.rule.__code__
    named = code.co_varnames[1 : code.co_argcount]
    rest = code.co_varnames[code.co_argcount + code.co_kwonlyargcount] if code.co_flags & CO_VARARGS else ""
    return *(named[k] if k < len(named) else rest for k in range(count - len(keywords))), *keywords


class Form:
    """A call without its arrays and numbers. There is one for each that is in use, so bindings may cache by it.

    `sources` has a pair for each array: the parameter that it came by, and whether an operator captures it.
    `number_sources` has the same for the numbers.
    """

    def __init__(
        self,
        function: Any,
        keywords: tuple[str, ...],
        nodes: tuple[Node, ...],
        sources: Sources,
        number_sources: Sources,
    ) -> None:
        self.function, self.keywords, self.nodes = function, keywords, nodes
        self.sources, self.number_sources = sources, number_sources
        self.parameters = parameters_of(function, len(nodes), keywords)
        self._builders = [rebuilding.builder(each) for each in nodes]

    def values(self, arrays: Sequence[Any], numbers: Sequence[Any]) -> list[Any]:
        """For `parameters`."""
        return [build(arrays, numbers) for build in self._builders]

    def spelled(self, values: Sequence[Any]) -> Arguments:
        if not self.keywords:
            return tuple(values), {}
        positional = len(values) - len(self.keywords)
        return tuple(values[:positional]), dict(zip(self.keywords, values[positional:], strict=True))


_form = lru_cache(maxsize=1024)(Form)
caches.register(_form.cache_clear)


class Staged:
    """A form and its numbers. It holds no array, and is equal to that of a call that differs only in those."""

    __slots__ = ("__weakref__", "form", "function", "numbers", "sources")

    def __init__(self, form: Form, numbers: Sequence[Any]) -> None:
        self.form, self.numbers, self.function, self.sources = form, numbers, form.function, form.sources

    def _identity(self) -> tuple[Any, ...]:
        """As text, since 1 and 1.0 are equal, as are 0.0 and -0.0."""
        form = self.form
        return form.function, form.keywords, form.nodes, *((type(each), repr(each)) for each in self.numbers)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Staged) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"<call of {self.function.__name__}>"

    def bind(self, arrays: Sequence[Any]) -> Arguments:
        """The positional and the named arguments, with anything at all in the arrays' places."""
        return self.form.spelled(self.form.values(arrays, self.numbers))

    def named(self, arrays: Sequence[Any]) -> dict[str, Any]:
        """The same by parameter, without defaults. `xs` is a tuple."""
        form = self.form
        values = form.values(arrays, self.numbers)
        named = dict(zip(form.parameters, values, strict=True))
        if "xs" in named:
            named["xs"] = tuple(value for name, value in zip(form.parameters, values, strict=True) if name == "xs")
        return named

    def __call__(self, arrays: Sequence[Any]) -> Any:
        positional, named = self.bind(arrays)
        return self.function(*positional, **named)

    def prepared(self) -> Callable[[Sequence[Any]], Any]:
        """Quicker to call many times than this is, since the arguments without arrays are made only once."""
        form = self.form
        builders = [rebuilding.builder(each, self.numbers) for each in form.nodes]

        def call(arrays: Sequence[Any]) -> Any:
            positional, named = form.spelled([build(arrays, self.numbers) for build in builders])
            return form.function(*positional, **named)

        return call


class StandIn:
    """An array that a binding makes up, in order to be handed each call that is given it."""

    def __dlpack__(self, **options: Any) -> NoReturn:
        """By which it counts as an array."""
        raise TypeError("a stand-in has no memory")

    __dlpack_device__ = __dlpack__

    def take_over(self, staged: Staged, arrays: Sequence[Any]) -> Any:
        raise NotImplementedError


def walked(walk: Walk, function: Any, values: Sequence[Any], keywords: tuple[str, ...]) -> tuple[Node, ...]:
    return tuple(map(walk.argument, parameters_of(function, len(values), keywords), values))


def form_of(walk: Walk, function: Any, keywords: tuple[str, ...], nodes: tuple[Node, ...]) -> Form:
    return _form(function, keywords, nodes, tuple(walk.sources), tuple(walk.number_sources))


def split(function: Any, positional: Sequence[Any], named: dict[str, Any]) -> tuple[Staged, list[Any]]:
    walk, keywords = Walk(), tuple(named)
    nodes = walked(walk, function, (*positional, *named.values()), keywords)
    return Staged(form_of(walk, function, keywords, nodes), walk.numbers), walk.arrays
