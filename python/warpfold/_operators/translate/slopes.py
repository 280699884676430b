"""The derivatives of mathematical functions. Like formulas.py's, these are never run, but translated in place.

Each has a rule for each of its operands, or None where the derivative is zero. A rule takes the operands, the result
`y` and its cotangent `g`, and gives the derivative times `g`. A function's rule also serves its complex form.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Rule = Callable[..., Any]


def _digamma(x: Any) -> Any:
    """Reflected to the positive numbers, and moved up to where the asymptotic series has a float64's digits."""
    z, passed = np.where(x < 0, 1 - x, x), 0 * x
    for _ in range(10):
        z, passed = z + 1, passed + 1 / z
    s = 1 / (z * z)
    series = s * (1 / 12 - s * (1 / 120 - s * (1 / 252 - s * (1 / 240 - s * (1 / 132 - s * (691 / 32760 - s / 12))))))
    made = np.log(z) - 0.5 / z - series - passed
    return made - math.pi / math.tan(math.pi * (x - np.rint(x))) if x < 0 else made


def _shares(a: float, b: float, unit: float) -> tuple[Any, Any]:
    """Of the terms in `exp(a * unit) + exp(b * unit)`. Equal infinities have half each."""
    lead = np.where((a == b) & np.isinf(a), 0, (a - b) * unit)
    ratio = np.exp(np.where(lead > 0, -lead, lead))  # `abs` would lose the second derivative at a tie
    larger = 1 / (1 + ratio)
    return np.where(lead > 0, larger, ratio * larger), np.where(lead > 0, ratio * larger, larger)


def _over_square(x: float, other: float) -> Any:
    """`x / (x**2 + other**2)`, without overflow, and 0 at the origin."""
    size = np.hypot(x, other)
    return np.where(size == 0, 0, x / size / size)


_REMAINDER = (lambda a, b, y, g: g, lambda a, b, y, g: -g * np.rint((a - y) / b))

RULES: dict[str, tuple[Rule | None, ...]] = {
    "acos": (lambda x, y, g: -g / np.sqrt((1 - x) * (1 + x)),),
    "acosh": (lambda x, y, g: g / (np.sqrt(x - 1) * np.sqrt(x + 1)),),
    "asin": (lambda x, y, g: g / np.sqrt((1 - x) * (1 + x)),),
    "asinh": (lambda x, y, g: g / np.cosh(y),),
    "atan": (lambda x, y, g: g / (1 + x * x),),
    "atan2": (lambda a, b, y, g: g * _over_square(b, a), lambda a, b, y, g: -g * _over_square(a, b)),
    "atanh": (lambda x, y, g: g / ((1 - x) * (1 + x)),),
    "cbrt": (lambda x, y, g: g / (3 * y * y),),
    "copysign": (lambda a, b, y, g: np.where(a == 0, 0, np.where(y == a, g, -g)), None),
    "cos": (lambda x, y, g: -g * np.sin(x),),
    "cosh": (lambda x, y, g: g * np.sinh(x),),
    "divide": (lambda a, b, y, g: g / b, lambda a, b, y, g: -(g / b) * y),
    "erf": (lambda x, y, g: g * (2 / math.pi**0.5) * np.exp(-x * x),),
    "erfc": (lambda x, y, g: g * (-2 / math.pi**0.5) * np.exp(-x * x),),
    "exp": (lambda x, y, g: g * y,),
    "exp2": (lambda x, y, g: g * y * math.log(2),),
    "expit": (lambda x, y, g: g * y * (1 - y),),
    "expm1": (lambda x, y, g: g * np.exp(x),),
    "fabs": (lambda x, y, g: np.where(x == 0, 0, g * np.where(x > 0, 1, np.where(x < 0, -1, x))),),
    "fma": (lambda a, b, c, y, g: g * b, lambda a, b, c, y, g: g * a, lambda a, b, c, y, g: g),
    "fmod": _REMAINDER,
    "fraction": (lambda x, y, g: math.ldexp(g, -math.frexp(x)[1]),),
    "hypot": (lambda a, b, y, g: np.where(y == 0, 0, g * (a / y)), lambda a, b, y, g: np.where(y == 0, 0, g * (b / y))),
    "ldexp": (lambda x, n, y, g: math.ldexp(g, n), None),
    "lgamma": (lambda x, y, g: g * _digamma(x),),
    "log": (lambda x, y, g: g / x,),
    "log10": (lambda x, y, g: g / x * (1 / math.log(10)),),
    "log1p": (lambda x, y, g: g / (1 + x),),
    "log2": (lambda x, y, g: g / x * (1 / math.log(2)),),
    "logaddexp": (lambda a, b, y, g: g * _shares(a, b, 1)[0], lambda a, b, y, g: g * _shares(a, b, 1)[1]),
    "logaddexp2": (
        lambda a, b, y, g: g * _shares(a, b, math.log(2))[0],
        lambda a, b, y, g: g * _shares(a, b, math.log(2))[1],
    ),
    "logit": (lambda x, y, g: g / (x * (1 - x)),),
    "pow": (
        lambda a, b, y, g: np.where((b == 0) & ~np.isfinite(1 / a), 0, g * b * a ** (b - 1)),
        lambda a, b, y, g: np.where((a == 0) & (b.real >= 0), 0, g * y * np.log(a)),
    ),
    "remainder": _REMAINDER,
    "rsqrt": (lambda x, y, g: -0.5 * g * (y / x),),
    "sin": (lambda x, y, g: g * np.cos(x),),
    "sinh": (lambda x, y, g: g * np.cosh(x),),
    "sqrt": (lambda x, y, g: g / (2 * y),),
    "tan": (lambda x, y, g: g * (1 + y * y),),
    "tanh": (lambda x, y, g: g * (1 - y * y),),
    "tgamma": (lambda x, y, g: g * y * _digamma(x),),
    **dict.fromkeys(("ceil", "floor", "rint", "trunc"), (None,)),
    **dict.fromkeys(("floor_divide", "numpy_round", "python_round"), (None, None)),
}
WITHOUT_RULE = ("half_nextafter", "spacing")  # formulas whose steps would give a derivative that means nothing


def rule_name(function: str) -> str:
    """For a formula, or a function of <math.h>."""
    name = function.removeprefix("complex_").replace("arc", "a")
    return "pow" if name == "power" else name
