"""The one path of every call: infer, allocate, run.

A function is written as a *rule*, which takes a `Call` and then the user's arguments. The rule is only ever traced
(`_runtime/tracing.py`). The extension replays the recipe that results, which allocates and runs.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cache, update_wrapper
from importlib import import_module
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from warpfold import _native
from warpfold._calls import vocabulary
from warpfold._calls.call import Call
from warpfold._native import Array
from warpfold._runtime import caches, forks
from warpfold._runtime.recipes import Trace
from warpfold._runtime.tracing import value_of

if TYPE_CHECKING:
    from inspect import Signature

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

Recipes = dict[int, list[_native.Recipe]]

_all_recipes: list[Recipes] = []


def new_recipes() -> Recipes:
    """For a function or a class, which lasts."""
    _all_recipes.append({})
    return _all_recipes[-1]


@caches.register
def clear_caches() -> None:
    for recipes in _all_recipes:
        recipes.clear()


@cache
def _staging() -> Any:
    """It stands above this layer, and only programs that use a framework need it."""
    with forks.lock:
        return import_module("warpfold._staging.hand_over")


def _is_compiling() -> bool:
    return False


def _import_dynamo() -> None:
    global _dynamo
    _dynamo = import_module("warpfold._torch.dynamo")


# The tracer of `torch.compile` takes the lambda for the first function, and runs the second without tracing it.
_is_compiling._torchdynamo_inline = lambda: True  # type: ignore[attr-defined]
_import_dynamo._dynamo_marked_constant = True  # type: ignore[attr-defined]
_dynamo: Any = None


class Inferred(_native.Dispatcher):
    """Calling it follows its `rule`."""

    __slots__ = ("__weakref__",)
    rule: Callable[..., Any]

    @property
    def __signature__(self) -> Signature:
        from inspect import signature

        whole = signature(self.rule)
        return whole.replace(parameters=list(whole.parameters.values())[1:])

    @property
    def __globals__(self) -> dict[str, Any]:
        """Where `typing.get_type_hints` finds the names in the annotations."""
        return self.rule.__globals__

    def _annotate(self) -> None:
        self.__annotations__ = dict(list(self.rule.__annotations__.items())[1:])

    def _vocabulary_for(self, named: dict[str, Any]) -> int | None:
        """None for a part of another function, which keeps that one's."""
        name = self._called()
        return None if name.startswith("_") else vocabulary.of(name, self.rule, named)

    def _called(self) -> str:
        return self.rule.__name__

    def _rule_for(self, call: Call) -> Callable[..., Any]:
        return self.rule

    def _follow_rule(self, call: Call, keywords: tuple[str, ...]) -> Any:
        given = call.trace.arguments
        positional = given[: len(given) - len(keywords)]
        named = dict(zip(keywords, given[len(positional) :], strict=True))
        call.vocabulary = self._vocabulary_for(named)
        try:
            with vocabulary.Using(call.vocabulary):
                return self._rule_for(call)(call, *positional, **named)
        except TypeError as error:
            if error.__traceback__ is None or error.__traceback__.tb_next is not None:
                raise
        try:  # Python's own message would count the Call among the arguments
            self.__signature__.bind(*positional, **named)
        except TypeError as error:
            raise TypeError(f"{self._called()}() {error}") from None

    def _hand_over(self, values: tuple[Any, ...], keywords: tuple[str, ...] | None) -> Any:
        """For the extension, before `_infer`: the result from a framework's binding, or NotImplemented."""
        return NotImplemented

    def _infer(
        self, values: tuple[Any, ...], arrays: tuple[Array | None, ...], keywords: tuple[str, ...] | None
    ) -> _native.Recipe:
        """For the extension, when no recipe suits a call."""
        trace, recipes = Trace(values, arrays), self._recipes
        try:
            call = Call(trace, has_data=True)
            result = self._follow_rule(call, keywords or ())
            return trace.recipe(result, keywords, call.vocabulary, lambda _: recipes.clear())
        finally:
            trace.close()

    def infer(self, *positional: Any, **named: Any) -> Any:
        """What a call would return, with a Sketch for each new array. Any array given may be a Sketch too."""
        trace = Trace((*positional, *named.values()), ())
        try:
            return value_of(self._follow_rule(Call(trace, has_data=False), tuple(named)))
        finally:
            trace.close()


@_native.with_vectorcall
class algorithm(Inferred, Generic[_Arguments, _Result]):
    """A decorator that makes a rule a function."""

    __name__: str
    __qualname__: str

    def __new__(cls, rule: Callable[..., Any]) -> Self:
        return super().__new__(cls, new_recipes())

    def __init__(self, rule: Callable[Concatenate[Call, _Arguments], _Result]) -> None:
        update_wrapper(self, rule, ("__module__", "__name__", "__qualname__", "__doc__"))
        self.rule = rule
        self._has_bindings = rule.__module__.startswith("warpfold._")  # unlike those of `compute` and `mpi`
        self._annotate()

    def __call__(self, *positional: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        """What `torch.compile` takes a call to run. Python itself goes straight to the extension, by vectorcall."""
        if _is_compiling():
            _import_dynamo()
            return _dynamo.call(self, positional, named)  # type: ignore[no-any-return]
        return _native.Dispatcher.__call__(self, *positional, **named)  # type: ignore[no-any-return]

    def _hand_over(self, values: tuple[Any, ...], keywords: tuple[str, ...] | None) -> Any:
        if ("torch" in sys.modules or "jax" in sys.modules) and self._has_bindings:
            return _staging().hand_over(self, values, keywords or ())
        return NotImplemented

    def __get__(self, instance: object, owner: type | None = None) -> algorithm[_Arguments, _Result]:
        """By which `help` and `inspect` know it for a function."""
        return self

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<function {self.__module__}.{self.__name__}>"
