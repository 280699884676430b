#include "peers/peer.h"
#include "peers/products.cuh"
#include <cub/device/device_reduce.cuh>

using CUB_NS_QUALIFIER::DeviceReduce;

template <class T> static PeerCall sum() {
    return {"reduce.sum", TYPE_NAME<T>, [](void *scratch, size_t &bytes, const Operands &on) {
                return DeviceReduce::Sum(scratch, bytes, on.input<T>(), on.output<T>(), on.count, on.stream);
            }};
}

static cudaError_t dot(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceReduce::Sum(scratch, bytes, products(on), on.output<float>(), on.count, on.stream);
}

/* CUB's reduce needs an operator that commutes, so this does the same work but gives another result. */
static cudaError_t compose(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceReduce::Reduce(scratch, bytes, on.input<Affine>(), on.output<Affine>(), on.count, Compose<Affine>{},
                                START<Affine>, on.stream);
}

static cudaError_t arg_min(void *scratch, size_t &bytes, const Operands &on) {
    float *value = reinterpret_cast<float *>(on.output<char>() + offsetof(Extreme, value));
    return DeviceReduce::ArgMin(scratch, bytes, on.input<float>(), value, on.output<int64_t>(), int64_t{on.count},
                                on.stream);
}

static const PeerCalls calls = {
    sum<int8_t>(),
    sum<int32_t>(),
    sum<int64_t>(),
    sum<float>(),
    {"reduce.dot", TYPE_NAME<float>, dot},
    {"reduce.affine", TYPE_NAME<Affine>, compose, " (out of order)"},
    {"arg_min", TYPE_NAME<float>, arg_min},
};
