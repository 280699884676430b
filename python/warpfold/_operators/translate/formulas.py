"""Operations that are made of simpler ones. They are never run, but translated in place like a user's function.

The reals or complex numbers that one is given have one type, of single or double precision. The inverse complex
functions follow W. Kahan, "Branch Cuts for Complex Elementary Functions" (1987).
"""

from __future__ import annotations

import math
from math import atan2, copysign, cos, cosh, exp, hypot, isfinite, isinf, isnan, log, log1p, sin, sinh, sqrt

import numpy as np

# ---- Integers ----


def range_length(start: int, stop: int, step: int) -> int:
    if step > 0:
        return (stop - start - 1) // step + 1 if start < stop else 0
    return (start - stop - 1) // -step + 1 if stop < start else 0


def in_range(x: float, start: int, stop: int, step: int) -> bool:
    return (start <= x < stop if step > 0 else stop < x <= start) and (x - start) % step == 0


def integer_lcm(a: int, b: int) -> int:
    return abs(a) // math.gcd(a, b) * abs(b)


def integer_fmod(a: int, b: int) -> int:
    rest = abs(a) % abs(b)
    return -rest if a < 0 else rest


def integer_reciprocal(x: int) -> int:
    return x if abs(x) == 1 else 0


def integer_sign(x: int) -> int:
    return min(max(x, -1), 1)


def integer_round(x: int, digits: int) -> int:
    if digits >= 0:
        return x
    if digits < -19:
        return 0
    unit: int = 10**-digits
    count, rest = divmod(x, unit)
    return (count + (rest > unit - rest or (rest == unit - rest and count % 2 == 1))) * unit


# ---- Reals ----


def excess(integer: int, x: float) -> float:
    """Has the sign of `integer - x`, for Python's exact comparison of the two."""
    near = float(integer)
    return near - x if near != x else -1 if x >= 2.0**64 else integer - int(x)


def floor_divide(a: float, b: float) -> float:
    if b == 0:
        return a / b
    rest = math.fmod(a, b)
    near = (a - rest) / b - (rest != 0 and (rest < 0) != (b < 0))
    whole: float = np.floor(near)
    return copysign(0, a / b) if near == 0 else whole + 1 if near - whole > 0.5 else whole


def remainder(a: float, b: float) -> float:
    rest = math.fmod(a, b)
    return copysign(0, b) if rest == 0 else rest + b if (rest < 0) != (b < 0) else rest


def _power_of_ten(digits: int) -> float:
    scale = 1.0
    for _ in range(min(abs(digits), 309)):
        scale *= 10
    return scale


def python_round(x: float, digits: int) -> float:
    """Of a float64. What scaling rounded away decides an apparent tie."""
    scale = _power_of_ten(digits)
    y = x / scale if digits < 0 else x * scale
    if not abs(y) < 2.0**53:
        return x
    lost = fma(-y, scale, x) if digits < 0 else fma(x, scale, -y)
    whole: float = y + copysign(0.5, lost) if abs(y - np.rint(y)) == 0.5 and lost != 0 else np.rint(y)
    return copysign(0, x) if whole == 0 else whole * scale if digits < 0 else whole / scale


def fma(a: float, b: float, c: float) -> float:
    """Stands for `math.fma`, which Python has only from 3.13."""
    raise NotImplementedError


def numpy_round(x: float, digits: int) -> float:
    scale = _power_of_ten(digits)
    rounded: float = np.rint(x / scale) * scale if digits < 0 else np.rint(x * scale) / scale
    return rounded


def modf(x: float) -> tuple[float, float]:
    whole = np.trunc(x)
    return copysign(0 if isinf(x) else x - whole, x), whole


def sign(x: float) -> float:
    return 1 if x > 0 else -1 if x < 0 else abs(x)


def heaviside(x: float, at_zero: float) -> float:
    return 1 if x > 0 else 0 if x < 0 else at_zero if x == 0 else x


def degrees(x: float) -> float:
    return x * (180 / math.pi)


def radians(x: float) -> float:
    return x * (math.pi / 180)


def logaddexp(a: float, b: float) -> float:
    if a == b:  # infinities too, whose difference is NaN
        return a + log(2)
    return (a if a > b else b) + log1p(exp(-abs(a - b)))


def logaddexp2(a: float, b: float) -> float:
    if a == b:
        return a + 1
    return (a if a > b else b) + log1p(math.exp2(-abs(a - b))) * (1 / log(2))


