#include "peers/peer.h"
#include "segments.cuh"
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/version.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

using namespace CUB_NS_QUALIFIER;

template <class Lengths> static PeerCall reduce() {
    return {"segmented_reduce", Lengths::name(), [](void *scratch, size_t &bytes, const Operands &on) {
                return DeviceSegmentedReduce::Sum(scratch, bytes, on.input<uint32_t>(), on.output<uint32_t>(),
                                                  segment_count<Lengths>(), offsets_in(on), offsets_in(on) + 1,
                                                  on.stream);
            }};
}

template <class Lengths> static PeerCall sort() {
    return {"segmented_sort", Lengths::name(), [](void *scratch, size_t &bytes, const Operands &on) {
                return DeviceSegmentedSort::SortKeys(scratch, bytes, on.input<uint32_t>(), on.output<uint32_t>(),
                                                     on.count, segment_count<Lengths>(), offsets_in(on),
                                                     offsets_in(on) + 1, on.stream);
            }};
}

struct RowOffset {
    int columns;

    __host__ __device__ int operator()(int row) const {
        return row * columns;
    }
};

static auto row_offsets(int columns) {
    return THRUST_NS_QUALIFIER::make_transform_iterator(THRUST_NS_QUALIFIER::counting_iterator<int>(0),
                                                        RowOffset{columns});
}

/* By their length alone, where CUB has that form. */
template <class Of> static PeerCall reduce_rows() {
    return {"reduce.rows", Of::name(), [](void *scratch, size_t &bytes, const Operands &on) {
#if CUB_VERSION >= 300100
                return DeviceSegmentedReduce::Sum(scratch, bytes, on.input<float>(), on.output<float>(), Of::ROWS,
                                                  Of::COLUMNS, on.stream);
#else
                const auto offsets = row_offsets(Of::COLUMNS);
                return DeviceSegmentedReduce::Sum(scratch, bytes, on.input<float>(), on.output<float>(), Of::ROWS,
                                                  offsets, offsets + 1, on.stream);
#endif
            }};
}

static const PeerCalls calls = {FOR_RAGGED_SHAPES(reduce), FOR_RAGGED_SHAPES(sort), FOR_MATRICES(reduce_rows)};

#if __has_include(<cub/device/device_segmented_scan.cuh>)
#include <cub/device/device_segmented_scan.cuh>

template <class Lengths> static PeerCall scan() {
    return {"segmented_scan", Lengths::name(), [](void *scratch, size_t &bytes, const Operands &on) {
                return DeviceSegmentedScan::ExclusiveSegmentedSum(
                    scratch, bytes, on.input<uint32_t>(), on.output<uint32_t>(), offsets_in(on), offsets_in(on) + 1,
                    segment_count<Lengths>(), on.stream);
            }};
}

template <class Of> static PeerCall scan_rows() {
    return {"scan.rows", Of::name(), [](void *scratch, size_t &bytes, const Operands &on) {
                const auto offsets = row_offsets(Of::COLUMNS);
                return DeviceSegmentedScan::InclusiveSegmentedSum(scratch, bytes, on.input<float>(), on.output<float>(),
                                                                  offsets, offsets + 1, Of::ROWS, on.stream);
            }};
}

static const PeerCalls newer_calls = {FOR_RAGGED_SHAPES(scan), FOR_MATRICES(scan_rows)};
#endif
