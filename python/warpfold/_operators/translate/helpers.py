"""C functions that printed code calls.

In a template, $T is the type of the first argument, $U that of the second, $f the suffix of $T's <math.h> functions
and $N the function's name. What is C++ is compiled for a GPU.
"""

from __future__ import annotations

from warpfold._arrays.item_types import F32, U64, Type

_TEMPLATES = {
    "integer_power": """$T $N($T base, $U exponent) {
    $T y = 1;
    for (; exponent != 0; exponent >>= 1, base *= base)
        if (exponent & 1)
            y *= base;
    return y;
}""",
    "power_overflows": """bool $N($T base, $U exponent) {
    if (base < 2)
        return false;
    for ($T room = ~($T)0; exponent != 0; exponent--)
        if ((room /= base) == 0)
            return true;
    return false;
}""",
    "product_overflows": """bool $N($T a, $T b) {
    return a != 0 && b > ~($T)0 / a;
}""",
    "high_product": """$T $N($T a, $T b) {
    return ($T)((wf_i128)a * b >> 64);
}""",
    # Whether it is at least 2**63 and below 2**64. The next products with that top bit are 1.5 * 2**64 and more, so an
    # estimate decides, in a third of the steps that a GPU takes over the high word.
    "product_is_large": """bool $N($T a, $T b) {
#ifdef __cplusplus
    const float estimate = (float)a * (float)b;
    return (($T)((uint64_t)a * (uint64_t)b) < 0) & (estimate > 0) & (estimate < 0x1.4p64F);
#else
    return (wf_i128)a * b >> 63 == 1;
#endif
}""",
    "add_may_overflow": """bool $N($T a, $T b) {
#ifdef __cplusplus
    const $T sum = ($T)((uint64_t)a + (uint64_t)b);
    return ((a ^ sum) & (b ^ sum)) < 0;
#else
    return __builtin_add_overflow(a, b, &a);
#endif
}""",
    "sub_may_overflow": """bool $N($T a, $T b) {
#ifdef __cplusplus
    return ((a ^ b) & (a ^ ($T)((uint64_t)a - (uint64_t)b))) < 0;
#else
    return __builtin_sub_overflow(a, b, &a);
#endif
}""",
    # A GPU takes many steps over the high word of a product, so it vouches only for factors of 32 bits.
    "mul_may_overflow": """bool $N($T a, $T b) {
#ifdef __cplusplus
    return a != (int32_t)a || b != (int32_t)b;
#else
    return __builtin_mul_overflow(a, b, &a);
#endif
}""",
    "rarely": """bool $N(bool condition) {
    return __builtin_expect(condition, false);
}""",
    # A second branch would cost a GPU more than it saves.
    "needs_full_check": """bool $N(bool is_outside) {
#ifdef __cplusplus
    return true;
#else
    return __builtin_expect(is_outside, false);
#endif
}""",
    "on_cpu": """bool $N(bool condition) {
#ifdef __cplusplus
    return false;
#else
    return condition;
#endif
}""",
    "gcd": """$T $N($T a, $T b) {
    while (b != 0) {
        const $T rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}""",
    # A CPU is slow to convert. Adding a large power of two drops the bits that a float16 lacks, and scaling overflows.
    "round_to_f16": """float $N(float x) {
#ifdef __cplusplus
    return wf_f16_to_f32(wf_f32_to_f16(x));
#else
    const int32_t exponent = wf_f32_bits(x) & 0x7F800000, least = (127 - 14) << 23, most = (127 + 16) << 23;
    const int32_t normal = exponent < least ? least : exponent;
    const float large = wf_f32_from_bits((normal > most ? most : normal) + (13 << 23));
    return copysignf((fabsf(x) + large - large) * 0x1p112F * 0x1p-112F, x);
#endif
}""",
    "fraction": """$T $N($T x) {
    int exponent;
    return frexp$f(x, &exponent);
}""",
    "exponent": """int $N($T x) {
    int exponent = 0;
    frexp$f(x, &exponent);
    return isfinite(x) ? exponent : 0;
}""",
    # Thousands of a GPU's threads that retried at once would only queue swaps that are bound to fail.
    # Long sleeps end together, on a tick of the timer, so each warp takes its own number of short ones.
    "back_off": """$T $N($T nanoseconds) {
#ifdef __cplusplus
    const uint32_t chance = ((wf_block() * 32 + wf_thread() / 32 + 1) * 0x9E3779B1U + nanoseconds) * 0x85EBCA6BU >> 8;
    for (uint32_t naps = chance % (nanoseconds / 256 + 1); naps; naps--)
        wf_sleep(256);
#endif
    return nanoseconds < 1000000 ? nanoseconds + nanoseconds / 4 + 64 : nanoseconds;
}""",
    # A GPU swaps only whole words. The other bytes get what they hold at that instant.
    "narrow_cas": """$T $N($T expected, $T desired, $T *address) {
#ifdef __cplusplus
    uint32_t *word = (uint32_t *)((uintptr_t)address & ~(uintptr_t)3);
    const uint32_t shift = 8 * ((uintptr_t)address & 3), change = (uint32_t)(expected ^ desired) << shift;
    for (uint32_t delay = 0;; delay = back_off_u32(delay)) {
        const uint32_t before = *(volatile uint32_t *)word;
        if (($T)(before >> shift) != expected)
            return ($T)(before >> shift);
        if (wf_atomic_cas_u32(word, before, before ^ change) == before)
            break;
    }
#else
    __atomic_compare_exchange_n(address, &expected, desired, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
#endif
    return expected;
}""",
}
_SPECIAL = {
    ("product_overflows", U64): """bool $N($T a, $T b) {
    return (wf_u128)a * b >> 64 != 0;
}""",
}


def suffix(type: Type) -> str:
    return "f" if type is F32 else ""


def definition(template: str, first: Type, second: Type) -> tuple[str, str] | None:
    """The function's name and its text, if it is one of these."""
    text = _SPECIAL.get((template, first)) or _TEMPLATES.get(template)
    if text is None:
        return None
    name = f"{template}_{first.kind}" + f"_{second.kind}" * (second is not first)
    text = text.replace("$N", name).replace("$f", suffix(first)).replace("$T", first.c_name)
    return name, f"static inline {text.replace('$U', second.c_name)}"