def expit(x: float) -> float:
    return 1 / (1 + exp(-x))


def logit(x: float) -> float:
    if 0.3 <= x <= 0.65:  # where the quotient is near 1
        return log1p(2 * x - 1) - log1p(1 - 2 * x)
    return log(x / (1 - x))


def rsqrt(x: float) -> float:
    return 1 / sqrt(x)


def spacing(x: float) -> float:
    return math.nan if isinf(x) else math.nextafter(x, -math.inf if x < 0 else math.inf) - x


def half_nextafter(x: float, towards: float, digits: int, least: float, most: float) -> float:
    """For a 16-bit real in a float32: its type has that many `digits`, and those positive values."""
    if not (x < towards or x > towards):
        return x if x == towards else math.nan
    if x == 0 or isinf(x):
        return copysign(least, towards) if x == 0 else copysign(most, x)
    is_outward, size = (x < towards) == (x > 0), abs(x)
    exponent = math.frexp(size if is_outward else math.nextafter(size, 0))[1]
    step = max(math.ldexp(1, exponent - digits), least)
    return copysign(size + step if is_outward else size - step, x)


# ---- Complex numbers ----


def complex_add(a: complex, b: complex) -> complex:
    return complex(a.real + b.real, a.imag + b.imag)


def complex_subtract(a: complex, b: complex) -> complex:
    return complex(a.real - b.real, a.imag - b.imag)


