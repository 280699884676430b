#include "peers/peer.h"
#include "selecting.cuh"
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_memcpy.cuh>
#include <cuda/std/functional>

using namespace CUB_NS_QUALIFIER;

static cudaError_t differences(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceAdjacentDifference::SubtractLeftCopy(scratch, bytes, on.input<uint32_t>(), results(on), on.count,
                                                      cuda::std::minus<>{}, on.stream);
}

static cudaError_t copy_ranges(void *scratch, size_t &bytes, const Operands &on) {
    Ranges *ranges = Ranges::of(on);
    return DeviceMemcpy::Batched(scratch, bytes, &ranges->sources[0], &ranges->targets[0], &ranges->lengths[0],
                                 Ranges::COUNT, on.stream);
}

static const PeerCalls calls = {
    {"adjacent_difference", "u32", differences},
    {"copy_ranges", "u8", copy_ranges},
};

#if __has_include(<cub/device/device_find.cuh>)
#include <cub/device/device_find.cuh>

static cudaError_t find_odd(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceFind::FindIf(scratch, bytes, on.input<uint32_t>(), on.output<int>(), Odd{}, on.count, on.stream);
}

static const PeerCalls newer_calls = {{"find.middle", "u32", find_odd}};
#endif
