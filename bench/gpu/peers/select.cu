#include "peers/peer.h"
#include "selecting.cuh"
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>

using namespace CUB_NS_QUALIFIER;

static cudaError_t select_odd(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceSelect::If(scratch, bytes, on.input<uint32_t>(), results(on), tallies(on, 1), on.count, Odd{},
                            on.stream);
}

static cudaError_t three_way(void *scratch, size_t &bytes, const Operands &on) {
    return DevicePartition::If(scratch, bytes, on.input<uint32_t>(), results(on, 0), results(on, 1), results(on, 2),
                               tallies(on, 3), on.count, Odd{}, SecondBit{}, on.stream);
}

static cudaError_t first_of_runs(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceSelect::Unique(scratch, bytes, on.input<uint32_t>(), results(on), tallies(on, 1), on.count, on.stream);
}

static cudaError_t run_length(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceRunLengthEncode::Encode(scratch, bytes, on.input<uint32_t>(), results(on, 0), results(on, 1),
                                         tallies(on, 2), on.count, on.stream);
}

static cudaError_t sum_by_key(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceReduce::ReduceByKey(scratch, bytes, on.input<uint32_t>(0), results(on, 0), on.input<uint32_t>(1),
                                     results(on, 1), tallies(on, 2), cuda::std::plus<>{}, on.count, on.stream);
}

static cudaError_t prefix_by_key(void *scratch, size_t &bytes, const Operands &on) {
    return DeviceScan::ExclusiveSumByKey(scratch, bytes, on.input<uint32_t>(0), on.input<uint32_t>(1), results(on),
                                         on.count, cuda::std::equal_to<>{}, on.stream);
}

static const PeerCalls calls = {
    {"select.half", "u32", select_odd},
    {"select.1pct", "u32", select_odd},
    {"select.99pct", "u32", select_odd},
    {"partition.three_way", "u32", three_way},
    {"unique.16", "u32", first_of_runs},
    {"run_length.1", "u32", run_length},
    {"run_length.16", "u32", run_length},
    {"run_length.1000000", "u32", run_length},
    {"reduce_by_key.1", PAIRS_NAME, sum_by_key},
    {"reduce_by_key.16", PAIRS_NAME, sum_by_key},
    {"reduce_by_key.1000000", PAIRS_NAME, sum_by_key},
    {"scan_by_key.1", PAIRS_NAME, prefix_by_key},
    {"scan_by_key.16", PAIRS_NAME, prefix_by_key},
    {"scan_by_key.1000000", PAIRS_NAME, prefix_by_key},
};
