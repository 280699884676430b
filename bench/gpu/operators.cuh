/* The user types and operators. Each operator is written once: the peers call it, and Warpfold compiles its text.
 * Multiply-adds are spelled out, because nvcc would otherwise fuse them and Warpfold would not. */
#pragma once
#include <cmath>
#include <cstdint>

/* Aligned as CUDA's own complex types are, which lets a peer load one at once. */
struct alignas(8) Complex {
    float re, im;
};

/* The function x -> scale * x + shift. */
struct alignas(8) Affine {
    float scale, shift;
};

/* The rows (a, b) and (c, d). */
struct alignas(16) Matrix {
    double a, b, c, d;
};

/* The initial value that goes with a user operator. */
template <class T> inline constexpr T START = {};
template <> inline constexpr Affine START<Affine> = {1, 0};
template <> inline constexpr Matrix START<Matrix> = {1, 0, 0, 1};

// clang-format off
/* The text defines a function `apply` over the type `item`. */
#define USER_OPERATOR(Name, ...)                                                          \
    template <class item> struct Name {                                                   \
        static constexpr const char *source = #__VA_ARGS__;                               \
        static __host__ __device__ __VA_ARGS__                                            \
        __host__ __device__ item operator()(item x, item y) const { return apply(x, y); } \
    }

USER_OPERATOR(Larger, item apply(item x, item y) { return y > x ? y : x; });
USER_OPERATOR(Product, item apply(item x, item y) { return x * y; });
USER_OPERATOR(Triad, item apply(item x, item y) { return fmaf(3.0f, y, x); });

USER_OPERATOR(ComplexSum, item apply(item x, item y) {
    item sum = {x.re + y.re, x.im + y.im};
    return sum;
});

USER_OPERATOR(LargerMagnitude, item apply(item x, item y) {
    return fmaf(y.re, y.re, y.im * y.im) > fmaf(x.re, x.re, x.im * x.im) ? y : x;
});

USER_OPERATOR(Compose, item apply(item x, item y) {
    item x_then_y = {y.scale * x.scale, fmaf(y.scale, x.shift, y.shift)};
    return x_then_y;
});

USER_OPERATOR(MatrixProduct, item apply(item x, item y) {
    item product = {fma(x.a, y.a, x.b * y.c), fma(x.a, y.b, x.b * y.d),
                    fma(x.c, y.a, x.d * y.c), fma(x.c, y.b, x.d * y.d)};
    return product;
});
// clang-format on
