/* What both sides need to select, group and count: conditions, and where things lie in the operands. */
#pragma once
#include "keys.cuh"

// clang-format off
/* The text defines a function `passes`. */
#define CONDITION(Name, ...)                                                        \
    struct Name {                                                                   \
        static constexpr const char *source = #__VA_ARGS__;                         \
        static __host__ __device__ __VA_ARGS__                                      \
        __host__ __device__ bool operator()(uint32_t x) const { return passes(x); } \
    }

CONDITION(Odd, bool passes(uint32_t x) { return (x & 1) != 0; });
CONDITION(SecondBit, bool passes(uint32_t x) { return (x & 2) != 0; });
// clang-format on

/* Output arrays lie one after another, each with room for every item. */
inline __host__ __device__ uint32_t *results(const Operands &on, int array = 0) {
    return on.output<uint32_t>() + static_cast<int64_t>(array) * on.count;
}

/* The numbers of results follow the last of `arrays` arrays. */
inline __host__ __device__ int *tallies(const Operands &on, int arrays) {
    return reinterpret_cast<int *>(results(on, arrays));
}

/* Even bins divide the range from 0 to this. */
template <class T> inline constexpr auto UPPER_BOUND = nullptr;
template <> inline constexpr auto UPPER_BOUND<uint8_t> = 256;
template <> inline constexpr auto UPPER_BOUND<uint32_t> = int64_t{1} << 32;
template <> inline constexpr auto UPPER_BOUND<float> = 1.0f;

/* The explicit edges of this many bins follow the samples. */
inline constexpr int UNEVEN_BINS = 256;

/* The ranges to copy, in the order of the output. They follow the input's bytes. */
struct Ranges {
    static constexpr int COUNT = 1 << 20;

    uint8_t *sources[COUNT], *targets[COUNT];
    uint32_t in_offsets[COUNT], out_offsets[COUNT], lengths[COUNT];

    static __host__ __device__ Ranges *of(const Operands &on) {
        return reinterpret_cast<Ranges *>(on.input<uint8_t>(1));
    }
};
