/* These rows have no check of their own, so their output must equal Thrust's, in length too. */
#include "harness/describe.h"
#include "harness/each.cuh"
#include "harness/inputs.cuh"
#include "harness/row.h"
#include "keys.cuh"
#include "sets.h"

/* Item i of either half is (4 * i + r) / 3, for a random r below 4. So some keys repeat, and 5 in 9 have a partner. */
struct OverlappingKeys {
    int half;

    __device__ uint32_t operator()(int i) const {
        return (4 * uint32_t(i % half) + random_bits(i) % 4) / 3;
    }
};
constexpr double PAIRED = 5.0 / 9;

struct Position {
    __device__ uint32_t operator()(int i) const {
        return i;
    }
};

template <bool HAS_VALUES> static void overlapping_halves(const Operands &on) {
    make_each(on, on.input<uint32_t>(), on.count, OverlappingKeys{on.count / 2});
    if (HAS_VALUES)
        make_each(on, on.input<uint32_t>(1), on.count, Position{});
}

/* Outside the output, since Thrust gives its count to the host. */
__device__ int result_count;

template <SetOperation OPERATION, bool HAS_VALUES> static Call of_halves(wf_scope *scope, const Operands &on) {
    constexpr uint32_t ALGORITHMS[] = {WF_ALGORITHM_SET_UNION, WF_ALGORITHM_SET_INTERSECTION,
                                       WF_ALGORITHM_SET_DIFFERENCE, WF_ALGORITHM_SET_SYMMETRIC_DIFFERENCE};
    const int half = on.count / 2;
    void *count;
    check(cudaGetSymbolAddress(&count, result_count), "finding the count");
    wf_set_args args = {sizeof args, ALGORITHMS[OPERATION], on.stream};
    args.in = array_of(scope, on.input<uint32_t>(), half);
    args.other = array_of(scope, on.input<uint32_t>() + half, half);
    args.out = output_array<uint32_t>(scope, on);
    args.out_count = array_of(scope, static_cast<int *>(count), 1);
    if (HAS_VALUES) {
        args.in_values = array_of(scope, on.input<uint32_t>(1), half);
        args.other_values = array_of(scope, on.input<uint32_t>(1) + half, half);
        args.out_values = array_of(scope, on.output<uint32_t>() + on.count, on.count);
    }
    return call_of(args);
}

template <SetOperation OPERATION, bool HAS_VALUES> static Benchmark set_row() {
    constexpr double KEPT[] = {1 - PAIRED / 2, PAIRED / 2, (1 - PAIRED) / 2, 1 - PAIRED}; /* of all the items */
    constexpr size_t BYTES = HAS_VALUES ? 8 : 4;
    const Benchmark benchmark = {SET_NAMES[OPERATION],
                                 HAS_VALUES ? PAIRS_NAME : TYPE_NAME<uint32_t>,
                                 {20, 26},
                                 BYTES,
                                 BYTES,
                                 0,
                                 overlapping_halves<HAS_VALUES>,
                                 of_halves<OPERATION, HAS_VALUES>,
                                 nullptr,
                                 Scratch::GIVEN};
    return benchmark.moving({4 + (BYTES - 4) * KEPT[OPERATION], BYTES * KEPT[OPERATION]});
}

static const Benchmarks benchmarks = {
    set_row<SET_UNION, false>(),
    set_row<SET_UNION, true>(),
    set_row<SET_INTERSECTION, false>(),
    set_row<SET_INTERSECTION, true>(),
    set_row<SET_DIFFERENCE, false>(),
    set_row<SET_DIFFERENCE, true>(),
    set_row<SET_SYMMETRIC_DIFFERENCE, false>(),
    set_row<SET_SYMMETRIC_DIFFERENCE, true>(),
};
