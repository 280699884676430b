"""A call as `torch.compile` meets it. Imported while Dynamo traces, by `algorithm.__call__`.

Dynamo has only descriptions of the arguments, its *variables*. The staging walks those through Dynamo's own reading of
cells, globals and attributes, so that all that an operator captures is guarded. The graph gets `_call_again`, which
makes the same call on the tensors that the later stages trace with.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any

import numpy as np
import torch
from torch._dynamo import variables
from torch._dynamo.comptime import comptime
from torch._dynamo.eval_frame import set_code_exec_strategy
from torch._dynamo.guards import GuardBuilder, install_guard
from torch._dynamo.types import FrameAction, FrameExecStrategy
from torch._dynamo.variables.functions import BaseUserFunctionVariable

from warpfold import _native
from warpfold._arrays import readers, tensors
from warpfold._calls import trial
from warpfold._calls.algorithm import Inferred, algorithm
from warpfold._iterators import postponed
from warpfold._iterators.leaves import _Computed
from warpfold._staging import Staged
from warpfold._staging.staged import form_of, walked
from warpfold._staging.walk import CONSTANT, CONTAINER, MADE, MISSING, Node, Walk
from warpfold._torch import autograd, keys, outlines
from warpfold._torch.outlines import ONLY_VALUES, NumPyScalar


@lru_cache(maxsize=1024)
def _reading(name: str) -> CodeType:
    code: CodeType = eval(f"lambda: {name}").__code__
    return code.replace(co_filename=__file__)


def _has(owner: Any, name: str) -> bool:
    return hasattr(owner, name)


def _get(owner: Any, name: str) -> Any:
    return getattr(owner, name)


def _items(mapping: Any) -> list[tuple[Any, Any]]:
    return list(mapping.items())


def _listed(sequence: Any) -> list[Any]:
    return list(sequence)


class _Variables(Walk):
    """What the staging has found in another way, such as a function's annotations, is not a variable."""

    def __init__(self, translator: Any) -> None:
        super().__init__()
        self.translator = translator

    def _traced(self, function: Any, *arguments: Any) -> Any:
        given = [each if _is_variable(each) else variables.ConstantVariable.create(each) for each in arguments]
        return variables.UserFunctionVariable(function).call_function(self.translator, given, {}).realize()

    def class_of(self, value: Any) -> type:
        kind: type = value.realize().python_type() if _is_variable(value) else type(value)
        if kind is np.ndarray:  # which is also what Dynamo takes a scalar for
            if _example(value).ndim or not (self._source[1] or self._source[0] in ONLY_VALUES):
                raise NotImplementedError("this NumPy array or scalar is not traced: pass a tensor or a Python number")
            return NumPyScalar
        return kind

    def identity(self, value: Any) -> Any:
        value = value.realize() if _is_variable(value) else value
        is_global = type(value) is variables.UserFunctionVariable and not value.fn.__closure__
        return value.fn if is_global else value

    def known(self, value: Any) -> Any:
        if not _is_variable(value):
            return value
        value = value.realize()
        if isinstance(value, variables.SymNodeVariable):
            return value.evaluate_expr(self.translator.output)
        if not isinstance(value, variables.UserDefinedObjectVariable):
            return value.as_python_constant()
        if value.source is not None:
            install_guard(value.source.make_guard(GuardBuilder.ID_MATCH))
        elif not value.is_python_constant():
            raise NotImplementedError(f"a {value.python_type().__name__} must be made outside the compiled function")
        return value.value

    def members(self, sequence: Any) -> Iterable[Any]:
        return self._traced(_listed, sequence).items if _is_variable(sequence) else sequence  # type: ignore[no-any-return]

    def entries(self, mapping: Any) -> dict[Any, Any]:
        if not _is_variable(mapping):
            return mapping  # type: ignore[no-any-return]
        return {self.known(pair.items[0]): pair.items[1] for pair in self._traced(_items, mapping).items}

    def attribute(self, owner: Any, name: str) -> Any:
        if not _is_variable(owner):
            return super().attribute(owner, name)
        if name == "__dict__" and owner.realize().source is None:
            return self._assigned(owner)
        if isinstance(method := owner.realize(), variables.UserMethodVariable):
            function = variables.UserFunctionVariable(method.fn, source=getattr(method, "source_fn", None))
            return {"__func__": function, "__self__": method.obj}[name]
        return self._traced(_get, owner, name) if self.known(self._traced(_has, owner, name)) else MISSING

    def is_array(self, value: Any) -> bool:
        if _native.is_array(getattr(value.realize(), "value", None) if _is_variable(value) else value):
            raise NotImplementedError("only PyTorch's own arrays are traced")
        return False

    def code_and_globals(self, function: Any) -> tuple[CodeType, dict[str, Any]]:
        if _is_variable(function) and isinstance(own := function.realize(), BaseUserFunctionVariable):
            return own.get_code(), own.get_globals()
        return super().code_and_globals(self.known(function))

    def captures(self, function: Any, names: Sequence[str]) -> tuple[dict[str, Any], dict[str, Any]]:
        if not _is_variable(function):
            return super().captures(function, names)
        (code, space), nothing = self.code_and_globals(function), variables.ConstantVariable.create(None)
        keywords = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        frame = function.realize().bind_args(
            self.translator, [nothing] * code.co_argcount, dict.fromkeys(keywords, nothing)
        )
        cells = {name: self.translator.output.side_effects.load_cell(frame[name]) for name in code.co_freevars}
        return cells, {name: self._traced(FunctionType(_reading(name), space)) for name in names if name in space}

    def function_attributes(self, function: Any) -> dict[str, Any]:
        if not _is_variable(function):
            return super().function_attributes(function)
        own = function.realize()
        if isinstance(own, variables.NestedUserFunctionVariable):
            found = {"__defaults__": own.defaults, "__kwdefaults__": own.kwdefaults}
            return {name: each for name, each in found.items() if each is not None} | self._annotations(own)
        found = super().function_attributes(own.fn)
        return {name: each if name == "__annotations__" else self.attribute(own, name) for name, each in found.items()}

    def _annotations(self, nested: Any) -> dict[str, Any]:
        found = nested.annotations if hasattr(nested, "annotations") else self.attribute(nested, "__annotations__")
        found = {} if found is None or found is MISSING else self.known(found)
        if isinstance(found, tuple):  # names and values by turns, as the bytecode has them
            found = dict(zip(found[::2], found[1::2], strict=True))
        return {"__annotations__": found} if found else {}

    def _assigned(self, owner: Any) -> dict[str, Any]:
        """The attributes that the traced code has set."""
        assigned = self.translator.output.side_effects.store_attr_mutations
        return dict(assigned.get(owner.realize(), {})) if _is_variable(owner) else {}

    def _iterator(self, value: Any) -> Node:
        given = self._assigned(value)
        if postponed.NOTE not in given:
            return super()._iterator(value)
        kind, (is_sum, positional, named) = self.class_of(value), given[postponed.NOTE].items
        if len(given) > 1:
            raise NotImplementedError(f"a {kind.__name__} must be made outside the compiled function")
        if issubclass(kind, _Computed) and not self.known(is_sum):  # which packs its numbers
            keywords = {name: self.known(each) for name, each in self.entries(named).items()}
            return super()._iterator(postponed.made(kind, False, tuple(map(self.known, positional.items)), keywords))
        note = (CONSTANT, type, kind), *map(self.node, (is_sum, positional, named))
        return MADE, postponed.made, (CONTAINER, tuple, *note), self.node({})


