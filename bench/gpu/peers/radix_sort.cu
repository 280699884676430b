#include "keys.cuh"
#include "peers/peer.h"
#include <cub/device/device_radix_sort.cuh>

using CUB_NS_QUALIFIER::DeviceRadixSort;

template <class T> static PeerCall keys() {
    return {"radix_sort", TYPE_NAME<T>, [](void *scratch, size_t &bytes, const Operands &on) {
                return DeviceRadixSort::SortKeys(scratch, bytes, on.input<const T>(), on.output<T>(), on.count, 0,
                                                 8 * sizeof(T), on.stream);
            }};
}

static cudaError_t pairs(void *scratch, size_t &bytes, const Operands &on) {
    uint32_t *out = on.output<uint32_t>();
    return DeviceRadixSort::SortPairs(scratch, bytes, on.input<const uint32_t>(0), out, on.input<const uint32_t>(1),
                                      out + on.count, on.count, 0, 32, on.stream);
}

static __global__ void number_items(int64_t *positions, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        positions[i] = i;
}

/* The scratch begins with the positions and with the sorted keys, which nobody wants. */
static cudaError_t arg_sort(void *scratch, size_t &bytes, const Operands &on) {
    constexpr int THREADS = 512;
    const size_t own_bytes = on.count * (sizeof(int64_t) + sizeof(float));
    auto *positions = static_cast<int64_t *>(scratch);
    float *keys = nullptr;
    size_t sort_bytes = 0;
    if (scratch) {
        number_items<<<(on.count + THREADS - 1) / THREADS, THREADS, 0, on.stream>>>(positions, on.count);
        keys = reinterpret_cast<float *>(positions + on.count);
        scratch = keys + on.count;
        sort_bytes = bytes - own_bytes;
    }
    cudaError_t error = DeviceRadixSort::SortPairs(scratch, sort_bytes, on.input<const float>(), keys, positions,
                                                   on.output<int64_t>(), on.count, 0, 32, on.stream);
    bytes = own_bytes + sort_bytes;
    return error;
}

static const PeerCalls calls = {
    keys<uint8_t>(),
    keys<uint16_t>(),
    keys<uint32_t>(),
    keys<uint64_t>(),
    keys<float>(),
    keys<double>(),
    {"radix_sort", PAIRS_NAME, pairs},
    {"arg_sort", TYPE_NAME<float>, arg_sort},
};
