"""Recognises the functions of other libraries, without importing any."""

from __future__ import annotations

import sys

_ATOMIC_MODULE = "warpfold._operators.translate.atomic"
_FORMULAS = "warpfold._operators.translate.formulas"
_DERIVATIVES = "warpfold._operators.derivatives"
_OWN_NAMES = ("builtins", "math", "cmath", "numpy", "operator")
# Their functions mean what NumPy's of the same name do, or else scipy.special's.
_LIKE_NUMPY = (
    *("torch", "torch.special", "torch.nn.functional", "cupy", "cupyx.scipy.special", "scipy.special"),
    *("jax.numpy", "jax.nn", "jax.scipy.special"),
)
# These give other values than NumPy's of the same name.
_UNLIKE_NUMPY = {"torch": ("angle", "heaviside", "reciprocal", "sign"), "jax.numpy": ("reciprocal",)}
SYNONYMS = {
    **{name: f"arc{name[1:]}" for name in ("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh")},
    "sub": "subtract", "mul": "multiply", "div": "divide", "true_divide": "divide", "pow": "power",
    "mod": "remainder", "neg": "negative", "abs": "absolute", "conj": "conjugate", "fix": "trunc",
    "lt": "less", "le": "less_equal", "eq": "equal", "ne": "not_equal", "ge": "greater_equal", "gt": "greater",
    "bitwise_not": "invert", "bitwise_invert": "invert", "clamp": "clip", "sigmoid": "expit", "around": "round",
    "bitwise_left_shift": "left_shift", "bitwise_right_shift": "right_shift", "min": "minimum", "max": "maximum",
}  # fmt: skip


def _is_in(module: str, name: str, value: object) -> bool:
    return getattr(sys.modules.get(module), "__dict__", {}).get(name) is value


def numpy_name(value: object) -> str | None:
    """What NumPy or scipy.special calls a function of PyTorch, JAX, CuPy or SciPy."""
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return None
    name = name.removeprefix("special_").removeprefix("cupyx_scipy_").removeprefix("cupy_")
    if any(_is_in(module, name, value) for module in _LIKE_NUMPY):
        is_reduction = name in ("min", "max") and not _is_in("torch", name, value)
        return name if is_reduction else SYNONYMS.get(name, name)
    return None


def library_name(value: object) -> str | None:
    """Such as "math.sin". The module of a function that `numpy_name` knows is called "namesake"."""
    name, module = getattr(value, "__name__", None), getattr(value, "__module__", None)
    if not isinstance(name, str):
        return None
    if module == _FORMULAS and name == "fma":
        return "math.fma"
    if module == _DERIVATIVES and name in ("pullback", "pull_back"):
        return f"derivatives.{name}"
    is_numbas = isinstance(module, str) and module.startswith("numba")
    if module == _ATOMIC_MODULE or (is_numbas and getattr(value, "__qualname__", "") == f"atomic.{name}"):
        return f"atomic.{name}"
    for library in _OWN_NAMES:
        if _is_in(library, name, value):
            return f"{library}.{name}"
    for library, names in _UNLIKE_NUMPY.items():
        if name in names and _is_in(library, name, value):
            return f"{library}.{name}"
    found = numpy_name(value)
    return found and f"namesake.{found}"
