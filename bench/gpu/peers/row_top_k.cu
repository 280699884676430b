#if __has_include(<cub/device/device_batched_topk.cuh>)
#define CUB_DISABLE_TOPK_UNSUPPORTED_ARCH_ASSERT /* rows this long need sm_90; the rest must build for older cards */
#include "peers/peer.h"
#include "segments.cuh"
#include <cub/device/device_batched_topk.cuh>
#include <cuda/iterator>
#include <cuda/stream>

using CUB_NS_QUALIFIER::DeviceBatchedTopK;

template <class T> static auto rows_of(T *items, int length) {
    return cuda::make_strided_iterator(cuda::make_counting_iterator(items), length);
}

static cudaError_t largest_of_rows(void *scratch, size_t &bytes, const Operands &on) {
    using namespace cuda::execution;
    constexpr int LENGTH = RowTops::Of::COLUMNS, K = RowTops::K;
    cuda::std::execution::env environment{
        cuda::stream_ref{on.stream},
        require(determinism::not_guaranteed, tie_break::unspecified, output_ordering::sorted)};
    RowTops *tops = on.output<RowTops>();
    return DeviceBatchedTopK::MaxPairs(scratch, bytes, rows_of(on.input<float>(), LENGTH), rows_of(&tops->items[0], K),
                                       cuda::make_constant_iterator(cuda::counting_iterator<int64_t>(0)),
                                       rows_of(&tops->indices[0], K), cuda::args::constant<LENGTH>{},
                                       cuda::args::constant<K>{}, RowTops::Of::ROWS, environment);
}

static const PeerCalls calls = {{RowTops::ALGORITHM, RowTops::Of::name(), largest_of_rows}};
#endif
