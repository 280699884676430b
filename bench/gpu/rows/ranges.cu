/* Adjacent difference, repeat and the copy of ranges. */
#include "harness/describe.h"
#include "harness/each.cuh"
#include "harness/inputs.cuh"
#include "harness/row.h"
#include "selecting.cuh"
#include <numeric>
#include <random>

static Call differences(wf_scope *scope, const Operands &on) {
    wf_adjacent_difference_args args = {WF_ADJACENT_DIFFERENCE, on.stream};
    args.in = input_array<uint32_t>(scope, on);
    args.out = output_array<uint32_t>(scope, on);
    return call_of(args);
}

struct IsDifference {
    Operands on;

    __device__ bool operator()(int i) const {
        const uint32_t *in = on.input<uint32_t>();
        return results(on)[i] == in[i] - (i ? in[i - 1] : 0);
    }
};

static void verify_differences(const Operands &on) {
    require_each(on, on.count, IsDifference{on}, "the difference is wrong at item");
}

/* The row's count is that of the results. The lengths follow the items to repeat. */
constexpr int REPEATS = 16;

static Operands before_repeating(Operands on) {
    on.count /= REPEATS;
    return on;
}

struct RepeatLength {
    __device__ uint32_t operator()(int) const {
        return REPEATS;
    }
};

static void items_and_lengths(const Operands &on) {
    const Operands before = before_repeating(on);
    random_inputs<uint32_t>(before);
    make_each(on, before.input<uint32_t>(1), before.count, RepeatLength{});
}

static Call repeat(wf_scope *scope, const Operands &on) {
    wf_repeat_args args = {WF_REPEAT, on.stream};
    args.in = input_array<uint32_t>(scope, before_repeating(on), 0);
    args.lengths = input_array<uint32_t>(scope, before_repeating(on), 1);
    args.out = output_array<uint32_t>(scope, on);
    args.out_count = array_of(scope, tallies(on, 1), 1);
    return call_of(args);
}

struct IsRepeated {
    Operands on;

    __device__ bool operator()(int i) const {
        return results(on)[i] == on.input<uint32_t>()[i / REPEATS];
    }
};

static void verify_repeat(const Operands &on) {
    require_number(on, tallies(on, 1), on.count, "the count");
    require_each(on, on.count, IsRepeated{on}, "the output is wrong at item");
}

/* The r-th longest range has a share of about 1 / r. They tile the input and the output, in two random orders. */
static void zipf_ranges(const Operands &on) {
    auto ranges = std::make_unique<Ranges>();
    uint32_t *lengths = ranges->lengths, *end = lengths + Ranges::COUNT;
    double shares = 0;
    for (int r = 0; r < Ranges::COUNT; r++)
        shares += 1.0 / (r + 1);
    for (int r = 1; r < Ranges::COUNT; r++)
        lengths[r] = static_cast<uint32_t>(on.count / shares / (r + 1));
    lengths[0] = on.count - std::accumulate(lengths + 1, end, 0u);

    std::mt19937 random(1);
    std::shuffle(lengths, end, random);
    std::exclusive_scan(lengths, end, ranges->out_offsets, 0u);
    std::vector<int> input_order(Ranges::COUNT);
    std::iota(input_order.begin(), input_order.end(), 0);
    std::shuffle(input_order.begin(), input_order.end(), random);
    uint32_t offset = 0;
    for (int r : input_order) {
        ranges->in_offsets[r] = offset;
        ranges->sources[r] = on.input<uint8_t>() + offset;
        ranges->targets[r] = on.output<uint8_t>() + ranges->out_offsets[r];
        offset += lengths[r];
    }
    random_inputs<uint8_t>(on);
    copy_and_wait(on.stream, Ranges::of(on), ranges.get(), sizeof(Ranges));
}

static Call copy_ranges(wf_scope *scope, const Operands &on) {
    const Ranges *ranges = Ranges::of(on);
    wf_copy_ranges_args args = {WF_COPY_RANGES, on.stream};
    args.in = input_array<uint8_t>(scope, on);
    args.out = output_array<uint8_t>(scope, on);
    args.lengths = array_of(scope, ranges->lengths, Ranges::COUNT);
    args.in_offsets = array_of(scope, ranges->in_offsets, Ranges::COUNT);
    args.out_offsets = array_of(scope, ranges->out_offsets, Ranges::COUNT);
    return call_of(args);
}

struct IsCopied {
    Operands on;

    __device__ bool operator()(uint32_t i) const {
        const Ranges *ranges = Ranges::of(on);
        int r = 0;
        for (int step = Ranges::COUNT / 2; step > 0; step /= 2)
            r += ranges->out_offsets[r + step] <= i ? step : 0;
        return on.output<uint8_t>()[i] == on.input<uint8_t>()[ranges->in_offsets[r] + (i - ranges->out_offsets[r])];
    }
};

static void verify_copy(const Operands &on) {
    require_each(on, on.count, IsCopied{on}, "the output is wrong at byte");
}

static const Benchmarks benchmarks = {
    Benchmark{"adjacent_difference", "u32", {28}, 4, 4, 0, random_inputs<uint32_t>, differences, verify_differences}
        .moving({4, 4}),
    Benchmark{"repeat.16", "u32", {28}, 1, 4, sizeof(int), items_and_lengths, repeat, verify_repeat}.moving(
        {8.0 / REPEATS, 4}),
    Benchmark{"copy_ranges", "u8.zipf", {28}, 2, 1, 0, zipf_ranges, copy_ranges, verify_copy}.moving({1, 1}),
};
