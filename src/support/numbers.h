#pragma once
#include <stdint.h>

static inline int64_t wfi_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t wfi_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t wfi_clamp(int64_t x, int64_t low, int64_t high) {
    return wfi_max(low, wfi_min(x, high));
}

/* For a >= 0 and b > 0; does not overflow. */
static inline int64_t wfi_divide_up(int64_t a, int64_t b) {
    return a / b + (a % b != 0);
}

static inline int64_t wfi_round_up(int64_t a, int64_t multiple) {
    return wfi_divide_up(a, multiple) * multiple;
}

static inline int64_t wfi_gcd(int64_t a, int64_t b) {
    return b ? wfi_gcd(b, a % b) : a;
}

/* For x > 0. */
static inline int wfi_floor_log2(int64_t x) {
    return 63 - __builtin_clzl((uint64_t)x);
}

/* 0 for x <= 1. */
static inline int wfi_ceil_log2(int64_t x) {
    return x > 1 ? wfi_floor_log2(x - 1) + 1 : 0;
}

/* The greatest power of two that is at most `x`, or 1. For x < 2^31. */
static inline int wfi_floor_power_of_two(int64_t x) {
    return 1 << wfi_floor_log2(wfi_max(x, 1));
}
