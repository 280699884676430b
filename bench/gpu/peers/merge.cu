#include "keys.cuh"
#include "peers/peer.h"
#include <cub/device/device_merge.cuh>
#include <cub/device/device_merge_sort.cuh>

using CUB_NS_QUALIFIER::DeviceMerge;
using CUB_NS_QUALIFIER::DeviceMergeSort;

template <class T> static PeerCall sort_keys() {
    return {"merge_sort", TYPE_NAME<T>, [](void *scratch, size_t &bytes, const Operands &on) {
                return DeviceMergeSort::StableSortKeysCopy(scratch, bytes, on.input<T>(), on.output<T>(), on.count,
                                                           Before<T>{}, on.stream);
            }};
}

/* CUB has no copying sort of pairs that promises to be stable. */
static cudaError_t sort_pairs(void *scratch, size_t &bytes, const Operands &on) {
    uint32_t *out = on.output<uint32_t>();
    return DeviceMergeSort::SortPairsCopy(scratch, bytes, on.input<uint32_t>(0), on.input<uint32_t>(1), out,
                                          out + on.count, on.count, Before<uint32_t>{}, on.stream);
}

static cudaError_t merge_halves(void *scratch, size_t &bytes, const Operands &on) {
    uint32_t *in = on.input<uint32_t>();
    const int half = on.count / 2;
    return DeviceMerge::MergeKeys(scratch, bytes, in, half, in + half, half, on.output<uint32_t>(), Before<uint32_t>{},
                                  on.stream);
}

static const PeerCalls calls = {
    sort_keys<uint32_t>(),
    sort_keys<uint64_t>(),
    sort_keys<Record>(),
    {"merge_sort", PAIRS_NAME, sort_pairs},
    {"merge", TYPE_NAME<uint32_t>, merge_halves},
};
