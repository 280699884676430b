/* What both sides sort, and the comparator that neither can see through. */
#pragma once
#include "operands.h"

struct Record {
    uint64_t key, payload[7];
};

template <> inline constexpr const char *TYPE_NAME<uint8_t> = "u8";
template <> inline constexpr const char *TYPE_NAME<uint16_t> = "u16";
template <> inline constexpr const char *TYPE_NAME<uint32_t> = "u32";
template <> inline constexpr const char *TYPE_NAME<uint64_t> = "u64";
template <> inline constexpr const char *TYPE_NAME<Record> = "64B";
/* Keys and values, as two arrays in the input and two in the output. */
inline constexpr const char *PAIRS_NAME = "u32+u32";

// clang-format off
/* The text defines a function `before` over the type `item`. */
#define COMPARATOR_BODY(...)                                                                  \
    static constexpr const char *source = #__VA_ARGS__;                                       \
    static __host__ __device__ __VA_ARGS__                                                    \
    __host__ __device__ bool operator()(const item &x, const item &y) const { return before(x, y); }

template <class item> struct Before {
    COMPARATOR_BODY(bool before(item x, item y) { return x < y; })
};

template <> struct Before<Record> {
    using item = Record;
    COMPARATOR_BODY(bool before(item x, item y) { return x.key < y.key; })
};
// clang-format on

/* The output of top-k. */
struct Top {
    static constexpr int K = 100;
    static constexpr const char *ALGORITHM = "top_k.100";

    int64_t indices[K];
    float items[K];
};
