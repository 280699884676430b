/* Inputs, made on the device as a function of the position alone. */
#pragma once
#include "harness/support.h"
#include "operands.h"
#include "operators.cuh"

/* SplitMix64. */
__device__ inline uint64_t random_bits(uint64_t position) {
    uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

/* Integers are random bits, and reals are uniform in [0, 1). */
template <class T> __device__ T random_item(uint64_t i) {
    return static_cast<T>(random_bits(i));
}

template <> __device__ inline __int128 random_item(uint64_t i) {
    return static_cast<unsigned __int128>(random_bits(2 * i)) << 64 | random_bits(2 * i + 1);
}

template <> __device__ inline float random_item(uint64_t i) {
    return (random_bits(i) >> 40) * 0x1p-24f;
}

template <> __device__ inline double random_item(uint64_t i) {
    return (random_bits(i) >> 11) * 0x1p-53;
}

template <> __device__ inline Complex random_item(uint64_t i) {
    return {random_item<float>(2 * i), random_item<float>(2 * i + 1)};
}

/* Uniform scales would soon multiply to zero and forget the early items. With scales of 1 or -1, and shifts that are
 * 64ths in [0, 1), every run of items composes to a random walk that each item and their order affect. Over 2^28 items
 * it stays far below 2^18, so f32 holds it exactly under any grouping. The values do not change the time taken. */
template <> __device__ inline Affine random_item(uint64_t i) {
    uint64_t bits = random_bits(i);
    return {bits & 1 ? -1.0f : 1.0f, (bits >> 58) / 64.0f};
}

/* Likewise exact: the triangle ((s, x), (0, t)) with s and t of 1 or -1, in a basis that fills all four entries. */
template <> __device__ inline Matrix random_item(uint64_t i) {
    Affine top = random_item<Affine>(2 * i);
    double s = top.scale, x = top.shift, t = random_item<Affine>(2 * i + 1).scale;
    return {s - x, x, s - x - t, x + t};
}

template <class T> __global__ void fill_randomly(T *items, int64_t count) {
    int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count)
        items[i] = random_item<T>(i);
}

template <class T, int ARRAYS = 1> void random_inputs(const Operands &on) {
    constexpr int THREADS = 256;
    int64_t count = int64_t{ARRAYS} * on.count;
    fill_randomly<<<(count + THREADS - 1) / THREADS, THREADS, 0, on.stream>>>(on.input<T>(), count);
    check(cudaGetLastError(), "making the input");
}