def _is_variable(value: Any) -> bool:
    return isinstance(value, variables.VariableTracker)


def _example(variable: Any) -> Any:
    if not _is_variable(variable):
        return variable
    proxy = variable.realize().as_proxy()
    return proxy.node.meta["example_value"] if isinstance(proxy, torch.fx.Proxy) else proxy


def _number(operand: Any) -> Any:
    if not isinstance(operand, torch.Tensor):
        return operand
    scalar = NumPyScalar(operand)
    return scalar if tensors.is_followed([operand]) else scalar.kind(operand.item())


def _stage(context: Any) -> None:
    """Sets the locals of `call`."""
    translator = context._i_will_not_complain_if_bc_breaks_InstructionTranslator()
    walk, frame, constant = _Variables(translator), translator.symbolic_locals, variables.ConstantVariable.create
    function, named = walk.known(frame["function"]), walk.entries(frame["named"])
    try:
        if not function._has_bindings:
            raise NotImplementedError("only the functions of `warpfold` itself are traced")
        nodes = walked(walk, function, (*walk.members(frame["positional"]), *named.values()), tuple(named))
        form = form_of(walk, function, tuple(named), nodes)
        if not walk.arrays:
            raise NotImplementedError("a call without a tensor is not traced")
        outlines.outline(
            Staged(form, [_number(_example(each)) for each in walk.numbers]), [*map(_example, walk.arrays)]
        )
    except (NotImplementedError, TypeError, ValueError, IndexError) as error:  # a mistake is raised by the call itself
        frame["refusal"] = constant(f"warpfold.{function.__name__}: {error}")
        return
    frame["key"] = constant(keys.key_of(Staged(form, ())))
    frame["operands"] = variables.TupleVariable(
        [each if _is_variable(each) else constant(each) for each in (*walk.arrays, *walk.numbers)]
    )


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call_again(key: str, *operands: Any) -> Any:
    form = keys.call_of(key).form
    return Staged(form, [*map(_number, operands[len(form.sources) :])])(operands[: len(form.sources)])


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _call_between_graphs(function: Any, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
    return function(*positional, **named)


def call(function: Any, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """Dynamo traces this."""
    key, operands, refusal = "", (), ""
    comptime(_stage)
    if refusal:
        torch._dynamo.graph_break(msg=refusal)
        return _call_between_graphs(function, positional, named)
    results = _call_again(key, *operands)
    return named.get("out") if results is None else results  # an iterator cannot come out of a graph


# Between two graphs, Dynamo would otherwise try to compile the package's own Python.
for _entry in (
    algorithm._hand_over,
    Inferred._infer,
    readers.read_declined,
    trial.check,
    postponed.finish,
    autograd.Warpfold.backward,
):
    set_code_exec_strategy(_entry.__code__, FrameExecStrategy(FrameAction.SKIP, FrameAction.SKIP))