def complex_multiply(a: complex, b: complex) -> complex:
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def complex_divide(a: complex, b: complex) -> complex:
    """Smith's method, which avoids overflow in the squares."""
    if abs(b.real) >= abs(b.imag):
        if b.real == 0:
            return complex(a.real / abs(b.real), a.imag / abs(b.real))
        ratio = b.imag / b.real
        scale = b.real + b.imag * ratio
        return complex((a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale)
    ratio = b.real / b.imag
    scale = b.real * ratio + b.imag
    return complex((a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale)


def _whole_power(base: complex, exponent: int) -> complex:
    made, rest = base, abs(exponent) - 1
    while rest:
        if rest & 1:
            made *= base
        base, rest = base * base, rest >> 1
    return 1 / made if exponent < 0 else made


def complex_power(a: complex, b: complex) -> complex:
    if b == 0 or a == 0:
        return 1 if b == 0 else 0 if b.real > 0 else complex(math.nan, math.nan)
    if b.imag == 0 and abs(b.real) <= 100 and b.real == np.rint(b.real):
        return _whole_power(a, int(b.real))
    size, angle = abs(a), atan2(a.imag, a.real)
    length = math.pow(size, b.real) * exp(-angle * b.imag)
    phase = angle * b.real + (0 if b.imag == 0 else b.imag * log(size))
    return 0 if length == 0 else complex(length * cos(phase), length * sin(phase))


def _scaled(z: complex, factor: float) -> complex:
    return complex(z.real * factor, z.imag * factor)


def _times_i(z: complex) -> complex:
    return complex(-z.imag, z.real)


def _over_i(z: complex) -> complex:
    return complex(z.imag, -z.real)


def complex_sign(z: complex) -> complex:
    x, y = z.real, z.imag
    if isinf(x) or isinf(y):
        return (
            complex(0 if isinf(y) else copysign(1, x), 0 if isinf(x) else copysign(1, y)) if abs(x) != abs(y) else z - z
        )
    return 0 if z == 0 else complex(x / abs(z), y / abs(z))


def complex_rint(z: complex) -> complex:
    return complex(np.rint(z.real), np.rint(z.imag))


def complex_sqrt(z: complex) -> complex:
    x, y = z.real, z.imag
    if isinf(y):
        return complex(math.inf, y)
    large = sqrt(abs(x) / 2 + hypot(x / 2, y / 2))
    small = 0 if large == 0 else abs(y) / (2 * large)
    return complex(small, copysign(large, y)) if x < 0 else complex(large, copysign(small, y))


def complex_exp(z: complex) -> complex:
    x, y = z.real, z.imag
    if isinf(x) and not isfinite(y):
        return 0 if x < 0 else complex(x, math.nan)
    return complex(exp(x) * cos(y), y if y == 0 else exp(x) * sin(y))


def complex_exp2(z: complex) -> complex:
    return complex_exp(_scaled(z, log(2)))


def complex_expm1(z: complex) -> complex:
    x, y = z.real, z.imag
    return complex(math.expm1(x) * cos(y) - 2 * sin(y / 2) ** 2, exp(x) * sin(y))


def complex_log(z: complex) -> complex:
    x, y, size = z.real, z.imag, abs(z)
    if 0.75 < size < 1.5:  # where rounding the size would lose most of its logarithm
        large, small = max(abs(x), abs(y)), min(abs(x), abs(y))
        return complex(log1p((large - 1) * (large + 1) + small * small) / 2, atan2(y, x))
    return complex(log(size), atan2(y, x))


def complex_log2(z: complex) -> complex:
    return _scaled(complex_log(z), 1 / log(2))


def complex_log10(z: complex) -> complex:
    return _scaled(complex_log(z), 1 / log(10))


def complex_log1p(z: complex) -> complex:
    return complex_log(complex(z.real + 1, z.imag))


def complex_sinh(z: complex) -> complex:
    x, y = z.real, z.imag
    if not isfinite(y) and (x == 0 or isinf(x)):
        return complex(x, math.nan)
    return complex(sinh(x) * cos(y), y if y == 0 else cosh(x) * sin(y))


def complex_cosh(z: complex) -> complex:
    x, y = z.real, z.imag
    if not isfinite(y) and (x == 0 or isinf(x)):
        return complex(math.nan, x) if x == 0 else complex(math.inf, math.nan)
    return complex(cosh(x) * cos(y), y * copysign(1, x) if y == 0 else sinh(x) * sin(y))


def complex_tanh(z: complex) -> complex:
    x, y = z.real, z.imag
    if abs(x) > 20 and (isfinite(y) or isinf(x)):  # where the squares below could overflow
        return complex(copysign(1, x), 2 * sin(2 * y) * exp(-2 * abs(x)) if isfinite(y) else 0)
    scale = sinh(x) ** 2 + cos(y) ** 2
    return complex(x if x == 0 else sinh(x) * cosh(x) / scale, y if y == 0 else sin(y) * cos(y) / scale)


def complex_sin(z: complex) -> complex:
    return _over_i(complex_sinh(_times_i(z)))


def complex_cos(z: complex) -> complex:
    return complex_cosh(_times_i(z))


def complex_tan(z: complex) -> complex:
    return _over_i(complex_tanh(_times_i(z)))


def _is_huge(z: complex) -> bool:
    """So that 1 is nothing beside its square."""
    return abs(z.real) > 1e9 or abs(z.imag) > 1e9


def _log_of_twice(z: complex) -> float:
    return log(hypot(z.real / 2, z.imag / 2)) + log(4)


def complex_arcsinh(z: complex) -> complex:
    x, y = z.real, z.imag
    if _is_huge(z):
        return complex(copysign(_log_of_twice(z), x), atan2(y, abs(x)))
    a, b = complex_sqrt(complex(1 + y, -x)), complex_sqrt(complex(1 - y, x))
    angle = y if y == 0 else atan2(y, a.real * b.real - a.imag * b.imag)
    return complex(math.asinh(a.real * b.imag - b.real * a.imag), angle)


def complex_arccosh(z: complex) -> complex:
    w = complex_arccos(z)
    return complex(abs(w.imag), copysign(w.real, z.imag))


def complex_arctanh(z: complex) -> complex:
    x, y = abs(z.real), z.imag
    if _is_huge(z):
        size = 0 if isinf(x) or isinf(y) else x / abs(z) / abs(z)
        return complex(copysign(size, z.real), y if isnan(y) else copysign(math.pi / 2, y))
    size = 0 if x == 0 else log1p(4 * x / ((1 - x) ** 2 + y * y)) / 4
    return complex(copysign(size, z.real), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2)


def complex_arccos(z: complex) -> complex:
    x, y = z.real, z.imag
    if _is_huge(z):
        return complex(atan2(abs(y), x), -copysign(_log_of_twice(z), y))
    a, b = complex_sqrt(complex(1 - x, -y)), complex_sqrt(complex(1 + x, y))
    angle = math.pi / 2 if x == 0 else 2 * atan2(a.real, b.real)
    return complex(angle, math.asinh(b.real * a.imag - b.imag * a.real))


def complex_arcsin(z: complex) -> complex:
    return _over_i(complex_arcsinh(_times_i(z)))


def complex_arctan(z: complex) -> complex:
    return _over_i(complex_arctanh(_times_i(z)))
