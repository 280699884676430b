#if __has_include(<cub/device/device_topk.cuh>)
#include "keys.cuh"
#include "peers/peer.h"
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <cuda/stream>

using CUB_NS_QUALIFIER::DeviceTopK;

/* CUB offers only a result in no set order, with any choice among ties. */
static cudaError_t largest(void *scratch, size_t &bytes, const Operands &on) {
    using namespace cuda::execution;
    cuda::std::execution::env environment{cuda::stream_ref{on.stream},
                                          require(determinism::not_guaranteed, output_ordering::unsorted)};
    Top *top = on.output<Top>();
    return DeviceTopK::MaxPairs(scratch, bytes, on.input<float>(), &top->items[0], cuda::counting_iterator<int64_t>(0),
                                &top->indices[0], on.count, Top::K, environment);
}

static const PeerCalls calls = {{Top::ALGORITHM, TYPE_NAME<float>, largest, " (unsorted)"}};
#endif
