"""Prints every public name of the package, with its parameters and their defaults. `make renew-signatures` keeps that.

Annotations are left out, since Python's versions print them differently.
"""

import enum
import importlib
import inspect
import pkgutil
import sys
from unittest import mock

import warpfold
from warpfold._calls.algorithm import algorithm

PROTOCOLS = {"__call__", "__add__", "__len__", "__getitem__"}


def is_ours(value):
    return value.__module__.partition(".")[0] == "warpfold"


def parameters(function):
    signature = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in signature.parameters.values()]
    return str(inspect.Signature(bare))


def describe_class(name, kind):
    if issubclass(kind, enum.Enum):
        yield from (f"{name}.{key} = {member.value}" for key, member in kind.__members__.items())
        return
    members = {key: value for base in reversed(kind.__mro__) if is_ours(base) for key, value in vars(base).items()}
    constructor = members.get("__init__")
    written = inspect.isfunction(constructor) and is_ours(constructor)
    yield f"class {name}{parameters(constructor) if written else ''}"
    for key in sorted(members):
        if not key.startswith("_") or key in PROTOCOLS:
            yield from describe(f"{name}.{key}", getattr(kind, key))


def describe(name, value):
    if inspect.isclass(value):
        yield from describe_class(name, value)
    elif inspect.ismodule(value) and value.__name__ != name:
        yield from describe_module(name, value)
    elif inspect.isfunction(value) or inspect.ismethod(value) or isinstance(value, algorithm):
        yield name + parameters(value)
    else:
        yield name


def describe_module(name, module):
    for key in sorted(module.__all__):
        yield from describe(f"{name}.{key}", getattr(module, key))


if __name__ == "__main__":
    # No signature depends on these, so the text is the same where they are not installed.
    sys.modules.update({name: mock.MagicMock() for name in ("torch", "torch.autograd", "mpi4py", "mpi4py.MPI")})
    found = [module.name for module in pkgutil.walk_packages(warpfold.__path__, "warpfold.") if "._" not in module.name]
    for name in ["warpfold", *sorted(found)]:
        print(*describe_module(name, importlib.import_module(name)), sep="\n")
