/* The distributions of keys. Each gives the item at position `i` of `count`, a power of two. */
#pragma once
#include "harness/inputs.cuh"
#include "keys.cuh"

template <> __device__ inline Record random_item(uint64_t i) {
    Record record = {random_bits(8 * i), {}};
    for (int word = 0; word < 7; word++)
        record.payload[word] = random_bits(8 * i + 1 + word);
    return record;
}

/* The item of rank `i` among `count` random ones, without a sort: the range of values is cut once for each bit of `i`,
 * about its middle, with the variance that the median of so many random items has. */
template <class T> __device__ T ranked_item(int i, int count, uint64_t seed) {
    constexpr int MIDDLE = 1 << 23;
    uint64_t low = 0, width = UINT64_MAX, node = 1;
    for (int items = count; items > 1; items /= 2) {
        int noise = static_cast<int>(random_bits(seed << 32 | node) >> 40) - MIDDLE;
        uint64_t cut = MIDDLE + static_cast<int>(noise * sqrtf(3.0f / (items + 1)));
        uint64_t below = __umul64hi(width, cut << 40);
        bool above = i & items / 2;
        low += above ? below : 0;
        width = above ? width - below : below;
        node = 2 * node + above;
    }
    return low >> (64 - 8 * sizeof(T));
}

template <class T> struct Uniform {
    static constexpr const char *SUFFIX = "";
    static __device__ T item(int i, int) {
        return random_item<T>(i);
    }
};

template <class T> struct Narrow {
    static constexpr const char *SUFFIX = "<2^20";
    static __device__ T item(int i, int) {
        return random_bits(i) >> 44;
    }
};

template <class T> struct Sorted {
    static constexpr const char *SUFFIX = ".sorted";
    static __device__ T item(int i, int count) {
        return ranked_item<T>(i, count, 0);
    }
};

template <class T> struct Reversed {
    static constexpr const char *SUFFIX = ".reversed";
    static __device__ T item(int i, int count) {
        return ranked_item<T>(count - 1 - i, count, 0);
    }
};

template <class T> struct Equal {
    static constexpr const char *SUFFIX = ".equal";
    static __device__ T item(int, int) {
        return random_item<T>(0);
    }
};

template <class T> struct Few {
    static constexpr const char *SUFFIX = ".few";
    static __device__ T item(int i, int) {
        return random_item<T>(random_bits(i) % 16);
    }
};

/* Of 2^20 random values, the r-th has a share of log2(1 + 1 / r) / 20: Zipf's law with the exponent 1. */
template <class T> struct Zipf {
    static constexpr const char *SUFFIX = ".zipf";
    static __device__ T item(int i, int) {
        return random_item<T>(static_cast<uint64_t>(exp2(20 * random_item<double>(i))));
    }
};

template <class T> struct SortedHalves {
    static __device__ T item(int i, int count) {
        return ranked_item<T>(i % (count / 2), count / 2, i / (count / 2));
    }
};

template <class T> struct Positions {
    static __device__ T item(int i, int) {
        return i;
    }
};

template <template <class> class Keys, class T> __global__ void fill_keys(T *items, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        items[i] = Keys<T>::item(i, count);
}

template <template <class> class Keys, class T, int ARRAY = 0> void key_inputs(const Operands &on) {
    constexpr int THREADS = 256;
    fill_keys<Keys><<<(on.count + THREADS - 1) / THREADS, THREADS, 0, on.stream>>>(on.input<T>(ARRAY), on.count);
    check(cudaGetLastError(), "making the input");
}
