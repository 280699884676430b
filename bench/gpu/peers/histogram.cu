#include "peers/peer.h"
#include "selecting.cuh"
#include <cub/device/device_histogram.cuh>

using CUB_NS_QUALIFIER::DeviceHistogram;

template <class T, int BINS> static PeerCall even() {
    PeerFunction function = [](void *scratch, size_t &bytes, const Operands &on) {
        auto upper = UPPER_BOUND<T>;
        return DeviceHistogram::HistogramEven(scratch, bytes, on.input<T>(), results(on), BINS + 1, decltype(upper){0},
                                              upper, on.count, on.stream);
    };
    return {"histogram." + std::to_string(BINS), TYPE_NAME<T>, function};
}

static cudaError_t uneven(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceHistogram::HistogramRange(scratch, bytes, on.input<float>(0), results(on), UNEVEN_BINS + 1,
                                           on.input<float>(1), on.count, on.stream);
}

static const PeerCalls calls = {
    even<uint8_t, 256>(),   even<float, 256>(),      even<uint32_t, 256>(),
    even<uint32_t, 4096>(), even<uint32_t, 65536>(), {"histogram.edges256", "f32", uneven},
};
