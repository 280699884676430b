"""The user's extensions of Numba: overloads of functions, methods and attributes, intrinsics, and lowering functions.

Numba finds these by itself, and keeps what it has compiled from them. So while an operator is compiled they get empty
caches, and each one that runs is noted, for its captured values to be checked at later calls.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core import entrypoints
from numba.core.compiler_lock import global_compiler_lock

from warpfold._operators.numba.captures import identity, is_users
from warpfold._operators.numba.copies import Copies

_TEMPLATE_MODULES = ("numba.core.typing.templates", "numba.cuda.typing.templates")
_CACHES = ("_impl_cache", "_compiled_overloads", "_inline_overloads", "_overload_cache")
_LIBRARY_FOLDERS = (f"{numba.__path__[0]}/", f"{Path(__file__).parent}/")

# Each function that ran, and whether it generates code by itself, so that what it calls cannot be copied.
Used = dict[FunctionType, bool]


def identities(used: Used) -> list[object]:
    return [identity(function, [], is_low_level) for function, is_low_level in used.items()]


def _templates(base: str) -> list[Any]:
    modules = (sys.modules[name] for name in _TEMPLATE_MODULES if name in sys.modules)
    return [
        each for module in modules for each in getattr(module, base).__subclasses__() if "_impl_cache" in vars(each)
    ]


def _is_builtin(key: object) -> bool:
    """Whether Numba's own code may call it, as `sum` does `operator.add`."""
    return callable(key) and not is_users(key)


class _Renewal:
    def __init__(self, copies: Copies, used: Used, undo: ExitStack) -> None:
        self.copies, self.used, self.undo = copies, used, undo

    def replace(self, owner: Any, name: str, value: object) -> None:
        self.undo.callback(setattr, owner, name, vars(owner)[name])
        setattr(owner, name, value)

    def empty_caches(self, template: Any) -> None:
        for name in _CACHES:
            if name in vars(template):
                self.replace(template, name, {})

    def _implementation(self, chosen: Any) -> Any:
        if isinstance(chosen, tuple):  # with its signature
            return chosen[0], self._implementation(chosen[1])
        if not isinstance(chosen, FunctionType) or not is_users(chosen):
            return chosen
        self.used.setdefault(chosen, False)
        return self.copies.plain(chosen)

    def overload(self, template: Any) -> None:
        chooser = template._overload_func

        @wraps(chooser)
        def choose(*arguments: Any, **keywords: Any) -> Any:
            if is_users(chooser):
                self.used.setdefault(chooser, False)
            return self._implementation(chooser(*arguments, **keywords))

        self.empty_caches(template)
        self.replace(template, "_overload_func", staticmethod(choose))
        self.replace(template, "_strict", False)  # a copy has no annotations to compare
        self.replace(template, "_jit_options", {k: v for k, v in template._jit_options.items() if k != "cache"})

    def intrinsic(self, template: Any) -> None:
        definition = template._definition_func

        @wraps(definition)
        def define(*arguments: Any, **keywords: Any) -> Any:
            self.used[definition] = True
            return definition(*arguments, **keywords)

        self.empty_caches(template)
        self.replace(template, "_definition_func", staticmethod(define))

    def lowerings(self, context: Any) -> None:
        """They run at each use, but Numba keeps the Python that they have it compile."""
        selector = type(context._casts)  # the class that holds every kind
        find: Callable[..., Any] = selector.find

        def find_and_note(*arguments: Any) -> Any:
            found = find(*arguments)
            if isinstance(function := _unwrapped(found), FunctionType) and is_users(function):
                self.used[function] = True
            return found

        self.replace(selector, "find", find_and_note)
        for key in list(context.cached_internal_func):
            if not key[0].co_filename.startswith(_LIBRARY_FOLDERS) and "/numba_cuda/" not in key[0].co_filename:
                del context.cached_internal_func[key]


def _unwrapped(lowering: Any) -> Any:
    """Numba wraps those of attributes."""
    names = lowering.__code__.co_freevars if isinstance(lowering, FunctionType) else ()
    return lowering.__closure__[names.index("real_impl")].cell_contents if "real_impl" in names else lowering


def _lowers_a_builtin(context: Any) -> bool:
    return any(
        _is_builtin(key)
        for key, selector in context._defns.items()
        for _, lowering in selector.versions
        if isinstance(lowering, FunctionType) and is_users(lowering)
    )


@contextmanager
def renewed(copies: Copies, used: Used) -> Iterator[None]:
    """Numba's lock keeps other threads from compiling until all is as it was."""
    with global_compiler_lock, ExitStack() as undo:
        entrypoints.init_all()
        context, renewal = copies.target.context(), _Renewal(copies, used, undo)
        context.refresh()
        overloads = _templates("_OverloadFunctionTemplate")
        own = [each for each in overloads if is_users(each._overload_func) or is_users(each.key)]
        if any(_is_builtin(each.key) for each in own) or _lowers_a_builtin(context):
            renewal.replace(context, "cached_internal_func", {})
            for each in overloads:
                renewal.empty_caches(each)
        for each in own:
            renewal.overload(each)
        for each in _templates("_IntrinsicTemplate"):
            if is_users(each._definition_func):
                renewal.intrinsic(each)
        renewal.lowerings(context)
        yield
