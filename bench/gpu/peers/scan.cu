#include "peers/peer.h"
#include "peers/products.cuh"
#include <cub/device/device_scan.cuh>
#include <cuda/std/functional>

using CUB_NS_QUALIFIER::DeviceScan;

template <class T> static PeerCall sum() {
    return {"scan.sum", TYPE_NAME<T>, [](void *scratch, size_t &bytes, const Operands &on) {
                return DeviceScan::ExclusiveSum(scratch, bytes, on.input<T>(), on.output<T>(), on.count, on.stream);
            }};
}

template <template <class> class Op, class T> static PeerCall scan(const char *algorithm, const char *remark = "") {
    PeerFunction function = [](void *scratch, size_t &bytes, const Operands &on) {
        return DeviceScan::ExclusiveScan(scratch, bytes, on.input<T>(), on.output<T>(), Op<T>{}, START<T>, on.count,
                                         on.stream);
    };
    return {algorithm, TYPE_NAME<T>, function, remark};
}

static cudaError_t dot(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceScan::ExclusiveSum(scratch, bytes, products(on), on.output<float>(), on.count, on.stream);
}

static const PeerCalls calls = {
    sum<int8_t>(),
    sum<int16_t>(),
    sum<int32_t>(),
    sum<int64_t>(),
    sum<__int128>(),
    sum<float>(),
    sum<double>(),
    /* ExclusiveSum promotes narrow items to int. A typed plus keeps them narrow, and either may be the faster. */
    scan<cuda::std::plus, int8_t>("scan.sum", " (typed plus)"),
    scan<cuda::std::plus, int16_t>("scan.sum", " (typed plus)"),
    scan<ComplexSum, Complex>("scan.sum"),
    scan<Larger, int8_t>("scan.max"),
    scan<Larger, int16_t>("scan.max"),
    scan<Larger, int32_t>("scan.max"),
    scan<Larger, int64_t>("scan.max"),
    scan<Larger, __int128>("scan.max"),
    scan<Larger, float>("scan.max"),
    scan<Larger, double>("scan.max"),
    scan<LargerMagnitude, Complex>("scan.max"),
    scan<Compose, Affine>("scan.affine"),
    scan<MatrixProduct, Matrix>("scan.matmul"),
    {"scan.dot", TYPE_NAME<float>, dot},
};
