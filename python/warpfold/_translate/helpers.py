"""C functions that translated code calls.

In a template, $T is the type, $U its unsigned form, $R the type of its parts, $f the suffix of its <math.h> functions
and $N the function's name.
"""

from __future__ import annotations

from warpfold._translate.promotion import PART, UNSIGNED_OF
from warpfold._types import F32, Type

_TEMPLATES = {
    # A divisor of -1 is apart because the least integer divided by it overflows.
    "floor_divide": """$T $N($T a, $T b) {
    if (b == 0 || b == -1)
        return ($T)(($U)a * ($U)b);
    const $T rest = a % b;
    return a / b - (rest != 0 && (rest ^ b) < 0);
}""",
    "modulo": """$T $N($T a, $T b) {
    const $T rest = b == 0 || b == -1 ? 0 : a % b;
    return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}""",
    # These two take magnitudes, for operands that no one type holds.
    "mixed_floor_divide": """$T $N($T a, $T b, bool a_negative, bool b_negative) {
    return b == 0 ? 0 : a_negative == b_negative ? a / b : 0 - a / b - (a % b != 0);
}""",
    "mixed_modulo": """$T $N($T a, $T b, bool a_negative, bool b_negative) {
    const $T rest = b == 0 ? 0 : a % b, size = rest != 0 && a_negative != b_negative ? b - rest : rest;
    return b_negative ? 0 - size : size;
}""",
    "integer_power": """$T $N($T base, $T exponent) {
    $T y = 1;
    for (; exponent != 0; exponent >>= 1, base *= base)
        if (exponent & 1)
            y *= base;
    return y;
}""",
    "gcd": """$T $N($T a, $T b) {
    while (b != 0) {
        const $T rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}""",
    "real_floor_divide": """$T $N($T a, $T b) {
    if (b == 0)
        return a / b;
    const $T rest = fmod$f(a, b);
    const $T near = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0)), whole = floor$f(near);
    return near == 0 ? copysign$f(0, a / b) : near - whole > ($T)0.5 ? whole + 1 : whole;
}""",
    "real_modulo": """$T $N($T a, $T b) {
    const $T rest = fmod$f(a, b);
    return rest == 0 ? copysign$f(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}""",
    # What scaling rounded away decides an apparent tie.
    "round_to_digits": """double $N(double x, double digits) {
    double scale = 1;
    for (int k = 0; k < 309 && k < fabs(digits); k++)
        scale *= 10;
    const double y = digits < 0 ? x / scale : x * scale;
    if (!(fabs(y) < 0x1p53))
        return x;
    const double lost = digits < 0 ? fma(-y, scale, x) : fma(x, scale, -y);
    const double whole = fabs(y - rint(y)) == 0.5 && lost != 0 ? y + copysign(0.5, lost) : rint(y);
    return whole == 0 ? copysign(0, x) : digits < 0 ? whole * scale : whole / scale;
}""",
    # Smith's method, which avoids overflow in the squares.
    "complex_divide": """$T $N($T a, $T b) {
    const bool wide = fabs$f(b.re) >= fabs$f(b.im);
    const $R ratio = wide ? (b.im == 0 ? 0 : b.im / b.re) : b.re / b.im;
    const $R scale = wide ? b.re + b.im * ratio : b.re * ratio + b.im;
    const $T y = {(wide ? a.re + a.im * ratio : a.re * ratio + a.im) / scale,
                  (wide ? a.im - a.re * ratio : a.im * ratio - a.re) / scale};
    return y;
}""",
    "complex_power": """$T $N($T a, $T b) {
    const $R size = hypot$f(a.re, a.im), angle = atan2$f(a.im, a.re);
    const $R length = pow$f(size, b.re) * exp$f(-angle * b.im);
    const $R phase = angle * b.re + (b.im == 0 ? 0 : b.im * log$f(size));
    const $T y = {length * cos$f(phase), length * sin$f(phase)};
    return y;
}""",
    "complex_sqrt": """$T $N($T a) {
    const $R large = sqrt$f(fabs$f(a.re) / 2 + hypot$f(a.re / 2, a.im / 2));
    const $R small = large == 0 ? 0 : fabs$f(a.im) / (2 * large);
    const $T y = {a.re < 0 ? small : large, copysign$f(a.re < 0 ? large : small, a.im)};
    return y;
}""",
}


def suffix(type: Type) -> str:
    return "f" if PART.get(type, type) is F32 else ""


def definition(template: str, type: Type, name: str) -> str:
    text = _TEMPLATES[template].replace("$N", name).replace("$f", suffix(type)).replace("$T", type.c_name)
    text = text.replace("$U", UNSIGNED_OF.get(type, type).c_name).replace("$R", PART.get(type, type).c_name)
    return f"static inline {text}"
