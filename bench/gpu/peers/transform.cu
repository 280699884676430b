/* CUB takes its fastest paths only for operators declared not to look at their arguments' addresses. */
#include "operators.cuh"
#include "peers/peer.h"
#include <cub/device/device_transform.cuh>
#include <cuda/functional>
#include <cuda/std/functional>
#include <cuda/std/tuple>

using CUB_NS_QUALIFIER::DeviceTransform;

static cudaError_t negate(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceTransform::Transform(scratch, bytes, on.input<int8_t>(), on.output<int8_t>(), on.count,
                                      cuda::proclaim_copyable_arguments(cuda::std::negate<int8_t>{}), on.stream);
}

static cudaError_t triad(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceTransform::Transform(scratch, bytes, cuda::std::make_tuple(on.input<float>(0), on.input<float>(1)),
                                      on.output<float>(), on.count, cuda::proclaim_copyable_arguments(Triad<float>{}),
                                      on.stream);
}

static const PeerCalls calls = {
    {"transform.negate", TYPE_NAME<int8_t>, negate},
    {"transform.triad", TYPE_NAME<float>, triad},
};
